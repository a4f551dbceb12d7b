/* tcemu bench --cycles -- PROGRAM */
#pragma once

#include "cli/command.h"

int measure_cycles(struct cli *cli);
