#include <inttypes.h>

#include "desc/padded.h"
#include "machine/memory.h"

#define SM100_ZERO_BITS (UINT64_C(0xff) << 53)

static tcemu_status check_descriptor(struct warp *warp, const struct op *op,
                                     const struct shared_operand *operand, const struct matrix_layout *layout)
{
    enum arch arch = warp->cta->cluster->shape->arch;
    struct text problem = {0};
    tcemu_status status = TCEMU_OK;
    if (!matrix_is_legal(arch, operand->descriptor, &problem) ||
        !matrix_suits_order(layout, operand->transposed, operand->element_bytes, &problem))
        status = warp_report(warp, op->lanes, FINDING_INVALID_DESCRIPTOR, op->place,
                             "in the descriptor of %s, 0x%016" PRIx64 ", %s", operand->name,
                             operand->descriptor, text_string(&problem));
    else if (arch == ARCH_SM100A && layout->base_offset && layout->row_bytes != NO_SWIZZLE)
        warp_assume(warp, op, "a base offset works in tcgen05 as it does in wgmma");
    else if (arch == ARCH_SM100A && operand->descriptor & SM100_ZERO_BITS)
        warp_assume(warp, op, "bits 53-60 of a descriptor, which must be 0, are ignored");
    text_free(&problem);
    return status;
}

static tcemu_status report_stray_chunk(struct warp *warp, const struct op *op,
                                       const struct shared_operand *operand,
                                       const struct matrix_layout *layout, unsigned line, unsigned byte)
{
    uint32_t address = shared_address(operand->rank, operand_offset(layout, operand->transposed, line, byte));
    report_bad_span(warp, op, op->lanes,
                    (struct span){SPACE_CLUSTER, address, CHUNK_BYTES, 1, .access = ACCESS_READ});
    report_note(&warp->cta->cluster->findings, NULL,
                "that is %s %u of %s, whose descriptor 0x%016" PRIx64 " has start 0x%x, LBO %u and SBO %u",
                operand->name[0] == 'B' ? "column" : "row",
                operand->transposed ? byte / operand->element_bytes : line, operand->name,
                operand->descriptor, layout->start, layout->lbo, layout->sbo);
    return TCEMU_FAULT;
}

__attribute__((always_inline)) static inline void put_across(uint8_t *to, const uint8_t *chunk,
                                                             size_t element_bytes, size_t k_bytes)
{
    for (size_t i = 0; i < CHUNK_BYTES / element_bytes; i++)
        memcpy(to + i * k_bytes, chunk + i * element_bytes, element_bytes);
}

static void put_chunk(const struct shared_operand *operand, unsigned line, unsigned byte,
                      const uint8_t *chunk, uint8_t *to)
{
    size_t k_bytes = operand->k_bytes;
    if (!operand->transposed)
        memcpy(to + line * k_bytes + byte, chunk, CHUNK_BYTES);
    else if (operand->element_bytes == 1)
        put_across(to + byte * k_bytes + line, chunk, 1, k_bytes);
    else if (operand->element_bytes == 2)
        put_across(to + byte / 2 * k_bytes + 2 * (size_t)line, chunk, 2, k_bytes);
    else
        put_across(to + byte / 4 * k_bytes + 4 * (size_t)line, chunk, 4, k_bytes);
}

static void list_chunks(const struct shared_operand *operand, const struct matrix_layout *layout,
                        uint32_t *offsets)
{
    unsigned lines = operand_lines(operand), line_bytes = operand_line_bytes(operand);
    for (unsigned line = 0; line < lines; line++)
        for (unsigned byte = 0; byte < line_bytes; byte += CHUNK_BYTES)
            *offsets++ = operand_offset(layout, operand->transposed, line, byte);
}

tcemu_status fetch_operand(struct warp *warp, const struct op *op, const struct shared_operand *operand,
                           uint8_t *to)
{
    struct cluster *cluster = warp->cta->cluster;
    struct matrix_layout layout = matrix_decode(cluster->shape->arch, operand->descriptor);
    if (check_descriptor(warp, op, operand, &layout) != TCEMU_OK)
        return TCEMU_FAULT;
    uint32_t offsets[OPERAND_MAX_BYTES / CHUNK_BYTES], *offset = offsets;
    list_chunks(operand, &layout, offsets);
    for (struct observer *observer = cluster->observers; observer; observer = observer->next)
        if (observer->fetch)
            observer->fetch(observer, warp, op, operand, offsets);

    unsigned lines = operand_lines(operand), line_bytes = operand_line_bytes(operand);
    for (unsigned line = 0; line < lines; line++) {
        for (unsigned byte = 0; byte < line_bytes; byte += CHUNK_BYTES, offset++) {
            if (!owns_shared(cluster->shape, *offset, CHUNK_BYTES))
                return report_stray_chunk(warp, op, operand, &layout, line, byte);
            uint8_t chunk[CHUNK_BYTES];
            memcpy(chunk, cluster->ctas[operand->rank].shared + *offset, CHUNK_BYTES);
            if (operand->padded_bits)
                spread_chunk(chunk, operand->padded_bits, 0);
            put_chunk(operand, line, byte, chunk, to);
        }
    }
    return TCEMU_OK;
}

void check_sparse_groups(struct warp *warp, const struct op *op, uint32_t nibbles, unsigned element_bytes)
{
    uint32_t defined = 1U << 0x4 | 1U << 0xe;
    if (element_bytes != 4)
        defined |= 1U << 0x6 | 1U << 0x8 | 1U << 0x9 | 1U << 0xc | 1U << 0xd;
    /* A row that runs past the end of K ends in groups of zeros. */
    if (nibbles & ~(defined | 1U << 0x0 | 1U << 0xf) || nibbles == 1U << 0x0)
        warp_assume(
            warp, op,
            "a nibble of sparsity metadata that the ISA does not define is read as two indices all the same");
}
