/* A replay that is steered and questioned by commands. docs/debugging.md describes them. */
#pragma once

#include <signal.h>

#include "base/text.h"
#include "machine/options.h"
#include "trace/trace.h"

struct debugger_setup {
    struct trace *trace; /* which `set` changes */
    const struct run_options *options;
    struct findings *complaints; /* about commands, not about the trace */
    bool in_colour;
    const volatile sig_atomic_t *interrupted;
};

struct debugger;

/* It stands before the first statement. NULL after a complaint. */
struct debugger *debugger_open(const struct debugger_setup *setup);
void debugger_close(struct debugger *debugger);

struct answer {
    struct text text;
    bool repeats; /* an empty line should give the command again */
    bool quits;
};

/* Anything but TCEMU_OK comes with a complaint. */
tcemu_status debugger_execute(struct debugger *debugger, const char *line, struct answer *answer);

/* Adds what the replay has found so far, and returns its status. */
tcemu_status debugger_findings(const struct debugger *debugger, struct findings *findings);

/* The commands, then the trace's names, for completion. NULL after the last. */
const char *debugger_word(const struct debugger *debugger, size_t index);
