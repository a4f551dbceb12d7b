/* The kernels and variables that nvcc's code registers before main, known by their addresses on the host. */
#pragma once

#include "cuda/runtime/call.h"

/* These load the fat binary at its first use. `kernel` may also be a handle from the driver or a library. */
CUresult registry_function(const void *kernel, CUfunction *function);
CUresult registry_variable(const void *variable, CUdeviceptr *address, size_t *size);

/* The kernel for which registry_function gave this handle. */
const void *registry_kernel(CUfunction function);
