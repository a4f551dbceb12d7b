/* The first operation in which two traces differ. Each warp is compared with itself, so the order in which
 * warps took turns does not count. */
#pragma once

#include "base/text.h"
#include "machine/options.h"
#include "trace/trace.h"

/* Appends the verdict. TCEMU_FAULT, with no finding, if they differ. Of the options, it heeds only
 * `keeps_going`. */
tcemu_status diff_traces(const struct trace *first, const struct trace *second,
                         const struct run_options *options, struct text *text, struct findings *findings);
