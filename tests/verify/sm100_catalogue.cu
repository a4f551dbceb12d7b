// Blackwell rows that the library does not build: corners of what the rules allow, and faulty ones.
#include "kernels/sm100/gemm.cuh"
#include "verify/catalogue/own_rows.cuh"

namespace tck::sm100
{

template <typename In, typename Out, unsigned Options = 0>
using Sound = Gemm<In, Out, 128, 64, 1, 1, Options>;

template <typename G> struct DropsOddSteps : G {
    static constexpr int step_columns = 2 * G::step_columns;
};

template <typename G> struct RepeatsScales : G {
    static constexpr int scale_block = 2 * G::scale_block;
};

constexpr unsigned transposed = a_column_major | b_row_major;

} // namespace tck::sm100

using namespace tck;
using namespace tck::sm100;

// clang-format off
OWN_ROWS(
    gemm_row<Gemm<Tf32, Bf16, 64,  32,  2, 8,  paired | transposed>>("corner_narrow_tf32"),
    gemm_row<Gemm<U8,   U8,   64,  160, 16, 1, transposed>>("corner_tall_u8"),
    gemm_row<Gemm<E5m2, E5m2, 128, 224, 4, 2,  paired | transposed | f16_sums>>("corner_e5m2"),
    gemm_row<Gemm<S8,   F16,  64,  64,  2, 1,  paired | swiglu>>("corner_swiglu_s8"),
    gemm_row<Gemm<E2m1, E4m3, 128, 192, 2, 2,  ue4m3_scales | swiglu>>("corner_swiglu_nvfp4"),
    gemm_row<Gemm<E5m2, F32,  128, 64,  4, 1,  paired | ue8m0_scales | transposed>>("corner_mxfp8"),

    gemm_row<DropsOddSteps<Sound<U8, S32>>>("wrong_u8"),
    gemm_row<DropsOddSteps<Sound<S8, S8>>>("wrong_s8"),
    gemm_row<DropsOddSteps<Sound<E4m3, E4m3, f16_sums>>>("wrong_f16_sums"),
    gemm_row<RepeatsScales<Sound<E4m3, Bf16, ue8m0_scales>>>("wrong_mxfp8"),
    gemm_row<DropsOddSteps<Sound<E2m1, Bf16, ue4m3_scales>>>("wrong_nvfp4"))
// clang-format on
