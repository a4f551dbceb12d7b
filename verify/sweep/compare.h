/* The emulator's half of a sweep. */
#pragma once

#include "verify/sweep/agenda.h"

struct tally {
    uint64_t forms, cases, outputs;
    uint64_t different; /* cases */
    uint64_t unjudged;  /* cases that the GPU or the emulator could not run */
};

/* Runs the measured entries in the emulator. `tallies` has a row for each of the selection's parts. The first
 * `max_reports` bad cases of each part become findings. */
tcemu_status compare_with_emulator(const struct agenda *agenda, const struct selection *selection,
                                   unsigned threads, uint64_t max_reports, struct tally *tallies,
                                   struct findings *findings);
