/* The exact product of two matrices, and how far from it Hopper's or Blackwell's tensor cores can land. It
 * shares no arithmetic with the emulator. docs/oracle.md derives the bound. */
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

/* One wgmma or tcgen05.mma takes this much of K. */
enum { STEP_BYTES = 32 };

enum sums { SUMS_AS_ON_HOPPER, SUMS_IN_F32, SUMS_IN_F16 };

/* How a kernel adds up K. With neither kind of turn, all of it goes into one accumulator. */
struct summation {
    size_t promotion_k; /* after so many products the accumulator is added to an f32 total, and cleared */
    size_t split_k;     /* two accumulators take turns of so many products, and are added in f32 at the end */
    enum sums sums;
    size_t step; /* products in one instruction; 0 for 32 bytes of the operands' type */
};

/* Multiplies each of the `batch` matrices of `a` by the transpose of that of `b`, in the tiles that are
 * `wanted`, or with NULL everywhere. Free the oracle even if this fails. */
tcemu_status oracle_compute(struct oracle *oracle, const struct matrix *a, const struct matrix *b,
                            size_t batch, struct summation summation, const struct tiles *wanted,
                            unsigned threads, struct findings *findings);
void oracle_free(struct oracle *oracle);

struct expectation {
    double exact;
    double least, most; /* what a correct kernel can store */
};

struct expectation oracle_expect(const struct oracle *oracle, size_t row, size_t column,
                                 const struct element_type *output);
