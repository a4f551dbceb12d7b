#pragma once

#include "cli/command.h"

extern const struct command verify_command, bench_command, sweep_command, gpu_replay_command;
