// The running softmax of one query, whose scores one thread holds. Every rounding is spelt out, so that ptxas
// can change no bit. Values go in pairs, since Blackwell adds and multiplies two at a time.
#pragma once

#include "kernels/common/convert.cuh"
#include "kernels/common/softmax.cuh"
#include "kernels/sm100/attention_instructions.cuh"

namespace tck::sm100
{

__device__ inline float2 twice(float value)
{
    return {value, value};
}

__device__ inline float max_or_nan(float a, float b)
{
    float larger;
    asm("max.NaN.f32 %0, %1, %2;" : "=f"(larger) : "f"(a), "f"(b));
    return larger;
}

// 2^x for x below 127, without the special-function unit. Like ex2.approx it is within 2 ulp, down to 2^-126.
// It is exact for integers, and 0 from -127 down.
__device__ inline float2 exp2_polynomial(float2 x)
{
    // Of least relative error on [-1/2, 1/2], among those that give 1 at 0. The highest power is first.
    constexpr float coefficients[] = {0x1.5bd982p-10f, 0x1.3ce8b4p-7f, 0x1.c6b6dap-5f,
                                      0x1.ebf9c2p-3f,  0x1.62e42ap-1f, 1};
    constexpr int bias = 127, fraction_bits = 23;
    // Adding this rounds to an integer, and leaves it, biased, in the lowest bits.
    constexpr float rounder = 0x1.8p23f + bias;

    x = {max_or_nan(x.x, -bias), max_or_nan(x.y, -bias)};
    float2 biased = __fadd2_rn(x, twice(rounder));
    float2 fraction = __fadd2_rn(x, __ffma2_rn(biased, twice(-1), twice(rounder)));
    float2 power = twice(coefficients[0]);
#pragma unroll
    for (int i = 1; i < sizeof coefficients / sizeof(float); i++)
        power = __ffma2_rn(power, fraction, twice(coefficients[i]));
    return __fmul2_rn(power, {__uint_as_float(__float_as_uint(biased.x) << fraction_bits),
                              __uint_as_float(__float_as_uint(biased.y) << fraction_bits)});
}

// Scores come from tensor memory, and their weights go back to it, this many at a time.
constexpr int part_keys = RowSegment::columns;

// A query's scores for one block of keys.
template <int Keys> struct Scores {
    float values[Keys];

    // By a whole warp. The loads are complete on return.
    __device__ explicit Scores(TmemAddress from)
    {
#pragma unroll
        for (int first = 0; first < Keys; first += part_keys) {
            RowSegment part = start_loading_tmem(from.at(0, first));
#pragma unroll
            for (int i = 0; i < part_keys; i++)
                values[first + i] = part.values[i];
        }
        finish_loading_tmem(values);
    }

    __device__ void hide_from(int key)
    {
#pragma unroll
        for (int i = 0; i < Keys; i++)
            values[i] = i < key ? values[i] : -INFINITY;
    }

    __device__ float largest() const
    {
        float most[] = {values[0], values[1], values[2], values[3]}; // chains that can overlap
#pragma unroll
        for (int i = 4; i < Keys; i += 2)
            most[i / 2 % 4] = fmaxf(fmaxf(most[i / 2 % 4], values[i]), values[i + 1]);
        return fmaxf(fmaxf(most[0], most[1]), fmaxf(most[2], most[3]));
    }
};

// A key's weight is 2^(scale * score - reference).
class RowSoftmax
{
  public:
    float reference = lowest_reference;

    __device__ explicit RowSoftmax(float scale) : scale(scale)
    {
    }

    // Makes room for scores up to `largest`, and returns the factor by which earlier weights have shrunk.
    // That is nearly always 1, since the reference stays until a weight would pass 2^slack.
    __device__ float admit(float largest)
    {
        constexpr float slack = 8;
        float top = __fmul_ru(largest, scale), fall = __fsub_rn(reference, top);
        bool moves = fall < -slack;
        float factor = moves ? exp2_approx(fall) : 1;
        reference = moves ? top : reference;
        for (float2 &sum : sums)
            sum = {__fmul_rn(sum.x, factor), __fmul_rn(sum.y, factor)};
        return factor;
    }

    // The special-function unit alone would take as long as the MMAs, or longer, so every fourth pair goes
    // to the polynomial.
    template <typename Element> __device__ Words weigh(const float *scores)
    {
        Words weights;
        static_assert(Words::columns == part_keys / 2);
#pragma unroll
        for (int i = 0; i < part_keys / 2; i++) {
            float2 x = __ffma2_rn({scores[2 * i], scores[2 * i + 1]}, twice(scale), twice(-reference));
            float2 pair = i % 4 == 0 ? exp2_polynomial(x) : float2{exp2_approx(x.x), exp2_approx(x.y)};
            sums[i % 2] = __fadd2_rn(sums[i % 2], pair);
            const float unrounded[] = {pair.x, pair.y};
            weights.values[i] = round_pair(Element{}, unrounded);
        }
        return weights;
    }

    // Of all weights so far, before they were rounded.
    __device__ float total() const
    {
        float2 both = __fadd2_rn(sums[0], sums[1]);
        return __fadd_rn(both.x, both.y);
    }

  private:
    float scale;
    float2 sums[2] = {};
};

} // namespace tck::sm100
