/* Cuts a trace down while it keeps a finding, by Zeller and Hildebrandt's delta debugging. */
#pragma once

#include "base/text.h"
#include "machine/options.h"
#include "trace/trace.h"

struct reduction_result {
    struct text text;
    size_t statements_before, statements_after, replays;
    char id[64];        /* of the finding */
    bool is_unfinished; /* it was interrupted, and this is the smallest trace so far */
};

struct reduction_request {
    const char *id; /* of the finding to keep; NULL for the first error, or else the first warning */
    const struct run_options *options;
    /* Asked before each cut is tried, with how many statements have gone. */
    bool (*keeps_cutting)(const char *subject, uint64_t cut, uint64_t total);
};

tcemu_status reduce_trace(const struct trace *trace, const struct reduction_request *request,
                          struct reduction_result *result, struct findings *findings);
