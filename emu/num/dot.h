/* One output of one tensor-core instruction: the definition that every faster path is tested against.
 * docs/numerics.md gives the rule in words, and the evidence for it. */
#pragma once

#include "num/mma.h"
#include "num/real.h"

enum {
    DOT_MAX_FLOAT_PRODUCTS = MMA_K_BYTES, /* that are each a term of the sum */
    /* Packed e2m1 products are summed exactly in groups, and each group is a term. */
    DOT_GROUP_PRODUCTS = 16,
    DOT_GROUPS = 2 * MMA_K_BYTES / DOT_GROUP_PRODUCTS,
};

/* How an architecture sums one class of inputs into one type of accumulator. */
struct dot_rule {
    enum arch arch;
    enum type inputs[6]; /* A and B may each have any of these; TYPE_NONE ends them */
    enum type accumulator;
    /* Floats only. */
    int window;         /* the fraction bits that are kept below the largest exponent */
    int exponent_floor; /* the least that the largest exponent is taken to be */
    enum rounding rounding;
    unsigned cleared_bits; /* at the bottom of the result */
    /* Block scaling only. */
    unsigned scale_count;
    enum type scale;
};

struct dot_operands {
    const uint8_t *a, *b; /* MMA_K_BYTES of packed elements */
    uint32_t c;
    const uint8_t *a_scales, *b_scales; /* scale_count of each */
};

/* The steps of a floating-point dot product. */
struct dot_working {
    struct dot_term {
        struct real exact;
        int exponent; /* the sum of the stored exponents: a product is not renormalised */
        bool has_say; /* in the largest exponent: it is finite and nonzero, or a group that cancelled */
        int64_t kept; /* in units */
    } terms[DOT_MAX_FLOAT_PRODUCTS + 1]; /* the products or groups, then c */
    unsigned term_count;
    int unit_exponent;
    struct real sum;
};

/* Every rule, ending with one that has no accumulator. */
extern const struct dot_rule dot_rules[];

/* NULL if the architecture has no such instruction. */
const struct dot_rule *dot_rule_for(const struct mma_arithmetic *arithmetic);

static inline bool dot_is_grouped(const struct mma_arithmetic *arithmetic)
{
    return arithmetic->scale_count > 1;
}

/* The bits that an element of A or B takes up, padding included. */
static inline unsigned dot_element_bits(const struct mma_arithmetic *arithmetic)
{
    bool packed = arithmetic->a == TYPE_B1 || dot_is_grouped(arithmetic);
    return packed ? type_bits(arithmetic->a) : 8 * type_bytes(arithmetic->a);
}

/* The products of one instruction. */
static inline unsigned dot_length(const struct mma_arithmetic *arithmetic)
{
    return 8 * MMA_K_BYTES / dot_element_bits(arithmetic);
}

/* c + a . b. Floats show their steps in `working`. */
uint32_t dot_product(const struct mma_arithmetic *arithmetic, const struct dot_operands *operands,
                     struct dot_working *working);
