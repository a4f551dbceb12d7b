// The two rings on either side of the thread that issues MMAs. A pair has one such thread, in its leader. So
// only the leader's barriers are used for signals to it, while its own signals go to both blocks.
// `C` is a Cluster.
#pragma once

#include "kernels/common/pipeline.cuh"
#include "kernels/sm100/cluster.cuh"

namespace tck::sm100
{

// Stages of shared memory, which one thread of each block fills by TMA, and the tensor cores read. A
// block's copies land in other blocks too, so it refills a stage only when the MMAs of all those have read
// it.
template <int Stages, typename C> class OperandRing
{
  public:
    using Position = RingPosition<Stages>;

    // By one thread, before the cluster synchronises.
    __device__ void init()
    {
        for (int stage = 0; stage < Stages; stage++) {
            full[stage].init(1);
            empty[stage].init(C::readers);
        }
        fence_async_proxy();
    }

    // Waits until the stage is free, and returns the barrier for this block's copies. The stage gets `bytes`
    // in all. Other blocks' copies may land before the leader expects them: the phase stays open until it
    // arrives.
    __device__ Mbarrier &acquire(Position at, int bytes)
    {
        wait_until_empty(at);
        if (is_leader<C::mma_blocks>())
            full[at.stage].arrive_expecting(C::mma_blocks * bytes);
        return full[at.stage];
    }

    // After the last `acquire`: a block must outlive the commits that are on their way to it.
    __device__ void drain(Position at)
    {
        for (int stage = 0; stage < Stages; stage++, at.advance())
            wait_until_empty(at);
    }

    __device__ void wait_until_full(Position at)
    {
        full[at.stage].template wait<C::blocks>(at.parity);
        fence_after_sync();
    }

    // Takes effect when the MMAs issued so far have read their operands.
    __device__ void release(Position at)
    {
        if constexpr (C::readers == 1)
            commit<C::mma_blocks>(empty[at.stage]);
        else
            commit<C::mma_blocks>(empty[at.stage], C::loaders());
    }

  private:
    Mbarrier full[Stages], empty[Stages];

    __device__ void wait_until_empty(Position at)
    {
        empty[at.stage].template wait<C::blocks>(at.previous_parity());
    }
};

// Accumulators in tensor memory, which the tensor cores fill and several warps of each block read.
template <int Stages, typename C> class AccumulatorRing
{
  public:
    using Position = RingPosition<Stages>;

    // By one thread, before the cluster synchronises.
    __device__ void init(int reading_warps)
    {
        for (int stage = 0; stage < Stages; stage++) {
            full[stage].init(1);
            empty[stage].init(reading_warps * C::mma_blocks);
        }
    }

    __device__ void acquire(Position at)
    {
        empty[at.stage].template wait<C::mma_blocks>(at.previous_parity());
        fence_after_sync();
    }

    // Takes effect when the MMAs issued so far are complete.
    __device__ void publish(Position at)
    {
        commit<C::mma_blocks>(full[at.stage]);
    }

    // By a whole warp.
    __device__ void wait_until_full(Position at)
    {
        full[at.stage].template wait<C::mma_blocks>(at.parity);
        fence_after_sync();
    }

    // By a whole warp, once its loads from the stage are complete.
    __device__ void release(Position at)
    {
        fence_before_sync();
        __syncwarp();
        if (lane_id() != 0)
            return;
        if constexpr (C::mma_blocks == 1)
            empty[at.stage].arrive();
        else
            empty[at.stage].arrive_in_block(own_leader());
    }

  private:
    Mbarrier full[Stages], empty[Stages];
};

} // namespace tck::sm100
