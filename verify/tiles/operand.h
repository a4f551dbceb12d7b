/* A or B of a product: as the oracle reads it, and as a kernel does. */
#pragma once

#include "base/text.h"
#include "verify/tiles/matrix.h"

/* K runs along the rows. */
struct operand {
    struct matrix values;
    struct matrix scales; /* one for each block of a row; they have no type if there are none */
    size_t batch;
};

/* Gives the values, which exist already, their scales. False when out of memory. */
bool operand_draw_scales(struct operand *operand, const struct element_type *type,
                         const struct pattern *pattern, struct random *random);
void operand_free(struct operand *operand);

/* Creates the values times their scales, which f32 holds exactly. False when out of memory. */
bool operand_apply_scales(struct matrix *scaled, const struct operand *operand);

/* The values as they lie in device memory, and then the scales. */
struct operand_image {
    struct text bytes;
    size_t leading;
};

/* False when out of memory. Free the bytes either way. */
bool operand_lay_out(struct operand_image *image, const struct operand *operand, bool transposed);
