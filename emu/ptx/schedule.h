/* Runs the warps of one cluster in turn, and notices when they can no longer get anywhere. */
#pragma once

#include <stdatomic.h>

#include "base/parallel.h"
#include "ptx/warp.h"

enum run_state {
    RUN_FINISHED,
    RUN_FAULTED, /* with a finding in the cluster */
    RUN_POLLING, /* it keeps reading global memory, so other clusters should have a turn */
    RUN_STUCK,   /* only a change to global memory can get it going again */
    RUN_CANCELLED,
};

/* NULL or false when out of memory. Observers attach between the two. */
struct cluster_run *cluster_run_create(const struct grid *grid, uint64_t index);
bool cluster_run_start(struct cluster_run *run);
void cluster_run_destroy(struct cluster_run *run);

/* Gives up once *cancel_above is less than the cluster's index. */
enum run_state cluster_run_resume(struct cluster_run *run, const _Atomic uint64_t *cancel_above,
                                  struct parallel_worker *worker);

/* Roughly, of the host's memory. */
size_t cluster_run_bytes(const struct cluster_run *run);

/* Stops a warp for long enough that the others show what they would do without it. */
void cluster_run_hold(struct ptx_warp *warp);

/* Tells a cluster that was set aside that global memory may have changed. */
void cluster_run_wake(struct cluster_run *run);

/* How many instructions waits may take, in all, with nothing else happening. */
uint64_t patience(const struct run_options *options);

tcemu_status cluster_run_report_deadlock(struct cluster_run *run);

/* How many clusters the grid has along each axis, and where one of them, or a block within one, lies. */
tcemu_dim grid_clusters(const struct grid *grid);
tcemu_dim position_in(tcemu_dim extent, uint64_t index);
tcemu_dim first_block_of(const struct grid *grid, uint64_t cluster);

static inline uint64_t volume(tcemu_dim extent)
{
    return (uint64_t)extent.x * extent.y * extent.z;
}
