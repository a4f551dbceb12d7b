/* Packed e2m1. Twice an e2m1 is a small integer, so the sum of a group is exact in 16 bits: one multiply-add
 * of bytes takes a packed pair of A against two vectors of columns. The four groups and c are then aligned
 * and added in f64. */
#pragma once

#include "num/vector/elements.h"
#include "num/vector/rounding.h"

enum {
    PACKED_COLUMNS = 2 * LANES,
    GROUP_PAIRS = DOT_GROUP_PRODUCTS / 2,
    B_OFFSET = 12, /* makes B unsigned, as the multiply-add needs */
};

static const int8_t doubled[16] = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};

struct packed_row {
    uint32_t pairs[MMA_K_BYTES]; /* 16 bits, twice over, so that a plain load broadcasts them */
    struct {
        double scale;     /* a quarter of it, for the two doublings, and with the negations */
        int32_t exponent; /* of the scale */
        int32_t excess;   /* what B_OFFSET adds to the sum */
        uint32_t nonzero; /* a bit for each element of the group in B that meets a nonzero one here */
    } groups[DOT_GROUPS];
};

/* Two vectors of columns of B. Those of the first have the lower halves of the lanes of `pairs`. */
struct packed_panel {
    halfwords pairs[2 * MMA_K_BYTES];
    struct {
        doubles scales[4];
        ints exponents[2];
        words nonzero[2];
    } groups[DOT_GROUPS];
};

/* Both elements of a packed byte, doubled, each in a byte of its own. */
VECTOR uint32_t unpack_pair(uint8_t pair, int offset)
{
    return (uint8_t)(doubled[pair & 15] + offset) | (uint32_t)(uint8_t)(doubled[pair >> 4] + offset) << 8;
}

VECTOR uint32_t nonzero_bits(uint8_t pair)
{
    return (uint32_t)((pair & 0x07) != 0) | (uint32_t)((pair & 0x70) != 0) << 1;
}

VECTOR struct decoded_scale scale_of_group(const struct mma_arithmetic *arithmetic, const uint8_t *scales,
                                           size_t line, size_t group)
{
    return decode_scale(arithmetic->scale,
                        scales[line * MMA_MAX_SCALES + group * arithmetic->scale_count / DOT_GROUPS]);
}

TARGET static void decode_row(const struct mma_arithmetic *arithmetic, const struct mma_tile *tile, size_t m,
                              struct packed_row *row)
{
    for (size_t g = 0; g < DOT_GROUPS; g++) {
        int32_t sum = 0;
        uint32_t nonzero = 0;
        for (size_t i = 0; i < GROUP_PAIRS; i++) {
            size_t at = m * MMA_K_BYTES + g * GROUP_PAIRS + i;
            uint8_t pair = tile->a[at];
            row->pairs[g * GROUP_PAIRS + i] = unpack_pair(pair, 0) * 0x10001;
            sum += doubled[pair & 15] + doubled[pair >> 4];
            nonzero |= nonzero_bits(pair) << 2 * (tile->b_index ? tile->b_index[at] % (2 * GROUP_PAIRS) : i);
        }
        struct decoded_scale scale = scale_of_group(arithmetic, tile->a_scales, m, g);
        row->groups[g].scale = scale.value * (arithmetic->negate_a != arithmetic->negate_b ? -0.25 : 0.25);
        row->groups[g].exponent = scale.exponent;
        row->groups[g].excess = sum * B_OFFSET;
        row->groups[g].nonzero = nonzero;
    }
}

/* Column `n` of the tile becomes column `place` of the panel. */
TARGET static void decode_column(const struct mma_arithmetic *arithmetic, const struct mma_tile *tile,
                                 size_t n, size_t place, struct packed_panel *panel)
{
    size_t pairs = tile->b_index ? 2 * GROUP_PAIRS : GROUP_PAIRS, vector = place / LANES,
           lane = place % LANES;
    for (size_t g = 0; g < DOT_GROUPS; g++) {
        uint32_t nonzero = 0;
        for (size_t i = 0; i < pairs; i++) {
            uint8_t pair = tile->b[(n * DOT_GROUPS + g) * pairs + i];
            panel->pairs[g * pairs + i][2 * lane + vector] = (uint16_t)unpack_pair(pair, B_OFFSET);
            nonzero |= nonzero_bits(pair) << 2 * i;
        }
        struct decoded_scale scale = scale_of_group(arithmetic, tile->b_scales, n, g);
        panel->groups[g].scales[2 * place / LANES][place % (LANES / 2)] = scale.value;
        panel->groups[g].exponents[vector][lane] = scale.exponent;
        panel->groups[g].nonzero[vector][lane] = nonzero;
    }
}

/* `b_index` is NULL if the tile is dense. */
VECTOR void sum_groups(const struct packed_row *a, const struct packed_panel *b, const uint8_t *b_index,
                       shorts sums[DOT_GROUPS])
{
    for (size_t g = 0; g < DOT_GROUPS; g++) {
        shorts sum = (shorts){0} - (int16_t)a->groups[g].excess;
        UNROLLED
        for (size_t i = 0; i < GROUP_PAIRS; i++) {
            size_t k = g * GROUP_PAIRS + i;
            sum += multiply_byte_pairs(b->pairs[b_index ? b_index[k] : k], (words){0} + a->pairs[k]);
        }
        sums[g] = sum;
    }
}

/* The stored exponents of f32, plus the marks of a zero and of an infinity or NaN. */
VECTOR ints exponents_of(words bits)
{
    ints magnitude = (ints)bits & INT32_MAX;
    return max_ints(magnitude >> 23, splat(1)) - F32_BIAS +
           (((magnitude == 0) & EXPONENT_OF_ZERO) | ((magnitude >= F32_INFINITY) & EXPONENT_OF_SPECIAL));
}

/* 2^(window - largest), for each half of the lanes. */
VECTOR void wide_per_unit(const struct dot_rule *rule, ints largest, doubles per_unit[2])
{
    ints field = 1023 + rule->window -
                 min_ints(max_ints(largest, splat(rule->exponent_floor)), splat(EXPONENT_ABOVE_FINITE));
    UNROLLED
    for (unsigned half = 0; half < 2; half++)
        per_unit[half] = (doubles)(CONVERT(half_of(field, half), longs) << 52);
}

VECTOR doubles from_units(doubles units, doubles per_unit)
{
    return units * (doubles)((INT64_C(2046) << 52) - (longs)per_unit);
}

VECTOR words add_groups(const struct dot_rule *rule, const struct packed_row *a, const struct packed_panel *b,
                        size_t vector, const shorts sums[DOT_GROUPS], words c)
{
    ints largest = exponents_of(c);
    UNROLLED
    for (size_t g = 0; g < DOT_GROUPS; g++) {
        ints is_zero = (b->groups[g].nonzero[vector] & a->groups[g].nonzero) == 0;
        largest = max_ints(largest, b->groups[g].exponents[vector] + a->groups[g].exponent +
                                        (is_zero & EXPONENT_OF_ZERO));
    }
    doubles per_unit[2], totals[2];
    wide_per_unit(rule, largest, per_unit);
    UNROLLED
    for (unsigned half = 0; half < 2; half++) {
        doubles total = whole_parts(wide_half_of((floats)c, half) * per_unit[half]);
        UNROLLED
        for (size_t g = 0; g < DOT_GROUPS; g++) {
            ints sum = (ints)(vector ? (words)sums[g] : (words)sums[g] << 16) >> 16;
            doubles scale = b->groups[g].scales[2 * vector + half] * a->groups[g].scale;
            total += whole_parts(widen_ints(half_of(sum, half)) * scale * per_unit[half]);
        }
        totals[half] = from_units(total, per_unit[half]);
    }
    return round_to_f32(rule, totals);
}

/* Not inlined, so that no arithmetic moves across the changes of rounding around it. */
TARGET __attribute__((noinline)) static void multiply_groups(const struct mma_arithmetic *arithmetic,
                                                             const struct mma_tile *tile, size_t column,
                                                             size_t end)
{
    const struct dot_rule rule = *dot_rule_for(arithmetic); /* a copy, which no store to D can change */
    struct packed_row a[MMA_MAX_M];
    struct packed_panel b = {0};
    for (size_t m = 0; m < tile->m; m++)
        decode_row(arithmetic, tile, m, &a[m]);
    for (; column < end; column += PACKED_COLUMNS) {
        size_t columns = MIN(end - column, PACKED_COLUMNS);
        for (size_t place = 0; place < columns; place++)
            decode_column(arithmetic, tile, column + place, place, &b);
        for (size_t m = 0; m < tile->m; m++) {
            shorts sums[DOT_GROUPS];
            if (tile->b_index)
                sum_groups(&a[m], &b, tile->b_index + m * MMA_K_BYTES, sums);
            else
                sum_groups(&a[m], &b, NULL, sums);
            UNROLLED
            for (size_t vector = 0; vector < 2; vector++) {
                uint32_t *d = mma_d_row(tile, m) + column + vector * LANES;
                if (vector * LANES < columns)
                    store_words(d, add_groups(&rule, &a[m], &b, vector, sums,
                                              tile->accumulate ? load_words(d) : (words){0}));
            }
        }
    }
}
