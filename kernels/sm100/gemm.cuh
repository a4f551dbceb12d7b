// D = A B on Blackwell, for K-major A and B.
//
// The grid is persistent: each block computes one 128 x N tile of D after another. One thread loads slices of
// A and B into a ring of stages. Another issues the MMAs, which sum a tile in tensor memory. Four warps store
// the tile before it, from a second accumulator. A pair of blocks takes two tiles one above the other: each
// loads half of B, and the leader's MMAs serve both. TMA fills whatever lies outside A or B with zeros, so
// ragged edges need no code.
#pragma once

#include "kernels/common/gemm_launch.cuh"
#include "kernels/sm100/epilogue.cuh"
#include "kernels/sm100/rings.cuh"

namespace tck::sm100
{

template <typename InputType, typename OutputType, int TileN, int Blocks> struct Gemm {
    using In = InputType;
    using Out = OutputType;
    static constexpr int compute_capability = 100, cluster_blocks = Blocks;

    // The storing warps come first, so that warp w has quarter w of tensor memory.
    static constexpr int storing_warps = tmem_quarters, loading_warp = storing_warps,
                         mma_warp = loading_warp + 1;
    static constexpr int threads = (mma_warp + 1) * warp_threads;

    using ATile = SwizzledTile<In, tmem_lanes, 128>;
    using BTile = SwizzledTile<In, TileN / Blocks, 128>;
    static constexpr int tile_m = ATile::rows, tile_n = TileN, tile_k = ATile::columns;
    static constexpr tck_box a_box = ATile::box(), b_box = BTile::box(), d_box = Epilogue<Out>::Piece::box();

    struct Stage {
        ATile a;
        BTile b;
    };

    // Stages get the shared memory that the epilogues leave, less one unit of alignment for the barriers.
    static constexpr int stages =
        (most_shared_bytes - storing_warps * sizeof(Epilogue<Out>) - alignof(Stage)) / sizeof(Stage);
    static constexpr int accumulators = 2, accumulator_columns = accumulators * tile_n;
    using Operands = OperandRing<stages, Blocks>;
    using Sums = AccumulatorRing<accumulators, Blocks>;

    struct Shared {
        Stage stages[Gemm::stages];
        Epilogue<Out> epilogues[storing_warps];
        Operands operands;
        Sums sums;
        TmemAddress tmem;

        __device__ TmemAddress accumulator(typename Sums::Position at) const
        {
            return tmem.at(0, at.stage * tile_n);
        }
    };

    using Arguments = GemmArguments<Out, Blocks * tile_m, tile_n>;
};

// Run by one thread of each block.
template <typename G>
__device__ void load_tiles(typename G::Shared &shared, const typename G::Arguments &arguments)
{
    constexpr int blocks = G::cluster_blocks;
    int share_of_b = blocks == 1 ? 0 : cluster_rank() * G::BTile::rows;
    typename G::Operands::Position at;
    for_each_tile<G>(arguments, [&](Coordinates tile) {
        for (int slice = 0; slice < arguments.slices; slice++, at.advance()) {
            typename G::Stage &stage = shared.stages[at.stage];
            Mbarrier &full = shared.operands.acquire(at, sizeof stage);
            load_for_leader<blocks>(stage.a, arguments.a, {tile.row, slice * G::tile_k}, full);
            load_for_leader<blocks>(stage.b, arguments.b, {tile.column + share_of_b, slice * G::tile_k},
                                    full);
        }
    });
    shared.operands.drain(at);
}

// Starts the MMAs of one stage. Those on one accumulator run in order.
template <typename G> __device__ void multiply(TmemAddress sums, const typename G::Stage &stage, int slice)
{
    constexpr int step = mma_k_bytes / sizeof(typename G::In);
#pragma unroll
    for (int k = 0; k < G::tile_k; k += step)
        mma<G::cluster_blocks, G::tile_n>(typename G::In{}, sums, describe(stage.a, k), describe(stage.b, k),
                                          slice > 0 || k > 0);
}

// Run by one thread of the leader. It never waits for an MMA: commits tell those who need to know.
template <typename G>
__device__ void multiply_tiles(typename G::Shared &shared, const typename G::Arguments &arguments)
{
    typename G::Operands::Position from;
    typename G::Sums::Position to;
    for_each_tile<G>(arguments, [&](Coordinates) {
        shared.sums.acquire(to);
        TmemAddress sums = shared.accumulator(to);
        for (int slice = 0; slice < arguments.slices; slice++, from.advance()) {
            shared.operands.wait_until_full(from);
            multiply<G>(sums, shared.stages[from.stage], slice);
            shared.operands.release(from);
        }
        shared.sums.publish(to);
        to.advance();
    });
}

// Run by each storing warp.
template <typename G>
__device__ void store_tiles(typename G::Shared &shared, const typename G::Arguments &arguments, int warp)
{
    int row = warp * warp_threads;
    typename G::Sums::Position at;
    for_each_tile<G>(arguments, [&](Coordinates tile) {
        shared.sums.wait_until_full(at);
        shared.epilogues[warp].template store_sums<G::tile_n>(shared.accumulator(at).at(row, 0), arguments.d,
                                                              {tile.row + row, tile.column});
        shared.sums.release(at);
        at.advance();
    });
    shared.epilogues[warp].finish();
}

// Waits for every thread of the cluster, and orders their use of tensor memory too.
template <int Blocks> __device__ void sync_with_tensor_cores()
{
    fence_before_sync();
    __syncwarp();
    sync_cluster<Blocks>();
    fence_after_sync();
}

template <typename G>
__global__ void __launch_bounds__(G::threads, 1) gemm(const __grid_constant__ typename G::Arguments arguments)
{
    constexpr int blocks = G::cluster_blocks;
    auto &shared = dynamic_shared<typename G::Shared>();
    int warp = warp_id();

    if constexpr (blocks > 1)
        sync_cluster<blocks>(); // a pair allocates together, so both blocks must have started
    if (warp == G::mma_warp) {
        allocate_tmem<blocks, G::accumulator_columns>(shared.tmem);
    } else if (threadIdx.x == 0) {
        shared.sums.init(G::storing_warps);
        shared.operands.init();
    }
    sync_with_tensor_cores<blocks>(); // no thread of any block may touch a barrier or `tmem` before that

    if (warp < G::storing_warps) {
        store_tiles<G>(shared, arguments, warp);
    } else if (warp == G::loading_warp) {
        if (elect_one())
            load_tiles<G>(shared, arguments);
    } else if (is_leader<blocks>() && elect_one()) {
        multiply_tiles<G>(shared, arguments);
    }

    // After this, neither block has a load from tensor memory or an arrival at the other's barriers to make.
    sync_with_tensor_cores<blocks>();
    if (warp == G::mma_warp)
        free_tmem<blocks, G::accumulator_columns>(shared.tmem);
}

template <typename G> constexpr tck_row gemm_row(const char *name)
{
    return {describe_gemm<G>(name), launch_gemm<G, gemm<G>>, G::Arguments::batched, false};
}

} // namespace tck::sm100
