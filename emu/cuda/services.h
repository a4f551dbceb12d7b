/* The runtime stand-in is a client of the driver stand-in's CUDA API, which is where each behaviour is
 * written. This table, from cuGetExportTable, is the little else that it needs. */
#pragma once

#include <cuda.h>

#include "base/bits.h"

#define SERVICES_ID ((CUuuid){"tcemu services"})

struct services {
    /* These bracket a call. They hold the one lock, and findings in between name the outermost call. */
    void (*begin)(const char *call);
    void (*end)(void);

    PRINTF_LIKE(2) CUresult (*refuse)(CUresult error, const char *format, ...);
    __attribute__((noreturn)) void (*not_modelled)(const char *what);

    /* Tells of a fat binary that may be loaded later, so that the device can be the chip it is for. */
    void (*register_image)(const void *image);

    /* Says whether stream 0 is the calling thread's own. */
    void (*set_per_thread)(bool is_per_thread);
};

/* The body of a function that returns a value through a pointer. */
#define GIVE(pointer, value) ((pointer) ? (*(pointer) = (value), CUDA_SUCCESS) : CUDA_ERROR_INVALID_VALUE)

/* Returns from the function if a step fails. */
#define TRY(step)                        \
    do {                                 \
        CUresult step_result = (step);   \
        if (step_result != CUDA_SUCCESS) \
            return step_result;          \
    } while (0)

#define REQUIRE(condition) TRY((condition) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE)

/* For arguments that only tune or order work, which the emulator does at once. */
#define UNUSED __attribute__((unused))
