#include "num/real.h"

/* Sums are formed with their leading bit here: under a carry, and over all 106 bits of an f64 product. */
enum { TOP_BIT = 125 };

static const struct real not_a_number = {.class = REAL_NAN};

static struct real number(bool negative, uint128 significand, int exponent)
{
    return (struct real){significand ? REAL_FINITE : REAL_ZERO, negative, exponent, significand};
}

static int leading_bit(uint128 value)
{
    uint64_t high = (uint64_t)(value >> 64);
    return high ? 127 - __builtin_clzll(high) : 63 - __builtin_clzll((uint64_t)value);
}

static uint128 shift_right_sticky(uint128 value, int count)
{
    if (count >= 128)
        return value != 0;
    return value >> count | (value >> count << count != value);
}

static struct real normalise(struct real x, int top_bit)
{
    int shift = top_bit - leading_bit(x.significand);
    return number(x.negative, x.significand << shift, x.exponent - shift);
}

struct real real_from_integer(bool negative, uint64_t magnitude, int exponent)
{
    return number(negative, magnitude, exponent);
}

int real_log2(struct real x)
{
    return x.exponent + leading_bit(x.significand);
}

struct real real_unpack(enum type type, uint64_t bits)
{
    if (type == TYPE_UE8M0)
        return (uint8_t)bits == 0xff ? not_a_number : number(false, 1, (uint8_t)bits - float_bias(type));
    if (type == TYPE_UE4M3)
        return real_unpack(TYPE_E4M3, bits & 0x7f);
    unsigned fraction_bits = type_table[type].fraction_bits;
    bool negative = bits & float_sign_bit(type);
    uint64_t magnitude = bits & float_nan(type);
    if (magnitude > float_largest(type)) {
        bool infinite = magnitude == float_infinity(type) && !type_table[type].no_infinity;
        return (struct real){.class = infinite ? REAL_INFINITE : REAL_NAN, .negative = negative};
    }
    magnitude >>= float_padding(type);
    int field = (int)(magnitude >> fraction_bits);
    uint64_t significand = (magnitude & low_mask(fraction_bits)) | (uint64_t)(field != 0) << fraction_bits;
    return number(negative, significand, MAX(field, 1) - float_bias(type) - (int)fraction_bits);
}

/* `rest` is what is cut off, in quarters, with the lower bit sticky. */
static bool rounds_away(enum rounding rounding, bool negative, bool odd, unsigned rest)
{
    switch (rounding) {
    case ROUND_NEAREST_EVEN:
        return rest + odd > 2;
    case ROUND_NEAREST_AWAY:
        return rest >= 2;
    case ROUND_DOWN:
        return rest != 0 && negative;
    case ROUND_UP:
        return rest != 0 && !negative;
    default:
        return false;
    }
}

struct real real_round(struct real x, int exponent, enum rounding rounding)
{
    int cut = exponent - x.exponent;
    if (x.class != REAL_FINITE || cut <= 0)
        return x;
    uint128 quarters = cut == 1 ? x.significand << 1 : shift_right_sticky(x.significand, cut - 2);
    uint128 kept = quarters >> 2;
    return number(x.negative, kept + rounds_away(rounding, x.negative, kept & 1, quarters & 3), exponent);
}

static uint64_t pack_magnitude(enum type type, enum rounding rounding, struct real x)
{
    int fraction_bits = (int)type_table[type].fraction_bits, least = 1 - float_bias(type);
    int exponent = MAX(real_log2(x), least), unit = exponent - fraction_bits;
    x = real_round(x, unit, rounding);
    /* The hidden bit, and a carry out of it, add themselves to the exponent field. */
    uint128 bits = ((uint128)(exponent - least) << fraction_bits) + (x.significand << (x.exponent - unit));
    bits <<= float_padding(type);
    if (bits <= float_largest(type))
        return (uint64_t)bits;
    return rounds_away(rounding, x.negative, true, 3) ? float_infinity(type) : float_largest(type);
}

uint64_t real_pack(enum type type, enum rounding rounding, struct real x)
{
    uint64_t sign = x.negative ? float_sign_bit(type) : 0;
    switch (x.class) {
    case REAL_ZERO:
        return sign;
    case REAL_FINITE:
        return sign | pack_magnitude(type, rounding, x);
    case REAL_INFINITE:
        return sign | float_infinity(type);
    default:
        return float_nan(type);
    }
}

static struct real add_finite(struct real x, struct real y)
{
    x = normalise(x, TOP_BIT);
    y = normalise(y, TOP_BIT);
    bool x_larger = x.exponent != y.exponent ? x.exponent > y.exponent : x.significand > y.significand;
    struct real large = x_larger ? x : y, small = x_larger ? y : x;
    uint128 aligned = shift_right_sticky(small.significand, large.exponent - small.exponent);
    uint128 sum = x.negative == y.negative ? large.significand + aligned : large.significand - aligned;
    return number(large.negative, sum, large.exponent);
}

struct real real_add(struct real x, struct real y, enum rounding rounding)
{
    bool opposite = x.negative != y.negative;
    if (x.class != y.class)
        return x.class > y.class ? x : y;
    if (x.class == REAL_INFINITE && opposite)
        return not_a_number;
    struct real sum = x.class == REAL_FINITE ? add_finite(x, y) : x;
    if (sum.class == REAL_ZERO && opposite)
        sum.negative = rounding == ROUND_DOWN;
    return sum;
}

struct real real_round_stochastic(struct real x, enum type type, uint32_t dither)
{
    if (x.class != REAL_FINITE)
        return x;
    int unit = MAX(real_log2(x), 1 - float_bias(type)) - (int)type_table[type].fraction_bits;
    return real_round(real_add(x, number(x.negative, dither, unit - 32), ROUND_TO_ZERO), unit, ROUND_TO_ZERO);
}

struct real real_multiply(struct real x, struct real y)
{
    bool negative = x.negative != y.negative;
    enum real_class least = MIN(x.class, y.class), most = MAX(x.class, y.class);
    if (most <= REAL_FINITE)
        return number(negative, x.significand * y.significand, x.exponent + y.exponent);
    return (struct real){.class = least == REAL_ZERO ? REAL_NAN : most, .negative = negative};
}

struct real real_divide(struct real x, struct real y)
{
    bool negative = x.negative != y.negative;
    if (x.class == REAL_NAN || y.class == REAL_NAN || (x.class == y.class && x.class != REAL_FINITE))
        return not_a_number;
    if (x.class != y.class)
        return (struct real){.class = x.class > y.class ? REAL_INFINITE : REAL_ZERO, .negative = negative};
    x = normalise(x, TOP_BIT);
    uint128 quotient = x.significand / y.significand;
    return number(negative, quotient | (x.significand % y.significand != 0), x.exponent - y.exponent);
}

struct real real_sqrt(struct real x)
{
    if (x.class != REAL_ZERO && x.negative)
        return not_a_number;
    if (x.class != REAL_FINITE)
        return x;
    x = normalise(x, TOP_BIT);
    if (x.exponent % 2 != 0)
        x = normalise(x, TOP_BIT + 1);
    uint64_t root = 0;
    for (uint64_t bit = UINT64_C(1) << 63; bit; bit >>= 1)
        if ((uint128)(root | bit) * (root | bit) <= x.significand)
            root |= bit;
    return number(false, root | ((uint128)root * root != x.significand), x.exponent / 2);
}
