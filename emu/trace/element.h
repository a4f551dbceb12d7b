/* The elements of a trace's data. Those narrower than a byte are packed with no gaps, low bits first, as TMA
 * reads them from global memory. */
#pragma once

#include "base/text.h"
#include "num/real.h"

/* `bytes` holds elements from its first bit on. */
uint64_t element_get(enum type type, const uint8_t *bytes, uint64_t index);
void element_set(enum type type, uint8_t *bytes, uint64_t index, uint64_t bits);

static inline uint64_t elements_in(enum type type, uint64_t bytes)
{
    return 8 * bytes / type_bits(type);
}

static inline uint64_t bytes_of_elements(enum type type, uint64_t count)
{
    return divide_up(count * type_bits(type), 8);
}

/* Rounds to nearest even. A scale has no sign, and ue8m0 rounds down to a power of two. */
uint64_t element_round(enum type type, struct real x);

/* False if writing `x` for this type is a mistake and not merely inexact. */
bool element_admits(enum type type, struct real x);

/* A whole number of up to nine digits in full, others with the fewest digits that read back as the same bits;
 * a NaN in hexadecimal. */
void put_number(struct text *text, enum type type, uint64_t bits);
