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
    int32_t largest;     /* likewise */
    int exponent_bits, bias;
};

VECTOR struct decoder decoder_for(enum type type)
{
    const bool is_float = type_is_float(type);
    const unsigned used = type_bits(type) - (is_float ? float_padding(type) : 0), bits = 8 * type_bytes(type);
    return (struct decoder){type,
                            is_float,
                            bits,
                            bits - type_bits(type),
                            UINT32_MAX << (32 - used),
                            is_float ? (int32_t)(float_largest(type) << (32 - type_bits(type))) : 0,
                            (int)type_table[type].exponent_bits,
                            is_float ? float_bias(type) : 0};
}

#define F32_DECODER ((struct decoder){TYPE_F32, true, 32, 0, UINT32_MAX, F32_INFINITY - 1, 8, F32_BIAS})

/* The stored exponents of floats, each at the top of its lane with zeros below. */
VECTOR ints exponents_of(struct decoder decoder, words top)
{
    ints magnitude = (ints)top & INT32_MAX;
    ints field = max_ints(magnitude >> (31 - decoder.exponent_bits), splat(1));
    return field - decoder.bias +
           (((magnitude == 0) & EXPONENT_OF_ZERO) | ((magnitude > decoder.largest) & EXPONENT_OF_SPECIAL));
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

TARGET static void decode_a(const struct mma_arithmetic *arithmetic, const struct mma_tile *tile,
                            struct decoded_rows *rows)
{
    const struct decoder decoder = decoder_for(arithmetic->a);
    const uint32_t negation = (uint32_t)(arithmetic->negate_a != arithmetic->negate_b) << 31;
    for (size_t m = 0; m < tile->m; m++)
        rows->scales[m] = scale_of(arithmetic, tile->a_scales, m);
    for (size_t i = 0, count = (size_t)tile->m * dot_length(arithmetic); i < count; i += LANES) {
        words top = load_elements(decoder.bits, tile->a + i * decoder.bits / 8) << decoder.spare_bits;
        top = (top ^ negation) & decoder.used_bits;
        store_words(rows->values + i, (words)values_of(decoder, top));
        if (!decoder.is_float)
            continue;
        words exponents = (words)(exponents_of(decoder, top) + F32_BIAS);
        store_words(rows->exponents + i, (words)splice(exponents, exponents << 16));
    }
}

VECTOR void put_vector(struct decoder decoder, words top, unsigned vector, struct panel_row *row)
{
    top &= decoder.used_bits;
    row->values[vector] = values_of(decoder, top);
    if (!decoder.is_float)
        return;
    words exponents = (words)exponents_of(decoder, top);
    shorts *pair = &row->exponents[vector / 2];
    *pair = splice(vector % 2 ? (words)*pair : exponents, exponents << 16);
}

VECTOR void decode_b_elements(struct decoder decoder, const struct mma_tile *tile, size_t first_column,
                              unsigned vectors, struct decoded_panel *panel)
{
    const size_t column_bytes = tile->b_index ? 2 * MMA_K_BYTES : MMA_K_BYTES;
    for (unsigned vector = 0; vector < vectors; vector++) {
        size_t column = first_column + (size_t)vector * LANES;
        struct panel_row *row = panel->rows;
        if (tile->b_transposed) {
            for (size_t k = 0; k < column_bytes / 2; k++)
                put_vector(decoder, load_elements(16, tile->b + 2 * (k * tile->n + column)), vector, row++);
            continue;
        }
        for (size_t offset = 0; offset < column_bytes; offset += 16) {
            words columns[4];
            transpose_words(tile->b + column * column_bytes + offset, column_bytes, columns);
            for (size_t word = 0; word < 4; word++)
                for (int shift = 32 - (int)decoder.bits; shift >= 0; shift -= (int)decoder.bits)
                    put_vector(decoder, columns[word] << (shift + decoder.spare_bits), vector, row++);
        }
    }
}

TARGET static void decode_b(const struct mma_arithmetic *arithmetic, const struct mma_tile *tile,
                            size_t first_column, unsigned vectors, struct decoded_panel *panel)
{
    decode_b_elements(decoder_for(arithmetic->b), tile, first_column, vectors, panel);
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
