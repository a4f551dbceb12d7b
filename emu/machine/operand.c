#include <inttypes.h>

#include "base/vector_target.h"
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
                                       const struct shared_operand *operand, const uint32_t *offsets)
{
    const struct cluster_shape *shape = warp->cta->cluster->shape;
    const struct matrix_layout layout = matrix_decode(shape->arch, operand->descriptor);
    unsigned stray = 0, chunks = operand_line_chunks(operand);
    while (owns_shared(shape, offsets[stray], CHUNK_BYTES))
        stray++;
    unsigned line = stray / chunks, byte = stray % chunks * CHUNK_BYTES;
    uint32_t address = shared_address(operand->rank, offsets[stray]);
    report_bad_span(warp, op, op->lanes,
                    (struct span){SPACE_CLUSTER, address, CHUNK_BYTES, 1, .access = ACCESS_READ});
    report_note(&warp->cta->cluster->findings, NULL,
                "that is %s %u of %s, whose descriptor 0x%016" PRIx64 " has start 0x%x, LBO %u and SBO %u",
                operand->name[0] == 'B' ? "column" : "row",
                operand->transposed ? byte / operand->element_bytes : line, operand->name,
                operand->descriptor, layout.start, layout.lbo, layout.sbo);
    return TCEMU_FAULT;
}

__attribute__((always_inline)) static inline void put_across(uint8_t *to, const uint8_t *chunk,
                                                             size_t element_bytes, size_t k_bytes)
{
    for (size_t i = 0; i < CHUNK_BYTES / element_bytes; i++)
        memcpy(to + i * k_bytes, chunk + i * element_bytes, element_bytes);
}

/* Each kind of operand gets a loop of its own, since this is much of an MMA's time. */
__attribute__((always_inline)) static inline void put_transposed(const struct shared_operand *operand,
                                                                 const uint8_t *shared,
                                                                 const uint32_t *offsets,
                                                                 size_t element_bytes, uint8_t *to)
{
    const size_t k_bytes = operand->k_bytes, line_bytes = operand_line_bytes(operand);
    for (size_t k = 0; k < k_bytes; k += element_bytes) {
        for (size_t byte = 0; byte < line_bytes; byte += CHUNK_BYTES) {
            uint8_t chunk[CHUNK_BYTES];
            memcpy(chunk, shared + *offsets++, CHUNK_BYTES);
            if (operand->padded_bits)
                spread_chunk(chunk, operand->padded_bits, 0);
            put_across(to + byte / element_bytes * k_bytes + k, chunk, element_bytes, k_bytes);
        }
    }
}

static void put_chunks(const struct shared_operand *operand, const uint8_t *shared, const uint32_t *offsets,
                       size_t count, uint8_t *to)
{
    if (!operand->transposed) {
        for (size_t i = 0; i < count; i++)
            memcpy(to + i * CHUNK_BYTES, shared + offsets[i], CHUNK_BYTES);
        for (size_t i = 0; operand->padded_bits && i < count; i++)
            spread_chunk(to + i * CHUNK_BYTES, operand->padded_bits, 0);
    } else if (operand->element_bytes == 1) {
        put_transposed(operand, shared, offsets, 1, to);
    } else if (operand->element_bytes == 2) {
        put_transposed(operand, shared, offsets, 2, to);
    } else {
        put_transposed(operand, shared, offsets, 4, to);
    }
}

struct extent {
    uint32_t lowest, highest;
};

/* Before the swizzle, an address is the sum of a part for the line and one for the byte. */
WITH_VECTORS(list_chunks,
             (const struct shared_operand *operand, struct matrix_layout layout, uint32_t *offsets,
              struct extent *extent),
             (operand, layout, offsets, extent))
{
    enum { GROUP = 8 }; /* lines; each group lies as the first does, at one distance from the one before */
    typedef uint32_t some_offsets __attribute__((vector_size(4 * GROUP), aligned(4), may_alias));
    const bool transposed = operand->transposed;
    const size_t chunks = operand_line_chunks(operand), count = operand_lines(operand) * chunks,
                 in_group = GROUP * chunks;
    const uint32_t distance = matrix_across_lines(&layout, transposed, GROUP);
    for (size_t line = 0, i = 0; i < in_group; line++)
        for (size_t chunk = 0; chunk < chunks; chunk++)
            offsets[i++] = layout.start + matrix_across_lines(&layout, transposed, (unsigned)line) +
                           matrix_along_line(&layout, transposed, (unsigned)chunk * CHUNK_BYTES);
    some_offsets *vectors = (some_offsets *)offsets, lowest = ~(some_offsets){0}, highest = {0};
    const size_t vector_count = divide_up(count, GROUP);
    for (size_t i = chunks; i < vector_count; i++)
        vectors[i] = vectors[i - chunks] + distance;
    for (size_t i = count; i % GROUP; i++)
        offsets[i] = layout.start;
    for (size_t i = 0; i < vector_count; i++) {
        const some_offsets swizzled = vectors[i] = SWIZZLE(
            vectors[i], layout.row_bytes, (unsigned)CHUNK_BYTES << layout.wide_atoms, layout.base_offset);
        lowest ^= (lowest ^ swizzled) & (some_offsets)(swizzled < lowest);
        highest ^= (highest ^ swizzled) & (some_offsets)(swizzled > highest);
    }
    *extent = (struct extent){UINT32_MAX, 0};
    for (size_t j = 0; j < GROUP; j++)
        *extent = (struct extent){MIN(extent->lowest, lowest[j]), MAX(extent->highest, highest[j])};
}

tcemu_status fetch_operand(struct warp *warp, const struct op *op, const struct shared_operand *operand,
                           uint8_t *to)
{
    struct cluster *cluster = warp->cta->cluster;
    struct matrix_layout layout = matrix_decode(cluster->shape->arch, operand->descriptor);
    if (check_descriptor(warp, op, operand, &layout) != TCEMU_OK)
        return TCEMU_FAULT;
    uint32_t offsets[OPERAND_MAX_BYTES / CHUNK_BYTES];
    const size_t count = (size_t)operand_lines(operand) * operand_line_chunks(operand);
    struct extent extent;
    list_chunks(operand, layout, offsets, &extent);
    for (struct observer *observer = cluster->observers; observer; observer = observer->next)
        if (observer->fetch)
            observer->fetch(observer, warp, op, operand, offsets);
    if (count &&
        !owns_shared(cluster->shape, extent.lowest, (uint64_t)extent.highest - extent.lowest + CHUNK_BYTES))
        return report_stray_chunk(warp, op, operand, offsets);
    put_chunks(operand, cluster->ctas[operand->rank].shared, offsets, count, to);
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
