/* How a command ends: its reports are written, and its findings shown and summed up. */
#pragma once

#include "cli/command.h"

/* Takes the command's exit status and returns the program's. */
int cli_finish(struct cli *cli, int status);
