// An fp8 GEMM with a long K and no pipeline: one buffer, one mbarrier, and __syncthreads() between trips.
#pragma once

#include <cuda_fp8.h>

#include "tests/check/sm90_problem.cuh"

namespace long_sum
{

constexpr int n = 8, trip_k = 128, trips = 16;

__global__ void kernel(Trial t, const __grid_constant__ CUtensorMap a_map,
                       const __grid_constant__ CUtensorMap b_map, float *d)
{
    __shared__ Mbarrier full;
    const uint32_t a = tile_memory(), b = a + tile_bytes;
    const Watchdog watchdog;
    if (threadIdx.x == 0) {
        full.init(1);
        fence_async_proxy();
    }
    __syncthreads();

    const bool promotes = !t.has(fp8_sum_never_promoted);
    Accumulator<n> partial = {}, total = {};
#pragma unroll 1
    for (int trip = 0; trip < trips; trip++) {
        if (threadIdx.x == 0) {
            full.arrive_expecting(tile_bytes + n * row_bytes);
            load_box(a, a_map, {0, trip * trip_k}, full);
            load_box(b, b_map, {0, trip * trip_k}, full);
        }
        // blames: ring_parity_on_one_barrier
        watchdog.wait(full, (t.has(ring_parity_on_one_barrier) ? trip / 2 : trip) % 2);
        // This keeps the warps in step with the mbarrier. Only warp 0's wgmma wait then guards the buffer, as
        // in CUTLASS's pipelines, where one thread releases a stage for its warpgroup.
        if (t.has(one_warp_waits_for_its_group))
            __syncthreads();
        wgmma_fence();
#pragma unroll
        for (int k = 0; k < row_bytes; k += step_bytes)
            // blames: fp8_sum_never_promoted
            wgmma_e4m3(partial, Descriptor().at(a + k), Descriptor().at(b + k), k > 0 || !promotes);
        wgmma_commit();
        wgmma_wait<0>();
        partial.pin();
        for (int i = 0; i < n / 2; i++)
            total.values[i] = partial.values[i] + (promotes ? total.values[i] : 0);
        if (!t.has(one_warp_waits_for_its_group))
            __syncthreads();
    }
    store_sums(d, total);
}

// 1, 3, 5 or 7. One trip's sum stays below 2^13, so the tensor core loses nothing of it.
template <int Seed> int odd_value(int row, int k)
{
    return 2 * abs(small_integer(Seed, row, k)) + 1;
}

inline bool is_right(Trial t)
{
    Matrix<__nv_fp8_e4m3> a(64, trips * trip_k), b(n, trips * trip_k);
    Matrix<float> d(64, n);
    a.fill(odd_value<1>);
    b.fill(odd_value<2>);
    d.fill(not_a_result);
    const CUtensorMapDataType bytes = CU_TENSOR_MAP_DATA_TYPE_UINT8;
    kernel<<<1, warpgroup_threads, 2 * tile_bytes>>>(t, a.map(bytes, 64, trip_k, swizzle_128),
                                                     b.map(bytes, n, trip_k, swizzle_128), d.data);
    return d.equals(Product(64, n, a.columns, odd_value<1>, odd_value<2>));
}

} // namespace long_sum
