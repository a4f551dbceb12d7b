#include "check/overlap.h"

#include <inttypes.h>

#include "machine/describe.h"

struct overlap_watch {
    struct observer observer; /* first */
    const struct overlap *earlier;
    const struct run_options *options;
    bool is_early; /* the earlier kernels may still be running */
    uint32_t triggered, all_ranks;
    bool outlasts_earlier;
    struct footprint footprint;
    struct findings error, ignored;
};

static void keep_newest(struct overlap *overlap, size_t count)
{
    while (overlap->count > count)
        footprint_free(&overlap->kernels[--overlap->count].footprint);
}

void overlap_clear(struct overlap *overlap)
{
    keep_newest(overlap, 0);
}

void overlap_add(struct overlap *overlap, struct running_kernel *kernel)
{
    keep_newest(overlap, kernel->outlasts_earlier ? 0 : DEEPEST_OVERLAP - 1);
    memmove(overlap->kernels + 1, overlap->kernels, overlap->count++ * sizeof *kernel);
    overlap->kernels[0] = *kernel;
    *kernel = (struct running_kernel){0};
}

static bool is_strong(const struct op *op, const struct span *span)
{
    return span->access == ACCESS_UPDATE ||
           ((op->kind == OP_LOAD || op->kind == OP_STORE) && op->order != ORDER_WEAK);
}

static void report_conflict(struct overlap_watch *watch, const struct warp *warp, const struct op *op,
                            const struct span *span, const struct running_kernel *other, enum mark mark)
{
    struct findings *error = &watch->error;
    if (findings_have(&watch->ignored, FINDING_MISSING_GRID_WAIT, op->place))
        return;
    report(error, FINDING_MISSING_GRID_WAIT, op->place,
           "%s %s global address 0x%" PRIx64
           " before griddepcontrol.wait, while an earlier kernel may still be %s it",
           op_noun(op), access_verbs[span->access], span->address, mark == MARK_READ ? "reading" : "writing");
    report_note(error, footprint_find(&other->footprint, mark, span->address, span->size),
                "launch %" PRIu64 ", of %s, %s that part of memory here", other->launch, other->name,
                mark == MARK_READ ? "has let the next kernel start when it reads" : "writes");
    if (other != watch->earlier->kernels)
        report_note(error, NULL,
                    "the kernels in between let this one start before they have waited themselves");
    else if (!other->triggers)
        report_note(
            error, NULL,
            "its blocks end before this kernel starts, but CUDA does not promise that their writes show by then");
    struct text block = {0};
    describe_block(&block, warp->cta);
    report_note(error, NULL, "found in %s, warp %u", text_string(&block), warp->index);
    text_free(&block);
    report_help(error,
                "call cudaGridDependencySynchronize() first, in this thread or in one that it waits for");
    if (findings_last(error) && is_suppressed(watch->options, findings_last(error))) {
        findings_merge(&watch->ignored, error);
        findings_free(error);
    }
}

/* CUDA lets kernels wait for each other through flags too. Those are not followed: a look at what may be one
 * counts as a wait. An atomic on a word that is this kernel's alone, such as a tile counter, does not. */
static bool may_be_flag(const struct op *op, bool is_signalled)
{
    if (op->kind == OP_LOAD)
        return op->order != ORDER_WEAK && (is_signalled || op->order != ORDER_VOLATILE);
    return op->kind == OP_ATOMIC && op->access.results[0] &&
           (is_signalled || op->order == ORDER_ACQUIRE || op->order >= ORDER_ACQ_REL);
}

static void check_access(struct overlap_watch *watch, const struct warp *warp, const struct op *op,
                         const struct span *span)
{
    bool is_signalled = false;
    for (const struct running_kernel *other = watch->earlier->kernels;
         other < watch->earlier->kernels + watch->earlier->count; other++) {
        for (enum mark mark = 0; mark < MARKS; mark++) {
            if ((mark == MARK_READ && span->access == ACCESS_READ) ||
                !footprint_find(&other->footprint, mark, span->address, span->size))
                continue;
            if (mark != MARK_SIGNALLED || !is_strong(op, span)) {
                report_conflict(watch, warp, op, span, other, mark);
                return;
            }
            is_signalled = true;
        }
    }
    if (may_be_flag(op, is_signalled))
        overlap_watch_release(watch);
}

static void touch(struct observer *observer, const struct warp *warp, const struct op *op, uint32_t lanes,
                  const struct span *span)
{
    (void)lanes;
    struct overlap_watch *watch = (struct overlap_watch *)observer;
    if (span->space != SPACE_GLOBAL)
        return;
    if (watch->is_early && findings_count(&watch->error) == 0)
        check_access(watch, warp, op, span);
    if (span->access != ACCESS_READ)
        footprint_mark(&watch->footprint, is_strong(op, span) ? MARK_SIGNALLED : MARK_WRITTEN, span->address,
                       span->size, op->place);
    else if (watch->triggered >> warp->cta->rank & 1 && op->order != ORDER_RELAXED &&
             op->order != ORDER_ACQUIRE)
        footprint_mark(&watch->footprint, MARK_READ, span->address, span->size, op->place);
}

/* Most stores are of one run of bytes. */
static void touch_lanes(struct observer *observer, const struct warp *warp, const struct op *op,
                        enum access access)
{
    const struct overlap_watch *watch = (struct overlap_watch *)observer;
    if (op->access.space != SPACE_GLOBAL || (access == ACCESS_READ && observer->ignores_loads))
        return;
    struct span run = {0};
    FOR_EACH_LANE (lane, op->lanes) {
        struct span span = lane_span(&op->access, lane, access);
        if (run.size && span.address == run.address + run.size && !watch->is_early) {
            run.size += span.size;
            continue;
        }
        if (run.size)
            touch(observer, warp, op, op->lanes, &run);
        run = span;
    }
    touch(observer, warp, op, op->lanes, &run);
}

struct overlap_watch *overlap_watch_attach(struct cluster *cluster, const struct overlap *earlier,
                                           const struct run_options *options)
{
    struct overlap_watch *watch = malloc(sizeof *watch);
    if (!watch)
        return NULL;
    *watch = (struct overlap_watch){{.touch = touch, .touch_lanes = touch_lanes, .next = cluster->observers},
                                    earlier,
                                    options,
                                    .is_early = options->check && earlier->count > 0,
                                    .all_ranks = (uint32_t)low_mask(cluster->shape->cta_count)};
    watch->observer.ignores_loads = !watch->is_early;
    cluster->observers = &watch->observer;
    return watch;
}

/* ISA, griddepcontrol: one thread speaks for its block. */
void overlap_watch_trigger(struct overlap_watch *watch, const struct cta *cta)
{
    watch->triggered |= 1U << cta->rank;
    watch->observer.ignores_loads = false;
}

bool overlap_watch_wait(struct overlap_watch *watch)
{
    if (!watch->is_early)
        overlap_watch_release(watch);
    return watch->is_early;
}

/* The next kernel needs leave from every block, so one that has yet to give it holds that kernel back. */
void overlap_watch_release(struct overlap_watch *watch)
{
    watch->is_early = false;
    watch->observer.ignores_loads = !watch->triggered;
    watch->outlasts_earlier |= watch->triggered != watch->all_ranks;
}

void overlap_watch_conclude(const struct overlap_watch *watch, struct findings *to)
{
    if (findings_count(&watch->error) && findings_status(to) == TCEMU_OK) {
        findings_copy(to, findings_get(&watch->error, 0));
        if (findings_last(to))
            findings_last(to)->went_on = true;
    }
    if (watch->footprint.failed)
        report(to, FINDING_CHECK_INCOMPLETE, NULL,
               "the host has no memory for what a dependent kernel must keep off");
}

void overlap_watch_finish(struct overlap_watch *watch, struct running_kernel *kernel)
{
    if (!watch)
        return;
    footprint_move(&kernel->footprint, &watch->footprint);
    kernel->triggers |= watch->triggered != 0;
    kernel->outlasts_earlier |= watch->outlasts_earlier;
    findings_free(&watch->error);
    findings_free(&watch->ignored);
    free(watch);
}
