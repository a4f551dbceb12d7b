/* Attention from exact scores, and how far from it a correct kernel can land. It shares no arithmetic with
 * the emulator. docs/oracle.md derives the bound. */
#pragma once

#include "verify/tiles/attention.h"
#include "verify/tiles/oracle.h"

/* How a kernel goes through the keys. */
struct key_order {
    size_t block;     /* keys between two rescalings */
    size_t promotion; /* keys after which the tensor cores' sum is added to an f32 total; 0 for never */
};

struct estimate {
    double value, bound;
};

struct attention_oracle {
    size_t columns;
    struct estimate *estimates; /* for each row, its columns of O and then its log-sum-exp */
};

bool attention_has_oracle(const struct element_type *input);

/* For the rows of Q that the `wanted` tiles have, or with NULL for all. Free the oracle even if this fails.
 */
tcemu_status attention_oracle_compute(struct attention_oracle *oracle, const struct attention *attention,
                                      struct key_order order, const struct tiles *wanted, unsigned threads,
                                      struct findings *findings);
void attention_oracle_free(struct attention_oracle *oracle);

/* The column after O's last is the log-sum-exp. */
struct expectation attention_expect(const struct attention_oracle *oracle, size_t row, size_t column,
                                    const struct element_type *output);
