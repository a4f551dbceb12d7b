// From tensor memory to global memory, each warp on its own. A lane carries one row.
#pragma once

#include "kernels/common/output.cuh"
#include "kernels/sm100/tcgen05.cuh"

namespace tck::sm100
{

// These round as many sums as fill a 16-byte chunk. The first argument selects the output type.
__device__ inline uint4 round_chunk(Bf16, const float *sums)
{
    return {round_pair(Bf16{}, sums), round_pair(Bf16{}, sums + 2), round_pair(Bf16{}, sums + 4),
            round_pair(Bf16{}, sums + 6)};
}

__device__ inline uint4 round_chunk(F32, const float *sums)
{
    return {__float_as_uint(sums[0]), __float_as_uint(sums[1]), __float_as_uint(sums[2]),
            __float_as_uint(sums[3])};
}

// The swizzle spreads the lanes' chunks over all banks.
template <typename Piece> __device__ void write_piece(Piece &piece, TmemAddress sums)
{
    using Element = typename Piece::Element;
#pragma unroll
    for (int first = 0; first < Piece::columns; first += RowSegment::columns) {
        RowSegment row = load_tmem(sums.at(0, first));
#pragma unroll
        for (int i = 0; i < RowSegment::columns; i += sizeof(uint4) / sizeof(Element))
            *reinterpret_cast<uint4 *>(piece.at(lane_id(), first + i)) =
                round_chunk(Element{}, row.values + i);
    }
}

template <typename Element> struct Epilogue : OutputBuffers<Element, warp_threads> {
    // Starts storing the warp's 32 rows of N sums. Its loads from tensor memory are complete on return.
    template <int N>
    __device__ void store_sums(TmemAddress sums, const Output<Element> &output, Coordinates to)
    {
        this->template store<N>(output, to,
                                [&](auto &piece, int column) { write_piece(piece, sums.at(0, column)); });
    }
};

} // namespace tck::sm100
