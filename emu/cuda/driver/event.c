/* Events. Outside a capture they have always happened, and hold only a time. */
#include <time.h>

#include "api/context.h"
#include "cuda/driver/handle.h"
#include "cuda/driver/stream.h"

struct CUevent_st {
    unsigned flags;
    bool recorded;
    double milliseconds;
    uint64_t capture; /* in which it was last recorded, or 0 */
    struct frontier frontier;
};

CUresult event_check(CUevent event)
{
    return handle_exists(HANDLE_EVENT, event)
               ? CUDA_SUCCESS
               : refuse(CUDA_ERROR_INVALID_HANDLE, "the event is destroyed or never existed");
}

/* For an event that must stand for work on the device. */
static CUresult check_uncaptured(CUevent event)
{
    TRY(event_check(event));
    if (!event->capture)
        return CUDA_SUCCESS;
    return refuse(capture_with_id(event->capture) ? CUDA_ERROR_CAPTURED_EVENT : CUDA_ERROR_INVALID_VALUE,
                  "the event was recorded in a capture, where it only orders the graph's nodes");
}

static void free_event(void *event)
{
    VEC_FREE(&((CUevent)event)->frontier.nodes);
    free(event);
}

void events_reset(void)
{
    handle_destroy_all(HANDLE_EVENT, free_event);
}

CUresult event_stamp(CUevent event)
{
    TRY(event_check(event));
    event->recorded = true;
    event->capture = 0;
    /* With timing, that of the kernels so far. Without, the host's, which says nothing of a GPU. */
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    event->milliseconds = gpu.emulator->options.timing ? gpu.emulator->modelled_microseconds / 1e3
                                                       : (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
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
    VEC_FREE(&event->frontier.nodes);
    handle_destroy(HANDLE_EVENT, event);
    return CUDA_SUCCESS;
}

CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned flags)
{
    STREAM_CALL(stream);
    REQUIRE(flags <= CU_EVENT_RECORD_EXTERNAL);
    TRY(event_check(event));
    if (!stream->capture || flags == CU_EVENT_RECORD_EXTERNAL)
        return stream_submit(stream, WORK(EVENT_RECORD, .event = event));
    TRY(stream_admit(stream));
    event->capture = capture_id(stream->capture);
    event->frontier.nodes.count = 0;
    return frontier_join(&event->frontier, stream->frontier.nodes.items, stream->frontier.nodes.count);
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    return cuEventRecordWithFlags(event, stream, 0);
}

/* This is how a capture spreads to other streams, and how they join it again. */
static CUresult wait_in_capture(CUstream stream, CUevent event, struct capture *capture)
{
    if (stream_is_legacy(stream))
        return capture_spoil(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
                             "the default stream cannot join a capture");
    if (stream->capture && stream->capture != capture) {
        capture_spoil(capture, CUDA_ERROR_STREAM_CAPTURE_MERGE, "another capture waits for its event");
        return capture_spoil(stream->capture, CUDA_ERROR_STREAM_CAPTURE_MERGE,
                             "the event is of another capture");
    }
    TRY(capture_check(capture));
    if (!stream->capture)
        TRY(capture_enter(stream, capture));
    return frontier_join(&stream->frontier, event->frontier.nodes.items, event->frontier.nodes.count);
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags)
{
    STREAM_CALL(stream);
    REQUIRE(flags <= CU_EVENT_WAIT_EXTERNAL);
    TRY(event_check(event));
    if (capture_with_id(event->capture))
        return wait_in_capture(stream, event, capture_with_id(event->capture));
    if (!stream->capture || flags == CU_EVENT_WAIT_EXTERNAL) {
        TRY(check_uncaptured(event));
        return stream_submit(stream, WORK(WAIT_EVENT, .event = event));
    }
    if (!event->capture && !event->recorded)
        return capture_check(stream->capture);
    return capture_spoil(stream->capture,
                         event->capture ? CUDA_ERROR_INVALID_VALUE : CUDA_ERROR_STREAM_CAPTURE_ISOLATION,
                         "the stream is being captured, and the event was recorded outside that capture");
}

CUresult cuEventSynchronize(CUevent event)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    TRY(event_check(event));
    if (capture_with_id(event->capture))
        return capture_spoil(capture_with_id(event->capture), CUDA_ERROR_CAPTURED_EVENT,
                             "the event was recorded in a capture, so its work has not been launched");
    TRY(check_uncaptured(event));
    TRY(captures_allow_unsafe_call());
    wait_for_device();
    return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    return cuEventSynchronize(event);
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    TRY(check_uncaptured(start));
    TRY(check_uncaptured(end));
    if (!start->recorded || !end->recorded)
        return refuse(CUDA_ERROR_INVALID_HANDLE, "an event has not been recorded");
    if ((start->flags | end->flags) & CU_EVENT_DISABLE_TIMING)
        return refuse(CUDA_ERROR_INVALID_HANDLE, "an event was created with timing disabled");
    return GIVE(milliseconds, (float)(end->milliseconds - start->milliseconds));
}
