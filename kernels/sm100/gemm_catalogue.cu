// Blackwell's GEMMs. A new row is built, offered by the library and covered by `tcemu verify`.
#include <iterator>

#include "kernels/sm100/gemm.cuh"

namespace tck::sm100
{

// clang-format off
constexpr tck_row rows[] = {
    //            input output tile      cluster options
    gemm_row<Gemm<Bf16, Bf16,  128, 256, 2, 1,   paired>>("gemm_bf16_bf16_128x256_2x1_sm100"),
    gemm_row<Gemm<Bf16, Bf16,  128, 128, 1, 1>>("gemm_bf16_bf16_128x128_sm100"),
    gemm_row<Gemm<Bf16, F32,   128, 256, 2, 1,   paired>>("gemm_bf16_f32_128x256_2x1_sm100"),
    gemm_row<Gemm<Bf16, F32,   128, 128, 1, 1>>("gemm_bf16_f32_128x128_sm100"),
    gemm_row<Gemm<Bf16, Bf16,  64,  96,  1, 2>>("gemm_bf16_bf16_64x96_1x2_sm100"),
    gemm_row<Gemm<Bf16, Bf16,  128, 256, 4, 4,   paired>>("gemm_bf16_bf16_128x256_4x4_sm100"),
    gemm_row<Gemm<Bf16, Bf16,  128, 256, 2, 1,   paired | b_row_major>>("gemm_bf16_bf16_128x256_2x1_rr_sm100"),
    gemm_row<Gemm<Bf16, Bf16,  128, 256, 2, 1,   paired | a_column_major>>("gemm_bf16_bf16_128x256_2x1_cc_sm100"),
    gemm_row<Gemm<Bf16, Bf16,  128, 256, 2, 1,   paired | a_column_major | b_row_major>>("gemm_bf16_bf16_128x256_2x1_cr_sm100"),

    gemm_row<Gemm<F16,  F16,   128, 256, 2, 1,   paired>>("gemm_f16_f16_128x256_2x1_sm100"),
    gemm_row<Gemm<F16,  F32,   128, 128, 1, 1>>("gemm_f16_f32_128x128_sm100"),
    gemm_row<Gemm<F16,  F16,   64,  128, 2, 2,   paired | f16_sums>>("gemm_f16_f16_64x128_2x2_f16_sums_sm100"),
    gemm_row<Gemm<Tf32, F32,   128, 256, 2, 1,   paired>>("gemm_tf32_f32_128x256_2x1_sm100"),
    gemm_row<Gemm<Tf32, F32,   128, 256, 2, 1,   paired | b_row_major>>("gemm_tf32_f32_128x256_2x1_rr_sm100"),
    gemm_row<Gemm<E4m3, Bf16,  128, 256, 2, 1,   paired>>("gemm_e4m3_bf16_128x256_2x1_sm100"),
    gemm_row<Gemm<E4m3, F32,   128, 128, 1, 1>>("gemm_e4m3_f32_128x128_sm100"),
    gemm_row<Gemm<E4m3, E4m3,  128, 256, 2, 1,   paired | b_row_major>>("gemm_e4m3_e4m3_128x256_2x1_rr_sm100"),
    gemm_row<Gemm<E5m2, Bf16,  128, 256, 2, 1,   paired>>("gemm_e5m2_bf16_128x256_2x1_sm100"),
    gemm_row<Gemm<E5m2, F32,   128, 128, 1, 1>>("gemm_e5m2_f32_128x128_sm100"),
    gemm_row<Gemm<S8,   S32,   128, 256, 2, 1,   paired>>("gemm_s8_s32_128x256_2x1_sm100"),
    gemm_row<Gemm<S8,   S8,    128, 256, 2, 1,   paired>>("gemm_s8_s8_128x256_2x1_sm100"),
    gemm_row<Gemm<U8,   S32,   128, 256, 2, 1,   paired>>("gemm_u8_s32_128x256_2x1_sm100"),

    gemm_row<Gemm<E4m3, Bf16,  128, 192, 2, 1,   paired | ue8m0_scales>>("gemm_mxfp8_bf16_128x192_2x1_sm100"),
    gemm_row<Gemm<E4m3, F32,   128, 128, 1, 1,   ue8m0_scales>>("gemm_mxfp8_f32_128x128_sm100"),
    gemm_row<Gemm<E2m1, Bf16,  128, 256, 2, 1,   paired | ue8m0_scales>>("gemm_mxfp4_bf16_128x256_2x1_sm100"),
    gemm_row<Gemm<E2m1, Bf16,  128, 256, 2, 1,   paired | ue4m3_scales>>("gemm_nvfp4_bf16_128x256_2x1_sm100"),
    gemm_row<Gemm<E2m1, F32,   128, 128, 1, 1,   ue4m3_scales>>("gemm_nvfp4_f32_128x128_sm100"),

    gemm_row<Gemm<Bf16, Bf16,  128, 256, 2, 1,   paired | swiglu>>("swiglu_bf16_bf16_128x256_2x1_sm100"),
    gemm_row<Gemm<Bf16, Bf16,  64,  192, 2, 1,   paired | swiglu>>("swiglu_bf16_bf16_64x192_2x1_sm100"),
    gemm_row<Gemm<F16,  F16,   128, 256, 2, 1,   paired | swiglu>>("swiglu_f16_f16_128x256_2x1_sm100"),
    gemm_row<Gemm<E4m3, Bf16,  128, 256, 2, 1,   paired | swiglu>>("swiglu_e4m3_bf16_128x256_2x1_sm100"),
};
// clang-format on

} // namespace tck::sm100

const tck_catalogue tck_sm100_gemms = {tck::sm100::rows, std::size(tck::sm100::rows)};
