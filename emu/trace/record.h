/* Writes what one cluster does as a trace that replays to the same results and findings. */
#pragma once

#include "machine/machine.h"
#include "machine/options.h"

struct recorder;

/* Starts to observe a cluster that has not run yet. `title` becomes a comment. NULL when out of memory. */
struct recorder *recorder_attach(struct cluster *cluster, const char *title);

/* Makes it give up, and write nothing, if the trace would have more statements than this. */
void recorder_limit(struct recorder *recorder, size_t statements);

/* Writes the file whole and frees the recorder. Call it before the cluster is destroyed, however it stopped.
 * `found` is what the cluster's run came to, with those options. */
tcemu_status recorder_finish(struct recorder *recorder, const char *path, const struct findings *found,
                             const struct run_options *options, struct findings *findings);
