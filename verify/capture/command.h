/* tcemu verify -- PROGRAM, and tcemu verify --load. */
#pragma once

#include "cli/command.h"

/* clang-format off */
#define CAPTURE_OPTIONS                                                                        \
    {"save", "FOLDER", "with a program: keep its captures"},                                   \
    {"load", "PATH", "check a saved capture, or a folder of them; needs no GPU"},              \
    {"kernel", "TEXT", "with a program: only the kernels whose names have this in them"},      \
    {"launches", "N[-[M]]", "with a program: only these launches, counted from 1"},            \
    {"skip-no-ptx", NULL, "with a program: pass over closed kernels, such as cuBLAS's"}, \
    {"runs", "N", "with a program: how often the GPU runs each launch (default: 3)"},          \
    {"ptx", "FILE", "with a program: the emulator takes the kernels that are in this file"},   \
    {"type", "TYPE", "with a program: of the elements that it writes (default: inferred)"}
/* clang-format on */

/* Whether the command line has a program, or an option that only goes with one. */
bool asks_for_captures(const struct cli *cli);

int verify_captures(struct cli *cli);
