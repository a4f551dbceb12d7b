/* tcemu bench --cycles -- PROGRAM */
#pragma once

#include "cli/command.h"

enum { DEFAULT_ROUNDS = 31 };

int measure_cycles(struct cli *cli);
