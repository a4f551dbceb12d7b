/* Attention's operands, made so that a wrong mask or a lost key shows in the output. */
#pragma once

#include "verify/tiles/matrix.h"
#include "verify/tiles/shape.h"

/* In each matrix the heads of a sequence lie one below the other, and so do the sequences. */
struct attention {
    struct shape shape;
    struct matrix q, k, v;
    float scale;
};

/* False when out of memory. Free it either way. */
bool attention_create(struct attention *attention, struct shape shape, const struct element_type *type,
                      const struct pattern *pattern, struct random *random);
void attention_free(struct attention *attention);

/* The row of K and V that holds the first key for this row of Q. */
static inline size_t attention_first_key(struct shape shape, size_t row)
{
    return row / shape.m / (shape.heads / shape.kv_heads) * shape.n;
}
