// Cooperative launches and groups. api.sh compares what it prints with an H100's answers.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda.h>

#include "harness.cuh"

namespace cg = cooperative_groups;

// In each round a thread takes the value of its like in the next block, which has not run yet.
__global__ void rotate(int *values, int rounds)
{
    cg::grid_group grid = cg::this_grid();
    for (int round = 0; round < rounds; round++) {
        int next = values[(grid.thread_rank() + blockDim.x) % grid.size()];
        grid.sync();
        values[grid.thread_rank()] = next + 1;
        grid.sync();
    }
}

__global__ void ask_validity(int *is_valid)
{
    *is_valid = cg::this_grid().is_valid();
}

__global__ void leave_early()
{
    if (blockIdx.x != 1)
        cg::this_grid().sync(); // never passed
}

__global__ void sum_in_groups(int *out)
{
    cg::thread_block block = cg::this_thread_block();
    int rank = int(block.thread_rank());
    int sum = cg::reduce(cg::tiled_partition<64>(block), rank, cg::plus<int>());
    sum += 10000 * cg::inclusive_scan(cg::tiled_partition<8>(block), 1);
    auto alike = cg::labeled_partition(cg::tiled_partition<32>(block), rank % 4);
    out[rank] = sum + 100000 * alike.shfl(rank, 0);
}

static cudaError_t launch_rotate(int *values, int rounds, int blocks, int threads,
                                 cudaStream_t stream = nullptr)
{
    void *arguments[] = {&values, &rounds};
    return cudaLaunchCooperativeKernel(rotate, blocks, threads, arguments, 0, stream);
}

static cudaError_t launch_in_clusters(int *values, int rounds, int blocks, int threads, unsigned cluster)
{
    cudaLaunchAttribute attributes[2] = {};
    attributes[0].id = cudaLaunchAttributeCooperative;
    attributes[0].val.cooperative = 1;
    attributes[1].id = cudaLaunchAttributeClusterDimension;
    attributes[1].val.clusterDim = {cluster, 1, 1};
    const cudaLaunchConfig_t config = {blocks, threads, 0, nullptr, attributes, 2};
    return cudaLaunchKernelEx(&config, rotate, values, rounds);
}

// After a cooperative launch, an H100 leaves its workspace to ordinary ones too.
static void validity()
{
    Array<int> is_valid(1);
    void *arguments[] = {&is_valid.data};
    ask_validity<<<1, 1>>>(is_valid);
    CHECK(is_valid.equals([](int) { return false; }));
    OK(cudaLaunchCooperativeKernel(ask_validity, 1, 1, arguments));
    CHECK(is_valid.equals([](int) { return true; }));
}

static void grid_sync()
{
    enum { BLOCKS = 8, THREADS = 48, SIZE = BLOCKS * THREADS };
    Array<int> values(SIZE, [](int i) { return 100 * i; });
    auto has_had = [&](int rounds) {
        return values.equals([=](int i) { return 100 * ((i + rounds * THREADS) % SIZE) + rounds; });
    };
    OK(launch_rotate(values, 3, BLOCKS, THREADS));
    CHECK(has_had(3));
    OK(launch_in_clusters(values, 1, BLOCKS, THREADS, 2));
    CHECK(has_had(4));

    CUfunction function;
    int rounds = 2;
    void *arguments[] = {&values.data, &rounds};
    OK(cudaGetFuncBySymbol(&function, reinterpret_cast<void *>(rotate)));
    OK(cuLaunchCooperativeKernel(function, BLOCKS, 1, 1, THREADS, 1, 1, 0, nullptr, arguments));
    CHECK(has_had(6));

    cudaGraph_t graph;
    cudaGraphExec_t executable;
    OK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
    OK(launch_rotate(values, 1, BLOCKS, THREADS, cudaStreamPerThread));
    OK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
    OK(cudaGraphInstantiate(&executable, graph, 0));
    OK(cudaGraphLaunch(executable, nullptr));
    CHECK(has_had(7));
}

static void groups()
{
    Array<int> out(128);
    sum_in_groups<<<1, 128>>>(out);
    CHECK(out.equals([](int i) {
        return i / 64 * 64 * 64 + 63 * 32 + 10000 * (i % 8 + 1) + 100000 * (i / 32 * 32 + i % 4);
    }));
}

static void limits()
{
    int sms, each;
    OK(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, rotate, 1024, 0));
    SHOW_VALUE(each);
    SHOW(launch_rotate(nullptr, 0, sms * each, 1024));
    SHOW(launch_rotate(nullptr, 0, sms * each + 1, 1024));
    SHOW(launch_rotate(nullptr, 0, 0, 1024));
    SHOW(launch_rotate(nullptr, 0, 1, 1025));
    SHOW(launch_in_clusters(nullptr, 0, sms * each, 1024, 2));
    SHOW(launch_in_clusters(nullptr, 0, sms * each + 2, 1024, 2));
    SHOW(launch_in_clusters(nullptr, 0, sms * each, 1024, 8));
    SHOW(cudaDeviceSynchronize());
}

static void ordinary_launch()
{
    Array<int> values(64);
    rotate<<<2, 32>>>(values, 1);
}

static void absent_block()
{
    OK(cudaLaunchCooperativeKernel(leave_early, 3, 32, nullptr));
}

int main(int argc, char **argv)
{
    static const Case cases[] = {CASE(validity), CASE(grid_sync),       CASE(groups),
                                 CASE(limits),   CASE(ordinary_launch), CASE(absent_block)};
    return run_cases(cases, argc, argv);
}
