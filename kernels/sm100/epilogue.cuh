// From tensor memory to global memory, a warp for each quarter. A lane carries one row.
#pragma once

#include <numeric>

#include "kernels/common/output.cuh"
#include "kernels/common/swiglu.cuh"
#include "kernels/sm100/tcgen05.cuh"

namespace tck::sm100
{

// From a cell of tensor memory to f32. The first argument selects the type of the sums.
__device__ inline float widen(F32, float cell)
{
    return cell;
}

__device__ inline float widen(S32, float cell)
{
    return __int2float_rn(__float_as_int(cell));
}

// An f16 sum has the low half of its cell.
__device__ inline float widen(F16, float cell)
{
    float sum;
    asm("cvt.f32.f16 %0, %1;" : "=f"(sum) : "h"(static_cast<uint16_t>(__float_as_uint(cell))));
    return sum;
}

// The part of a block's tile that one quarter of tensor memory holds (PTX ISA 9.7.16.10.5). With 64 rows, a
// block by itself uses half of each quarter's lanes. One of a pair folds the tile: its right half lies in
// quarters 2 and 3.
template <int Blocks, int TileM, int TileN> struct Quarter {
    static constexpr int across = TileM < tmem_lanes ? Blocks : 1, down = tmem_quarters / across;
    static constexpr int rows = TileM / down, columns = TileN / across;

    __device__ static Coordinates origin(int quarter)
    {
        return {quarter % down * rows, across == 1 ? 0 : quarter / down * columns};
    }
};

// Where a fold parts a block of inputs from its gates, the warp that has the gates passes them to the other.
class GateHandover
{
  public:
    using Gates = Segment<TCK_SWIGLU_BLOCK>;

    // Both warps call this, with the number of a barrier that is theirs alone.
    __device__ void pass(bool has_gates, TmemAddress from, int barrier)
    {
        sync_warps<2>(barrier); // those of the tile before have been read
        if (has_gates) {
            Gates gates = load_tmem<Gates::columns>(from);
#pragma unroll
            for (int i = 0; i < Gates::columns; i++)
                values[i][lane_id()] = gates.values[i];
        }
        sync_warps<2>(barrier);
    }

    __device__ Gates read() const
    {
        Gates gates;
#pragma unroll
        for (int i = 0; i < Gates::columns; i++)
            gates.values[i] = values[i][lane_id()];
        return gates;
    }

  private:
    float values[Gates::columns][warp_threads];
};

// One warp's. `Q` is a Quarter.
template <typename Sum, typename Out, typename Q, bool Swiglu> class Epilogue
{
    static constexpr int block = TCK_SWIGLU_BLOCK;
    static constexpr bool passes_gates = Swiglu && Q::columns % (2 * block) != 0;

    // The widest piece that divides every run of columns that a warp stores.
    static constexpr int run = passes_gates ? block : Swiglu ? Q::columns / 2 : Q::columns;
    using Buffers = OutputBuffers<Out, Q::rows, std::gcd<int, int>(run * sizeof(Out), 128)>;
    using Row = Segment<std::min(Buffers::Piece::columns, RowSegment::columns)>;
    using Destination = Output<Out, BatchMap>;

    struct PlainShared {
        Buffers buffers[tmem_quarters];
    };

    struct PassingShared : PlainShared {
        GateHandover handovers[Q::down];
    };

  public:
    using Piece = typename Buffers::Piece;
    using Shared = std::conditional_t<passes_gates, PassingShared, PlainShared>;

    __device__ Epilogue(Shared &shared, int warp, float alpha) : shared(shared), warp(warp), alpha(alpha)
    {
    }

    // These start storing the warp's part of a tile. Its loads from tensor memory are complete on return.
    __device__ void store_product(TmemAddress tile_sums, const Destination &d, Coordinates tile)
    {
        const TmemAddress sums = tile_sums.at(warp * warp_threads, 0);
        const Coordinates own = Q::origin(warp);
        store(d, {tile.row + own.row, tile.column + own.column, tile.matrix}, Q::columns,
              [&](int column) { return times_alpha(load_tmem<Row::columns>(sums.at(0, column))); });
    }

    // Each block of C falls to the warp that has its inputs.
    __device__ void store_swiglu(TmemAddress tile_sums, const Destination &c, Coordinates tile)
    {
        const TmemAddress sums = tile_sums.at(warp * warp_threads, 0);
        const Coordinates own = Q::origin(warp);
        const int first = own.column % (2 * block), blocks = divide_up(Q::columns - first, 2 * block);
        if constexpr (passes_gates)
            handover().pass(first != 0, sums, 1 + warp % Q::down);

        store(c, {tile.row + own.row, (tile.column + own.column + first) / 2, tile.matrix}, blocks * block,
              [&](int column) {
                  const int input = first + column + column / block * block;
                  Row row = times_alpha(load_tmem<Row::columns>(sums.at(0, input)));
                  const Row gates = times_alpha(load_gates(sums, input + block));
#pragma unroll
                  for (int i = 0; i < Row::columns; i++)
                      row.values[i] = swiglu_of(row.values[i], gates.values[i]);
                  return row;
              });
    }

    __device__ void finish()
    {
        shared.buffers[warp].finish();
    }

  private:
    Shared &shared;
    int warp;
    float alpha;
    unsigned pieces = 0;

    __device__ GateHandover &handover() const
    {
        return shared.handovers[warp % Q::down];
    }

    __device__ Row load_gates(TmemAddress sums, int column) const
    {
        if constexpr (passes_gates) {
            if (column == Q::columns)
                return handover().read();
        }
        return load_tmem<Row::columns>(sums.at(0, column));
    }

    __device__ Row times_alpha(Row row) const
    {
        if constexpr (Out::type != TCK_S32) {
#pragma unroll
            for (float &value : row.values)
                value = __fmul_rn(widen(Sum{}, value), alpha);
        }
        return row;
    }

    // `compute(column)` gives a Row. Pieces outside the output are left out.
    template <typename Compute>
    __device__ void store(const Destination &output, Coordinates to, int columns, Compute compute)
    {
        columns = to.row < output.rows ? min(columns, output.columns - to.column) : 0;
#pragma unroll 1
        for (int column = 0; column < columns; column += Piece::columns) {
            shared.buffers[warp].store_piece(
                pieces++, output, {to.row, to.column + column, to.matrix}, [&](Piece &piece) {
#pragma unroll 1
                    for (int first = 0; first < Piece::columns; first += Row::columns)
                        write(piece, first, compute(column + first));
                });
        }
    }

    // The swizzle spreads the lanes' chunks over all banks.
    __device__ static void write(Piece &piece, int first, const Row &row)
    {
        if (lane_id() >= Piece::rows)
            return;
#pragma unroll
        for (int i = 0; i < Row::columns; i += sizeof(uint4) / sizeof(Out))
            *reinterpret_cast<uint4 *>(piece.at(lane_id(), first + i)) = round_chunk(Out{}, row.values + i);
    }
};

} // namespace tck::sm100
