/* tcemu bench --calibrate */
#pragma once

#include "cli/command.h"

int calibrate(struct cli *cli);
