// Hopper's warpgroup instructions.
#pragma once

#include "kernels/common/barrier.cuh"

namespace tck::sm90
{

constexpr int warpgroup_warps = 4, warpgroup_threads = warpgroup_warps * warp_threads;

// One wgmma covers 64 rows, 16 for each warp, and 32 bytes of K.
constexpr int wgmma_rows = 64, warp_rows = wgmma_rows / warpgroup_warps, wgmma_k_bytes = 32;

template <int Registers> __device__ void shrink_registers()
{
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Registers));
}

template <int Registers> __device__ void grow_registers()
{
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Registers));
}

// The matrix descriptor of a K-major tile from this row, a multiple of 8, and this k on.
template <typename Tile> __device__ uint64_t describe(const Tile &tile, int row, int k)
{
    constexpr uint64_t swizzle = Tile::row_bytes == 128 ? 1 : Tile::row_bytes == 64 ? 2 : 3;
    constexpr uint64_t stride = 8 * Tile::row_bytes;
    return swizzle << 62 | stride / 16 << 32 | tile.descriptor_start(row, k);
}

// A thread's share of 64 x N sums. With g = lane / 4 and q = lane % 4, value i is at row g + 8 * (i / 2 % 2)
// of the warp's 16, and column 8 * (i / 4) + 2 * q + i % 2.
template <int N> struct Accumulator {
    float values[N / 2];

    // Keeps the compiler from moving a use of the values across a fence or a wait.
    __device__ void pin()
    {
#pragma unroll
        for (float &value : values)
            asm volatile("" : "+f"(value)::"memory");
    }
};

// Orders earlier accesses to the accumulator's registers before the next wgmma.
__device__ inline void wgmma_fence()
{
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

__device__ inline void wgmma_commit()
{
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Waits for all but the newest `Pending` groups.
template <int Pending> __device__ void wgmma_wait()
{
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

// Inline assembly has no arrays, so each register is spelt out.
// clang-format off
#define TCK_REGISTERS_0_63 \
    "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, " \
    "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, " \
    "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, " \
    "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define TCK_REGISTERS_64_127 \
    "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, " \
    "%80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, " \
    "%96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, " \
    "%112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
// clang-format on
#define TCK_VALUES_4(i) "+f"(d.values[i]), "+f"(d.values[i + 1]), "+f"(d.values[i + 2]), "+f"(d.values[i + 3])
#define TCK_VALUES_16(i) TCK_VALUES_4(i), TCK_VALUES_4(i + 4), TCK_VALUES_4(i + 8), TCK_VALUES_4(i + 12)
#define TCK_VALUES_64(i) TCK_VALUES_16(i), TCK_VALUES_16(i + 16), TCK_VALUES_16(i + 32), TCK_VALUES_16(i + 48)

#define TCK_WGMMA(form, registers, descriptors, flag, ...)                             \
    asm volatile("{ .reg .pred accumulate; setp.ne.b32 accumulate, " flag ", 0;\n\t"   \
                 "wgmma.mma_async.sync.aligned." form " {" registers "}, " descriptors \
                 ", accumulate, 1, 1, 0, 0; }"                                         \
                 : __VA_ARGS__                                                         \
                 : "l"(a), "l"(b), "r"(static_cast<int>(accumulate))                   \
                 : "memory")

// Starts D = A B, or D += A B, from two descriptors. The first argument selects the input type.
__device__ inline void wgmma(Bf16, Accumulator<128> &d, uint64_t a, uint64_t b, bool accumulate)
{
    TCK_WGMMA("m64n128k16.f32.bf16.bf16", TCK_REGISTERS_0_63, "%64, %65", "%66", TCK_VALUES_64(0));
}

__device__ inline void wgmma(Bf16, Accumulator<256> &d, uint64_t a, uint64_t b, bool accumulate)
{
    TCK_WGMMA("m64n256k16.f32.bf16.bf16", TCK_REGISTERS_0_63 ", " TCK_REGISTERS_64_127, "%128, %129", "%130",
              TCK_VALUES_64(0), TCK_VALUES_64(64));
}

} // namespace tck::sm90
