/* A target hands any bytes to one parser, and runs what that accepts. docs/limits.md says how they are used.
 */
#pragma once

#include "api/context.h"
#include "base/text.h"

/* No NUL follows the bytes, so that a sanitizer sees a parser which counts on one. */
struct input {
    const char *bytes;
    size_t size;
};

typedef tcemu_status target_fn(tcemu_context *context, struct input input);

target_fn try_ptx, try_trace, try_npy, try_image, try_capture, try_synclog, try_report, try_sweep,
    try_settings, try_profile;

/* NULL, after listing them, if there is none of that name. */
target_fn *find_target(const char *name);

/* Runs a target in a new context, and checks what holds for every input. Appends the findings to `shown`. */
tcemu_status try_input(target_fn *target, struct input input, struct text *shown);

/* Aborts, saying what did not hold and what had been found. */
void require_that(const tcemu_context *context, bool holds, const char *property);

/* Launches with the option `record`, or replays with it, leave this file. It must be a trace. */
void start_recording(tcemu_context *context);
void check_recording(void);

/* A file in a folder that goes with the process. Its path lasts until the next call. */
const char *scratch_folder(void);
const char *scratch_file(const char *name, struct input contents);

/* For work that takes far longer than the rest: it is done for some inputs, always the same ones. */
static inline bool one_in(unsigned count, struct input input)
{
    return input.size % count == 0;
}

/* A copy with a NUL after it. */
struct text input_text(struct input input);
