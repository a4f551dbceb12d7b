/* Child processes whose input and output are files in memory, so that nothing is left on disk. */
#pragma once

#include "base/finding.h"
#include "base/text.h"

struct part {
    const void *bytes;
    size_t size;
};

struct child {
    const char *const *argv;  /* ends with NULL */
    const struct part *input; /* standard input, in parts */
    size_t input_parts;
    bool captures_errors; /* otherwise they go to our own standard error */

    int exit_status; /* if no signal ended it */
    int signal;      /* or 0 */
    struct text output, errors;
    struct text report; /* what it wrote to CHILD_REPORT_PATH */
};

#define CHILD_REPORT_PATH "/dev/fd/9"

/* Fails only if the child could not be run. Free the child either way. */
tcemu_status child_run(struct child *child, struct findings *findings);
void child_free(struct child *child);
