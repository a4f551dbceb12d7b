/* The operands of a tile, decoded once into the form that the AVX2 path multiplies. x86-64 only. */
#pragma once

#include <immintrin.h>

#include "num/dot.h"

/* Every processor with the first two has the others. */
#define AVX2 __attribute__((target("avx2,fma,f16c,popcnt")))
#define AVX2_INLINE static inline __attribute__((always_inline)) AVX2
#define UNROLLED _Pragma("GCC unroll 8")

enum {
    F32_BIAS = 127,
    VECTOR_LANES = 8,
    PANEL_VECTORS = 4,
    PANEL_COLUMNS = PANEL_VECTORS * VECTOR_LANES,
    /* A product with a zero is below every real exponent, and one with an infinity or NaN is above. */
    EXPONENT_OF_ZERO = -1024,
    EXPONENT_OF_SPECIAL = 4096,
};

/* A block scale. ue8m0 reaches too far for a scaled element to fit in f32, so the two are kept apart. */
struct decoded_scale {
    double value;
    int32_t exponent;
};

struct decoded_row {
    _Alignas(32) float values[DOT_MAX_FLOAT_PRODUCTS];
    /* Plus F32_BIAS; 16 bits, twice over, so that a plain load broadcasts them. */
    uint32_t exponents[DOT_MAX_FLOAT_PRODUCTS];
    struct decoded_scale scale; /* 1 if there is none */
};

/* Up to PANEL_COLUMNS columns of B, by k. */
struct decoded_panel {
    struct panel_row {
        __m256 values[PANEL_VECTORS];
        __m256i
            exponents[PANEL_VECTORS / 2]; /* those of an even vector in the low halves, an odd in the high */
    } rows[2 * DOT_MAX_FLOAT_PRODUCTS];
    __m256i scale_exponents[PANEL_VECTORS / 2];
    double scales[PANEL_COLUMNS];
};

struct decoded_scale decode_scale(enum type type, uint8_t bits);
void decode_a(const struct mma_arithmetic *arithmetic, const struct mma_tile *tile, struct decoded_row *rows);
void decode_b(const struct mma_arithmetic *arithmetic, const struct mma_tile *tile, unsigned first_column,
              unsigned vectors, struct decoded_panel *panel);

AVX2_INLINE __m256i splat(int32_t value)
{
    return _mm256_set1_epi32(value);
}

AVX2_INLINE __m256i load_vector(const void *from)
{
    return _mm256_loadu_si256(from);
}

AVX2_INLINE __m256i bits_of(__m256 x)
{
    return _mm256_castps_si256(x);
}

/* The stored exponents of floats of one type, each at the top of its lane with zeros below. */
AVX2_INLINE __m256i exponents_of(enum type type, __m256i top)
{
    unsigned field_shift = 31 - type_table[type].exponent_bits;
    int32_t largest = (int32_t)(float_largest(type) << (32 - type_bits(type)));
    __m256i magnitude = _mm256_and_si256(top, splat(INT32_MAX));
    __m256i field = _mm256_max_epi32(_mm256_srli_epi32(magnitude, (int)field_shift), splat(1));
    __m256i zero = _mm256_and_si256(_mm256_cmpeq_epi32(magnitude, splat(0)), splat(EXPONENT_OF_ZERO));
    __m256i special =
        _mm256_and_si256(_mm256_cmpgt_epi32(magnitude, splat(largest)), splat(EXPONENT_OF_SPECIAL));
    return _mm256_add_epi32(_mm256_sub_epi32(field, splat(float_bias(type))), _mm256_or_si256(zero, special));
}
