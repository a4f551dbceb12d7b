/* How kernels and traces are run. tcemu_set_option describes each option. */
#pragma once

#include <tcemu/launch.h>

#include "base/suppression.h"

struct run_options {
    bool check, pedantic, werror;
    struct suppressions suppressions;
    unsigned threads;
    uint64_t schedule;
    uint64_t max_steps;
    uint64_t sample;        /* only so many clusters of a launch run; 0 for all */
    char *record;           /* a path, or NULL */
    uint64_t record_launch; /* from 1; 0 for the default */
    tcemu_dim record_block;
    char *allowed_folder; /* or NULL */

    /* These stop a launch or replay from outside. Any thread may call the second, which may be NULL. */
    _Atomic bool interrupted;
    bool (*keeps_going)(const char *subject, uint64_t done, uint64_t total);
    bool timing, timeline, cold_l2;

    /* These are for launches, and have no option. */
    struct observer *observer; /* watches every cluster, from any thread, so its `next` is NULL */
    const struct multiplier *multiplier;
    const tcemu_dim *only_block; /* no other cluster than its own runs */
};

static inline bool is_interrupted(const struct run_options *options, const char *subject, uint64_t done,
                                  uint64_t total)
{
    return options->interrupted || (options->keeps_going && !options->keeps_going(subject, done, total));
}

/* It changes nothing, so any thread may ask. */
static inline bool is_suppressed(const struct run_options *options, const tcemu_finding *finding)
{
    return suppressions_match(&options->suppressions, finding);
}
