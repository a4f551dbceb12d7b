/* The emulator's half of a sweep. */
#pragma once

#include "verify/sweep/summary.h"

struct comparison_options {
    uint64_t threads;
    uint64_t max_reports;   /* bad cases of each part that become findings */
    const char *ptx_folder; /* where each batch's module is saved, or NULL */
};

/* Runs in the emulator every case that the GPU ran, or in a rehearsal all of them, and adds to a zeroed
 * summary. */
tcemu_status compare_with_emulator(const struct agenda *agenda, const struct selection *selection,
                                   const struct comparison_options *options, struct summary *summary,
                                   struct findings *findings);
