// From accumulators to global memory: each warp on its own.
#pragma once

#include "kernels/common/output.cuh"
#include "kernels/sm90/wgmma.cuh"

namespace tck::sm90
{

// These write a thread's values, in the order of an Accumulator, to their places in a piece.
__device__ inline void write_piece(OutputPiece<Bf16, warp_rows> &piece, const float *values)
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

__device__ inline void write_piece(OutputPiece<F32, warp_rows> &piece, const float *values)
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

template <typename Element> struct Epilogue : OutputBuffers<Element, warp_rows> {
    // Starts storing the warp's 16 rows of `sums`.
    template <int N>
    __device__ void store_sums(const Accumulator<N> &sums, const Output<Element> &output, Coordinates to)
    {
        this->template store<N>(
            output, to, [&](auto &piece, int column) { write_piece(piece, sums.values + column / 2); });
    }
};

} // namespace tck::sm90
