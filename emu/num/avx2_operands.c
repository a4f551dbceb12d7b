#include "num/dot.h"

#ifdef __x86_64__
#include "num/avx2_operands.h"

struct decoder {
    __m256i used_bits; /* of an element at the top of its lane */
    enum type type;
    unsigned bits;
};

AVX2_INLINE struct decoder decoder_for(enum type type)
{
    unsigned used = type_bits(type) - (type_is_float(type) ? float_padding(type) : 0);
    return (struct decoder){splat((int32_t)(UINT32_MAX << (32 - used))), type, type_bits(type)};
}

AVX2_INLINE __m256 widen_f16(__m256i top)
{
    __m256i low = _mm256_srli_epi32(top, 16);
    return _mm256_cvtph_ps(_mm_packus_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1)));
}

/* An e4m3 in the low bits of an f16's fields has 2^-8 of its value. */
AVX2_INLINE __m256 widen_e4m3(__m256i top)
{
    __m256i as_f16 = _mm256_andnot_si256(splat(1 << 30), _mm256_srai_epi32(top, 1));
    __m256i is_nan = _mm256_cmpeq_epi32(_mm256_slli_epi32(top, 1), splat((int32_t)0xfe000000));
    return _mm256_mul_ps(widen_f16(_mm256_or_si256(as_f16, is_nan)), _mm256_set1_ps(0x1p8F));
}

AVX2_INLINE __m256 values_of(enum type type, __m256i top)
{
    switch (type) {
    case TYPE_S8:
        return _mm256_cvtepi32_ps(_mm256_srai_epi32(top, 24));
    case TYPE_U8:
        return _mm256_cvtepi32_ps(_mm256_srli_epi32(top, 24));
    case TYPE_E4M3:
        return widen_e4m3(top);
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
    __m256i negation = splat(arithmetic->negate_a != arithmetic->negate_b ? INT32_MIN : 0);
    for (unsigned m = 0; m < tile->m; m++) {
        for (unsigned k = 0; k < dot_length(arithmetic); k += VECTOR_LANES) {
            __m256i top = load_elements(decoder.bits, tile->a + m * MMA_K_BYTES + k * decoder.bits / 8);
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

AVX2 void decode_b(enum type type, const struct mma_tile *tile, unsigned first_column, unsigned vectors,
                   struct decoded_panel *panel)
{
    struct decoder decoder = decoder_for(type);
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
                    put_vector(&decoder, _mm256_slli_epi32(words[word], shift), vector, row++);
        }
    }
}
#endif
