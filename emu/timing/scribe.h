/* The observer that writes down a cluster's script. */
#pragma once

#include <pthread.h>

#include "base/map.h"
#include "timing/action.h"

/* The stretches of one launch. Any thread may add to them. */
struct repertoire {
    const struct profile *profile;
    pthread_mutex_t lock;
    struct map stretches;
    struct arena arena;
};

/* NULL when out of memory. */
struct scribe *scribe_attach(struct cluster *cluster, struct repertoire *repertoire);

/* Before a warp executes an instruction. `lanes` are those of `present` whose guard holds. A trace has no
 * instructions but its operations. */
void scribe_step(struct scribe *self, const struct warp *warp, const struct instruction *instruction,
                 uint32_t lanes, uint32_t present);

/* For a load of a parameter or a constant that is no operation. */
void scribe_use_constant(struct scribe *self, const struct warp *warp, const struct place *place,
                         uint64_t address);

/* Frees the scribe, which may be NULL, and hands its script over. NULL if memory ran out. */
struct script *scribe_finish(struct scribe *self);
