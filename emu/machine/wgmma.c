/* wgmma.mma_async. The last of a warpgroup's four warps to issue it multiplies all 64 rows, so that B is
 * fetched and decoded once. */
#include "base/vector_target.h"
#include "machine/units.h"

static struct shared_operand describe_operand(const struct warp *warp, const struct wgmma_op *mma, bool is_b)
{
    const struct wgmma_form *form = &mma->form;
    enum type type = is_b ? form->arithmetic.b : form->arithmetic.a;
    return (struct shared_operand){.name = is_b ? "B" : "A",
                                   .descriptor = is_b ? mma->b_descriptor : mma->a_descriptor,
                                   .rank = warp->cta->rank,
                                   .transposed = is_b ? form->transpose_b : form->transpose_a,
                                   .mn = is_b ? form->n : WGMMA_M,
                                   .k_bytes = MMA_K_BYTES << (is_b && form->sparse),
                                   .element_bytes = type_bytes(type),
                                   .type = type};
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

static void gather_b_index(const struct wgmma_op *mma, uint8_t *index)
{
    unsigned bytes = type_bytes(mma->form.arithmetic.a);
    for (unsigned row = 0; row < FRAGMENT_ROWS; row++) {
        for (unsigned group = 0; group < sparse_groups(bytes); group++) {
            struct metadata_nibble where = metadata_nibble(8 * bytes, mma->form.selector, row, group);
            index = place_sparse_group(index, group, mma->metadata->lane[where.lane] >> 4 * where.nibble & 15,
                                       bytes);
        }
    }
}

/* A lane holds two neighbouring values of a row, in two registers or in the halves of one, and the next three
 * lanes hold those after them. So four lanes move as one vector. */
enum { QUAD = 4 };

__attribute__((always_inline)) static inline void move_d(struct accumulator d, uint32_t *tile, size_t values,
                                                         bool halves, bool to_tile)
{
    const size_t n = d.n;
    for (unsigned index = 0; index < values; index += 2) {
        four_lanes *even = (four_lanes *)d.rows[halves ? index / 2 : index];
        four_lanes *odd = (four_lanes *)d.rows[halves ? index / 2 : index + 1];
#pragma GCC unroll 8
        for (unsigned i = 0; i < WARP_LANES / QUAD; i++) {
            const struct fragment_cell cell = d_fragment_cell(QUAD * i, index);
            four_lanes *pairs = (four_lanes *)&tile[cell.row * n + cell.column];
            if (to_tile) {
                *pairs = halves ? (even[i] & 0xffff) | (even[i] & 0xffff0000) << 16
                                : (even[i] & 0xffffffff) | odd[i] << 32;
            } else if (halves) {
                even[i] = *pairs | *pairs >> 16;
            } else {
                const four_lanes both = *pairs;
                odd[i] = both >> 32;
                even[i] = both;
            }
        }
    }
}

WITH_VECTORS(gather_d, (struct accumulator d, uint32_t *tile), (d, tile))
{
    if (d.has_halves)
        move_d(d, tile, d.n / 2, true, true);
    else
        move_d(d, tile, d.n / 2, false, true);
}

/* Only the first `values` of each lane. */
WITH_VECTORS(scatter_d, (struct accumulator d, uint32_t *tile, size_t values), (d, tile, values))
{
    if (d.has_halves)
        move_d(d, tile, values, true, false);
    else
        move_d(d, tile, values, false, false);
}

static struct accumulator accumulator_of(const struct wgmma_op *mma)
{
    return (struct accumulator){mma->d, mma->form.n, mma->form.arithmetic.d == TYPE_F16};
}

/* The warp's rows of its warpgroup's tile. */
static uint32_t *part_of_tile(const struct warp *warp, size_t n)
{
    const size_t part = warp->index % WARPGROUP_WARPS;
    return (warp - part)->d_tile + part * FRAGMENT_ROWS * n;
}

void warp_settle_accumulator(struct warp *warp)
{
    if (!warp->kept.rows)
        return;
    scatter_d(warp->kept, part_of_tile(warp, warp->kept.n), warp->kept.n / 2);
    for (struct observer *observer = warp->cta->cluster->observers; observer; observer = observer->next)
        if (observer->settle)
            observer->settle(observer, warp);
    warp->kept.rows = NULL;
}

static bool may_keep_d(const struct warp *warp)
{
    for (const struct observer *observer = warp->cta->cluster->observers; observer; observer = observer->next)
        if (observer->reads_accumulators)
            return false;
    return warp->waits_on.wgmma.may_keep_d;
}

static tcemu_status multiply(struct warp *group, struct warp *warp, struct mma_buffers *buffers)
{
    const struct op *op = &warp->waits_on;
    const struct wgmma_op *mma = &op->wgmma;
    const struct wgmma_form *form = &mma->form;
    struct shared_operand a = describe_operand(warp, mma, false), b = describe_operand(warp, mma, true);
    if ((!form->a_in_registers && fetch_operand(warp, op, &a, (uint8_t *)buffers->a) != TCEMU_OK) ||
        fetch_operand(warp, op, &b, buffers->b) != TCEMU_OK)
        return TCEMU_FAULT;
    if (!group->d_tile)
        group->d_tile = aligned_alloc(alignof(struct mma_buffers), sizeof(uint32_t[WGMMA_M][MMA_MAX_N]));
    if (!group->d_tile)
        return report_out_of_memory(&warp->cta->cluster->findings);
    for (unsigned i = 0; i < WARPGROUP_WARPS; i++) {
        if (form->a_in_registers)
            gather_a(&group[i].waits_on.wgmma, &buffers->a[FRAGMENT_ROWS * i]);
        if (form->sparse)
            gather_b_index(&group[i].waits_on.wgmma,
                           &buffers->b_index[i * FRAGMENT_ROWS * wgmma_k(form) / 2]);
        if (mma->accumulate && !group[i].kept.rows)
            gather_d(accumulator_of(&group[i].waits_on.wgmma), part_of_tile(&group[i], form->n));
    }
    warp_multiply(warp, op, &form->arithmetic,
                  &(struct mma_tile){.m = WGMMA_M,
                                     .n = form->n,
                                     .a = (const uint8_t *)buffers->a,
                                     .b = buffers->b,
                                     .b_index = form->sparse ? buffers->b_index : NULL,
                                     .d = group->d_tile,
                                     .accumulate = mma->accumulate});
    for (unsigned i = 0; i < WARPGROUP_WARPS; i++) {
        const struct accumulator d = accumulator_of(&group[i].waits_on.wgmma);
        if (may_keep_d(&group[i]))
            group[i].kept = d;
        if (!group[i].kept.rows || warp->cta->cluster->observers)
            scatter_d(d, part_of_tile(&group[i], d.n), group[i].kept.rows ? 2 : d.n / 2);
    }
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

    struct mma_buffers *buffers = cluster_mma_buffers(cluster);
    if (!buffers || multiply(&cta->warps[first], warp, buffers) != TCEMU_OK)
        return TCEMU_FAULT;
    cta->at_wgmma &= ~members;
    cluster->changes++;
    FOR_EACH_BIT (index, members)
        warp_release(&cta->warps[index]);
    return TCEMU_OK;
}
