/* What the machine's units offer one another. Nothing outside emu/machine includes this. */
#pragma once

#include <stdalign.h>

#include "machine/describe.h"

typedef tcemu_status op_handler(struct warp *warp, struct op *op);

op_handler execute_load, execute_store, execute_atomic, execute_store_async, execute_cp_async;
op_handler execute_ldmatrix, execute_stmatrix, execute_movmatrix;
op_handler execute_mbarrier_init, execute_mbarrier_inval, execute_mbarrier_arrive, execute_mbarrier_tx;
op_handler execute_mbarrier_wait, execute_cp_async_arrive;
op_handler execute_barrier, execute_cluster_arrive, execute_cluster_wait, execute_exit;
op_handler execute_bulk_copy, execute_bulk_clear, execute_tensor_load, execute_tensor_store;
op_handler execute_tensormap_replace, execute_tensormap_copy;
op_handler execute_wgmma, execute_warp_mma;
op_handler execute_tmem_alloc, execute_tmem_dealloc, execute_tmem_relinquish;
op_handler execute_tmem_load, execute_tmem_store, execute_tmem_copy, execute_tmem_shift;
op_handler execute_tcgen05_mma, execute_tcgen05_commit, execute_try_cancel;

/* Where an MMA's operands are laid out for the arithmetic. */
struct mma_buffers {
    alignas(64) uint32_t d[MMA_MAX_M * MMA_MAX_N];
    uint8_t a[MMA_MAX_M][MMA_K_BYTES];
    uint8_t b[OPERAND_MAX_BYTES];
    uint8_t b_index[MMA_MAX_M * MMA_K_BYTES];
    uint8_t a_scales[MMA_MAX_M][MMA_MAX_SCALES], b_scales[QUARTERS][MMA_MAX_N][MMA_MAX_SCALES];
};

/* NULL after a finding. */
struct mma_buffers *cluster_mma_buffers(struct cluster *cluster);

static inline void warp_multiply(const struct warp *warp, const struct op *op,
                                 const struct mma_arithmetic *arithmetic, const struct mma_tile *tile)
{
    const struct multiplier *multiplier = warp->cta->cluster->multiplier;
    if (multiplier)
        multiplier->multiply(multiplier->user, warp, op, arithmetic, tile);
    else
        mma_compute(arithmetic, tile);
}

/* Keep track of the loads whose results have been used. */
void registers_before(struct warp *warp, const struct op *op);
void registers_after(struct warp *warp, const struct op *op);

/* The operation is kept in warp->waits_on until the warp is released. */
void warp_block(struct warp *warp, const struct op *op);
void warp_release(struct warp *warp);

/* Completes the barriers that were waiting only for a warp that has now exited. */
void barriers_after_exit(struct warp *warp);

/* Tells an mbarrier, in shared::cluster, that a copy has delivered bytes. */
tcemu_status mbarrier_deliver(struct warp *warp, const struct op *op, uint32_t address, uint32_t bytes);

/* One arrival at an mbarrier in shared::cluster. */
tcemu_status mbarrier_signal(struct warp *warp, const struct op *op, uint32_t address);

/* NULL if mbarrier.init never ran at that offset. */
struct mbarrier_history *mbarrier_history(const struct cta *cta, uint32_t offset);

/* The CTAs that a copy to `address` writes: those of its multicast mask, or the one addressed. */
tcemu_status copy_destinations(struct warp *warp, const struct op *op, enum space space, uint32_t address,
                               uint16_t multicast, uint32_t *ranks);

/* A copy that is no multicast must signal an mbarrier in the CTA that it writes. */
tcemu_status check_signal(struct warp *warp, const struct op *op, uint32_t destination, uint32_t mbarrier);

/* Combines `bytes` of elements into memory, as the reducing copies do. */
void reduce_bytes(uint8_t *to, const uint8_t *from, size_t bytes, enum reduction reduction, enum type type,
                  bool flush);
