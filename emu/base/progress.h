/* Progress on standard error, if that is a terminal and this is its foreground job. It is for the programs
 * and the CUDA stand-ins; the library itself never prints. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A bar over cases. `doing` is printable ASCII. */
void progress_show(size_t done, size_t failed, size_t total, const char *doing);

/* Call this before printing anything else. */
void progress_erase(void);

/* A `keeps_going` for run_options. Once a launch or replay has taken a while, it shows how far that has got
 * after the cursor, be that in a bar or in a line of the program's. False after an interrupt. */
bool progress_tick(const char *subject, uint64_t done, uint64_t total);

/* Call this when that launch or replay is over. */
void progress_end(void);
