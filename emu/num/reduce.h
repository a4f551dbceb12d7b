/* What atom, red and the reducing copies compute for one element. */
#pragma once

#include <stdint.h>

#include "num/type.h"

enum reduction {
    REDUCE_NONE, /* the operand replaces the old value */
    REDUCE_ADD,
    REDUCE_MIN,
    REDUCE_MAX,
    REDUCE_INC,
    REDUCE_DEC,
    REDUCE_AND,
    REDUCE_OR,
    REDUCE_XOR,
    REDUCE_COUNT
};

/* As PTX spells them: "exch", "add" and so on. */
extern const char *const reduction_names[REDUCE_COUNT];

/* Returns the new value in memory. Packed types work on each half. `flush` sends f32 subnormals to zero. */
uint64_t reduce(enum reduction reduction, enum type type, bool flush, uint64_t old, uint64_t operand);

/* The same for global memory, whose adder passes an f64 NaN on without making it quiet. */
uint64_t reduce_in_l2(enum reduction reduction, enum type type, bool flush, uint64_t old, uint64_t operand);

/* Copies `count` f32, rounded as TMA does when it loads through a tf32 tensor map. */
void tma_round_to_tf32(uint8_t *restrict to, const uint8_t *restrict from, size_t count);
