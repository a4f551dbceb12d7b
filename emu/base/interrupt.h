/* Ctrl-C, and SIGTERM, for the programs and the CUDA stand-ins; the library itself catches no signal. The
 * first asks the work to stop, so that its findings can be told. Another, a second or more later, ends the
 * process. */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "base/finding.h"

/* A signal that is ignored stays so. */
void interrupt_catch(void);

/* Gives the signals back to whoever had them, and raises the one that was caught, if any. */
void interrupt_release(void);

bool interrupt_is_caught(void);

/* For a signal that was blocked and waited for. Others than these two are passed over. */
void interrupt_note(int signal_number);

/* While `child` is not 0, it is sent the signals that were meant for this process alone. */
void interrupt_pass_to(pid_t child);

/* Adds the finding `interrupted`, unless there is one, and returns its status. */
tcemu_status interrupt_report(struct findings *findings);
