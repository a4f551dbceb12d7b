/* A recording leaves out the polls that failed, and what an atomic returned. So on a device its atomics and
 * strong accesses take turns, in the order of the replay, and flags then order what they did in the run. */
#pragma once

#include "base/map.h"
#include "trace/replay.h"

/* A zeroed one has none. */
struct turns {
    struct observer observer;
    uint32_t lanes; /* that have had a turn */
    struct map turn_of;
    struct arena arena;
    bool out_of_memory;
};

bool takes_turn(const struct op *op);

/* Collects them from a replay that has not run yet. */
void turns_watch(struct turns *self, struct replay *replay);

/* How many lanes have their turns before a warp's at this step. */
uint32_t turns_before(const struct turns *self, const struct step *step, unsigned cta, unsigned warp);

void turns_free(struct turns *self);
