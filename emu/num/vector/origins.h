/* Where the sum of each output starts, which takes its largest exponent and its count of negative terms.
 * products.h says why. */
#pragma once

#include "num/vector/operands.h"

/* A sum whose largest exponent is no further than this from 0 is zero or a normal f32. */
enum { SAFE_EXPONENT = 100 };

/* A panel of A against one of B. */
struct block {
    const struct dot_rule *rule;
    size_t length, rows;
    unsigned d_shift;
    const struct a_panel *a;
    const struct b_panel *b;
    const uint8_t *b_index; /* NULL if dense */
    const uint32_t *c;
    uint32_t *d;
    size_t c_pitch, d_pitch;
    size_t to_odd; /* the columns from the even vector to the odd one */
};

/* Of each output of a row, paired. */
struct survey {
    shorts largest;   /* exponent of a product, plus F32_BIAS; not above 0 if all are zero */
    shorts negatives; /* the count of negative products */
};

/* Where the sums of a row start: each is an f64 origin, whose last 16 bits count the negative terms. */
struct starts {
    longs quarters[QUARTERS];
};

VECTOR doubles origins_of(longs starts)
{
    return (doubles)(starts & ~0xffff);
}

VECTOR bool is_ordinary(const struct block *block)
{
    return block->a->is_ordinary && block->b->is_ordinary;
}

/* Of the elements of B that element k of row m multiplies. */
VECTOR size_t b_place(const struct block *block, bool sparse, size_t m, size_t k)
{
    return sparse ? block->b_index[m * block->length + k] : k;
}

/* What a panel of A holds for row m, in every lane. */
VECTOR shorts of_row(const void *paired, size_t m)
{
    return (shorts)((words){0} + (uint32_t)load_bytes((const uint8_t *)paired + 4 * m, 4));
}

VECTOR const uint32_t *c_of(const struct block *block, size_t m, size_t vector)
{
    return block->c + m * block->c_pitch + vector * block->to_odd;
}

VECTOR floats load_c(const struct block *block, bool is_f16, size_t m, size_t vector)
{
    const words c = load_words(c_of(block, m, vector));
    return is_f16 ? widen_f16(c & 0xffff) : (floats)c;
}

/* Of a dense tile. */
VECTOR shorts count_negatives(const struct block *block, size_t length, size_t m)
{
    const struct summary *a = &block->a->summary, *b = &block->b->summary;
    shorts negatives = {0};
    UNROLLED
    for (size_t i = 0; i < MOST_LENGTH / 16; i++)
        if (i == 0 || 16 * i < length)
            negatives += count_ones(((halfwords)of_row(&a->signs[i][0], m) & b->signs[i][0]) |
                                    ((halfwords)of_row(&a->signs[i][1], m) & b->signs[i][1]));
    return negatives;
}

VECTOR struct survey survey_traits(const struct block *block, bool sparse, size_t m)
{
    shorts largest = (shorts){0} + EXPONENT_OF_ZERO, negatives = {0};
    for (size_t first = 0; first < block->length; first += 8) {
        UNROLLED
        for (size_t i = 0; i < 8; i++) {
            const struct traits *a = block->a->traits + first + i,
                                *b = block->b->traits + b_place(block, sparse, m, first + i);
            largest = max_shorts(largest, of_row(&a->exponents, m) + b->exponents);
            if (sparse)
                negatives += of_row(&a->signs, m) & b->signs;
        }
    }
    return (struct survey){min_shorts(largest, (shorts){0} + EXPONENT_ABOVE_FINITE) + F32_BIAS,
                           sparse ? (negatives & 0xff) + (negatives >> 8)
                                  : count_negatives(block, block->length, m)};
}

VECTOR struct survey survey_levels(const struct block *block, size_t length, size_t m)
{
    const struct summary *a = &block->a->summary, *b = &block->b->summary;
    bytes largest[2];
    UNROLLED
    for (size_t i = 0; i < length / 2; i++) {
        const bytes levels = b->levels[i] + (bytes)of_row(&a->levels[i], m);
        largest[i % 2] = i < 2 ? levels : max_bytes(largest[i % 2], levels);
    }
    const halfwords both = (halfwords)max_bytes(largest[0], largest[1]);
    /* With their signs extended, levels from 128 up become 0xff80 up, far above those of products with a
     * zero. */
    const shorts level = (shorts)max_bytes((bytes)both, (bytes)(both << 8)) >> 8;
    const uint16_t to_biased = 0xff80 - (2 * LEAST_ORDINARY_EXPONENT + F32_BIAS);
    return (struct survey){(shorts)subtract_down_to_0((halfwords)level, (halfwords){0} + to_biased),
                           count_negatives(block, length, m)};
}

/* `levelled` is the length if the levels serve, and otherwise 0. */
VECTOR void survey_rows(const struct block *block, bool sparse, size_t levelled, struct survey *surveys)
{
    for (size_t m = 0; m < block->rows; m++) {
        /* Rows of D lie too far apart for the processor to foresee. */
        __builtin_prefetch(c_of(block, m, 0));
        __builtin_prefetch(c_of(block, m, 1));
        surveys[m] = levelled ? survey_levels(block, levelled, m) : survey_traits(block, sparse, m);
    }
}

/* Each call with constant arguments compiles to loops of its own. */
VECTOR void survey_block(const struct block *block, struct survey *surveys)
{
    if (block->b_index)
        survey_rows(block, true, 0, surveys);
    else if (!is_ordinary(block))
        survey_rows(block, false, 0, surveys);
    else if (block->length == 8)
        survey_rows(block, false, 8, surveys);
    else if (block->length == 16)
        survey_rows(block, false, 16, surveys);
    else
        survey_rows(block, false, 32, surveys);
}

/* `is_rough` takes a zero or subnormal c to have the exponent that is stored, and leaves out the floor. */
VECTOR bool place_starts(const struct block *block, bool is_f16, bool is_rough, const struct survey *surveys,
                         struct starts *restrict starts)
{
    const struct dot_rule *rule = block->rule;
    const shorts least_of_c = (shorts){0} + (int16_t)(F32_BIAS + 1 - float_bias(rule->accumulator));
    const shorts floor = (shorts){0} + (int16_t)(F32_BIAS + rule->exponent_floor);
    const int16_t shift = (int16_t)block->d_shift;
    /* Halfway between two powers of two, where no sum can take it to either. */
    const uint16_t top_of_origin = (uint16_t)((1023 + 52 - F32_BIAS - rule->window) << 4 | 8);
    shorts least = (shorts){0} + F32_BIAS, most = least;
    for (size_t m = 0; m < block->rows; m++) {
        /* Adding zero takes the sign off a zero. */
        const floats even = load_c(block, is_f16, m, 0) + 0, odd = load_c(block, is_f16, m, 1) + 0;
        const shorts c = splice((words)even >> 16, (words)odd);
        shorts of_c = (shorts)((halfwords)c << 1 >> 8);
        if (!is_rough) {
            const shorts is_zero = splice((words)(even == 0), (words)(odd == 0));
            of_c = max_shorts(max_shorts(of_c, least_of_c) - shift + (is_zero & EXPONENT_OF_ZERO), floor);
        }
        const shorts largest = max_shorts(surveys[m].largest, of_c);
        most = max_shorts(most, largest);
        least = is_rough ? least : min_shorts(least, largest);
        const words tops = (words)(((halfwords)largest << 4) + top_of_origin);
        const words counts = (words)(surveys[m].negatives - (c >> 15));
        /* The other vector's 16 bits come along, into the origin's fraction, where they do no harm. */
        UNROLLED
        for (unsigned q = 0; q < QUARTERS; q++)
            starts[m].quarters[q] =
                q < 2 ? interleave(counts, tops << 16, q % 2) : interleave(counts >> 16, tops, q % 2);
    }
    return any((ints)((least < F32_BIAS - SAFE_EXPONENT) | (most > F32_BIAS + SAFE_EXPONENT)));
}

/* Returns whether a sum may be NaN, overflow an f32, or come to -0 in one. */
TARGET __attribute__((noinline)) static bool find_starts(const struct block *restrict block,
                                                         struct starts *restrict starts)
{
    struct survey surveys[LANES];
    survey_block(block, surveys);
    if (block->rule->accumulator == TYPE_F16)
        return place_starts(block, true, false, surveys, starts);
    /* An ordinary product is above any subnormal, and if there is none, a finer unit gives the same f32. */
    if (is_ordinary(block) && !block->d_shift)
        return place_starts(block, false, true, surveys, starts);
    return place_starts(block, false, false, surveys, starts);
}
