/* Sums in f64, which holds every term and every sum exactly, and in which IEEE arithmetic treats infinities
 * and NaN as the tensor core does. They need rounding toward zero. */
#pragma once

#include "num/vector/operands.h"

/* Above every finite term, block scales included. */
enum { MOST_WIDE_EXPONENT = 300 };

/* 2^(window - largest), for each half of the lanes. */
VECTOR void wide_per_unit(const struct dot_rule *rule, ints largest, doubles per_unit[2])
{
    ints field = 1023 + rule->window -
                 min_ints(max_ints(largest, splat(rule->exponent_floor)), splat(MOST_WIDE_EXPONENT));
    UNROLLED
    for (unsigned half = 0; half < 2; half++)
        per_unit[half] = (doubles)(CONVERT(half_of(field, half), longs) << 52);
}

VECTOR doubles wide_half_of(floats x, unsigned half)
{
    return widen_floats((few_floats)half_of((ints)x, half));
}

VECTOR doubles from_units(doubles units, doubles per_unit)
{
    return units * (doubles)((INT64_C(2046) << 52) - (longs)per_unit);
}

/* Toward zero, but with overflow to infinity. Subnormals are built by hand, since a path may flush them. */
VECTOR few_ints truncate_to_f32(doubles sum)
{
    doubles magnitude = (doubles)((longs)sum & INT64_MAX);
    doubles steps = (doubles)((longs)(magnitude < 0x1p-126) & (longs)magnitude) * 0x1p149;
    longs overflow = (longs)(magnitude >= 0x1p128);
    sum = (doubles)((overflow & (longs)(sum * (double)INFINITY)) | (~overflow & (longs)sum));
    return (few_ints)CONVERT(sum, few_floats) | CONVERT(steps, few_ints);
}

/* `sum` was rounded toward zero. Marking an inexact one odd makes a second rounding, to f16, correct. */
VECTOR words round_to_f16(floats sum, ints inexact)
{
    words half = narrow_to_f16((floats)((ints)sum | (inexact & 1)));
    return half & (words)(half != 0x8000);
}

/* A vector of outputs from the sums of its halves. */
VECTOR words round_wide(const struct dot_rule *rule, const doubles sums[2])
{
    floats sum = (floats)join(truncate_to_f32(sums[0]), truncate_to_f32(sums[1]));
    words result = (words)sum;
    if (rule->accumulator == TYPE_F16) {
        floats rest = (floats)join((few_ints)CONVERT(sums[0] - wide_half_of(sum, 0), few_floats),
                                   (few_ints)CONVERT(sums[1] - wide_half_of(sum, 1), few_floats));
        result = round_to_f16(sum, (rest < 0) | (rest > 0));
    }
    result &= UINT32_MAX << rule->cleared_bits;
    result &= (words)(result != F32_SIGN);
    ints is_nan = ((ints)sum & INT32_MAX) > F32_INFINITY;
    return (words)blend(is_nan, splat(rule->accumulator == TYPE_F16 ? INT16_MAX : INT32_MAX), (ints)result);
}
