/* What orders threads, besides mbarriers: barriers, groups, fences, and flags in memory. */
#include "check/checker.h"

/* .sync.aligned: every lane waits for the others. */
static bool lanes_meet(const struct op *op)
{
    switch (op->kind) {
    case OP_WARP_SYNC:
    case OP_LDMATRIX:
    case OP_STMATRIX:
    case OP_MOVMATRIX:
    case OP_TENSORMAP_COPY:
    case OP_WGMMA:
    case OP_WARP_MMA:
    case OP_TMEM_ALLOC:
    case OP_TMEM_DEALLOC:
    case OP_TMEM_RELINQUISH:
    case OP_TMEM_LOAD:
    case OP_TMEM_STORE:
    case OP_SETMAXNREG:
    case OP_BARRIER_SYNC:
    case OP_BARRIER_ARRIVE:
    case OP_CLUSTER_ARRIVE:
    case OP_CLUSTER_WAIT:
        return true;
    case OP_COMMIT_GROUP:
    case OP_WAIT_GROUP:
        return op->group.kind >= GROUP_WGMMA && op->group.kind <= GROUP_TMEM_STORE;
    case OP_FENCE:
        return op->fence.kind == FENCE_WGMMA;
    default:
        return false;
    }
}

/* These hold a warp until its earlier loads have been performed. */
static bool waits_for_loads(const struct op *op)
{
    return op->kind == OP_BARRIER_SYNC || (op->kind == OP_CLUSTER_ARRIVE && op->order != ORDER_RELAXED) ||
           (op->kind == OP_FENCE && op->fence.kind == FENCE_MEMORY);
}

static void arrive_at_barrier(struct checker *checker)
{
    const struct barrier_op *arrival = &checker->op->barrier;
    const struct cta *cta = own_cta(checker);
    struct watched_cta *watched_cta = &checker->ctas[cta->rank];
    if (arrival->id >= NAMED_BARRIERS)
        return;
    const struct named_barrier *barrier = &cta->barriers[arrival->id];
    unsigned all = WARP_LANES * count_bits(cta->live_warps);
    unsigned given = arrival->threads ? arrival->threads : all,
             before = barrier->threads ? barrier->threads : all;
    if (barrier->arrivals == 0) {
        clock_clear(&watched_cta->barriers[arrival->id]);
    } else if (given != before && arrival->threads != barrier->threads &&
               draft(checker, FINDING_BARRIER_COUNT, checker->op->place,
                     "barrier %u is given a count of %u threads while warps wait at it with a count of %u",
                     arrival->id, given, before)) {
        note(checker, watched_cta->barrier_places[arrival->id], "the count of %u was given here", before);
        help(checker, "give all the warps that meet the same count, and give others a barrier of their own");
        publish(checker);
    }
    watched_cta->barrier_places[arrival->id] = checker->op->place;
    order_release(&checker->order, checker->self->order, ALL_LANES, &watched_cta->barriers[arrival->id]);
}

static void commit_group(struct checker *checker)
{
    const struct op *op = checker->op;
    struct watched_warp *self = checker->self;
    bool is_wgmma = op->group.kind == GROUP_WGMMA;
    order_commit(&checker->order, self->order, op->lanes, op->group.kind,
                 is_wgmma ? self->wgmmas : self->order->now);
    if (is_wgmma)
        self->group_fences[self->wgmma_group_count++ % ARRAY_SIZE(self->group_fences)] = self->wgmma_fence;
}

/* DeepGEMM and CUTLASS release a stage with its scales loaded but unused. DeepGEMM notes that this is safe
 * only for loads that come before the wgmma.fence of the wgmmas that it has waited for. */
static void finish_loads_before_wgmmas(struct checker *checker, struct watched_warp *first)
{
    const struct watched_warp *self = checker->self;
    uint32_t pending = checker->op->group.pending, group = self->wgmma_group_count - 1 - pending;
    if (pending >= ARRAY_SIZE(self->group_fences))
        return;
    for (struct watched_warp *warp = first; warp < first + WARPGROUP_WARPS; warp++) {
        uint32_t fence = group < warp->wgmma_group_count
                             ? warp->group_fences[group % ARRAY_SIZE(warp->group_fences)]
                             : warp->wgmma_fence;
        order_learn(&checker->order, self->order, ALL_LANES,
                    order_actor(&checker->order, warp->order, CHANNEL_LOAD_USED), fence);
    }
}

/* CUTLASS lets one thread release a stage for its whole warpgroup, so one warp's wait must cover all four. */
static void wait_for_wgmmas(struct checker *checker)
{
    struct watched_warp *self = checker->self, *first = self - self->order->warp->index % WARPGROUP_WARPS;
    uint32_t done = order_group_time(self->order, 0, GROUP_WGMMA, checker->op->group.pending);
    self->wgmma_wait = checker->op->place;
    self->wgmma_depth = checker->op->group.pending;
    self->wgmmas_at_wait = self->wgmmas;
    if (done <= self->wgmmas_done)
        return;
    self->wgmmas_done = done;
    finish_loads_before_wgmmas(checker, first);
    order_acquire(&checker->order, self->order, ALL_LANES, &first->warpgroup);
    order_learn(&checker->order, self->order, ALL_LANES,
                order_actor(&checker->order, first->order, CHANNEL_MMA), done);
}

static void finish_groups(struct checker *checker, enum channel channel)
{
    const struct op *op = checker->op;
    struct warp_order *self = checker->self->order;
    for (uint32_t left = op->lanes; left;) {
        uint32_t time = order_group_time(self, lowest_bit(left), op->group.kind, op->group.pending),
                 alike = 0;
        FOR_EACH_LANE (lane, left)
            alike |= (uint32_t)(order_group_time(self, lane, op->group.kind, op->group.pending) == time)
                     << lane;
        order_finish(self, alike, channel, time);
        left &= ~alike;
    }
}

static void wait_for_groups(struct checker *checker)
{
    const struct group_op *wait = &checker->op->group;
    struct warp_order *self = checker->self->order;
    switch (wait->kind) {
    case GROUP_CP_ASYNC:
        finish_groups(checker, CHANNEL_COPIED);
        break;
    case GROUP_BULK:
        checker->self->bulk_wait = checker->op->place;
        checker->self->bulk_depth = wait->pending;
        checker->self->bulk_wait_lanes = checker->op->lanes;
        finish_groups(checker, CHANNEL_BULK_READ);
        if (!wait->reads_only)
            finish_groups(checker, CHANNEL_BULK_WRITTEN);
        break;
    case GROUP_WGMMA:
        wait_for_wgmmas(checker);
        break;
    case GROUP_TMEM_LOAD:
    case GROUP_TMEM_STORE:
        order_finish(self, ALL_LANES,
                     wait->kind == GROUP_TMEM_LOAD ? CHANNEL_TMEM_LOADED : CHANNEL_TMEM_STORED, self->now);
        break;
    case GROUP_USED_SHARED:
    case GROUP_USED_TMEM:
        order_finish(self, ALL_LANES,
                     wait->kind == GROUP_USED_SHARED ? CHANNEL_LOAD_USED : CHANNEL_TMEM_LOAD_USED,
                     order_group_time(self, 0, wait->kind, wait->pending));
        break;
    }
}

static void fence(struct checker *checker)
{
    struct watched_warp *self = checker->self;
    switch (checker->op->fence.kind) {
    case FENCE_MEMORY:
        self->has_fenced = true;
        break;
    case FENCE_PROXY_ASYNC:
    case FENCE_PROXY_ASYNC_SHARED:
    case FENCE_PROXY_ASYNC_CLUSTER:
        order_proxy_fence(&checker->order, self->order, checker->op->lanes);
        self->proxy_fence = current_record(checker, CHANNEL_ISSUED, false);
        break;
    case FENCE_WGMMA:
        self->wgmma_fence = self->order->now;
        break;
    case FENCE_BEFORE_THREAD_SYNC:
        order_finish(self->order, ALL_LANES, CHANNEL_TMEM_FENCED, self->order->now);
        break;
    case FENCE_AFTER_THREAD_SYNC:
        if (checker->options->pedantic)
            order_release(&checker->order, self->order, checker->op->lanes, &self->after_thread_sync);
        break;
    default:
        break;
    }
}

void sync_issue(struct checker *checker)
{
    const struct op *op = checker->op;
    struct cluster_order *order = &checker->order;
    struct warp_order *self = checker->self->order;
    if (waits_for_loads(op))
        order_finish(self, ALL_LANES, CHANNEL_LOAD_USED, self->now);
    if (lanes_meet(op))
        order_meet(order, self, op->lanes);
    if (op_loads_shared(op) || op->kind == OP_TMEM_LOAD)
        order_commit(order, self, ALL_LANES, op->kind == OP_TMEM_LOAD ? GROUP_USED_TMEM : GROUP_USED_SHARED,
                     self->now);
    if (op->kind == OP_BARRIER_SYNC || op->kind == OP_BARRIER_ARRIVE)
        arrive_at_barrier(checker);
    else if (op->kind == OP_CLUSTER_ARRIVE)
        order_release(order, self, ALL_LANES, &checker->cluster_barrier[checker->cluster->barrier_phase % 2]);
    else if (op->kind == OP_COMMIT_GROUP)
        commit_group(checker);
    else if (op->kind == OP_WAIT_GROUP)
        wait_for_groups(checker);
    else if (op->kind == OP_FENCE)
        fence(checker);
}

/* A barrier for all the threads counts those that have exited as having arrived. */
void sync_complete(struct checker *checker)
{
    const struct op *op = checker->op;
    struct warp_order *self = checker->self->order;
    struct watched_cta *cta = &checker->ctas[own_cta(checker)->rank];
    if (op->kind == OP_BARRIER_SYNC) {
        order_acquire(&checker->order, self, ALL_LANES, &cta->barriers[op->barrier.id]);
        if (!op->barrier.threads)
            order_acquire(&checker->order, self, ALL_LANES, &cta->exited);
    } else if (op->kind == OP_CLUSTER_WAIT) {
        order_acquire(&checker->order, self, ALL_LANES,
                      &checker->cluster_barrier[(self->warp->cluster_phase + 1) % 2]);
        for (unsigned rank = 0; rank < checker->cluster->shape->cta_count; rank++)
            order_acquire(&checker->order, self, ALL_LANES, &checker->ctas[rank].exited);
    }
}

/* Flags share a few clocks, which can hide a race but not invent one. A relaxed atomic, as in a histogram,
 * orders nothing unless a fence went before it. */
void sync_flags(struct checker *checker, uint64_t flags, bool reads, bool writes)
{
    const struct op *op = checker->op;
    bool releases =
        writes && (op->kind == OP_STORE || op->order >= ORDER_RELEASE || checker->self->has_fenced);
    for (; flags; flags &= flags - 1) {
        struct clock *clock = &checker->flags[lowest_bit(flags)];
        if (reads && clock->actors.count)
            order_acquire(&checker->order, checker->self->order, op->lanes, clock);
        if (releases)
            order_release(&checker->order, checker->self->order, op->lanes, clock);
    }
}
