/* graphs: a graph of a memset, a copy, two kernels and a host function. It is launched as it was made, then
 * after an update, and with an argument once more after one of its nodes has been changed. */
#include <cooperative_groups.h>

#include <cstdio>

constexpr int COUNT = 64;

extern "C" __global__ void add(int *values, int amount)
{
    values[threadIdx.x] += amount * threadIdx.x;
}

extern "C" __global__ void scale_by_cluster(int *values)
{
    values[blockIdx.x * blockDim.x + threadIdx.x] *= cooperative_groups::this_cluster().num_blocks();
}

static cudaGraph_t build(cudaStream_t stream, int *values, int amount, int *last)
{
    cudaLaunchAttribute pairs = {};
    pairs.id = cudaLaunchAttributeClusterDimension;
    pairs.val.clusterDim = {2, 1, 1};
    const cudaLaunchConfig_t config = {2, COUNT / 2, 0, stream, &pairs, 1};
    cudaGraph_t graph = nullptr;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    cudaMemsetAsync(values, 0, COUNT * sizeof(int), stream);
    add<<<1, COUNT, 0, stream>>>(values, amount);
    cudaLaunchKernelEx(&config, scale_by_cluster, values);
    cudaMemcpyAsync(last, values + COUNT - 1, sizeof(int), cudaMemcpyDeviceToHost, stream);
    cudaLaunchHostFunc(
        stream, [](void *value) { std::printf("last %d\n", *static_cast<int *>(value)); }, last);
    cudaStreamEndCapture(stream, &graph);
    return graph;
}

int main(int argc, char **)
{
    int *values = nullptr, *last = nullptr;
    cudaStream_t stream = nullptr;
    cudaMalloc(&values, COUNT * sizeof(int));
    cudaMallocHost(&last, sizeof(int));
    cudaStreamCreate(&stream);

    cudaGraphExec_t exec = nullptr;
    cudaGraph_t graph = build(stream, values, 1, last);
    cudaGraphInstantiate(&exec, graph);
    cudaGraphLaunch(exec, stream);

    cudaGraph_t update = build(stream, values, 10, last);
    cudaGraphExecUpdateResultInfo outcome;
    cudaGraphExecUpdate(exec, update, &outcome);
    cudaGraphDestroy(update);
    cudaGraphLaunch(exec, stream);

    if (argc > 1) {
        cudaStreamSynchronize(stream);
        cudaGraphNode_t memset = nullptr;
        size_t count = 1;
        cudaGraphGetRootNodes(graph, &memset, &count);
        cudaGraphNodeSetEnabled(exec, memset, false);
        cudaGraphLaunch(exec, stream);
    }
    cudaStreamSynchronize(stream);
    return cudaGetLastError() == cudaSuccess ? 0 : 10;
}
