/* The dot products of a floating-point tile, with an output in each lane.
 *
 * An output's sum starts from an origin: an f64 so large that its last place is one unit. Rounding toward
 * zero, one multiply-add then rounds a term down to whole units and adds it. But the tensor core cuts a term
 * toward zero. So each is first stretched by a hair, which takes no positive term past a whole number, and
 * makes every negative one come out exactly one unit too low. The sum starts with a unit for each of those.
 *
 * f64 has the range for every term, and treats infinities and NaN as the tensor core does. */
#pragma once

#include "num/vector/origins.h"
#include "num/vector/rounding.h"

/* The hair is less than the last place of any term, and than a unit. It is large enough to last without a
 * fused multiply-add: a stretched product has 52 bits, and a stretched c loses only the hair's last. */
#define STRETCH (1 + 0x1p-30)

enum finish {
    FINISH_CONVERTING, /* enough where an f32 cannot overflow or be NaN or -0 */
    FINISH_F32,
    FINISH_F16,
};

/* What a loop is compiled for. */
struct variant {
    bool sparse;
    enum finish finish;
};

VECTOR doubles load_wide_c(const struct block *block, bool is_f16, size_t m, unsigned quarter)
{
    return is_f16 ? wide_half_of(load_c(block, true, m, quarter / 2), quarter % 2)
                  : load_widened(c_of(block, m, quarter / 2) + quarter % 2 * LANES / 2);
}

VECTOR void store_outputs(const struct dot_rule *rule, enum finish finish, const doubles sums[2], uint32_t *d)
{
    if (finish != FINISH_CONVERTING) {
        store_words(d, finish == FINISH_F16 ? round_to_f16(sums) : round_to_f32(rule, sums));
        return;
    }
    UNROLLED
    for (size_t half = 0; half < 2; half++) {
        const few_floats converted = CONVERT(sums[half], few_floats);
        memcpy(d + half * LANES / 2, &converted, sizeof converted);
    }
}

VECTOR void add_products(const struct block *block, bool sparse, size_t first, unsigned rows,
                         doubles sums[][QUARTERS])
{
    const double *a = (const double *)block->a->values + first;
    size_t k = 0;
    do {
        UNROLLED
        for (unsigned q = 0; q < QUARTERS; q++) {
            const doubles shared = sparse ? (doubles){0} : in_register(block->b->values[k][q]);
            UNROLLED
            for (unsigned r = 0; r < rows; r++) {
                const doubles b = sparse ? block->b->values[b_place(block, true, first + r, k)][q] : shared;
                sums[r][q] = multiply_add(splat_double(a[k * LANES + r]), b, sums[r][q]);
            }
        }
    } while (++k < block->length);
}

VECTOR void sum_rows(const struct block *block, struct variant variant, size_t first, unsigned rows,
                     const struct starts *starts)
{
    const doubles c_factor = splat_double(STRETCH / (1 << block->d_shift));
    doubles sums[ROWS_AT_ONCE][QUARTERS];
    UNROLLED
    for (unsigned i = 0; i < rows * QUARTERS; i++) {
        const unsigned r = i / QUARTERS, q = i % QUARTERS;
        sums[r][q] = multiply_add(load_wide_c(block, variant.finish == FINISH_F16, first + r, q), c_factor,
                                  (doubles)starts[first + r].quarters[q]);
    }
    add_products(block, variant.sparse, first, rows, sums);
    UNROLLED
    for (size_t i = 0; i < (size_t)rows * 2; i++) {
        const size_t r = i / 2, vector = i % 2;
        const longs *start = starts[first + r].quarters + 2 * vector;
        const doubles totals[2] = {sums[r][2 * vector] - origins_of(start[0]),
                                   sums[r][2 * vector + 1] - origins_of(start[1])};
        store_outputs(block->rule, variant.finish, totals,
                      block->d + (first + r) * block->d_pitch + vector * block->to_odd);
    }
}

VECTOR void sum_variant(const struct block *block, struct variant variant, const struct starts *starts)
{
    size_t m = 0;
    for (; m + ROWS_AT_ONCE <= block->rows; m += ROWS_AT_ONCE)
        sum_rows(block, variant, m, ROWS_AT_ONCE, starts);
    if (ROWS_AT_ONCE > 2 && m < block->rows)
        sum_rows(block, variant, m, 2, starts);
}

VECTOR void sum_block(const struct block *block, bool sparse, bool is_extreme, const struct starts *starts)
{
    if (block->rule->accumulator == TYPE_F16)
        sum_variant(block, (struct variant){sparse, FINISH_F16}, starts);
    else if (is_extreme || block->rule->cleared_bits)
        sum_variant(block, (struct variant){sparse, FINISH_F32}, starts);
    else
        sum_variant(block, (struct variant){sparse, FINISH_CONVERTING}, starts);
}

TARGET __attribute__((noinline)) static void multiply_block(const struct block *given)
{
    struct starts starts[LANES];
    const bool is_extreme = find_starts(given, starts);
    const struct block block = *given; /* a copy, which no store to D can change */
    if (block.b_index)
        sum_block(&block, true, is_extreme, starts);
    else
        sum_block(&block, false, is_extreme, starts);
}

/* Not inlined, so that no arithmetic moves across the changes of rounding around it. */
TARGET __attribute__((noinline)) static void multiply_elements(const struct mma_arithmetic *arithmetic,
                                                               const struct mma_tile *tile, size_t column,
                                                               size_t end)
{
    static const uint32_t zeros[PANEL_COLUMNS];
    struct a_panel a[MMA_MAX_M / LANES];
    struct b_panel b;
    struct block block = {.rule = dot_rule_for(arithmetic),
                          .length = dot_length(arithmetic),
                          .d_shift = arithmetic->d_shift,
                          .b = &b,
                          .d_pitch = tile->n + tile->d_gap};
    block.c_pitch = tile->accumulate ? block.d_pitch : 0;
    for (size_t m = 0; m < tile->m; m += LANES)
        decode_a(arithmetic, tile, block.length, m, STRETCH, &a[m / LANES]);
    for (; column < end; column += PANEL_COLUMNS) {
        block.to_odd = end - column >= PANEL_COLUMNS ? LANES : 0;
        decode_b(arithmetic, tile, block.length, column, block.to_odd + LANES, &b);
        for (size_t m = 0; m < tile->m; m += LANES) {
            block.rows = MIN(tile->m - m, LANES);
            block.a = &a[m / LANES];
            block.b_index = tile->b_index ? tile->b_index + m * block.length : NULL;
            block.d = mma_d_row(tile, m) + column;
            block.c = tile->accumulate ? block.d : zeros;
            multiply_block(&block);
        }
    }
}
