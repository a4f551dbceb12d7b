// From a warp's registers to global memory, through shared memory and TMA.
#pragma once

#include "kernels/common/convert.cuh"
#include "kernels/common/tma.cuh"

namespace tck
{

// A TMA store writes whole 16-byte chunks, even where a row ends inside one. So the map covers the columns
// in whole chunks, and threads write the few that are left.
template <typename Element, typename Map = CUtensorMap> struct Output {
    Map map;
    Element *data;
    int64_t leading;
    int rows, columns, mapped_columns;
    int64_t stride;

    __device__ void prefetch() const
    {
        if (mapped_columns > 0)
            prefetch_map(map);
    }
};

// One warp's buffers. It fills one while TMA drains the other. Lane 0 issues every store, and so can wait
// for them.
template <typename Element, int Rows, int RowBytes = 128> class OutputBuffers
{
  public:
    using Piece = SwizzledTile<Element, Rows, RowBytes>;
    static_assert(Rows <= warp_threads);

    // Starts storing `Columns` columns. `write(piece, column)` fills a piece with those from `column` on.
    template <int Columns, typename Map, typename Write>
    __device__ void store(const Output<Element, Map> &output, Coordinates to, Write write)
    {
        static_assert(Columns % (buffers * Piece::columns) == 0,
                      "the next tile must start with the first buffer");
#pragma unroll
        for (int i = 0; i < Columns / Piece::columns; i++, to.column += Piece::columns)
            store_piece(i, output, to, [&](Piece &piece) { write(piece, i * Piece::columns); });
    }

    // Starts storing the piece that `write(piece)` fills. `turn` counts the warp's pieces.
    template <typename Map, typename Write>
    __device__ void store_piece(unsigned turn, const Output<Element, Map> &output, Coordinates to,
                                Write write)
    {
        Piece &piece = pieces[turn % buffers];
        if (lane_id() == 0)
            tma_wait_for_reads<buffers - 1>();
        __syncwarp();

        write(piece);
        fence_async_proxy(); // every lane's writes, before TMA's reads
        __syncwarp();

        if (lane_id() == 0) {
            if (to.row < output.rows && to.column < output.mapped_columns)
                tma_store(piece, output.map, to);
            tma_commit_stores(); // even an empty group, since the wait above counts them
        }
        if (output.mapped_columns < output.columns)
            store_unmapped_columns(piece, output, to);
    }

    // Shared memory must outlive the stores that read it.
    __device__ void finish()
    {
        if (lane_id() == 0)
            tma_wait_for_reads<0>();
    }

  private:
    static constexpr int buffers = 2;
    Piece pieces[buffers];

    // Stores the piece's share of the columns that the map leaves out, a row for each lane.
    template <typename Map>
    __device__ static void store_unmapped_columns(Piece &piece, const Output<Element, Map> &output,
                                                  Coordinates to)
    {
        int row = to.row + lane_id(), first = output.mapped_columns - to.column;
        if (first < 0 || first >= piece.columns || lane_id() >= piece.rows || row >= output.rows)
            return;
#pragma unroll 1
        for (int column = output.mapped_columns; column < output.columns; column++)
            output.data[to.matrix * output.stride + row * output.leading + column] =
                *piece.at(lane_id(), column - to.column);
    }
};

} // namespace tck
