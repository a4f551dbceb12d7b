#include <cuda_profiler_api.h>
#include <stddef.h>

#include "cuda/runtime/call.h"

#define PROPERTY(member, attribute)                                                            \
    {                                                                                          \
        offsetof(struct cudaDeviceProp, member), sizeof(((struct cudaDeviceProp *)0)->member), \
            CU_DEVICE_ATTRIBUTE_##attribute                                                    \
    }

static const struct property {
    size_t offset, size;
    CUdevice_attribute attribute;
} properties[] = {
#include "cuda/runtime/properties.inc"
};

static CUresult get_properties(struct cudaDeviceProp *out, int device)
{
    TRY(GIVE(out, (struct cudaDeviceProp){0}));
    TRY(cuDeviceGetName(out->name, sizeof out->name, device));
    TRY(cuDeviceGetUuid_v2(&out->uuid, device));
    TRY(cuDeviceTotalMem(&out->totalGlobalMem, device));
    for (const struct property *property = properties; property < properties + ARRAY_SIZE(properties);
         property++) {
        int value;
        TRY(cuDeviceGetAttribute(&value, property->attribute, device));
        store_bytes((char *)out + property->offset, (uint64_t)value, property->size);
    }
    return CUDA_SUCCESS;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *out, int device)
{
    return RUNTIME_CALL(get_properties(out, device));
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device)
{
    return RUNTIME_CALL(cuDeviceGetAttribute(value, (CUdevice_attribute)attribute, device));
}

cudaError_t cudaGetDeviceCount(int *count)
{
    return RUNTIME_CALL(GIVE(count, 1));
}

cudaError_t cudaGetDevice(int *device)
{
    return RUNTIME_CALL(cuCtxGetDevice(device));
}

cudaError_t cudaChooseDevice(int *device, const struct cudaDeviceProp *wishes UNUSED)
{
    return RUNTIME_CALL(cuDeviceGet(device, 0));
}

cudaError_t cudaSetDevice(int device)
{
    return RUNTIME_CALL(cuDeviceGet(&(CUdevice){0}, device));
}

cudaError_t cudaInitDevice(int device, unsigned device_flags, unsigned flags)
{
    return RUNTIME_CALL(flags & cudaInitDeviceFlagsAreValid ? cuDevicePrimaryCtxSetFlags(device, device_flags)
                                                            : cuDeviceGet(&(CUdevice){0}, device));
}

cudaError_t cudaSetDeviceFlags(unsigned flags)
{
    return RUNTIME_CALL(cuDevicePrimaryCtxSetFlags(0, flags));
}

static CUresult get_flags(unsigned *flags)
{
    TRY(cuCtxGetFlags(flags));
    *flags |= cudaDeviceMapHost;
    return CUDA_SUCCESS;
}

cudaError_t cudaGetDeviceFlags(unsigned *flags)
{
    return RUNTIME_CALL(get_flags(flags));
}

cudaError_t cudaDeviceSynchronize(void)
{
    return RUNTIME_CALL(cuCtxSynchronize());
}

cudaError_t cudaDeviceReset(void)
{
    return RUNTIME_CALL(cuDevicePrimaryCtxReset(0));
}

cudaError_t cudaDeviceGetLimit(size_t *value, enum cudaLimit limit)
{
    return RUNTIME_CALL(cuCtxGetLimit(value, (CUlimit)limit));
}

cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value)
{
    return RUNTIME_CALL(cuCtxSetLimit((CUlimit)limit, value));
}

cudaError_t cudaDeviceGetCacheConfig(enum cudaFuncCache *config)
{
    return RUNTIME_CALL(cuCtxGetCacheConfig((CUfunc_cache *)config));
}

cudaError_t cudaDeviceSetCacheConfig(enum cudaFuncCache config)
{
    return RUNTIME_CALL(cuCtxSetCacheConfig((CUfunc_cache)config));
}

/* Shared memory's banks have had one width since Maxwell. */
cudaError_t cudaDeviceSetSharedMemConfig(enum cudaSharedMemConfig config UNUSED)
{
    return cudaSuccess;
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest)
{
    return RUNTIME_CALL(cuCtxGetStreamPriorityRange(least, greatest));
}

cudaError_t cudaDeviceGetPCIBusId(char *id, int size, int device)
{
    return RUNTIME_CALL(cuDeviceGetPCIBusId(id, size, device));
}

cudaError_t cudaDeviceCanAccessPeer(int *can_access, int device, int peer)
{
    return RUNTIME_CALL(cuDeviceCanAccessPeer(can_access, device, peer));
}

cudaError_t cudaCtxResetPersistingL2Cache(void)
{
    return RUNTIME_CALL(cuCtxResetPersistingL2Cache());
}

cudaError_t cudaProfilerStart(void)
{
    return cudaSuccess;
}

cudaError_t cudaProfilerStop(void)
{
    return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int *version)
{
    return RUNTIME_CALL(cuDriverGetVersion(version));
}

cudaError_t cudaRuntimeGetVersion(int *version)
{
    return RUNTIME_CALL(GIVE(version, CUDART_VERSION));
}

#if CUDART_VERSION >= 12050
cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned version,
                                             unsigned long long flags,
                                             enum cudaDriverEntryPointQueryResult *outcome)
{
    return RUNTIME_CALL(
        cuGetProcAddress(name, function, (int)version, flags, (CUdriverProcAddressQueryResult *)outcome));
}
#endif

cudaError_t cudaGetDriverEntryPoint(const char *name, void **function, unsigned long long flags,
                                    enum cudaDriverEntryPointQueryResult *outcome)
{
    return RUNTIME_CALL(
        cuGetProcAddress(name, function, CUDART_VERSION, flags, (CUdriverProcAddressQueryResult *)outcome));
}
