// Graphs, captured and built by hand. api.sh compares what it prints with an H100's answers.
#include <cuda.h>
#include <thread>
#include <vector>

#include "harness.cuh"

// Each launch leaves a digit, so that the result says what ran, and in which order.
__global__ void append(int *number, int digit)
{
    *number = *number * 10 + digit;
}
__global__ void add(int *sum, const int *term)
{
    *sum += *term;
}

struct Stream {
    cudaStream_t handle;
    explicit Stream(unsigned flags = cudaStreamDefault)
    {
        OK(cudaStreamCreateWithFlags(&handle, flags));
    }
    ~Stream()
    {
        cudaStreamDestroy(handle);
    }
    operator cudaStream_t() const
    {
        return handle;
    }
};

static cudaEvent_t new_event()
{
    cudaEvent_t event;
    OK(cudaEventCreate(&event));
    return event;
}

static void follow(cudaStream_t follower, cudaStream_t leader)
{
    cudaEvent_t event = new_event();
    OK(cudaEventRecord(event, leader));
    OK(cudaStreamWaitEvent(follower, event));
    OK(cudaEventDestroy(event));
}

template <class F> static cudaGraph_t capture(cudaStream_t stream, F issue)
{
    cudaGraph_t graph;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    issue();
    OK(cudaStreamEndCapture(stream, &graph));
    return graph;
}

static cudaGraphExec_t instantiate(cudaGraph_t graph, unsigned long long flags = 0)
{
    cudaGraphExec_t executable;
    OK(cudaGraphInstantiate(&executable, graph, flags));
    return executable;
}

static void run(cudaGraphExec_t executable)
{
    OK(cudaGraphLaunch(executable, nullptr));
    OK(cudaDeviceSynchronize());
}

static std::vector<cudaGraphNode_t> nodes_of(cudaGraph_t graph)
{
    size_t count;
    OK(cudaGraphGetNodes(graph, nullptr, &count));
    std::vector<cudaGraphNode_t> nodes(count);
    if (count)
        OK(cudaGraphGetNodes(graph, nodes.data(), &count));
    return nodes;
}

// Each node's type, and how many nodes come directly before and after it.
static void describe(cudaGraph_t graph)
{
    for (cudaGraphNode_t node : nodes_of(graph)) {
        cudaGraphNodeType type;
        size_t before, after;
        OK(cudaGraphNodeGetType(node, &type));
        OK(cudaGraphNodeGetDependencies(node, nullptr, nullptr, &before));
        OK(cudaGraphNodeGetDependentNodes(node, nullptr, nullptr, &after));
        printf("type %d (%zu, %zu); ", type, before, after);
    }
    size_t roots, edges;
    OK(cudaGraphGetRootNodes(graph, nullptr, &roots));
    OK(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &edges));
    printf("%zu roots, %zu edges\n", roots, edges);
}

static int status_of(cudaStream_t stream)
{
    cudaStreamCaptureStatus status;
    OK(cudaStreamIsCapturing(stream, &status));
    return status;
}

static void fork_and_join()
{
    Stream main, side;
    int *on_device, *pinned;
    OK(cudaMalloc(&on_device, 2 * sizeof(int)));
    OK(cudaMallocHost(&pinned, 2 * sizeof(int)));
    pinned[0] = pinned[1] = 0;
    cudaGraph_t graph = capture(main, [&] {
        OK(cudaMemsetAsync(on_device, 0, sizeof(int), main));
        follow(side, main);
        for (int digit = 1; digit <= 2; digit++)
            append<<<1, 1, 0, main>>>(on_device, digit);
        OK(cudaMemcpyAsync(on_device + 1, pinned, sizeof(int), cudaMemcpyHostToDevice, side));
        follow(main, side);
        cudaStreamCaptureStatus status;
        unsigned long long id, side_id;
        size_t leaves;
        const cudaGraphNode_t *nodes;
        OK(cudaStreamGetCaptureInfo(main, &status, &id, nullptr, &nodes, nullptr, &leaves));
        OK(cudaStreamGetCaptureInfo(side, &status, &side_id));
        CHECK(status == cudaStreamCaptureStatusActive && id == side_id && leaves == 2);
        add<<<1, 1, 0, main>>>(on_device, on_device + 1);
        OK(cudaMemcpyAsync(pinned + 1, on_device, sizeof(int), cudaMemcpyDefault, main));
        OK(cudaLaunchHostFunc(
            main, [](void *user) { static_cast<int *>(user)[0] += 100 * static_cast<int *>(user)[1]; },
            pinned));
    });
    OK(cudaDeviceSynchronize());
    CHECK(pinned[1] == 0 && status_of(main) == 0 && status_of(side) == 0);
    describe(graph);
    cudaGraphExec_t executable = instantiate(graph);
    OK(cudaGraphDestroy(graph));
    run(executable);
    run(executable);
    CHECK(pinned[1] == 1212);
    OK(cudaGraphExecDestroy(executable));

    // A graph cannot be launched into a capture.
    Array<int> number(1);
    executable = instantiate(capture(main, [&] { append<<<1, 1, 0, main>>>(number, 7); }));
    OK(cudaStreamBeginCapture(main, cudaStreamCaptureModeGlobal));
    SHOW(cudaGraphLaunch(executable, main));
    SHOW(cudaStreamEndCapture(main, &graph));
    cudaGetLastError();
    describe(capture(main, [] {}));
    describe(capture(cudaStreamPerThread, [&] {
        OK(cudaMemsetAsync(on_device, 0, 0, cudaStreamPerThread));
        OK(cudaMemcpyAsync(on_device, pinned, 0, cudaMemcpyDefault, cudaStreamPerThread));
        append<<<1, 1, 0, cudaStreamPerThread>>>(number, 1);
    }));
}

// Shows what a call returns during a capture, and what becomes of the capture.
#define DURING_CAPTURE(mode, ...)                                                          \
    do {                                                                                   \
        cudaGraph_t graph = nullptr;                                                       \
        OK(cudaStreamBeginCapture(stream, cudaStreamCaptureMode##mode));                   \
        append<<<1, 1, 0, stream>>>(number, 1);                                            \
        SHOW(__VA_ARGS__);                                                                 \
        int status = status_of(stream);                                                    \
        const char *end = cudaGetErrorName(cudaStreamEndCapture(stream, &graph));          \
        printf("    %s: status %d, %s, graph %d\n", #mode, status, end, graph != nullptr); \
        CHECK(status_of(stream) == 0 && status_of(other) == 0);                            \
        cudaGetLastError();                                                                \
    } while (0)

template <class F> static cudaError_t on_thread(F call)
{
    cudaError_t result;
    std::thread([&] { result = call(); }).join();
    return result;
}

static cudaError_t allocate_relaxed()
{
    void *buffer;
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    OK(cudaThreadExchangeStreamCaptureMode(&mode));
    CHECK(mode == cudaStreamCaptureModeGlobal);
    return cudaMalloc(&buffer, 4);
}

static void ignore(cudaStream_t, cudaError_t, void *)
{
}

static void capture_errors()
{
    Stream stream, other, apart(cudaStreamNonBlocking);
    Array<int> number(1);
    cudaEvent_t event = new_event(), earlier = new_event();
    cudaGraph_t none;
    void *buffer, *spare;
    int on_host = 0;
    float time;
    cudaStreamCaptureStatus ignored;
    OK(cudaMalloc(&spare, 4));
    OK(cudaEventRecord(earlier, other));
    SHOW(cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal));
    SHOW(cudaStreamBeginCapture(stream, cudaStreamCaptureMode(9)));
    SHOW(cudaStreamEndCapture(stream, &none));

    DURING_CAPTURE(Global, cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    DURING_CAPTURE(Global, cudaStreamSynchronize(stream));
    DURING_CAPTURE(Relaxed, cudaStreamQuery(stream));
    DURING_CAPTURE(Global, cudaStreamSynchronize(other));
    DURING_CAPTURE(Global, cudaStreamQuery(apart));
    DURING_CAPTURE(Relaxed, cudaStreamSynchronize(other));
    DURING_CAPTURE(Relaxed, cudaStreamSynchronize(cudaStreamLegacy));
    DURING_CAPTURE(Global, cudaDeviceSynchronize());
    DURING_CAPTURE(Relaxed, cudaDeviceSynchronize());
    DURING_CAPTURE(Global, cudaMalloc(&buffer, 4));
    DURING_CAPTURE(ThreadLocal, cudaMalloc(&buffer, 4));
    DURING_CAPTURE(Relaxed, cudaMalloc(&buffer, 4));
    DURING_CAPTURE(Global, cudaMallocHost(&buffer, 4));
    DURING_CAPTURE(Global, cudaMallocManaged(&buffer, 4));
    DURING_CAPTURE(Global, cudaMallocAsync(&buffer, 4, apart));
    DURING_CAPTURE(Global, cudaFree(spare));
    DURING_CAPTURE(Global, cudaFreeAsync(spare, stream));
    DURING_CAPTURE(Global, on_thread([&] { return cudaMalloc(&buffer, 4); }));
    DURING_CAPTURE(ThreadLocal, on_thread([&] { return cudaMalloc(&buffer, 4); }));
    DURING_CAPTURE(Global, on_thread(allocate_relaxed));
    DURING_CAPTURE(Global, on_thread([&] { return cudaStreamEndCapture(stream, &none); }));
    DURING_CAPTURE(Global, cudaMemcpy(&on_host, spare, 4, cudaMemcpyDefault));
    DURING_CAPTURE(Relaxed, cudaMemset(spare, 0, 4));
    DURING_CAPTURE(Global, cudaMemsetAsync(spare, 0, 4, other));
    DURING_CAPTURE(Global, cudaMemcpyAsync(spare, &on_host, 4, cudaMemcpyDefault, stream));
    DURING_CAPTURE(Global, cudaMemsetAsync(spare, 0, 1 << 30, stream));
    DURING_CAPTURE(Global, cudaStreamIsCapturing(cudaStreamLegacy, &ignored));
    DURING_CAPTURE(Global, cudaStreamAddCallback(stream, ignore, nullptr, 0));
    DURING_CAPTURE(Global, cudaStreamWaitEvent(stream, earlier));
    DURING_CAPTURE(Global, cudaStreamWaitEvent(stream, new_event()));
    DURING_CAPTURE(Global, cudaEventSynchronize(earlier));
    DURING_CAPTURE(Global, (cudaEventRecord(event, stream), cudaEventQuery(event)));
    DURING_CAPTURE(Relaxed, (cudaEventRecord(event, stream), cudaEventSynchronize(event)));
    DURING_CAPTURE(Global, (cudaEventRecord(event, stream), cudaEventElapsedTime(&time, earlier, event)));
    DURING_CAPTURE(Global, (cudaEventRecord(event, stream), cudaStreamWaitEvent(cudaStreamLegacy, event)));
    DURING_CAPTURE(Global, (follow(other, stream), cudaSuccess));
    DURING_CAPTURE(Global, (follow(other, stream), cudaMemsetAsync(spare, 0, 4, other)));
    DURING_CAPTURE(Global, (follow(other, stream), cudaStreamEndCapture(other, &none)));
    DURING_CAPTURE(Global, (cudaStreamQuery(stream), cudaMemsetAsync(spare, 0, 4, stream)));
    DURING_CAPTURE(Global, (cudaStreamQuery(stream), cudaEventRecord(event, stream)));
    DURING_CAPTURE(Global, cudaFuncSetAttribute(append, cudaFuncAttributeMaxDynamicSharedMemorySize, 0));

    // An event that a finished capture recorded.
    capture(stream, [&] { OK(cudaEventRecord(event, stream)); });
    SHOW(cudaEventQuery(event));
    SHOW(cudaEventSynchronize(event));
    SHOW(cudaEventElapsedTime(&time, earlier, event));
    SHOW(cudaStreamWaitEvent(other, event));
    DURING_CAPTURE(Global, cudaStreamWaitEvent(stream, event));

    OK(cudaStreamBeginCapture(apart, cudaStreamCaptureModeRelaxed));
    SHOW(cudaMemcpy(&on_host, spare, 4, cudaMemcpyDefault));
    DURING_CAPTURE(Relaxed, (cudaEventRecord(event, apart), cudaStreamWaitEvent(stream, event)));
    SHOW(cudaStreamEndCapture(apart, &none));
    OK(cudaStreamBeginCapture(apart, cudaStreamCaptureModeGlobal));
    SHOW(cudaMemcpy(&on_host, spare, 4, cudaMemcpyDefault));
    SHOW(cudaStreamEndCapture(apart, &none));
    cudaGetLastError();
    CHECK(number.equals([](int) { return 0; }));
}

static void updates()
{
    Stream stream;
    Array<int> number(1);
    auto digits = [&](std::vector<int> wanted) {
        return capture(stream, [&] {
            for (int digit : wanted)
                append<<<1, 1, 0, stream>>>(number, digit);
        });
    };
    cudaGraph_t graph = digits({1, 2});
    cudaGraphExec_t executable = instantiate(graph);
    auto update = [&](cudaGraph_t to) {
        cudaGraphExecUpdateResultInfo info;
        const char *result = cudaGetErrorName(cudaGraphExecUpdate(executable, to, &info));
        printf("update: %s, reason %d, node %d\n", result, info.result, info.errorNode != nullptr);
        cudaGetLastError();
    };
    run(executable);
    update(digits({3, 4}));
    run(executable);
    update(digits({9}));
    update(capture(stream, [&] {
        append<<<1, 1, 0, stream>>>(number, 9);
        OK(cudaMemsetAsync(number, 0, 4, stream));
    }));
    Stream side;
    update(capture(stream, [&] {
        follow(side, stream);
        append<<<1, 1, 0, stream>>>(number, 9);
        append<<<1, 1, 0, side>>>(number, 9);
        follow(stream, side);
    }));
    run(executable);
    CHECK(number[0] == 123434);

    number[0] = 0;
    cudaGraphNode_t first = nodes_of(graph)[0], second = nodes_of(graph)[1];
    cudaKernelNodeParams parameters;
    OK(cudaGraphKernelNodeGetParams(first, &parameters));
    CHECK(parameters.func == reinterpret_cast<void *>(append) &&
          *static_cast<int *>(parameters.kernelParams[1]) == 1);
    int digit = 5;
    void *arguments[] = {&number.data, &digit};
    parameters.kernelParams = arguments;
    OK(cudaGraphExecKernelNodeSetParams(executable, first, &parameters));
    digit = 6;
    OK(cudaGraphKernelNodeSetParams(second, &parameters));
    run(executable);
    run(instantiate(graph));
    OK(cudaGraphNodeSetEnabled(executable, second, false));
    run(executable);
    CHECK(number[0] == 54165);
    SHOW(cudaGraphExecKernelNodeSetParams(executable, nodes_of(digits({1}))[0], &parameters));
    update(capture(stream, [&] {
        add<<<1, 1, 0, stream>>>(number, number);
        append<<<1, 1, 0, stream>>>(number, 9);
    }));
    cudaGetLastError();
    run(executable);
    SHOW_VALUE(number[0]);
}

static void by_hand()
{
    Array<int> number(1, [](int) { return 9; });
    int result = 0, digit = 2;
    void *arguments[] = {&number.data, &digit};
    cudaKernelNodeParams kernel = {reinterpret_cast<void *>(append), 1, 1, 0, arguments, nullptr};
    cudaMemsetParams fill = {number, 0, 1, sizeof(int), 1, 1};
    cudaHostNodeParams twice = {[](void *user) { *static_cast<int *>(user) *= 2; }, &result};
    cudaEvent_t start = new_event(), end = new_event();

    // The nodes are added last first.
    cudaGraph_t graph, inner, clone;
    cudaGraphNode_t nodes[8], node;
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphCreate(&inner, 0));
    OK(cudaGraphAddKernelNode(&node, inner, nullptr, 0, &kernel));
    digit = 3;
    OK(cudaGraphAddEventRecordNode(&nodes[7], graph, nullptr, 0, end));
    OK(cudaGraphAddHostNode(&nodes[6], graph, nullptr, 0, &twice));
    OK(cudaGraphAddMemcpyNode1D(&nodes[5], graph, nullptr, 0, &result, number, 4, cudaMemcpyDefault));
    OK(cudaGraphAddKernelNode(&nodes[4], graph, nullptr, 0, &kernel));
    OK(cudaGraphAddChildGraphNode(&nodes[3], graph, nullptr, 0, inner));
    OK(cudaGraphAddEventRecordNode(&nodes[0], graph, nullptr, 0, start));
    OK(cudaGraphAddEmptyNode(&nodes[1], graph, &nodes[0], 1));
    OK(cudaGraphAddMemsetNode(&nodes[2], graph, &nodes[1], 1, &fill));
    OK(cudaGraphAddDependencies(graph, nodes + 2, nodes + 3, nullptr, 5));
    describe(graph);
    SHOW(cudaGraphAddDependencies(graph, nodes, nodes + 1, nullptr, 1));
    SHOW(cudaGraphAddDependencies(graph, nodes, nodes, nullptr, 1));
    SHOW(cudaGraphAddEmptyNode(&node, graph, &node, 1));
    SHOW(cudaGraphKernelNodeGetParams(nodes[1], &kernel));
    SHOW(cudaGraphCreate(&clone, 1));
    SHOW(cudaGraphLaunch(nullptr, nullptr));
    OK(cudaGraphClone(&clone, graph));
    OK(cudaGraphDestroy(inner));
    cudaGetLastError();
    run(instantiate(clone));
    CHECK(result == 246);
    float time;
    OK(cudaEventElapsedTime(&time, start, end));

    cudaGraphExec_t executable;
    OK(cudaGraphAddDependencies(graph, nodes + 7, nodes, nullptr, 1));
    SHOW(cudaGraphInstantiate(&executable, graph, 0));
    OK(cudaGraphRemoveDependencies(graph, nodes + 7, nodes, nullptr, 1));
    SHOW(cudaGraphRemoveDependencies(graph, nodes + 7, nodes, nullptr, 1));
    OK(cudaGraphDestroyNode(nodes[7]));
    OK(cudaGraphDestroyNode(nodes[6]));
    cudaGetLastError();
    run(instantiate(graph));
    CHECK(result == 123);
}

static void allocations()
{
    Stream stream;
    Array<int> sum(1);
    int *scratch;
    auto use_scratch = [&] {
        OK(cudaMallocAsync(&scratch, 4, stream));
        OK(cudaMemsetAsync(scratch, 0, 4, stream));
        append<<<1, 1, 0, stream>>>(scratch, 4);
        add<<<1, 1, 0, stream>>>(sum, scratch);
    };
    cudaGraph_t graph = capture(stream, [&] { use_scratch(), OK(cudaFreeAsync(scratch, stream)); }), clone;
    describe(graph);
    cudaGraphExec_t executable = instantiate(graph), second;
    SHOW(cudaGraphInstantiate(&second, graph, 0));
    SHOW(cudaGraphClone(&clone, graph));
    cudaGetLastError();
    run(executable);
    run(executable);
    CHECK(sum[0] == 8);

    // What a graph does not free outlives its launch.
    executable = instantiate(capture(stream, use_scratch));
    run(executable);
    SHOW(cudaGraphLaunch(executable, stream));
    cudaGetLastError();
    add<<<1, 1, 0, stream>>>(sum, scratch);
    OK(cudaFreeAsync(scratch, stream));
    run(executable);
    OK(cudaFree(scratch));
    executable = instantiate(capture(stream, use_scratch), cudaGraphInstantiateFlagAutoFreeOnLaunch);
    run(executable);
    run(executable);
    CHECK(sum[0] == 28);
}

static void from_the_driver()
{
    Stream stream;
    Array<int> number(1);
    CUfunction function;
    OK(cudaGetFuncBySymbol(&function, reinterpret_cast<void *>(append)));
    struct {
        int *number;
        int digit;
    } packed = {number, 3};
    size_t size = sizeof(int *) + sizeof(int);
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     CU_LAUNCH_PARAM_END};
    CUgraph graph;
    CUgraphExec executable;
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
    OK(cuMemsetD32Async(CUdeviceptr(number.data), 2, 1, stream));
    OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, extra));
    OK(cuStreamEndCapture(stream, &graph));
    packed.digit = 4;
    CUgraphNode node, last = nodes_of(graph).back();
    const CUDA_KERNEL_NODE_PARAMS kernel = {function, 1, 1, 1, 1, 1, 1, 0, nullptr, extra, nullptr, nullptr};
    OK(cuGraphAddKernelNode(&node, graph, &last, 1, &kernel));
    OK(cuGraphInstantiate(&executable, graph, 0));
    OK(cuGraphUpload(executable, stream));
    OK(cuGraphLaunch(executable, stream));
    CHECK(number.equals([](int) { return 234; }));
}

// A program that ignores the error of a spoilt capture has run none of it.
static void spoilt_capture()
{
    Stream stream;
    Array<int> number(1);
    cudaGraph_t graph;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    append<<<1, 1, 0, stream>>>(number, 1);
    cudaDeviceSynchronize();
    cudaStreamEndCapture(stream, &graph);
}

static void stale_allocation()
{
    Stream stream;
    run(instantiate(capture(stream, [&] {
        int *scratch;
        OK(cudaMallocAsync(&scratch, 4, stream));
        OK(cudaFreeAsync(scratch, stream));
        append<<<1, 1, 0, stream>>>(scratch, 1);
    })));
}

int main(int argc, char **argv)
{
    static const Case cases[] = {
        CASE(fork_and_join), CASE(capture_errors),  CASE(updates),        CASE(by_hand),
        CASE(allocations),   CASE(from_the_driver), CASE(spoilt_capture), CASE(stale_allocation),
    };
    return run_cases(cases, argc, argv);
}
