// Hopper's variants. A new row is built, offered by the library and covered by `tcemu verify`.
#include <iterator>

#include "kernels/sm90/gemm.cuh"

namespace tck::sm90
{

// clang-format off
constexpr tck_row rows[] = {
    //            input output tile N stages cluster
    gemm_row<Gemm<Bf16, Bf16,  256,   4,     2>>("gemm_bf16_bf16_128x256_2x1"),
    gemm_row<Gemm<Bf16, Bf16,  128,   6,     1>>("gemm_bf16_bf16_128x128"),
    gemm_row<Gemm<Bf16, F32,   256,   4,     2>>("gemm_bf16_f32_128x256_2x1"),
    gemm_row<Gemm<Bf16, F32,   128,   6,     1>>("gemm_bf16_f32_128x128"),
};
// clang-format on

} // namespace tck::sm90

const tck_catalogue tck_sm90_catalogue = {tck::sm90::rows, std::size(tck::sm90::rows)};
