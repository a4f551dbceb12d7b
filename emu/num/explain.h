/* A dot product's working, as a table for people. */
#pragma once

#include "base/text.h"
#include "num/dot.h"

/* Computes as dot_product does, and appends the table. The products are numbered from `first`. */
uint32_t dot_explain(struct text *text, const struct mma_arithmetic *arithmetic,
                     const struct dot_operands *operands, size_t first);
