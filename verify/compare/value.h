/* The elements of a buffer, as numbers. */
#pragma once

#include "num/real.h"

static inline double value_of_bits(enum type type, uint64_t bits)
{
    if (!type_is_float(type))
        return type_is_signed(type) ? (double)sign_extend(bits, type_bits(type)) : (double)bits;
    uint64_t wide = real_pack(TYPE_F64, ROUND_NEAREST_EVEN, real_unpack(type, bits));
    double value;
    memcpy(&value, &wide, sizeof value);
    return value;
}

static inline double value_at(enum type type, const uint8_t *bytes)
{
    return value_of_bits(type, load_bytes(bytes, type_bytes(type)));
}

/* Values in order, with neighbours one apart. */
static inline uint64_t value_rank(enum type type, uint64_t bits)
{
    uint64_t sign = float_sign_bit(type);
    if (type_is_float(type))
        return bits & sign ? sign - (bits & ~sign) : sign + bits;
    return type_is_signed(type) ? bits ^ sign : bits;
}

static inline uint64_t ulps_between(enum type type, uint64_t one, uint64_t other)
{
    uint64_t a = value_rank(type, one), b = value_rank(type, other);
    return MAX(a, b) - MIN(a, b);
}
