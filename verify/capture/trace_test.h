/* Records one block's cluster, and has `tcemu replay --gpu --each-mma` compare it with the GPU's. That is a
 * process of its own, so that it goes through --gpu-runner. */
#pragma once

#include "verify/capture/experiment.h"

enum trace_outcome { TRACE_UNTRIED, TRACE_NOT_REPLAYED, TRACE_AGREES, TRACE_DIFFERS };

struct trace_test {
    const struct cli *cli;
    const char *folder; /* for the trace */

    enum trace_outcome outcome;
    struct text path;
    tcemu_context *replay; /* has its findings; may be NULL */
};

/* The first two members are set, and the rest are zero. */
void trace_test_run(struct trace_test *self, struct experiment *experiment);
void trace_test_free(struct trace_test *self);

/* Where the sides part, or why there was no replay. NULL if there is nothing to say. */
const tcemu_finding *trace_test_error(const struct trace_test *self);
