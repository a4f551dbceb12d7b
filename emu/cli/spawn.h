/* Running a user's program as a shell would. */
#pragma once

#include "base/finding.h"

/* Runs `argv` to its end, passing on the signals that are sent to this process. Returns false after a finding
 * if it cannot be started. Otherwise `exit_status` is the program's own, or 128 and the signal that killed
 * it. */
bool spawn_and_wait(char *const *argv, int *exit_status, struct findings *findings);
