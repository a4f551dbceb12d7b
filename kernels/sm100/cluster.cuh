// A rectangle of blocks that share their loads. Those in a row have the same tile of A, and those in a column
// the same of B. Each loads a band of every tile that it needs, for all who need it.
#pragma once

#include "kernels/sm100/tcgen05.cuh"

namespace tck::sm100
{

// The blocks that need one tile, and this block's number among them.
template <int Count> struct Sharers {
    int index;
    uint16_t ranks;
};

// Ranks go down the columns, so the blocks of a pair lie one above the other. They have different halves of
// B.
template <int MmaBlocks, int Down = MmaBlocks, int Across = 1> class Cluster
{
  public:
    static constexpr int mma_blocks = MmaBlocks, blocks = Down * Across;
    static constexpr int sharers_of_a = Across, sharers_of_b = Down / MmaBlocks;

    // The threads whose MMAs read what one block loads.
    static constexpr int readers = sharers_of_a + sharers_of_b - 1;

    // Which share of the columns of B this block has.
    __device__ static int part_of_b()
    {
        return row() % MmaBlocks;
    }

    __device__ static Sharers<sharers_of_a> with_same_a()
    {
        return {column(), ranks(row(), Down, sharers_of_a)};
    }

    __device__ static Sharers<sharers_of_b> with_same_b()
    {
        return {row() / MmaBlocks, ranks(column() * Down + part_of_b(), MmaBlocks, sharers_of_b)};
    }

    // For a leader: the blocks that load what its MMAs read.
    __device__ static uint16_t loaders()
    {
        uint16_t own = with_same_a().ranks | with_same_b().ranks;
        return MmaBlocks == 1 ? own : own | own << 1;
    }

  private:
    __device__ static int row()
    {
        return cluster_rank() & (Down - 1);
    }

    __device__ static int column()
    {
        return Across == 1 ? 0 : cluster_rank() / Down;
    }

    __device__ static uint16_t ranks(int first, int step, int count)
    {
        return ((1u << step * count) - 1) / ((1u << step) - 1) << first;
    }
};

#define TCK_LOAD_BOX(multicast, mask, ...)                                                                 \
    TCK_FOR_GROUP("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes" multicast, \
                  " [%0], [%1, {%2, %3, %4}], [%5]" mask ";", "r"(to), "l"(&batch.map), "r"(from.column),  \
                  "r"(from.row), "r"(from.matrix * batch.step), "r"(barrier), ##__VA_ARGS__)

// Copies a box to the same place in each of the sharers, and gives its bytes to their leaders' twins of
// `full`.
template <int Blocks, int Count>
__device__ void load_box(uint32_t to, const BatchMap &batch, Coordinates from, Mbarrier &full,
                         Sharers<Count> sharers)
{
    uint32_t barrier = Blocks == 1 ? full.address() : full.address_in_block(own_leader());
    if constexpr (Count == 1)
        TCK_LOAD_BOX("", "");
    else
        TCK_LOAD_BOX(".multicast::cluster", ", %6", "h"(sharers.ranks));
}

#undef TCK_LOAD_BOX

// The box of each sharer's band.
template <typename Tile, int Count> constexpr tck_box band_box()
{
    tck_box box = Tile::template box<Count>();
    if (has_wide_atoms<Tile>)
        box.swizzle = CU_TENSOR_MAP_SWIZZLE_128B_ATOM_32B;
    return box;
}

// Loads this block's band of a tile. Every sharer must have one, however thin: that keeps any MMA from
// getting a lap ahead of a block that it signals.
template <int Blocks, typename Tile, int Count>
__device__ void load_band(Tile &tile, const BatchMap &batch, Coordinates from, Mbarrier &full,
                          Sharers<Count> sharers)
{
    if constexpr (Tile::transposed) {
#pragma unroll
        for (int i = 0; i < Tile::rows / Tile::panel_rows; i++)
            load_band<Blocks>(tile.panels[i], batch,
                              {from.column, from.row + i * Tile::panel_rows, from.matrix}, full, sharers);
    } else {
        int band = Count == 1 ? 0 : sharers.index * (Tile::rows / Count);
        load_box<Blocks>(tile.unswizzled_address(band), batch, {from.row + band, from.column, from.matrix},
                         full, sharers);
    }
}

} // namespace tck::sm100
