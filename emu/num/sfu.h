/* The special function unit, MUFU in SASS, on the bits of an f32. Measured on an H100: see docs/scalars.md.
 *
 * Each function reduces its argument to a position in a table, interpolates, and truncates. All but tanh take
 * a subnormal for zero, and give none. The host's floating point is used only where it is exact. They are
 * inline, and have no branches, so that a loop over a warp's lanes vectorises. */
#pragma once

#include "num/f32.h"
#include "num/sfu_tables.h"

/* The unit takes angles in turns. This is the factor that ptxas uses. */
#define SFU_TURNS_PER_RADIAN 0x1.45f306p-3F

/* About x * x / 2^19. The squarer leaves out every product of two bits that is below 2^18. */
INLINE int32_t sfu_square(int32_t x)
{
    int32_t high = x >> 9, square = high * high >> 1;
#pragma GCC unroll 7
    for (int bit = 2; bit < 9; bit++)
        square += x >> (18 - bit) & -(x >> bit & 1);
    return square;
}

/* `position` is a segment's index, followed by the offset into it. */
INLINE double sfu_interpolate(const struct sfu_table *table, int32_t position)
{
    int32_t index = position >> SFU_OFFSET_BITS, offset = position & ((1 << SFU_OFFSET_BITS) - 1);
    return (table->bias + table->segments[index].constant * 0x1p14 +
            table->segments[index].linear * (double)offset +
            table->segments[index].quadratic * (double)sfu_square(offset)) *
           0x1p-40;
}

INLINE double sfu_cut(double value, unsigned fraction_bits)
{
    return (union f64){(union f64){.value = value}.bits & ~low_mask(52 - fraction_bits)}.value;
}

INLINE uint32_t sfu_truncate(double value)
{
    return (union f32){.value = (float)sfu_cut(value, F32_FRACTION_BITS)}.bits;
}

INLINE uint32_t sfu_look_up(const struct sfu_table *table, int32_t position)
{
    return sfu_truncate(sfu_interpolate(table, position));
}

/* For a magnitude whose exponent may have fallen to zero or below. */
INLINE uint32_t sfu_underflow(uint32_t result)
{
    return choose((int32_t)result < F32_LEAST_NORMAL, 0, result);
}

INLINE uint32_t sfu_keep_nan(uint32_t x, uint32_t result)
{
    return choose(f32_magnitude(x) > F32_INFINITY, F32_NAN, result);
}

/* The special cases of a function of positive numbers. */
INLINE uint32_t sfu_if_positive(uint32_t x, uint32_t result, uint32_t at_zero, uint32_t at_infinity)
{
    result = choose(x > F32_INFINITY, F32_NAN, choose(x == F32_INFINITY, at_infinity, result));
    return choose(f32_magnitude(x) < F32_LEAST_NORMAL, at_zero, result);
}

INLINE uint32_t sfu_rcp(uint32_t x)
{
    uint32_t of_significand = sfu_look_up(&sfu_rcp_table, (int32_t)(x & F32_FRACTION) << 1);
    uint32_t result = sfu_underflow(of_significand + F32_ONE - (x & F32_INFINITY));
    return sfu_keep_nan(x,
                        choose(f32_magnitude(x) < F32_LEAST_NORMAL, F32_INFINITY, result) | (x & F32_SIGN));
}

/* The roots take x as m * 4^n, with m from 1 to 4. These give m's position, and n in an exponent's place. */
INLINE int32_t sfu_root_position(uint32_t x)
{
    return (int32_t)((x - F32_ONE) & low_mask(F32_FRACTION_BITS + 1));
}

INLINE uint32_t sfu_root_exponent(uint32_t x)
{
    return (uint32_t)((f32_magnitude(x) - F32_ONE) >> 1 & ~F32_FRACTION);
}

INLINE uint32_t sfu_rsqrt(uint32_t x)
{
    int32_t position = sfu_root_position(x);
    uint32_t root = choose(position == 0, F32_ONE, sfu_look_up(&sfu_rsqrt_table, position));
    return sfu_if_positive(x, root - sfu_root_exponent(x), F32_INFINITY | (x & F32_SIGN), 0);
}

INLINE uint32_t sfu_sqrt(uint32_t x)
{
    uint32_t root = sfu_look_up(&sfu_sqrt_table, sfu_root_position(x));
    return sfu_if_positive(x, root + sfu_root_exponent(x), x & F32_SIGN, F32_INFINITY);
}

/* The sum has 36 bits of fraction, and the magnitude of a negative one is its complement. */
INLINE uint32_t sfu_lg2(uint32_t x)
{
    int32_t exponent = (f32_magnitude(x) - F32_ONE) >> F32_FRACTION_BITS;
    double of_significand = sfu_cut(1 + sfu_interpolate(&sfu_lg2_table, (int32_t)(x & F32_FRACTION)), 36) - 1;
    uint32_t result = sfu_truncate(exponent + of_significand - (exponent >> 31) * 0x1p-36);
    return sfu_if_positive(x, choose(x == F32_ONE, 0, result), F32_INFINITY | F32_SIGN, F32_INFINITY);
}

/* The argument is cut to 23 bits of fraction. A negative one is then complemented, unless it is whole. */
INLINE uint32_t sfu_ex2(uint32_t x)
{
    uint32_t fixed = (uint32_t)(int32_t)(f32_magnitude_up_to(x, F32_POWER_OF_TWO(7)) * 0x1p23F);
    fixed = choose(x & F32_SIGN, ~fixed + ((fixed & F32_FRACTION) == 0), fixed);
    uint32_t of_fraction = sfu_look_up(&sfu_ex2_table, (int32_t)(fixed & F32_FRACTION));
    return sfu_keep_nan(x, sfu_underflow(of_fraction + (fixed & ~(uint32_t)F32_FRACTION)));
}

/* Below its table it is x, and above it 1. */
INLINE uint32_t sfu_tanh(uint32_t x)
{
    const int32_t start = F32_POWER_OF_TWO(-8), end = F32_POWER_OF_TWO(3), size = f32_magnitude(x);
    int32_t binade = (MIN(MAX(size, start), end - 1) - start) >> F32_FRACTION_BITS;
    int32_t in_binade =
        (size & F32_FRACTION) >> (F32_FRACTION_BITS - SFU_OFFSET_BITS - sfu_tanh_binades[binade].index_bits);
    uint32_t result =
        sfu_look_up(&sfu_tanh_table, (sfu_tanh_binades[binade].first_segment << SFU_OFFSET_BITS) + in_binade);
    result = choose(size < start, x, choose(size >= end, F32_ONE, result));
    return sfu_keep_nan(x, result | (x & F32_SIGN));
}

/* The sine of |turns| and so many quarters of a turn. Odd quadrants read the table backwards. */
INLINE uint32_t sfu_wave(uint32_t turns, uint32_t quarters, uint32_t sign)
{
    float size = f32_magnitude_up_to(turns, F32_POWER_OF_TWO(F32_FRACTION_BITS));
    uint32_t fixed = (uint32_t)(int32_t)((size - (float)(int32_t)size) * 0x1p25F);
    uint32_t quadrant = (fixed >> F32_FRACTION_BITS) + quarters;
    uint32_t result =
        sfu_look_up(&sfu_sin_table, (int32_t)(choose(quadrant & 1, ~fixed, fixed) & F32_FRACTION));
    return choose(f32_magnitude(turns) >= F32_INFINITY, F32_NAN,
                  result | choose(quadrant & 2, sign ^ F32_SIGN, sign));
}

INLINE uint32_t sfu_sin(uint32_t turns)
{
    return sfu_wave(turns, 0, turns & F32_SIGN);
}

INLINE uint32_t sfu_cos(uint32_t turns)
{
    return sfu_wave(turns, 1, 0);
}
