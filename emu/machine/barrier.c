/* The named barriers of a CTA and the barrier of a cluster. Both count warps, however many lanes each has
 * left. */
#include "machine/units.h"

static uint64_t vote_result(const struct named_barrier *barrier, enum vote vote)
{
    if (vote == VOTE_COUNT)
        return barrier->ayes;
    return vote == VOTE_ALL ? barrier->ayes == barrier->voters : barrier->ayes != 0;
}

static void complete_if_full(struct cta *cta, struct named_barrier *barrier)
{
    unsigned needed = barrier->threads ? barrier->threads / WARP_LANES : count_bits(cta->live_warps);
    if (barrier->arrivals == 0 || barrier->arrivals < needed)
        return;
    FOR_EACH_BIT (index, barrier->waiting) {
        struct warp *warp = &cta->warps[index];
        const struct barrier_op *sync = &warp->waits_on.barrier;
        FOR_EACH_LANE (lane, sync->result ? warp->waits_on.lanes : 0)
            sync->result->lane[lane] = vote_result(barrier, sync->vote);
        warp_release(warp);
    }
    *barrier = (struct named_barrier){0};
}

tcemu_status execute_barrier(struct warp *warp, struct op *op)
{
    const struct barrier_op *arrival = &op->barrier;
    if (arrival->id >= NAMED_BARRIERS)
        return warp_report(warp, op->lanes, FINDING_INVALID_OPERAND, op->place,
                           "there is no barrier %u: a block has barriers 0 to 15", arrival->id);
    if (arrival->threads % WARP_LANES != 0)
        return warp_report(warp, op->lanes, FINDING_INVALID_OPERAND, op->place,
                           "a barrier's thread count must be a multiple of 32, not %u", arrival->threads);

    struct named_barrier *barrier = &warp->cta->barriers[arrival->id];
    barrier->threads = arrival->threads;
    barrier->arrivals++;
    barrier->arrived |= 1U << warp->index;
    barrier->ayes += count_bits(arrival->ayes & op->lanes);
    barrier->voters += count_bits(op->lanes);
    if (op->kind == OP_BARRIER_SYNC) {
        barrier->waiting |= 1U << warp->index;
        warp_block(warp, op);
    }
    complete_if_full(warp->cta, barrier);
    return TCEMU_OK;
}

static bool has_arrived(const struct warp *warp)
{
    return warp->cluster_phase > warp->cta->cluster->barrier_phase;
}

static void complete_cluster_if_full(struct cluster *cluster)
{
    if (cluster->barrier_arrivals == 0 || cluster->barrier_arrivals < cluster->live_warps)
        return;
    cluster->barrier_phase++;
    cluster->barrier_arrivals = 0;
    for (struct cta *cta = cluster->ctas; cta < cluster->ctas + cluster->shape->cta_count; cta++)
        for (struct warp *warp = cta->warps; warp < cta->warps + cta->warp_count; warp++)
            if (warp->blocked && warp->waits_on.kind == OP_CLUSTER_WAIT &&
                warp->cluster_phase == cluster->barrier_phase)
                warp_release(warp);
}

tcemu_status execute_cluster_arrive(struct warp *warp, struct op *op)
{
    struct cluster *cluster = warp->cta->cluster;
    if (has_arrived(warp))
        return warp_report(
            warp, op->lanes, FINDING_WRONG_THREADS, op->place,
            "a warp arrives twice at the cluster barrier with no barrier.cluster.wait between");
    warp->cluster_phase = cluster->barrier_phase + 1;
    cluster->barrier_arrivals++;
    complete_cluster_if_full(cluster);
    return TCEMU_OK;
}

tcemu_status execute_cluster_wait(struct warp *warp, struct op *op)
{
    warp_block(warp, op);
    if (warp->cluster_phase != 0 && !has_arrived(warp))
        warp_release(warp);
    return TCEMU_OK;
}

void barriers_after_exit(struct warp *warp)
{
    struct cta *cta = warp->cta;
    for (unsigned id = 0; id < NAMED_BARRIERS; id++)
        complete_if_full(cta, &cta->barriers[id]);
    cta->cluster->barrier_arrivals -= has_arrived(warp);
    complete_cluster_if_full(cta->cluster);
}
