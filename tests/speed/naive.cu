// naive host|device M N K: the first GEMM that anyone writes, as a loop or with a thread for each element.
// Prints a hash of the result.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

struct Shape {
    int m, n, k;
};

__host__ __device__ static void one_element(const float *a, const float *b, float *c, Shape shape, int row,
                                            int column)
{
    float sum = 0;
    for (int i = 0; i < shape.k; i++)
        sum += a[row * shape.k + i] * b[i * shape.n + column];
    c[row * shape.n + column] = sum;
}

__global__ void naive(const float *a, const float *b, float *c, Shape shape)
{
    int row = blockIdx.y * blockDim.y + threadIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < shape.m && column < shape.n)
        one_element(a, b, c, shape, row, column);
}

// Small integers, so that the sums are the same whether or not a multiply and an add are fused.
static float *matrix(int rows, int columns, bool on_device)
{
    float *values = nullptr;
    size_t count = size_t(rows) * columns;
    if (!on_device)
        values = static_cast<float *>(malloc(count * sizeof *values));
    else if (cudaMallocManaged(&values, count * sizeof *values) != cudaSuccess)
        exit(1);
    for (size_t i = 0; i < count; i++)
        values[i] = float(i * 7 % 11) - 5;
    return values;
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    const bool on_device = strcmp(argv[1], "device") == 0;
    const Shape shape = {atoi(argv[2]), atoi(argv[3]), atoi(argv[4])};
    float *a = matrix(shape.m, shape.k, on_device), *b = matrix(shape.k, shape.n, on_device),
          *c = matrix(shape.m, shape.n, on_device);
    if (on_device) {
        naive<<<dim3((shape.n + 15) / 16, (shape.m + 15) / 16), dim3(16, 16)>>>(a, b, c, shape);
        if (cudaDeviceSynchronize() != cudaSuccess)
            return 1;
    } else {
        for (int row = 0; row < shape.m; row++)
            for (int column = 0; column < shape.n; column++)
                one_element(a, b, c, shape, row, column);
    }
    uint64_t hash = 0;
    for (size_t i = 0; i < size_t(shape.m) * shape.n; i++)
        hash = hash * 31 + int64_t(c[i]);
    printf("%llx\n", static_cast<unsigned long long>(hash));
}
