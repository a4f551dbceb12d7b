/* Operands, and what the oracle makes of them. */
#pragma once

#include "verify/tiles/catalogue.h"

/* Shared by the kernels that take the same operands and sum them alike. */
struct problem {
    const struct kernel *kernel; /* the first of them */
    struct shape shape;
    const struct pattern *pattern;

    struct operand a, b;
    struct matrix scaled_a, scaled_b; /* if there are scales */
    double typical;                   /* about the root mean square of the sums */
    struct oracle oracle;

    struct attention attention;
    struct attention_oracle attention_oracle;

    bool is_solved; /* the oracle has every element */
};

/* The nearest shape that the kernel takes. SwiGLU gets whole blocks of inputs and gates, and e2m1 whole
 * bytes; attention gets heads of whole 16-byte chunks, no larger than the kernel's. */
struct shape shape_for(const struct kernel *kernel, struct shape shape);

struct tiling tiling_of(const struct kernel *kernel, struct shape shape);

/* Makes `problem`, which is zero or an earlier one with the same seed, the kernel's. Free it even if this
 * fails. */
tcemu_status problem_prepare(struct problem *problem, const struct kernel *kernel, struct shape shape,
                             const struct pattern *pattern, uint64_t seed, const struct cli *cli);
void problem_free(struct problem *problem);

/* Has the oracle work out these tiles of the kernel's output, or with NULL all. */
tcemu_status problem_solve(struct problem *problem, const struct kernel *kernel, const struct tiles *wanted,
                           const struct cli *cli);

double problem_alpha(const struct problem *problem, const struct kernel *kernel);

/* What the oracle allows in an element of the kernel's output, once it is solved. */
struct expectation problem_expect(const struct problem *problem, const struct kernel *kernel, double alpha,
                                  size_t row, size_t column);

/* Whether that is only one value, for every element. */
bool problem_is_exact(const struct problem *problem, const struct kernel *kernel);

/* Roughly the most memory that verifying this shape takes at once, children included. */
double problem_bytes(struct shape shape, bool is_sample);
