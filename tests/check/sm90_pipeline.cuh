// A persistent, warp-specialised bf16 GEMM. One thread fills a ring of stages by TMA; two warpgroups multiply
// 128 x 64 tiles and store them by TMA. In a cluster, each of two blocks loads half of B for both.
#pragma once

#include "tests/check/sm90_problem.cuh"

namespace pipeline
{

// Five trips leave the second tile in the middle of the ring, on the other parity.
constexpr int stages = 4, trips = 5, tile_m = 128, consumer_warps = 8;
constexpr int a_bytes = tile_m * row_bytes, b_bytes = tile_n * row_bytes, stage_bytes = a_bytes + b_bytes;
constexpr int ring_bytes = stages * stage_bytes + 1024, shared_bytes = ring_bytes + 2 * tile_bytes + 1024;

struct Arguments {
    CUtensorMap a, b, d;
    int blocks, tiles;
    int empty_tile; // the one with no K, as a grouped GEMM may have, or -1
    int first_stage = 0, stage_stride = stage_bytes, output = ring_bytes;
    int releases;          // that an `empty` mbarrier counts
    int expected_bytes[2]; // by rank
};

// Stands for a stage's scale, which is used only after the stage is released. It has a register of its own in
// the PTX, since a copy by the compiler would count as a use.
struct Scale {
    __device__ static void declare()
    {
        asm volatile(".reg .b32 stage_scale;");
    }
    __device__ static void load(uint32_t address)
    {
        asm volatile("ld.shared.b32 stage_scale, [%0];" ::"r"(address) : "memory");
    }
    __device__ static void use()
    {
        asm volatile("not.b32 stage_scale, stage_scale;");
    }
};

__global__ void __launch_bounds__(288) kernel(Trial t, const __grid_constant__ Arguments p)
{
    Scale::declare();
    __shared__ Mbarrier full[stages], empty[stages];
    const int warp = warp_id(), rank = cluster_rank();
    const uint32_t ring = tile_memory() + p.first_stage;
    RingPosition<stages> at;

    if (threadIdx.x == 0) {
        for (int stage = 0; stage < stages; stage++) {
            full[stage].init(1);
            empty[stage].init(p.releases); // blames: empty_counts_one_fewer
        }
        fence_async_proxy();
    }
    if (p.blocks == 1 || t.has(no_cluster_sync_after_init))
        __syncthreads();
    else
        sync_cluster<2>();

    if (warp == consumer_warps && lane_id() == 0) {
        const Watchdog watchdog(Watchdog::producer);
        at.parity = t.has(producer_parity_inverted);
        for (int tile = 0; tile < p.tiles; tile++) {
            if (t.has(producer_parity_reset))
                at.parity = 0;
            if (t.has(both_rings_reset))
                at = {};
            for (int trip = 0; trip < (tile == p.empty_tile ? 0 : trips); trip++, at.advance()) {
                // blames: producer_parity_inverted producer_parity_reset empty_counts_one_more
                if (!watchdog.wait(empty[at.stage], at.previous_parity()))
                    goto done;
                Mbarrier &filled = full[at.stage];
                if (t.has(expect_without_arrive))
                    expect_bytes(filled, p.expected_bytes[rank]);
                else if (!t.has(copy_before_expect))
                    // blames: expects_only_a expects_only_own_half receiver_expects_nothing
                    filled.arrive_expecting(p.expected_bytes[rank]);

                const uint32_t a = ring + at.stage * p.stage_stride, b = a + a_bytes;
                const int row = (tile * p.blocks + rank) * tile_m, k = trip * tile_k,
                          half = rank * tile_n / 2;
                const uint16_t ranks = t.has(mask_names_missing_rank) ? 0b111 : 0b11;
                // blames: read_before_wgmmas_unfenced read_behind_wgmmas_unfenced
                load_box(a, p.a, {row, k}, filled); // blames: stage_stride_off_by_64 one_warpgroup_releases
                if (p.blocks == 1)
                    load_box(b, p.b, {0, k}, filled);
                else
                    // blames: multicast_ignores_peer mask_names_missing_rank no_cluster_sync_after_init
                    multicast_box(b + half * row_bytes, p.b, {half, k}, filled, ranks);
                if (t.has(copy_before_expect))
                    filled.arrive_expecting(p.expected_bytes[rank]);
            }
        }
    } else if (warp < consumer_warps) {
        const Watchdog watchdog;
        const int group = warp / warpgroup_warps, thread = threadIdx.x % warpgroup_threads;
        const uint32_t output = tile_memory() + p.output + group * tile_bytes;

        // Lane r tells rank r that its warp has left a stage.
        const int told = t.has(multicast_ignores_peer) ? rank : lane_id() % p.blocks;
        const int tellers = t.has(every_lane_arrives)                ? warp_threads
                            : t.has(one_warpgroup_releases) && group ? 0
                            : t.has(multicast_ignores_peer)          ? 1
                                                                     : p.blocks;
        const bool tells = lane_id() < tellers;
        const bool reads_scale = t.about(read_before_wgmmas_unfenced, read_behind_wgmmas_unfenced);

        Sums sums;
        at.parity = t.has(consumer_parity_inverted);
        for (int tile = 0; tile < p.tiles; tile++) {
            if (t.has(consumer_parity_reset))
                at.parity = 0;
            if (t.has(both_rings_reset))
                at = {};
            if (tile == p.empty_tile) {
                at.parity ^= t.has(parity_flips_on_empty_tile);
                // blames: empty_first_tile_not_zeroed
                if (!t.has(empty_first_tile_not_zeroed) && !t.has(empty_later_tile_not_zeroed))
                    sums = {};
            } else {
                int previous = -1;
                for (int trip = 0; trip < trips; trip++, previous = at.stage, at.advance()) {
                    // blames: consumer_parity_reset both_rings_reset consumer_parity_inverted
                    // blames: parity_flips_on_empty_tile expect_without_arrive expects_double
                    watchdog.wait(full[at.stage], at.parity);
                    const uint32_t stage = ring + at.stage * p.stage_stride;
                    const uint32_t a = stage + group * tile_bytes, b = stage + a_bytes;
                    if (t.about(read_before_wgmmas_unfenced) && trip == 0)
                        Scale::load(a);
                    wgmma_fence();
#pragma unroll
                    for (int k = 0; k < row_bytes; k += step_bytes) {
                        const bool accumulate = trip > 0 || k > 0 || t.has(first_step_accumulates);
                        // blames: first_step_accumulates
                        wgmma_bf16(sums, Descriptor().at(a + k), Descriptor().at(b + k), accumulate);
                    }
                    wgmma_commit();
                    if (t.about(read_behind_wgmmas_unfenced) && trip == 0)
                        Scale::load(a);
                    if (t.twin && reads_scale)
                        fence_async_proxy();

                    // This trip's wgmmas stay in flight; the stage of the trip before is released.
                    const int leaving = t.has(release_of_current_stage) ? at.stage : previous;
                    if (t.has(release_before_wgmma_wait) && tells && leaving >= 0)
                        empty[leaving].arrive_in_block(told); // blames: release_before_wgmma_wait
                    wgmma_wait<1>();
                    if (reads_scale && tells && leaving >= 0)
                        empty[leaving].arrive(); // arrive_in_block has a fence, which waits for loads
                    else if (!t.has(release_before_wgmma_wait) && tells && leaving >= 0)
                        // blames: release_of_current_stage every_lane_arrives
                        empty[leaving].arrive_in_block(told);
                }
                wgmma_wait<0>();
                if (!t.has(release_of_current_stage) && tells)
                    empty[previous].arrive_in_block(told); // blames: exit_before_peer
                sums.pin();
                if (reads_scale)
                    Scale::use();
            }

            // The output buffer is free once the store of the tile before has read it.
            if (thread == (t.has(store_awaited_by_other_lane) ? 1 : 0)) {
                if (t.has(store_wait_leaves_one))
                    tma_wait_for_reads<1>();
                else
                    tma_wait_for_reads<0>();
            }
            if (!t.has(store_wait_not_shared))
                sync_named(1 + group, warpgroup_threads);
#pragma unroll
            for (int i = 0; i < tile_n / 2; i += 2) {
                const Coordinates place = place_of_sum(i);
                const uint32_t pair = round_to_bf16(sums.values[i], sums.values[i + 1]);
                // blames: store_wait_not_shared store_wait_leaves_one store_not_committed
                // blames: store_awaited_by_other_lane
                store_shared(output + swizzled(place.row * row_bytes + place.column * 2), pair);
            }
            if (!t.has(store_unfenced) && (thread == 0 || !t.has(store_fenced_by_issuer_only)))
                fence_async_proxy();
            const bool counts_all = t.has(named_barrier_counts_differ) && thread < warp_threads;
            if (!t.has(store_before_writers_join))
                // blames: named_barrier_counts_differ
                sync_named(1 + group, counts_all ? 2 * warpgroup_threads : warpgroup_threads);
            if (thread == 0) {
                // blames: store_unfenced store_fenced_by_issuer_only store_before_writers_join
                // blames: output_off_period
                store_box(output, p.d, {(tile * p.blocks + rank) * tile_m + group * wgmma_rows, 0});
                if (!t.has(store_not_committed))
                    tma_commit_stores();
            }
        }
        tma_commit_stores();
        tma_wait_for_reads<0>();
    }
done:
    __syncwarp();
    if (p.blocks > 1 && !t.has(exit_before_peer))
        sync_cluster<2>();
}

inline Arguments plan(Trial t)
{
    Arguments p = {};
    p.blocks = t.about(multicast_ignores_peer, expects_only_own_half, receiver_expects_nothing,
                       no_cluster_sync_after_init, exit_before_peer, mask_names_missing_rank)
                   ? 2
                   : 1;
    p.empty_tile = t.about(empty_first_tile_not_zeroed)                               ? 0
                   : t.about(empty_later_tile_not_zeroed, parity_flips_on_empty_tile) ? 1
                                                                                      : -1;
    p.tiles = p.empty_tile == 1 ? 3 : 2;

    p.first_stage += t.has(stages_off_period) ? 128 : 0;
    p.stage_stride += t.has(stage_stride_off_by_64) ? 64 : 0;
    p.output += t.has(output_off_period) ? 128 : 0;

    p.releases = consumer_warps * p.blocks + t.has(empty_counts_one_more) - t.has(empty_counts_one_fewer);
    if (t.has(one_warpgroup_releases) || t.has(multicast_ignores_peer))
        p.releases /= 2;

    p.expected_bytes[0] = t.has(expects_only_a)          ? a_bytes
                          : t.has(expects_double)        ? 2 * stage_bytes
                          : t.has(expects_only_own_half) ? a_bytes + b_bytes / 2
                                                         : stage_bytes;
    p.expected_bytes[1] = t.has(receiver_expects_nothing) ? 0 : p.expected_bytes[0];
    return p;
}

inline bool is_right(Trial t)
{
    Arguments p = plan(t);
    const int m = p.tiles * p.blocks * tile_m, k = trips * tile_k;
    Matrix<bf16> a(m, k), b(tile_n, k), d(m, tile_n);
    a.fill(a_value);
    b.fill(b_value);
    d.fill(not_a_result);
    p.a = a.map(bf16_map, tile_m, tile_k, swizzle_128);
    p.b = b.map(bf16_map, tile_n / p.blocks, tile_k, swizzle_128);
    p.d = d.map(bf16_map, wgmma_rows, tile_n, swizzle_128);

    cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension, {}, {}};
    cluster.val.clusterDim = {unsigned(p.blocks), 1, 1};
    const cudaLaunchConfig_t launch = {p.blocks, 288, shared_bytes, nullptr, &cluster, 1};
    OK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
    cudaLaunchKernelEx(&launch, kernel, t, p);

    const Product product(m, tile_n, k);
    return d.equals([&](int row, int column) {
        return bf16(float(row / (p.blocks * tile_m) == p.empty_tile ? 0 : product(row, column)));
    });
}

} // namespace pipeline
