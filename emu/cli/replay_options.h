/* The options of `tcemu replay`, which tcemu-verify reads again when --gpu hands the command to it. */
#pragma once

#include "cli/command.h"

enum {
    REPLAY_SHARED_OPTIONS = OPTION_ARCH | OPTION_ALLOW_FILES | OPTIONS_GRID | OPTION_JSON | OPTION_HTML |
                            OPTIONS_EXECUTION | OPTION_SARIF | OPTION_RECORD | OPTIONS_TIMING
};

static const struct cli_option replay_options[] = {
    {"print", "NAME", "print a buffer, registers or TMEM as the replay leaves them"},
    {"step", NULL, "debug the trace at a prompt, or by commands on standard input"},
    {"command", "COMMAND", "run a command of that prompt; may be repeated"},
    {"gpu", NULL, "run the trace on the GPU too, and compare registers and memory"},
    {"each-mma", NULL, "with --gpu: name the first K step and MMA that differ"},
    {"write-expect", NULL, "with --gpu: write the GPU's results into the trace as expect lines"},
    {"ptx", "FILE", "with --gpu: save the kernel that the trace becomes"},
    {0},
};
