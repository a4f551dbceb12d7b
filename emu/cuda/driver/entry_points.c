/* The ways to a function other than by its current name. */
#include "cuda/driver/symbols.h"
#include "cuda/services.h"

CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *outcome)
{
    REQUIRE(name && function && version <= CUDA_VERSION &&
            flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    const struct symbol *best = NULL;
    CUdriverProcAddressQueryResult why_not = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    for (const struct symbol *symbol = driver_symbols; symbol->name; symbol++) {
        if (strcmp(symbol->name, name) != 0)
            continue;
        why_not = CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
        if (symbol->since <= version && (!best || symbol->since >= best->since))
            best = symbol;
    }
    *function = best ? (void *)best->function : NULL;
    if (outcome)
        *outcome = best ? CU_GET_PROC_ADDRESS_SUCCESS : why_not;
    return CUDA_SUCCESS;
}

/* Defines an earlier version of a function, whose name cuda.h has given to a later one. */
#define EARLIER(name, parameters, body)                \
    CUresult earlier_##name parameters __asm__(#name); \
    CUresult earlier_##name parameters                 \
    {                                                  \
        return body;                                   \
    }

static CUresult get_address_or_fail(const char *name, void **function, int version, cuuint64_t flags)
{
    TRY(cuGetProcAddress(name, function, version, flags, NULL));
    return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

/* clang-format off */
EARLIER(cuGetProcAddress, (const char *name, void **function, int version, cuuint64_t flags),
        get_address_or_fail(name, function, version, flags))
EARLIER(cuDeviceGetUuid, (CUuuid *uuid, CUdevice device), cuDeviceGetUuid_v2(uuid, device))
EARLIER(cuDevicePrimaryCtxRelease, (CUdevice device), cuDevicePrimaryCtxRelease(device))
EARLIER(cuDevicePrimaryCtxReset, (CUdevice device), cuDevicePrimaryCtxReset(device))
EARLIER(cuDevicePrimaryCtxSetFlags, (CUdevice device, unsigned flags), cuDevicePrimaryCtxSetFlags(device, flags))
EARLIER(cuCtxDestroy, (CUcontext context), cuCtxDestroy(context))
EARLIER(cuCtxPushCurrent, (CUcontext context), cuCtxPushCurrent(context))
EARLIER(cuCtxPopCurrent, (CUcontext *context), cuCtxPopCurrent(context))
EARLIER(cuStreamDestroy, (CUstream stream), cuStreamDestroy(stream))
EARLIER(cuEventDestroy, (CUevent event), cuEventDestroy(event))
#ifdef cuEventElapsedTime
EARLIER(cuEventElapsedTime, (float *time, CUevent start, CUevent end), cuEventElapsedTime(time, start, end))
#endif
/* clang-format on */
