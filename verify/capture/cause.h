/* Why the GPU and the emulator differ in a tile, and which witness is the odd one out. */
#pragma once

#include "verify/capture/hearing.h"
#include "verify/capture/k_search.h"
#include "verify/capture/recapture.h"
#include "verify/capture/trace_test.h"

enum culprit { CULPRIT_UNKNOWN, CULPRIT_KERNEL, CULPRIT_EMULATOR, CULPRIT_ASSEMBLER_AND_HARDWARE, CULPRITS };

extern const char *const culprit_names[CULPRITS];

struct cause {
    bool emulator_varies; /* in this tile, under another schedule */
    struct k_fault k_fault;
    struct trace_test trace_test;
    enum culprit odd_one_out;
    const char *reason;
};

/* For the first differing tile of one of the outputs. `trace_test` is set up, and the rest is zero. Free it
 * afterwards. */
void cause_find(struct cause *self, struct hearing *hearing, const struct view *view, enum oracle_vote vote);
void cause_free(struct cause *self);
