// Blackwell's tensor-core instructions. `Blocks` is the cta_group: 1, or 2 for a pair of blocks, which are
// ranks 2i and 2i + 1 of their cluster. A kernel must use the same value throughout.
#pragma once

#include <type_traits>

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

template <int Blocks> __device__ bool is_leader()
{
    return Blocks == 1 || cluster_rank() % Blocks == leader_rank;
}

// Its rank in a cluster of any number of pairs.
__device__ inline int own_leader()
{
    return cluster_rank() & ~1;
}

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

// Waits for every thread of a cluster of this size, and orders their use of tensor memory too.
template <int ClusterBlocks> __device__ void sync_with_tensor_cores()
{
    fence_before_sync();
    __syncwarp();
    sync_cluster<ClusterBlocks>();
    fence_after_sync();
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

// A matrix descriptor (PTX ISA 9.7.16.4.1). It names the same place in both blocks of a pair.
enum class SwizzleMode : uint64_t {
    none = 0,
    atoms_32_in_128 = 1,
    bytes_128 = 2,
    bytes_64 = 4,
    bytes_32 = 6
};

__device__ inline uint64_t matrix_descriptor(uint32_t start, uint64_t leading, uint64_t stride,
                                             SwizzleMode swizzle)
{
    constexpr uint64_t version = 1;
    return static_cast<uint64_t>(swizzle) << 61 | version << 46 | stride / 16 << 32 | leading / 16 << 16 |
           start;
}

template <int RowBytes>
constexpr SwizzleMode swizzle_of = RowBytes == 128  ? SwizzleMode::bytes_128
                                   : RowBytes == 64 ? SwizzleMode::bytes_64
                                                    : SwizzleMode::bytes_32;

// The tensor cores transpose 32-bit elements only if the swizzle moves 32 bytes at a time. Its pattern then
// has 4 rows, not 8.
template <typename Tile>
constexpr bool has_wide_atoms = Tile::transposed && sizeof(typename Tile::Element) == 4;

// The descriptor of a tile from this column (k) on.
template <typename Tile> __device__ uint64_t describe(const Tile &tile, int k)
{
    if constexpr (Tile::transposed) {
        constexpr int row_bytes = Tile::Panel::row_bytes, pattern_rows = has_wide_atoms<Tile> ? 4 : 8;
        return matrix_descriptor(tile.panels[0].descriptor_start(k, 0), sizeof tile.panels[0],
                                 pattern_rows * row_bytes,
                                 has_wide_atoms<Tile> ? SwizzleMode::atoms_32_in_128 : swizzle_of<row_bytes>);
    } else {
        return matrix_descriptor(tile.descriptor_start(0, k), 0, 8 * Tile::row_bytes,
                                 swizzle_of<Tile::row_bytes>);
    }
}

template <typename Type, typename... Types> constexpr bool is_one_of = (std::is_same_v<Type, Types> || ...);

// What both kinds of instruction descriptor have (9.7.16.4.2). M and N are those of a whole pair.
template <typename In, int M, int N, bool TransposeA, bool TransposeB>
constexpr uint32_t operand_fields =
    M / 16 << 24 | N / 8 << 17 | TransposeB << 16 | TransposeA << 15 |
    (is_one_of<In, Tf32> ? 2 : is_one_of<In, Bf16, E5m2, S8, E2m1>)*(1 << 10 | 1 << 7);

template <typename In, typename Sum, int M, int N, bool TransposeA = false, bool TransposeB = false>
constexpr uint32_t instruction_descriptor = operand_fields<In, M, N, TransposeA, TransposeB> |
                                            (is_one_of<Sum, S32> ? 2 : is_one_of<Sum, F32>) << 4;

#define TCK_MMA(kind, scales, ...)                                                                          \
    TCK_FOR_GROUP("{ .reg .pred accumulate; setp.ne.b32 accumulate, %4, 0;\n\ttcgen05.mma",                 \
                  ".kind::" kind " [%0], %1, %2, %3, " scales "accumulate; }", "r"(d.bits), "l"(a), "l"(b), \
                  "r"(instruction), "r"(static_cast<int>(accumulate)), ##__VA_ARGS__)
#define TCK_SCALED_MMA(kind, vector) \
    TCK_MMA(kind ".block_scale.scale_vec::" vector, "[%5], [%6], ", "r"(scales.a.bits), "r"(scales.b.bits))

// Starts D = A B, or D += A B. In a pair, each block holds its own rows of A and half the columns of B. The
// first argument selects the input type.
template <int Blocks, typename In>
__device__ void mma(In, TmemAddress d, uint64_t a, uint64_t b, uint32_t instruction, bool accumulate)
{
    if constexpr (is_one_of<In, Tf32>)
        TCK_MMA("tf32", "");
    else if constexpr (is_one_of<In, F16, Bf16>)
        TCK_MMA("f16", "");
    else if constexpr (is_one_of<In, S8, U8>)
        TCK_MMA("i8", "");
    else
        TCK_MMA("f8f6f4", "");
}

// Each cell has four scales of one row, and an MMA takes some from this byte on.
struct TmemScales {
    TmemAddress a, b;
    uint32_t byte;
};

// The same with block scales. `fields` are the operand_fields.
template <int Blocks, tck_type Scale, typename In>
__device__ void scaled_mma(In, TmemAddress d, uint64_t a, uint64_t b, TmemScales scales, uint32_t fields,
                           bool accumulate)
{
    const uint32_t instruction = fields | scales.byte << 29 | (Scale == TCK_UE8M0) << 23 | scales.byte << 4;
    if constexpr (!is_one_of<In, E2m1>)
        TCK_SCALED_MMA("mxf8f6f4", "1X");
    else if constexpr (Scale == TCK_UE8M0)
        TCK_SCALED_MMA("mxf4", "2X");
    else
        TCK_SCALED_MMA("mxf4nvf4", "4X");
}

#undef TCK_SCALED_MMA
#undef TCK_MMA

// Starts copying 32 rows of 16 bytes to four columns of every quarter, in each block from its own shared
// memory. This thread's later MMAs wait for it.
template <int Blocks> __device__ void copy_to_every_quarter(TmemAddress to, uint64_t from)
{
    TCK_FOR_GROUP("tcgen05.cp", ".32x128b.warpx4 [%0], %1;", "r"(to.bits), "l"(from));
}

// Arrives at the barrier's twin in each block of the mask, once all of this thread's MMAs and copies so far
// are complete. It includes fence_before_sync.
template <int Blocks> __device__ void commit(Mbarrier &barrier, uint16_t ranks)
{
    TCK_FOR_GROUP("tcgen05.commit", ".mbarrier::arrive::one.shared::cluster.multicast::cluster.b64 [%0], %1;",
                  "r"(barrier.address()), "h"(ranks));
}

// The same, in the blocks that the MMAs span.
template <int Blocks> __device__ void commit(Mbarrier &barrier)
{
    if constexpr (Blocks == 1)
        TCK_FOR_GROUP("tcgen05.commit", ".mbarrier::arrive::one.shared::cluster.b64 [%0];",
                      "r"(barrier.address()));
    else
        commit<Blocks>(barrier, 0b11 << own_leader());
}

// Some adjacent columns of a lane's own row. Sums of another type than f32 come as their bits.
template <int Columns> struct Segment {
    static constexpr int columns = Columns;
    float values[Columns];
};

using RowSegment = Segment<32>;

#define TCK_VALUES_4(i) \
    "=f"(row.values[i]), "=f"(row.values[i + 1]), "=f"(row.values[i + 2]), "=f"(row.values[i + 3])
#define TCK_VALUES_16(i) TCK_VALUES_4(i), TCK_VALUES_4(i + 4), TCK_VALUES_4(i + 8), TCK_VALUES_4(i + 12)
#define TCK_LOAD(count, rest)                        \
    "tcgen05.ld.sync.aligned.32x32b.x" count ".b32 " \
    "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15" rest ";"

// By a whole warp, from the first lane of its quarter. The values may be used after finish_loading_tmem.
template <int Columns = RowSegment::columns> __device__ Segment<Columns> start_loading_tmem(TmemAddress from)
{
    static_assert(Columns == 16 || Columns == 32);
    Segment<Columns> row;
    __syncwarp(); // the lanes must arrive together
    if constexpr (Columns == 16)
        asm volatile(TCK_LOAD("16", "}, [%16]") : TCK_VALUES_16(0) : "r"(from.bits) : "memory");
    else
        asm volatile(
            TCK_LOAD(
                "32",
                ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, [%32]")
            : TCK_VALUES_16(0), TCK_VALUES_16(16)
            : "r"(from.bits)
            : "memory");
    return row;
}

#undef TCK_LOAD
#undef TCK_VALUES_16
#undef TCK_VALUES_4

// Waits for this thread's loads, and keeps the compiler from using their values any sooner.
template <int Count> __device__ void finish_loading_tmem(float (&values)[Count])
{
    asm volatile("tcgen05.wait::ld.sync.aligned;" ::: "memory");
#pragma unroll
    for (float &value : values)
        asm volatile("" : "+f"(value));
}

template <int Columns = RowSegment::columns> __device__ Segment<Columns> load_tmem(TmemAddress from)
{
    Segment<Columns> row = start_loading_tmem<Columns>(from);
    finish_loading_tmem(row.values);
    return row;
}

} // namespace tck::sm100
