// One tile that the threads copy to shared memory themselves, with cp.async or with loads and stores.
#pragma once

#include "tests/check/sm90_problem.cuh"

namespace fills
{

constexpr int row_chunks = row_bytes / sizeof(uint4), tile_chunks = 64 * row_chunks;

struct Arguments {
    const uint4 *matrices[2];
    Reading a, b;
    bool by_cp_async;
    int pitch; // of the matrices, in chunks
    int m = 64, k = tile_k;
    int shift = 0; // of the tiles, from the swizzle's period
};

__global__ void kernel(Trial t, const __grid_constant__ Arguments p, float *d)
{
    const uint32_t a = tile_memory() + p.shift, b = a + tile_bytes;
    if (t.has(fill_fenced_before_stores))
        fence_async_proxy();
    for (int i = threadIdx.x; i < 2 * tile_chunks; i += warpgroup_threads) {
        const bool is_a = i < tile_chunks;
        const int row = i % tile_chunks / row_chunks, chunk = i % row_chunks;
        const bool permutes = t.has(k_permuted_in_both) || (t.has(k_permuted_in_a_only) && is_a);
        const uint4 *from = p.matrices[!is_a] + row * p.pitch + (permutes ? chunk ^ 1 : chunk);
        const bool swizzles = !is_a || !(t.has(fill_unswizzled) || t.has(strided_fill_unswizzled));
        const uint32_t to = a + (swizzles ? swizzled(i * 16) : i * 16);
        if (is_a && row >= p.m)
            continue;
        if (chunk * 8 >= p.k) {
            if (!(is_a && t.has(k_tail_not_zeroed)))
                store_shared(to, uint4{});
        } else if (p.by_cp_async) {
            cp_async_16(to, from);
        } else {
            store_shared(to, *from);
        }
    }
    if (!t.has(cp_async_not_awaited) && !t.has(cp_async_wait_not_shared))
        cp_async_wait_all();
    if (!t.has(fill_unfenced) && !t.has(fill_fenced_before_stores) && !t.has(cp_async_unfenced))
        fence_async_proxy();
    __syncthreads();
    if (t.has(cp_async_wait_not_shared))
        cp_async_wait_all();

    Sums sums = {};
    if (threadIdx.x < (t.has(wgmma_by_one_lane) ? 1 : t.has(wgmma_by_one_warp) ? 32 : 128)) {
        if (!t.has(no_wgmma_fence))
            wgmma_fence();
#pragma unroll
        for (int step = 0; step < tile_steps; step++)
            // blames: fill_unfenced fill_fenced_before_stores missing_base_offset k_tail_not_zeroed
            // blames: cp_async_not_awaited cp_async_wait_not_shared cp_async_sbo_halved k_permuted_in_a_only
            // blames: fill_unswizzled cp_async_read_as_64b wgmma_by_one_lane wgmma_by_one_warp
            // blames: strided_fill_unswizzled no_wgmma_fence cp_async_unfenced
            wgmma_bf16(sums, p.a.descriptor(a, step), p.b.descriptor(b, step), true);
        wgmma_commit();
        wgmma_wait<0>();
        sums.pin();
    }
    store_sums(d, sums, p.m);
}

inline bool is_right(Trial t)
{
    // A plain copy of a packed matrix is only suspect: the matrix might have been swizzled beforehand.
    const int width = t.about(strided_fill_unswizzled) ? 3 * tile_k : tile_k;
    Matrix<bf16> a(64, width), b(tile_n, width);
    a.fill(a_value);
    b.fill(b_value);
    Arguments p = {};
    p.matrices[0] = reinterpret_cast<uint4 *>(a.data);
    p.matrices[1] = reinterpret_cast<uint4 *>(b.data);
    p.pitch = width / 8;
    p.by_cp_async = t.about(cp_async_unfenced, cp_async_not_awaited, cp_async_wait_not_shared,
                            cp_async_sbo_halved, cp_async_read_as_64b);
    if (t.about(unwritten_rows_by_threads))
        p.m = 40;
    if (t.about(k_tail_not_zeroed))
        p.k = 40;
    if (t.about(missing_base_offset)) {
        p.shift = 128; // the threads swizzle from the tile's start, so the descriptors must say where that is
        p.a.fields.base_offset = t.twin;
        p.b.fields.base_offset = 1;
    }
    if (t.has(cp_async_sbo_halved))
        p.a.fields.sbo /= 2;
    if (t.has(cp_async_read_as_64b))
        p.b.fields.swizzle = 64;
    p.a.apply_settings('A');
    p.b.apply_settings('B');

    Matrix<float> d(p.m, tile_n);
    d.fill(not_a_result);
    kernel<<<1, warpgroup_threads, 3 * tile_bytes>>>(t, p, d.data);
    return d.equals(Product(p.m, tile_n, p.k));
}

} // namespace fills
