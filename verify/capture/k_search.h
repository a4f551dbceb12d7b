/* Looks for the K step behind a differing tile, from the GPU's output alone.
 *
 * Whatever spoils a step, its share is missing from the sum. So the GPU's error correlates with the error
 * that the emulator makes when it leaves that step out, and with no other's. That holds through any epilogue
 * that treats each element smoothly. Likely faults are then tried on the step, to see if one gives the GPU's
 * very bits. */
#pragma once

#include "verify/capture/experiment.h"
#include "verify/capture/view.h"

struct k_fault {
    const char *id; /* for JSON; NULL if no step was found */
    bool is_exact;  /* done on purpose, it makes the emulator agree with the GPU in the whole tile */
    struct k_position position;
    const struct place *place; /* of the first MMA that it spoils */
    struct text words;
};

/* In the view's first differing tile. The experiment has begun, and gave the emulator's own values there. */
void k_search(struct k_fault *fault, struct experiment *experiment, const struct view *view);
