/* wgmma.mma_async. The last of a warpgroup's four warps to issue it multiplies all 64 rows, so that B is
 * fetched and decoded once. */
#include <inttypes.h>
#include <stdalign.h>

#include "desc/matrix.h"
#include "machine/memory.h"

struct wgmma_buffers {
    alignas(64) uint32_t d[WGMMA_M * MMA_MAX_N];
    uint8_t a[WGMMA_M][MMA_K_BYTES];
    uint8_t b[MMA_MAX_N * 2 * MMA_K_BYTES];
    uint8_t b_index[WGMMA_M * MMA_K_BYTES];
};

/* An operand in shared memory, as `rows` runs of `row_bytes`: along K, or along M or N if it is transposed.
 */
struct operand {
    char name;
    uint64_t descriptor;
    bool transposed;
    unsigned rows, row_bytes;
};

static struct operand describe_operand(char name, uint64_t descriptor, bool transposed, unsigned mn,
                                       unsigned k_bytes)
{
    if (transposed)
        return (struct operand){name, descriptor, true, k_bytes / 2, mn * 2};
    return (struct operand){name, descriptor, false, mn, k_bytes};
}

static tcemu_status fetch(struct warp *warp, const struct op *op, struct operand operand, uint8_t *to)
{
    struct matrix_layout layout = matrix_decode(ARCH_SM90A, operand.descriptor);
    for (unsigned row = 0; row < operand.rows; row++) {
        for (unsigned byte = 0; byte < operand.row_bytes; byte += CHUNK_BYTES, to += CHUNK_BYTES) {
            uint32_t address = operand.transposed ? matrix_mn_major_address(&layout, byte, row)
                                                  : matrix_k_major_address(&layout, row, byte);
            address = shared_address(warp->cta->rank, address);
            const uint8_t *chunk = memory_at(
                warp, op, ALL_LANES, (struct span){SPACE_SHARED, address, CHUNK_BYTES, 1, ACCESS_READ});
            if (!chunk) {
                report_note(&warp->cta->cluster->findings, NULL,
                            "that is %s %u of %c, whose descriptor 0x%016" PRIx64
                            " has start 0x%x, LBO %u and SBO %u",
                            operand.name == 'A' ? "row" : "column", operand.transposed ? byte / 2 : row,
                            operand.name, operand.descriptor, layout.start, layout.lbo, layout.sbo);
                return TCEMU_FAULT;
            }
            memcpy(to, chunk, CHUNK_BYTES);
        }
    }
    return TCEMU_OK;
}

static void gather_a(const struct wgmma_op *mma, uint8_t (*rows)[MMA_K_BYTES])
{
    for (unsigned index = 0; index < A_FRAGMENT_REGISTERS; index++) {
        for (unsigned lane = 0; lane < WARP_LANES; lane++) {
            struct fragment_cell cell = a_fragment_cell(lane, index);
            store_bytes(&rows[cell.row][4 * cell.column], mma->a[index]->lane[lane], 4);
        }
    }
}

static tcemu_status fetch_a(struct warp *group, struct warp *warp, struct wgmma_buffers *buffers)
{
    const struct op *op = &warp->waits_on;
    const struct wgmma_form *form = &op->wgmma.form;
    if (form->a_in_registers) {
        for (unsigned i = 0; i < WARPGROUP_WARPS; i++)
            gather_a(&group[i].waits_on.wgmma, &buffers->a[FRAGMENT_ROWS * i]);
        return TCEMU_OK;
    }
    struct operand a = describe_operand('A', op->wgmma.a_descriptor, form->transpose_a, WGMMA_M, MMA_K_BYTES);
    if (!a.transposed)
        return fetch(warp, op, a, (uint8_t *)buffers->a);
    uint16_t columns[MMA_K_BYTES / 2][WGMMA_M] = {{0}};
    tcemu_status status = fetch(warp, op, a, (uint8_t *)columns);
    for (unsigned row = 0; row < WGMMA_M; row++)
        for (unsigned k = 0; k < MMA_K_BYTES / 2; k++)
            store_bytes(&buffers->a[row][2 * k], columns[k][row], 2);
    return status;
}

/* A nibble places two stored elements among four. For tf32 it places two halves, so one element among two. */
static void gather_b_index(const struct wgmma_op *mma, uint8_t *index)
{
    unsigned bits = type_bits(mma->form.arithmetic.a), groups = bits == 8 ? 16 : 8;
    for (unsigned row = 0; row < FRAGMENT_ROWS; row++) {
        for (unsigned group = 0; group < groups; group++) {
            struct metadata_nibble where = metadata_nibble(bits, mma->form.selector, row, group);
            unsigned nibble = mma->metadata->lane[where.lane] >> 4 * where.nibble & 15;
            if (bits == 32) {
                *index++ = (uint8_t)(2 * group + (nibble & 3) / 2);
            } else {
                *index++ = (uint8_t)(4 * group + (nibble & 3));
                *index++ = (uint8_t)(4 * group + (nibble >> 2));
            }
        }
    }
}

/* A lane holds two neighbouring values of a row, in two registers or in the halves of one, and the next lane
 * holds the two after them. So two lanes move as one vector. */
typedef uint64_t two_lanes __attribute__((vector_size(16), aligned(4), may_alias));

static two_lanes *in_tile(uint32_t *tile, unsigned n, unsigned lane, unsigned index)
{
    struct fragment_cell cell = d_fragment_cell(lane, index);
    return (two_lanes *)&tile[(size_t)cell.row * n + cell.column];
}

static void gather_d(const struct wgmma_op *mma, uint32_t *tile)
{
    unsigned n = mma->form.n;
    bool halves = mma->form.arithmetic.d == TYPE_F16;
    for (unsigned index = 0; index < n / 2; index += 2) {
        const two_lanes *even = (const two_lanes *)mma->d[halves ? index / 2 : index];
        const two_lanes *odd = (const two_lanes *)mma->d[halves ? index / 2 : index + 1];
#pragma GCC unroll 16
        for (unsigned i = 0; i < WARP_LANES / 2; i++)
            *in_tile(tile, n, 2 * i, index) = halves ? (even[i] & 0xffff) | (odd[i] & 0xffff0000) << 16
                                                     : (even[i] & 0xffffffff) | odd[i] << 32;
    }
}

static void scatter_d(const struct wgmma_op *mma, uint32_t *tile)
{
    unsigned n = mma->form.n;
    bool halves = mma->form.arithmetic.d == TYPE_F16;
    for (unsigned index = 0; index < n / 2; index += 2) {
        two_lanes *even = (two_lanes *)mma->d[halves ? index / 2 : index];
        two_lanes *odd = (two_lanes *)mma->d[halves ? index / 2 : index + 1];
#pragma GCC unroll 16
        for (unsigned i = 0; i < WARP_LANES / 2; i++) {
            two_lanes pairs = *in_tile(tile, n, 2 * i, index);
            odd[i] = pairs >> 32;
            even[i] = pairs | (halves ? pairs >> 16 : (two_lanes){0});
        }
    }
}

static tcemu_status multiply(struct warp *group, struct warp *warp, struct wgmma_buffers *buffers)
{
    const struct op *op = &warp->waits_on;
    const struct wgmma_op *mma = &op->wgmma;
    const struct wgmma_form *form = &mma->form;
    struct operand b = describe_operand('B', mma->b_descriptor, form->transpose_b, form->n,
                                        MMA_K_BYTES * (form->sparse ? 2 : 1));
    if (fetch_a(group, warp, buffers) != TCEMU_OK || fetch(warp, op, b, buffers->b) != TCEMU_OK)
        return TCEMU_FAULT;
    for (unsigned i = 0; i < WARPGROUP_WARPS; i++) {
        if (form->sparse)
            gather_b_index(&group[i].waits_on.wgmma,
                           &buffers->b_index[i * FRAGMENT_ROWS * wgmma_k(form) / 2]);
        if (mma->accumulate)
            gather_d(&group[i].waits_on.wgmma, &buffers->d[i * FRAGMENT_ROWS * form->n]);
    }
    mma_compute(&form->arithmetic, &(struct mma_tile){.m = WGMMA_M,
                                                      .n = form->n,
                                                      .a = (const uint8_t *)buffers->a,
                                                      .b = buffers->b,
                                                      .b_transposed = form->transpose_b,
                                                      .b_index = form->sparse ? buffers->b_index : NULL,
                                                      .d = buffers->d,
                                                      .accumulate = mma->accumulate});
    for (unsigned i = 0; i < WARPGROUP_WARPS; i++)
        scatter_d(&group[i].waits_on.wgmma, &buffers->d[i * FRAGMENT_ROWS * form->n]);
    return TCEMU_OK;
}

static bool same_form(const struct wgmma_form *a, const struct wgmma_form *b)
{
    const struct mma_arithmetic *x = &a->arithmetic, *y = &b->arithmetic;
    return a->n == b->n && a->sparse == b->sparse && a->selector == b->selector &&
           a->a_in_registers == b->a_in_registers && a->transpose_a == b->transpose_a &&
           a->transpose_b == b->transpose_b && x->a == y->a && x->b == y->b && x->d == y->d &&
           x->negate_a == y->negate_a && x->negate_b == y->negate_b && x->saturate == y->saturate;
}

static const char *first_difference(const struct wgmma_op *a, const struct wgmma_op *b)
{
    if (!same_form(&a->form, &b->form))
        return "forms of wgmma";
    if (!a->form.a_in_registers && a->a_descriptor != b->a_descriptor)
        return "descriptors of A";
    if (a->b_descriptor != b->b_descriptor)
        return "descriptors of B";
    return a->accumulate != b->accumulate ? "values of scale-d" : NULL;
}

tcemu_status execute_wgmma(struct warp *warp, struct op *op)
{
    struct cta *cta = warp->cta;
    struct cluster *cluster = cta->cluster;
    unsigned first = warp->index - warp->index % WARPGROUP_WARPS;
    uint32_t members = (uint32_t)low_mask(WARPGROUP_WARPS) << first;
    if (first + WARPGROUP_WARPS > cta->warp_count)
        return warp_report(warp, op->lanes, FINDING_WRONG_THREADS, op->place,
                           "wgmma needs a warpgroup, warps %u-%u, but the block has only %u threads", first,
                           first + WARPGROUP_WARPS - 1, cluster->shape->cta_threads);
    if (cta->at_wgmma & members) {
        const struct warp *earlier = &cta->warps[lowest_bit(cta->at_wgmma & members)];
        const char *difference = first_difference(&earlier->waits_on.wgmma, &op->wgmma);
        if (difference)
            return warp_report(warp, op->lanes, FINDING_WRONG_THREADS, op->place,
                               "warps %u and %u of a warpgroup have different %s", earlier->index,
                               warp->index, difference);
    }
    warp_block(warp, op);
    cta->at_wgmma |= 1U << warp->index;
    if ((cta->at_wgmma & members) != members)
        return TCEMU_OK;

    if (!cluster->wgmma_buffers)
        cluster->wgmma_buffers = aligned_alloc(alignof(struct wgmma_buffers), sizeof *cluster->wgmma_buffers);
    if (!cluster->wgmma_buffers)
        return report_out_of_memory(&cluster->findings);
    if (multiply(&cta->warps[first], warp, cluster->wgmma_buffers) != TCEMU_OK)
        return TCEMU_FAULT;
    cta->at_wgmma &= ~members;
    cluster->changes++;
    FOR_EACH_BIT (index, members)
        warp_release(&cta->warps[index]);
    return TCEMU_OK;
}
