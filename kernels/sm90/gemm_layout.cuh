// What a variant of the Hopper GEMM is: its threads, its tiles and its shared memory.
#pragma once

#include "kernels/common/pipeline.cuh"
#include "kernels/common/swiglu.cuh"
#include "kernels/sm90/epilogue.cuh"

namespace tck::sm90
{

enum Option : unsigned {
    batched = 1 << 0,        // one launch takes a whole batch
    a_column_major = 1 << 1, // these two are for 16-bit types, which wgmma can transpose
    b_row_major = 1 << 2,
    promoted = 1 << 3, // each slice is summed apart, and added to the tile in f32
    swiglu = 1 << 4,
    swizzle_64 = 1 << 5, // a slice is as deep as the swizzle is wide
    swizzle_32 = 1 << 6,
    cp_async = 1 << 7,       // the whole first warpgroup loads, without TMA
    a_in_registers = 1 << 8, // by ldmatrix
    split_k = 1 << 9,        // both consumers take the same 64 rows, and half of each slice
};

template <typename InputType, typename OutputType, int TileN, int Stages, int ClusterBlocks,
          unsigned Options = 0>
struct Gemm {
    using In = InputType;
    using Out = OutputType;
    static constexpr int compute_capability = 90;
    template <unsigned Any> static constexpr bool has = (Options & Any) != 0;

    static constexpr int consumers = 2, consumer_warps = consumers * warpgroup_warps;
    static constexpr int threads = (1 + consumers) * warpgroup_threads;
    static constexpr int producer_threads = has<cp_async> ? warpgroup_threads : 1;
    static constexpr int producer_registers = has<cp_async> ? 72 : 40,
                         consumer_registers = has<cp_async> ? 216 : 232;
    static_assert(producer_registers + consumers * consumer_registers <=
                      65536 / threads / 8 * 8 * (1 + consumers),
                  "the warpgroups can only share out the registers that the block starts with");

    static constexpr int swizzle_bytes = has<swizzle_32> ? 32 : has<swizzle_64> ? 64 : 128;
    static constexpr int k_parts = has<split_k> ? consumers : 1, storing_warps = consumer_warps / k_parts;
    static constexpr int tile_m = storing_warps * warp_rows, tile_n = TileN,
                         tile_k = swizzle_bytes / sizeof(In);
    static constexpr int step_k = wgmma_k_bytes / sizeof(In), part_k = tile_k / k_parts;

    template <int Rows, bool Transposed>
    using Tile = std::conditional_t<Transposed, TransposedTile<In, Rows, tile_k>,
                                    SwizzledTile<In, Rows, swizzle_bytes>>;
    using ATile = Tile<tile_m, has<a_column_major>>;
    using BTile = Tile<tile_n, has<b_row_major>>;
    static constexpr tck_box a_box = ATile::box(), b_box = BTile::template box<ClusterBlocks>(),
                             d_box = Epilogue<Out>::Piece::box();
    static constexpr int stages = Stages, cluster_blocks = ClusterBlocks, cluster_m = ClusterBlocks,
                         cluster_n = 1;
    using Ring = Pipeline<Stages, ClusterBlocks>;
    using Sums = Accumulator<tile_n, typename In::Sum>;
    // Whether there are registers for a rounded tile beside the next one's sums.
    static constexpr bool holds_output = sizeof(Out) == 2 && !has<promoted | a_in_registers>;

    static_assert(!has<a_column_major | b_row_major> ||
                  (sizeof(In) == 2 && !has<promoted | cp_async | a_in_registers>));
    static_assert(!has<cp_async> || (ClusterBlocks == 1 && In::type != TCK_TF32),
                  "only TMA multicasts, or rounds");
    static_assert(!has<split_k> || (part_k >= step_k && !has<promoted | a_in_registers>));
    static_assert(!has<promoted> || !has<a_in_registers>);
    static_assert(Stages >= 2, "a consumer keeps one stage while it waits for the next");

    struct Stage {
        ATile a;
        BTile b;
    };

    struct Buffers {
        Stage stages[Stages];
        Epilogue<Out> epilogues[storing_warps];
        Ring ring;
    };

    struct SplitBuffers : Buffers {
        Handover<tile_n> handovers[storing_warps];
    };

    using Shared = std::conditional_t<has<split_k>, SplitBuffers, Buffers>;

    using Source = std::conditional_t<has<cp_async>, tck_tensor,
                                      std::conditional_t<has<batched>, BatchMap, CUtensorMap>>;
    using Product = GemmArguments<Out, ClusterBlocks * tile_m, tile_n, Source>;
    using Arguments = std::conditional_t<has<swiglu>, SwigluArguments<Product>, Product>;
};

} // namespace tck::sm90
