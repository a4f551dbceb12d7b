// One tile with A in registers, which each step of K loads anew.
#pragma once

#include "tests/check/sm90_problem.cuh"

namespace fragments
{

// A fragment's pairs lie as the first eight values of an accumulator do.
__device__ inline uint4 load_fragment(const bf16 *a, int k)
{
    auto pair = [&](int i) {
        const Coordinates place = place_of_sum(2 * i);
        return *reinterpret_cast<const uint32_t *>(a + place.row * tile_k + k + place.column);
    };
    return {pair(0), pair(1), pair(2), pair(3)};
}

__global__ void kernel(Trial t, const bf16 *a, const __grid_constant__ CUtensorMap b, int steps, float *d)
{
    __shared__ Mbarrier full;
    if (threadIdx.x == 0) {
        full.init(1);
        fence_async_proxy();
        full.arrive_expecting(tile_bytes);
        load_box(tile_memory(), b, {0, 0}, full);
    }
    __syncthreads();
    Watchdog().wait(full, 0);

    Sums sums = {};
#pragma unroll 1
    for (int step = 0; step < steps; step++) {
        if (t.has(a_reloaded_in_flight))
            wgmma_wait<1>();
        else
            wgmma_wait<0>();
        const uint4 fragment = load_fragment(a, step * step_k); // blames: a_reloaded_in_flight
        wgmma_fence();
        wgmma_bf16(sums, fragment, Descriptor().at(tile_memory() + step * step_bytes));
        if (t.has(sums_read_before_commit)) {
            sums.pin();
            store_sums(d, sums); // blames: sums_read_before_commit
        }
        if (step + 1 < steps || !t.has(last_wgmma_not_committed))
            wgmma_commit();
    }
    if (t.has(last_wait_leaves_one))
        wgmma_wait<1>();
    else
        wgmma_wait<0>();
    sums.pin();
    store_sums(d, sums); // blames: last_wait_leaves_one last_wgmma_not_committed
}

inline bool is_right(Trial t)
{
    Matrix<bf16> a(64, tile_k), b(tile_n, tile_k);
    Matrix<float> d(64, tile_n);
    a.fill(a_value);
    b.fill(b_value);
    d.fill(not_a_result);
    kernel<<<1, warpgroup_threads, tile_bytes>>>(t, a.data, b.map(bf16_map, tile_n, tile_k, swizzle_128),
                                                 tile_steps, d.data);
    return d.equals(Product(64, tile_n, tile_k));
}

} // namespace fragments
