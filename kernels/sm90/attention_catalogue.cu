// Hopper's attention. A new row is built, offered by the library and covered by `tcemu verify`.
#include <iterator>

#include "kernels/sm90/attention.cuh"

namespace tck::sm90
{

// clang-format off
constexpr tck_row attention_rows[] = {
    //                      input output head consumers keys stages
    attention_row<Attention<Bf16, Bf16,  32,  3,        128, 4>>("attention_bf16_bf16_h32"),
    attention_row<Attention<Bf16, Bf16,  64,  3,        128, 4>>("attention_bf16_bf16_h64"),
    attention_row<Attention<Bf16, Bf16,  128, 2,        128, 2>>("attention_bf16_bf16_h128"),
    attention_row<Attention<Bf16, Bf16,  256, 2,        64,  2>>("attention_bf16_bf16_h256"),
    attention_row<Attention<F16,  F16,   32,  3,        128, 4>>("attention_f16_f16_h32"),
    attention_row<Attention<F16,  F16,   64,  3,        128, 4>>("attention_f16_f16_h64"),
    attention_row<Attention<F16,  F16,   128, 2,        128, 2>>("attention_f16_f16_h128"),
    attention_row<Attention<F16,  F16,   256, 2,        64,  2>>("attention_f16_f16_h256"),

    attention_row<Attention<E4m3, Bf16,  32,  3,        128, 4>>("attention_e4m3_bf16_h32"),
    attention_row<Attention<E4m3, Bf16,  64,  3,        128, 4>>("attention_e4m3_bf16_h64"),
    attention_row<Attention<E4m3, Bf16,  128, 2,        128, 3>>("attention_e4m3_bf16_h128"),
    attention_row<Attention<E4m3, Bf16,  256, 2,        128, 2>>("attention_e4m3_bf16_h256"),
    attention_row<Attention<S8,   Bf16,  32,  3,        128, 4>>("attention_s8_bf16_h32"),
    attention_row<Attention<S8,   Bf16,  64,  3,        128, 4>>("attention_s8_bf16_h64"),
    attention_row<Attention<S8,   Bf16,  128, 2,        128, 3>>("attention_s8_bf16_h128"),
    attention_row<Attention<S8,   Bf16,  256, 2,        128, 2>>("attention_s8_bf16_h256"),
};
// clang-format on

} // namespace tck::sm90

const tck_catalogue tck_sm90_attentions = {tck::sm90::attention_rows, std::size(tck::sm90::attention_rows)};
