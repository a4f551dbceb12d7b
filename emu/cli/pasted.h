/* A descriptor or tensor map as it is pasted from source code, a debugger or a log. */
#pragma once

#include "cli/command.h"

/* Fills in *format if it is NULL. `bytes` has room for a tensor map. */
tcemu_status read_pasted(struct cli *cli, const char *text, const char **format, uint8_t *bytes);
