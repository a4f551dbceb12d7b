/* The vectors of a path, in the compilers' own notation. A cast between two of one size keeps the bits.
 *
 * A path's file defines LANES, TARGET and ROWS_AT_ONCE (the rows whose sums fit in its registers), includes
 * this, defines the primitives that are declared here, and then includes tile.h, which is written in terms of
 * them. */
#pragma once

#include "num/mma_paths.h"

#define VECTOR static inline __attribute__((always_inline)) TARGET

/* With this pragma clang unrolls a loop before it knows the count, and keeps its vectors in memory. */
#ifdef __clang__
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

typedef uint32_t words __attribute__((vector_size(4 * LANES)));
typedef int32_t ints __attribute__((vector_size(4 * LANES)));
typedef float floats __attribute__((vector_size(4 * LANES)));
typedef int16_t shorts __attribute__((vector_size(4 * LANES)));
typedef uint16_t halfwords __attribute__((vector_size(4 * LANES)));
typedef uint8_t bytes __attribute__((vector_size(4 * LANES)));
/* These have half as many lanes. */
typedef double doubles __attribute__((vector_size(4 * LANES)));
typedef int64_t longs __attribute__((vector_size(4 * LANES)));
typedef int32_t few_ints __attribute__((vector_size(2 * LANES)));
typedef float few_floats __attribute__((vector_size(2 * LANES)));

#define CONVERT(vector, type) __builtin_convertvector(vector, type)

VECTOR bool any(ints lanes); /* that are 0 or -1, whole or in halves */
VECTOR ints max_ints(ints a, ints b);
VECTOR ints min_ints(ints a, ints b);
VECTOR shorts max_shorts(shorts a, shorts b);
VECTOR shorts min_shorts(shorts a, shorts b);
VECTOR bytes max_bytes(bytes a, bytes b);
VECTOR halfwords subtract_down_to_0(halfwords a, halfwords b);
VECTOR shorts count_ones(halfwords x);
VECTOR doubles whole_parts(doubles x);

/* Fused or not: the products that these are given are exact, or lose nothing that matters. */
VECTOR floats multiply_add_floats(floats a, floats b, floats c);
VECTOR doubles multiply_add(doubles a, doubles b, doubles c);

/* The same value, which the compiler may not load again for each use. */
VECTOR doubles in_register(doubles x);

/* The lower halves of one vector's lanes with the upper halves of another's. */
VECTOR shorts splice(words lower, words upper);

/* In each 16 bits, the sum of the products of two unsigned bytes with two signed ones. */
VECTOR shorts multiply_byte_pairs(halfwords unsigned_pairs, words signed_pairs);

/* Each f16 is the lower half of a lane, whose upper half is zero. Narrowing rounds to nearest even. */
VECTOR floats widen_f16(words halves);
VECTOR words narrow_to_f16(floats x);

VECTOR few_ints half_of(ints x, unsigned half);
VECTOR ints join(few_ints first, few_ints second);
VECTOR longs interleave(words lower, words upper, unsigned half); /* one half of each, lane by lane */
VECTOR doubles widen_floats(few_floats x);
VECTOR doubles widen_ints(few_ints x);

VECTOR words load_8_bits(const uint8_t *from); /* LANES of them, each in a lane of its own */

/* columns[w] gets word w of each of LANES rows of 16 bytes. */
VECTOR void transpose_words(const uint8_t *from, size_t stride, words columns[4]);

VECTOR words load_words(const void *from)
{
    words loaded;
    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

VECTOR void store_words(void *to, words values)
{
    memcpy(to, &values, sizeof values);
}

VECTOR doubles wide_half_of(floats x, unsigned half)
{
    return widen_floats((few_floats)half_of((ints)x, half));
}

/* Quicker than a half of a register. */
VECTOR doubles load_widened(const void *from)
{
    few_floats loaded;
    memcpy(&loaded, from, sizeof loaded);
    return widen_floats(loaded);
}

VECTOR ints splat(int32_t value)
{
    return (ints){0} + value;
}

VECTOR doubles splat_double(double value)
{
    return (doubles)((longs){0} + (int64_t)(union f64){.value = value}.bits);
}

VECTOR ints blend(ints lanes, ints where_set, ints elsewhere)
{
    return (lanes & where_set) | (~lanes & elsewhere);
}
