/* A loop spread over threads, whose iterations can wait for all earlier ones to finish. */
#pragma once

#include <stddef.h>

struct parallel;

typedef void parallel_body(void *user, size_t index, struct parallel *worker);

/* The processors that this process may use. */
unsigned parallel_processors(void);

/* Calls `body` for each index below `count`, starting them in order. Uses fewer threads, down to the
 * caller's own, if no more can be had. */
void parallel_for(unsigned threads, size_t count, parallel_body *body, void *user);

/* Returns once every iteration before `index` has finished. */
void parallel_wait_turn(struct parallel *worker, size_t index);

/* A long iteration calls this often. Once fewer are left to start than there are threads, and no more than
 * `most_extra`, they all start, and take turns here with those under way. So they end together, where a last
 * few would leave processors idle. */
void parallel_share(struct parallel *worker, size_t most_extra);
