/* The zero-column mask descriptor of tcgen05.mma.ws: which columns of B read as zero, and where B starts. */
#pragma once

#include "desc/field.h"

extern const struct format zero_columns_format;

unsigned zero_columns_shift(uint64_t descriptor);

/* N is cut into 128 / M parts, each with a mask of its own; `column` counts within one. */
bool zero_columns_mask(uint64_t descriptor, unsigned part, unsigned column);

/* False if an MMA with that M does not take it. `problem` then gets the field and its legal values. */
bool zero_columns_are_legal(uint64_t descriptor, unsigned m, struct text *problem);
