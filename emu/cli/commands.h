#pragma once

#include "cli/command.h"

extern const struct command run_command, replay_command, reduce_command, diff_command, synclog_command,
    report_command, layout_command, decode_command, encode_command, dot_command, explain_command,
    support_command;
