/* Programmatic dependent launch: a kernel may start while those before it still run, and must keep off their
 * memory until it has passed griddepcontrol.wait.
 *
 * Kernels run one by one here, so each leaves a footprint for the next to be checked against. Whoever runs
 * the warps holds back those that wait, while the rest of their cluster goes on. What a cluster does until
 * then cannot be ordered after a wait, by any means, so the rule needs no clocks. */
#pragma once

#include "check/footprint.h"
#include "machine/options.h"

struct cluster;
struct cta;

enum { DEEPEST_OVERLAP = 4 };

struct running_kernel {
    uint64_t launch;
    const char *name;
    struct footprint footprint; /* its writes, and its reads after it has let the next kernel start */
    bool triggers;              /* it executes griddepcontrol.launch_dependents */
    bool outlasts_earlier;      /* it lets the next start only when the kernels before it have ended */
};

/* The kernels that may still be running, newest first. A zeroed one is empty. */
struct overlap {
    struct running_kernel kernels[DEEPEST_OVERLAP];
    size_t count;
};

/* Takes the footprint over. */
void overlap_add(struct overlap *overlap, struct running_kernel *kernel);
void overlap_clear(struct overlap *overlap);

/* One cluster's share of a launch. It checks against `earlier` if the options say so. NULL when out of
 * memory. */
struct overlap_watch *overlap_watch_attach(struct cluster *cluster, const struct overlap *earlier,
                                           const struct run_options *options);

/* The two forms of griddepcontrol. A wait returns whether the warp must be held back. */
void overlap_watch_trigger(struct overlap_watch *watch, const struct cta *cta);
bool overlap_watch_wait(struct overlap_watch *watch);

/* The earlier kernels have ended, and the warps that were held back go on. */
void overlap_watch_release(struct overlap_watch *watch);

/* Adds its finding to `to`, unless that has an error already. */
void overlap_watch_conclude(const struct overlap_watch *watch, struct findings *to);

/* Adds what the cluster did to its kernel's account, and frees the watch, which may be NULL. */
void overlap_watch_finish(struct overlap_watch *watch, struct running_kernel *kernel);
