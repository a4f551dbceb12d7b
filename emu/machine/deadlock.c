/* The report for a cluster in which no warp can move: who waits where, and for what. */
#include <inttypes.h>

#include "desc/mbarrier_word.h"
#include "machine/tmem.h"

static struct mbarrier awaited_state(const struct warp *warp)
{
    const uint8_t *word = warp->cta->shared + shared_offset(warp->waits_on.mbarrier.address);
    return mbarrier_decode(load_bytes(word, MBARRIER_BYTES));
}

static const struct mbarrier_history *awaited_history(const struct warp *warp)
{
    if (warp->waits_on.kind != OP_MBARRIER_WAIT)
        return NULL;
    return mbarrier_history(warp->cta, shared_offset(warp->waits_on.mbarrier.address));
}

static void describe_mbarrier_wait(struct text *text, const struct warp *warp,
                                   const struct mbarrier_history *history)
{
    struct mbarrier state = awaited_state(warp);
    text_puts(text, "for ");
    describe_shared(text, warp->cta->cluster, history->offset);
    text_printf(text, " phase %" PRIu64 ": %d of %d arrivals", history->phase, state.expected - state.pending,
                state.expected);
    if (history->bytes_expected || history->bytes_delivered)
        text_printf(text, ", %" PRIu64 " of %" PRIu64 " bytes", history->bytes_delivered,
                    history->bytes_expected);
}

static void describe_barrier_wait(struct text *text, const struct warp *warp)
{
    const struct cta *cta = warp->cta;
    const struct named_barrier *barrier = &cta->barriers[warp->waits_on.barrier.id];
    text_printf(text, "at barrier %u: %u of %u threads have arrived", warp->waits_on.barrier.id,
                WARP_LANES * barrier->arrivals,
                barrier->threads ? barrier->threads : WARP_LANES * count_bits(cta->live_warps));
}

void describe_wait(struct text *text, const struct warp *warp)
{
    const struct cluster *cluster = warp->cta->cluster;
    const struct op *op = &warp->waits_on;
    const struct mbarrier_history *history = awaited_history(warp);
    uint32_t warpgroup = (uint32_t)low_mask(WARPGROUP_WARPS) << (warp->index - warp->index % WARPGROUP_WARPS);

    if (history) {
        describe_mbarrier_wait(text, warp, history);
    } else if (op->kind == OP_BARRIER_SYNC) {
        describe_barrier_wait(text, warp);
    } else if (op->kind == OP_CLUSTER_WAIT) {
        text_printf(text, "at the cluster barrier: %u of %u warps have arrived", cluster->barrier_arrivals,
                    cluster->live_warps);
    } else if (op->kind == OP_WGMMA) {
        text_puts(text, "for ");
        describe_set(text, "warp", warpgroup & ~warp->cta->at_wgmma);
        text_puts(text, " to issue this wgmma too");
    } else if (op->kind == OP_TMEM_ALLOC || op->kind == OP_TMEM_DEALLOC) {
        tmem_describe_wait(text, warp);
    } else if (op->kind == OP_WARP_SYNC) {
        text_puts(text, "for ");
        describe_set(text, "lane", warp->alive & ~op->lanes);
        text_puts(text, ", which took another path");
    } else {
        text_puts(text, "in a loop that nothing can end");
    }
}

static bool same_wait(const struct warp *a, const struct warp *b)
{
    struct text first = {0}, second = {0};
    describe_wait(&first, a);
    describe_wait(&second, b);
    bool same =
        a->waits_on.place == b->waits_on.place && strcmp(text_string(&first), text_string(&second)) == 0;
    text_free(&first);
    text_free(&second);
    return same;
}

static void note_warps(const struct cta *cta, uint32_t warps, const struct warp *example)
{
    bool one = count_bits(warps) == 1;
    struct text note = {0};
    describe_set(&note, "warp", warps);
    if (cta->cluster->shape->cta_count > 1) {
        text_puts(&note, " of ");
        describe_block(&note, cta);
    }
    if (example) {
        text_puts(&note, one ? " waits " : " wait ");
        describe_wait(&note, example);
    } else {
        text_puts(&note, one ? " has exited" : " have exited");
    }
    report_note(&cta->cluster->findings, example ? example->waits_on.place : NULL, "%s", text_string(&note));
    text_free(&note);
}

static void note_waits(const struct cta *cta)
{
    for (uint32_t left = cta->live_warps; left;) {
        const struct warp *example = &cta->warps[lowest_bit(left)];
        uint32_t alike = 0;
        FOR_EACH_BIT (index, left)
            alike |= (uint32_t)same_wait(example, &cta->warps[index]) << index;
        note_warps(cta, alike, example);
        left &= ~alike;
    }
    uint32_t exited = (uint32_t)low_mask(cta->warp_count) & ~cta->live_warps;
    if (exited)
        note_warps(cta, exited, NULL);
}

static bool lacks_only_bytes(const struct warp *warp)
{
    return awaited_history(warp) && awaited_state(warp).pending == 0;
}

static bool is_untouched(const struct warp *warp)
{
    const struct mbarrier_history *history = awaited_history(warp);
    return history && history->phase == 0 && !history->bytes_expected &&
           awaited_state(warp).pending == awaited_state(warp).expected;
}

bool lags_behind_twin(const struct warp *warp)
{
    const struct cluster *cluster = warp->cta->cluster;
    for (unsigned rank = 0; is_untouched(warp) && warp->waits_to_copy && rank < cluster->shape->cta_count;
         rank++) {
        const struct mbarrier_history *twin =
            mbarrier_history(&cluster->ctas[rank], awaited_history(warp)->offset);
        if (twin && twin->phase > 0)
            return true;
    }
    return false;
}

static bool is_partly_signalled(const struct warp *warp)
{
    const struct mbarrier_history *history = awaited_history(warp);
    return history && (history->bytes_expected || awaited_state(warp).pending < awaited_state(warp).expected);
}

/* A wrong count is a cause; a wait at a barrier for the whole block or cluster is usually a consequence. */
static int likelihood_of_cause(const struct warp *warp)
{
    const struct op *op = &warp->waits_on;
    const bool signs[] = {
        op->kind != OP_BARRIER_SYNC && op->kind != OP_CLUSTER_WAIT,
        is_untouched(warp) && warp->waits_to_copy,
        is_partly_signalled(warp) ||
            (op->kind == OP_BARRIER_SYNC && op->barrier.threads > WARP_LANES * warp->cta->warp_count),
        op->kind == OP_WGMMA || op->kind == OP_WARP_SYNC || op->kind == OP_TMEM_ALLOC,
        lacks_only_bytes(warp),
        lags_behind_twin(warp),
    };
    int strongest = ARRAY_SIZE(signs);
    while (strongest > 0 && !signs[strongest - 1])
        strongest--;
    return strongest;
}

/* The rest of its warpgroup has exited. */
static tcemu_status report_lone_wgmma(const struct warp *warp)
{
    unsigned first = warp->index - warp->index % WARPGROUP_WARPS;
    struct text gone = {0};
    describe_set(&gone, "warp", (uint32_t)low_mask(WARPGROUP_WARPS) << first & ~warp->cta->at_wgmma);
    tcemu_status status = warp_report(
        (struct warp *)warp, ALL_LANES, FINDING_WRONG_THREADS, warp->waits_on.place,
        "wgmma needs all four warps of a warpgroup, but this is not reached by %s", text_string(&gone));
    text_free(&gone);
    return status;
}

const struct warp *deadlock_cause(const struct cluster *cluster)
{
    const struct cta *end = cluster->ctas + cluster->shape->cta_count;
    const struct warp *cause = NULL;
    for (const struct cta *cta = cluster->ctas; cta < end; cta++)
        FOR_EACH_BIT (index, cta->live_warps)
            if (!cause || likelihood_of_cause(&cta->warps[index]) > likelihood_of_cause(cause))
                cause = &cta->warps[index];
    return cause;
}

tcemu_status cluster_report_deadlock(struct cluster *cluster)
{
    const struct cta *end = cluster->ctas + cluster->shape->cta_count;
    const struct warp *cause = deadlock_cause(cluster);
    if (!cause)
        return TCEMU_OK;
    uint32_t absent = (uint32_t)low_mask(WARPGROUP_WARPS) << (cause->index - cause->index % WARPGROUP_WARPS) &
                      ~cause->cta->at_wgmma;
    if (cause->waits_on.kind == OP_WGMMA && !(absent & cause->cta->live_warps))
        return report_lone_wgmma(cause);

    struct text block = {0};
    describe_block(&block, cause->cta);
    tcemu_status status = report(&cluster->findings, FINDING_DEADLOCK, cause->waits_on.place,
                                 "deadlock in %s: every warp that is left waits, and no copy is in flight",
                                 text_string(&block));
    text_free(&block);
    for (const struct cta *cta = cluster->ctas; cta < end; cta++)
        note_waits(cta);
    if (cause->waits_on.kind == OP_TMEM_ALLOC)
        tmem_note_allocations(cause->cta);
    if (lacks_only_bytes(cause)) {
        const struct mbarrier_history *history = awaited_history(cause);
        report_note(&cluster->findings, history->expected_bytes,
                    "%" PRIu64 " bytes were expected here; copies delivered %" PRIu64,
                    history->bytes_expected, history->bytes_delivered);
        report_help(&cluster->findings, "make the expect_tx count equal the bytes copied%s",
                    history->bytes_delivered < history->bytes_expected ? ", or issue the missing copy" : "");
    }
    return status;
}
