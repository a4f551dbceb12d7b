/* From an operation's addresses to the cells of tensor memory, and to the CTAs that it works in. */
#include "machine/tmem.h"

const char *const tmem_operand_names[] = {
    NULL, "D", "A", "the sparsity metadata", "the scales of A", "the scales of B"};

uint32_t *cta_tmem(struct cta *cta)
{
    size_t bytes = sizeof(uint32_t[TMEM_LANES][TMEM_COLUMNS]);
    if (cta->tmem)
        return cta->tmem;
    cta->tmem = aligned_alloc(64, bytes);
    if (!cta->tmem) {
        report_out_of_memory(&cta->cluster->findings);
        return NULL;
    }
    return memset(cta->tmem, POISON_BYTE, bytes);
}

static void report_span(struct warp *warp, const struct op *op, const struct tmem_span *span,
                        enum finding_id id, const char *problem)
{
    struct text what = {0};
    text_printf(&what, "%s %s ", op_noun(op), access_verbs[span->access]);
    if (span->operand != TMEM_DATA)
        text_printf(&what, "%s in ", tmem_operand_names[span->operand]);
    text_printf(&what, span->columns > 1 ? "TMEM columns %u-%u" : "TMEM column %u", span->column,
                span->column + span->columns - 1);
    if (span->rank != warp->cta->rank)
        text_puts(&what, " of the peer");
    warp_report(warp, op->lanes, id, op->place, "%s, %s", text_string(&what), problem);
    text_free(&what);
}

uint32_t *tmem_at(struct warp *warp, const struct op *op, struct tmem_span span)
{
    struct cluster *cluster = warp->cta->cluster;
    struct cta *cta = &cluster->ctas[span.rank];
    if (span.column > TMEM_COLUMNS || span.columns > TMEM_COLUMNS - span.column) {
        report_span(warp, op, &span, FINDING_OUT_OF_RANGE, "but the last is 511");
        return NULL;
    }
    uint32_t missing = tmem_blocks(span.column, span.columns) & ~cta->allocator.taken;
    if (missing && cluster->check) {
        bool partly = missing != tmem_blocks(span.column, span.columns);
        report_span(warp, op, &span, FINDING_TMEM_UNALLOCATED,
                    partly ? "of which only some are allocated" : "where nothing is allocated");
        if (cta->allocator.at[lowest_bit(missing)].freed)
            report_note(&cluster->findings, cta->allocator.at[lowest_bit(missing)].freed,
                        "column %u was freed here",
                        MAX(span.column, lowest_bit(missing) * TMEM_BLOCK_COLUMNS));
        tmem_note_allocations(cta);
        return NULL;
    }
    if (!cta_tmem(cta))
        return NULL;
    for (struct observer *observer = cluster->observers; observer; observer = observer->next)
        if (observer->touch_tmem)
            observer->touch_tmem(observer, warp, op, &span);
    cluster->changes += span.access != ACCESS_READ;
    return cta->tmem + (size_t)span.quarter * QUARTER_LANES * TMEM_COLUMNS + span.column;
}

tcemu_status cta_group_ranks(struct warp *warp, const struct op *op, bool paired, uint32_t *ranks)
{
    struct cluster *cluster = warp->cta->cluster;
    unsigned rank = warp->cta->rank;
    if (!cluster->first_tcgen05) {
        cluster->first_tcgen05 = op->place;
        cluster->paired = paired;
    }
    if (paired != cluster->paired) {
        warp_report(warp, op->lanes, FINDING_CTA_GROUP, op->place,
                    "%s has cta_group::%d, but all the tcgen05 instructions of a kernel must have the same",
                    op_noun(op), 1 + paired);
        report_note(&cluster->findings, cluster->first_tcgen05, "the first has cta_group::%d",
                    1 + cluster->paired);
        return TCEMU_FAULT;
    }
    if (paired && cluster->shape->cta_count % 2 != 0) {
        warp_report(warp, op->lanes, FINDING_CTA_GROUP, op->place,
                    "cta_group::2 needs pairs of blocks, but the cluster has %u", cluster->shape->cta_count);
        report_help(&cluster->findings, "launch the kernel with an even cluster size");
        return TCEMU_FAULT;
    }
    *ranks = paired ? 3U << (rank & ~1U) : 1U << rank;
    return TCEMU_OK;
}
