// A ring that threads read, as they do a GEMM's scales. Warp 0 hands out rows by bulk copies, each with its
// index; warp 1 weights and sums them; warp 2 follows the ring without reading it.
#pragma once

#include "tests/check/sm90_problem.cuh"

namespace ring
{

constexpr int stages = 2, rows = 7;
enum { producer, reader, onlooker, warps };

struct Shared {
    alignas(16) float scales[stages][warp_threads];
    int index[stages];
    float scratch[warp_threads];
    Mbarrier full[stages], empty[stages];
};

__global__ void kernel(Trial t, const float *scales, float *sums)
{
    __shared__ Shared s;
    const int warp = warp_id(), lane = lane_id();
    const Watchdog watchdog(warp == producer ? Watchdog::producer : Watchdog::consumer);
    if (threadIdx.x == 0) {
        for (int stage = 0; stage < stages; stage++) {
            s.full[stage].init(1);
            s.empty[stage].init(t.has(onlooker_lapped) ? 1 : 2);
        }
        fence_async_proxy();
    }
    if (!t.has(no_sync_after_init))
        __syncthreads();
    if (warp == reader) {
        const uint32_t scratch = shared_address(s.scratch) + (t.has(scratch_over_barrier) ? 8 : 0);
        store_shared(scratch + 4 * lane, 0); // blames: scratch_over_barrier
    }

    float sum = 0;
    RingPosition<stages> at;
#pragma unroll 1
    for (int row = 0; row < rows; row++, at.advance()) {
        Mbarrier &full = s.full[at.stage], &empty = s.empty[at.stage];
        if (warp == producer) {
            // blames: no_sync_after_init
            if (!__all_sync(~0u, watchdog.wait(empty, at.previous_parity())))
                return;
            if (lane == 0) {
                s.index[at.stage] = row;
                full.arrive_expecting(sizeof s.scales[0]);
            }
            if (t.has(copy_by_every_lane) || threadIdx.x == (t.has(copy_by_no_lane) ? warp_threads : 0))
                // blames: scales_released_unfenced copy_by_every_lane
                bulk_load(s.scales[at.stage], scales + row * warp_threads, sizeof s.scales[0], full);
            continue;
        }

        watchdog.wait(full, at.parity); // blames: onlooker_lapped copy_by_no_lane
        if (warp == onlooker) {
            __syncwarp();
            if (lane == 0 && !t.has(onlooker_lapped))
                empty.arrive();
            continue;
        }
        float scale = 0;
        int index = 0;
        if (!t.has(tile_index_read_late))
            index = s.index[at.stage];
        if (!t.has(release_before_read))
            scale = s.scales[at.stage][lane];
        if (!t.has(scales_released_unfenced))
            fence_async_proxy();
        if (!t.has(arrive_without_warp_sync))
            __syncwarp();
        if (lane == 0)
            empty.arrive(); // blames: release_before_read tile_index_read_late arrive_without_warp_sync
        if (t.has(tile_index_read_late))
            index = s.index[at.stage];
        if (t.has(release_before_read))
            scale = s.scales[at.stage][lane];
        sum += scale * float(index + 1);
    }
    if (warp == reader)
        sums[lane] = sum;
}

inline bool is_right(Trial t)
{
    Matrix<float> scales(rows, warp_threads), sums(1, warp_threads);
    scales.fill(a_value);
    sums.fill(not_a_result);
    kernel<<<1, warps * warp_threads>>>(t, scales.data, sums.data);
    return sums.equals([](int, int lane) {
        int sum = 0;
        for (int row = 0; row < rows; row++)
            sum += a_value(row, lane) * (row + 1);
        return sum;
    });
}

} // namespace ring
