// D = alpha A B on Blackwell, with or without block scales, and SwiGLU of it.
//
// The grid is persistent: each block computes one tile of D after another. One thread loads slices of A and B
// into a ring of stages. Another issues the MMAs, which sum a tile in tensor memory. Four warps store the
// tile before it, from a second accumulator. A pair of blocks takes two tiles one above the other: each holds
// half of B, and the leader's MMAs serve both. TMA fills whatever lies outside A or B with zeros, so ragged
// edges need no code.
#pragma once

#include "kernels/sm100/gemm_layout.cuh"

namespace tck::sm100
{

template <typename G>
__device__ void load_stage(typename G::Stage &stage, const typename G::Arguments &arguments, Coordinates tile,
                           int slice, Mbarrier &full)
{
    constexpr int blocks = G::mma_blocks;
    const auto same_a = G::Blocks::with_same_a();
    const auto same_b = G::Blocks::with_same_b();
    const int k = slice * G::ATile::columns, b_row = tile.column + G::Blocks::part_of_b() * G::b_rows;
    load_band<blocks>(stage.a_tile, arguments.a, {tile.row, k, tile.matrix}, full, same_a);
    load_band<blocks>(stage.b_tile, arguments.b, {b_row, k, tile.matrix}, full, same_b);
    if constexpr (G::scaled) {
        stage.a_scales.template load<blocks>(arguments.a_scales, tile.row, slice, tile.matrix, full, same_a);
        stage.b_scales.template load<blocks>(arguments.b_scales, tile.column, slice, tile.matrix, full,
                                             same_b);
    }
}

// Run by one thread of each block.
template <typename G>
__device__ void load_tiles(typename G::Shared &shared, const typename G::Arguments &arguments)
{
    typename G::Operands::Position at;
    for_each_tile<G>(arguments, [&](Coordinates tile) {
#pragma unroll 1
        for (int slice = 0; slice < arguments.slices; slice++, at.advance())
            load_stage<G>(shared.stages[at.stage], arguments, tile, slice,
                          shared.operands.acquire(at, G::stage_bytes));
    });
    shared.operands.drain(at);
}

// Starts the MMAs of one stage. Those on one accumulator run in order. `scales` is the stage's room for them,
// and `column` the tile's first.
template <typename G>
__device__ void multiply(TmemAddress sums, const typename G::Stage &stage, TmemAddress scales, int column,
                         int slice)
{
    using In = typename G::In;
    constexpr int blocks = G::mma_blocks, m = blocks * G::tile_m, n = G::tile_n;
    constexpr bool transpose_a = G::ATile::transposed, transpose_b = G::BTile::transposed;
    if constexpr (G::scaled)
        stage.template copy_scales<blocks>(scales);
#pragma unroll
    for (int k = 0; k < G::ATile::columns; k += G::step_columns) {
        const uint64_t a = describe(stage.a_tile, k), b = describe(stage.b_tile, k);
        const bool accumulate = slice > 0 || k > 0;
        if constexpr (G::scaled)
            scaled_mma<blocks, G::scale_type>(
                In{}, sums, a, b, stage.find_scales(scales, k * In::packing / G::scale_block, column),
                operand_fields<In, m, n, transpose_a, transpose_b>, accumulate);
        else
            mma<blocks>(In{}, sums, a, b,
                        instruction_descriptor<In, typename G::Sum, m, n, transpose_a, transpose_b>,
                        accumulate);
    }
}

// Run by one thread of each leader. It never waits for an MMA: commits tell those who need to know.
template <typename G>
__device__ void multiply_tiles(typename G::Shared &shared, const typename G::Arguments &arguments)
{
    const TmemAddress tmem = shared.tmem;
    typename G::Operands::Position from;
    typename G::Sums::Position to;
    for_each_tile<G>(arguments, [&](Coordinates tile) {
        shared.sums.acquire(to);
#pragma unroll 1
        for (int slice = 0; slice < arguments.slices; slice++, from.advance()) {
            shared.operands.wait_until_full(from);
            multiply<G>(G::accumulator(tmem, to), shared.stages[from.stage], G::scales(tmem, from),
                        tile.column, slice);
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
    typename G::Ending epilogue(shared.ending, warp, arguments.alpha);
    typename G::Sums::Position at;
    for_each_tile<G>(arguments, [&](Coordinates tile) {
        shared.sums.wait_until_full(at);
        const TmemAddress sums = G::accumulator(shared.tmem, at);
        if (arguments.d.data)
            epilogue.store_product(sums, arguments.d, tile);
        if constexpr (G::template has<swiglu>)
            epilogue.store_swiglu(sums, arguments.c, tile);
        shared.sums.release(at);
        at.advance();
    });
    epilogue.finish();
}

template <typename G>
__global__ void __launch_bounds__(G::threads, 1) gemm(const __grid_constant__ typename G::Arguments arguments)
{
    auto &shared = dynamic_shared<typename G::Shared>();
    int warp = warp_id();

    if constexpr (G::mma_blocks > 1)
        sync_cluster<G::cluster_blocks>(); // a pair allocates together, so both blocks must have started
    if (warp == G::mma_warp) {
        allocate_tmem<G::mma_blocks, G::allocated_columns>(shared.tmem);
    } else if (threadIdx.x == 0) {
        shared.sums.init(G::storing_warps);
        shared.operands.init();
    }
    sync_with_tensor_cores<G::cluster_blocks>(); // no thread may touch a barrier or `tmem` before that

    if (warp < G::storing_warps) {
        store_tiles<G>(shared, arguments, warp);
    } else if (warp == G::loading_warp) {
        if (elect_one())
            load_tiles<G>(shared, arguments);
    } else if (is_leader<G::mma_blocks>() && elect_one()) {
        multiply_tiles<G>(shared, arguments);
    }

    // After this, no block has a load from tensor memory or an arrival at another's barriers to make.
    sync_with_tensor_cores<G::cluster_blocks>();
    if (warp == G::mma_warp)
        free_tmem<G::mma_blocks, G::allocated_columns>(shared.tmem);
}

template <typename G>
tck_status describe_arguments(typename G::Arguments &arguments, const tck_work &work, tck_error *error)
{
    tck_status status = describe_swiglu<G>(arguments, work, error);
    if constexpr (G::scaled) {
        const tck_gemm_problem &gemm = work.gemm;
        if (status == TCK_OK)
            status = G::Scales::A::describe(arguments.a_scales, gemm.a_scales, gemm.m, gemm, error);
        if (status == TCK_OK)
            status = G::Scales::B::describe(arguments.b_scales, gemm.b_scales, gemm.n, gemm, error);
    }
    return status;
}

template <typename G> constexpr tck_row gemm_row(const char *name)
{
    tck_variant variant = describe_gemm<G>(name);
    variant.operation = G::template has<swiglu> ? "swiglu" : "gemm";
    variant.accumulation = G::template has<f16_sums> ? TCK_ACCUMULATE_F16 : TCK_ACCUMULATE_PRECISE;
    variant.scale_type = G::scale_type;
    variant.mma_blocks = G::mma_blocks;
    variant.takes_alpha = G::Out::type != TCK_S32;
    return {variant, launch_gemm<G, gemm<G>, describe_arguments<G>>, G::Arguments::batched, false};
}

} // namespace tck::sm100
