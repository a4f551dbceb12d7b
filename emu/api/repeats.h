/* Launches that repeat an earlier one, as those of a benchmark's loop do. The emulator is deterministic, so a
 * repeat that finds its memory as the earlier one did need not run: its result is known. */
#pragma once

#include "base/map.h"
#include "machine/global.h"

struct kernel;
struct launch;

/* A zeroed one is empty. */
struct repeats {
    struct map by_key;
    VEC(struct repeat *) list;
};

/* The record of launches with this kernel, shape, arguments and `primary` kernel, which may be NULL. NULL
 * when out of memory. */
struct repeat *repeats_find(struct repeats *repeats, const struct launch *launch,
                            const struct kernel *primary);
void repeats_free(struct repeats *repeats);

/* True the first time that it is called for a record. */
bool repeat_take_first(struct repeat *repeat);

/* If the result is known, puts it in memory. */
bool repeat_recall(struct repeat *repeat, struct global_memory *global);

/* Runs the launch, and learns what it does. */
tcemu_status repeat_run(struct repeat *repeat, struct launch launch);
