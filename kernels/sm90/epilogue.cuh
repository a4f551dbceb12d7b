// From accumulators to global memory: each warp on its own.
#pragma once

#include "kernels/common/output.cuh"
#include "kernels/sm90/wgmma.cuh"

namespace tck::sm90
{

// Writes a thread's pairs of 16-bit values, in the order of an Accumulator, to their places in a piece.
template <typename Piece> __device__ void write_pairs(Piece &piece, const uint32_t *pairs)
{
#pragma unroll
    for (int column = 0; column < piece.columns; column += 16, pairs += 4) {
        // Each lane addresses one row of four 8 x 8 matrices.
        uint32_t row = shared_address(piece.at(lane_id() % 16, column + lane_id() / 16 * 8));
        asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(row),
                     "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3])
                     : "memory");
    }
}

template <typename Element, int Count>
__device__ void round_pairs(uint32_t (&pairs)[Count], const float *values)
{
#pragma unroll
    for (int i = 0; i < Count; i++)
        pairs[i] = round_pair(Element{}, values + 2 * i);
}

// The same for sums, which it rounds to the piece's type.
template <typename Piece, typename Sum> __device__ void write_piece(Piece &piece, const Sum *values)
{
    using Element = typename Piece::Element;
    if constexpr (sizeof(Element) == 2) {
        uint32_t pairs[Piece::columns / 4];
        round_pairs<Element>(pairs, values);
        write_pairs(piece, pairs);
    } else {
        static_assert(std::is_same_v<Sum, typename Element::Sum>);
        using Pair = std::conditional_t<std::is_same_v<Sum, float>, float2, int2>;
#pragma unroll
        for (int column = 0; column < piece.columns; column += 8) {
#pragma unroll
            for (int row = 0; row < piece.rows; row += 8, values += 2) {
                Element *pair = piece.at(row + lane_id() / 4, column + lane_id() % 4 * 2);
                *reinterpret_cast<Pair *>(pair) = {values[0], values[1]};
            }
        }
    }
}

template <typename Element> struct Epilogue : OutputBuffers<Element, warp_rows> {
    // Starts storing the warp's 16 rows of `sums`.
    template <int N, typename Sum, typename Map>
    __device__ void store_sums(const Accumulator<N, Sum> &sums, const Output<Element, Map> &output,
                               Coordinates to)
    {
        this->template store<N>(
            output, to, [&](auto &piece, int column) { write_piece(piece, sums.values + column / 2); });
    }
};

// Where two warps that have each summed a part of K for the same rows meet.
template <int N> class Handover
{
  public:
    // Both warps call this, with the number of a barrier that is theirs alone. The one that keeps the tile
    // adds the other's sums to its own.
    __device__ void merge(Accumulator<N> &sums, bool keeps, int barrier)
    {
        sync_warps<2>(barrier); // the tile before has been read
        if (!keeps) {
#pragma unroll
            for (int i = 0; i < N / 2; i++)
                values[i][lane_id()] = sums.values[i];
        }
        sync_warps<2>(barrier);
        if (keeps) {
#pragma unroll
            for (int i = 0; i < N / 2; i++)
                sums.values[i] = __fadd_rn(sums.values[i], values[i][lane_id()]);
        }
    }

  private:
    float values[N / 2][warp_threads];
};

} // namespace tck::sm90
