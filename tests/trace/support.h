/* Shared by the suites of this folder. */
#pragma once

#include "api/context.h"
#include "base/file.h"
#include "tests/support/suite.h"

#define HEADER "tcemu-trace 1\n"

/* A trace after its replay. */
struct outcome {
    tcemu_context *context;
    tcemu_trace *trace; /* NULL if it did not parse */
    tcemu_status status;
    struct text findings; /* as the terminal shows them */
};

/* `option` and `value` may be NULL. */
struct outcome replay_text(const char *text, const char *option, const char *value);
void outcome_free(struct outcome *outcome);

/* `path` is relative to the top of the source tree. */
struct text read_source(const char *path);

/* Reads a file and removes it. */
struct text take_file(const char *path);

/* The traces that must run to their end. Hopper's, which have results from a GPU, come first; then the others
 * that multiply; then the others that a device can run. */
extern const char *const good_traces[];
enum { HOPPER_TRACES = 17, MMA_TRACES = 26, DEVICE_TRACES = 27, GOOD_TRACES = 28 };
