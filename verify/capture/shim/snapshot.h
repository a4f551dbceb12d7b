/* The memory that a kernel can reach, as the driver has it. The GPU must be idle. */
#pragma once

#include "verify/capture/capture.h"
#include "verify/capture/shim/code.h"

struct snapshot {
    struct capture *capture;
    struct arena *bytes;
    struct findings *findings;
};

/* Adds a finding unless the result is success. */
tcemu_status check_call(CUresult result, const char *action, struct findings *findings);

/* Adds the module's variables to the capture, and every allocation that they or the parameters lead to. */
tcemu_status snapshot_take(const struct snapshot *self, const struct image *image,
                           const tcemu_module *module);

/* Reads the buffers again, for AFTER or AFTER_ANOTHER_RUN. `differs` says whether any is unlike it was at the
 * moment before. A moment that has bytes of its own keeps them. */
tcemu_status snapshot_update(const struct snapshot *self, enum moment moment, bool *differs);

/* Puts the bytes of a moment back. Unless `everywhere`, only in the buffers that the first run changed. */
tcemu_status snapshot_restore(const struct snapshot *self, enum moment moment, bool everywhere);
