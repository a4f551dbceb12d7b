// Hopper's warpgroup instructions.
#pragma once

#include <type_traits>

#include "kernels/common/warpgroup.cuh"

namespace tck::sm90
{

// One wgmma covers 64 rows, 16 for each warp, and 32 bytes of K.
constexpr int wgmma_rows = 64, warp_rows = wgmma_rows / warpgroup_warps, wgmma_k_bytes = 32;

// The matrix descriptor of a tile from this row and this k on. Both start a group of 8 rows of the swizzle,
// and in a transposed tile the row starts a panel.
template <typename Tile> __device__ uint64_t describe(const Tile &tile, int row, int k)
{
    if constexpr (Tile::transposed) {
        constexpr uint64_t leading = sizeof(typename Tile::Panel);
        return leading / 16 << 16 | describe(tile.panels[0], row / Tile::panel_rows * Tile::columns + k, 0);
    } else {
        constexpr uint64_t swizzle = Tile::row_bytes == 128 ? 1 : Tile::row_bytes == 64 ? 2 : 3;
        constexpr uint64_t stride = 8 * Tile::row_bytes;
        return swizzle << 62 | stride / 16 << 32 | tile.descriptor_start(row, k);
    }
}

// A thread's share of one wgmma's A, when that comes from registers.
struct Fragment {
    uint32_t words[4];
};

// By a whole warp, for its 16 rows from `row` on. Each lane addresses one row of four 8 x 16-byte matrices.
template <typename Tile> __device__ Fragment load_fragment(Tile &tile, int row, int k)
{
    constexpr int half = wgmma_k_bytes / 2 / sizeof(typename Tile::Element);
    Fragment a;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a.words[0]), "=r"(a.words[1]), "=r"(a.words[2]), "=r"(a.words[3])
                 : "r"(shared_address(tile.at(row + lane_id() % 16, k + lane_id() / 16 * half)))
                 : "memory");
    return a;
}

// A thread's share of 64 x N sums. With g = lane / 4 and q = lane % 4, value i is at row g + 8 * (i / 2 % 2)
// of the warp's 16, and column 8 * (i / 4) + 2 * q + i % 2.
template <int N, typename Sum = float> struct Accumulator {
    Sum values[N / 2];

    // Keeps the compiler from moving a use of the values across a fence or a wait.
    __device__ void pin()
    {
#pragma unroll
        for (int i = 0; i < N / 2; i++) {
            if constexpr (std::is_same_v<Sum, float>)
                asm volatile("" : "+f"(values[i])::"memory");
            else
                asm volatile("" : "+r"(values[i])::"memory");
        }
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
#define TCK_REGISTERS_16 \
    "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15"
#define TCK_REGISTERS_32 TCK_REGISTERS_16 \
    ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define TCK_REGISTERS_64 TCK_REGISTERS_32 \
    ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47" \
    ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define TCK_REGISTERS_128 TCK_REGISTERS_64 \
    ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79" \
    ", %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95" \
    ", %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111" \
    ", %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
// clang-format on
#define TCK_OPERANDS_4(c, i) c(d.values[i]), c(d.values[i + 1]), c(d.values[i + 2]), c(d.values[i + 3])
#define TCK_OPERANDS_16(c, i) \
    TCK_OPERANDS_4(c, i), TCK_OPERANDS_4(c, i + 4), TCK_OPERANDS_4(c, i + 8), TCK_OPERANDS_4(c, i + 12)
#define TCK_OPERANDS_32(c, i) TCK_OPERANDS_16(c, i), TCK_OPERANDS_16(c, i + 16)
#define TCK_OPERANDS_64(c, i) TCK_OPERANDS_32(c, i), TCK_OPERANDS_32(c, i + 32)
#define TCK_OPERANDS_128(c, i) TCK_OPERANDS_64(c, i), TCK_OPERANDS_64(c, i + 64)
// For f32 sums.
#define TCK_VALUES_4(i) TCK_OPERANDS_4("+f", i)
#define TCK_VALUES_16(i) TCK_OPERANDS_16("+f", i)

#define TCK_WGMMA(form, registers, operands, flag, tail)                \
    "{ .reg .pred accumulate; setp.ne.b32 accumulate, " flag ", 0;\n\t" \
    "wgmma.mma_async.sync.aligned." form " {" registers "}, " operands ", accumulate" tail "; }"

// The last operands: 16-bit types can be transposed, and integers have no signs to choose.
#define TCK_TRANSPOSABLE(flags) ", 1, 1, " flags
#define TCK_SIGNS_ONLY(flags) ", 1, 1"
#define TCK_NO_TAIL(flags) ""

// wgmma(In{}, d, a, b, accumulate) starts D = A B, or D += A B. B is a descriptor. A is another, or a
// fragment, which must not change until the wgmma is complete. `n0` to `n6` name the operands after D's.
#define TCK_DEFINE_WIDTH(In, form, constraint, tail, N, count, n0, n1, n2, n3, n4, n5, n6)                 \
    template <int TransposeA = 0, int TransposeB = 0>                                                      \
    __device__ void wgmma(In, Accumulator<N, In::Sum> &d, uint64_t a, uint64_t b, bool accumulate)         \
    {                                                                                                      \
        asm volatile(TCK_WGMMA("m64n" #N form, TCK_REGISTERS_##count, n0 ", " n1, n2, tail(n3 ", " n4))    \
                     : TCK_OPERANDS_##count(constraint, 0)                                                 \
                     : "l"(a), "l"(b), "r"(static_cast<int>(accumulate)), "n"(TransposeA), "n"(TransposeB) \
                     : "memory");                                                                          \
    }                                                                                                      \
    template <int TransposeB = 0>                                                                          \
    __device__ void wgmma(In, Accumulator<N, In::Sum> &d, const Fragment &a, uint64_t b, bool accumulate)  \
    {                                                                                                      \
        asm volatile(TCK_WGMMA("m64n" #N form, TCK_REGISTERS_##count,                                      \
                               "{" n0 ", " n1 ", " n2 ", " n3 "}, " n4, n5, tail(n6))                      \
                     : TCK_OPERANDS_##count(constraint, 0)                                                 \
                     : "r"(a.words[0]), "r"(a.words[1]), "r"(a.words[2]), "r"(a.words[3]), "l"(b),         \
                       "r"(static_cast<int>(accumulate)), "n"(TransposeB)                                  \
                     : "memory");                                                                          \
    }

#define TCK_DEFINE_WGMMA(...)                                                               \
    TCK_DEFINE_WIDTH(__VA_ARGS__, 32, 16, "%16", "%17", "%18", "%19", "%20", "%21", "%22")  \
    TCK_DEFINE_WIDTH(__VA_ARGS__, 64, 32, "%32", "%33", "%34", "%35", "%36", "%37", "%38")  \
    TCK_DEFINE_WIDTH(__VA_ARGS__, 128, 64, "%64", "%65", "%66", "%67", "%68", "%69", "%70") \
    TCK_DEFINE_WIDTH(__VA_ARGS__, 256, 128, "%128", "%129", "%130", "%131", "%132", "%133", "%134")

// An unsigned A with a signed B.
struct U8ByS8 {
    using Sum = int;
};

TCK_DEFINE_WGMMA(Bf16, "k16.f32.bf16.bf16", "+f", TCK_TRANSPOSABLE)
TCK_DEFINE_WGMMA(F16, "k16.f32.f16.f16", "+f", TCK_TRANSPOSABLE)
TCK_DEFINE_WGMMA(Tf32, "k8.f32.tf32.tf32", "+f", TCK_SIGNS_ONLY)
TCK_DEFINE_WGMMA(E4m3, "k32.f32.e4m3.e4m3", "+f", TCK_SIGNS_ONLY)
TCK_DEFINE_WGMMA(E5m2, "k32.f32.e5m2.e5m2", "+f", TCK_SIGNS_ONLY)
TCK_DEFINE_WGMMA(S8, "k32.s32.s8.s8", "+r", TCK_NO_TAIL)
TCK_DEFINE_WGMMA(U8ByS8, "k32.s32.u8.s8", "+r", TCK_NO_TAIL)

} // namespace tck::sm90
