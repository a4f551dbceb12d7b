/* Calls the handler of a scalar instruction directly, on rows of registers. */
#pragma once

#include "tests/support/suite.h"
#include "verify/scalar/catalogue.h"

enum { MOST_OPERANDS = 2 + SCALAR_MAX_SOURCES };

/* One instruction. Its result is register 0, and its sources are those from `first_source` on. */
struct bench {
    struct spelling spelling;
    struct operand operands[MOST_OPERANDS], vector[4];
    struct insn insn;
    struct row registers[MOST_OPERANDS], carry;
    struct exec exec;
    unsigned first_source;
};

/* `source_count` only matters where the last source is optional. */
void bench_set_up(struct bench *bench, const char *spelling, unsigned source_count);

/* These run it in lane 0. The second keeps the carry for the next instruction. */
uint64_t bench_apply(struct bench *bench, const uint64_t *sources, unsigned count);
uint64_t bench_run(const char *spelling, const uint64_t *sources, unsigned count, bool *carry);

/* Both the arguments `sources` and `count`. */
#define SOURCES(...) (const uint64_t[]){__VA_ARGS__}, ARRAY_SIZE(((const uint64_t[]){__VA_ARGS__}))
