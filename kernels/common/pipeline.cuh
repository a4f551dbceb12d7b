// A ring of buffers that a producer fills and several warps read. In a cluster, each block's copies
// land in the other blocks too, so a stage is refilled only when the readers of all blocks have left it.
#pragma once

#include "kernels/common/barrier.cuh"

namespace tck
{

// Producer and consumers each keep their own.
template <int Stages> struct RingPosition {
    int stage = 0;
    uint32_t parity = 0;

    __device__ void advance()
    {
        if (++stage == Stages) {
            stage = 0;
            parity ^= 1;
        }
    }

    // Of the lap before. A fresh barrier counts as having ended a phase of parity 1, so the first lap does
    // not wait for it.
    __device__ uint32_t previous_parity() const
    {
        return parity ^ 1;
    }
};

template <int Stages, int Blocks> class Pipeline
{
  public:
    using Position = RingPosition<Stages>;

    // By one thread, before the cluster synchronises.
    __device__ void init(int consumer_warps, int producer_threads = 1)
    {
        for (int stage = 0; stage < Stages; stage++) {
            full[stage].init(producer_threads);
            empty[stage].init(consumer_warps * Blocks);
        }
        fence_async_proxy();
    }

    __device__ void wait_until_empty(Position at)
    {
        empty[at.stage].template wait<Blocks>(at.previous_parity());
    }

    // Returns the barrier that TMA copies of `bytes` in all must signal. The stage is free.
    __device__ Mbarrier &expect(Position at, int bytes)
    {
        full[at.stage].arrive_expecting(bytes);
        return full[at.stage];
    }

    __device__ Mbarrier &acquire(Position at, int bytes)
    {
        wait_until_empty(at);
        return expect(at, bytes);
    }

    // By the producer, at the end: a block must outlive the other blocks' arrivals at its barriers.
    __device__ void drain(Position at)
    {
        if constexpr (Blocks > 1)
            for (int i = 0; i < Stages; i++, at.advance())
                wait_until_empty(at);
    }

    // By each thread of a producer that does without TMA, once its own writes to the stage are complete.
    __device__ void publish(Position at)
    {
        fence_async_proxy();
        full[at.stage].arrive();
    }

    __device__ void wait_until_full(Position at)
    {
        full[at.stage].template wait<Blocks>(at.parity);
    }

    // By a whole warp, once its reads of the stage are complete. Lane r tells block r.
    __device__ void release(Position at)
    {
        __syncwarp();
        if (lane_id() >= Blocks)
            return;
        if constexpr (Blocks == 1)
            empty[at.stage].arrive();
        else
            empty[at.stage].arrive_in_block(lane_id());
    }

  private:
    Mbarrier full[Stages], empty[Stages];
};

} // namespace tck
