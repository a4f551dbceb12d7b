// The parts for e4m3 and int8, whose wgmmas can neither transpose V nor keep a long sum in f32.
#pragma once

#include "kernels/sm90/attention_consumer.cuh"

namespace tck::sm90
{

// By a whole warp, for `Strips` times 16 columns of `Keys` keys.
//
// ldmatrix transposes pairs of bytes, which leaves a lane with keys 2q, 2q + 1, 2q + 8 and 2q + 9 of two
// columns. They are stored side by side in that order. It is the one in which a thread holds its scores, so P
// needs no shuffle. Lanes 16 and up store their odd column first, which avoids bank conflicts.
template <int Keys, int Strips, typename From, typename To>
__device__ void transpose_strips(From &from, To &to, int key, int column)
{
    constexpr uint32_t even_bytes = 0x6420, odd_bytes = 0x7531;
    const int lane = lane_id(), row = column + lane % 8 * 2 + (lane / 8 ^ lane / 4) % 2;
    const uint32_t first = lane < 16 ? even_bytes : odd_bytes, second = lane < 16 ? odd_bytes : even_bytes;
    constexpr int loads = Keys / 32; // in a strip
    uint32_t pairs[Strips * loads][4];
#pragma unroll
    for (int i = 0; i < Strips * loads; i++)
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(pairs[i][0]), "=r"(pairs[i][1]), "=r"(pairs[i][2]), "=r"(pairs[i][3])
                     : "r"(shared_address(from.at(key + i % loads * 32 + lane, column + i / loads * 16)))
                     : "memory");
#pragma unroll
    for (int i = 0; i < Strips * loads; i++)
        asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(
                         shared_address(to.at(row + i / loads * 16, key + i % loads * 32 + lane / 16 * 16))),
                     "r"(__byte_perm(pairs[i][0], pairs[i][1], first)),
                     "r"(__byte_perm(pairs[i][0], pairs[i][1], second)),
                     "r"(__byte_perm(pairs[i][2], pairs[i][3], first)),
                     "r"(__byte_perm(pairs[i][2], pairs[i][3], second))
                     : "memory");
}

// `warp` counts the transposing warps from 0.
template <typename A>
__device__ void transpose_values(typename A::Shared &shared, const AttentionArguments &arguments, int warp)
{
    constexpr int keys = A::tile_n / A::transposing_warps, strips = A::producer_registers >= 40 ? 2 : 1;
    typename A::VRing::Position from;
    typename A::TransposedRing::Position to;
    for_each_query_tile<A>(arguments, [&](QueryTile tile) {
#pragma unroll 1
        for (int block = 0; block < tile.key_blocks; block++, from.advance(), to.advance()) {
            shared.v_ring.wait_until_full(from);
            shared.transposed_ring.wait_until_empty(to);
#pragma unroll 1
            for (int column = 0; column < A::head_size; column += 16 * strips)
                transpose_strips<keys, strips>(shared.v[from.stage], shared.transposed[to.stage], warp * keys,
                                               column);
            shared.transposed_ring.publish(to); // its fence also puts the reads before TMA's next writes
            shared.v_ring.release(from);
            __syncwarp(); // so that ptxas keeps the loop's state in uniform registers
        }
    });
}

// How the weights of a type are rounded. A block's largest is 2^headroom.
template <typename In> struct Quantiser;

template <> struct Quantiser<E4m3> {
    using Product = E4m3;
    static constexpr float headroom = 8;

    __device__ static uint32_t round(float a, float b, float c, float d)
    {
        const float weights[] = {a, b, c, d};
        return round_word(E4m3{}, weights);
    }
};

template <> struct Quantiser<S8> {
    using Product = U8ByS8;
    static constexpr float headroom = 7.99435344f; // log2(255)

    // Adding 2^23 leaves the nearest integer in the low byte. A conversion would compete with ex2 for its
    // unit.
    __device__ static uint32_t round(float a, float b, float c, float d)
    {
        auto integer = [](float weight) { return __float_as_uint(__fadd_rn(weight, 0x1p23f)); };
        return __byte_perm(__byte_perm(integer(a), integer(b), 0x40),
                           __byte_perm(integer(c), integer(d), 0x40), 0x5410);
    }
};

// Each block's P V is summed apart and added to O in f32. So a block's weights can have a reference of their
// own, and use all 8 bits however weak the block is.
template <typename A> class Consumer8 : Consumer<A>
{
  public:
    __device__ Consumer8(typename A::Shared &memory, const AttentionArguments &given, int index)
        : Consumer<A>(memory, given, index)
    {
    }

    __device__ void run()
    {
        while (this->begin_tile()) {
            typename A::Sums sums = {};
            if constexpr (overlaps)
                sum_overlapped(sums);
            else
                sum_step_by_step(sums);
            scale_rows(sums, this->end_softmax());
            shared.epilogues[warp].store(sums, arguments, tile);
        }
        shared.epilogues[warp].finish();
    }

  private:
    using Consumer<A>::shared, Consumer<A>::arguments, Consumer<A>::warp, Consumer<A>::tile,
        Consumer<A>::block, Consumer<A>::references, Consumer<A>::totals;
    using Rounding = Quantiser<typename A::In>;

    // Whether there are registers for all of a block's P V beside O. If not, it is summed in parts.
    static constexpr bool roomy = A::head_size <= 128 && A::consumers == 2;
    static constexpr int part_columns = roomy || A::head_size < 64 ? A::head_size : 64;
    // And for the next block's scores too. Integers need a few more, to be converted.
    static constexpr bool overlaps = roomy && A::In::type == TCK_E4M3;
    using Part = Accumulator<part_columns, typename A::In::Sum>;
    using Scores = Accumulator<A::tile_n>;

    typename A::TransposedRing::Position v_at;

    // What brings the sums so far, and those of a block, to the same references.
    struct Blend {
        RowPair earlier, latest;

        __device__ float operator()(int r, float so_far, float of_block) const
        {
            return __fmaf_rn(of_block, latest.rows[r], __fmul_rn(so_far, earlier.rows[r]));
        }
    };

    __device__ void sum_step_by_step(typename A::Sums &sums)
    {
#pragma unroll 1
        for (; block < tile.key_blocks; block++) {
            typename A::Weights weights;
            const Blend blend = weigh_block(weights);
            add_values(sums, weights, blend);
        }
    }

    // A block's softmax runs beside the P V of the block before.
    __device__ void sum_overlapped(typename A::Sums &sums)
    {
        typename A::Weights weights;
        Blend blend = weigh_block(weights);
#pragma unroll 1
        for (block++; block < tile.key_blocks; block++) {
            typename A::Scores raw;
            Part part;
            this->wait_for_keys();
            shared.transposed_ring.wait_until_full(v_at);
            this->start_scores(raw);
            start_part(part, weights, 0);
            Scores scores = end_scores<1>(raw);
            const Blend next = softmax(scores);
            scores.pin();
            // This passes at once, but ptxas cannot move the wait for P V up past its loop.
            shared.transposed_ring.wait_until_full(v_at);
            end_part(sums, part, 0, blend);
            round_weights(weights, scores);
            blend = next;
        }
        add_values(sums, weights, blend);
    }

    __device__ Blend weigh_block(typename A::Weights &weights)
    {
        typename A::Scores raw;
        this->wait_for_keys();
        this->start_scores(raw);
        Scores scores = end_scores<0>(raw);
        const Blend blend = softmax(scores);
        round_weights(weights, scores);
        return blend;
    }

    // Integer scores are at most 2^22, so they convert exactly.
    template <int LaterGroups> __device__ Scores end_scores(typename A::Scores &raw)
    {
        wgmma_wait<LaterGroups>();
        raw.pin();
        this->release_keys();
        Scores scores;
#pragma unroll
        for (int i = 0; i < A::tile_n / 2; i++)
            scores.values[i] = static_cast<float>(raw.values[i]);
        this->mask(scores);
        return scores;
    }

    // Turns scores into weights. The block's references are rounded up, so that no weight overflows.
    __device__ Blend softmax(Scores &scores)
    {
        RowPair own = largest_shares(scores);
        for (float &top : own.rows)
            top = fmaxf(__fmaf_ru(largest_in_row(top), arguments.score_scale, -Rounding::headroom),
                        lowest_reference);
        const RowPair shares = weigh(scores, arguments.score_scale, own);
        Blend blend;
#pragma unroll
        for (int r = 0; r < 2; r++) {
            const float reference = fmaxf(references.rows[r], own.rows[r]);
            blend.earlier.rows[r] = rescaling(references.rows[r], reference);
            blend.latest.rows[r] = rescaling(own.rows[r], reference);
            references.rows[r] = reference;
            totals.rows[r] = blend(r, totals.rows[r], shares.rows[r]);
        }
        return blend;
    }

    __device__ static void round_weights(typename A::Weights &weights, const Scores &exact)
    {
#pragma unroll
        for (int i = 0; i < A::tile_n / 8; i++) {
            const float *row = exact.values + i / 2 * 8 + i % 2 * 2;
            uint32_t &word = weights[i / 4].words[i % 4];
            word = Rounding::round(row[0], row[1], row[4], row[5]);
            asm volatile("" : "+r"(word)); // before the fence
        }
    }

    __device__ void add_values(typename A::Sums &sums, const typename A::Weights &weights, Blend blend)
    {
        shared.transposed_ring.wait_until_full(v_at);
#pragma unroll
        for (int column = 0; column < A::head_size; column += part_columns) {
            Part part;
            wgmma_fence();
            start_part(part, weights, column);
            end_part(sums, part, column, blend);
        }
    }

    // Starts P V from this column on, as one group.
    __device__ void start_part(Part &part, const typename A::Weights &weights, int column)
    {
#pragma unroll
        for (int i = 0; i < A::tile_n / A::step_k; i++)
            wgmma(typename Rounding::Product{}, part, weights[i],
                  describe(shared.transposed[v_at.stage], column, i * A::step_k), i > 0);
        wgmma_commit();
    }

    __device__ void end_part(typename A::Sums &sums, Part &part, int column, Blend blend)
    {
        wgmma_wait<0>();
        part.pin();
        if (column + part_columns == A::head_size) {
            shared.transposed_ring.release(v_at);
            v_at.advance();
        }
#pragma unroll
        for (int i = 0; i < part_columns / 2; i++) {
            float &sum = sums.values[column / 2 + i];
            sum = blend(i / 2 % 2, sum, static_cast<float>(part.values[i]));
        }
    }
};

} // namespace tck::sm90
