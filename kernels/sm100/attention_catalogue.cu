// Blackwell's attention. A new row is built, offered by the library and covered by `tcemu verify`.
#include <iterator>

#include "kernels/sm100/attention.cuh"

namespace tck::sm100
{

// clang-format off
constexpr tck_row attention_rows[] = {
    //                      type  head blocks
    attention_row<Attention<Bf16, 64,  1>>("attention_bf16_bf16_h64_sm100"),
    attention_row<Attention<Bf16, 128, 1>>("attention_bf16_bf16_h128_sm100"),
    attention_row<Attention<F16,  64,  1>>("attention_f16_f16_h64_sm100"),
    attention_row<Attention<F16,  128, 1>>("attention_f16_f16_h128_sm100"),
    attention_row<Attention<Bf16, 64,  2>>("attention_bf16_bf16_h64_2x1_sm100"),
    attention_row<Attention<Bf16, 128, 2>>("attention_bf16_bf16_h128_2x1_sm100"),
    attention_row<Attention<F16,  64,  2>>("attention_f16_f16_h64_2x1_sm100"),
    attention_row<Attention<F16,  128, 2>>("attention_f16_f16_h128_2x1_sm100"),
};
// clang-format on

} // namespace tck::sm100

const tck_catalogue tck_sm100_attentions = {tck::sm100::attention_rows,
                                            std::size(tck::sm100::attention_rows)};
