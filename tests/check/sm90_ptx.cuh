// One function for each instruction that the sm_90a mutants need and the kernel library has no use for.
#pragma once

#include <cuda_bf16.h>

#include "kernels/common/pipeline.cuh"
#include "kernels/common/tma.cuh"
#include "kernels/sm90/wgmma.cuh"

using namespace tck;
using namespace tck::sm90;
using bf16 = __nv_bfloat16;

// The block's dynamic shared memory, from a multiple of the longest swizzle period on.
__device__ inline uint32_t tile_memory()
{
    extern __shared__ __align__(1024) unsigned char tiles[];
    return shared_address(tiles);
}

// Where the 128-byte swizzle puts a byte of a tile.
__device__ inline uint32_t swizzled(uint32_t offset)
{
    return offset ^ offset / 128 % 8 * 16;
}

__device__ inline uint32_t round_to_bf16(float low, float high)
{
    uint32_t pair;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
}

__device__ inline void store_shared(uint32_t address, uint32_t value)
{
    asm volatile("st.shared.b32 [%0], %1;" ::"r"(address), "r"(value) : "memory");
}

__device__ inline void store_shared(uint32_t address, uint4 value)
{
    asm volatile("st.shared.v4.b32 [%0], {%1, %2, %3, %4};" ::"r"(address), "r"(value.x), "r"(value.y),
                 "r"(value.z), "r"(value.w)
                 : "memory");
}

__device__ inline void sync_named(int barrier, int threads)
{
    asm volatile("bar.sync %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

__device__ inline void expect_bytes(Mbarrier &barrier, int bytes)
{
    asm volatile("mbarrier.expect_tx.shared::cta.b64 [%0], %1;" ::"r"(barrier.address()), "r"(bytes)
                 : "memory");
}

__device__ inline void cp_async_16(uint32_t to, const void *from)
{
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from) : "memory");
}

__device__ inline void cp_async_wait_all()
{
    asm volatile("cp.async.wait_all;" ::: "memory");
}

__device__ inline void bulk_load(void *to, const void *from, int bytes, Mbarrier &full)
{
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
            shared_address(to)),
        "l"(from), "r"(bytes), "r"(full.address())
        : "memory");
}

__device__ inline void load_box(uint32_t to, const CUtensorMap &map, Coordinates from, Mbarrier &full)
{
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3}], [%4];" ::"r"(to),
                 "l"(&map), "r"(from.column), "r"(from.row), "r"(full.address())
                 : "memory");
}

__device__ inline void multicast_box(uint32_t to, const CUtensorMap &map, Coordinates from, Mbarrier &full,
                                     uint16_t ranks)
{
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(to),
                 "l"(&map), "r"(from.column), "r"(from.row), "r"(full.address()), "h"(ranks)
                 : "memory");
}

__device__ inline void store_box(uint32_t from, const CUtensorMap &map, Coordinates to)
{
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];" ::"l"(&map),
                 "r"(to.column), "r"(to.row), "r"(from)
                 : "memory");
}

__device__ inline void tma_wait_for_writes()
{
    asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
}

__device__ inline void fence_async_proxy_global()
{
    asm volatile("fence.proxy.async.global;" ::: "memory");
}

__device__ inline void raise_flag(int *flag)
{
    asm volatile("st.release.gpu.global.b32 [%0], 1;" ::"l"(flag) : "memory");
}

__device__ inline void replace_address(CUtensorMap *map, const void *address)
{
    asm volatile("tensormap.replace.tile.global_address.global.b1024.b64 [%0], %1;" ::"l"(map), "l"(address)
                 : "memory");
}

__device__ inline void release_maps()
{
    asm volatile("fence.proxy.tensormap::generic.release.gpu;" ::: "memory");
}

__device__ inline void acquire_map(const CUtensorMap *map)
{
    asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(map) : "memory");
}

// The fields of a matrix descriptor, in bytes. A swizzle is the width of its rows, and 16 is none.
struct Descriptor {
    uint32_t lbo = 16, sbo = 1024, base_offset = 0, swizzle = 128;

    __device__ uint64_t at(uint32_t start) const
    {
        uint64_t mode = swizzle == 128 ? 1 : swizzle == 64 ? 2 : swizzle == 32 ? 3 : 0;
        return mode << 62 | uint64_t(base_offset) << 49 | uint64_t(sbo / 16) << 32 | lbo / 16 << 16 |
               (start & 0x3ffff) / 16;
    }
};

using Sums = Accumulator<64>;

// Of an accumulator's value i, in its warpgroup's 64 rows.
__device__ inline Coordinates place_of_sum(int i)
{
    int warp = threadIdx.x / warp_threads % warpgroup_warps;
    return {warp * warp_rows + lane_id() / 4 + i / 2 % 2 * 8, i / 4 * 8 + lane_id() % 4 * 2 + i % 2};
}

template <int N> __device__ void store_sums(float *d, const Accumulator<N> &sums, int rows = wgmma_rows)
{
#pragma unroll
    for (int i = 0; i < N / 2; i++) {
        Coordinates place = place_of_sum(i);
        if (place.row < rows)
            d[place.row * N + place.column] = sums.values[i];
    }
}

#define SUMS_IN_PTX                                                                \
    "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, " \
    "%17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}"

template <int TransposeB = 0> __device__ void wgmma_bf16(Sums &d, uint64_t a, uint64_t b, bool accumulate)
{
    asm volatile("{ .reg .pred accumulate; setp.ne.b32 accumulate, %34, 0;\n\t"
                 "wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 " SUMS_IN_PTX
                 ", %32, %33, accumulate, 1, 1, 0, %35; }"
                 : TCK_VALUES_16(0), TCK_VALUES_16(16)
                 : "l"(a), "l"(b), "r"(int(accumulate)), "n"(TransposeB)
                 : "memory");
}

__device__ inline void wgmma_bf16(Sums &d, uint4 a, uint64_t b)
{
    asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 " SUMS_IN_PTX
                 ", {%32, %33, %34, %35}, %36, 1, 1, 1, 0;"
                 : TCK_VALUES_16(0), TCK_VALUES_16(16)
                 : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(b)
                 : "memory");
}

__device__ inline void wgmma_e4m3(Accumulator<8> &d, uint64_t a, uint64_t b, bool accumulate)
{
    asm volatile(
        "{ .reg .pred accumulate; setp.ne.b32 accumulate, %6, 0;\n\t"
        "wgmma.mma_async.sync.aligned.m64n8k32.f32.e4m3.e4m3 {%0, %1, %2, %3}, %4, %5, accumulate, 1, 1; }"
        : TCK_VALUES_4(0)
        : "l"(a), "l"(b), "r"(int(accumulate))
        : "memory");
}
