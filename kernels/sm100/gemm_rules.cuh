// What a row of Blackwell GEMMs may ask for. Any row that keeps these rules works; any other does not
// compile.
#pragma once

#include "kernels/sm100/tcgen05.cuh"

namespace tck::sm100
{

enum Option : unsigned {
    paired = 1 << 0, // one MMA spans two blocks, one above the other
    a_column_major = 1 << 1,
    b_row_major = 1 << 2,
    swiglu = 1 << 3,
    f16_sums = 1 << 4,
    ue8m0_scales = 1 << 5, // mxfp8 and mxfp4
    ue4m3_scales = 1 << 6, // nvfp4
};

template <typename In, typename Out, int TileM, int TileN, int ClusterM, int ClusterN, unsigned Options>
struct GemmRules {
    template <unsigned Any> static constexpr bool has = (Options & Any) != 0;
    static constexpr bool scaled = has<ue8m0_scales | ue4m3_scales>;

    static_assert(TileM == 64 || TileM == 128,
                  "a block's tile has 64 or 128 rows; a pair's MMA has twice as many");
    static_assert(TileN >= 32 && TileN <= 256 && TileN % 32 == 0,
                  "a tile has 32 to 256 columns, in steps of 32");
    static_assert(!has<swiglu> || TileN % (2 * TCK_SWIGLU_BLOCK) == 0,
                  "SwiGLU needs a multiple of 64 columns, a block of inputs and one of gates");

    static_assert(ClusterM > 0 && ClusterN > 0 && 16 % (ClusterM * ClusterN) == 0,
                  "a cluster has 1, 2, 4, 8 or 16 blocks");
    static_assert(!has<paired> || ClusterM % 2 == 0,
                  "pairs need a cluster that is an even number of blocks high");

    static_assert(is_one_of<In, Tf32, F16, Bf16, E4m3, E5m2, S8, U8, E2m1>,
                  "the inputs are Tf32, F16, Bf16, E4m3, E5m2, S8, U8 or E2m1");
    static_assert(is_one_of<Out, F32, F16, Bf16, E4m3, E5m2, S32, S8, U8>,
                  "the output is F32, F16, Bf16, E4m3, E5m2, S32, S8 or U8");
    static_assert(!is_one_of<Out, S32> || (is_one_of<In, S8, U8> && !has<swiglu>),
                  "an S32 output is the bare sum of S8 or U8 products");
    static_assert(!has<f16_sums> || (is_one_of<In, F16, E4m3, E5m2> && !scaled),
                  "only F16, E4m3 and E5m2 can be summed in f16, and only without scales");

    static_assert(!has<ue8m0_scales> || !has<ue4m3_scales>, "the scales have one type");
    static_assert(!has<ue8m0_scales> || is_one_of<In, E4m3, E5m2, E2m1>,
                  "ue8m0 scales are for E4m3, E5m2 and E2m1");
    static_assert(!has<ue4m3_scales> || is_one_of<In, E2m1>, "ue4m3 scales are for E2m1");
    static_assert(!is_one_of<In, E2m1> || scaled, "E2m1 needs scales");
    static_assert(!is_one_of<In, E2m1> || !has<a_column_major | b_row_major>,
                  "the tensor cores cannot transpose E2m1");
    static_assert(!scaled || (TileM == TCK_SCALE_TILE_ROWS && TileN % 64 == 0),
                  "with scales, a tile has 128 rows and a multiple of 64 columns");
};

} // namespace tck::sm100
