// The consumers for f16 and bf16, whose O stays in the tensor cores' accumulator.
#pragma once

#include "kernels/sm90/attention_consumer.cuh"

namespace tck::sm90
{

// The warpgroups issue their wgmmas in turn, so that one's softmax runs beside another's products.
template <typename A> class Turns
{
  public:
    __device__ explicit Turns(int warpgroup) : own(warpgroup)
    {
        if (own == A::consumers - 1)
            pass();
    }

    __device__ void wait() const
    {
        asm volatile("bar.sync %0, %1;" ::"r"(first_barrier + own), "n"(2 * warpgroup_threads) : "memory");
    }

    __device__ void pass() const
    {
        int next = own + 1 == A::consumers ? 0 : own + 1;
        asm volatile("bar.arrive %0, %1;" ::"r"(first_barrier + next), "n"(2 * warpgroup_threads) : "memory");
    }

    // Takes the turn that is left over.
    __device__ void finish() const
    {
        if (own == 0)
            wait();
    }

  private:
    static constexpr int first_barrier = 1; // barrier 0 is the whole block's
    const int own;
};

template <typename A> class Consumer16 : Consumer<A>
{
  public:
    __device__ Consumer16(typename A::Shared &memory, const AttentionArguments &given, int index)
        : Consumer<A>(memory, given, index), turns(index / warpgroup_warps)
    {
    }

    // A turn is this block's Q K^T and the block before's P V, even where that belongs to the tile before.
    // So the tensor cores do not pause between tiles.
    __device__ void run()
    {
        this->begin_tile();
        take_turn<false>(false);
        QueryTile ended = tile;
        for (bool first_values = true;;) {
            const bool ends = ++block == tile.key_blocks;
            RowPair output_factors = {};
            if (ends) {
                output_factors = this->end_softmax();
                ended = tile;
                if (!this->begin_tile()) {
                    last_turn(first_values);
                    store(output_factors, ended);
                    break;
                }
            }
            const bool moved = take_turn<true>(first_values);
            if (ends)
                store(output_factors, ended);
            else if (moved)
                scale_rows(sums, factors);
            first_values = ends;
        }
        turns.finish();
        shared.epilogues[warp].finish();
    }

  private:
    using Consumer<A>::shared, Consumer<A>::arguments, Consumer<A>::warp, Consumer<A>::tile,
        Consumer<A>::block, Consumer<A>::references, Consumer<A>::totals;

    // A reference moves only when a thread's share of a block's weights passes this, so O is seldom rescaled.
    static constexpr float most = 256;

    const Turns<A> turns;
    typename A::VRing::Position v_at;
    typename A::Sums sums;
    typename A::Weights weights;
    RowPair factors; // from the references before the last move

    // Returns whether a reference of this warp moved.
    template <bool WithValues> __device__ bool take_turn(bool first_values)
    {
        typename A::Scores scores;
        this->wait_for_keys();
        if constexpr (WithValues)
            shared.v_ring.wait_until_full(v_at);
        turns.wait();
        sums.pin();
        this->start_scores(scores);
        if constexpr (WithValues)
            start_values(first_values);
        turns.pass();

        wgmma_wait<WithValues>();
        scores.pin();
        this->release_keys();
        this->mask(scores);
        if constexpr (WithValues)
            end_values();
        return softmax(scores);
    }

    __device__ void last_turn(bool first_values)
    {
        shared.v_ring.wait_until_full(v_at);
        turns.wait();
        sums.pin();
        wgmma_fence();
        start_values(first_values);
        turns.pass();
        end_values();
    }

    // Starts O += P V, as one group. The descriptor transposes V: its leading offset steps through the
    // panels.
    __device__ void start_values(bool first)
    {
        constexpr uint64_t leading = sizeof(typename A::KvTile::Panel);
#pragma unroll
        for (int i = 0; i < A::tile_n / A::step_k; i++)
            wgmma<1>(typename A::In{}, sums, weights[i],
                     leading / 16 << 16 | describe(shared.v[v_at.stage], i * A::step_k, 0), !first || i > 0);
        wgmma_commit();
    }

    __device__ void end_values()
    {
        wgmma_wait<0>();
        sums.pin();
        shared.v_ring.release(v_at);
        v_at.advance();
    }

    __device__ void move_reference(int r, float to)
    {
        factors.rows[r] = rescaling(references.rows[r], to);
        totals.rows[r] = __fmul_rn(totals.rows[r], factors.rows[r]);
        references.rows[r] = to;
    }

    __device__ RowPair try_weights(typename A::Scores block_of_scores)
    {
        RowPair shares = weigh(block_of_scores, arguments.score_scale, references);
        round_weights(block_of_scores);
        return shares;
    }

    // Weighs the scores under the old references. Only if the weights grow too large does it look for the
    // largest score, and weigh them again.
    __device__ bool softmax(const typename A::Scores &scores)
    {
        RowPair shares = {INFINITY, INFINITY};
        if (block > 0)
            shares = try_weights(scores);
        const bool moves = block == 0 || __any_sync(~0u, fmaxf(shares.rows[0], shares.rows[1]) > most);
        if (moves) {
            const RowPair tops = largest_shares(scores);
#pragma unroll
            for (int r = 0; r < 2; r++) {
                float top =
                    fmaxf(__fmul_ru(largest_in_row(tops.rows[r]), arguments.score_scale), references.rows[r]);
                move_reference(r, largest_in_row(shares.rows[r]) > most ? top : references.rows[r]);
            }
            shares = try_weights(scores);
        }
#pragma unroll
        for (int r = 0; r < 2; r++)
            totals.rows[r] = __fadd_rn(totals.rows[r], shares.rows[r]);
        return moves;
    }

    // An accumulator's values are in the order of A's fragments.
    __device__ void round_weights(const Accumulator<A::tile_n> &exact)
    {
#pragma unroll
        for (int i = 0; i < A::tile_n / 4; i++)
            weights[i / 4].words[i % 4] = round_pair(typename A::In{}, exact.values + 2 * i);
    }

    __device__ void store(RowPair output_factors, QueryTile to)
    {
        scale_rows(sums, output_factors);
        shared.epilogues[warp].store(sums, arguments, to);
    }
};

} // namespace tck::sm90
