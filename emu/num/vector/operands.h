/* The operands of a tile, decoded once into the form that a vector path multiplies. */
#pragma once

#include <math.h>

#include "num/vector/lanes.h"

enum {
    F32_BIAS = 127,
    PANEL_VECTORS = 4,
    PANEL_PAIRS = PANEL_VECTORS / 2,
    PANEL_COLUMNS = PANEL_VECTORS * LANES,
    /* A product with a zero is below every real exponent, and one with an infinity or NaN is above. */
    EXPONENT_OF_ZERO = -1024,
    EXPONENT_OF_SPECIAL = 4096,
};

/* A block scale. ue8m0 reaches too far for a scaled element to fit in f32, so the two are kept apart. */
struct decoded_scale {
    double value;
    int32_t exponent;
};

/* A, row after row. */
struct decoded_rows {
    _Alignas(words) float values[MMA_MAX_M * DOT_MAX_FLOAT_PRODUCTS];
    /* Plus F32_BIAS; 16 bits, twice over, so that a plain load broadcasts them. */
    uint32_t exponents[MMA_MAX_M * DOT_MAX_FLOAT_PRODUCTS];
    struct decoded_scale scales[MMA_MAX_M]; /* 1 if there are none */
};

/* Up to PANEL_COLUMNS columns of B, by k. Exponents come in pairs of vectors: those of the even one in the
 * lower halves of the lanes, and those of the odd one in the upper. */
struct decoded_panel {
    struct panel_row {
        floats values[PANEL_VECTORS];
        shorts exponents[PANEL_PAIRS];
    } rows[2 * DOT_MAX_FLOAT_PRODUCTS];
    shorts scale_exponents[PANEL_PAIRS];
    doubles scales[2 * PANEL_VECTORS];
};

/* What decoding needs to know of a type, where no store of its results can change it. */
struct decoder {
    enum type type;
    bool is_float;
    unsigned bits;       /* that an element takes up */
    unsigned spare_bits; /* of those, above a 4-bit or 6-bit element */
    uint32_t used_bits;  /* of an element at the top of its lane */
    int16_t largest;     /* finite one, likewise, but only the upper half of the lane */
    int exponent_bits, bias;
};

/* `bits` is what an element takes up. Only those of 8 can be integers, or have bits to spare. */
VECTOR struct decoder decoder_for(enum type type, unsigned bits)
{
    const bool is_float = bits > 8 || type_is_float(type);
    const unsigned used = type_bits(type) - (is_float ? float_padding(type) : 0);
    return (struct decoder){type,
                            is_float,
                            bits,
                            bits > 8 ? 0 : bits - type_bits(type),
                            UINT32_MAX << (32 - used),
                            is_float ? (int16_t)(float_largest(type) << (32 - type_bits(type)) >> 16) : 0,
                            (int)type_table[type].exponent_bits,
                            is_float ? float_bias(type) : 0};
}

/* Calls a function with the decoder of a type. Each call with constants compiles to loops of its own. */
#define WITH_DECODER(type, function, ...)                                      \
    ((type) == TYPE_BF16   ? function(decoder_for(TYPE_BF16, 16), __VA_ARGS__) \
     : (type) == TYPE_F16  ? function(decoder_for(TYPE_F16, 16), __VA_ARGS__)  \
     : (type) == TYPE_TF32 ? function(decoder_for(TYPE_TF32, 32), __VA_ARGS__) \
     : (type) == TYPE_E4M3 ? function(decoder_for(TYPE_E4M3, 8), __VA_ARGS__)  \
                           : function(decoder_for(type, 8), __VA_ARGS__))

/* The stored exponents of f32. */
VECTOR ints exponents_of(words bits)
{
    ints magnitude = (ints)bits & INT32_MAX;
    return max_ints(magnitude >> 23, splat(1)) - F32_BIAS +
           (((magnitude == 0) & EXPONENT_OF_ZERO) | ((magnitude >= F32_INFINITY) & EXPONENT_OF_SPECIAL));
}

/* ue4m3 ignores its top bit. */
VECTOR struct decoded_scale decode_scale(enum type type, unsigned bits)
{
    bool is_power = type == TYPE_UE8M0;
    unsigned largest = is_power ? 0xff : 0x7f, magnitude = bits & largest, field = magnitude >> 3;
    if (magnitude == largest)
        return (struct decoded_scale){NAN, EXPONENT_OF_SPECIAL};
    if (!is_power && magnitude == 0)
        return (struct decoded_scale){0, EXPONENT_OF_ZERO};
    int32_t exponent = is_power ? (int32_t)bits - 127 : (int32_t)MAX(field, 1) - 7;
    double power = (union f64){(uint64_t)(1023 + exponent) << 52}.value;
    return (struct decoded_scale){is_power ? power : power * ((field ? 8 : 0) + magnitude % 8) / 8, exponent};
}

/* That of a row of A or a column of B. */
VECTOR struct decoded_scale scale_of(const struct mma_arithmetic *arithmetic, const uint8_t *scales,
                                     size_t line)
{
    return arithmetic->scale_count ? decode_scale(arithmetic->scale, scales[line * MMA_MAX_SCALES])
                                   : (struct decoded_scale){1, 0};
}

/* In the low bits of an f16's exponent field, a narrower float's is off by the difference in bias. */
VECTOR floats widen_narrow(struct decoder decoder, words top)
{
    words magnitude = top & INT32_MAX;
    words as_f16 = (top ^ magnitude) | magnitude >> (5 - decoder.exponent_bits);
    if (decoder.type == TYPE_E4M3)
        as_f16 |= (words)(magnitude == 0x7f000000);
    return widen_f16(as_f16 >> 16) * (float)(1 << (15 - decoder.bias));
}

VECTOR floats values_of(struct decoder decoder, words top)
{
    switch (decoder.type) {
    case TYPE_S8:
        return CONVERT((ints)top >> 24, floats);
    case TYPE_U8:
        return CONVERT((ints)(top >> 24), floats);
    case TYPE_E2M1:
    case TYPE_E2M3:
    case TYPE_E3M2:
    case TYPE_E4M3:
        return widen_narrow(decoder, top);
    case TYPE_E5M2:
    case TYPE_F16:
        return widen_f16(top >> 16);
    default:
        return (floats)top;
    }
}

/* Consecutive elements, each at the top of its lane. */
VECTOR words load_elements(unsigned bits, const uint8_t *from)
{
    return bits == 8 ? load_8_bits(from) << 24 : bits == 16 ? load_16_bits(from) << 16 : load_words(from);
}

/* The stored exponents of two vectors of elements, laid out as in a panel. The upper 16 bits of each are
 * enough, if the last of those also stands for the rest. */
VECTOR shorts paired_exponents(struct decoder decoder, words even, words odd)
{
    shorts magnitude = splice(even >> 16, odd) & INT16_MAX;
    if (decoder.bits == 32)
        magnitude |= (splice(even, odd << 16) != 0) & 1;
    shorts field = max_shorts(magnitude >> (15 - decoder.exponent_bits), (shorts){0} + 1);
    return field - (int16_t)decoder.bias +
           (((magnitude == 0) & EXPONENT_OF_ZERO) | ((magnitude > decoder.largest) & EXPONENT_OF_SPECIAL));
}

VECTOR void decode_a_elements(struct decoder decoder, const struct mma_tile *tile, uint32_t negation,
                              struct decoded_rows *rows)
{
    const uint8_t *from = tile->a, *end = from + (size_t)tile->m * MMA_K_BYTES;
    for (size_t i = 0; from < end; i += LANES, from += LANES * decoder.bits / 8) {
        const words top =
            ((load_elements(decoder.bits, from) << decoder.spare_bits) ^ negation) & decoder.used_bits;
        store_words(rows->values + i, (words)values_of(decoder, top));
        if (decoder.is_float)
            store_words(rows->exponents + i, (words)(paired_exponents(decoder, top, top) + F32_BIAS));
    }
}

TARGET static void decode_a(const struct mma_arithmetic *arithmetic, const struct mma_tile *tile,
                            struct decoded_rows *rows)
{
    const uint32_t negation = (uint32_t)(arithmetic->negate_a != arithmetic->negate_b) << 31;
    WITH_DECODER(arithmetic->a, decode_a_elements, tile, negation, rows);
    for (size_t m = 0; m < tile->m; m++)
        rows->scales[m] = scale_of(arithmetic, tile->a_scales, m);
}

VECTOR void put_pair(struct decoder decoder, words even, words odd, size_t pair, struct panel_row *row)
{
    even &= decoder.used_bits;
    odd &= decoder.used_bits;
    row->values[2 * pair] = values_of(decoder, even);
    row->values[2 * pair + 1] = values_of(decoder, odd);
    if (decoder.is_float)
        row->exponents[pair] = paired_exponents(decoder, even, odd);
}

/* A lone vector is its own partner. */
VECTOR void decode_b_elements(struct decoder decoder, const struct mma_tile *tile, size_t first_column,
                              unsigned vectors, struct decoded_panel *panel)
{
    const size_t column_bytes = tile->b_index ? 2 * MMA_K_BYTES : MMA_K_BYTES,
                 to_odd = vectors > 1 ? LANES : 0;
    for (size_t pair = 0; 2 * pair < vectors; pair++) {
        const size_t column = first_column + 2 * pair * LANES;
        struct panel_row *row = panel->rows;
        for (size_t offset = 0; offset < column_bytes; offset += 16) {
            const uint8_t *from = tile->b + column * column_bytes + offset;
            words even[4], odd[4];
            transpose_words(from, column_bytes, even);
            transpose_words(from + to_odd * column_bytes, column_bytes, odd);
            for (size_t word = 0; word < 4; word++) {
                UNROLLED
                for (unsigned end = decoder.bits; end <= 32; end += decoder.bits) {
                    const unsigned shift = 32 - end + decoder.spare_bits;
                    put_pair(decoder, even[word] << shift, odd[word] << shift, pair, row++);
                }
            }
        }
    }
}

TARGET static void decode_b(const struct mma_arithmetic *arithmetic, const struct mma_tile *tile,
                            size_t first_column, unsigned vectors, struct decoded_panel *panel)
{
    WITH_DECODER(arithmetic->b, decode_b_elements, tile, first_column, vectors, panel);
    for (size_t i = 0; i < ARRAY_SIZE(panel->scales); i++)
        panel->scales[i] = (doubles){0} + 1;
    memset(panel->scale_exponents, 0, sizeof panel->scale_exponents);
    for (size_t i = 0; arithmetic->scale_count && i < (size_t)vectors * LANES; i++) {
        struct decoded_scale scale = scale_of(arithmetic, tile->b_scales, first_column + i);
        size_t vector = i / LANES;
        panel->scales[2 * i / LANES][i % (LANES / 2)] = scale.value;
        panel->scale_exponents[vector / 2][i % LANES * 2 + vector % 2] = (int16_t)scale.exponent;
    }
}
