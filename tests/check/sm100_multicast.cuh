// Two blocks that each multiply their own rows of A by one B, of which each loads half for both. Warp 4
// loads. Warps 0-3 go through the slices together, and one of their threads issues the MMAs.
#pragma once

#include "kernels/common/pipeline.cuh"
#include "tests/check/sm100_host.cuh"

namespace multicast
{

constexpr int blocks = 2, both_blocks = 0b11, tile_m = tmem_lanes, tile_n = 32, tile_k = 64;
constexpr int slices = 5, stages = 2, row_bytes = 128, share_n = tile_n / blocks;
constexpr int consumers = 128, consumers_barrier = 1, threads = consumers + warp_threads;

struct Shared {
    struct Stage {
        unsigned char a[tile_m * row_bytes], b[tile_n * row_bytes];
    } operands[stages];
    Mbarrier full[stages], empty[stages], summed;
    TmemAddress tmem;
};

struct Arguments {
    CUtensorMap a, b;
    float *d;
    Trial trial;
};

ROLE void load_slices(const Arguments &arguments)
{
    Shared &shared = dynamic_shared<Shared>();
    Trial trial = arguments.trial;
    int rank = cluster_rank();
    uint16_t receivers = trial.has(multicast_to_missing_rank) ? both_blocks | 1 << blocks : both_blocks;
    int bytes = sizeof(Shared::Stage) - (trial.has(peers_multicast_not_expected) ? share_n * row_bytes : 0);
    RingPosition<stages> at;
    for (int slice = 0; slice < slices; slice++, at.advance()) {
        Shared::Stage &stage = shared.operands[at.stage];
        Mbarrier &full = shared.full[at.stage];
        shared.empty[at.stage].wait<blocks>(at.previous_parity());
        if (rank == 1 && trial.has(multicast_receiver_never_arms))
            full.arrive(); // blames: multicast_receiver_never_arms
        else
            full.arrive_expecting(bytes); // blames: peers_multicast_not_expected
        load_box(shared_address(stage.a), arguments.a, {rank * tile_m, slice * tile_k}, full);
        uint32_t share = shared_address(stage.b) + rank * share_n * row_bytes;
        // blames: multicast_to_missing_rank multicast_ignores_peers_mmas
        multicast_box(share, arguments.b, {rank * share_n, slice * tile_k}, full, receivers);
    }
    for (int stage = 0; stage < stages && !trial.has(exit_before_peers_commit); stage++, at.advance())
        shared.empty[at.stage].wait<blocks>(at.previous_parity());
}

ROLE void multiply_slices(Trial trial)
{
    Shared &shared = dynamic_shared<Shared>();
    RingPosition<stages> at;
    for (int slice = 0; slice < slices; slice++, at.advance()) {
        wait_for_tmem<blocks>(shared.full[at.stage], at.parity); // blames: waiters_not_joined
        if (!trial.has(waiters_not_joined))
            sync_threads(consumers_barrier, consumers);
        if (warp_id() == 0 && elect_one()) {
            uint32_t a = shared_address(shared.operands[at.stage].a),
                     b = shared_address(shared.operands[at.stage].b);
            for (int k = 0; k < row_bytes; k += mma_k_bytes)
                multiply(shared.tmem, Layout().at(a + k), Layout().at(b + k), {tile_m, tile_n},
                         slice > 0 || k > 0);
            if (trial.has(multicast_ignores_peers_mmas))
                commit<1>(shared.empty[at.stage]);
            else
                commit_to(shared.empty[at.stage], both_blocks); // blames: exit_before_peers_commit
            if (slice == slices - 1)
                commit<1>(shared.summed);
        }
        __syncwarp();
    }
}

__global__ void __launch_bounds__(threads) kernel(const __grid_constant__ Arguments arguments)
{
    Shared &shared = dynamic_shared<Shared>();
    Trial trial = arguments.trial;
    if (warp_id() == 0)
        allocate(shared_address(&shared.tmem), tile_n);
    if (threadIdx.x == 0) {
        for (int stage = 0; stage < stages; stage++) {
            shared.full[stage].init(1);
            shared.empty[stage].init(trial.has(multicast_ignores_peers_mmas) ? 1 : blocks);
        }
        shared.summed.init(1);
    }
    sync_all<blocks>();

    if (threadIdx.x < consumers) {
        multiply_slices(trial);
        wait_for_tmem(shared.summed, 0);
        int row = cluster_rank() * tile_m + threadIdx.x;
        write_row(&arguments.d[row * tile_n], load_tmem(shared.tmem.at(own_lanes(), 0)));
    } else if (elect_one()) {
        load_slices(arguments);
    }
    if (trial.has(exit_before_peers_commit))
        sync_all<1>();
    else
        sync_all<blocks>();
    if (warp_id() == 0)
        deallocate(shared.tmem, tile_n);
}

inline bool is_right(Trial trial)
{
    Input a(1, blocks * tile_m, slices * tile_k), b(2, tile_n, slices * tile_k);
    Matrix<float> d(a.rows, tile_n);
    constexpr CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_128B;
    launch<Shared>(kernel, blocks, threads,
                   Arguments{a.map(tile_m, tile_k, swizzle), b.map(share_n, tile_k, swizzle), d.data, trial});
    return d.equals([&](int m, int n) { return dot(a, m, b, n, a.columns); });
}

} // namespace multicast
