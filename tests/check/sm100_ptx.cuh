// What the mutants need beyond kernels/sm100, whose types rule out most of their mistakes: instructions that
// take any address, count or descriptor.
#pragma once

#include "kernels/sm100/tcgen05.cuh"

using namespace tck;
using namespace tck::sm100;

// A short function that is inlined counts as a wrapper, and findings point at its caller.
#define ROLE __device__ __noinline__

// The cta_group is part of an instruction's name, so no operand can carry it.
#define FOR_GROUP(before, after, ...)                                           \
    do {                                                                        \
        if constexpr (Blocks == 1)                                              \
            asm volatile(before ".cta_group::1" after::__VA_ARGS__ : "memory"); \
        else                                                                    \
            asm volatile(before ".cta_group::2" after::__VA_ARGS__ : "memory"); \
    } while (0)

__device__ inline void sync_threads(int barrier, int threads)
{
    asm volatile("bar.sync %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

// Also hands tensor memory over.
template <int Blocks = 1> __device__ void sync_all()
{
    fence_before_sync();
    __syncwarp();
    sync_cluster<Blocks>();
    fence_after_sync();
}

template <int Blocks = 1> __device__ void wait_for_tmem(Mbarrier &barrier, uint32_t parity)
{
    barrier.wait<Blocks>(parity);
    fence_after_sync();
}

__device__ inline void expect_bytes(Mbarrier &barrier, int bytes)
{
    asm volatile("mbarrier.expect_tx.shared::cta.b64 [%0], %1;" ::"r"(barrier.address()), "r"(bytes)
                 : "memory");
}

// With the default scope, which is the block's own.
__device__ inline void arrive_unscoped(Mbarrier &barrier, int rank)
{
    asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(barrier.address_in_block(rank))
                 : "memory");
}

// In a pair, the bytes go to the leader's twin of `full`.
template <int Blocks = 1>
__device__ void load_box(uint32_t to, const CUtensorMap &map, Coordinates from, Mbarrier &full)
{
    FOR_GROUP("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes",
              " [%0], [%1, {%2, %3}], [%4];", "r"(to), "l"(&map), "r"(from.column), "r"(from.row),
              "r"(Blocks == 1 ? full.address() : full.address_in_block(leader_rank)));
}

__device__ inline void multicast_box(uint32_t to, const CUtensorMap &map, Coordinates from, Mbarrier &full,
                                     uint16_t blocks)
{
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(to),
                 "l"(&map), "r"(from.column), "r"(from.row), "r"(full.address()), "h"(blocks)
                 : "memory");
}

__device__ inline void store_box(const void *tile, const CUtensorMap &map, Coordinates to)
{
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];" ::"l"(&map),
                 "r"(to.column), "r"(to.row), "r"(shared_address(tile))
                 : "memory");
}

__device__ inline void load_bytes(void *to, const void *from, int bytes, Mbarrier &full)
{
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
            shared_address(to)),
        "l"(from), "r"(bytes), "r"(full.address())
        : "memory");
}

template <int Blocks = 1> __device__ void allocate(uint32_t result, int columns)
{
    FOR_GROUP("tcgen05.alloc", ".sync.aligned.shared::cta.b32 [%0], %1;", "r"(result), "r"(columns));
}

template <int Blocks = 1> __device__ void relinquish()
{
    FOR_GROUP("tcgen05.relinquish_alloc_permit", ".sync.aligned;", );
}

template <int Blocks = 1> __device__ void deallocate(TmemAddress address, int columns)
{
    FOR_GROUP("tcgen05.dealloc", ".sync.aligned.b32 %0, %1;", "r"(address.bits), "r"(columns));
}

// The codes of a matrix descriptor's bits 61-63.
enum Swizzle { unswizzled = 0, swizzle_128_by_32 = 1, swizzle_128 = 2, swizzle_64 = 4, swizzle_32 = 6 };

// A matrix descriptor but for its start. Offsets are in bytes.
struct Layout {
    Swizzle swizzle = swizzle_128;
    uint32_t sbo = 1024, lbo = 0, base_offset = 0, version = 1;

    __device__ uint64_t at(uint32_t start) const
    {
        uint32_t high = uint32_t(swizzle) << 29 | base_offset << 17 | version << 14 | sbo / 16;
        return uint64_t(high) << 32 | lbo / 16 << 16 | (start & 0x3ffff) / 16;
    }
};

// The instruction descriptor of kind::f16, with sums in f32.
struct Shape {
    enum Type { f16, bf16 };
    uint32_t m, n;
    bool a_is_mn_major = false, b_is_mn_major = false;
    Type type = bf16;

    __device__ uint32_t bits() const
    {
        return m / 16 << 24 | n / 8 << 17 | b_is_mn_major << 16 | a_is_mn_major << 15 | type << 10 |
               type << 7 | 1 << 4;
    }
};

template <int Blocks = 1>
__device__ void multiply(TmemAddress d, uint64_t a, uint64_t b, Shape shape, bool accumulate)
{
    FOR_GROUP("{ .reg .pred p; setp.ne.b32 p, %4, 0; tcgen05.mma", ".kind::f16 [%0], %1, %2, %3, p; }",
              "r"(d.bits), "l"(a), "l"(b), "r"(shape.bits()), "r"(int(accumulate)));
}

template <int Blocks = 1>
__device__ void multiply(TmemAddress d, TmemAddress a, uint64_t b, Shape shape, bool accumulate)
{
    FOR_GROUP("{ .reg .pred p; setp.ne.b32 p, %4, 0; tcgen05.mma", ".kind::f16 [%0], [%1], %2, %3, p; }",
              "r"(d.bits), "r"(a.bits), "l"(b), "r"(shape.bits()), "r"(int(accumulate)));
}

template <int Blocks = 1> __device__ void commit_to(Mbarrier &barrier, uint16_t blocks)
{
    FOR_GROUP("tcgen05.commit", ".mbarrier::arrive::one.shared::cluster.multicast::cluster.b64 [%0], %1;",
              "r"(barrier.address()), "h"(blocks));
}

#define VALUES_4(i) \
    "=f"(row.values[i]), "=f"(row.values[i + 1]), "=f"(row.values[i + 2]), "=f"(row.values[i + 3])
#define VALUES_16(i) VALUES_4(i), VALUES_4(i + 4), VALUES_4(i + 8), VALUES_4(i + 12)

// load_tmem without its wait.
__device__ inline RowSegment start_load(TmemAddress from)
{
    RowSegment row;
    asm volatile("tcgen05.ld.sync.aligned.32x32b.x32.b32 {"
                 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
                 "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, [%32];"
                 : VALUES_16(0), VALUES_16(16)
                 : "r"(from.bits)
                 : "memory");
    return row;
}

__device__ inline void wait_for_loads()
{
    asm volatile("tcgen05.wait::ld.sync.aligned;" ::: "memory");
}

__device__ inline void start_store(TmemAddress to, uint4 cells)
{
    asm volatile("tcgen05.st.sync.aligned.32x32b.x4.b32 [%0], {%1, %2, %3, %4};" ::"r"(to.bits), "r"(cells.x),
                 "r"(cells.y), "r"(cells.z), "r"(cells.w)
                 : "memory");
}

__device__ inline void wait_for_stores()
{
    asm volatile("tcgen05.wait::st.sync.aligned;" ::: "memory");
}

// The first lane of the quarter that this warp can reach.
__device__ inline int own_lanes()
{
    return threadIdx.x / warp_threads % tmem_quarters * warp_threads;
}

__device__ inline float4 four_from(const RowSegment &row, int column)
{
    return {row.values[column], row.values[column + 1], row.values[column + 2], row.values[column + 3]};
}

__device__ inline void write_row(float *to, const RowSegment &row)
{
#pragma unroll
    for (int column = 0; column < RowSegment::columns; column += 4)
        *reinterpret_cast<float4 *>(to + column) = four_from(row, column);
}

#undef VALUES_16
#undef VALUES_4
#undef FOR_GROUP
