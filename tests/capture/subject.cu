/* subject CASE: a program for `tcemu verify` to watch. Built with PLANTED, its kernels do wrong what CASE
 * names. Built without, they give the PTX that the emulator is to hold them to. */
#include <cuda.h>
#include <cuda_bf16.h>
#include <dlfcn.h>

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <random>
#include <vector>

#ifndef PLANTED
#define PLANTED 0
#endif

/* clang-format off */
enum Fault { NONE, MISSING, ONE_MMA, TWICE, STALE, EARLY_B, NOISE,
             TRANSPOSED, UNWRITTEN, ZEROS, NEIGHBOUR, SWAPPED, STRAY, VARIES, TRAPS, RELAYED, RELAYED_OFF };
const char *const fault_names[] = {"none", "missing", "one-mma", "twice", "stale", "early-b", "noise",
    "transposed", "unwritten", "zeros", "neighbour", "swapped", "stray", "varies", "traps", "relayed", "relayed-off"};
/* clang-format on */

constexpr int M = 256, N = 64, STEPS = 16, TILE_M = 128, TILE_N = 32, TILE_K = 32, K = STEPS * TILE_K;
constexpr int PITCH = N + 8, BAD_STEP = 14, THREADS = 256;

/* Core matrices of 8 rows by 16 bytes, one after another along K. */
__device__ void fill(uint4 *tile, const uint4 *matrix, int rows, int step)
{
    constexpr int CHUNKS = TILE_K / 8;
    for (int i = threadIdx.x; i < rows * CHUNKS; i += THREADS)
        tile[i] = matrix[(i / (8 * CHUNKS) * 8 + i % 8) * (K / 8) + step * CHUNKS + i / 8 % CHUNKS];
}

__device__ uint64_t descriptor(const uint4 *start)
{
    return (__cvta_generic_to_shared(start) & 0x3ffff) >> 4 | uint64_t{128 >> 4} << 16 |
           uint64_t{512 >> 4} << 32;
}

__device__ void multiply(float (&d)[16], const uint4 *a, const uint4 *b)
{
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n32k16.f32.bf16.bf16 "
        "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15}, %16, %17, 1, 1, 1, 0, 0;"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]), "+f"(d[7]),
          "+f"(d[8]), "+f"(d[9]), "+f"(d[10]), "+f"(d[11]), "+f"(d[12]), "+f"(d[13]), "+f"(d[14]), "+f"(d[15])
        : "l"(descriptor(a)), "l"(descriptor(b)));
}

__device__ unsigned launch_number()
{
    uint64_t number;
    asm("mov.u64 %0, %%gridid;" : "=l"(number));
    return static_cast<unsigned>(number);
}

/* Faults are in the block that has tile (1,0). */
extern "C" __global__ void gemm(const uint4 *a, const uint4 *b, __nv_bfloat16 *out, Fault planted)
{
    __shared__ uint4 a_tile[TILE_M * TILE_K / 8], b_tile[TILE_N * TILE_K / 8];
    const Fault fault = PLANTED && blockIdx.x == 0 && blockIdx.y == 1 ? planted : NONE;
    const int group = threadIdx.x / 128, lane = threadIdx.x % 32;
    float d[16] = {};
#pragma unroll 1
    for (int step = 0; step < STEPS; step++) {
        const Fault now = step == BAD_STEP ? fault : NONE;
        const int a_row =
            (fault == NEIGHBOUR ? 0 : blockIdx.y * TILE_M) - (fault == NOISE && step >= 5 && step <= 9);
        fill(a_tile, a + a_row * (K / 8), TILE_M, now == STALE ? step - 3 : step);
        fill(b_tile, b + blockIdx.x * TILE_N * (K / 8), TILE_N,
             now == STALE ? step - 3 : step + (now == EARLY_B));
        asm volatile("fence.proxy.async;" ::: "memory");
        __syncthreads();
        asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll 1
        for (int i = 0; i < (now == TWICE ? 4 : 2); i++)
            if (now != MISSING && !(now == ONE_MMA && group == 1 && i == 1))
                multiply(d, a_tile + group * 256 + i % 2 * 16, b_tile + i % 2 * 16);
        asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
        for (float &sum : d)
            asm volatile("" : "+f"(sum)::"memory");
        __syncthreads();
    }
    out += blockIdx.y * TILE_M * PITCH + blockIdx.x * TILE_N;
    for (int i = 0; i < 16 && fault != UNWRITTEN; i++) {
        const int row = threadIdx.x / 32 * 16 + i / 2 % 2 * 8, column = i / 4 * 8;
        const int down = lane / 4, along = lane % 4 * 2 + (i + (fault == SWAPPED)) % 2;
        const float noise =
            fault == VARIES && threadIdx.x == 0 ? static_cast<float>(launch_number() % 3 != 1) : 0;
        out[fault == TRANSPOSED ? (row + along) * PITCH + column + down
                                : (row + down) * PITCH + column + along] =
            __float2bfloat16(fmaxf(__fmaf_rn(d[i], fault == ZEROS ? 0 : 0.375F, noise), -2));
    }
    if (fault == STRAY && threadIdx.x == 0)
        out[N + 1] = __float2bfloat16(1);
    if (fault == TRAPS)
        __trap();
}

__constant__ float scale;
__device__ float totals[64];

struct Rows {
    const float *values;
};

/* The planted one adds in another order, and with a fault loses a term. */
extern "C" __global__ void add_up(const Rows *rows, Fault fault)
{
    const unsigned row = PLANTED ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
    if (!(PLANTED && fault == MISSING && row == 3))
        atomicAdd(&totals[threadIdx.x], __fmul_rn(rows->values[row * 64 + threadIdx.x], scale));
}

/* As in a split of K, the last block to arrive finishes the sums. The planted one adds in another order. */
extern "C" __global__ void relay(const float *values, float *sums, float *out, unsigned *arrivals,
                                 Fault fault)
{
    const unsigned row = PLANTED ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
    atomicAdd(&sums[threadIdx.x], values[row * 64 + threadIdx.x]);
    __threadfence();
    __syncthreads();
    if (__syncthreads_or(threadIdx.x == 0 && atomicAdd(arrivals, 1) == gridDim.x - 1))
        out[threadIdx.x] =
            __fmul_rn(__ldcg(&sums[threadIdx.x]), PLANTED && fault == RELAYED_OFF ? 3.001F : 3);
}

/* The planted one is fused, as ptxas may make the other, and with a fault is a little off. */
extern "C" __global__ void multiply_add(const float *x, float *y, Fault fault)
{
    const float a = x[threadIdx.x], b = x[threadIdx.x + 64];
    float result = __fmaf_rn(a, b, fault == NOISE && threadIdx.x == 7 ? a + 1e-5F : a);
    if (!PLANTED)
        asm("{ .reg .f32 product; mul.f32 product, %1, %2; add.f32 %0, product, %1; }"
            : "=f"(result)
            : "f"(a), "f"(b));
    y[threadIdx.x] = result;
}

template <typename T> static T *upload(const std::vector<T> &values)
{
    T *device = nullptr;
    cudaMalloc(&device, values.size() * sizeof(T));
    cudaMemcpy(device, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
    return device;
}

/* Positive, so that every K step adds much the same. */
template <typename T> static T *upload_random(size_t count)
{
    static std::mt19937 random(1);
    std::vector<T> values(count);
    for (T &value : values)
        value = T(static_cast<float>(random() >> 8) / (1 << 24) - 0.25F);
    return upload(values);
}

/* As NVIDIA's runtime does it, with --default-stream per-thread. */
static void launch_by_address(const void *kernel, unsigned threads, void **arguments)
{
    void *find = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2"), *launch = nullptr;
    using Find = decltype(&cuGetProcAddress);
    reinterpret_cast<Find>(find)("cuGetProcAddress", &find, 12000, CU_GET_PROC_ADDRESS_DEFAULT, nullptr);
    reinterpret_cast<Find>(find)("cuLaunchKernel", &launch, 7000,
                                 CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, nullptr);
    cudaFunction_t function = nullptr;
    cudaGetFuncBySymbol(&function, kernel);
    reinterpret_cast<decltype(&cuLaunchKernel)>(launch)(function, 1, 1, 1, threads, 1, 1, 0, nullptr,
                                                        arguments, nullptr);
}

int main(int argc, char **argv)
{
    Fault fault = NONE;
    for (size_t i = 0; i < std::size(fault_names); i++)
        if (argc > 1 && std::strcmp(argv[1], fault_names[i]) == 0)
            fault = static_cast<Fault>(i);

    const auto *a = reinterpret_cast<const uint4 *>(upload_random<__nv_bfloat16>(M * K));
    const auto *b = reinterpret_cast<const uint4 *>(upload_random<__nv_bfloat16>(N * K));
    gemm<<<dim3(N / TILE_N, M / TILE_M), THREADS>>>(a, b, upload_random<__nv_bfloat16>(M * PITCH), fault);

    const float *values = upload_random<float>(40 * 64), third = 1.0F / 3;
    cudaMemcpyToSymbol(scale, &third, sizeof third);
    add_up<<<40, 64>>>(upload(std::vector<Rows>{{values}}), fault);
    float *results = upload_random<float>(64);
    void *arguments[] = {&values, &results, &fault};
    launch_by_address(reinterpret_cast<const void *>(multiply_add), 64, arguments);
    if (fault >= RELAYED)
        relay<<<40, 64>>>(values, upload(std::vector<float>(64)), results, upload(std::vector<unsigned>(1)),
                          fault);

    float total = 0;
    const cudaError_t error = cudaMemcpyFromSymbol(&total, totals, sizeof total);
    std::printf("total %a\n", total);
    return error == cudaSuccess ? 0 : 10;
}
