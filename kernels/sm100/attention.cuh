// O = softmax(Q K^T) V on Blackwell, with the roles of FlashAttention-4 (Zadouri et al., 2026).
//
// The grid is persistent. A block takes a tile of 256 queries as two stages, and a block of 128 keys in each
// step. One thread loads Q, K and V. Another issues the MMAs: S = Q K^T, and a step later O += P V. A
// warpgroup for each stage turns S into P, a thread to a query. A third warpgroup corrects O when a query's
// weights have shrunk, and stores it. S, P and O stay in tensor memory.
#pragma once

#include "kernels/common/attention_launch.cuh"
#include "kernels/sm100/attention_layout.cuh"
#include "kernels/sm100/attention_softmax.cuh"

namespace tck::sm100
{

// P V starts when the weights of this many of a block's keys are ready.
template <typename A> constexpr int early_keys = A::tile_n * 3 / 4;

// Run by one thread of each block.
template <typename A>
__device__ void load_heads(typename A::Shared &shared, const AttentionArguments &arguments)
{
    const int rank = A::cluster_blocks == 1 ? 0 : cluster_rank();
    RingPosition<q_stages> q_at;
    RingPosition<A::stages> k_at, v_at;
    for_each_staged_tile<A>(arguments.order, [&](auto staged) {
        const int head = staged.tile.head, kv_head = head / arguments.group, sequence = staged.tile.sequence;
#pragma unroll 1
        for (int step = 0; step < staged.steps(); step++) {
            const int key = step * A::tile_n;
            shared.k_ring.load(shared.k, k_at, arguments.k,
                               {key + rank * A::KTile::rows, 0, kv_head, sequence});
            if (step == 0) // after K, whose buffer is free sooner
                for (int stage = 0; stage < q_stages; stage++)
                    shared.q_ring.load(shared.q, q_at, arguments.q, {staged.row(stage), 0, head, sequence});
            shared.v_ring.load(shared.v, v_at, arguments.v,
                               {key, rank * A::VTile::columns, kv_head, sequence});
        }
    });
    shared.q_ring.drain(q_at);
    shared.k_ring.drain(k_at);
    shared.v_ring.drain(v_at);
}

// One thread of the leader. It never waits for an MMA: commits tell those who need to know.
//
// Each Q K^T is followed by the same stage's P V of the step before, which may belong to the tile before.
// While that runs, the softmax takes S into registers, so the buffer is free for the other stage's Q K^T.
template <typename A> class MmaIssuer
{
  public:
    __device__ explicit MmaIssuer(typename A::Shared &shared)
        : shared(shared), tmem{shared.tmem}, q(shared.q[0]), k(shared.k[0]), v(shared.v[0])
    {
    }

    __device__ void run(const AttentionOrder &order)
    {
        for_each_staged_tile<A>(order, [&](auto staged) {
#pragma unroll 1
            for (int step = 0; step < staged.steps(); step++) {
                shared.k_ring.wait_until_full(k_at);
#pragma unroll
                for (int stage = 0; stage < q_stages; stage++) {
                    const bool takes_part = step < staged.key_blocks(stage);
                    if (takes_part)
                        multiply_q_k(stage, step == 0, step == staged.key_blocks(stage) - 1);
                    if (owes_p_v[stage])
                        multiply_p_v(stage);
                    owes_p_v[stage] = takes_part;
                }
                shared.k_ring.release(k_at);
                k_at.advance();
                if (owed_step >= 0) {
                    shared.v_ring.release(v_at);
                    v_at.advance();
                }
                owed_step = step;
            }
            q_parity ^= 1;
        });
#pragma unroll
        for (int stage = 0; stage < q_stages; stage++)
            if (owes_p_v[stage])
                multiply_p_v(stage);
        if (owed_step >= 0)
            shared.v_ring.release(v_at);
    }

  private:
    using In = typename A::In;
    static constexpr int blocks = A::cluster_blocks, mma_m = blocks * tmem_lanes,
                         mma_k = mma_k_bytes / sizeof(In);

    typename A::Shared &shared;
    const typename A::Tmem tmem;
    const Descriptor<typename A::QTile> q;
    const Descriptor<typename A::KTile> k;
    const Descriptor<typename A::VTile> v;
    RingPosition<A::stages> k_at, v_at;
    uint32_t q_parity = 0;
    Parities s_parities, p_parities;
    int owed_step = -1;
    bool owes_p_v[q_stages] = {};

    __device__ void multiply_q_k(int stage, bool is_first, bool is_last)
    {
        constexpr uint32_t instruction = instruction_descriptor<In, F32, mma_m, A::tile_n, false, false>;
        const int buffer = stage % A::s_buffers;
        if (is_first)
            shared.q_ring.wait_until_full({stage, q_parity});
        shared.s_free[buffer].wait(s_parities.take(buffer) ^ 1); // a lap behind, as it starts free
#pragma unroll
        for (int column = 0; column < A::head_size; column += mma_k)
            mma<blocks>(In{}, tmem.s(stage), q.at(stage, 0, column), k.at(k_at.stage, 0, column), instruction,
                        column > 0);
        shared.signals[stage].s_ready.send();
        if (is_last)
            shared.q_ring.release({stage, q_parity});
    }

    __device__ void multiply_p_v(int stage)
    {
        constexpr uint32_t instruction = instruction_descriptor<In, F32, mma_m, A::head_size, false, true>;
        auto &signals = shared.signals[stage];
        const uint32_t parity = p_parities.take(stage);
        shared.v_ring.wait_until_full(v_at);
        signals.o_and_most_of_p_ready.wait(parity);
#pragma unroll
        for (int key = 0; key < A::tile_n; key += mma_k) {
            if (key == early_keys<A>)
                signals.rest_of_p_ready.wait(parity);
            mma_from_tmem<blocks>(tmem.o(stage), tmem.p(stage).at(0, key / 2), v.at(v_at.stage, key, 0),
                                  instruction, key > 0 || owed_step > 0);
        }
        signals.pv_done.send();
    }
};

// A warp's 32 queries of one stage.
//
// It sends the correcting warp a factor for each row of O after every P V. After a tile's last, that is the
// one which gives the output. It goes with the next tile's first step, so that nothing waits for it.
template <typename A> class SoftmaxWarp
{
  public:
    __device__ SoftmaxWarp(typename A::Shared &shared, int stage, int quarter)
        : shared(shared), signals(shared.signals[stage]), tmem{shared.tmem.at(quarter * warp_threads, 0)},
          stage(stage), quarter(quarter), own_row(quarter * warp_threads + lane_id())
    {
    }

    __device__ void run(const AttentionArguments &arguments)
    {
        float last_factor = 0;
        for_each_staged_tile<A>(arguments.order, [&](auto staged) {
            const int row = staged.row(stage) + own_row, keys = arguments.order.keys_seen_by(row);
            RowSoftmax softmax(arguments.score_scale);
#pragma unroll 1
            for (int step = 0; step < staged.key_blocks(stage); step++, parity ^= 1) {
                const Scores<A::tile_n> scores = take_scores(keys - step * A::tile_n);
                const float factor = softmax.admit(scores.largest());
                give_weights(softmax, scores, step == 0 ? last_factor : factor);
            }
            last_factor = output_factor(arguments, softmax.total());
            store_log_sum_exp(arguments, staged.tile, row, softmax.reference, softmax.total());
        });
        give_factor(last_factor);
    }

  private:
    typename A::Shared &shared;
    typename A::StageSignals &signals;
    const typename A::Tmem tmem;
    const int stage, quarter, own_row;
    uint32_t parity = 0;

    __device__ Scores<A::tile_n> take_scores(int keys_seen)
    {
        signals.s_ready.wait(parity);
        Scores<A::tile_n> scores(tmem.s(stage));
        shared.s_free[stage % A::s_buffers].send();
        if (__any_sync(~0u, keys_seen < A::tile_n))
            scores.hide_from(keys_seen);
        return scores;
    }

    // The end of the step before's P V also means that its P and its factors have been read.
    __device__ void give_factor(float factor)
    {
        signals.pv_done.wait(parity ^ 1);
        shared.factors[stage][own_row] = factor;
        signals.factors_ready[quarter].send();
    }

    __device__ void give_weights(RowSoftmax &softmax, const Scores<A::tile_n> &scores, float factor)
    {
#pragma unroll
        for (int key = 0; key < A::tile_n; key += part_keys) {
            const Words weights = softmax.weigh<typename A::In>(scores.values + key);
            if (key == 0)
                give_factor(factor);
            start_storing_tmem(tmem.p(stage).at(0, key / 2), weights);
            if (key + part_keys == early_keys<A>) {
                finish_storing_tmem();
                signals.o_and_most_of_p_ready.send();
            }
        }
        finish_storing_tmem();
        signals.rest_of_p_ready.send();
    }
};

// A warp's 32 rows of O, in both stages. It takes the stages in the order of their MMAs.
template <typename A> class CorrectingWarp
{
  public:
    __device__ CorrectingWarp(typename A::Shared &shared, int quarter)
        : shared(shared), tmem{shared.tmem.at(quarter * warp_threads, 0)}, quarter(quarter)
    {
    }

    __device__ void run(const AttentionArguments &arguments)
    {
        Staged previous = {{arguments.order.q_length}}; // so it has no rows to store
        for_each_staged_tile<A>(arguments.order, [&](Staged staged) {
#pragma unroll 1
            for (int step = 0; step < staged.steps(); step++) {
#pragma unroll 1
                for (int stage = 0; stage < q_stages; stage++) {
                    if (step >= staged.key_blocks(stage))
                        continue;
                    const float factor = take_factor(stage);
                    if (step == 0)
                        store(arguments, previous, stage, factor);
                    else if (__any_sync(~0u, factor != 1))
                        rescale(stage, factor);
                    shared.signals[stage].o_and_most_of_p_ready.send();
                }
            }
            previous = staged;
        });
#pragma unroll 1
        for (int stage = 0; stage < q_stages; stage++)
            store(arguments, previous, stage, take_factor(stage));
        wait_for_output_buffer(); // shared memory must outlive the stores that read it
    }

  private:
    using Staged = StagedTile<A::cluster_blocks>;
    using Out = typename A::Out;

    typename A::Shared &shared;
    const typename A::Tmem tmem;
    const int quarter;
    Parities parities;

    __device__ float take_factor(int stage)
    {
        shared.signals[stage].factors_ready[quarter].wait(parities.take(stage));
        return shared.factors[stage][quarter * warp_threads + lane_id()];
    }

    __device__ RowSegment load_scaled(int stage, int column, float factor)
    {
        RowSegment sums = load_tmem(tmem.o(stage).at(0, column));
#pragma unroll
        for (int i = 0; i < RowSegment::columns; i += 2) {
            const float2 pair = __fmul2_rn({sums.values[i], sums.values[i + 1]}, twice(factor));
            sums.values[i] = pair.x;
            sums.values[i + 1] = pair.y;
        }
        return sums;
    }

    __device__ void rescale(int stage, float factor)
    {
#pragma unroll 1
        for (int column = 0; column < A::head_size; column += RowSegment::columns) {
            const RowSegment sums = load_scaled(stage, column, factor);
#pragma unroll
            for (int first = 0; first < RowSegment::columns; first += Words::columns) {
                Words words;
                memcpy(words.values, sums.values + first, sizeof words.values);
                start_storing_tmem(tmem.o(stage).at(0, column + first), words);
            }
        }
        finish_storing_tmem();
    }

    // Lane 0 issues every store, and so can wait for them.
    __device__ void wait_for_output_buffer()
    {
        if (lane_id() == 0)
            tma_wait_for_reads<0>();
        __syncwarp();
    }

    // TMA leaves out the rows and columns past the end of O.
    __device__ void store(const AttentionArguments &arguments, Staged staged, int stage, float factor)
    {
        HeadCoordinates to = {staged.row(stage) + quarter * warp_threads, 0, staged.tile.head,
                              staged.tile.sequence};
        if (to.row < 0 || to.row >= arguments.order.q_length)
            return;
        typename A::OTile &buffer = shared.o[quarter];
        wait_for_output_buffer();
#pragma unroll 1
        for (int column = 0; column < A::head_size; column += RowSegment::columns) {
            const RowSegment sums = load_scaled(stage, column, factor);
#pragma unroll
            for (int i = 0; i < RowSegment::columns; i += sizeof(uint4) / sizeof(Out))
                *reinterpret_cast<uint4 *>(buffer.at(lane_id(), column + i)) =
                    round_chunk(Out{}, sums.values + i);
        }
        fence_async_proxy(); // every lane's writes, before TMA's reads
        __syncwarp();
        if (lane_id() != 0)
            return;
        for (auto &panel : buffer.panels) {
            tma_store(panel, arguments.o, to);
            to.column += panel.columns;
        }
        tma_commit_stores();
    }
};

template <typename A>
__global__ void __launch_bounds__(A::threads, 1)
    attention(const __grid_constant__ AttentionArguments arguments)
{
    constexpr int blocks = A::cluster_blocks;
    auto &shared = dynamic_shared<typename A::Shared>();
    const int warp = warp_id(), warpgroup = warp / warpgroup_warps, quarter = warp % warpgroup_warps;

    if constexpr (blocks > 1)
        sync_cluster<blocks>(); // a pair allocates together, so both blocks must have started
    if (warp == A::mma_warp)
        allocate_tmem<blocks, tmem_columns>(shared.tmem);
    else if (threadIdx.x == 0)
        shared.init_barriers();
    sync_with_tensor_cores<blocks>(); // no thread of any block may touch a barrier or `tmem` before that

    if (warpgroup < q_stages) {
        grow_registers<A::softmax_registers>();
        SoftmaxWarp<A>(shared, warpgroup, quarter).run(arguments);
    } else if (warpgroup == A::correcting_warpgroup) {
        shrink_registers<A::correcting_registers>();
        CorrectingWarp<A>(shared, quarter).run(arguments);
    } else {
        shrink_registers<A::issuing_registers>();
        if (warp == A::loading_warp && elect_one())
            load_heads<A>(shared, arguments);
        if (warp == A::mma_warp && is_leader<blocks>() && elect_one())
            MmaIssuer<A>(shared).run(arguments.order);
    }

    // After this, neither block has a load from tensor memory or an arrival at the other's barriers to make.
    sync_with_tensor_cores<blocks>();
    if (warp == A::mma_warp)
        free_tmem<blocks, tmem_columns>(shared.tmem);
}

template <typename A> constexpr tck_row attention_row(const char *name)
{
    tck_row row = tck::attention_row<A, attention<A>>(name);
    row.variant.mma_blocks = A::cluster_blocks;
    return row;
}

} // namespace tck::sm100
