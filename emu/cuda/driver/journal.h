/* Findings go to standard error as they happen, and with the launches to the journal that `tcemu run` reads.
 */
#pragma once

#include <tcemu.h>

/* False when out of memory. */
bool journal_open(void);

/* The number of a launch among those of the program and its children, from 1; or 0 if there is no such count.
 */
uint64_t journal_count_launch(void);

/* Publishes the emulator's report and empties it. */
void journal_publish(tcemu_context *emulator);
