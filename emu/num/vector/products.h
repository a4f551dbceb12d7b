/* The dot products of a tile: a row of A against a panel of B, one output column in each lane.
 *
 * Products of the input types are exact in f32, and so is scaling them by a power of two. So a first pass
 * finds each output's largest exponent, and a second multiplies, scales to units, truncates and adds in
 * int32. The few vectors that f32 and int32 cannot hold (infinities, NaN, the ends of the range) are redone
 * in f64. */
#pragma once

#include "num/vector/wide.h"

/* Between these, a unit is a normal f32 and 2^31 units are finite. */
enum { LEAST_NARROW_EXPONENT = -100, MOST_NARROW_EXPONENT = 120 };

struct work {
    /* In memory, because compilers would rather rebuild a vector constant in every iteration. The first six
     * hold biased exponents. */
    shorts below_nonzero, least_narrow, most_narrow, floor, least_of_c, window;
    shorts c_shift; /* scale-input-d */
    words upper_halves, most_sum, result_bits;
    words reciprocal_sum; /* of the bits of any power of two and of its reciprocal */

    const struct dot_rule *rule;
    bool accumulate, saturate, scaled;
    unsigned length, d_shift;
    double c_factor;        /* 2^-d_shift */
    const uint8_t *b_index; /* NULL if dense */
    struct decoded_rows *a;
    struct decoded_panel *b;
};

/* What a loop is compiled for. */
struct variant {
    unsigned vectors;
    bool sparse;
    bool half;   /* the accumulator is f16 */
    bool scaled; /* by block scales or scale-input-d */
};

VECTOR shorts biased(int exponent)
{
    return (shorts){0} + (int16_t)(exponent + F32_BIAS);
}

/* The row of B that element k of row m of A multiplies. */
VECTOR const struct panel_row *b_row(const struct work *work, bool sparse, size_t m, size_t k)
{
    return &work->b->rows[sparse ? work->b_index[m * work->length + k] : k];
}

VECTOR ints exceeds_int32(const struct work *work, words magnitude)
{
    return magnitude >= work->most_sum;
}

VECTOR floats c_value(bool half, words c)
{
    return half ? widen_f16(c & 0xffff) : (floats)c;
}

VECTOR words wide_outputs(const struct work *work, size_t m, unsigned vector, floats c, ints largest)
{
    doubles per_unit[2], scales[2], sums[2];
    wide_per_unit(work->rule, largest, per_unit);
    UNROLLED
    for (unsigned half = 0; half < 2; half++) {
        sums[half] = whole_parts(wide_half_of(c, half) * work->c_factor * per_unit[half]);
        scales[half] = work->b->scales[2 * vector + half] * work->a->scales[m].value * per_unit[half];
    }
    for (size_t k = 0; k < work->length; k++) {
        double a = work->a->values[m * work->length + k];
        UNROLLED
        for (unsigned half = 0; half < 2; half++)
            sums[half] += whole_parts(wide_half_of(b_row(work, work->b_index, m, k)->values[vector], half) *
                                      a * scales[half]);
    }
    UNROLLED
    for (unsigned half = 0; half < 2; half++)
        sums[half] = from_units(sums[half], per_unit[half]);
    return round_wide(work->rule, sums);
}

/* Redoes, in f64, those vectors of a row's results that f32 and int32 did not hold. */
TARGET __attribute__((noinline)) static void repair(const struct work *work, size_t m, unsigned vectors,
                                                    const shorts *products, const floats *c,
                                                    const words *sums, uint32_t *d)
{
    for (unsigned v = 0; v < vectors; v++) {
        ints of_products = (ints)((words)products[v / 2] << (v % 2 ? 0 : 16)) >> 16;
        ints of_c = exponents_of((words)c[v]);
        of_c = blend(of_c > EXPONENT_OF_ZERO / 2,
                     max_ints(of_c, splat(1 - float_bias(work->rule->accumulator))), of_c);
        ints largest = max_ints(of_products - F32_BIAS, of_c - (int32_t)work->d_shift);
        ints is_low = (largest < LEAST_NARROW_EXPONENT) & (largest > EXPONENT_OF_ZERO / 2);
        if (any(is_low | (largest > MOST_NARROW_EXPONENT) | exceeds_int32(work, magnitudes(sums[v]))))
            store_words(d + (size_t)v * LANES, wide_outputs(work, m, v, c[v], largest));
    }
}

VECTOR shorts scale_exponents(const struct work *work, size_t m, unsigned pair)
{
    return work->b->scale_exponents[pair] + (int16_t)work->a->scales[m].exponent;
}

/* The largest biased exponent among the products of each output of two rows, laid out as in a panel. */
VECTOR void product_exponents(const struct work *work, struct variant variant, size_t m,
                              shorts pairs[2][PANEL_PAIRS])
{
    const unsigned count = (variant.vectors + 1) / 2;
    const uint32_t *a = work->a->exponents + m * work->length;
    shorts largest[2][PANEL_PAIRS];
    UNROLLED
    for (unsigned i = 0; i < 2 * count; i++)
        largest[i % 2][i / 2] = (shorts){0} + INT16_MIN;
    for (size_t block = 0; block < work->length; block += 4) {
        UNROLLED
        for (size_t k = block; k < block + 4; k++) {
            UNROLLED
            for (unsigned p = 0; p < count; p++) {
                const shorts of_b = in_register(b_row(work, variant.sparse, m, k)->exponents[p]);
                const shorts of_next_b = variant.sparse ? b_row(work, true, m + 1, k)->exponents[p] : of_b;
                largest[0][p] = max_shorts(largest[0][p], of_b + (shorts)((words){0} + a[k]));
                largest[1][p] =
                    max_shorts(largest[1][p], of_next_b + (shorts)((words){0} + a[work->length + k]));
            }
        }
    }
    UNROLLED
    for (unsigned i = 0; i < 2 * count; i++)
        pairs[i % 2][i / 2] =
            largest[i % 2][i / 2] + (variant.scaled ? scale_exponents(work, m + i % 2, i / 2) : (shorts){0});
}

/* The biased exponents of two vectors of floats, laid out as in a panel. */
VECTOR shorts exponent_fields(floats even, floats odd)
{
    return (shorts)((halfwords)splice((words)even >> 16, (words)odd) << 1 >> 8);
}

VECTOR shorts beyond_narrow(const struct work *work, shorts exponents)
{
    return (work->least_narrow > exponents) | (exponents > work->most_narrow);
}

/* What each kind of term, and the sum, is multiplied by to be in units. */
struct per_unit {
    floats product[PANEL_VECTORS], c[PANEL_VECTORS], sum[PANEL_VECTORS];
};

/* Two vectors of powers of two, from biased exponents that are laid out as in a panel. */
VECTOR void powers_of_two(const struct work *work, shorts exponents, floats powers[2])
{
    words fields = (words)((halfwords)exponents << 7);
    powers[0] = (floats)(fields << 16);
    powers[1] = (floats)(fields & work->upper_halves);
}

/* Sets vectors `v` and `v + 1` of `per_unit`. Returns nonzero lanes where they are in doubt. */
VECTOR shorts choose_units(const struct work *work, struct variant variant, size_t m, unsigned v,
                           shorts products, const floats *c, struct per_unit *per_unit)
{
    shorts of_c = exponent_fields(c[v], c[MIN(v + 1, variant.vectors - 1)]);
    if (variant.half)
        of_c = max_shorts(of_c, work->least_of_c) & (of_c != 0);
    if (variant.scaled)
        of_c -= work->c_shift;
    shorts largest = max_shorts(products, of_c);
    shorts of_sum = work->window - max_shorts(largest, work->floor), of_product = of_sum;
    /* Beyond f32, the products are all zero or all below a unit. */
    if (variant.scaled)
        of_product =
            min_shorts(max_shorts(of_sum + scale_exponents(work, m, v / 2), (shorts){0}), biased(F32_BIAS));
    powers_of_two(work, of_product, per_unit->product + v);
    powers_of_two(work, variant.scaled ? of_sum - work->c_shift : of_sum, per_unit->c + v);
    powers_of_two(work, of_sum, per_unit->sum + v);
    return beyond_narrow(work, largest);
}

/* Whether every product and c is either zero or in the narrow range. Then only outputs with no nonzero term
 * were in doubt, and they are right. Masks and padding make those common. */
VECTOR bool zero_or_narrow(const struct work *work, unsigned vectors, const shorts *products, const floats *c)
{
    shorts outside = {0};
    UNROLLED
    for (unsigned v = 0; v < vectors; v += 2) {
        floats even = c[v], odd = c[MIN(v + 1, vectors - 1)];
        outside |= (products[v / 2] >= work->below_nonzero) & beyond_narrow(work, products[v / 2]);
        outside |= ~splice((words)((words)even == 0), (words)((words)odd == 0)) &
                   beyond_narrow(work, exponent_fields(even, odd));
    }
    return !any((ints)outside);
}

/* What a term out of range becomes does not matter: its output is in doubt. */
VECTOR words whole_units(floats term, floats per_unit)
{
    return (words)CONVERT(term * per_unit, ints);
}

VECTOR void add_products(const struct work *work, struct variant variant, size_t m, const floats *per_unit,
                         words *sums)
{
    const float *a = work->a->values + m * work->length;
    for (size_t block = 0; block < work->length; block += 2) {
        UNROLLED
        for (size_t i = 0; i < 2; i++) {
            UNROLLED
            for (unsigned v = 0; v < variant.vectors; v++)
                sums[v] += whole_units(b_row(work, variant.sparse, m, block + i)->values[v] * a[block + i],
                                       per_unit[v]);
        }
    }
}

VECTOR words round_units(const struct work *work, bool half, words sum, floats per_unit)
{
    floats units = CONVERT((ints)sum, floats),
           value = units * (floats)(work->reciprocal_sum - (words)per_unit);
    return half ? round_to_f16(value, CONVERT(units, ints) != (ints)sum) : (words)value & work->result_bits;
}

VECTOR void float_outputs(const struct work *work, struct variant variant, size_t m, const shorts *products,
                          uint32_t *d)
{
    const unsigned vectors = variant.vectors;
    words sums[PANEL_VECTORS], totals[PANEL_VECTORS], most = {0};
    shorts doubts = {0};
    floats c[PANEL_VECTORS];
    struct per_unit per_unit;
    /* Given a choice of vectors and not of addresses, clang loads them lane by lane. */
    static const uint32_t zeros[PANEL_COLUMNS];
    const uint32_t *old = work->accumulate ? d : zeros;

    UNROLLED
    for (size_t v = 0; v < vectors; v++)
        c[v] = c_value(variant.half, load_words(old + v * LANES));
    UNROLLED
    for (unsigned v = 0; v < vectors; v += 2)
        doubts |= choose_units(work, variant, m, v, products[v / 2], c, &per_unit);
    UNROLLED
    for (size_t v = 0; v < vectors; v++)
        sums[v] = whole_units(c[v], per_unit.c[v]);
    add_products(work, variant, m, per_unit.product, sums);
    UNROLLED
    for (size_t v = 0; v < vectors; v++) {
        totals[v] = sums[v]; /* a copy, so that `sums` can stay in registers */
        most = max_words(most, magnitudes(sums[v]));
        store_words(d + v * LANES, round_units(work, variant.half, sums[v], per_unit.sum[v]));
    }
    if (any(exceeds_int32(work, most)) || (any((ints)doubts) && !zero_or_narrow(work, vectors, products, c)))
        repair(work, m, vectors, products, c, totals, d);
}

/* All the exponents come first: with a short wait for its units, one row's products overlap the next's. */
VECTOR void float_panel(const struct work *work, struct variant variant, const struct mma_tile *tile,
                        uint32_t *d)
{
    shorts products[MMA_MAX_M][PANEL_PAIRS];
    const size_t rows = tile->m, pitch = tile->n + tile->d_gap;
    for (size_t m = 0; m < rows; m += 2)
        product_exponents(work, variant, m, products + m);
    for (size_t m = 0; m < rows; m++)
        float_outputs(work, variant, m, products[m], d + m * pitch);
}

/* The sum of 32 products of bytes is exact in f32. */
VECTOR void integer_outputs(const struct work *work, bool sparse, unsigned vectors, size_t m, uint32_t *d)
{
    floats sums[PANEL_VECTORS] = {0};
    for (size_t k = 0; k < MMA_K_BYTES; k++) {
        floats a = (floats)((words){0} + (union f32){.value = work->a->values[m * MMA_K_BYTES + k]}.bits);
        UNROLLED
        for (size_t v = 0; v < vectors; v++)
            sums[v] = multiply_add(a, b_row(work, sparse, m, k)->values[v], sums[v]);
    }
    UNROLLED
    for (size_t v = 0; v < vectors; v++) {
        ints sum = CONVERT(sums[v], ints), c = work->accumulate ? (ints)load_words(d + v * LANES) : splat(0);
        if (work->saturate)
            c = max_ints(min_ints(c, INT32_MAX - max_ints(sum, splat(0))),
                         INT32_MIN - min_ints(sum, splat(0)));
        store_words(d + v * LANES, (words)c + (words)sum);
    }
}

/* Each call with constant arguments compiles to loops of its own. */
VECTOR void panel_outputs(const struct work *work, bool sparse, unsigned vectors, const struct mma_tile *tile,
                          uint32_t *d)
{
    enum type accumulator = work->rule->accumulator;
    if (accumulator == TYPE_S32) {
        for (size_t m = 0; m < tile->m; m++)
            integer_outputs(work, sparse, vectors, m, d + m * (tile->n + tile->d_gap));
    } else if (work->scaled) {
        float_panel(work, (struct variant){vectors, sparse, accumulator == TYPE_F16, true}, tile, d);
    } else if (accumulator == TYPE_F16) {
        float_panel(work, (struct variant){vectors, sparse, true, false}, tile, d);
    } else {
        float_panel(work, (struct variant){vectors, sparse, false, false}, tile, d);
    }
}

TARGET __attribute__((noinline)) static void
multiply_panel(const struct work *restrict work, const struct mma_tile *tile, unsigned vectors, uint32_t *d)
{
    if (vectors == 1)
        panel_outputs(work, work->b_index, 1, tile, d);
    else if (work->b_index)
        panel_outputs(work, true, PANEL_VECTORS, tile, d);
    else
        panel_outputs(work, false, PANEL_VECTORS, tile, d);
}

static double largest_significand(enum type type)
{
    return 2 - 1.0 / (1 << type_table[type].fraction_bits);
}

/* No sum reaches 2^32 units, so one that wrapped around int32 has at least this magnitude. */
static uint32_t least_wrapped_sum(const struct mma_arithmetic *arithmetic, const struct dot_rule *rule)
{
    double products =
        dot_length(arithmetic) * largest_significand(arithmetic->a) * largest_significand(arithmetic->b);
    return (uint32_t)MIN(0x1p32 - (products + 2) * (1 << rule->window), INT32_MAX);
}

/* Not inlined, so that no arithmetic moves across the changes of rounding around it. */
TARGET __attribute__((noinline)) static void multiply_elements(const struct mma_arithmetic *arithmetic,
                                                               const struct mma_tile *tile, size_t column,
                                                               size_t end)
{
    const struct dot_rule *rule = dot_rule_for(arithmetic);
    int shift = (int)arithmetic->d_shift;
    struct decoded_rows a;
    struct decoded_panel b;
    const struct work work = {
        .below_nonzero = biased(EXPONENT_OF_ZERO / 2),
        /* Drawn in, so that they serve for c both before and after its shift. */
        .least_narrow = biased(LEAST_NARROW_EXPONENT + shift),
        .most_narrow = biased(MOST_NARROW_EXPONENT - shift),
        .floor = biased(MAX(rule->exponent_floor, LEAST_NARROW_EXPONENT)),
        .least_of_c = biased(1 - float_bias(TYPE_F16)),
        .window = biased(rule->window + F32_BIAS),
        .c_shift = biased(shift - F32_BIAS),
        .upper_halves = (words){0} + 0xffff0000,
        .reciprocal_sum = (words){0} + (2 * F32_BIAS << 23),
        .most_sum = (words){0} + least_wrapped_sum(arithmetic, rule),
        .result_bits = (words){0} + (UINT32_MAX << rule->cleared_bits),
        .rule = rule,
        .accumulate = tile->accumulate,
        .saturate = arithmetic->saturate,
        .scaled = arithmetic->scale_count || shift,
        .length = dot_length(arithmetic),
        .d_shift = arithmetic->d_shift,
        .c_factor = 1.0 / (1 << shift),
        .b_index = tile->b_index,
        .a = &a,
        .b = &b,
    };
    decode_a(arithmetic, tile, &a);
    for (unsigned vectors; column < end; column += (size_t)vectors * LANES) {
        vectors = end - column >= PANEL_COLUMNS ? PANEL_VECTORS : 1;
        decode_b(arithmetic, tile, column, vectors, &b);
        multiply_panel(&work, tile, vectors, tile->d + column);
    }
}
