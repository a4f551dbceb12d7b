/* Seeded tiles of every tensor-core form, for the tests and the benchmark. */
#pragma once

#include "base/random.h"
#include "num/mma_paths.h"

enum distribution {
    DATA_BELL,       /* like trained weights */
    DATA_MASKED,     /* the same, mostly zeros */
    DATA_WIDE,       /* exponents from tiny up to one, as in a softmax */
    DATA_TINY,       /* sums around the subnormal range of the accumulator */
    DATA_HUGE,       /* sums around its overflow */
    DATA_CROWDED,    /* equal signs and exponents and full significands: the largest integer sums */
    DATA_SPECIALS,   /* bell, with the odd infinity, NaN and subnormal */
    DATA_CANCELLING, /* a few ones of either sign, under scales that are far apart */
    DATA_ANY_BITS,
    DISTRIBUTION_COUNT
};

struct test_tile {
    struct mma_tile tile;
    uint8_t a[MMA_MAX_M * MMA_K_BYTES], b[2 * MMA_MAX_N * MMA_K_BYTES], b_index[MMA_MAX_M * MMA_K_BYTES];
    uint8_t a_scales[MMA_MAX_M * MMA_MAX_SCALES], b_scales[MMA_MAX_N * MMA_MAX_SCALES];
    uint32_t d[MMA_MAX_M * MMA_MAX_N];
};

/* Fills in the operands of a tile whose m and n are set. */
void fill_tile(struct test_tile *test, const struct mma_arithmetic *arithmetic,
               enum distribution distribution, bool sparse, struct random *random);

/* Makes a small dense tile whose outputs are all the same sum of floats from the edges of their
 * ranges. No output then has a neighbour that sends it down a safer path. */
void fill_edge_tile(struct test_tile *test, const struct mma_arithmetic *arithmetic, struct random *random);

/* Likewise, but the elements of A lie around one exponent, from anywhere in their range, and so do B's. */
void fill_level_tile(struct test_tile *test, const struct mma_arithmetic *arithmetic, struct random *random);

/* Likewise, but every element has this exponent, c is zero, and the products cancel. */
void fill_flat_tile(struct test_tile *test, const struct mma_arithmetic *arithmetic, int exponent,
                    struct random *random);
