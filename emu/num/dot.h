/* One output of one tensor-core instruction: the definition that every faster path is tested against.
 * docs/numerics.md gives the rule in words, and the evidence for it. */
#pragma once

#include "num/mma.h"
#include "num/real.h"

enum { DOT_MAX_PRODUCTS = 8 * MMA_K_BYTES, DOT_MAX_FLOAT_PRODUCTS = MMA_K_BYTES };

/* How an architecture sums one class of inputs into one type of accumulator. */
struct dot_rule {
    enum arch arch;
    enum type inputs[2]; /* A and B may each have either type */
    enum type accumulator;
    /* Floats only. */
    int window;         /* the fraction bits that are kept below the largest exponent */
    int exponent_floor; /* the least that the largest exponent is taken to be */
    enum rounding rounding;
    unsigned cleared_bits; /* at the bottom of the result */
};

/* The steps of a floating-point dot product. */
struct dot_working {
    struct dot_term {
        struct real exact;
        int exponent;                    /* the sum of the stored exponents: a product is not renormalised */
        int64_t kept;                    /* in units */
    } terms[DOT_MAX_FLOAT_PRODUCTS + 1]; /* the products, then c */
    unsigned term_count;
    int unit_exponent;
    struct real sum;
};

/* NULL if the architecture has no such instruction. */
const struct dot_rule *dot_rule_for(const struct mma_arithmetic *arithmetic);

static inline unsigned dot_length(enum type input)
{
    return 8 * MMA_K_BYTES / type_bits(input);
}

/* c + a . b, where a and b are MMA_K_BYTES of packed elements. Floats show their steps in `working`. */
uint32_t dot_product(const struct mma_arithmetic *arithmetic, const uint8_t *a, const uint8_t *b, uint32_t c,
                     struct dot_working *working);
