/* The few calls of the CUDA driver API that the GPU device needs, declared here so that it builds without the
 * toolkit. Each returns a CUresult. */
#pragma once

#include "base/finding.h"

enum {
    DRIVER_SUCCESS = 0,
    DRIVER_INVALID_VALUE = 1,
    DEVICE_MULTIPROCESSORS = 16,
    DEVICE_CAPABILITY_MAJOR = 75,
    DEVICE_CAPABILITY_MINOR = 76,
    JIT_ERROR_LOG = 5,
    JIT_ERROR_LOG_BYTES = 6,
    FUNCTION_MAX_DYNAMIC_SHARED = 8,
    FUNCTION_LARGE_CLUSTERS = 14,
    LAUNCH_CLUSTER_DIMENSION = 4,
};

/* CUlaunchAttribute */
struct launch_attribute {
    int id;
    _Alignas(8) unsigned value[16];
};

/* CUlaunchConfig */
struct driver_launch {
    unsigned grid[3], block[3], shared_bytes;
    void *stream;
    struct launch_attribute *attributes;
    unsigned attribute_count;
};

/* clang-format off */
#define DRIVER_CALLS(CALL)                                                                              \
    CALL(cuInit, (unsigned flags))                                                                      \
    CALL(cuGetErrorName, (int result, const char **name))                                               \
    CALL(cuGetErrorString, (int result, const char **text))                                             \
    CALL(cuDeviceGetCount, (int *count))                                                                \
    CALL(cuDeviceGet, (int *device, int ordinal))                                                       \
    CALL(cuDeviceGetName, (char *name, int size, int device))                                           \
    CALL(cuDeviceGetAttribute, (int *value, int attribute, int device))                                 \
    CALL(cuDevicePrimaryCtxRetain, (void **context, int device))                                        \
    CALL(cuDevicePrimaryCtxRelease_v2, (int device))                                                    \
    CALL(cuCtxSetCurrent, (void *context))                                                              \
    CALL(cuCtxSynchronize, (void))                                                                      \
    CALL(cuModuleLoadDataEx, (void **module, const void *image, unsigned count, int *options,           \
                              void **values))                                                           \
    CALL(cuModuleUnload, (void *module))                                                                \
    CALL(cuModuleGetFunction, (void **function, void *module, const char *name))                        \
    CALL(cuFuncSetAttribute, (void *function, int attribute, int value))                                \
    CALL(cuLaunchKernelEx, (const struct driver_launch *config, void *function, void *const *arguments, \
                            void **extra))                                                              \
    CALL(cuMemAlloc_v2, (uint64_t *address, size_t size))                                               \
    CALL(cuMemFree_v2, (uint64_t address))                                                              \
    CALL(cuMemsetD8_v2, (uint64_t address, unsigned char value, size_t size))                           \
    CALL(cuMemcpyHtoD_v2, (uint64_t to, const void *from, size_t size))                                 \
    CALL(cuMemcpyDtoH_v2, (void *to, uint64_t from, size_t size))                                       \
    CALL(cuTensorMapEncodeTiled, (void *map, unsigned type, unsigned rank, uint64_t address,            \
                                  const uint64_t *dims, const uint64_t *strides, const uint32_t *box,   \
                                  const uint32_t *element_strides, unsigned interleave,                 \
                                  unsigned swizzle, unsigned l2_promotion, unsigned oob_fill))          \
    CALL(cuTensorMapEncodeIm2col, (void *map, unsigned type, unsigned rank, uint64_t address,           \
                                   const uint64_t *dims, const uint64_t *strides, const int *lower,     \
                                   const int *upper, uint32_t channels, uint32_t pixels,                \
                                   const uint32_t *element_strides, unsigned interleave,                \
                                   unsigned swizzle, unsigned l2_promotion, unsigned oob_fill))         \
    CALL(cuTensorMapEncodeIm2colWide, (void *map, unsigned type, unsigned rank, uint64_t address,       \
                                       const uint64_t *dims, const uint64_t *strides, int lower,        \
                                       int upper, uint32_t channels, uint32_t pixels,                   \
                                       const uint32_t *element_strides, unsigned interleave,            \
                                       unsigned mode, unsigned swizzle, unsigned l2_promotion,          \
                                       unsigned oob_fill))
/* clang-format on */

/* cuTensorMapEncodeIm2colWide is NULL in a driver older than CUDA 12.8. Only the sweep needs it. */
struct driver {
#define DECLARE(name, parameters) int(*name) parameters;
    DRIVER_CALLS(DECLARE)
#undef DECLARE
};

/* Loads and initialises libcuda.so.1. Failure is the finding "no-gpu". */
tcemu_status driver_load(struct driver *driver, struct findings *findings);

/* Adds the finding `id`, "cannot ACTION: ...", unless the result is success. */
tcemu_status driver_check(const struct driver *driver, int result, const char *action, enum finding_id id,
                          struct findings *findings);
