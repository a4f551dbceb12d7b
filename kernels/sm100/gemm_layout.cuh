// What a variant of the Blackwell GEMM is: its threads, its tiles, and its shared and tensor memory.
#pragma once

#include "kernels/sm100/epilogue.cuh"
#include "kernels/sm100/gemm_rules.cuh"
#include "kernels/sm100/rings.cuh"
#include "kernels/sm100/scales.cuh"

namespace tck::sm100
{

// One block's share of a slice of an operand. Transposed, it lies in the widest panels that divide it. If
// even the narrowest that the type allows does not, the last panel has rows that no MMA reads.
template <typename In, int Rows, bool Transposed> struct Operand {
    static constexpr int slice_bytes = 128, narrowest_panel = sizeof(In) == 4 ? 128 : 32;
    static constexpr int panel_bytes = std::max(std::gcd<int, int>(Rows * sizeof(In), 128), narrowest_panel),
                         panel_rows = panel_bytes / sizeof(In);
    using Tile = std::conditional_t<
        Transposed,
        TransposedTile<In, divide_up(Rows, panel_rows) * panel_rows, slice_bytes / sizeof(In), panel_bytes>,
        SwizzledTile<In, Rows, slice_bytes>>;
};

// Tensor memory is allocated in powers of two.
constexpr int allocation_for(int columns)
{
    return columns <= 32 ? 32 : 2 * allocation_for(divide_up(columns, 2));
}

template <typename InputType, typename OutputType, int TileM, int TileN, int ClusterM, int ClusterN,
          unsigned Options = 0>
struct Gemm : GemmRules<InputType, OutputType, TileM, TileN, ClusterM, ClusterN, Options> {
    using In = InputType;
    using Out = OutputType;
    template <unsigned Any> static constexpr bool has = (Options & Any) != 0;
    using Sum = std::conditional_t<is_one_of<In, S8, U8>, S32, std::conditional_t<has<f16_sums>, F16, F32>>;
    static constexpr tck_type scale_type = has<ue8m0_scales>   ? TCK_UE8M0
                                           : has<ue4m3_scales> ? TCK_UE4M3
                                                               : tck_type{};

    static constexpr int compute_capability = 100, mma_blocks = has<paired> ? 2 : 1;
    static constexpr int cluster_m = ClusterM, cluster_n = ClusterN, cluster_blocks = ClusterM * ClusterN;
    using Blocks = Cluster<mma_blocks, ClusterM, ClusterN>;

    // The storing warps come first, so that warp w has quarter w of tensor memory.
    static constexpr int storing_warps = tmem_quarters, loading_warp = storing_warps,
                         mma_warp = loading_warp + 1;
    static constexpr int threads = (mma_warp + 1) * warp_threads;

    static constexpr int b_rows = TileN / mma_blocks;
    using ATile = typename Operand<In, TileM, has<a_column_major>>::Tile;
    using BTile = typename Operand<In, b_rows, has<b_row_major>>::Tile;
    static constexpr int tile_m = TileM, tile_n = TileN, tile_k = ATile::columns * In::packing;
    static constexpr int step_columns = mma_k_bytes / sizeof(In);

    static constexpr int scale_block = TCK_SCALE_BLOCK(scale_type);
    using Scales =
        StageScales<TileN, scale_block ? tile_k / std::max(scale_block, 1) / TCK_SCALE_TILE_BLOCKS : 0>;

    using Part = Quarter<mma_blocks, TileM, TileN>;
    using Ending = Epilogue<Sum, Out, Part, has<swiglu>>;
    static constexpr tck_box a_box = band_box<ATile, Blocks::sharers_of_a>(),
                             b_box = band_box<BTile, Blocks::sharers_of_b>(), d_box = Ending::Piece::box();

    struct Stage : Scales {
        ATile a_tile;
        BTile b_tile;
    };
    static constexpr int stage_bytes = sizeof(ATile) + sizeof(BTile) + Scales::bytes;

    // Every stage has its own scales in tensor memory, since the ISA does not order a copy after an earlier
    // MMA. There are two accumulators unless that leaves room for too few stages.
    static constexpr int fewest_stages = 4;
    static constexpr int accumulators =
                             2 * Part::columns + fewest_stages * Scales::columns <= tmem_columns ? 2 : 1,
                         accumulator_columns = accumulators * Part::columns;

    // Stages get the memory that is left. The barriers take less than one unit of alignment.
    static constexpr int stages = std::min<int>(
        (most_shared_bytes - sizeof(typename Ending::Shared) - 1024) / sizeof(Stage),
        Scales::columns ? (tmem_columns - accumulator_columns) / std::max(Scales::columns, 1) : INT32_MAX);
    static constexpr int allocated_columns = allocation_for(accumulator_columns + stages * Scales::columns);
    using Operands = OperandRing<stages, Blocks>;
    using Sums = AccumulatorRing<accumulators, Blocks>;

    struct Shared {
        Stage stages[Gemm::stages];
        typename Ending::Shared ending;
        Operands operands;
        Sums sums;
        TmemAddress tmem;
    };

    __device__ static TmemAddress accumulator(TmemAddress tmem, typename Sums::Position at)
    {
        return tmem.at(0, at.stage * Part::columns);
    }

    __device__ static TmemAddress scales(TmemAddress tmem, typename Operands::Position at)
    {
        return tmem.at(0, accumulator_columns + at.stage * Scales::columns);
    }

    // What a variant does not use stays zero.
    struct Arguments : SwigluArguments<GemmArguments<Out, ClusterM * TileM, ClusterN * TileN, BatchMap>> {
        BatchMap a_scales, b_scales;
    };
};

} // namespace tck::sm100
