// Calls, recursion and local memory. It is small, because it is built in several ways.
#include "harness.cuh"

struct Pair {
    short low;
    double high;
};

__host__ __device__ __noinline__ int fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

__host__ __device__ __noinline__ Pair widen(Pair pair, int *counter)
{
    ++*counter;
    return {short(pair.low - 9), pair.high * 2};
}

__host__ __device__ __noinline__ int twice(int value)
{
    return 2 * value;
}

__host__ __device__ int work(int i)
{
    int counters[5] = {};
    Pair pair = {short(i), 0.5};
    for (int round = 0; round < i % 7; round++)
        pair = widen(pair, &counters[(i + round) % 5]);
    int (*volatile chosen)(int) = i % 3 ? twice : fibonacci;
    return chosen(i % 8) + 100 * pair.low + int(pair.high) + counters[i % 5];
}

__global__ void calls(int *out, int *arch_specific)
{
    out[threadIdx.x] = work(threadIdx.x);
#if defined __CUDA_ARCH_FEAT_SM90_ALL || defined __CUDA_ARCH_FEAT_SM100_ALL
    *arch_specific = __CUDA_ARCH__ / 10;
#else
    *arch_specific = 0;
#endif
}

int main()
{
    cudaDeviceProp device;
    OK(cudaGetDeviceProperties(&device, 0));
    printf("%s: capability %d.%d, %d SMs\n", device.name, device.major, device.minor,
           device.multiProcessorCount);
    Array<int> out(70);
    Array<int> arch_specific(1);
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM // then stream 0 can be captured
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    OK(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));
    calls<<<1, 70>>>(out, arch_specific);
    OK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
    CHECK(out[69] == 0);
    OK(cudaGraphInstantiate(&executable, graph, 0));
    OK(cudaGraphLaunch(executable, nullptr));
#else
    calls<<<1, 70>>>(out, arch_specific);
#endif
    OK(cudaPeekAtLastError());
    CHECK(out.equals(work));
    if (arch_specific[0])
        printf("ran the sm_%da code\n", arch_specific[0]);
    else
        puts("ran the generic code");
    return 0;
}
