/* The frame around each call of the runtime API. Its errors have the numbers of the driver's. */
#pragma once

#include <cuda_runtime_api.h>

#include "cuda/services.h"

extern const struct services *services;

/* Evaluates `work` under the lock, with a context current, and remembers a failure as the last error. */
#define RUNTIME_CALL(work) RUNTIME_CALL_AS(__func__, work)
#define RUNTIME_CALL_AS(name, work) (runtime_begin(name), runtime_end((cudaError_t)(work)))

void runtime_begin(const char *name);
cudaError_t runtime_end(cudaError_t result);

/* For the few errors that only the runtime has. */
static inline CUresult runtime_error(cudaError_t error)
{
    return (CUresult)error;
}

static inline CUdeviceptr device_address(const void *pointer)
{
    return (uintptr_t)pointer;
}
