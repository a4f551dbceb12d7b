/* Findings go to standard error as they happen, and with the launches to the journal that `tcemu run` reads.
 */
#pragma once

#include <tcemu.h>

/* False when out of memory. */
bool journal_open(void);

/* Publishes the emulator's report and empties it. */
void journal_publish(tcemu_context *emulator);
