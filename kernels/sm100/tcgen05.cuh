// Blackwell's tensor-core instructions. `Blocks` is the cta_group: 1, or 2 for a pair of blocks, which is a
// cluster here. A kernel must use the same value throughout.
#pragma once

#include "kernels/common/tma.cuh"

// The cta_group is part of an instruction's name, so no operand can carry it.
#define TCK_FOR_GROUP(before, after, ...)                                       \
    do {                                                                        \
        static_assert(Blocks == 1 || Blocks == 2);                              \
        if constexpr (Blocks == 1)                                              \
            asm volatile(before ".cta_group::1" after::__VA_ARGS__ : "memory"); \
        else                                                                    \
            asm volatile(before ".cta_group::2" after::__VA_ARGS__ : "memory"); \
    } while (0)

namespace tck::sm100
{

// Tensor memory has a lane for each of a block's rows of D, and a column for each 32 bits of a row. Warp w
// can reach only quarter w % 4 of the lanes. One MMA covers 32 bytes of K.
constexpr int tmem_lanes = 128, tmem_columns = 512, tmem_quarters = tmem_lanes / warp_threads,
              mma_k_bytes = 32;

// The block of a pair that issues the MMAs of both.
constexpr int leader_rank = 0;

struct TmemAddress {
    uint32_t bits;

    __device__ TmemAddress at(int lane, int column) const
    {
        return {bits + (lane << 16) + column};
    }
};

// True in one lane of a converged warp. The compiler knows that, and keeps what follows in uniform registers.
__device__ inline bool elect_one()
{
    uint32_t elected;
    asm volatile("{ .reg .pred one; elect.sync _|one, 0xffffffff; selp.u32 %0, 1, 0, one; }" : "=r"(elected));
    return elected;
}

// Tensor-core operations ignore barriers, unless these stand on either side.
__device__ inline void fence_before_sync()
{
    asm volatile("tcgen05.fence::before_thread_sync;" ::: "memory");
}

__device__ inline void fence_after_sync()
{
    asm volatile("tcgen05.fence::after_thread_sync;" ::: "memory");
}

// By one whole warp of each block, once all the blocks are running. `address` is in shared memory. The block
// can allocate no more afterwards.
template <int Blocks, int Columns> __device__ void allocate_tmem(TmemAddress &address)
{
    static_assert(Columns >= 32 && Columns <= tmem_columns && (Columns & (Columns - 1)) == 0);
    TCK_FOR_GROUP("tcgen05.alloc", ".sync.aligned.shared::cta.b32 [%0], %1;", "r"(shared_address(&address)),
                  "n"(Columns));
    TCK_FOR_GROUP("tcgen05.relinquish_alloc_permit", ".sync.aligned;", );
}

// By the same warps, once all the blocks are done with the columns.
template <int Blocks, int Columns> __device__ void free_tmem(TmemAddress address)
{
    TCK_FOR_GROUP("tcgen05.dealloc", ".sync.aligned.b32 %0, %1;", "r"(address.bits), "n"(Columns));
}

// The matrix descriptor of a K-major tile from this k on. It names the same place in both blocks of a pair.
template <typename Tile> __device__ uint64_t describe(const Tile &tile, int k)
{
    constexpr uint64_t swizzle = Tile::row_bytes == 128 ? 2 : Tile::row_bytes == 64 ? 4 : 6;
    constexpr uint64_t stride = 8 * Tile::row_bytes, version = 1;
    return swizzle << 61 | version << 46 | stride / 16 << 32 | tile.descriptor_start(0, k);
}

// Starts D = A B, or D += A B, with N columns and 128 rows in each block. In a pair, each block holds its own
// rows of A and half the columns of B. The first argument selects the input type.
template <int Blocks, int N> __device__ void mma(Bf16, TmemAddress d, uint64_t a, uint64_t b, bool accumulate)
{
    static_assert(N % (8 * Blocks) == 0 && N <= 256);
    constexpr uint32_t f32 = 1, bf16 = 1, m = Blocks * tmem_lanes;
    constexpr uint32_t instruction = m / 16 << 24 | N / 8 << 17 | bf16 << 10 | bf16 << 7 | f32 << 4;
    TCK_FOR_GROUP("{ .reg .pred accumulate; setp.ne.b32 accumulate, %4, 0;\n\ttcgen05.mma",
                  ".kind::f16 [%0], %1, %2, %3, accumulate; }", "r"(d.bits), "l"(a), "l"(b), "r"(instruction),
                  "r"(static_cast<int>(accumulate)));
}

// Arrives at the barrier in each block, once all of this thread's MMAs so far are complete. It includes
// fence_before_sync.
template <int Blocks> __device__ void commit(Mbarrier &barrier)
{
    constexpr uint16_t both_blocks = 0b11;
    if constexpr (Blocks == 1)
        asm volatile("tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [%0];" ::"r"(
                         barrier.address())
                     : "memory");
    else
        asm volatile(
            "tcgen05.commit.cta_group::2.mbarrier::arrive::one.shared::cluster.multicast::cluster.b64"
            " [%0], %1;" ::"r"(barrier.address()),
            "h"(both_blocks)
            : "memory");
}

// Fills a tile of this block, and gives its bytes to the leader's twin of `full`.
template <int Blocks, typename Tile>
__device__ void load_for_leader(Tile &tile, const CUtensorMap &map, Coordinates from, Mbarrier &full)
{
    if constexpr (Blocks == 1)
        tma_load(tile, map, from, full);
    else
        asm volatile(
            "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.cta_group::2"
            " [%0], [%1, {%2, %3}], [%4];" ::"r"(tile.unswizzled_address(0)),
            "l"(&map), "r"(from.column), "r"(from.row), "r"(full.address_in_block(leader_rank))
            : "memory");
}

// A lane's own row, for as many columns as one load takes.
struct RowSegment {
    static constexpr int columns = 32;
    float values[columns];
};

#define TCK_VALUES_4(i) \
    "=f"(row.values[i]), "=f"(row.values[i + 1]), "=f"(row.values[i + 2]), "=f"(row.values[i + 3])
#define TCK_VALUES_16(i) TCK_VALUES_4(i), TCK_VALUES_4(i + 4), TCK_VALUES_4(i + 8), TCK_VALUES_4(i + 12)

// By a whole warp, from the first lane of its quarter. The load is complete on return.
__device__ inline RowSegment load_tmem(TmemAddress from)
{
    RowSegment row;
    asm volatile("tcgen05.ld.sync.aligned.32x32b.x32.b32 {"
                 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
                 "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, [%32];\n\t"
                 "tcgen05.wait::ld.sync.aligned;"
                 : TCK_VALUES_16(0), TCK_VALUES_16(16)
                 : "r"(from.bits)
                 : "memory");
    return row;
}

#undef TCK_VALUES_16
#undef TCK_VALUES_4
#undef TCK_FOR_GROUP

} // namespace tck::sm100
