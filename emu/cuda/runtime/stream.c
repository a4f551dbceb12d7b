/* Streams and events are the driver's own. */
#include "cuda/runtime/call.h"

cudaError_t cudaStreamCreate(cudaStream_t *stream)
{
    return RUNTIME_CALL(cuStreamCreate(stream, 0));
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    return RUNTIME_CALL(cuStreamCreate(stream, flags));
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority)
{
    return RUNTIME_CALL(cuStreamCreateWithPriority(stream, flags, priority));
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    return RUNTIME_CALL(cuStreamDestroy(stream));
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned *flags)
{
    return RUNTIME_CALL(cuStreamGetFlags(stream, flags));
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int *priority)
{
    return RUNTIME_CALL(cuStreamGetPriority(stream, priority));
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long *id)
{
    return RUNTIME_CALL(cuStreamGetId(stream, id));
}

#if CUDART_VERSION >= 12080
cudaError_t cudaStreamGetDevice(cudaStream_t stream UNUSED, int *device)
{
    return RUNTIME_CALL(cuCtxGetDevice(device));
}
#endif

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status)
{
    return RUNTIME_CALL(cuStreamIsCapturing(stream, (CUstreamCaptureStatus *)status));
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID id, const cudaStreamAttrValue *value)
{
    return RUNTIME_CALL(cuStreamSetAttribute(stream, (CUstreamAttrID)id, (const CUstreamAttrValue *)value));
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return RUNTIME_CALL(cuStreamSynchronize(stream));
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    return RUNTIME_CALL(cuStreamQuery(stream));
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags)
{
    return RUNTIME_CALL(cuStreamWaitEvent(stream, event, flags));
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *user)
{
    return RUNTIME_CALL(cuLaunchHostFunc(stream, function, user));
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void *user,
                                  unsigned flags)
{
    return RUNTIME_CALL(cuStreamAddCallback(stream, (CUstreamCallback)callback, user, flags));
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode)
{
    return RUNTIME_CALL(cuStreamBeginCapture(stream, (CUstreamCaptureMode)mode));
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph)
{
    return RUNTIME_CALL(cuStreamEndCapture(stream, graph));
}

cudaError_t cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *mode)
{
    return RUNTIME_CALL(cuThreadExchangeStreamCaptureMode((CUstreamCaptureMode *)mode));
}

#if CUDART_VERSION >= 13000
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, enum cudaStreamCaptureStatus *status,
                                     unsigned long long *id, cudaGraph_t *graph,
                                     const cudaGraphNode_t **nodes, const cudaGraphEdgeData **data,
                                     size_t *count)
{
    return RUNTIME_CALL(cuStreamGetCaptureInfo(stream, (CUstreamCaptureStatus *)status, (cuuint64_t *)id,
                                               graph, nodes, (const CUgraphEdgeData **)data, count));
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t *nodes,
                                                const cudaGraphEdgeData *data, size_t count, unsigned flags)
{
    return RUNTIME_CALL(
        cuStreamUpdateCaptureDependencies(stream, nodes, (const CUgraphEdgeData *)data, count, flags));
}
#endif

cudaError_t cudaEventCreate(cudaEvent_t *event)
{
    return RUNTIME_CALL(cuEventCreate(event, 0));
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    return RUNTIME_CALL(cuEventCreate(event, flags));
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    return RUNTIME_CALL(cuEventDestroy(event));
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    return RUNTIME_CALL(cuEventRecord(event, stream));
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags)
{
    return RUNTIME_CALL(cuEventRecordWithFlags(event, stream, flags));
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    return RUNTIME_CALL(cuEventSynchronize(event));
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    return RUNTIME_CALL(cuEventQuery(event));
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end)
{
    return RUNTIME_CALL(cuEventElapsedTime(milliseconds, start, end));
}
