// Blackwell's variants. A new row is built, offered by the library and covered by `tcemu verify`.
#include <iterator>

#include "kernels/sm100/gemm.cuh"

namespace tck::sm100
{

// clang-format off
constexpr tck_row rows[] = {
    //            input output tile N blocks
    gemm_row<Gemm<Bf16, Bf16,  256,   2>>("gemm_bf16_bf16_128x256_2x1_sm100"),
    gemm_row<Gemm<Bf16, Bf16,  128,   1>>("gemm_bf16_bf16_128x128_sm100"),
    gemm_row<Gemm<Bf16, F32,   256,   2>>("gemm_bf16_f32_128x256_2x1_sm100"),
    gemm_row<Gemm<Bf16, F32,   128,   1>>("gemm_bf16_f32_128x128_sm100"),
};
// clang-format on

} // namespace tck::sm100

const tck_catalogue tck_sm100_catalogue = {tck::sm100::rows, std::size(tck::sm100::rows)};
