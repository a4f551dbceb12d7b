/* From the catalogue program's timings to a table of speeds and ratios. */
#pragma once

#include "verify/tiles/catalogue.h"

/* Prints the cases that `lines` has timings for; those of one kernel must be adjacent. Fails if a line makes
 * no sense, or if a kernel and its baseline disagree. `printed` gets their number. */
tcemu_status print_figures(const struct timing_case *cases, size_t count, char *lines, size_t *printed,
                           struct findings *findings);
