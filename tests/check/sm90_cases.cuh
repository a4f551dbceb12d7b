// The sm_90a cases: name, kind of bug, finding, the kernel that shows it, and what a GPU risks.
#pragma once

#include "tests/check/mutant.cuh"

// clang-format off
#define SM90_CASES(X) \
    /* A missing proxy fence */ \
    X(store_unfenced,               1, "missing-proxy-fence",    pipeline) \
    X(store_fenced_by_issuer_only,  1, "missing-proxy-fence",    pipeline) \
    X(fill_unfenced,                1, "missing-proxy-fence",    fills) \
    X(fill_fenced_before_stores,    1, "missing-proxy-fence",    fills) \
    X(read_behind_wgmmas_unfenced,  1, "unfenced-read",          pipeline) \
    X(scales_released_unfenced,     1, "unfenced-read",          ring) \
    /* A misaligned shared buffer */ \
    X(stage_stride_off_by_64,       2, "misaligned",             pipeline, OnGpu::faults) \
    X(output_off_period,            2, "misaligned-tile",        pipeline) \
    X(needless_base_offset,         2, "base-offset-mismatch",   layouts) \
    X(missing_base_offset,          2, "base-offset-mismatch",   fills) \
    /* A TMA store that is still in flight */ \
    X(store_wait_not_shared,        3, "store-in-flight",        pipeline) \
    X(store_wait_leaves_one,        3, "store-in-flight",        pipeline) \
    X(store_not_committed,          3, "store-in-flight",        pipeline) \
    X(store_awaited_by_other_lane,  3, "store-in-flight",        pipeline) \
    X(flag_after_read_wait,         3, "store-in-flight",        flags) \
    /* Stale padding */ \
    X(map_covers_unwritten_tail,    4, "uninitialised",          layouts) \
    X(k_tail_not_zeroed,            4, "uninitialised",          fills) \
    /* Parity */ \
    X(consumer_parity_reset,        6, "mbarrier-parity",        pipeline) \
    X(producer_parity_reset,        6, "mbarrier-parity",        pipeline) \
    X(both_rings_reset,             6, "mbarrier-parity",        pipeline) \
    X(consumer_parity_inverted,     6, "mbarrier-parity",        pipeline) \
    X(producer_parity_inverted,     6, "deadlock",               pipeline) \
    X(parity_flips_on_empty_tile,   6, "mbarrier-parity",        pipeline) \
    X(ring_parity_on_one_barrier,   6, "mbarrier-parity",        long_sum) \
    /* A buffer that is released too early, or used too early */ \
    X(release_before_wgmma_wait,    7, "early-release",          pipeline) \
    X(release_of_current_stage,     7, "early-release",          pipeline) \
    X(one_warpgroup_releases,       7, "early-release",          pipeline) \
    X(multicast_ignores_peer,       7, "early-release",          pipeline) \
    X(release_before_read,          7, "early-release",          ring) \
    X(tile_index_read_late,         7, "early-release",          ring) \
    X(tile_not_awaited,             7, "missing-wait",           layouts) \
    X(cp_async_not_awaited,         7, "missing-wait",           fills) \
    X(cp_async_wait_not_shared,     7, "missing-wait",           fills) \
    X(store_before_writers_join,    7, "race",                   pipeline) \
    /* Arrivals */ \
    X(empty_counts_one_more,        8, "deadlock",               pipeline) \
    X(empty_counts_one_fewer,       8, "mbarrier-count",         pipeline) \
    X(expect_without_arrive,        8, "deadlock",               pipeline) \
    X(every_lane_arrives,           8, "mbarrier-count",         pipeline, OnGpu::faults) \
    X(arrive_without_warp_sync,     8, "missing-warp-sync",      ring) \
    X(named_barrier_counts_differ,  8, "barrier-count",          pipeline, OnGpu::hangs) \
    /* LBO, SBO and the major order */ \
    X(sbo_halved,                  10, "stride-mismatch",        layouts) \
    X(sbo_in_chunks,               10, "stride-mismatch",        layouts) \
    X(lbo_and_sbo_exchanged,       10, "stride-mismatch",        layouts) \
    X(unswizzled_lbo_of_b_for_a,   10, "stride-mismatch",        layouts) \
    X(n_major_with_k_major_lbo,    10, "stride-mismatch",        layouts) \
    X(n_major_strides_exchanged,   10, "stride-mismatch",        layouts) \
    X(n_major_not_transposed,      10, "major-mismatch",         layouts) \
    X(k_major_transposed,          10, "major-mismatch",         layouts) \
    X(cp_async_sbo_halved,         10, "stride-mismatch",        fills) \
    /* Tensor maps and coordinates */ \
    X(pitch_assumed_packed,        11, "uninitialised",          layouts) \
    X(coordinate_off_by_2,         11, "misaligned-box",         layouts, OnGpu::faults) \
    X(map_outruns_allocation,      11, "out-of-range",           layouts, OnGpu::faults) \
    X(f16_read_as_bf16,            11, "type-mismatch",          layouts) \
    /* Expected bytes */ \
    X(expects_only_a,              12, "mbarrier-bytes",         pipeline) \
    X(expects_double,              12, "deadlock",               pipeline) \
    X(expects_only_own_half,       12, "mbarrier-bytes",         pipeline) \
    X(receiver_expects_nothing,    12, "mbarrier-bytes",         pipeline) \
    /* Stepping a descriptor */ \
    X(steps_straight_past_atom,    13, "descriptor-step",        layouts) \
    X(step_not_divided_by_16,      13, "descriptor-step",        layouts) \
    X(step_in_elements,            13, "descriptor-step",        layouts) \
    X(b_does_not_step,             13, "descriptor-step",        layouts) \
    X(atom_stride_of_slice,        13, "descriptor-step",        layouts) \
    X(n_major_steps_as_k_major,    13, "descriptor-step",        layouts) \
    X(n_split_inside_atom,         13, "descriptor-step",        layouts) \
    X(k_permuted_in_a_only,        13, "descriptor-step",        fills) \
    /* The register budget */ \
    X(registers_overdrawn,         15, "register-budget",        budget, OnGpu::hangs) \
    X(registers_never_freed,       15, "register-budget",        budget, OnGpu::hangs) \
    /* The life of an mbarrier */ \
    X(no_sync_after_init,          16, "mbarrier-uninitialised", ring, OnGpu::faults) \
    X(no_cluster_sync_after_init,  16, "exited-peer",            pipeline, OnGpu::faults) \
    X(scratch_over_barrier,        16, "mbarrier-overwritten",   ring, OnGpu::faults) \
    /* Precision */ \
    X(fp8_sum_never_promoted,      18, "accumulation-error",     long_sum) \
    /* A waiter that is lapped */ \
    X(onlooker_lapped,             19, "mbarrier-lapped",        ring) \
    /* Clusters */ \
    X(exit_before_peer,            20, "exited-peer",            pipeline, OnGpu::faults) \
    X(mask_names_missing_rank,     20, "invalid-operand",        pipeline, OnGpu::hangs) \
    /* A tensor map that is edited */ \
    X(map_edited_in_flight,        21, "tensor-map-race",        groups) \
    X(map_edit_not_released,       21, "tensor-map-fence",       groups) \
    X(map_edit_not_acquired,       21, "tensor-map-fence",       groups) \
    /* The wrong threads */ \
    X(wgmma_by_one_lane,           23, "wrong-threads",          fills, OnGpu::hangs) \
    X(wgmma_by_one_warp,           23, "wrong-threads",          fills, OnGpu::hangs) \
    X(copy_by_every_lane,          23, "wrong-threads",          ring, OnGpu::faults) \
    X(copy_by_no_lane,             23, "deadlock",               ring) \
    /* An accumulator that is not initialised */ \
    X(first_step_accumulates,      24, "uninitialised",          pipeline) \
    X(empty_first_tile_not_zeroed, 24, "uninitialised",          pipeline) \
    X(empty_later_tile_not_zeroed, 24, "none",                   pipeline) \
    /* Registers of a wgmma in flight */ \
    X(last_wait_leaves_one,        25, "registers-in-flight",    fragments) \
    X(last_wgmma_not_committed,    25, "registers-in-flight",    fragments) \
    X(a_reloaded_in_flight,        25, "registers-in-flight",    fragments) \
    /* The swizzle */ \
    X(read_as_64b,                 27, "swizzle-mismatch",       layouts) \
    X(read_unswizzled,             27, "swizzle-mismatch",       layouts) \
    X(written_as_64b,              27, "swizzle-mismatch",       layouts) \
    X(n_major_read_as_64b,         27, "swizzle-mismatch",       layouts) \
    X(fill_unswizzled,             27, "suspect-layout",         fills) \
    X(strided_fill_unswizzled,     27, "swizzle-mismatch",       fills) \
    X(cp_async_read_as_64b,        27, "swizzle-mismatch",       fills) \
    /* Correct kernels that only look wrong */ \
    X(first_wait_on_parity_1,       0, "none",                   pipeline) \
    X(copy_before_expect,           0, "none",                   pipeline) \
    X(stages_off_period,            0, "none",                   pipeline) \
    X(unused_lbo,                   0, "none",                   layouts) \
    X(k_steps_permuted_in_both,     0, "none",                   layouts) \
    X(unwritten_rows_by_tma,        0, "none",                   layouts) \
    X(unwritten_rows_by_threads,    0, "none",                   fills) \
    X(k_permuted_in_both,           0, "none",                   fills) \
    X(no_wgmma_fence,               0, "implied-wgmma-fence",    fills) \
    X(sums_read_before_commit,      0, "implied-wgmma-fence",    fragments) \
    X(one_warp_waits_for_its_group, 0, "none",                   long_sum) \
    X(cp_async_unfenced,            0, "implied-proxy-fence",    fills) \
    X(read_before_wgmmas_unfenced,  0, "implied-proxy-fence",    pipeline) \
    X(bulk_copies_in_a_loop,        0, "none",                   ring)
// clang-format on

enum { SM90_CASES(MUTANT_ENUMERATOR) };
