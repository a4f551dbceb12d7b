// A persistent kernel that takes over the tiles of blocks not yet launched. Warp 0 asks for the next tile,
// and the answer comes into a slot that both warps read. Warp 1 stands for the roles that work on a tile.
#pragma once

#include "tests/check/sm100_host.cuh"

namespace scheduler
{

// A multiprocessor has room for one block, and there are more tiles than multiprocessors.
constexpr int tiles = 160, warps = 2, shared_bytes = 116 * 1024, no_tile = -1;

struct Shared {
    uint4 answer;
    Mbarrier answered, read;
};

__device__ inline void ask_for_tile(Shared &shared)
{
    asm volatile("clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128"
                 " [%0], [%1];" ::"r"(shared_address(&shared.answer)),
                 "r"(shared.answered.address())
                 : "memory");
}

__device__ inline int read_answer(const Shared &shared)
{
    int tile = no_tile;
    asm volatile("{ .reg .b128 answer; .reg .pred p; ld.shared.b128 answer, [%1];\n\t"
                 "clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 p, answer;\n\t"
                 "@p clusterlaunchcontrol.query_cancel.get_first_ctaid::x.b32.b128 %0, answer; }"
                 : "+r"(tile)
                 : "r"(shared_address(&shared.answer))
                 : "memory");
    return tile;
}

__global__ void kernel(int *visits, Trial trial)
{
    Shared &shared = dynamic_shared<Shared>();
    bool works = warp_id() == 1;
    if (threadIdx.x == 0) {
        shared.answered.init(1);
        shared.read.init(warps * warp_threads);
    }
    __syncthreads();
    for (int tile = blockIdx.x, parity = 0; tile != no_tile; parity ^= 1) {
        if (threadIdx.x == 0) {
            shared.read.wait<1>(parity ^ 1);
            shared.answered.arrive_expecting(sizeof shared.answer);
            ask_for_tile(shared);
        }
        __syncwarp();
        if (works && lane_id() == 0)
            visits[tile]++;

        shared.answered.wait<1>(parity);
        bool releases_first = works && trial.has(tile_slot_released_before_read);
        if (releases_first)
            shared.read.arrive(); // blames: tile_slot_released_before_read
        tile = read_answer(shared);
        fence_async_proxy();
        if (!releases_first)
            shared.read.arrive();
    }
}

inline bool is_right(Trial trial)
{
    Matrix<int> visits(1, tiles);
    visits.fill([](int, int) { return 0; });
    OK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
    kernel<<<tiles, warps * warp_threads, shared_bytes>>>(visits.data, trial);
    return visits.equals([](int, int) { return 1; });
}

} // namespace scheduler
