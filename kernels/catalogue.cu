// Every kernel variant. A new row is built, offered by the library and covered by `tcemu verify`.
#include <iterator>

#include "kernels/sm90/gemm_launch.cuh"

namespace tck
{

// clang-format off
constexpr tck_row catalogue[] = {
    //                        input output tile N stages cluster
    sm90::gemm_row<sm90::Gemm<Bf16, Bf16,  256,   4,     2>>("gemm_bf16_bf16_128x256_2x1"),
    sm90::gemm_row<sm90::Gemm<Bf16, Bf16,  128,   6,     1>>("gemm_bf16_bf16_128x128"),
    sm90::gemm_row<sm90::Gemm<Bf16, F32,   256,   4,     2>>("gemm_bf16_f32_128x256_2x1"),
    sm90::gemm_row<sm90::Gemm<Bf16, F32,   128,   6,     1>>("gemm_bf16_f32_128x128"),
};
// clang-format on

} // namespace tck

const tck_row *tck_get_row(size_t index)
{
    return index < std::size(tck::catalogue) ? &tck::catalogue[index] : nullptr;
}
