// What the consumers of all types share: taking tiles, S = Q K^T, the mask, and the running totals.
#pragma once

#include "kernels/common/softmax.cuh"
#include "kernels/sm90/attention_layout.cuh"

namespace tck::sm90
{

// A thread has a share of two rows, 8 apart, and four adjacent lanes have the whole of them.
struct RowPair {
    float rows[2];

    // For the row of an accumulator's value.
    __device__ float &of_value(int i)
    {
        return rows[i / 2 % 2];
    }
};

__device__ inline float largest_in_row(float share)
{
    share = fmaxf(share, __shfl_xor_sync(~0u, share, 1));
    return fmaxf(share, __shfl_xor_sync(~0u, share, 2));
}

__device__ inline float sum_of_row(float share)
{
    share = __fadd_rn(share, __shfl_xor_sync(~0u, share, 1));
    return __fadd_rn(share, __shfl_xor_sync(~0u, share, 2));
}

// Of this thread's share of each row. Even and odd columns go apart, so that four chains run at once.
template <int N, typename Combine> __device__ RowPair reduce(const Accumulator<N> &block, Combine combine)
{
    float chains[4];
#pragma unroll
    for (int i = 0; i < N / 2; i++)
        chains[i % 4] = i < 4 ? block.values[i] : combine(chains[i % 4], block.values[i]);
    return {combine(chains[0], chains[1]), combine(chains[2], chains[3])};
}

template <int N> __device__ RowPair largest_shares(const Accumulator<N> &scores)
{
    return reduce(scores, [](float a, float b) { return fmaxf(a, b); });
}

// Turns scores into weights, and returns the sums of this thread's.
template <int N> __device__ RowPair weigh(Accumulator<N> &block, float scale, RowPair references)
{
#pragma unroll
    for (int i = 0; i < N / 2; i++)
        block.values[i] = weight_of(block.values[i], scale, references.of_value(i));
    return reduce(block, [](float a, float b) { return __fadd_rn(a, b); });
}

template <int N> __device__ void scale_rows(Accumulator<N> &sums, RowPair factors)
{
#pragma unroll
    for (int i = 0; i < N / 2; i++)
        sums.values[i] = __fmul_rn(sums.values[i], factors.of_value(i));
}

// The matrix descriptor of a tile whose columns are K, from this row and this k on.
template <typename Element, int Rows, int Columns>
__device__ uint64_t describe(const HeadTile<Element, Rows, Columns> &tile, int row, int k)
{
    constexpr int width = HeadTile<Element, Rows, Columns>::Panel::columns;
    return describe(tile.panels[0], k / width * Rows + row, k % width);
}

// One warp's way through its tiles, and through the blocks of keys of each.
template <typename A> class Consumer
{
  protected:
    typename A::Shared &shared;
    const AttentionArguments &arguments;
    const int warp; // counts the consumers' warps from 0
    QueryTile tile; // its row is this warp's first
    int block;
    RowPair references, totals; // of the weights so far; a total is this thread's share

    __device__ Consumer(typename A::Shared &memory, const AttentionArguments &given, int index)
        : shared(memory), arguments(given), warp(index)
    {
    }

    // False after the last.
    __device__ bool begin_tile()
    {
        shared.q_ring.wait_until_full(q_at);
        tile = shared.tiles[q_at.stage];
        tile.row += warp * warp_rows;
        block = 0;
        references = {lowest_reference, lowest_reference};
        totals = {0, 0};
        return tile.key_blocks > 0;
    }

    __device__ void wait_for_keys()
    {
        shared.k_ring.wait_until_full(k_at);
    }

    // Starts S = Q K^T, as one group.
    __device__ void start_scores(typename A::Scores &scores)
    {
        const int row = warp / warpgroup_warps * wgmma_rows;
        wgmma_fence();
#pragma unroll
        for (int k = 0; k < A::head_size; k += A::step_k)
            wgmma(typename A::In{}, scores, describe(shared.q[q_at.stage], row, k),
                  describe(shared.k[k_at.stage], 0, k), k > 0);
        wgmma_commit();
    }

    // Once the scores are complete.
    __device__ void release_keys()
    {
        shared.k_ring.release(k_at);
        k_at.advance();
        if (block + 1 == tile.key_blocks) {
            shared.q_ring.release(q_at);
            q_at.advance();
        }
    }

    // Only blocks on the diagonal or past the last key have anything to hide.
    __device__ void mask(Accumulator<A::tile_n> &scores) const
    {
        const int first_key = block * A::tile_n;
        if (first_key + A::tile_n <= arguments.order.keys_seen_by(tile.row))
            return;
        int seen[2];
#pragma unroll
        for (int r = 0; r < 2; r++)
            seen[r] = max(arguments.order.keys_seen_by(row_of(r)), 0) - first_key - lane_id() % 4 * 2;
#pragma unroll
        for (int i = 0; i < A::tile_n / 2; i++)
            if (i / 4 * 8 + i % 2 >= seen[i / 2 % 2])
                scores.values[i] = -INFINITY;
    }

    // Returns what turns the sums into the output.
    __device__ RowPair end_softmax() const
    {
        const RowPair sums = {sum_of_row(totals.rows[0]), sum_of_row(totals.rows[1])};
        const int r = lane_id() % 4;
        if (r < 2)
            store_log_sum_exp(arguments, tile, row_of(r), r ? references.rows[1] : references.rows[0],
                              r ? sums.rows[1] : sums.rows[0]);
        __syncwarp(); // or ptxas takes the whole loop for divergent, and shuns uniform registers
        return {output_factor(arguments, sums.rows[0]), output_factor(arguments, sums.rows[1])};
    }

  private:
    typename A::QRing::Position q_at;
    typename A::KRing::Position k_at;

    __device__ int row_of(int r) const
    {
        return tile.row + lane_id() / 4 + 8 * r;
    }
};

} // namespace tck::sm90
