#include "verify/tiles/shape.h"

#include <stdio.h>

const char *const mask_names[MASKS] = {
    [TCK_MASK_NONE] = "none", [TCK_MASK_CAUSAL] = "causal", [TCK_MASK_CAUSAL_TOP_LEFT] = "top-left"};

bool same_shape(struct shape one, struct shape other)
{
    return one.m == other.m && one.n == other.n && one.k == other.k && one.batch == other.batch &&
           one.heads == other.heads && one.kv_heads == other.kv_heads && one.mask == other.mask;
}

size_t shape_visible_keys(struct shape shape, size_t query)
{
    if (shape.mask == TCK_MASK_CAUSAL)
        return shape.n - MIN(shape.m - 1 - query, shape.n);
    return shape.mask == TCK_MASK_CAUSAL_TOP_LEFT ? MIN(query + 1, shape.n) : shape.n;
}

double shape_operations(struct shape shape)
{
    double pairs = 0;
    for (size_t row = 0; row < shape.m; row++)
        pairs += (double)shape_visible_keys(shape, row);
    const double products = shape.heads ? 2 : 1;
    return products * 2 * pairs * (double)shape.k * (double)shape_matrices(shape);
}

struct shape_name name_shape(struct shape shape)
{
    struct shape_name name;
    char *at = name.text, *const end = name.text + sizeof name.text;
    if (shape.batch > 1)
        at += snprintf(at, end - at, "%zu*", shape.batch);
    if (shape.heads > 1)
        at += snprintf(at, end - at, "%zu/%zu*", shape.heads, shape.kv_heads);
    at += snprintf(at, end - at, "%zux%zux%zu", shape.m, shape.n, shape.k);
    if (shape.mask != TCK_MASK_NONE)
        snprintf(at, end - at, " %s", mask_names[shape.mask]);
    return name;
}
