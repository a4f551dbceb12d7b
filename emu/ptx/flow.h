/* The control-flow graph of a function. */
#pragma once

#include "ptx/module.h"

struct block {
    uint32_t first, end; /* instruction indices */
    uint32_t *successors;
    uint32_t successor_count;
};

struct flow {
    struct arena arena; /* also for the analyses' own working memory */
    struct block *blocks;
    uint32_t block_count;
};

/* Fills in each instruction's `timed`, while its registers are not yet rows. False when out of memory. */
bool write_recipes(struct function *function, struct flow *flow);

/* False when out of memory. */
bool allocate_registers(struct function *function, struct flow *flow, struct arena *arena);

/* Fills in each instruction's `uses`, once its registers are rows. False when out of memory. */
bool list_register_uses(struct function *function, struct arena *arena);

/* Sets each instruction's `accumulator` and `settles`, likewise. */
bool find_accumulators(struct function *function, struct flow *flow);
