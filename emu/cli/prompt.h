/* tcemu replay --step and --command. */
#pragma once

#include "cli/command.h"

/* Returns the exit status. */
int debug_at_prompt(struct cli *cli);
