/* Measures a kernel in cycles, by a copy of its PTX that reads the clock as each block starts and each warp
 * ends. The copy keeps no register for that in between. */
#pragma once

#include <jansson.h>

#include "base/text.h"
#include "machine/machine.h"

/* A kernel of the same module, with no parameters. It keeps the GPU busy while launches are queued. */
#define HOLD_KERNEL "tcemu_hold"

/* A multiprocessor's own cycles, and the time that all share. Zeros where none was taken. */
struct reading {
    uint64_t cycle, nanosecond;
};

/* The copy takes one more parameter: the address of one of these for each block. */
struct block_readings {
    _Alignas(16) uint64_t sm;
    _Alignas(16) struct reading start;
    struct reading ends[MAX_CTA_WARPS];
};

/* Appends a module with that copy, and with no other kernel of `ptx`. False if it has no such kernel. */
bool stopwatch_insert(struct text *out, const char *ptx, const char *kernel);

/* Medians over launches that ran back to back, as members of a launch in the JSON report. The first launch
 * only warms the caches, and the last only marks the end. NULL when out of memory. */
json_t *stopwatch_read(const struct block_readings *readings, size_t blocks, size_t launches);
