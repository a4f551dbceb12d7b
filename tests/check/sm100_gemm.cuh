// A persistent, warp-specialised GEMM on one block or a pair. Warp 0 loads slices of A and B into a ring of
// stages, warp 1 multiplies them into one of two accumulators, and warps 2-5 store the other through TMA.
#pragma once

#include "kernels/common/pipeline.cuh"
#include "tests/check/sm100_host.cuh"

namespace gemm
{

// The slices of a tile are no multiple of the stages, and the third tile reuses the first one's buffers.
constexpr int tile_m = tmem_lanes, tile_n = 32, tile_k = 64, tiles = 3, slices = 5, stages = 4;
constexpr int accumulators = 2, output_buffers = 2;
constexpr int loading_warp = 0, mma_warp = 1, first_storing_warp = 2, storing_warps = tmem_quarters;
constexpr int storing_threads = storing_warps * warp_threads, storing_barrier = 1;
constexpr int threads = first_storing_warp * warp_threads + storing_threads;
constexpr int row_bytes = 128, a_bytes = tile_m * row_bytes, b_bytes = tile_n * row_bytes;

struct Shared {
    unsigned char operands[stages][a_bytes + b_bytes];
    unsigned char outputs[output_buffers][tile_m * row_bytes];
    unsigned char slack[row_bytes]; // for the mutant that moves the outputs
    Mbarrier full[stages], empty[stages], summed[accumulators], drained[accumulators];
    TmemAddress tmem, more_tmem;
};

struct Arguments {
    CUtensorMap a, b, d;
    Trial trial;
};

// As in a grouped GEMM, a tile may have no K at all.
__host__ __device__ inline int slices_of(Trial trial, int tile)
{
    bool is_empty = (tile == 1 && trial.about(empty_tile_advances_one_role, empty_tile_not_zeroed)) ||
                    (tile == 2 && trial.about(empty_tile_keeps_earlier_sums));
    return is_empty ? 0 : slices;
}

__device__ inline uint32_t stage_address(Trial trial, int stage)
{
    int stride = sizeof(Shared::operands[0]) + (trial.has(stage_stride_off_by_64) ? 64 : 0);
    return shared_address(dynamic_shared<Shared>().operands) + stage * stride;
}

template <int Blocks> ROLE void initialise_barriers(Trial trial)
{
    Shared &shared = dynamic_shared<Shared>();
    for (int stage = 0; stage < stages; stage++) {
        shared.full[stage].init(trial.has(full_counts_both_copies) ? 2 : 1);
        shared.empty[stage].init(1);
    }
    int readers = storing_warps * (trial.has(pair_counts_own_readers) ? 1 : Blocks);
    readers += trial.has(one_reader_too_many) - trial.has(one_reader_too_few);
    for (int i = 0; i < accumulators; i++) {
        shared.summed[i].init(1);
        shared.drained[i].init(readers); // blames: one_reader_too_few pair_counts_own_readers
    }
    if (trial.has(init_without_proxy_fence))
        asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    else
        fence_async_proxy();
}

template <int Blocks> ROLE void expect_slice(Trial trial, Mbarrier &full)
{
    int bytes = Blocks * a_bytes + b_bytes;
    if (trial.has(expects_only_a))
        bytes = a_bytes;
    if (trial.has(expects_double))
        bytes *= 2;
    if (trial.has(pair_expects_one_block))
        bytes /= 2;
    if (trial.has(pair_expects_b_twice))
        bytes += b_bytes;

    if (trial.has(expects_without_arriving))
        expect_bytes(full, bytes);
    else
        full.arrive_expecting(bytes); // blames: expects_only_a pair_expects_one_block
}

// By one thread of each block. In a pair, each loads its own rows of A and half of B.
template <int Blocks> ROLE void load_tiles(const Arguments &arguments)
{
    Shared &shared = dynamic_shared<Shared>();
    Trial trial = arguments.trial;
    int rank = cluster_rank();
    RingPosition<stages> at = {0, trial.has(loader_parity_inverted)};
    for (int tile = 0; tile < tiles; tile++) {
        for (int slice = 0; slice < slices_of(trial, tile); slice++, at.advance()) {
            // blames: loader_parity_inverted pair_release_not_multicast
            shared.empty[at.stage].wait<Blocks>(at.previous_parity());
            if (rank == leader_rank)
                expect_slice<Blocks>(trial, shared.full[at.stage]);
            uint32_t a = stage_address(trial, at.stage), b = a + a_bytes;
            Coordinates a_from = {rank * tile_m, slice * tile_k};
            Coordinates b_from = {tile * tile_n + rank * tile_n / Blocks, slice * tile_k};
            // blames: stage_stride_off_by_64 tmem_address_in_stage pair_no_cluster_sync_after_init
            load_box<Blocks>(a, arguments.a, a_from, shared.full[at.stage]);
            load_box<Blocks>(b, arguments.b, b_from, shared.full[at.stage]);
        }
    }
    for (int stage = 0; stage < stages; stage++, at.advance()) // a block outlives the commits sent to it
        shared.empty[at.stage].wait<Blocks>(at.previous_parity());
}

// By one thread of the leader: starts the MMAs of a stage, and has it released after them.
template <int Blocks, bool MixesGroups>
ROLE void multiply_slice(Trial trial, TmemAddress sums, int stage, bool accumulate)
{
    Mbarrier &empty = dynamic_shared<Shared>().empty[stage];
    Shape shape = {trial.has(pair_shape_on_one_block) ? 2u * tile_m : Blocks * tile_m, tile_n};
    if (trial.has(stage_committed_before_mmas))
        commit<Blocks>(empty); // blames: stage_committed_before_mmas
    for (int k = 0; k < row_bytes; k += mma_k_bytes) {
        uint32_t start = stage_address(trial, stage) + k;
        uint64_t a = Layout().at(start), b = Layout().at(start + a_bytes);
        if (MixesGroups && k > 0)
            multiply<1>(sums, a, b, {tile_m, tile_n}, true); // blames: pair_mixes_cta_groups
        else
            // blames: no_wait_for_stage no_wait_for_accumulator first_mma_accumulates too_few_columns
            // blames: nothing_allocated pair_shape_on_one_block mma_by_every_lane no_fence_after_drained
            multiply<Blocks>(sums, a, b, shape, accumulate || k > 0);
    }
    if (trial.has(stage_released_by_plain_arrive))
        empty.arrive(); // blames: stage_released_by_plain_arrive
    else if (trial.has(pair_release_not_multicast))
        commit_to<Blocks>(empty, 1 << leader_rank);
    else if (!trial.has(stage_committed_before_mmas))
        commit<Blocks>(empty);
}

// By a whole warp of the leader.
template <int Blocks, bool MixesGroups> ROLE void multiply_tiles(Trial trial, TmemAddress tmem)
{
    Shared &shared = dynamic_shared<Shared>();
    RingPosition<stages> from = {0, trial.has(mma_parity_inverted)};
    RingPosition<accumulators> to;
    for (int tile = 0; tile < tiles; tile++, to.advance()) {
        if (!trial.has(no_wait_for_accumulator))
            shared.drained[to.stage].wait<Blocks>(to.previous_parity()); // blames: one_reader_too_many
        if (!trial.has(no_fence_after_drained))
            fence_after_sync();
        if (trial.has(parity_restarts_with_tile))
            from.parity = 0;
        if (trial.has(empty_tile_advances_one_role) && slices_of(trial, tile) == 0)
            from.parity ^= 1;

        for (int slice = 0; slice < slices_of(trial, tile); slice++, from.advance()) {
            if (!trial.has(no_wait_for_stage))
                // blames: mma_parity_inverted parity_restarts_with_tile empty_tile_advances_one_role
                // blames: full_counts_both_copies expects_without_arriving expects_double
                // blames: pair_expects_b_twice
                shared.full[from.stage].wait<Blocks>(from.parity);
            bool accumulate = slice > 0 || trial.has(first_mma_accumulates);
            if (elect_one() || trial.has(mma_by_every_lane))
                multiply_slice<Blocks, MixesGroups>(trial, tmem.at(0, to.stage * tile_n), from.stage,
                                                    accumulate);
            __syncwarp();
        }
        if (elect_one() || trial.has(commit_by_every_lane))
            commit<Blocks>(shared.summed[to.stage]); // blames: commit_by_every_lane
        __syncwarp();
    }
}

// By a whole warp.
template <int Blocks> ROLE void release_accumulator(Trial trial, Mbarrier &drained)
{
    if (!trial.has(no_fence_before_drained))
        fence_before_sync();
    __syncwarp();
    if (lane_id() != 0 && !trial.has(every_lane_arrives))
        return;
    if (Blocks == 1)
        drained.arrive(); // blames: every_lane_arrives accumulator_released_before_load_wait
    else if (trial.has(pair_arrives_with_block_scope))
        arrive_unscoped(drained, leader_rank); // blames: pair_arrives_with_block_scope
    else
        drained.arrive_in_block(leader_rank);
}

// By all the storing warps, each lane with one row of the tile.
ROLE void store_tile(const Arguments &arguments, int tile, RowSegment sums)
{
    Trial trial = arguments.trial;
    bool issues = threadIdx.x == first_storing_warp * warp_threads;
    unsigned char *buffer = dynamic_shared<Shared>().outputs[tile % output_buffers];
    if (trial.has(output_off_swizzle_period))
        buffer += row_bytes;

    if (issues && trial.has(store_wait_too_deep))
        tma_wait_for_reads<output_buffers>();
    else if (issues)
        tma_wait_for_reads<output_buffers - 1>();
    if (!trial.has(store_wait_not_shared))
        sync_threads(storing_barrier, storing_threads);

    int row = own_lanes() + lane_id();
    float4 *chunks = reinterpret_cast<float4 *>(buffer + row * row_bytes);
#pragma unroll
    for (int chunk = 0; chunk < row_bytes / 16; chunk++)
        // blames: store_wait_too_deep store_wait_not_shared store_not_committed
        chunks[chunk ^ row % 8] = four_from(sums, 4 * chunk);
    if (!trial.has(output_unfenced) && !trial.has(output_fenced_after_barrier) &&
        (issues || !trial.has(output_fenced_by_issuer_alone)))
        fence_async_proxy();
    bool miscounts = trial.has(named_barrier_counts_differ) && own_lanes() == 0;
    // blames: named_barrier_counts_differ
    sync_threads(storing_barrier, miscounts ? threads : storing_threads);
    if (trial.has(output_fenced_after_barrier))
        fence_async_proxy(); // the issuer's is still on the path from every write to the store

    if (!issues)
        return;
    // blames: output_unfenced output_fenced_by_issuer_alone
    // blames: output_off_swizzle_period exit_with_store_unread
    store_box(buffer, arguments.d, {cluster_rank() * tile_m, tile * tile_n});
    if (!trial.has(store_not_committed))
        tma_commit_stores();
    if (tile == tiles - 1 && !trial.has(exit_with_store_unread))
        tma_wait_for_reads<0>();
}

template <int Blocks> ROLE void store_tiles(const Arguments &arguments, TmemAddress tmem)
{
    Shared &shared = dynamic_shared<Shared>();
    Trial trial = arguments.trial;
    int lanes = trial.has(lanes_counted_from_first_storing_warp)
                    ? (warp_id() - first_storing_warp) * warp_threads
                : trial.has(lane_bits_left_zero) ? 0
                                                 : own_lanes();
    if (trial.has(lanes_numbered_through_pair))
        lanes += cluster_rank() * tmem_lanes;
    RingPosition<accumulators> at;
    for (int tile = 0; tile < tiles; tile++, at.advance()) {
        if (!trial.has(no_wait_for_sums))
            // blames: sums_parity_never_flips no_sync_after_init
            shared.summed[at.stage].wait<Blocks>(trial.has(sums_parity_never_flips) ? 0 : at.parity);
        if (!trial.has(no_fence_after_summed))
            fence_after_sync();

        RowSegment sums = {};
        bool has_sums = slices_of(trial, tile) > 0 || trial.has(empty_tile_not_zeroed) ||
                        trial.has(empty_tile_keeps_earlier_sums);
        if (has_sums && (lane_id() == 0 || !trial.has(tmem_load_by_one_lane)))
            // blames: lanes_counted_from_first_storing_warp lane_bits_left_zero tmem_load_by_one_lane
            // blames: lanes_numbered_through_pair
            // blames: no_wait_for_sums empty_tile_not_zeroed no_fence_after_summed no_fence_before_drained
            sums = start_load(tmem.at(lanes, at.stage * tile_n));
        if (!trial.has(accumulator_released_before_load_wait))
            wait_for_loads();
        release_accumulator<Blocks>(trial, shared.drained[at.stage]);
        wait_for_loads();
        store_tile(arguments, tile, sums);
    }
}

__device__ inline int columns_of(Trial trial)
{
    return trial.has(allocates_96_columns) ? 96
           : trial.has(allocates_past_512) ? tmem_columns
           : trial.has(too_few_columns)    ? tile_n
                                           : accumulators * tile_n;
}

// By a whole warp of each block.
template <int Blocks> ROLE void allocate_accumulators(Trial trial, TmemAddress &result)
{
    if (trial.has(nothing_allocated)) {
        if (lane_id() == 0)
            result = {0};
        return;
    }
    if (trial.has(allocates_after_relinquish))
        relinquish<Blocks>();
    if (lane_id() == 0 || !trial.has(allocation_by_one_lane))
        // blames: allocates_96_columns allocates_after_relinquish allocation_by_one_lane tmem_not_freed
        // blames: pair_allocates_unsynchronised
        allocate<Blocks>(shared_address(&result), columns_of(trial));
    if (trial.has(allocates_past_512))
        // blames: allocates_past_512
        allocate<Blocks>(shared_address(&dynamic_shared<Shared>().more_tmem), 32);
    if (!trial.has(permit_not_relinquished))
        relinquish<Blocks>();
}

// ptxas refuses a kernel that has both cta_groups, so that mutant is a kernel of its own.
template <int Blocks, bool MixesGroups = false>
__global__ void __launch_bounds__(threads) kernel(const __grid_constant__ Arguments arguments)
{
    Shared &shared = dynamic_shared<Shared>();
    Trial trial = arguments.trial;
    int warp = warp_id();
    TmemAddress &slot =
        trial.has(tmem_address_in_stage) ? *reinterpret_cast<TmemAddress *>(shared.operands) : shared.tmem;

    if (Blocks > 1 && !trial.has(pair_allocates_unsynchronised))
        sync_cluster<Blocks>(); // a pair allocates together, so both blocks must have started
    if (warp == mma_warp)
        allocate_accumulators<Blocks>(trial, slot);
    if (trial.about(no_sync_after_init, pair_no_cluster_sync_after_init))
        sync_all<Blocks>();
    if (threadIdx.x == 0)
        initialise_barriers<Blocks>(trial);
    if (trial.has(pair_no_cluster_sync_after_init))
        sync_all<1>();
    else if (!trial.has(no_sync_after_init))
        sync_all<Blocks>();
    TmemAddress tmem = slot;

    if (warp >= first_storing_warp)
        store_tiles<Blocks>(arguments, tmem);
    else if (warp == mma_warp && cluster_rank() == leader_rank)
        multiply_tiles<Blocks, MixesGroups>(trial, tmem);
    else if (warp == loading_warp && elect_one())
        load_tiles<Blocks>(arguments);

    if (trial.has(pair_frees_unsynchronised))
        sync_all<1>();
    else if (!trial.has(frees_without_joining))
        sync_all<Blocks>();
    if (warp == mma_warp && !trial.has(tmem_not_freed))
        // blames: frees_without_joining pair_frees_unsynchronised
        deallocate<Blocks>(tmem, columns_of(trial));
}

template <int Blocks> bool is_right(Trial trial)
{
    Input a(1, Blocks * tile_m, slices * tile_k), b(2, tiles * tile_n, slices * tile_k);
    Matrix<float> d(a.rows, b.rows);
    constexpr CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_128B;
    launch<Shared>(trial.has(pair_mixes_cta_groups) ? kernel<2, true> : kernel<Blocks>, Blocks, threads,
                   Arguments{a.map(tile_m, tile_k, swizzle), b.map(tile_n / Blocks, tile_k, swizzle),
                             d.map(CU_TENSOR_MAP_DATA_TYPE_FLOAT32, tile_m, tile_n, swizzle), trial});
    return d.equals([&](int m, int n) { return dot(a, m, b, n, slices_of(trial, n / tile_n) * tile_k); });
}

} // namespace gemm
