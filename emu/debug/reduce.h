/* Cuts a trace down while it keeps a finding, by Zeller and Hildebrandt's delta debugging. */
#pragma once

#include "base/text.h"
#include "machine/options.h"
#include "trace/trace.h"

struct reduction_result {
    struct text text;
    size_t statements_before, statements_after, replays;
    char id[64]; /* of the finding */
};

/* `id` chooses the finding; NULL takes the first error, or else the first warning. */
tcemu_status reduce_trace(const struct trace *trace, const char *id, const struct run_options *options,
                          struct reduction_result *result, struct findings *findings);
