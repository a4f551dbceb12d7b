// From a warp's 16 rows of O to global memory, through shared memory and TMA.
#pragma once

#include "kernels/common/attention_arguments.cuh"
#include "kernels/sm90/epilogue.cuh"

namespace tck::sm90
{

// Lane 0 issues every store, and so can wait for them.
template <typename Element, int HeadSize> class AttentionEpilogue
{
  public:
    using Piece = typename HeadTile<Element, warp_rows, HeadSize>::Panel;

    // Starts storing the rows of `tile`.
    __device__ void store(const Accumulator<HeadSize> &output, const AttentionArguments &arguments,
                          QueryTile tile)
    {
        if (tile.row < 0 || tile.row >= arguments.order.q_length)
            return;
#pragma unroll
        for (int column = 0; column < HeadSize; column += columns) {
            finish();
            __syncwarp();
#pragma unroll
            for (int i = 0; i < pieces; i++)
                write_piece(buffer.panels[i], output.values + (column + i * Piece::columns) / 2);
            fence_async_proxy(); // every lane's writes, before TMA's reads
            __syncwarp();
            if (lane_id() == 0) {
#pragma unroll
                for (int i = 0; i < pieces; i++)
                    tma_store(buffer.panels[i], arguments.o,
                              {tile.row, column + i * Piece::columns, tile.head, tile.sequence});
                tma_commit_stores();
            }
            __syncwarp();
        }
    }

    // Shared memory must outlive the stores that read it.
    __device__ void finish()
    {
        if (lane_id() == 0)
            tma_wait_for_reads<0>();
    }

  private:
    static constexpr int columns = HeadSize < 128 ? HeadSize : 128, pieces = columns / Piece::columns;
    HeadTile<Element, warp_rows, columns> buffer;
};

} // namespace tck::sm90
