// D = A B on Hopper, for K-major A and B.
//
// The grid is persistent: each block computes one 128 x N tile of D after another. Its first warpgroup loads
// slices of A and B into a ring of stages; the other two each multiply 64 rows and store them, while the
// loads for the next tile are already under way. The blocks of a cluster take tiles one above the other, and
// share the loads of B. TMA fills whatever lies outside A or B with zeros, so ragged edges need no code.
#pragma once

#include "kernels/common/gemm_launch.cuh"
#include "kernels/common/pipeline.cuh"
#include "kernels/sm90/epilogue.cuh"

namespace tck::sm90
{

template <typename InputType, typename OutputType, int TileN, int Stages, int ClusterBlocks> struct Gemm {
    using In = InputType;
    using Out = OutputType;
    static constexpr int compute_capability = 90;

    static constexpr int consumers = 2, consumer_warps = consumers * warpgroup_warps;
    static constexpr int threads = (1 + consumers) * warpgroup_threads;
    static constexpr int producer_registers = 40, consumer_registers = 232;
    static_assert(producer_registers + consumers * consumer_registers <=
                      65536 / threads / 8 * 8 * (1 + consumers),
                  "the warpgroups can only share out the registers that the block starts with");

    using ATile = SwizzledTile<In, consumers * wgmma_rows, 128>;
    using BTile = SwizzledTile<In, TileN, 128>;
    static constexpr int tile_m = ATile::rows, tile_n = BTile::rows, tile_k = ATile::columns;
    static constexpr tck_box a_box = ATile::box(), b_box = BTile::template box<ClusterBlocks>(),
                             d_box = Epilogue<Out>::Piece::box();
    static constexpr int stages = Stages, cluster_blocks = ClusterBlocks;
    using Ring = Pipeline<Stages, ClusterBlocks>;

    struct Stage {
        ATile a;
        BTile b;
    };

    struct Shared {
        Stage stages[Stages];
        Epilogue<Out> epilogues[consumer_warps];
        Ring ring;
    };

    using Arguments = GemmArguments<Out, ClusterBlocks * tile_m, tile_n>;
};

// Run by one thread.
template <typename G>
__device__ void produce(typename G::Shared &shared, const typename G::Arguments &arguments)
{
    typename G::Ring::Position at;
    for_each_tile<G>(arguments, [&](Coordinates tile) {
        for (int slice = 0; slice < arguments.slices; slice++, at.advance()) {
            typename G::Stage &stage = shared.stages[at.stage];
            Mbarrier &full = shared.ring.acquire(at, sizeof stage);
            tma_load(stage.a, arguments.a, {tile.row, slice * G::tile_k}, full);
            tma_load<G::cluster_blocks>(stage.b, arguments.b, {tile.column, slice * G::tile_k}, full);
        }
    });
}

// Starts the wgmmas of one stage, as one group, for the 64 rows of A from `row` on.
template <typename G>
__device__ void multiply(Accumulator<G::tile_n> &sums, const typename G::Stage &stage, int row, int slice)
{
    constexpr int step = wgmma_k_bytes / sizeof(typename G::In);
    wgmma_fence();
#pragma unroll
    for (int k = 0; k < G::tile_k; k += step)
        wgmma(typename G::In{}, sums, describe(stage.a, row, k), describe(stage.b, 0, k), slice > 0 || k > 0);
    wgmma_commit();
}

// `warp` counts the consumers' warps from 0.
template <typename G>
__device__ void consume(typename G::Shared &shared, const typename G::Arguments &arguments, int warp)
{
    typename G::Ring::Position at, previous;
    Accumulator<G::tile_n> sums{};
    for_each_tile<G>(arguments, [&](Coordinates tile) {
        sums.pin();
        for (int slice = 0; slice < arguments.slices; slice++, previous = at, at.advance()) {
            shared.ring.wait_until_full(at);
            multiply<G>(sums, shared.stages[at.stage], warp / warpgroup_warps * wgmma_rows, slice);

            // This slice stays in flight, to keep the tensor cores busy; the one before is done with its
            // stage.
            wgmma_wait<1>();
            if (slice > 0)
                shared.ring.release(previous);
        }
        wgmma_wait<0>();
        sums.pin();
        shared.ring.release(previous);
        shared.epilogues[warp].store_sums(sums, arguments.d, {tile.row + warp * warp_rows, tile.column});
    });
    shared.epilogues[warp].finish();
}

template <typename G>
__global__ void __launch_bounds__(G::threads, 1) gemm(const __grid_constant__ typename G::Arguments arguments)
{
    auto &shared = dynamic_shared<typename G::Shared>();

    if (threadIdx.x == 0)
        shared.ring.init(G::consumer_warps);
    sync_cluster<G::cluster_blocks>(); // no thread of any block may touch a barrier before that

    int warp = warp_id();
    if (warp < warpgroup_warps) {
        shrink_registers<G::producer_registers>();
        if (threadIdx.x == 0)
            produce<G>(shared, arguments);
    } else {
        grow_registers<G::consumer_registers>();
        consume<G>(shared, arguments, warp - warpgroup_warps);
    }

    // A block must outlive the other blocks' arrivals at its barriers.
    if constexpr (G::cluster_blocks > 1) {
        __syncwarp();
        sync_cluster<G::cluster_blocks>();
    }
}

template <typename G> constexpr tck_row gemm_row(const char *name)
{
    return {describe_gemm<G>(name), launch_gemm<G, gemm<G>>};
}

} // namespace tck::sm90
