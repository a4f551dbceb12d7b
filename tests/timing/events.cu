// Prints the microseconds between two events with three launches between them, and what those summed up.
#include <cstdio>
#include <cstdlib>

__global__ void increment(float *values)
{
    values[blockIdx.x * blockDim.x + threadIdx.x] += 1;
}

int main(int argc, char **argv)
{
    const int blocks = argc > 1 ? atoi(argv[1]) : 1, threads = 1024;
    float *values, first, milliseconds;
    cudaEvent_t start, stop;
    cudaMalloc(&values, sizeof(float) * blocks * threads);
    cudaMemset(values, 0, sizeof(float) * blocks * threads);
    cudaEventCreate(&start);
    cudaEventCreate(&stop);
    cudaEventRecord(start);
    for (int i = 0; i < 3; i++)
        increment<<<blocks, threads>>>(values);
    cudaEventRecord(stop);
    cudaMemcpy(&first, values, sizeof first, cudaMemcpyDeviceToHost);
    cudaEventElapsedTime(&milliseconds, start, stop);
    printf("%.2f us, sum %g\n", 1000 * milliseconds, first);
    return cudaGetLastError() != cudaSuccess;
}
