/* The other programs and libraries that come with tcemu, wherever it was built, installed or moved to. */
#pragma once

#include "cli/command.h"

/* These return an absolute path for the caller to free(), or NULL after a finding. */
char *companion_program(const char *name, struct findings *findings);
char *companion_library(const char *name, struct findings *findings);

/* Replaces this process by tcemu-verify, with the same command line. Returns only if that fails. */
int hand_over_to_verify(struct cli *cli);
