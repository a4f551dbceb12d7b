/* Which call gives which error, and whether it spoils the capture, is as an H100 answered. */
#include "cuda/driver/capture.h"

#include <pthread.h>

#include "cuda/driver/graph.h"
#include "cuda/driver/stream.h"

struct capture {
    uint64_t id;
    CUstreamCaptureMode mode;
    pthread_t thread;
    CUgraph graph;
    VEC(CUstream) streams; /* the one that began it, then those that have waited for its events */
    const char *spoilt_by; /* a call, or NULL */
};

static VEC(struct capture *) captures;
static _Thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

static bool frontier_has(const struct frontier *frontier, CUgraphNode node)
{
    VEC_FOR_EACH (known, &frontier->nodes)
        if (*known == node)
            return true;
    return false;
}

CUresult frontier_join(struct frontier *frontier, const CUgraphNode *nodes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!frontier_has(frontier, nodes[i]) && !VEC_PUSH(&frontier->nodes, nodes[i]))
            return CUDA_ERROR_OUT_OF_MEMORY;
    return CUDA_SUCCESS;
}

uint64_t capture_id(const struct capture *capture)
{
    return capture->id;
}

struct capture *capture_with_id(uint64_t id)
{
    VEC_FOR_EACH (capture, &captures)
        if ((*capture)->id == id)
            return *capture;
    return NULL;
}

CUresult capture_check(const struct capture *capture)
{
    return capture->spoilt_by ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
}

CUresult capture_spoil(struct capture *capture, CUresult error, const char *why)
{
    if (!capture->spoilt_by)
        capture->spoilt_by = call_name();
    return refuse(error, "%s", why);
}

CUresult capture_add(CUstream stream, const struct work *work)
{
    CUgraphNode node;
    struct frontier *frontier = &stream->frontier;
    TRY(graph_add(&node, stream->capture->graph, frontier->nodes.items, frontier->nodes.count, work));
    VEC_FOR_EACH (dependency, &node->dependencies)
        dependency->is_programmatic = work->type == CU_GRAPH_NODE_TYPE_KERNEL &&
                                      work->kernel.may_start_early &&
                                      dependency->node->work.type == CU_GRAPH_NODE_TYPE_KERNEL;
    frontier->nodes.count = 0;
    return frontier_join(frontier, &node, 1);
}

CUresult capture_enter(CUstream stream, struct capture *capture)
{
    if (!VEC_PUSH(&capture->streams, stream))
        return CUDA_ERROR_OUT_OF_MEMORY;
    stream->capture = capture;
    return CUDA_SUCCESS;
}

static void end_capture(struct capture *capture, bool keeps_graph)
{
    VEC_FOR_EACH (stream, &capture->streams) {
        (*stream)->capture = NULL;
        VEC_FREE(&(*stream)->frontier.nodes);
    }
    VEC_FOR_EACH (listed, &captures)
        if (*listed == capture)
            *listed = captures.items[--captures.count];
    capture->graph->is_owned = false;
    if (!keeps_graph)
        graph_destroy(capture->graph);
    VEC_FREE(&capture->streams);
    free(capture);
}

void capture_leave(CUstream stream)
{
    struct capture *capture = stream->capture;
    if (stream == capture->streams.items[0]) {
        end_capture(capture, false);
        return;
    }
    VEC_FOR_EACH (listed, &capture->streams)
        if (*listed == stream)
            *listed = capture->streams.items[--capture->streams.count];
}

void captures_reset(void)
{
    while (captures.count)
        end_capture(captures.items[0], false);
}

static CUresult spoil_all(bool (*is_offended)(const struct capture *), CUresult error, const char *why)
{
    CUresult result = CUDA_SUCCESS;
    VEC_FOR_EACH (capture, &captures)
        if (is_offended(*capture))
            result = capture_spoil(*capture, error, why);
    return result;
}

static bool forbids_unsafe_calls(const struct capture *capture)
{
    if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED || capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED)
        return false;
    return pthread_equal(capture->thread, pthread_self()) ||
           (thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL && capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL);
}

static bool exists(const struct capture *capture)
{
    return capture != NULL;
}

static bool has_blocking_stream(const struct capture *capture)
{
    VEC_FOR_EACH (stream, &capture->streams)
        if (!((*stream)->flags & CU_STREAM_NON_BLOCKING))
            return true;
    return false;
}

CUresult captures_allow_unsafe_call(void)
{
    return spoil_all(forbids_unsafe_calls, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                     "a stream is being captured, in a mode that does not allow this call");
}

CUresult captures_allow_device_wait(void)
{
    return spoil_all(exists, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                     "it would wait for a stream that is being captured");
}

CUresult captures_allow_legacy_stream(void)
{
    return spoil_all(has_blocking_stream, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
                     "it uses the default stream, which would wait for a stream that is being captured");
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    REQUIRE(mode && *mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    CUstreamCaptureMode earlier = thread_mode;
    thread_mode = *mode;
    return GIVE(mode, earlier);
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode)
{
    static uint64_t last_id;
    STREAM_CALL(stream);
    REQUIRE(mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    if (stream_is_legacy(stream))
        return refuse(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                      "the default stream cannot be captured; create one");
    if (stream->capture)
        return refuse(CUDA_ERROR_ILLEGAL_STATE, "the stream is already being captured");
    struct capture *capture = calloc(1, sizeof *capture);
    if (!capture || !VEC_RESERVE(&captures, captures.count + 1) ||
        cuGraphCreate(&capture->graph, 0) != CUDA_SUCCESS) {
        free(capture);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *capture = (struct capture){++last_id, mode, pthread_self(), .graph = capture->graph};
    capture->graph->is_owned = true;
    captures.items[captures.count++] = capture;
    CUresult result = capture_enter(stream, capture);
    if (result != CUDA_SUCCESS)
        end_capture(capture, false);
    return result;
}

static bool is_joined(const struct capture *capture, CUgraphNode last)
{
    VEC_FOR_EACH (node, &capture->graph->nodes)
        if (node_dependency_on(*node, last))
            return true;
    return frontier_has(&capture->streams.items[0]->frontier, last);
}

static CUresult check_ending(const struct capture *capture)
{
    if (capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED && !pthread_equal(capture->thread, pthread_self()))
        return refuse(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD, "another thread began the capture");
    if (capture->spoilt_by)
        return refuse(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "%s spoilt the capture", capture->spoilt_by);
    VEC_FOR_EACH (stream, &capture->streams)
        VEC_FOR_EACH (last, &(*stream)->frontier.nodes)
            if (!is_joined(capture, *last))
                return refuse(CUDA_ERROR_STREAM_CAPTURE_UNJOINED,
                              "the stream has not waited for the last work of one that was forked from it");
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph)
{
    STREAM_CALL(stream);
    struct capture *capture = stream->capture;
    if (graph)
        *graph = NULL;
    if (!capture)
        return refuse(CUDA_ERROR_ILLEGAL_STATE, "the stream is not being captured");
    if (stream != capture->streams.items[0])
        return capture_spoil(capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED,
                             "the capture began in another stream");
    CUresult result = check_ending(capture);
    if (result != CUDA_SUCCESS && capture->graph->nodes.count > 0)
        report(gpu.findings, FINDING_INVALID_LAUNCH, NULL, "a capture fails, so its work does not run");
    if (result == CUDA_SUCCESS && graph)
        *graph = capture->graph;
    end_capture(capture, result == CUDA_SUCCESS && graph);
    return result;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status)
{
    STREAM_CALL(stream);
    VEC_FOR_EACH (capture, &captures)
        if (stream_is_legacy(stream) && has_blocking_stream(*capture))
            return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    return GIVE(status, !stream->capture             ? CU_STREAM_CAPTURE_STATUS_NONE
                        : stream->capture->spoilt_by ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                                     : CU_STREAM_CAPTURE_STATUS_ACTIVE);
}

#if CUDA_VERSION >= 12030
/* Gives a value if it is asked for. */
#define OFFER(pointer, value) (void)GIVE(pointer, value)

CUresult cuStreamGetCaptureInfo_v3(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *graph, const CUgraphNode **nodes, const CUgraphEdgeData **data,
                                   size_t *count)
{
    static VEC(CUgraphEdgeData) plain_edges;
    STREAM_CALL(stream);
    TRY(cuStreamIsCapturing(stream, status));
    if (*status != CU_STREAM_CAPTURE_STATUS_ACTIVE)
        return CUDA_SUCCESS;
    while (plain_edges.count < stream->frontier.nodes.count)
        if (!VEC_PUSH(&plain_edges, (CUgraphEdgeData){0}))
            return CUDA_ERROR_OUT_OF_MEMORY;
    OFFER(id, stream->capture->id);
    OFFER(graph, stream->capture->graph);
    OFFER(nodes, stream->frontier.nodes.items);
    OFFER(data, plain_edges.items);
    OFFER(count, stream->frontier.nodes.count);
    return CUDA_SUCCESS;
}

CUresult cuStreamUpdateCaptureDependencies_v2(CUstream stream, CUgraphNode *nodes,
                                              const CUgraphEdgeData *data UNUSED, size_t count,
                                              unsigned flags)
{
    STREAM_CALL(stream);
    REQUIRE(flags <= CU_STREAM_SET_CAPTURE_DEPENDENCIES && (nodes || count == 0));
    if (!stream->capture)
        return refuse(CUDA_ERROR_ILLEGAL_STATE, "the stream is not being captured");
    if (flags == CU_STREAM_SET_CAPTURE_DEPENDENCIES)
        stream->frontier.nodes.count = 0;
    return frontier_join(&stream->frontier, nodes, count);
}
#endif
