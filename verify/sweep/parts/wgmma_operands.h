/* Random descriptors and data for one wgmma. */
#pragma once

#include "desc/wgmma_form.h"
#include "verify/sweep/values.h"

/* A tidy descriptor is one that a careful kernel would build. A wild one has any start, strides and base
 * offset that keep the operand in its region. */
enum descriptor_style { TIDY, WILD, DESCRIPTOR_STYLES };

struct operand_shape {
    unsigned rows, most_rows; /* M or N, and the largest that any form has */
    unsigned k_bytes;         /* of each row */
    bool mn_major;
    uint32_t region, region_bytes; /* where in shared memory it must stay; multiples of 1024 */
};

uint64_t draw_descriptor(struct random *random, const struct operand_shape *operand,
                         enum descriptor_style style);

/* The values of one case, chosen together so that their products and sums land somewhere telling. */
struct wgmma_data {
    const char *aim;
    struct spread a, b, d;
    bool extreme; /* integers: operands at their limits, and accumulators about to overflow */
};

struct wgmma_data draw_wgmma_data(struct random *random, const struct mma_arithmetic *arithmetic);

void fill_wgmma_operand(struct random *random, uint8_t *to, size_t size, enum type type,
                        const struct spread *spread, bool extreme);

/* Eight of the nibbles that the ISA defines for the type. */
uint32_t draw_metadata(struct random *random, enum type type);
