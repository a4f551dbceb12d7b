/* From an operation to the unit that carries it out, past the observers. */
#include "machine/units.h"

/* Operations take effect in the order that they are issued, so a fence or a wait has nothing left to do. They
 * exist for the observers. */
static tcemu_status execute_nothing(struct warp *warp, struct op *op)
{
    (void)warp;
    (void)op;
    return TCEMU_OK;
}

/* What follows a fence may be a plain store that signals another cluster. */
static tcemu_status execute_fence(struct warp *warp, struct op *op)
{
    if (op->fence.kind == FENCE_MEMORY && op->scope >= SCOPE_GPU)
        cluster_wait_turn(warp->cta->cluster);
    return TCEMU_OK;
}

static const struct {
    op_handler *execute;
    bool needs_all_lanes;
} kinds[OP_KIND_COUNT] = {
    [OP_LOAD] = {.execute = execute_load},
    [OP_STORE] = {.execute = execute_store},
    [OP_ATOMIC] = {.execute = execute_atomic},
    [OP_STORE_ASYNC] = {.execute = execute_store_async},
    [OP_CP_ASYNC] = {.execute = execute_cp_async},
    [OP_LDMATRIX] = {execute_ldmatrix, true},
    [OP_STMATRIX] = {execute_stmatrix, true},
    [OP_MOVMATRIX] = {execute_movmatrix, true},
    [OP_MBARRIER_INIT] = {.execute = execute_mbarrier_init},
    [OP_MBARRIER_INVAL] = {.execute = execute_mbarrier_inval},
    [OP_MBARRIER_ARRIVE] = {.execute = execute_mbarrier_arrive},
    [OP_MBARRIER_EXPECT_TX] = {.execute = execute_mbarrier_tx},
    [OP_MBARRIER_COMPLETE_TX] = {.execute = execute_mbarrier_tx},
    [OP_MBARRIER_WAIT] = {.execute = execute_mbarrier_wait},
    [OP_CP_ASYNC_ARRIVE] = {.execute = execute_cp_async_arrive},
    [OP_BARRIER_SYNC] = {.execute = execute_barrier},
    [OP_BARRIER_ARRIVE] = {.execute = execute_barrier},
    [OP_CLUSTER_ARRIVE] = {.execute = execute_cluster_arrive},
    [OP_CLUSTER_WAIT] = {.execute = execute_cluster_wait},
    [OP_BULK_COPY] = {.execute = execute_bulk_copy},
    [OP_BULK_CLEAR] = {.execute = execute_bulk_clear},
    [OP_TENSOR_LOAD] = {.execute = execute_tensor_load},
    [OP_TENSOR_STORE] = {.execute = execute_tensor_store},
    [OP_TENSORMAP_REPLACE] = {.execute = execute_tensormap_replace},
    [OP_TENSORMAP_COPY] = {.execute = execute_tensormap_copy},
    [OP_WGMMA] = {execute_wgmma, true},
    [OP_WARP_MMA] = {execute_warp_mma, true},
    [OP_TMEM_ALLOC] = {execute_tmem_alloc, true},
    [OP_TMEM_DEALLOC] = {execute_tmem_dealloc, true},
    [OP_TMEM_RELINQUISH] = {execute_tmem_relinquish, true},
    [OP_TMEM_LOAD] = {execute_tmem_load, true},
    [OP_TMEM_STORE] = {execute_tmem_store, true},
    [OP_TMEM_COPY] = {.execute = execute_tmem_copy},
    [OP_TMEM_SHIFT] = {.execute = execute_tmem_shift},
    [OP_TCGEN05_MMA] = {.execute = execute_tcgen05_mma},
    [OP_TCGEN05_COMMIT] = {.execute = execute_tcgen05_commit},
    [OP_TRY_CANCEL] = {.execute = execute_try_cancel},
    [OP_COMMIT_GROUP] = {.execute = execute_nothing},
    [OP_WAIT_GROUP] = {.execute = execute_nothing},
    [OP_FENCE] = {.execute = execute_fence},
    [OP_SETMAXNREG] = {.execute = execute_nothing},
    [OP_WARP_SYNC] = {.execute = execute_nothing},
    [OP_EXIT] = {.execute = execute_exit},
};

static void announce_completion(struct warp *warp, const struct op *op)
{
    for (struct observer *observer = warp->cta->cluster->observers; observer; observer = observer->next)
        if (observer->complete)
            observer->complete(observer, warp, op);
}

void warp_block(struct warp *warp, const struct op *op)
{
    warp->blocked = true;
    warp->waits_on = *op;
}

void warp_release(struct warp *warp)
{
    warp->blocked = false;
    announce_completion(warp, &warp->waits_on);
}

tcemu_status machine_execute(struct warp *warp, struct op *op)
{
    if (warp->registers.watched)
        registers_before(warp, op);
    for (struct observer *observer = warp->cta->cluster->observers; observer; observer = observer->next)
        if (observer->issue)
            observer->issue(observer, warp, op);
    if (kinds[op->kind].needs_all_lanes && op->lanes != ALL_LANES)
        return warp_report(warp, op->lanes, FINDING_WRONG_THREADS, op->place,
                           "%s needs all 32 lanes of a warp, but only %u execute%s it", op_noun(op),
                           count_bits(op->lanes), is_power_of_two(op->lanes) ? "s" : "");
    tcemu_status status = kinds[op->kind].execute(warp, op);
    if (status == TCEMU_OK && !op_blocks(op))
        announce_completion(warp, op);
    if (warp->registers.watched)
        registers_after(warp, op);
    return status;
}
