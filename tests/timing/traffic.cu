// Three kernels whose time is that of their traffic: a sum of arrays of 1 MiB, and a copy in two spellings.
constexpr int ELEMENTS = 1 << 18, THREADS = 256;

__global__ void sum(const float *a, const float *b, float *c)
{
    const int i = blockIdx.x * THREADS + threadIdx.x;
    c[i] = a[i] + b[i];
}

template <bool IS_USUAL> __global__ void copy(const float *from)
{
    __shared__ float tile[THREADS];
    const auto to = unsigned(__cvta_generic_to_shared(tile + threadIdx.x));
    if (IS_USUAL)
        asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(from + threadIdx.x));
    else
        asm volatile("cp.async.shared.global.ca [%0], [%1], 4;" ::"r"(to), "l"(from + threadIdx.x));
    asm volatile("cp.async.wait_all;");
}

int main()
{
    float *arrays[3];
    for (float *&array : arrays)
        if (cudaMalloc(&array, ELEMENTS * sizeof *array) || cudaMemset(array, 0, ELEMENTS * sizeof *array))
            return 1;
    sum<<<ELEMENTS / THREADS, THREADS>>>(arrays[0], arrays[1], arrays[2]);
    copy<true><<<1, THREADS>>>(arrays[0]);
    copy<false><<<1, THREADS>>>(arrays[0]);
    return cudaDeviceSynchronize();
}
