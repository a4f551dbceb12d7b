#include "cuda/driver/stream.h"

#include <cudaProfiler.h>

#include "cuda/driver/context.h"
#include "cuda/driver/handle.h"

static struct CUstream_st legacy_stream;

/* A thread's own default stream is made when it is first named, and again after a reset. */
static CUresult open_own_stream(CUstream *stream)
{
    static _Thread_local CUstream own;
    static _Thread_local unsigned long long own_id;
    if (!own || !handle_exists(HANDLE_STREAM, own) || own->id != own_id) {
        TRY(cuStreamCreate(&own, 0));
        own_id = own->id;
    }
    return GIVE(stream, own);
}

CUresult stream_open(CUstream *stream)
{
    if (*stream == CU_STREAM_PER_THREAD || (!*stream && call_is_per_thread()))
        return open_own_stream(stream);
    if (!*stream || *stream == CU_STREAM_LEGACY)
        *stream = &legacy_stream;
    return stream_is_legacy(*stream) || handle_exists(HANDLE_STREAM, *stream)
               ? CUDA_SUCCESS
               : refuse(CUDA_ERROR_INVALID_HANDLE, "the stream is destroyed or never existed");
}

bool stream_is_legacy(CUstream stream)
{
    return stream == &legacy_stream;
}

CUresult stream_admit(CUstream stream)
{
    if (stream->capture)
        return capture_check(stream->capture);
    return stream_is_legacy(stream) ? captures_allow_legacy_stream() : CUDA_SUCCESS;
}

CUresult stream_submit(CUstream stream, const struct work *work)
{
    TRY(stream_open(&stream));
    TRY(stream_admit(stream));
    if (stream->capture)
        return capture_add(stream, work);
    bool may_start_early = work->type == CU_GRAPH_NODE_TYPE_KERNEL && work->kernel.may_start_early;
    return work_run(work, stream, may_start_early ? stream : NULL);
}

CUresult stream_refuse_capture(CUstream stream)
{
    TRY(stream_open(&stream));
    if (stream->capture)
        return capture_spoil(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                             "the stream is being captured, and this call cannot be");
    return stream_admit(stream);
}

void streams_reset(void)
{
    captures_reset();
    handle_destroy_all(HANDLE_STREAM, free);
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
    **stream = (struct CUstream_st){flags, MIN(MAX(priority, greatest), least), .id = ++last_id};
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    return cuStreamCreateWithPriority(stream, flags, 0);
}

CUresult cuStreamDestroy(CUstream stream)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    if (!handle_exists(HANDLE_STREAM, stream))
        return refuse(CUDA_ERROR_INVALID_HANDLE,
                      "the stream is a default one, is destroyed or never existed");
    if (stream->capture)
        capture_leave(stream);
    VEC_FREE(&stream->frontier.nodes);
    handle_destroy(HANDLE_STREAM, stream);
    return CUDA_SUCCESS;
}

CUresult cuStreamGetFlags(CUstream stream, unsigned *flags)
{
    STREAM_CALL(stream);
    return GIVE(flags, stream->flags);
}

CUresult cuStreamGetPriority(CUstream stream, int *priority)
{
    STREAM_CALL(stream);
    return GIVE(priority, stream->priority);
}

CUresult cuStreamGetId(CUstream stream, unsigned long long *id)
{
    STREAM_CALL(stream);
    return GIVE(id, stream->id);
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context)
{
    STREAM_CALL(stream);
    return GIVE(context, context_current());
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
    TRY(stream_refuse_capture(stream));
    TRY(captures_allow_unsafe_call());
    wait_for_device();
    return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream stream)
{
    STREAM_CALL(stream);
    return cuStreamSynchronize(stream);
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *user)
{
    STREAM_CALL(stream);
    REQUIRE(function);
    return stream_submit(stream, WORK(HOST, .host = {function, user}));
}

struct callback {
    CUstreamCallback function;
    CUstream stream;
    void *user;
};

static void call_back(void *user)
{
    const struct callback *callback = user;
    callback->function(callback->stream, CUDA_SUCCESS, callback->user);
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback function, void *user, unsigned flags)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    REQUIRE(function && flags == 0);
    TRY(stream_refuse_capture(stream));
    return cuLaunchHostFunc(stream, call_back, &(struct callback){function, stream, user});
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
