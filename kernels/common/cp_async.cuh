// Copies from a matrix to shared memory by cp.async: many threads, 16 bytes each, and no tensor map.
#pragma once

#include "kernels/common/tma.cuh"

namespace tck
{

// Starts filling a tile as TMA would, with zeros for whatever lies outside the tensor. The block's first
// `Threads` threads share the work.
template <int Threads, typename Tile>
__device__ void copy_async(Tile &tile, const tck_tensor &tensor, Coordinates from)
{
    using Element = typename Tile::Element;
    constexpr int chunk = 16 / sizeof(Element), across = Tile::columns / chunk, down = Threads / across;
    static_assert(Tile::rows % down == 0);
    const auto *matrix = static_cast<const Element *>(tensor.data) + from.matrix * tensor.stride;
    int column = threadIdx.x % across * chunk;
    int inside = min(max(static_cast<int>(tensor.columns) - from.column - column, 0), chunk);
#pragma unroll 2
    for (int row = threadIdx.x / across; row < Tile::rows; row += down) {
        int bytes = from.row + row < tensor.rows ? inside * sizeof(Element) : 0;
        const Element *source =
            bytes ? matrix + (from.row + row) * tensor.leading + from.column + column : matrix;
        asm volatile(
            "cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(tile.at(row, column))),
            "l"(__cvta_generic_to_global(source)), "r"(bytes)
            : "memory");
    }
}

__device__ inline void commit_copies()
{
    asm volatile("cp.async.commit_group;" ::: "memory");
}

// Waits for all but this thread's newest `Pending` groups of copies.
template <int Pending> __device__ void wait_for_copies()
{
    asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

} // namespace tck
