// What follows from a row of attention's catalogue: warps, tensor memory, shared memory, and the steps of
// work.
#pragma once

#include "kernels/common/warpgroup.cuh"
#include "kernels/sm100/attention_signals.cuh"

namespace tck::sm100
{

// A block works on two sets of 128 queries, so that the tensor cores serve one while the other's softmax
// runs.
constexpr int q_stages = 2;

template <typename Element, int HeadSize, int Blocks> struct Attention {
    static_assert(Element::type == TCK_F16 || Element::type == TCK_BF16, "the type must be f16 or bf16");
    static_assert(HeadSize == 64 || HeadSize == 128, "the head size must be 64 or 128");
    static_assert(Blocks == 1 || Blocks == 2, "the MMAs serve one block or a pair");

    using In = Element;
    using Out = Element;
    static constexpr int compute_capability = 100, cluster_blocks = Blocks, head_size = HeadSize;
    static constexpr int tile_m = q_stages * tmem_lanes, tile_n = 128, row_granule = tmem_lanes;
    static constexpr int promotion_k = 0;

    // Warpgroups 0 and 1 do the softmax of a stage each. They take the registers that the others give up.
    static constexpr int correcting_warpgroup = q_stages, mma_warp = (q_stages + 1) * warpgroup_warps,
                         loading_warp = mma_warp + 1, threads = (q_stages + 2) * warpgroup_threads;
    static constexpr int softmax_registers = 184, correcting_registers = 80, issuing_registers = 64;

    // Tensor memory holds O and P for each stage, and S in what is left: for a head of 128, both stages take
    // turns at one buffer. P could lie over its own S, but then the next Q K^T would overwrite what P V is
    // reading, and the ISA promises no order between MMAs of different accumulators.
    static constexpr int p_columns = tile_n / 2, stage_columns = head_size + p_columns;
    static constexpr int s_buffers = (tmem_columns - q_stages * stage_columns) / tile_n;

    struct Tmem {
        TmemAddress base;

        __device__ TmemAddress s(int stage) const
        {
            return base.at(0, stage % s_buffers * tile_n);
        }
        __device__ TmemAddress o(int stage) const
        {
            return base.at(0, s_buffers * tile_n + stage * head_size);
        }
        __device__ TmemAddress p(int stage) const
        {
            return o(q_stages).at(0, stage * p_columns);
        }
    };

    // In a pair, each block holds half of every B: half the keys of K, and half the columns of V.
    using QTile = HeadTile<In, tmem_lanes, head_size>;
    using KTile = HeadTile<In, tile_n / Blocks, head_size>;
    using VTile = HeadTile<In, tile_n, head_size / Blocks>;
    using OTile = HeadTile<Out, warp_threads, head_size>;
    static constexpr tck_box q_box = QTile::Panel::box(), k_box = KTile::Panel::box(),
                             v_box = VTile::Panel::box(), o_box = OTile::Panel::box();

    // Each is sent once in every step that the stage takes part in.
    struct StageSignals {
        MmaSignal<Blocks> s_ready, pv_done;
        WarpSignal<1, 1> factors_ready[tmem_quarters];
        WarpSignal<Blocks, 2 * warpgroup_warps> o_and_most_of_p_ready;
        WarpSignal<Blocks, warpgroup_warps> rest_of_p_ready;
    };

    // K and V get the shared memory that the rest leaves. Two units of alignment hold factors and barriers.
    static constexpr int stages =
        (most_shared_bytes - q_stages * sizeof(QTile) - tmem_quarters * sizeof(OTile) - 2 * alignof(QTile)) /
        (sizeof(KTile) + sizeof(VTile));

    struct Shared {
        QTile q[q_stages];
        KTile k[stages];
        VTile v[stages];
        OTile o[tmem_quarters];
        float factors[q_stages][tmem_lanes]; // for the rows of O, from the softmax to the correcting warps

        TileRing<QTile, q_stages, Blocks> q_ring;
        TileRing<KTile, stages, Blocks> k_ring;
        TileRing<VTile, stages, Blocks> v_ring;
        StageSignals signals[q_stages];
        WarpSignal<Blocks, warpgroup_warps> s_free[s_buffers];
        TmemAddress tmem;

        // By one thread, before the cluster synchronises.
        __device__ void init_barriers()
        {
            q_ring.init();
            k_ring.init();
            v_ring.init();
            for (StageSignals &stage : signals) {
                stage.s_ready.init();
                stage.pv_done.init();
                for (auto &quarter : stage.factors_ready)
                    quarter.init();
                stage.o_and_most_of_p_ready.init();
                stage.rest_of_p_ready.init();
            }
            for (auto &buffer : s_free)
                buffer.init();
            fence_async_proxy();
        }
    };
};

// A tile of queries, as its two stages. In a pair, the two blocks' rows of a stage are adjacent, so that
// under a causal mask they see nearly the same keys.
template <int Blocks> struct StagedTile {
    QueryTile tile; // its row is that of this block's first stage
    int first_blocks, second_blocks;

    __device__ int row(int stage) const
    {
        return tile.row + stage * Blocks * tmem_lanes;
    }

    // How many blocks of keys the stage works through: at least one, even if it is all masked.
    __device__ int key_blocks(int stage) const
    {
        return stage == 0 ? first_blocks : second_blocks;
    }

    __device__ int steps() const
    {
        return max(first_blocks, second_blocks);
    }
};

// Calls `work` with each StagedTile of this block.
template <typename A, typename Work>
__device__ void for_each_staged_tile(const AttentionOrder &order, Work work)
{
    constexpr int blocks = A::cluster_blocks, stage_rows = blocks * tmem_lanes;
    const int rank = blocks == 1 ? 0 : cluster_rank();
    auto key_blocks = [&](int row) {
        int end = min(row + stage_rows, order.q_length);
        return end <= max(row, 0) ? 1 : divide_up(max(order.keys_seen_by(end - 1), 1), A::tile_n);
    };
    order.for_each_tile<A::tile_m, A::tile_n, blocks>([&](QueryTile tile) {
        int first_row = tile.row - rank * A::tile_m;
        tile.row = first_row + rank * tmem_lanes;
        work(StagedTile<blocks>{tile, key_blocks(first_row), key_blocks(first_row + stage_rows)});
    });
}

} // namespace tck::sm100
