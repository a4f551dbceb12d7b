/* Outputs from their exact sums in f64, under rounding toward zero. */
#pragma once

#include <math.h>

#include "num/vector/lanes.h"

VECTOR floats narrow_halves(doubles first, doubles second)
{
    return (floats)join((few_ints)CONVERT(first, few_floats), (few_ints)CONVERT(second, few_floats));
}

VECTOR ints is_nan(floats x)
{
    return ((ints)x & INT32_MAX) > F32_INFINITY;
}

/* Rounding toward zero would stop at the largest f32. */
VECTOR doubles with_overflow(doubles sum)
{
    const doubles magnitude = (doubles)((longs)sum & INT64_MAX);
    const longs overflows = (longs)(magnitude >= 0x1p128);
    return (doubles)((overflows & (longs)(sum * (double)INFINITY)) | (~overflows & (longs)sum));
}

VECTOR words round_to_f32(const struct dot_rule *rule, const doubles sums[2])
{
    const floats sum = narrow_halves(with_overflow(sums[0]), with_overflow(sums[1]));
    const words kept = (words)sum & UINT32_MAX << rule->cleared_bits;
    return (words)blend(is_nan(sum), splat(F32_NAN), (ints)kept & (kept != F32_SIGN));
}

/* Sets the last bit that an f32 keeps, if any below it is set. A second rounding is then correct. */
VECTOR doubles with_sticky_bit(doubles sum)
{
    const int64_t lost = (INT64_C(1) << (52 - F32_FRACTION_BITS)) - 1;
    return (doubles)(((longs)sum | (((longs)sum & lost) + lost)) & ~lost);
}

VECTOR words round_to_f16(const doubles sums[2])
{
    const floats sum = narrow_halves(with_sticky_bit(sums[0]), with_sticky_bit(sums[1]));
    const words half = narrow_to_f16(sum);
    return (words)blend(is_nan(sum), splat(INT16_MAX), (ints)half & (half != 0x8000));
}
