// Copies of boxes between a matrix and shared memory. One thread issues each.
#pragma once

#include "kernels/common/barrier.cuh"

namespace tck
{

struct Coordinates {
    int row, column;
};

// Fills a tile from the matrix, with a map made from Tile::box<Blocks>(). Each block of the cluster loads one
// band of rows for all of them, so every block's `full` gets the bytes of the whole tile.
template <int Blocks = 1, typename Tile>
__device__ void tma_load(Tile &tile, const CUtensorMap &map, Coordinates from, Mbarrier &full)
{
    if constexpr (Blocks == 1) {
        asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                     " [%0], [%1, {%2, %3}], [%4];" ::"r"(tile.unswizzled_address(0)),
                     "l"(&map), "r"(from.column), "r"(from.row), "r"(full.address())
                     : "memory");
    } else {
        constexpr uint16_t every_block = (1 << Blocks) - 1;
        int band = cluster_rank() * (Tile::rows / Blocks);
        asm volatile(
            "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
            ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(tile.unswizzled_address(band)),
            "l"(&map), "r"(from.column), "r"(from.row + band), "r"(full.address()), "h"(every_block)
            : "memory");
    }
}

template <typename Tile> __device__ void tma_store(const Tile &tile, const CUtensorMap &map, Coordinates to)
{
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];" ::"l"(&map),
                 "r"(to.column), "r"(to.row), "r"(tile.unswizzled_address(0))
                 : "memory");
}

__device__ inline void tma_commit_stores()
{
    asm volatile("cp.async.bulk.commit_group;" ::: "memory");
}

// Waits until all but this thread's newest `Pending` groups of stores have read their tiles.
template <int Pending> __device__ void tma_wait_for_reads()
{
    asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Pending) : "memory");
}

} // namespace tck
