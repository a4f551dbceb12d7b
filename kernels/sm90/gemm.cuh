// D = A B on Hopper.
//
// The grid is persistent: each block computes one 128 x N tile of D after another. Its first warpgroup loads
// slices of A and B into a ring of stages; the other two each multiply 64 rows, and store them while the
// next tile is already under way. The blocks of a cluster take tiles one above the other, and
// share the loads of B. TMA fills whatever lies outside A or B with zeros, so ragged edges need no code.
#pragma once

#include "kernels/common/cp_async.cuh"
#include "kernels/sm90/gemm_writer.cuh"

namespace tck::sm90
{

// Run by one thread.
template <typename G>
__device__ void produce(typename G::Shared &shared, const typename G::Arguments &arguments)
{
    typename G::Ring::Position at;
    for_each_tile<G>(arguments, [&](Coordinates tile) {
        for (int slice = 0; slice < arguments.slices; slice++, at.advance()) {
            typename G::Stage &stage = shared.stages[at.stage];
            Mbarrier &full = shared.ring.acquire(at, sizeof stage);
            tma_load(stage.a, arguments.a, {tile.row, slice * G::tile_k, tile.matrix}, full);
            tma_load<G::cluster_blocks>(stage.b, arguments.b, {tile.column, slice * G::tile_k, tile.matrix},
                                        full);
        }
    });
    shared.ring.drain(at);
}

// A thread of each of three idle warps takes one.
template <typename G> __device__ void prefetch_maps(const typename G::Arguments &arguments)
{
    if constexpr (!G::template has<cp_async>) {
        if (threadIdx.x == 1 * warp_threads)
            prefetch_map(arguments.a);
        if (threadIdx.x == 2 * warp_threads)
            prefetch_map(arguments.b);
    }
    if (threadIdx.x == 3 * warp_threads)
        TileWriter<G>::output_of(arguments).prefetch();
}

// Run by a warpgroup. A thread must see its own copies land before it can fence them for wgmma, so it
// publishes each stage `lag` slices late.
template <typename G>
__device__ void produce_by_cp_async(typename G::Shared &shared, const typename G::Arguments &arguments)
{
    constexpr int lag = 2;
    static_assert(lag <= G::stages - 2, "the consumers free a stage only once the next is published");
    typename G::Ring::Position at, oldest;
    int unpublished = 0;
    for_each_tile<G>(arguments, [&](Coordinates tile) {
        for (int slice = 0; slice < arguments.slices; slice++, at.advance()) {
            typename G::Stage &stage = shared.stages[at.stage];
            shared.ring.wait_until_empty(at);
            copy_async<G::producer_threads>(stage.a, arguments.a, {tile.row, slice * G::tile_k, tile.matrix});
            copy_async<G::producer_threads>(stage.b, arguments.b,
                                            {tile.column, slice * G::tile_k, tile.matrix});
            commit_copies();
            if (unpublished < lag) {
                unpublished++;
                continue;
            }
            wait_for_copies<lag>();
            shared.ring.publish(oldest);
            oldest.advance();
        }
    });
    wait_for_copies<0>();
    for (; unpublished > 0; unpublished--, oldest.advance())
        shared.ring.publish(oldest);
}

// Where a warpgroup's part of a stage begins.
struct Part {
    int a_row, b_row, k;
};

// Starts the wgmmas of one part of a stage, as one group.
template <typename G, typename Sums>
__device__ void multiply(Sums &sums, const typename G::Stage &stage, Part from, int slice)
{
    wgmma_fence();
#pragma unroll
    for (int k = 0; k < G::part_k; k += G::step_k)
        wgmma<G::ATile::transposed, G::BTile::transposed>(
            typename G::In{}, sums, describe(stage.a, from.a_row, from.k + k),
            describe(stage.b, from.b_row, from.k + k), slice > 0 || k > 0);
    wgmma_commit();
}

// Each of the next three sums a warp's share of one tile, and moves `at` past its slices.
template <typename G>
__device__ void sum_tile(typename G::Sums &sums, typename G::Shared &shared, typename G::Ring::Position &at,
                         typename G::Ring::Position &previous, TileWriter<G> &writer,
                         const typename G::Arguments &arguments, int warp)
{
    int consumer = warp / warpgroup_warps;
    Part part = G::k_parts == 1 ? Part{consumer * wgmma_rows, 0, 0} : Part{0, 0, consumer * G::part_k};
    sums.pin();
#pragma unroll 1
    for (int slice = 0; slice < arguments.slices; slice++, previous = at, at.advance()) {
        shared.ring.wait_until_full(at);
        multiply<G>(sums, shared.stages[at.stage], part, slice);

        // This slice stays in flight, to keep the tensor cores busy; the one before is done with its stage.
        wgmma_wait<1>();
        if (slice > 0)
            shared.ring.release(previous);
        writer.store_a_piece(); // of the tile before
    }
    wgmma_wait<0>();
    sums.pin();
    shared.ring.release(previous);
}

// There are registers for 128 more columns, so a slice is summed in strips of that width. While one consumer
// adds a strip to its tile, the other has the tensor cores.
template <typename G>
__device__ void sum_tile_with_promotion(typename G::Sums &sums, typename G::Shared &shared,
                                        typename G::Ring::Position &at,
                                        const typename G::Arguments &arguments, int warp)
{
    constexpr int width = 128;
    Accumulator<width> strip{};
    sums = {};
    for (int slice = 0; slice < arguments.slices; slice++, at.advance()) {
        shared.ring.wait_until_full(at);
#pragma unroll
        for (int column = 0; column < G::tile_n; column += width) {
            strip.pin();
            multiply<G>(strip, shared.stages[at.stage], {warp / warpgroup_warps * wgmma_rows, column, 0}, 0);
            wgmma_wait<0>();
            strip.pin();
            if (column + width == G::tile_n)
                shared.ring.release(at);
#pragma unroll
            for (int i = 0; i < width / 2; i++)
                sums.values[column / 2 + i] = __fadd_rn(sums.values[column / 2 + i], strip.values[i]);
        }
    }
}

// A slice must be complete before the next one's fragments replace its own.
template <typename G>
__device__ void sum_tile_from_registers(typename G::Sums &sums, typename G::Shared &shared,
                                        typename G::Ring::Position &at,
                                        const typename G::Arguments &arguments, int warp)
{
    constexpr int steps = G::tile_k / G::step_k;
    for (int slice = 0; slice < arguments.slices; slice++, at.advance()) {
        typename G::Stage &stage = shared.stages[at.stage];
        shared.ring.wait_until_full(at);
        Fragment a[steps];
#pragma unroll
        for (int i = 0; i < steps; i++)
            a[i] = load_fragment(stage.a, warp * warp_rows, i * G::step_k);
        sums.pin();
        wgmma_fence();
#pragma unroll
        for (int i = 0; i < steps; i++)
            wgmma(typename G::In{}, sums, a[i], describe(stage.b, 0, i * G::step_k), slice > 0 || i > 0);
        wgmma_commit();
        wgmma_wait<0>();
        sums.pin();
        fence_async_proxy(); // ldmatrix's reads, before TMA's writes
        shared.ring.release(at);
    }
}

// `warp` counts the consumers' warps from 0.
template <typename G>
__device__ void consume(typename G::Shared &shared, const typename G::Arguments &arguments, int warp)
{
    typename G::Ring::Position at, previous;
    typename G::Sums sums{};
    const bool stores = G::k_parts == 1 || warp < G::storing_warps;
    TileWriter<G> writer(shared.epilogues[G::k_parts == 1 ? warp : warp % G::storing_warps], arguments);
    for_each_tile<G>(arguments, [&](Coordinates tile) {
        if constexpr (G::template has<promoted>)
            sum_tile_with_promotion<G>(sums, shared, at, arguments, warp);
        else if constexpr (G::template has<a_in_registers>)
            sum_tile_from_registers<G>(sums, shared, at, arguments, warp);
        else
            sum_tile<G>(sums, shared, at, previous, writer, arguments, warp);

        if constexpr (G::template has<split_k>) {
            int pair = warp % G::storing_warps;
            shared.handovers[pair].merge(sums, stores, 1 + pair); // barrier 0 is the whole block's
        }
        if (stores)
            writer.write(sums, {tile.row + warp * warp_rows, tile.column, tile.matrix});
    });
    if (stores)
        writer.finish();
}

template <typename G>
__global__ void __launch_bounds__(G::threads, 1) gemm(const __grid_constant__ typename G::Arguments arguments)
{
    auto &shared = dynamic_shared<typename G::Shared>();

    prefetch_maps<G>(arguments);
    if (threadIdx.x == 0)
        shared.ring.init(G::consumer_warps, G::producer_threads);
    sync_new_barriers<G::cluster_blocks>(); // no thread of any block may touch a barrier before that

    int warp = warp_id();
    if (warp < warpgroup_warps) {
        shrink_registers<G::producer_registers>();
        if constexpr (G::template has<cp_async>)
            produce_by_cp_async<G>(shared, arguments);
        else if (threadIdx.x == 0)
            produce<G>(shared, arguments);
    } else {
        grow_registers<G::consumer_registers>();
        consume<G>(shared, arguments, warp - warpgroup_warps);
    }
}

template <typename G> constexpr tck_row gemm_row(const char *name)
{
    tck_row row = {describe_gemm<G>(name), nullptr, G::Arguments::batched,
                   G::template has<swizzle_64 | swizzle_32 | cp_async | a_in_registers | split_k>};
    if constexpr (G::template has<swiglu>) {
        row.variant.operation = "swiglu";
        row.launch = launch_gemm<G, gemm<G>, describe_swiglu<G>>;
    } else {
        row.launch = launch_gemm<G, gemm<G>>;
    }
    if (G::template has<promoted>)
        row.variant.promotion_k = G::tile_k;
    else if (G::In::type == TCK_E4M3 || G::In::type == TCK_E5M2)
        row.variant.accumulation = TCK_ACCUMULATE_FAST;
    if (G::template has<split_k>)
        row.variant.split_k = G::part_k;
    return row;
}

} // namespace tck::sm90
