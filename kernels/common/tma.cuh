// Copies of boxes between a matrix and shared memory. One thread issues each.
#pragma once

#include "kernels/common/barrier.cuh"

namespace tck
{

struct Coordinates {
    int row, column;
    int matrix = 0; // of a batch
};

// A tensor map whose third dimension is a batch.
struct BatchMap {
    CUtensorMap map;
    int step; // 1, or 0 if all products share one matrix
};

// The first copy through a map would otherwise wait for it to come from memory.
__device__ inline void prefetch_map(const CUtensorMap &map)
{
    asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

__device__ inline void prefetch_map(const BatchMap &batch)
{
    prefetch_map(batch.map);
}

#define TCK_LOAD_BOX(rank) "cp.async.bulk.tensor." rank ".shared::cluster.global.mbarrier::complete_tx::bytes"

template <int Blocks> constexpr uint16_t every_block = (1 << Blocks) - 1;

// These copy one box to the same place in each of the cluster's blocks.
template <int Blocks>
__device__ void tma_load_box(uint32_t to, const CUtensorMap &map, Coordinates from, Mbarrier &full)
{
    if constexpr (Blocks == 1)
        asm volatile(TCK_LOAD_BOX("2d") " [%0], [%1, {%2, %3}], [%4];" ::"r"(to), "l"(&map), "r"(from.column),
                     "r"(from.row), "r"(full.address())
                     : "memory");
    else
        asm volatile(TCK_LOAD_BOX("2d") ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(to),
                     "l"(&map), "r"(from.column), "r"(from.row), "r"(full.address()), "h"(every_block<Blocks>)
                     : "memory");
}

template <int Blocks>
__device__ void tma_load_box(uint32_t to, const BatchMap &batch, Coordinates from, Mbarrier &full)
{
    int matrix = from.matrix * batch.step;
    if constexpr (Blocks == 1)
        asm volatile(TCK_LOAD_BOX("3d") " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(to), "l"(&batch.map),
                     "r"(from.column), "r"(from.row), "r"(matrix), "r"(full.address())
                     : "memory");
    else
        asm volatile(TCK_LOAD_BOX("3d") ".multicast::cluster [%0], [%1, {%2, %3, %4}], [%5], %6;" ::"r"(to),
                     "l"(&batch.map), "r"(from.column), "r"(from.row), "r"(matrix), "r"(full.address()),
                     "h"(every_block<Blocks>)
                     : "memory");
}
#undef TCK_LOAD_BOX

// Fills a tile from the matrix, with a map made from Tile::box<Blocks>(). Each block of the cluster loads one
// band of rows for all of them, so every block's `full` gets the bytes of the whole tile.
template <int Blocks = 1, typename Tile, typename Map>
__device__ void tma_load(Tile &tile, const Map &map, Coordinates from, Mbarrier &full)
{
    if constexpr (Tile::transposed) {
#pragma unroll
        for (int i = 0; i < Tile::rows / Tile::panel_rows; i++)
            tma_load<Blocks>(tile.panels[i], map, {from.column, from.row + i * Tile::panel_rows, from.matrix},
                             full);
    } else {
        int band = Blocks == 1 ? 0 : cluster_rank() * (Tile::rows / Blocks);
        tma_load_box<Blocks>(tile.unswizzled_address(band), map, {from.row + band, from.column, from.matrix},
                             full);
    }
}

template <typename Tile> __device__ void tma_store(const Tile &tile, const CUtensorMap &map, Coordinates to)
{
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];" ::"l"(&map),
                 "r"(to.column), "r"(to.row), "r"(tile.unswizzled_address(0))
                 : "memory");
}

template <typename Tile> __device__ void tma_store(const Tile &tile, const BatchMap &batch, Coordinates to)
{
    asm volatile(
        "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];" ::"l"(&batch.map),
        "r"(to.column), "r"(to.row), "r"(to.matrix), "r"(tile.unswizzled_address(0))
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
