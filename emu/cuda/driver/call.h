/* The emulated device, and the frame around each call of the driver API. */
#pragma once

#include <tcemu.h>

#include "base/finding.h"
#include "base/text.h"
#include "cuda/services.h"

/* One for the process. Only a thread that is inside a call may touch it. */
extern struct gpu {
    tcemu_context *emulator;
    const tcemu_device *device;
    struct findings *findings;        /* published when the outermost call ends */
    bool initialised;                 /* by cuInit */
    bool is_forked;                   /* from a process that was initialised, so it has no device */
    CUresult fault;                   /* sticks until the device is reset */
    bool has_launched;                /* since the last report */
    struct text output;               /* what kernels have printed since the host last waited for them */
    const void *latest_kernel_holder; /* its stream or node, until other work or a wait follows it */
} gpu;

enum needs { NEEDS_NOTHING, NEEDS_INIT, NEEDS_CONTEXT };

/* Opens an API function: takes the lock until it returns, and returns at once if the call cannot be made. */
#define DRIVER_CALL(needs)                                                                            \
    __attribute__((cleanup(call_leave))) const CUresult call_admission = call_enter(__func__, needs); \
    TRY(call_admission)

/* The body of an API function that launches. Few programs check one, and a kernel that never ran must not
 * pass. */
#define LAUNCH_CALL(launch)                                                                              \
    __attribute__((cleanup(call_leave))) const CUresult admission = call_enter(__func__, NEEDS_CONTEXT); \
    return report_refused_launch(admission == CUDA_SUCCESS ? (launch) : admission)

/* For those two. */
CUresult report_refused_launch(CUresult result);
CUresult call_enter(const char *name, enum needs needs);
void call_leave(const CUresult *admission);

/* The same frame, for the runtime. Calls nest. */
void call_begin(const char *name);
void call_end(void);

/* Tells of the launches and findings so far, without waiting for the call to end. */
void call_publish(void);

/* Calls a function of the program's, without the lock: it may wait for a thread that is making a call. */
void call_program(CUhostFn function, void *user);

/* Whether stream 0 is the thread's own, as in code built with `--default-stream per-thread`. */
bool call_is_per_thread(void);
void call_set_per_thread(bool is_per_thread);

/* The function that the program called. */
const char *call_name(void);

/* Returns `error`, with a warning that says why. */
PRINTF_LIKE(2) CUresult refuse(CUresult error, const char *format, ...);

/* Ends the process with the status of its findings. For when no error code would be true, since a GPU would
 * carry on, and whatever the program did next would only bury the cause. */
_Noreturn void stop_program(void);
__attribute__((noreturn)) void not_modelled(const char *what);

/* Work is done when it is issued, so all that a wait does is show what kernels printed. */
void wait_for_device(void);
