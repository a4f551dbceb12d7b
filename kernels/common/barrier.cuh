// mbarriers, clusters and the fences that go with them.
#pragma once

#include "kernels/common/tile.cuh"

namespace tck
{

constexpr int warp_threads = 32;

__device__ inline int lane_id()
{
    return threadIdx.x % warp_threads;
}

// The shuffle tells the compiler that all lanes agree, so what derives from this stays in uniform registers.
__device__ inline int warp_id()
{
    return __shfl_sync(~0u, threadIdx.x / warp_threads, 0);
}

__device__ inline int cluster_rank()
{
    int rank;
    asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
    return rank;
}

// Waits for every thread of the cluster, and orders their memory accesses.
template <int Blocks> __device__ void sync_cluster()
{
    if constexpr (Blocks == 1)
        __syncthreads();
    else
        asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

// The same, but orders only the initialisation of mbarriers. That saves a fence which waits for global
// memory.
template <int Blocks> __device__ void sync_new_barriers()
{
    if constexpr (Blocks == 1)
        __syncthreads();
    else
        asm volatile("fence.mbarrier_init.release.cluster;\n\t"
                     "barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::
                         : "memory");
}

// By whole warps, with the number of a barrier that is theirs alone.
template <int Warps> __device__ void sync_warps(int barrier)
{
    __syncwarp();
    asm volatile("bar.sync %0, %1;" ::"r"(barrier), "n"(Warps * warp_threads) : "memory");
}

// Orders this thread's accesses to shared memory with those of TMA and the tensor cores.
__device__ inline void fence_async_proxy()
{
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

class Mbarrier
{
  public:
    __device__ uint32_t address() const
    {
        return shared_address(&state);
    }

    // Of this barrier's twin in a block of the cluster.
    __device__ uint32_t address_in_block(int rank) const
    {
        uint32_t twin;
        asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(twin) : "r"(address()), "r"(rank));
        return twin;
    }

    __device__ void init(int arrivals)
    {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address()), "r"(arrivals) : "memory");
    }

    __device__ void arrive()
    {
        asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address()) : "memory");
    }

    __device__ void arrive_expecting(int bytes)
    {
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address()), "r"(bytes)
                     : "memory");
    }

    // Arrives at this barrier's twin in a block of the cluster, releasing accesses to our own shared memory.
    // A plain release at cluster scope also waits for global memory; PTX 8.6 can leave that out.
    __device__ void arrive_in_block(int rank)
    {
        uint32_t twin = address_in_block(rank);
#if CUDART_VERSION >= 12080
        asm volatile("fence.release.sync_restrict::shared::cta.cluster;\n\t"
                     "mbarrier.arrive.relaxed.cluster.shared::cluster.b64 _, [%0];" ::"r"(twin)
                     : "memory");
#else
        asm volatile("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];" ::"r"(twin) : "memory");
#endif
    }

#define TCK_TRY_WAIT(scope)                                                                       \
    asm volatile("{ .reg .pred done;\n\t"                                                         \
                 "mbarrier.try_wait.parity.acquire." scope ".shared::cta.b64 done, [%1], %2;\n\t" \
                 "selp.u32 %0, 1, 0, done; }"                                                     \
                 : "=r"(done)                                                                     \
                 : "r"(address()), "r"(parity)                                                    \
                 : "memory")

    // Waits for the end of the phase with this parity, which `Blocks` blocks take part in.
    template <int Blocks> __device__ void wait(uint32_t parity)
    {
        uint32_t done;
        do {
            if constexpr (Blocks == 1)
                TCK_TRY_WAIT("cta");
            else
                TCK_TRY_WAIT("cluster");
        } while (!done);
    }
#undef TCK_TRY_WAIT

  private:
    uint64_t state;
};

} // namespace tck
