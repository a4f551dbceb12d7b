// O = softmax(Q K^T) V on Hopper.
//
// The grid is persistent: each block takes one tile of queries after another, and goes through the keys that
// it sees in blocks. The first warpgroup loads Q, K and V into rings. Each of the others takes 64 queries: it
// multiplies them by K, turns the scores into weights in its registers, and multiplies those by V. TMA fills
// whatever lies outside a tensor with zeros and clips the stores, so only the mask knows of ragged edges.
#pragma once

#include "kernels/common/attention_launch.cuh"
#include "kernels/sm90/attention_16bit.cuh"
#include "kernels/sm90/attention_8bit.cuh"

namespace tck::sm90
{

// Starts loading a block of K or V.
template <typename A, typename Ring>
__device__ void load_block(typename A::KvTile *stages, Ring &ring, typename Ring::Position &at,
                           const HeadsMap &map, HeadCoordinates from)
{
    Mbarrier &full = ring.acquire(at, sizeof *stages);
    tma_load(stages[at.stage], map, from, full);
    at.advance();
}

// Run by one thread. It also tells the consumers which tile is next.
template <typename A>
__device__ void load_queries_and_keys(typename A::Shared &shared, const AttentionArguments &arguments)
{
    typename A::QRing::Position q_at;
    typename A::KRing::Position k_at;
    auto announce = [&](QueryTile tile, int bytes) -> Mbarrier & {
        shared.q_ring.wait_until_empty(q_at);
        shared.tiles[q_at.stage] = tile;
        return shared.q_ring.expect(q_at, bytes);
    };
    for_each_query_tile<A>(arguments, [&](QueryTile tile) {
        Mbarrier &full = announce(tile, sizeof(typename A::QTile));
        tma_load(shared.q[q_at.stage], arguments.q, {tile.row, 0, tile.head, tile.sequence}, full);
        q_at.advance();
        const int head = tile.head / arguments.group;
#pragma unroll 1
        for (int block = 0; block < tile.key_blocks; block++)
            load_block<A>(shared.k, shared.k_ring, k_at, arguments.k,
                          {block * A::tile_n, 0, head, tile.sequence});
    });
    announce({}, 0);
}

// Run by one thread of another warp, so that neither ring holds up the other.
template <typename A>
__device__ void load_values(typename A::Shared &shared, const AttentionArguments &arguments)
{
    typename A::VRing::Position at;
    for_each_query_tile<A>(arguments, [&](QueryTile tile) {
        const int head = tile.head / arguments.group;
#pragma unroll 1
        for (int block = 0; block < tile.key_blocks; block++)
            load_block<A>(shared.v, shared.v_ring, at, arguments.v,
                          {block * A::tile_n, 0, head, tile.sequence});
    });
}

template <typename A>
__device__ void produce(typename A::Shared &shared, const AttentionArguments &arguments, int warp)
{
    constexpr int loading_warps = warpgroup_warps - A::transposing_warps;
    if (warp >= loading_warps) {
        if constexpr (A::eight_bit)
            transpose_values<A>(shared, arguments, warp - loading_warps);
    } else if (lane_id() == 0) {
        if (warp == 0)
            load_queries_and_keys<A>(shared, arguments);
        else
            load_values<A>(shared, arguments);
    }
}

template <typename A>
__global__ void __launch_bounds__(A::threads, 1)
    attention(const __grid_constant__ AttentionArguments arguments)
{
    auto &shared = dynamic_shared<typename A::Shared>();

    if (threadIdx.x == warp_threads) {
        prefetch_map(arguments.q.map);
        prefetch_map(arguments.k.map);
        prefetch_map(arguments.v.map);
        prefetch_map(arguments.o.map);
    }
    if (threadIdx.x == 0) {
        shared.q_ring.init(A::consumer_warps);
        shared.k_ring.init(A::consumer_warps);
        shared.v_ring.init(A::eight_bit ? A::transposing_warps : A::consumer_warps);
        if constexpr (A::eight_bit)
            shared.transposed_ring.init(A::consumer_warps, A::transposing_warps * warp_threads);
    }
    __syncthreads(); // no thread may touch a barrier before that

    int warp = warp_id();
    if (warp < warpgroup_warps) {
        shrink_registers<A::producer_registers>();
        produce<A>(shared, arguments, warp);
    } else {
        grow_registers<A::consumer_registers>();
        std::conditional_t<A::eight_bit, Consumer8<A>, Consumer16<A>>(shared, arguments,
                                                                      warp - warpgroup_warps)
            .run();
    }
}

template <typename A> constexpr tck_row attention_row(const char *name)
{
    return tck::attention_row<A, attention<A>>(name);
}

} // namespace tck::sm90
