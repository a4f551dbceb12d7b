/* The matrices that kernels make of a product, and what the oracle allows in each. */
#pragma once

#include "verify/tiles/oracle.h"

enum result { RESULT_PRODUCT, RESULT_SWIGLU_C, RESULT_SWIGLU_AB12 };

/* How many columns of the product go into one of the result. */
static inline size_t result_narrowing(enum result result)
{
    return result == RESULT_SWIGLU_C ? 2 : 1;
}

struct expectation result_expect(enum result result, const struct oracle *oracle, size_t row, size_t column,
                                 const struct element_type *output);
