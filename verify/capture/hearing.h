/* One captured launch before its two witnesses. */
#pragma once

#include "verify/capture/leeway.h"
#include "verify/compare/sample.h"

/* It must not be moved. */
struct hearing {
    const struct capture *capture;
    const char *kernel; /* its name, for people */
    struct rerun rerun; /* after the first launch it has no checker, and is free for experiments */
    struct writes writes;
    struct fusable fusable;
    tcemu_status stopped; /* why nothing was compared, or TCEMU_OK */
    tcemu_status verdict; /* of the emulator's findings alone */
    bool has_error;       /* among those */
    struct arena names;
    struct sample sample;
    VEC(struct view) views; /* of the buffers that either side wrote */
};

/* Runs the emulator and compares. `type` may be TYPE_NONE. The findings of the capture and of the emulator go
 * to the command's; mismatches are left to the caller. Close the hearing afterwards. */
void hearing_open(struct hearing *self, const struct capture *capture, enum type type, struct cli *cli);
void hearing_close(struct hearing *self);

/* Of one output, or with none of the launch as a whole. */
tcemu_status hearing_status(const struct hearing *self, const struct view *view);
