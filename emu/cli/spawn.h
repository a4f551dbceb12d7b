/* Running a user's program as a shell would. */
#pragma once

#include <sys/types.h>

#include "base/finding.h"

/* Runs `argv` to its end, passing on the signals that are sent to this process. Returns false after a finding
 * if it cannot be started. Otherwise `exit_status` is the program's own, or 128 and the signal that killed
 * it. */
bool spawn_and_wait(char *const *argv, int *exit_status, struct findings *findings);

struct children {
    VEC(pid_t) ids;
};

/* Before that: makes this process the parent of whatever the program leaves running, and lists the children
 * that it has already, such as the tee of a shell's `> >(tee log)`. */
void adopt_orphans(struct children *earlier);

/* Whether any other child still runs. */
bool has_orphans(const struct children *earlier);

/* After it: sleeps for a moment. False if a signal to stop has come. */
bool pause_for_children(long milliseconds);
