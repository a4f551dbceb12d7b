/* How far a result may move where PTX leaves the rounding open. ptxas may fuse a multiplication into an
 * addition if neither names a rounding, and the GPU may take atomics in any order. */
#pragma once

#include "verify/capture/view.h"

struct fusable {
    VEC(struct insn *) products;
};

/* The kernel must not have run yet: until then, each of its registers has a row of its own. False when out of
 * memory. */
bool fusable_find(struct fusable *self, const struct kernel *kernel);

static inline bool has_leeway(const struct fusable *fusable, const struct writes *writes)
{
    return fusable->products.count || writes->shared_sum || writes->read_sum;
}

/* Runs the launch a few more times, and sets each floating-point output's leeway from what moves. Each such
 * product is one place off, and so is each global sum that is read again; shared sums get other schedules.
 * False when out of memory. */
bool leeway_measure(const struct fusable *fusable, const struct writes *writes, struct rerun *rerun,
                    struct view *views, size_t count);
