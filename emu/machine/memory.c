#include "machine/memory.h"

#include <inttypes.h>

#include "base/text.h"

static void explain_global(struct cluster *cluster, uint64_t address)
{
    const struct global_memory *global = cluster->shape->global;
    const struct address_range *freed = global_freed_at(global, address);
    const tcemu_allocation *near = global_nearest(global, address);
    struct text note = {0};
    cluster->stray_address = address;
    if (freed) {
        text_printf(&note, "that is offset %" PRIu64 " of an allocation of %" PRIu64 " bytes that was freed",
                    address - freed->start, freed->end - freed->start);
    } else if (near) {
        const char *name = global_variable_name(global, near->address);
        if (address < near->address)
            text_printf(&note, "that is offset -%" PRIu64, near->address - address);
        else
            text_printf(&note, "that is offset %" PRIu64, address - near->address);
        text_printf(&note, name ? " of `%s`, a variable" : " of an allocation", name);
        text_printf(&note, " of %" PRIu64 " bytes at 0x%" PRIx64, near->size, near->address);
    } else {
        text_puts(&note, "no allocation is near: it may be a null, freed or host pointer");
    }
    report_note(&cluster->findings, NULL, "%s", text_string(&note));
    text_free(&note);
}

static void explain_shared(struct warp *warp, struct span span)
{
    struct cluster *cluster = warp->cta->cluster;
    uint32_t end = cluster->shape->shared_end;
    uint64_t rank = span.address >> RANK_SHIFT;
    if (addressed_cta(warp, span.space, span.address) && end > SHARED_START)
        report_note(&cluster->findings, NULL, "the block has %u bytes of shared memory, from 0x%x to 0x%x",
                    end - SHARED_START, SHARED_START, end - 1);
    else if (addressed_cta(warp, span.space, span.address))
        report_note(&cluster->findings, NULL, "the block was launched with no shared memory");
    else if (rank < cluster->shape->cta_count)
        report_note(&cluster->findings, NULL,
                    "the address is in rank %" PRIu64
                    ", not in this block's %u: keep its top bits, or use .shared::cluster",
                    rank, warp->cta->rank);
    else
        report_note(&cluster->findings, NULL, "the address names rank %" PRIu64 " in a cluster of %u", rank,
                    cluster->shape->cta_count);
}

void report_bad_span(struct warp *warp, const struct op *op, uint32_t lanes, struct span span)
{
    struct cluster *cluster = warp->cta->cluster;
    bool global = span.space == SPACE_GLOBAL;
    const char *space = global ? "global" : "shared";

    if (find_span(warp, span)) {
        warp_report(warp, lanes, FINDING_MISALIGNED, op->place,
                    "%s %s %s address 0x%" PRIx64 ", which is not a multiple of %u", op_noun(op),
                    access_verbs[span.access], space, span.address, span.alignment);
        return;
    }
    warp_report(warp, lanes, FINDING_OUT_OF_RANGE, op->place,
                "%s %s %" PRIu64 " byte%s at %s address 0x%" PRIx64 ", which is out of range", op_noun(op),
                access_verbs[span.access], span.size, plural(span.size), space, span.address);
    if (global)
        explain_global(cluster, span.address);
    else
        explain_shared(warp, span);
}

void announce_span(struct warp *warp, const struct op *op, uint32_t lanes, struct span span)
{
    for (struct observer *observer = warp->cta->cluster->observers; observer; observer = observer->next)
        if (observer->touch)
            observer->touch(observer, warp, op, lanes, &span);
}

void announce_lanes(struct warp *warp, const struct op *op, enum access access)
{
    for (struct observer *observer = warp->cta->cluster->observers; observer; observer = observer->next) {
        if (observer->touch_lanes)
            observer->touch_lanes(observer, warp, op, access);
        FOR_EACH_LANE (lane, observer->touch && !observer->touch_lanes ? op->lanes : 0) {
            struct span span = lane_span(&op->access, lane, access);
            observer->touch(observer, warp, op, 1U << lane, &span);
        }
    }
}
