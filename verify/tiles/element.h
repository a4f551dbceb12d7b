/* Element types. They are decoded here, and not by emu/num, so that the oracle shares nothing with the
 * emulator. */
#pragma once

#include "base/bits.h"

struct element_type {
    const char *name;
    size_t bytes;
    int exponent_bits; /* 0 for an integer */
    int precision;     /* significant bits of a floating type; any below them are not read */
    double largest;    /* finite magnitude */
    bool is_unsigned;
    bool is_nibble; /* verify keeps it in the upper half of a byte; a kernel gets two to a byte */
    size_t block;   /* of a scale: the elements that share it */
};

/* NULL if verify does not know the type. */
const struct element_type *element_type_named(const char *name);

static inline bool element_is_integer(const struct element_type *type)
{
    return type->exponent_bits == 0;
}

/* Of a normal floating value. */
static inline int element_least_exponent(const struct element_type *type)
{
    return 2 - (1 << (type->exponent_bits - 1));
}

double element_decode(const struct element_type *type, uint32_t bits);

/* Drops the bits of `value` that the type has no room for. */
uint32_t element_encode(const struct element_type *type, double value);

/* To the nearest value of the type, ties to even; an overflow is as in the kernel library: an 8-bit type
 * saturates, s32 wraps, and the others give infinity. */
double element_nearest(const struct element_type *type, double value);
