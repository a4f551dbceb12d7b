// The order in which a persistent grid visits the tiles of its output.
#pragma once

#include "kernels/common/tma.cuh"

namespace tck
{

// Down the columns of one band of rows, then the next band. The tiles in flight then form a rough square,
// whose operands the L2 cache holds.
template <int TileRows, int TileColumns> class TileOrder
{
  public:
    TileOrder() = default;
    TileOrder(int rows, int columns)
        : down(divide_up(rows, TileRows)), across(divide_up(columns, TileColumns))
    {
    }

    __host__ __device__ int count() const
    {
        return down * across;
    }

    // The first element of a tile.
    __device__ Coordinates origin(unsigned index) const
    {
        unsigned band = index / (band_tiles * across), within = index % (band_tiles * across);
        unsigned height = min(band_tiles, down - band * band_tiles);
        return {static_cast<int>(band * band_tiles + within % height) * TileRows,
                static_cast<int>(within / height) * TileColumns};
    }

  private:
    static constexpr unsigned band_tiles = 2048 / TileRows;
    unsigned down, across;
};

} // namespace tck
