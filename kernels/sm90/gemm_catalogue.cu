// Hopper's GEMMs. A new row is built, offered by the library and covered by `tcemu verify`.
#include <iterator>

#include "kernels/sm90/gemm.cuh"

namespace tck::sm90
{

// clang-format off
constexpr tck_row rows[] = {
    //            input output tile N stages cluster, options
    gemm_row<Gemm<Bf16, Bf16,  256,   4,     1>>("gemm_bf16_bf16_128x256"),
    gemm_row<Gemm<Bf16, Bf16,  256,   4,     2>>("gemm_bf16_bf16_128x256_2x1"),
    gemm_row<Gemm<Bf16, Bf16,  128,   6,     1>>("gemm_bf16_bf16_128x128"),
    gemm_row<Gemm<Bf16, F32,   256,   4,     2>>("gemm_bf16_f32_128x256_2x1"),
    gemm_row<Gemm<Bf16, F32,   128,   6,     1>>("gemm_bf16_f32_128x128"),
    gemm_row<Gemm<Bf16, Bf16,  256,   4,     2, batched>>("gemm_bf16_bf16_128x256_2x1_batched"),
    gemm_row<Gemm<F16,  F16,   256,   4,     2, batched>>("gemm_f16_f16_128x256_2x1"),
    gemm_row<Gemm<F16,  F32,   128,   6,     1, batched>>("gemm_f16_f32_128x128"),

    gemm_row<Gemm<Bf16, Bf16,  256,   4,     2, batched | b_row_major>>("gemm_bf16_bf16_128x256_2x1_rr"),
    gemm_row<Gemm<Bf16, Bf16,  256,   4,     2, batched | a_column_major>>("gemm_bf16_bf16_128x256_2x1_cc"),
    gemm_row<Gemm<Bf16, Bf16,  256,   4,     2, batched | a_column_major | b_row_major>>("gemm_bf16_bf16_128x256_2x1_cr"),
    gemm_row<Gemm<F16,  F16,   256,   4,     2, batched | b_row_major>>("gemm_f16_f16_128x256_2x1_rr"),
    gemm_row<Gemm<F16,  F16,   256,   4,     2, batched | a_column_major>>("gemm_f16_f16_128x256_2x1_cc"),
    gemm_row<Gemm<F16,  F16,   256,   4,     2, batched | a_column_major | b_row_major>>("gemm_f16_f16_128x256_2x1_cr"),

    gemm_row<Gemm<Tf32, F32,   256,   4,     2, batched>>("gemm_tf32_f32_128x256_2x1"),
    gemm_row<Gemm<E4m3, Bf16,  256,   4,     1, batched | promoted>>("gemm_e4m3_bf16_128x256"),
    gemm_row<Gemm<E4m3, Bf16,  256,   4,     2, batched | promoted>>("gemm_e4m3_bf16_128x256_2x1"),
    gemm_row<Gemm<E4m3, F32,   128,   6,     1, batched | promoted>>("gemm_e4m3_f32_128x128"),
    gemm_row<Gemm<E4m3, Bf16,  256,   4,     1, batched>>("gemm_e4m3_bf16_128x256_fast"),
    gemm_row<Gemm<E4m3, Bf16,  256,   4,     2, batched>>("gemm_e4m3_bf16_128x256_2x1_fast"),
    gemm_row<Gemm<E4m3, F32,   128,   6,     1, batched>>("gemm_e4m3_f32_128x128_fast"),
    gemm_row<Gemm<E5m2, Bf16,  256,   4,     2, batched | promoted>>("gemm_e5m2_bf16_128x256_2x1"),
    gemm_row<Gemm<E5m2, F32,   128,   6,     1, batched | promoted>>("gemm_e5m2_f32_128x128"),
    gemm_row<Gemm<E5m2, Bf16,  256,   4,     2, batched>>("gemm_e5m2_bf16_128x256_2x1_fast"),
    gemm_row<Gemm<E5m2, F32,   128,   6,     1, batched>>("gemm_e5m2_f32_128x128_fast"),
    gemm_row<Gemm<S8,   S32,   256,   4,     2, batched>>("gemm_s8_s32_128x256_2x1"),

    gemm_row<Gemm<Bf16, Bf16,  256,   4,     1, swiglu>>("swiglu_bf16_bf16_128x256"),
    gemm_row<Gemm<Bf16, Bf16,  256,   4,     2, swiglu>>("swiglu_bf16_bf16_128x256_2x1"),
    gemm_row<Gemm<F16,  F16,   256,   4,     2, swiglu>>("swiglu_f16_f16_128x256_2x1"),

    gemm_row<Gemm<Bf16, Bf16,  128,   12,    1, batched | swizzle_64>>("gemm_bf16_bf16_128x128_swizzle64"),
    gemm_row<Gemm<Bf16, Bf16,  128,   24,    1, batched | swizzle_32>>("gemm_bf16_bf16_128x128_swizzle32"),
    gemm_row<Gemm<Bf16, Bf16,  128,   6,     1, batched | cp_async>>("gemm_bf16_bf16_128x128_cp_async"),
    gemm_row<Gemm<Bf16, Bf16,  128,   6,     1, batched | a_in_registers>>("gemm_bf16_bf16_128x128_registers"),
    gemm_row<Gemm<Bf16, Bf16,  128,   7,     1, batched | split_k>>("gemm_bf16_bf16_64x128_split_k"),
};
// clang-format on

} // namespace tck::sm90

const tck_catalogue tck_sm90_gemms = {tck::sm90::rows, std::size(tck::sm90::rows)};
