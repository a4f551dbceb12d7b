/* The GPU's outputs as a text file, against which the emulator can be checked anywhere. docs/sweep.md gives
 * the format. */
#pragma once

#include "verify/sweep/agenda.h"

/* Saves every measured entry: its digest, and with `raw` its outputs too. */
tcemu_status record_write(const struct agenda *agenda, const char *path, bool raw, struct findings *findings);

/* Sets the agenda's seed and device and adds an entry for each case in the file. */
tcemu_status record_read(struct agenda *agenda, const char *path, struct findings *findings);
