// Element types, and the one statement of how a tile of them lies in shared memory.
#pragma once

#include "kernels/common/host.h"

namespace tck
{

template <tck_type Type, CUtensorMapDataType MapType, typename Bits, typename SumType = float> struct Number {
    static constexpr tck_type type = Type;
    static constexpr CUtensorMapDataType map_type = MapType;
    static constexpr int packing = 1; // numbers in each element of a tile
    using Sum = SumType;              // of its products
    Bits bits;
};

// clang-format off
struct F32 : Number<TCK_F32, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, uint32_t> {};
struct Bf16 : Number<TCK_BF16, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, uint16_t> {};
struct F16 : Number<TCK_F16, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, uint16_t> {};
// With this type TMA rounds each f32, where the tensor cores would cut it short.
struct Tf32 : Number<TCK_TF32, CU_TENSOR_MAP_DATA_TYPE_TFLOAT32, uint32_t> {};
struct E4m3 : Number<TCK_E4M3, CU_TENSOR_MAP_DATA_TYPE_UINT8, uint8_t> {};
struct E5m2 : Number<TCK_E5M2, CU_TENSOR_MAP_DATA_TYPE_UINT8, uint8_t> {};
struct S8 : Number<TCK_S8, CU_TENSOR_MAP_DATA_TYPE_UINT8, int8_t, int> {};
struct U8 : Number<TCK_U8, CU_TENSOR_MAP_DATA_TYPE_UINT8, uint8_t, int> {};
struct E2m1 : Number<TCK_E2M1, CU_TENSOR_MAP_DATA_TYPE_UINT8, uint8_t> { static constexpr int packing = 2; };
struct S32 : Number<TCK_S32, CU_TENSOR_MAP_DATA_TYPE_INT32, int32_t, int> {};
// clang-format on

__host__ __device__ constexpr int divide_up(int value, int divisor)
{
    return (value + divisor - 1) / divisor;
}

__device__ inline uint32_t shared_address(const void *pointer)
{
    return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

// For a matrix descriptor. In a cluster the address carries the block's rank, which has no room there.
__device__ inline uint32_t descriptor_address(const void *pointer)
{
    return (shared_address(pointer) & 0x3ffff) / 16;
}

constexpr int most_shared_bytes = 227 * 1024;

// All of a block's shared memory, as one structure.
template <typename Shared> __device__ Shared &dynamic_shared()
{
    extern __shared__ __align__(1024) unsigned char shared_bytes[];
    static_assert(alignof(Shared) <= 1024 && sizeof(Shared) <= most_shared_bytes);
    return *reinterpret_cast<Shared *>(shared_bytes);
}

// Rows one swizzle wide. Tensor maps, matrix descriptors and threads' own accesses all derive from this type,
// so they cannot disagree. The pattern repeats every 8 rows, and a tile starts where it does. Rows of 16
// bytes have no swizzle.
template <typename ElementType, int Rows, int RowBytes> struct alignas(8 * RowBytes) SwizzledTile {
    using Element = ElementType;
    static constexpr int rows = Rows, columns = RowBytes / sizeof(Element), row_bytes = RowBytes;
    static constexpr bool transposed = false;
    static_assert(RowBytes == 16 || RowBytes == 32 || RowBytes == 64 || RowBytes == 128);
    static_assert(Rows % 8 == 0);

    unsigned char bytes[Rows * RowBytes];

    // The box for filling or storing the tile in `Parts` copies, each a band of rows. A band may start
    // inside the pattern, since the swizzle goes by the address.
    template <int Parts = 1> static constexpr tck_box box()
    {
        static_assert(Rows % Parts == 0 && Rows / Parts * RowBytes % 128 == 0 && Rows / Parts <= 256);
        constexpr CUtensorMapSwizzle swizzle = RowBytes == 128  ? CU_TENSOR_MAP_SWIZZLE_128B
                                               : RowBytes == 64 ? CU_TENSOR_MAP_SWIZZLE_64B
                                               : RowBytes == 32 ? CU_TENSOR_MAP_SWIZZLE_32B
                                                                : CU_TENSOR_MAP_SWIZZLE_NONE;
        return {Element::map_type, sizeof(Element), Rows / Parts, columns, swizzle};
    }

    // Before the swizzle.
    __device__ static uint32_t offset(int row, int column)
    {
        return row * RowBytes + column * static_cast<int>(sizeof(Element));
    }

    // For TMA and the tensor cores, which apply the swizzle themselves.
    __device__ uint32_t unswizzled_address(int row) const
    {
        return shared_address(bytes) + offset(row, 0);
    }

    __device__ uint32_t descriptor_start(int row, int column) const
    {
        return descriptor_address(bytes) + offset(row, column) / 16;
    }

    // For threads: the number of the 128-byte line is XORed into the number of the 16-byte chunk.
    __device__ Element *at(int row, int column)
    {
        uint32_t line = offset(row, 0) / 128;
        return reinterpret_cast<Element *>(bytes + (offset(row, column) ^ line % (RowBytes / 16) * 16));
    }
};

// An operand whose rows are adjacent in memory, rather than its columns (K). It lies in panels, each the
// transpose of as many rows as one swizzle is wide.
template <typename ElementType, int Rows, int Columns, int PanelBytes = 128> struct TransposedTile {
    using Element = ElementType;
    using Panel = SwizzledTile<Element, Columns, PanelBytes>;
    static constexpr int rows = Rows, columns = Columns, panel_rows = Panel::columns;
    static constexpr bool transposed = true;
    static_assert(Rows % panel_rows == 0);

    Panel panels[Rows / panel_rows];

    template <int Parts = 1> static constexpr tck_box box()
    {
        return Panel::template box<Parts>();
    }
};

} // namespace tck
