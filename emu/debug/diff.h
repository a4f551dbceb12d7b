/* The first operation in which two traces differ. Each warp is compared with itself, so the order in which
 * warps took turns does not count. */
#pragma once

#include "base/text.h"
#include "trace/trace.h"

/* Appends the verdict. TCEMU_FAULT, with no finding, if they differ. */
tcemu_status diff_traces(const struct trace *first, const struct trace *second, struct text *text,
                         struct findings *findings);
