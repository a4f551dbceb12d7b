// What becomes of a warp's 16 rows of a tile once they are summed.
#pragma once

#include "kernels/sm90/gemm_layout.cuh"

namespace tck::sm90
{

// A thread holds the gate of each of its inputs, since it has the same share of every 8 columns.
template <int N> __device__ Accumulator<N / 2> activate(const Accumulator<N> &ab12)
{
    constexpr int block = TCK_SWIGLU_BLOCK / 2; // values that a thread has of one
    Accumulator<N / 2> c;
#pragma unroll
    for (int i = 0; i < N / 4; i++) {
        const float *input = &ab12.values[i / block * 2 * block + i % block];
        c.values[i] = swiglu_of(input[0], input[block]);
    }
    return c;
}

// Where there are registers for it, the rows are only rounded. That frees the accumulator, and they are
// stored a piece at a time while the tensor cores are at the next tile.
template <typename G> class TileWriter
{
  public:
    __device__ TileWriter(Epilogue<typename G::Out> &buffers, const typename G::Arguments &given)
        : epilogue(buffers), arguments(given)
    {
    }

    __device__ static const auto &output_of(const typename G::Arguments &arguments)
    {
        if constexpr (G::template has<swiglu>)
            return arguments.c;
        else
            return arguments.d;
    }

    __device__ void write(typename G::Sums &sums, Coordinates to)
    {
        store_the_rest();
        if constexpr (G::template has<swiglu>) {
#pragma unroll
            for (float &value : sums.values)
                value = __fmul_rn(value, arguments.alpha);
            if (arguments.d.data)
                epilogue.store_sums(sums, arguments.d, to);
            hold_or_store(activate(sums), {to.row, to.column / 2, to.matrix});
        } else {
            hold_or_store(sums, to);
        }
    }

    __device__ void store_a_piece()
    {
        if constexpr (G::holds_output) {
            if (stored == pieces)
                return;
            epilogue.store_piece(stored, output_of(arguments), next,
                                 [&](Piece &piece) { write_next(piece); });
            __syncwarp();
            stored++;
            next.column += Piece::columns;
        }
    }

    __device__ void finish()
    {
        store_the_rest();
        epilogue.finish();
    }

  private:
    using Piece = typename Epilogue<typename G::Out>::Piece;
    static constexpr int columns = G::template has<swiglu> ? G::tile_n / 2 : G::tile_n,
                         pieces = columns / Piece::columns;

    Epilogue<typename G::Out> &epilogue;
    const typename G::Arguments &arguments;
    uint32_t pairs[columns / 4] = {};
    int stored = pieces;
    Coordinates next = {};

    template <typename Rows> __device__ void hold_or_store(const Rows &rows, Coordinates to)
    {
        if constexpr (G::holds_output) {
            static_assert(pieces % 2 == 0, "the next tile must start with the first buffer");
            round_pairs<typename G::Out>(pairs, rows.values);
            stored = 0;
            next = to;
        } else {
            epilogue.store_sums(rows, output_of(arguments), to);
        }
    }

    // A branch for each piece, since registers have no variable index.
    template <int Index = 0> __device__ void write_next(Piece &piece) const
    {
        if (stored == Index)
            write_pairs(piece, pairs + Index * Piece::columns / 4);
        if constexpr (Index + 1 < pieces)
            write_next<Index + 1>(piece);
    }

    __device__ void store_the_rest()
    {
#pragma unroll 1
        while (stored < pieces)
            store_a_piece();
    }
};

} // namespace tck::sm90
