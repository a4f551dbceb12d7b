/* One launch on a GPU: all that the emulator needs to run it again, and what it left. docs/capture.md defines
 * the file. */
#pragma once

#include <jansson.h>
#include <tcemu/launch.h>

#include "base/arch.h"
#include "base/finding.h"
#include "base/text.h"

#define CAPTURE_SUFFIX ".capture"

enum outcome {
    OUTCOME_NOT_CAPTURED, /* the findings say why; only `number`, `kernel` and `gpu` are set besides */
    OUTCOME_STARTED,      /* the program ended before the kernel did */
    OUTCOME_FAILED,       /* the findings have the GPU's error */
    OUTCOME_FINISHED,
    OUTCOMES
};

enum moment {
    BEFORE,
    AFTER,
    AFTER_ANOTHER_RUN, /* the first that did not leave the same bytes */
    MOMENTS
};

/* An allocation that the kernel can reach, or a variable of its module. */
struct captured_buffer {
    uint64_t address, size;
    const char *variable;          /* its name, or NULL */
    const uint8_t *bytes[MOMENTS]; /* the same pointer as at the moment before, if nothing changed */
};

/* A zeroed one is empty. */
struct capture {
    uint64_t number; /* among the program's launches, from 1 */
    const char *kernel, *gpu;
    enum outcome outcome;
    json_t *findings; /* as in a report; or NULL */

    enum arch arch;
    unsigned sms;
    const char *origin, *ptx; /* the first names the second in findings */
    tcemu_launch_config config;
    const uint8_t *parameters; /* at the offsets that the PTX gives them */
    size_t parameter_bytes;
    VEC(struct captured_buffer) buffers;
    unsigned runs, differing_runs; /* the GPU ran the launch this often, from the same memory */

    /* What the pointers of a capture that was read point into. */
    struct text contents;
    json_t *header;
};

/* Appends the path of a launch's capture. */
void capture_put_path(struct text *path, const char *folder, uint64_t number);

/* Writes the file whole or not at all. */
tcemu_status capture_write(const struct capture *capture, const char *path, struct findings *findings);

/* Free the capture whatever the status. */
tcemu_status capture_read(struct capture *capture, const char *path, struct findings *findings);
void capture_free(struct capture *capture);
