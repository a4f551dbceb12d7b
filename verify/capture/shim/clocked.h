/* For `tcemu bench --cycles`: a launch is repeated with a stopwatch in its kernel. */
#pragma once

#include "verify/capture/shim/snapshot.h"

/* The launch is the one that `snapshot` was taken for, and memory is as the repeats leave it. Returns its
 * entry in the JSON report, or NULL after a finding. */
json_t *clock_launch(const struct snapshot *snapshot, const tcemu_kernel *kernel, size_t rounds,
                     uint64_t most_seconds);

/* Writes that entry, which may be NULL, and the context's findings as a report of one launch. Frees it. */
void save_clocked(const struct capture *capture, const tcemu_kernel *kernel, json_t *entry,
                  tcemu_context *context);
