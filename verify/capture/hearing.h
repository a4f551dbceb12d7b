/* One captured launch before its two witnesses. */
#pragma once

#include "verify/capture/difference.h"
#include "verify/capture/leeway.h"

/* It must not be moved. */
struct hearing {
    const struct capture *capture;
    struct rerun rerun; /* after the first launch it has no checker, and is free for experiments */
    struct writes writes;
    struct fusable fusable;
    tcemu_status stopped;           /* why nothing was compared, or TCEMU_OK */
    tcemu_status verdict;           /* of the emulator's findings alone */
    bool has_error;                 /* among those */
    VEC(struct output) outputs;     /* the buffers that either side wrote */
    struct difference *differences; /* one for each of those */
};

/* Runs the emulator and compares. `type` may be TYPE_NONE. The findings of the capture and of the emulator go
 * to the command's; mismatches are left to the caller. Close the hearing afterwards. */
void hearing_open(struct hearing *self, const struct capture *capture, enum type type, struct cli *cli);
void hearing_close(struct hearing *self);

static inline const char *hearing_kernel(const struct hearing *self)
{
    return self->rerun.kernel ? self->rerun.kernel->shown_name : self->capture->kernel;
}

/* Of one output, or with none of the launch as a whole. */
tcemu_status hearing_status(const struct hearing *self, const struct difference *difference);
