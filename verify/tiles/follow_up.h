/* Looks for the cause of a trial in which the GPU and the emulator differ. */
#pragma once

#include "verify/tiles/trial.h"

/* Runs the GPU's side again and compares its captured launch, as for any program. Returns false, and does
 * nothing, unless the sides differ. */
bool follow_up_trial(const struct trial *trial, const struct catalogue *catalogue);
