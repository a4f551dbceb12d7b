// What a variant of Hopper attention is: its threads, its tiles and its shared memory.
#pragma once

#include "kernels/common/pipeline.cuh"
#include "kernels/sm90/attention_epilogue.cuh"

namespace tck::sm90
{

template <typename InputType, typename OutputType, int HeadSize, int Consumers, int TileKeys, int Stages>
struct Attention {
    using In = InputType;
    using Out = OutputType;
    static constexpr int compute_capability = 90;
    static constexpr bool eight_bit = sizeof(In) == 1;

    static constexpr int consumers = Consumers, consumer_warps = consumers * warpgroup_warps;
    static constexpr int transposing_warps = 2;
    static constexpr int threads = (1 + consumers) * warpgroup_threads;
    // The warpgroups share out the registers that the block starts with.
    static constexpr int registers = 65536 / threads / 8 * 8 * (1 + consumers);
    static constexpr int consumer_registers = (registers - (eight_bit ? 32 : 24)) / consumers / 8 * 8,
                         producer_registers = registers - consumers * consumer_registers;

    static constexpr int head_size = HeadSize, tile_m = consumers * wgmma_rows, tile_n = TileKeys;
    static constexpr int row_granule = warp_rows, step_k = wgmma_k_bytes / sizeof(In);
    static constexpr int promotion_k = eight_bit ? tile_n : 0;
    static constexpr int stages = Stages, cluster_blocks = 1;
    // The largest head leaves no room to load these ahead.
    static constexpr int q_stages = head_size < 256 ? 2 : 1,
                         v_stages = eight_bit && head_size == 256 ? 1 : stages;

    using QTile = HeadTile<In, tile_m, head_size>;
    using KvTile = HeadTile<In, tile_n, head_size>;
    using Epilogue = AttentionEpilogue<Out, head_size>;
    static constexpr tck_box q_box = QTile::Panel::box(), k_box = KvTile::Panel::box(), v_box = k_box,
                             o_box = Epilogue::Piece::box();

    using Scores = Accumulator<tile_n, typename In::Sum>;
    using Sums = Accumulator<head_size>;
    using Weights = Fragment[tile_n / step_k];

    using QRing = Pipeline<q_stages, 1>;
    using KRing = Pipeline<stages, 1>;
    using VRing = Pipeline<v_stages, 1>;
    using TransposedRing = Pipeline<stages, 1>;

    struct Transposed {
        HeadTile<In, head_size, tile_n> transposed[stages];
    };
    struct Nothing {
    };

    struct Shared : std::conditional_t<eight_bit, Transposed, Nothing> {
        QTile q[q_stages];
        KvTile k[stages], v[v_stages];
        Epilogue epilogues[consumer_warps];
        QueryTile tiles[q_stages]; // which Q each stage holds; one with no key blocks ends the work
        QRing q_ring;
        KRing k_ring;
        VRing v_ring;
        TransposedRing transposed_ring;
    };
};

template <typename A, typename Work>
__device__ void for_each_query_tile(const AttentionArguments &arguments, Work work)
{
    arguments.order.for_each_tile<A::tile_m, A::tile_n>(work);
}

} // namespace tck::sm90
