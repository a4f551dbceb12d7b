#pragma once

#include "cuda/driver/call.h"

enum {
    WARP_THREADS = 32,
    DEFAULT_SHARED_BYTES = 48 * 1024,
    PORTABLE_CLUSTER_BLOCKS = 8,
    PITCH_ALIGNMENT = 512
};

/* Opens an API function that is given a device. There is one, and its ordinal is 0. */
#define DEVICE_CALL(device)  \
    DRIVER_CALL(NEEDS_INIT); \
    TRY((device) == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE)
