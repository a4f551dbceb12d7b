/* A loop spread over threads, whose iterations can wait for all earlier ones to finish. */
#pragma once

#include <stddef.h>

struct parallel_worker;

typedef void parallel_body(void *user, size_t index, struct parallel_worker *worker);

/* The processors that this process may use. */
unsigned parallel_processors(void);

/* Calls `body` for each index below `count`, starting them in order. Uses fewer threads, down to the
 * caller's own, if no more can be had. */
void parallel_for(unsigned threads, size_t count, parallel_body *body, void *user);

/* Returns once every iteration before `index` has finished. */
void parallel_wait_turn(struct parallel_worker *worker, size_t index);

/* Lets the last so many iterations, if they are fewer than the threads, start before a thread is free. They
 * get threads of their own, and take turns with those under way: no more run at once than before, but all end
 * together, where a last few would leave processors idle. */
void parallel_allow_extra(struct parallel_worker *worker, size_t iterations);

/* Where those turns are taken. A long iteration calls this often. */
void parallel_share(struct parallel_worker *worker);
