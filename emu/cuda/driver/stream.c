/* Streams and events. Nothing is ever pending, so they hold little but their flags. */
#include "cuda/driver/stream.h"

#include <cudaProfiler.h>
#include <time.h>

#include "cuda/driver/context.h"
#include "cuda/driver/handle.h"

struct CUstream_st {
    unsigned flags;
    int priority;
    unsigned long long id;
};

struct CUevent_st {
    unsigned flags;
    bool recorded;
    struct timespec time;
};

/* NULL if the handle is no stream. */
static const struct CUstream_st *find_stream(CUstream stream)
{
    static const struct CUstream_st default_stream;
    if (!stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD)
        return &default_stream;
    return handle_exists(HANDLE_STREAM, stream) ? stream : NULL;
}

CUresult stream_check(CUstream stream)
{
    return find_stream(stream)
               ? CUDA_SUCCESS
               : refuse(CUDA_ERROR_INVALID_HANDLE, "the stream is destroyed or never existed");
}

static CUresult event_check(CUevent event)
{
    return handle_exists(HANDLE_EVENT, event)
               ? CUDA_SUCCESS
               : refuse(CUDA_ERROR_INVALID_HANDLE, "the event is destroyed or never existed");
}

CUresult cuStreamCreateWithPriority(CUstream *stream, unsigned flags, int priority)
{
    static unsigned long long last_id;
    DRIVER_CALL(NEEDS_CONTEXT);
    REQUIRE(stream && flags <= CU_STREAM_NON_BLOCKING);
    int least, greatest;
    TRY(cuCtxGetStreamPriorityRange(&least, &greatest));
    *stream = handle_create(HANDLE_STREAM, sizeof **stream);
    if (!*stream)
        return CUDA_ERROR_OUT_OF_MEMORY;
    **stream = (struct CUstream_st){flags, MIN(MAX(priority, greatest), least), ++last_id};
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    return cuStreamCreateWithPriority(stream, flags, 0);
}

CUresult cuStreamDestroy(CUstream stream)
{
    STREAM_CALL(stream);
    if (!handle_exists(HANDLE_STREAM, stream))
        return CUDA_ERROR_INVALID_HANDLE;
    handle_destroy(HANDLE_STREAM, stream);
    return CUDA_SUCCESS;
}

CUresult cuStreamGetFlags(CUstream stream, unsigned *flags)
{
    STREAM_CALL(stream);
    return GIVE(flags, find_stream(stream)->flags);
}

CUresult cuStreamGetPriority(CUstream stream, int *priority)
{
    STREAM_CALL(stream);
    return GIVE(priority, find_stream(stream)->priority);
}

CUresult cuStreamGetId(CUstream stream, unsigned long long *id)
{
    STREAM_CALL(stream);
    return GIVE(id, find_stream(stream)->id);
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context)
{
    STREAM_CALL(stream);
    return GIVE(context, context_current());
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status)
{
    STREAM_CALL(stream);
    return GIVE(status, CU_STREAM_CAPTURE_STATUS_NONE);
}

/* A stream's attributes only tune caches and scheduling. */
CUresult cuStreamSetAttribute(CUstream stream, CUstreamAttrID id UNUSED, const CUstreamAttrValue *value)
{
    STREAM_CALL(stream);
    REQUIRE(value);
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream)
{
    STREAM_CALL(stream);
    wait_for_device();
    return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream stream)
{
    STREAM_CALL(stream);
    return cuStreamSynchronize(stream);
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags)
{
    STREAM_CALL(stream);
    REQUIRE(flags <= CU_EVENT_WAIT_EXTERNAL);
    return event_check(event);
}

/* The program's own functions run without the lock: they may wait for a thread that is making a call. */
CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *user)
{
    REQUIRE(function);
    TRY(cuStreamSynchronize(stream));
    function(user);
    return CUDA_SUCCESS;
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback callback, void *user, unsigned flags)
{
    REQUIRE(callback && flags == 0);
    TRY(cuStreamSynchronize(stream));
    callback(stream, CUDA_SUCCESS, user);
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    REQUIRE(event && flags < 2 * CU_EVENT_INTERPROCESS);
    REQUIRE(!(flags & CU_EVENT_INTERPROCESS) || flags & CU_EVENT_DISABLE_TIMING);
    *event = handle_create(HANDLE_EVENT, sizeof **event);
    if (!*event)
        return CUDA_ERROR_OUT_OF_MEMORY;
    (*event)->flags = flags;
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    TRY(event_check(event));
    handle_destroy(HANDLE_EVENT, event);
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    STREAM_CALL(stream);
    TRY(event_check(event));
    event->recorded = true;
    clock_gettime(CLOCK_MONOTONIC, &event->time);
    return CUDA_SUCCESS;
}

CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned flags)
{
    STREAM_CALL(stream);
    REQUIRE(flags <= CU_EVENT_RECORD_EXTERNAL);
    return cuEventRecord(event, stream);
}

CUresult cuEventSynchronize(CUevent event)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    wait_for_device();
    return event_check(event);
}

CUresult cuEventQuery(CUevent event)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    return cuEventSynchronize(event);
}

/* The time that the host took, which says nothing of what a GPU would take. */
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    TRY(event_check(start));
    TRY(event_check(end));
    if (!start->recorded || !end->recorded)
        return refuse(CUDA_ERROR_INVALID_HANDLE, "an event has not been recorded");
    if ((start->flags | end->flags) & CU_EVENT_DISABLE_TIMING)
        return refuse(CUDA_ERROR_INVALID_HANDLE, "an event was created with timing disabled");
    return GIVE(milliseconds, (float)((double)(end->time.tv_sec - start->time.tv_sec) * 1e3 +
                                      (double)(end->time.tv_nsec - start->time.tv_nsec) / 1e6));
}

CUresult cuProfilerStart(void)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    return CUDA_SUCCESS;
}

CUresult cuProfilerStop(void)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    return CUDA_SUCCESS;
}
