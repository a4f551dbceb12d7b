/* The exact product of two matrices, and how far from it Hopper's or Blackwell's tensor cores can land. It
 * shares no arithmetic with the emulator. docs/verify.md derives the bound. */
#pragma once

#include "base/finding.h"
#include "verify/tiles/matrix.h"

struct oracle_element {
    int64_t sum;
    double bound;
};

struct oracle {
    struct oracle_element *elements; /* in multiples of `unit` */
    size_t rows, columns;
    double unit;   /* a power of two */
    bool is_exact; /* every bound is zero */
};

/* Multiplies `a` by the transpose of `b`. Free the oracle even if this fails. */
tcemu_status oracle_compute(struct oracle *oracle, const struct matrix *a, const struct matrix *b,
                            unsigned threads, struct findings *findings);
void oracle_free(struct oracle *oracle);

struct expectation {
    double exact;
    double least, most; /* what a correct kernel can store */
};

struct expectation oracle_expect(const struct oracle *oracle, size_t row, size_t column,
                                 const struct element_type *output);
