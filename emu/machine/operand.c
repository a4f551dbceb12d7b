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
                                       const struct shared_operand *operand, const uint32_t *offsets,
                                       unsigned stray)
{
    const struct cluster_shape *shape = warp->cta->cluster->shape;
    const struct matrix_layout layout = matrix_decode(shape->arch, operand->descriptor);
    const unsigned chunks = operand_line_chunks(operand);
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
#pragma GCC unroll 4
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

/* Before the swizzle, an address is the sum of a part for the line and one for the byte. `highest` gets the
 * highest of those sums, or more. */
WITH_VECTORS(list_chunks,
             (const struct shared_operand *operand, struct matrix_layout layout, uint32_t *offsets,
              uint32_t *highest),
             (operand, layout, offsets, highest))
{
    enum { GROUP = 8 }; /* lines; each group lies as the first does, at one distance from the one before */
    typedef uint32_t some_offsets __attribute__((vector_size(4 * GROUP), aligned(4), may_alias));
    const bool transposed = operand->transposed;
    const size_t chunks = operand_line_chunks(operand), groups = divide_up(operand_lines(operand), GROUP);
    const uint32_t distance = matrix_across_lines(&layout, transposed, GROUP);
    uint32_t most = 0;
    for (size_t line = 0, i = 0; line < GROUP; line++) {
        const uint32_t start = layout.start + matrix_across_lines(&layout, transposed, (unsigned)line);
        for (size_t chunk = 0; chunk < chunks; chunk++, i++) {
            offsets[i] = start + matrix_along_line(&layout, transposed, (unsigned)chunk * CHUNK_BYTES);
            most = MAX(most, offsets[i]);
        }
    }
    *highest = most + (uint32_t)(groups - 1) * distance;
    some_offsets *vectors = (some_offsets *)offsets;
    for (size_t i = 0; i < chunks; i++) {
        some_offsets sums = vectors[i];
        for (size_t group = 0; group < groups; group++, sums += distance)
            vectors[group * chunks + i] = SWIZZLE(
                sums, layout.row_bytes, (unsigned)CHUNK_BYTES << layout.wide_atoms, layout.base_offset);
    }
}

/* The index of the first chunk that is out of range, or `count`. A swizzle keeps a chunk within its row. */
static size_t find_stray(const struct cluster_shape *shape, const struct matrix_layout *layout,
                         uint32_t highest, const uint32_t *offsets, size_t count)
{
    const uint32_t first = layout->start & -layout->row_bytes, last = highest | (layout->row_bytes - 1);
    size_t stray = owns_shared(shape, first, (uint64_t)last - first + 1) ? count : 0;
    while (stray < count && owns_shared(shape, offsets[stray], CHUNK_BYTES))
        stray++;
    return stray;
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
    uint32_t highest;
    list_chunks(operand, layout, offsets, &highest);
    const size_t stray = find_stray(cluster->shape, &layout, highest, offsets, count);
    for (struct observer *observer = cluster->observers; observer; observer = observer->next)
        if (observer->fetch)
            observer->fetch(observer, warp, op, operand, offsets, stray == count);
    if (stray < count)
        return report_stray_chunk(warp, op, operand, offsets, (unsigned)stray);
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
