/* Numbers taken out of their format. Arithmetic on them is exact, or keeps enough for one later rounding. */
#pragma once

#include "base/bits.h"
#include "num/type.h"

__extension__ typedef unsigned __int128 uint128;

/* In the order of the modifiers .rn, .rz, .rm, .rp and .rna. */
enum rounding { ROUND_NEAREST_EVEN, ROUND_TO_ZERO, ROUND_DOWN, ROUND_UP, ROUND_NEAREST_AWAY };

enum real_class { REAL_ZERO, REAL_FINITE, REAL_INFINITE, REAL_NAN };

/* If finite, significand * 2^exponent. An inexact result has its lowest bit set, far below where any format
 * rounds. */
struct real {
    enum real_class class;
    bool negative;
    int exponent;
    uint128 significand;
};

static inline uint64_t float_sign_bit(enum type type)
{
    return UINT64_C(1) << (type_bits(type) - 1);
}

static inline int float_bias(enum type type)
{
    return (1 << (type_table[type].exponent_bits - 1)) - 1;
}

/* The bits of storage below the fraction. */
static inline unsigned float_padding(enum type type)
{
    return type_bits(type) - 1 - type_table[type].exponent_bits - type_table[type].fraction_bits;
}

/* The canonical one: positive, with every bit of the fraction set. */
static inline uint64_t float_nan(enum type type)
{
    return float_sign_bit(type) - (UINT64_C(1) << float_padding(type));
}

/* NaN in a format that has no infinity. */
static inline uint64_t float_infinity(enum type type)
{
    const struct type_info *info = &type_table[type];
    if (info->no_infinity)
        return float_nan(type);
    return low_mask(info->exponent_bits) << (info->bits - 1 - info->exponent_bits);
}

static inline uint64_t float_largest(enum type type)
{
    return float_infinity(type) - ((uint64_t)!type_table[type].no_nan << float_padding(type));
}

static inline uint64_t float_one(enum type type)
{
    return (uint64_t)float_bias(type) << (type_table[type].fraction_bits + float_padding(type));
}

/* The significand is the stored one with its hidden bit: a subnormal is not normalised. Of the functions
 * here, only this one takes the unsigned scale formats, ue8m0 and ue4m3. */
struct real real_unpack(enum type type, uint64_t bits);

/* Rounds as IEEE 754 does. NaN becomes the canonical one. A format with no NaN has its largest number for
 * that, and for infinity. */
uint64_t real_pack(enum type type, enum rounding rounding, struct real x);

struct real real_from_integer(bool negative, uint64_t magnitude, int exponent);

/* The exponent of the leading bit of a finite, nonzero number. */
int real_log2(struct real x);

/* Rounds to a multiple of 2^exponent. */
struct real real_round(struct real x, int exponent, enum rounding rounding);

/* Rounds to the precision of `type`: away from zero if adding `dither` to what is cut off carries, else
 * towards it. `dither` is a fraction of the last place, in units of 2^-32. */
struct real real_round_stochastic(struct real x, enum type type, uint32_t dither);

/* Operands come from real_unpack; one of a sum may also be a product. `rounding` only signs a zero sum. */
struct real real_add(struct real x, struct real y, enum rounding rounding);
struct real real_multiply(struct real x, struct real y);
struct real real_divide(struct real x, struct real y);
struct real real_sqrt(struct real x);
