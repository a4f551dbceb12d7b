// One-way signals between the warps of attention. Each is an mbarrier with the fences that tensor memory
// needs.
#pragma once

#include "kernels/common/pipeline.cuh"
#include "kernels/sm100/attention_instructions.cuh"

namespace tck::sm100
{

template <int Blocks> class Signal
{
  public:
    __device__ void wait(uint32_t parity)
    {
        barrier.wait<Blocks>(parity);
        fence_after_sync();
    }

  protected:
    Mbarrier barrier;
};

// To every block, once the MMAs issued so far are complete.
template <int Blocks> struct MmaSignal : Signal<Blocks> {
    __device__ void init()
    {
        this->barrier.init(1);
    }

    __device__ void send()
    {
        commit<Blocks>(this->barrier);
    }
};

// To the leader, once this many warps of every block have sent it.
template <int Blocks, int Warps> struct WarpSignal : Signal<Blocks> {
    __device__ void init()
    {
        this->barrier.init(Blocks * Warps);
    }

    // By a whole warp, whose loads and stores of tensor memory are complete.
    __device__ void send()
    {
        fence_before_sync();
        __syncwarp();
        if (lane_id() != 0)
            return;
        if constexpr (Blocks == 1)
            this->barrier.arrive();
        else
            this->barrier.arrive_in_block(leader_rank);
    }
};

// The parities with which a thread waits for each of several signals, which come at different rates.
class Parities
{
  public:
    __device__ uint32_t take(int signal)
    {
        bits ^= 1 << signal;
        return ~bits >> signal & 1;
    }

  private:
    uint32_t bits = 0;
};

// Tiles of Q, K or V, which one thread of each block loads and the leader's MMAs read.
template <typename Tile, int Stages, int Blocks> class TileRing
{
  public:
    using Position = RingPosition<Stages>;

    __device__ void init()
    {
        for (int stage = 0; stage < Stages; stage++) {
            full[stage].init(1);
            empty[stage].init();
        }
    }

    // The other block's bytes may land before the leader expects them: the phase stays open until it arrives.
    __device__ void load(Tile (&tiles)[Stages], Position &at, const HeadsMap &heads, HeadCoordinates from)
    {
        empty[at.stage].wait(at.previous_parity());
        if (is_leader<Blocks>())
            full[at.stage].arrive_expecting(Blocks * sizeof(Tile));
        load_for_leader<Blocks>(tiles[at.stage], heads, from, full[at.stage]);
        at.advance();
    }

    // After the last load: a block must outlive the commits that are on their way to it.
    __device__ void drain(Position at)
    {
        for (int stage = 0; stage < Stages; stage++, at.advance())
            empty[at.stage].wait(at.previous_parity());
    }

    __device__ void wait_until_full(Position at)
    {
        full[at.stage].template wait<Blocks>(at.parity);
        fence_after_sync();
    }

    __device__ void release(Position at)
    {
        empty[at.stage].send();
    }

  private:
    Mbarrier full[Stages];
    MmaSignal<Blocks> empty[Stages];
};

} // namespace tck::sm100
