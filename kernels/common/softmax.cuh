// The scalar arithmetic of a softmax in base 2. Every rounding is spelt out, so that ptxas can fuse nothing.
//
// A query's weights are 2^(score * scale - reference), for a reference near its largest scaled score.
#pragma once

#include <cfloat>
#include <cmath>

#include "kernels/common/attention_arguments.cuh"

namespace tck
{

// Before the first key. Were it infinite, a masked score less the reference would be NaN.
constexpr float lowest_reference = -FLT_MAX;

__device__ inline float exp2_approx(float x)
{
    float power;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
    return power;
}

__device__ inline float weight_of(float score, float scale, float reference)
{
    return exp2_approx(__fmaf_rn(score, scale, -reference));
}

// What turns weights under one reference into weights under another.
__device__ inline float rescaling(float from, float to)
{
    return exp2_approx(__fsub_rn(from, to));
}

// What turns a query's weighted sum of values into its output. `total` is the sum of its weights.
__device__ inline float output_factor(const AttentionArguments &arguments, float total)
{
    float reciprocal;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(total));
    return total == 0 ? 0 : __fmul_rn(reciprocal, arguments.output_scale);
}

// Does nothing if it is not wanted, or if the row is outside Q.
__device__ inline void store_log_sum_exp(const AttentionArguments &arguments, QueryTile tile, int row,
                                         float reference, float total)
{
    constexpr float ln_2 = 0x1.62e43p-1f;
    const AttentionOrder &order = arguments.order;
    if (!arguments.log_sum_exp || row < 0 || row >= order.q_length)
        return;
    float logarithm;
    asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(logarithm) : "f"(total));
    int64_t head = tile.sequence * order.heads + tile.head;
    arguments.log_sum_exp[head * order.q_length + row] = __fmul_rn(__fadd_rn(reference, logarithm), ln_2);
}

} // namespace tck
