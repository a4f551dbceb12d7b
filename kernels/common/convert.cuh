// From f32 to any narrower type, to nearest even. A first argument selects the type.
#pragma once

#include "kernels/common/tile.cuh"

namespace tck
{

__device__ inline uint32_t round_pair(Bf16, const float *pair)
{
    uint32_t packed;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(packed) : "f"(pair[1]), "f"(pair[0]));
    return packed;
}

__device__ inline uint32_t round_pair(F16, const float *pair)
{
    uint32_t packed;
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(packed) : "f"(pair[1]), "f"(pair[0]));
    return packed;
}

#define TCK_ROUND_FP8(type)                                 \
    asm("{ .reg .b16 low, high;\n\t"                        \
        "cvt.rn.satfinite." type "x2.f32 low, %2, %1;\n\t"  \
        "cvt.rn.satfinite." type "x2.f32 high, %4, %3;\n\t" \
        "mov.b32 %0, {low, high}; }"                        \
        : "=r"(word)                                        \
        : "f"(values[0]), "f"(values[1]), "f"(values[2]), "f"(values[3]))
#define TCK_ROUND_INT8(type)                                                                              \
    asm("{ .reg .b32 high;\n\t"                                                                           \
        "cvt.pack.sat." type ".s32.b32 high, %4, %3, 0;\n\t"                                              \
        "cvt.pack.sat." type ".s32.b32 %0, %2, %1, high; }"                                               \
        : "=r"(word)                                                                                      \
        : "r"(__float2int_rn(values[0])), "r"(__float2int_rn(values[1])), "r"(__float2int_rn(values[2])), \
          "r"(__float2int_rn(values[3])))

// Rounds as many values as fill 32 bits. Those for an s32 output are its bits already.
template <typename Out> __device__ uint32_t round_word(Out, const float *values)
{
    uint32_t word;
    if constexpr (sizeof(Out) == 4)
        word = __float_as_uint(values[0]);
    else if constexpr (sizeof(Out) == 2)
        word = round_pair(Out{}, values);
    else if constexpr (Out::type == TCK_E4M3)
        TCK_ROUND_FP8("e4m3");
    else if constexpr (Out::type == TCK_E5M2)
        TCK_ROUND_FP8("e5m2");
    else if constexpr (Out::type == TCK_S8)
        TCK_ROUND_INT8("s8");
    else
        TCK_ROUND_INT8("u8");
    return word;
}

#undef TCK_ROUND_INT8
#undef TCK_ROUND_FP8

// And as many as fill a 16-byte chunk.
template <typename Out> __device__ uint4 round_chunk(Out, const float *values)
{
    constexpr int step = sizeof(uint32_t) / sizeof(Out);
    return {round_word(Out{}, values), round_word(Out{}, values + step), round_word(Out{}, values + 2 * step),
            round_word(Out{}, values + 3 * step)};
}

} // namespace tck
