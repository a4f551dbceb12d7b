/* A captured launch in the emulator, at the GPU's addresses. */
#pragma once

#include "cli/command.h"
#include "ptx/module.h"
#include "verify/capture/capture.h"

struct rerun {
    const struct capture *capture;
    tcemu_context *context; /* has the findings, and the options that the next launch obeys */
    const struct kernel *kernel;
    void **arguments;
    struct rerun_buffer {
        uint8_t *bytes;
        uint64_t own_address; /* a variable has one in the emulator besides the GPU's */
    } * buffers;              /* one for each of the capture's */
    struct arena arena;
};

/* Takes the emulator's options from the command line. Close it even if this fails. */
tcemu_status rerun_open(struct rerun *self, const struct capture *capture, const struct cli *cli);
void rerun_close(struct rerun *self);

/* Each launch starts from the memory that the GPU had. TCEMU_OK if the kernel ran to its end, even if the
 * checker objected. */
tcemu_status rerun_launch(struct rerun *self);

/* The index of the buffer that holds an address, and the offset in it. False if there is none. */
bool rerun_locate(const struct rerun *self, uint64_t address, size_t *index, uint64_t *offset);
