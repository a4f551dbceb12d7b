#include <math.h>

#include "num/dot.h"

#ifdef __x86_64__
#include "num/avx2_operands.h"

struct decoder {
    __m256i used_bits; /* of an element at the top of its lane */
    enum type type;
    unsigned bits;  /* that it takes up */
    int spare_bits; /* of those, above a 4-bit or 6-bit element */
};

AVX2_INLINE struct decoder decoder_for(enum type type)
{
    unsigned used = type_bits(type) - (type_is_float(type) ? float_padding(type) : 0),
             bits = 8 * type_bytes(type);
    return (struct decoder){splat((int32_t)(UINT32_MAX << (32 - used))), type, bits,
                            (int)(bits - type_bits(type))};
}

struct decoded_scale decode_scale(enum type type, uint8_t bits)
{
    struct real x = real_unpack(type, bits);
    if (x.class != REAL_FINITE)
        return x.class == REAL_ZERO ? (struct decoded_scale){0, EXPONENT_OF_ZERO}
                                    : (struct decoded_scale){NAN, EXPONENT_OF_SPECIAL};
    return (struct decoded_scale){ldexp((uint32_t)x.significand, x.exponent),
                                  x.exponent + (int)type_table[type].fraction_bits};
}

/* That of a row of A or a column of B. */
static struct decoded_scale scale_of(const struct mma_arithmetic *arithmetic, const uint8_t *scales,
                                     size_t line)
{
    return arithmetic->scale_count ? decode_scale(arithmetic->scale, scales[line * MMA_MAX_SCALES])
                                   : (struct decoded_scale){1, 0};
}

AVX2_INLINE __m256 widen_f16(__m256i top)
{
    __m256i low = _mm256_srli_epi32(top, 16);
    return _mm256_cvtph_ps(_mm_packus_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1)));
}

/* In the low bits of an f16's exponent field, a narrower float's is off by the difference in bias. */
AVX2_INLINE __m256 widen_narrow(enum type type, __m256i top)
{
    __m256i magnitude = _mm256_and_si256(top, splat(INT32_MAX));
    __m256i as_f16 = _mm256_or_si256(_mm256_xor_si256(top, magnitude),
                                     _mm256_srli_epi32(magnitude, 5 - (int)type_table[type].exponent_bits));
    if (type == TYPE_E4M3)
        as_f16 = _mm256_or_si256(as_f16, _mm256_cmpeq_epi32(magnitude, splat(0x7f000000)));
    return _mm256_mul_ps(widen_f16(as_f16), _mm256_set1_ps((float)(1 << (15 - float_bias(type)))));
}

AVX2_INLINE __m256 values_of(enum type type, __m256i top)
{
    switch (type) {
    case TYPE_S8:
        return _mm256_cvtepi32_ps(_mm256_srai_epi32(top, 24));
    case TYPE_U8:
        return _mm256_cvtepi32_ps(_mm256_srli_epi32(top, 24));
    case TYPE_E2M1:
    case TYPE_E2M3:
    case TYPE_E3M2:
    case TYPE_E4M3:
        return widen_narrow(type, top);
    case TYPE_E5M2:
    case TYPE_F16:
        return widen_f16(top);
    default:
        return _mm256_castsi256_ps(top);
    }
}

/* Eight consecutive elements, each at the top of its lane. */
AVX2_INLINE __m256i load_elements(unsigned bits, const uint8_t *from)
{
    if (bits == 8)
        return _mm256_slli_epi32(_mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)from)), 24);
    if (bits == 16)
        return _mm256_slli_epi32(_mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)from)), 16);
    return load_vector(from);
}

AVX2 void decode_a(const struct mma_arithmetic *arithmetic, const struct mma_tile *tile,
                   struct decoded_row *rows)
{
    struct decoder decoder = decoder_for(arithmetic->a);
    unsigned length = dot_length(arithmetic);
    __m256i negation = splat(arithmetic->negate_a != arithmetic->negate_b ? INT32_MIN : 0);
    for (unsigned m = 0; m < tile->m; m++) {
        rows[m].scale = scale_of(arithmetic, tile->a_scales, m);
        for (unsigned k = 0; k < length; k += VECTOR_LANES) {
            __m256i top = load_elements(decoder.bits, tile->a + m * MMA_K_BYTES + k * decoder.bits / 8);
            top = _mm256_slli_epi32(top, decoder.spare_bits);
            top = _mm256_and_si256(_mm256_xor_si256(top, negation), decoder.used_bits);
            _mm256_store_ps(rows[m].values + k, values_of(decoder.type, top));
            if (!type_is_float(decoder.type))
                continue;
            __m256i exponents = _mm256_add_epi32(exponents_of(decoder.type, top), splat(F32_BIAS));
            _mm256_store_si256((void *)(rows[m].exponents + k),
                               _mm256_blend_epi16(exponents, _mm256_slli_epi32(exponents, 16), 0xaa));
        }
    }
}

AVX2_INLINE void put_vector(const struct decoder *decoder, __m256i top, unsigned vector,
                            struct panel_row *row)
{
    top = _mm256_and_si256(top, decoder->used_bits);
    row->values[vector] = values_of(decoder->type, top);
    if (!type_is_float(decoder->type))
        return;
    __m256i exponents = exponents_of(decoder->type, top), *pair = &row->exponents[vector / 2];
    *pair = vector % 2 ? _mm256_blend_epi16(*pair, _mm256_slli_epi32(exponents, 16), 0xaa) : exponents;
}

/* words[w] gets word w of each of eight 16-byte rows. */
AVX2_INLINE void transpose_words(const uint8_t *from, size_t stride, __m256i words[4])
{
    __m256i rows[4];
    for (size_t i = 0; i < 4; i++)
        rows[i] =
            _mm256_loadu2_m128i((const void *)(from + (i + 4) * stride), (const void *)(from + i * stride));
    __m256i low01 = _mm256_unpacklo_epi32(rows[0], rows[1]), high01 = _mm256_unpackhi_epi32(rows[0], rows[1]);
    __m256i low23 = _mm256_unpacklo_epi32(rows[2], rows[3]), high23 = _mm256_unpackhi_epi32(rows[2], rows[3]);
    words[0] = _mm256_unpacklo_epi64(low01, low23);
    words[1] = _mm256_unpackhi_epi64(low01, low23);
    words[2] = _mm256_unpacklo_epi64(high01, high23);
    words[3] = _mm256_unpackhi_epi64(high01, high23);
}

static void decode_b_scales(const struct mma_arithmetic *arithmetic, const struct mma_tile *tile,
                            size_t first_column, size_t columns, struct decoded_panel *panel)
{
    int16_t exponents[PANEL_VECTORS / 2][VECTOR_LANES][2] = {0};
    for (size_t i = 0; i < columns; i++) {
        struct decoded_scale scale = scale_of(arithmetic, tile->b_scales, first_column + i);
        size_t vector = i / VECTOR_LANES;
        panel->scales[i] = scale.value;
        exponents[vector / 2][i % VECTOR_LANES][vector % 2] = (int16_t)scale.exponent;
    }
    memcpy(panel->scale_exponents, exponents, sizeof exponents);
}

AVX2 void decode_b(const struct mma_arithmetic *arithmetic, const struct mma_tile *tile,
                   unsigned first_column, unsigned vectors, struct decoded_panel *panel)
{
    struct decoder decoder = decoder_for(arithmetic->b);
    decode_b_scales(arithmetic, tile, first_column, vectors * VECTOR_LANES, panel);
    size_t column_bytes = tile->b_index ? 2 * MMA_K_BYTES : MMA_K_BYTES;
    for (unsigned vector = 0; vector < vectors; vector++) {
        size_t column = first_column + vector * VECTOR_LANES;
        struct panel_row *row = panel->rows;
        if (tile->b_transposed) {
            for (size_t k = 0; k < column_bytes / 2; k++)
                put_vector(&decoder, load_elements(16, tile->b + 2 * (k * tile->n + column)), vector, row++);
            continue;
        }
        for (size_t offset = 0; offset < column_bytes; offset += 16) {
            __m256i words[4];
            transpose_words(tile->b + column * column_bytes + offset, column_bytes, words);
            for (size_t word = 0; word < 4; word++)
                for (int shift = 32 - (int)decoder.bits; shift >= 0; shift -= (int)decoder.bits)
                    put_vector(&decoder, _mm256_slli_epi32(words[word], shift + decoder.spare_bits), vector,
                               row++);
        }
    }
}
#endif
