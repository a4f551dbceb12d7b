/* The ways to a function other than by its current name. */
#include "cuda/driver/call.h"
#include "cuda/driver/symbols.h"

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
    if (flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM ||
        (flags == CU_GET_PROC_ADDRESS_DEFAULT && call_is_per_thread()))
        for (const struct per_thread_symbol *twin = per_thread_symbols; best && twin->plain; twin++)
            if (twin->plain == best->function)
                *function = (void *)twin->per_thread;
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
#if CUDA_VERSION >= 12030
EARLIER(cuGraphGetEdges, (CUgraph graph, CUgraphNode *from, CUgraphNode *to, size_t *count),
        cuGraphGetEdges_v2(graph, from, to, NULL, count))
EARLIER(cuGraphNodeGetDependencies, (CUgraphNode node, CUgraphNode *from, size_t *count),
        cuGraphNodeGetDependencies_v2(node, from, NULL, count))
EARLIER(cuGraphNodeGetDependentNodes, (CUgraphNode node, CUgraphNode *to, size_t *count),
        cuGraphNodeGetDependentNodes_v2(node, to, NULL, count))
EARLIER(cuGraphAddDependencies, (CUgraph graph, const CUgraphNode *from, const CUgraphNode *to, size_t count),
        cuGraphAddDependencies_v2(graph, from, to, NULL, count))
EARLIER(cuGraphRemoveDependencies, (CUgraph graph, const CUgraphNode *from, const CUgraphNode *to, size_t count),
        cuGraphRemoveDependencies_v2(graph, from, to, NULL, count))
EARLIER(cuStreamGetCaptureInfo_v2, (CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id, CUgraph *graph,
                                    const CUgraphNode **nodes, size_t *count),
        cuStreamGetCaptureInfo_v3(stream, status, id, graph, nodes, NULL, count))
EARLIER(cuStreamUpdateCaptureDependencies, (CUstream stream, CUgraphNode *nodes, size_t count, unsigned flags),
        cuStreamUpdateCaptureDependencies_v2(stream, nodes, NULL, count, flags))
#endif
#ifdef cuEventElapsedTime
EARLIER(cuEventElapsedTime, (float *time, CUevent start, CUevent end), cuEventElapsedTime(time, start, end))
#endif
/* clang-format on */
