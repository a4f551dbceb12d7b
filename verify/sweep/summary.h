/* The counts with which a sweep ends. */
#pragma once

#include "verify/sweep/agenda.h"

struct tally {
    uint64_t forms, cases, outputs;
    uint64_t assumed; /* cases in which the emulator did what no source establishes */
    uint64_t different, different_assumed;
    uint64_t unjudged; /* one side could not run them */
};

struct assumption {
    const char *text;
    uint64_t cases, different;
};

struct summary {
    struct tally parts[PART_COUNT], total; /* in the order of the selection */
    VEC(struct assumption) assumptions;
    struct arena arena;
};

void summary_print(const struct summary *summary, const struct agenda *agenda,
                   const struct selection *selection);
void summary_free(struct summary *summary);
