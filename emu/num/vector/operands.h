/* The operands of a floating-point tile, decoded once into the form that a vector path multiplies.
 *
 * A line is a row of A or a column of B, and has a lane. A panel of B has two vectors of lines. What takes 16
 * bits is paired: the even vector has the lower halves of the lanes, and the odd one the upper. A panel of A
 * has one vector, paired with itself, so that a plain load broadcasts a row's share of it. */
#pragma once

#include "num/vector/elements.h"

enum {
    PANEL_COLUMNS = 2 * LANES,
    QUARTERS = 4, /* of those, each a vector of doubles */
    MOST_LENGTH = DOT_MAX_FLOAT_PRODUCTS,
    /* An ordinary element is zero, or has one of 64 exponents. Its level is then 0, or from 64 to 127. So the
     * sum of two levels fits in a byte, and reaches 128 only if neither is zero. */
    LEAST_LEVEL = 64,
    LEAST_ORDINARY_EXPONENT = -44,
    MOST_ORDINARY_EXPONENT = LEAST_ORDINARY_EXPONENT + LEAST_LEVEL - 1,
};

/* The elements of a panel at one k. */
struct traits {
    shorts exponents; /* block scales included */
    shorts signs; /* 1 in one byte if positive, or in the other if negative; A's are the other way round */
};

/* The traits of a panel, packed, for a dense tile: there every row of A meets the same elements of B. */
struct summary {
    bytes levels[MOST_LENGTH / 2];        /* if ordinary: two elements in each 16 bits */
    halfwords signs[MOST_LENGTH / 16][2]; /* each byte of the traits' signs, as a bit for each element */
};

struct a_panel {
    doubles values[MOST_LENGTH][QUARTERS / 2];
    struct traits traits[MOST_LENGTH];
    struct summary summary;
    bool is_ordinary;
};

struct b_panel {
    doubles values[2 * MOST_LENGTH][QUARTERS];
    struct traits traits[2 * MOST_LENGTH];
    struct summary summary;
    bool is_ordinary;
};

/* A panel's lines, as they are stored. */
struct lines {
    const uint8_t *elements, *scales;
    size_t size, length; /* of one, in bytes and in elements */
    size_t count;
    uint32_t negation;
};

VECTOR struct traits traits_of(struct decoder decoder, shorts tops, bool is_a)
{
    const shorts is_nonzero = min_shorts(tops & INT16_MAX, (shorts){0} + 1), is_negative = tops >> 15;
    const shorts moved = is_nonzero << 8, swap = (moved ^ is_nonzero) & is_negative;
    return (struct traits){stored_exponents(decoder, tops), (is_a ? moved : is_nonzero) ^ swap};
}

VECTOR void unpack_lines(struct decoder decoder, struct lines lines, bool is_a, floats *values,
                         struct traits *traits)
{
    const unsigned vectors = is_a ? 1 : 2;
    for (size_t offset = 0; offset < lines.size; offset += 16) {
        words packed[2][4];
        transpose_words(lines.elements + offset, lines.size, packed[0]);
        if (!is_a)
            transpose_words(lines.elements + offset + (lines.count - LANES) * lines.size, lines.size,
                            packed[1]);
        for (size_t word = 0; word < 4; word++) {
            UNROLLED
            for (unsigned end = decoder.bits; end <= 32; end += decoder.bits) {
                words tops[2];
                UNROLLED
                for (unsigned v = 0; v < vectors; v++) {
                    tops[v] = (packed[v][word] << (32 - end + decoder.spare_bits) & decoder.used_bits) ^
                              lines.negation;
                    *values++ = values_of(decoder, tops[v]);
                }
                *traits++ = traits_of(decoder, paired_tops(decoder, tops[0], tops[vectors - 1]), is_a);
            }
        }
    }
}

/* Multiplies each line's factor by its block scale, and adds that to its exponents. */
VECTOR void apply_scales(enum type type, struct lines lines, doubles factors[QUARTERS], struct traits *traits)
{
    shorts exponents = {0};
    for (size_t i = 0; i < PANEL_COLUMNS; i++) {
        const size_t line = MIN(lines.count > LANES ? i : i % LANES, lines.count - 1);
        const struct decoded_scale scale = decode_scale(type, lines.scales[line * MMA_MAX_SCALES]);
        factors[i / (LANES / 2)][i % (LANES / 2)] *= scale.value;
        exponents[i % LANES * 2 + i / LANES] = (int16_t)scale.exponent;
    }
    for (size_t k = 0; k < lines.length; k++)
        traits[k].exponents += exponents;
}

VECTOR bool are_ordinary(const struct traits *traits, size_t length)
{
    shorts least = {0}, most = {0};
    for (size_t k = 0; k < length; k++) {
        least = min_shorts(least, traits[k].exponents & (-traits[k].signs >> 15));
        most = max_shorts(most, traits[k].exponents);
    }
    return !any((ints)((least < LEAST_ORDINARY_EXPONENT) | (most > MOST_ORDINARY_EXPONENT)));
}

/* Multiplies every value by `factor`. Returns whether the panel is ordinary. */
VECTOR bool decode_lines(const struct mma_arithmetic *arithmetic, struct lines lines, bool is_a,
                         double factor, doubles *values, struct traits *traits)
{
    const unsigned quarters = is_a ? QUARTERS / 2 : QUARTERS;
    floats narrow[2 * 2 * MOST_LENGTH];
    doubles factors[QUARTERS];
    WITH_DECODER(is_a ? arithmetic->a : arithmetic->b, unpack_lines, lines, is_a, narrow, traits);
    for (size_t q = 0; q < QUARTERS; q++)
        factors[q] = splat_double(factor);
    if (arithmetic->scale_count)
        apply_scales(arithmetic->scale, lines, factors, traits);
    for (size_t i = 0; i < lines.length * quarters; i += quarters) {
        UNROLLED
        for (size_t q = 0; q < quarters; q++)
            values[i + q] = load_widened((const few_floats *)narrow + i + q) * factors[q];
    }
    return are_ordinary(traits, lines.length);
}

VECTOR halfwords levels_of(shorts exponents)
{
    return (halfwords)max_shorts(exponents + (LEAST_LEVEL - LEAST_ORDINARY_EXPONENT), (shorts){0});
}

VECTOR void summarise(const struct traits *traits, size_t length, struct summary *summary)
{
    halfwords of_eight[MOST_LENGTH / 8];
    of_eight[1] = (halfwords){0};
    for (size_t k = 0; k < length; k += 8, traits += 8) {
        halfwords signs = {0};
        UNROLLED
        for (size_t i = 0; i < 8; i += 2) {
            summary->levels[(k + i) / 2] =
                (bytes)(levels_of(traits[i].exponents) | levels_of(traits[i + 1].exponents) << 8);
            signs |= (halfwords)traits[i].signs << i | (halfwords)traits[i + 1].signs << (i + 1);
        }
        of_eight[k / 8] = signs;
    }
    for (size_t i = 0; 16 * i < length; i++) {
        summary->signs[i][0] = (of_eight[2 * i] & 0x00ff) | of_eight[2 * i + 1] << 8;
        summary->signs[i][1] = of_eight[2 * i] >> 8 | (of_eight[2 * i + 1] & 0xff00);
    }
}

/* The panel that begins with row `first`, times `factor`. */
TARGET static void decode_a(const struct mma_arithmetic *arithmetic, const struct mma_tile *tile,
                            size_t length, size_t first, double factor, struct a_panel *panel)
{
    uint8_t padded[LANES * MMA_K_BYTES];
    struct lines lines = {.elements = tile->a + first * MMA_K_BYTES,
                          .scales = arithmetic->scale_count ? tile->a_scales + first * MMA_MAX_SCALES : NULL,
                          .size = MMA_K_BYTES,
                          .length = length,
                          .count = MIN(tile->m - first, LANES),
                          .negation = arithmetic->negate_a != arithmetic->negate_b ? F32_SIGN : 0};
    if (lines.count < LANES)
        lines.elements = memcpy(memset(padded, 0, sizeof padded), lines.elements, lines.count * MMA_K_BYTES);
    panel->is_ordinary =
        decode_lines(arithmetic, lines, true, factor, (doubles *)panel->values, panel->traits);
    if (!tile->b_index)
        summarise(panel->traits, lines.length, &panel->summary);
}

/* `count` is PANEL_COLUMNS, or LANES for a vector that is paired with itself. */
TARGET static void decode_b(const struct mma_arithmetic *arithmetic, const struct mma_tile *tile,
                            size_t length, size_t first, size_t count, struct b_panel *panel)
{
    const size_t spread = tile->b_index ? 2 : 1;
    const struct lines lines = {.elements = tile->b + first * spread * MMA_K_BYTES,
                                .scales =
                                    arithmetic->scale_count ? tile->b_scales + first * MMA_MAX_SCALES : NULL,
                                .size = spread * MMA_K_BYTES,
                                .length = spread * length,
                                .count = count};
    panel->is_ordinary = decode_lines(arithmetic, lines, false, 1, (doubles *)panel->values, panel->traits);
    if (!tile->b_index)
        summarise(panel->traits, lines.length, &panel->summary);
}
