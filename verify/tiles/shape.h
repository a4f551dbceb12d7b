/* The sizes of a problem. */
#pragma once

#include "base/bits.h"
#include "kernels/tcemu_kernels.h"

/* Attention has m queries and n keys, of k elements each. Only its shapes have heads. */
struct shape {
    size_t m, n, k;
    size_t batch;
    size_t heads, kv_heads;
    tck_mask mask;
};

enum { MASKS = TCK_MASK_CAUSAL_TOP_LEFT + 1 };
extern const char *const mask_names[MASKS];

bool same_shape(struct shape one, struct shape other);

/* Of the output: one for each product, or for each head of each sequence. */
static inline size_t shape_matrices(struct shape shape)
{
    return shape.batch * MAX(shape.heads, 1);
}

/* A query sees the first so many keys. */
size_t shape_visible_keys(struct shape shape, size_t query);

/* Multiplications and additions in the products. Masked scores do not count. */
double shape_operations(struct shape shape);

/* Such as 512x256x64; 3*512x256x64 for a batch; 3*8/2*512x256x64 causal, with 8 heads that share 2. */
struct shape_name {
    char text[144];
};

struct shape_name name_shape(struct shape shape);
