#pragma once

#include "cuda/runtime/call.h"

/* The driver's description of a copy. */
CUresult convert_copy(const struct cudaMemcpy3DParms *job, CUDA_MEMCPY3D *converted);

static inline struct cudaMemcpy3DParms linear_copy(void *to, const void *from, size_t size,
                                                   enum cudaMemcpyKind kind)
{
    return (struct cudaMemcpy3DParms){.dstPtr = {.ptr = to, .pitch = size},
                                      .srcPtr = {.ptr = (void *)from, .pitch = size},
                                      .extent = {size, 1, 1},
                                      .kind = kind};
}
