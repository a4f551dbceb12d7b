/* Finds the first tcgen05.mma at which a device parts from the emulator. The thread that issues one cannot
 * look at its accumulator, so the trace is run again with only some of its MMAs, and the range is halved each
 * time. */
#pragma once

#include "verify/replay/compare.h"

/* For a comparison with `each_mma` that has just found a difference. Its finding gives way to one at the MMA.
 */
void find_first_addition(const struct comparison *whole, struct device *device);
