/* The matrices that kernels make, and what the oracle allows in those that come from one product. */
#pragma once

#include "verify/tiles/oracle.h"

enum result { RESULT_PRODUCT, RESULT_SWIGLU_C, RESULT_SWIGLU_AB12, RESULT_ATTENTION, RESULT_LOG_SUM_EXP };

static inline bool result_is_attention(enum result result)
{
    return result == RESULT_ATTENTION || result == RESULT_LOG_SUM_EXP;
}

/* As messages call them. */
extern const char *const result_names[];

/* How many columns of the product go into one of the result. */
static inline size_t result_narrowing(enum result result)
{
    return result == RESULT_SWIGLU_C ? 2 : 1;
}

/* An alpha that is no power of two, keeps small integers exact, and lets most values fit the output.
 * `typical` is the root mean square of the sums. */
double result_alpha(enum result result, double typical, const struct element_type *output);

struct expectation result_expect(enum result result, const struct oracle *oracle, double alpha, size_t row,
                                 size_t column, const struct element_type *output);
