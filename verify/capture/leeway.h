/* How far a result may move where PTX leaves the rounding open. ptxas may fuse a multiplication into an
 * addition if neither names a rounding, and the GPU may take shared atomics in any order. */
#pragma once

#include "verify/capture/view.h"

struct fusable {
    VEC(struct insn *) products;
};

/* The kernel must not have run yet: until then, each of its registers has a row of its own. False when out of
 * memory. */
bool fusable_find(struct fusable *self, const struct kernel *kernel);

/* Runs the launch a few more times with each such product one place off, and with `reorders` under other
 * schedules, and sets each floating-point output's leeway from what moves. False when out of memory. */
bool leeway_measure(const struct fusable *fusable, bool reorders, struct rerun *rerun, struct view *views,
                    size_t count);
