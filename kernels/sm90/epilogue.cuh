// From accumulators to global memory: through shared memory and TMA, each warp on its own.
#pragma once

#include "kernels/common/tma.cuh"
#include "kernels/sm90/wgmma.cuh"

namespace tck::sm90
{

// A warp's rows, 128 bytes at a time.
template <typename Element> using OutputPiece = SwizzledTile<Element, warp_rows, 128>;

// A TMA store writes whole 16-byte chunks, even where a row ends inside one. So the map covers the columns
// in whole chunks, and threads write the few that are left.
template <typename Element> struct Output {
    CUtensorMap map;
    Element *data;
    int64_t leading;
    int rows, columns, mapped_columns;
};

__device__ inline uint32_t round_pair_to_bf16(const float *pair)
{
    uint32_t packed;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(packed) : "f"(pair[1]), "f"(pair[0]));
    return packed;
}

// These write a thread's values, in the order of an Accumulator, to their places in a piece.
__device__ inline void write_piece(OutputPiece<Bf16> &piece, const float *values)
{
#pragma unroll
    for (int column = 0; column < piece.columns; column += 16, values += 8) {
        // Each lane addresses one row of four 8 x 8 matrices.
        uint32_t row = shared_address(piece.at(lane_id() % 16, column + lane_id() / 16 * 8));
        asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(row),
                     "r"(round_pair_to_bf16(values)), "r"(round_pair_to_bf16(values + 2)),
                     "r"(round_pair_to_bf16(values + 4)), "r"(round_pair_to_bf16(values + 6))
                     : "memory");
    }
}

__device__ inline void write_piece(OutputPiece<F32> &piece, const float *values)
{
#pragma unroll
    for (int column = 0; column < piece.columns; column += 8) {
#pragma unroll
        for (int row = 0; row < piece.rows; row += 8, values += 2) {
            F32 *pair = piece.at(row + lane_id() / 4, column + lane_id() % 4 * 2);
            *reinterpret_cast<float2 *>(pair) = {values[0], values[1]};
        }
    }
}

// Stores the piece's share of the columns that the map leaves out, a row for each lane.
template <typename Element>
__device__ void store_unmapped_columns(OutputPiece<Element> &piece, const Output<Element> &output,
                                       Coordinates to)
{
    int row = to.row + lane_id(), first = output.mapped_columns - to.column;
    if (first < 0 || first >= piece.columns || lane_id() >= piece.rows || row >= output.rows)
        return;
#pragma unroll 1
    for (int column = output.mapped_columns; column < output.columns; column++)
        output.data[row * output.leading + column] = *piece.at(lane_id(), column - to.column);
}

// One warp's buffers. It fills one while TMA drains the other. Lane 0 issues every store, and so can wait
// for them.
template <typename Element> class Epilogue
{
  public:
    // Starts storing the warp's 16 rows of `sums`.
    template <int N>
    __device__ void store(const Accumulator<N> &sums, const Output<Element> &output, Coordinates to)
    {
        static_assert(N % (buffers * Piece::columns) == 0, "the next tile must start with the first buffer");
#pragma unroll
        for (int i = 0; i < N / Piece::columns; i++, to.column += Piece::columns) {
            Piece &piece = pieces[i % buffers];
            if (lane_id() == 0)
                tma_wait_for_reads<buffers - 1>();
            __syncwarp();

            write_piece(piece, sums.values + i * Piece::columns / 2);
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
    }

    // Shared memory must outlive the stores that read it.
    __device__ void finish()
    {
        if (lane_id() == 0)
            tma_wait_for_reads<0>();
    }

  private:
    using Piece = OutputPiece<Element>;
    static constexpr int buffers = 2;
    Piece pieces[buffers];
};

} // namespace tck::sm90
