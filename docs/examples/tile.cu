// C = A * B^T for one 64 x 8 tile on Hopper, with a bug for docs/tutorial-descriptor.md to find.
#include <cuda.h>
#include <cuda_fp16.h>

#include <cstdio>

constexpr int M = 64, N = 8, K = 64;

__device__ unsigned shared_address(const void *pointer)
{
    return __cvta_generic_to_shared(pointer);
}

// A K-major matrix with the 128B swizzle.
__device__ uint64_t descriptor(const half *start)
{
    uint64_t sbo = 8 * K;
    return shared_address(start) >> 4 | sbo >> 4 << 32 | 1ULL << 62;
}

__device__ void load(half *tile, const CUtensorMap &map, unsigned barrier)
{
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {0, 0}], [%2];" ::
            "r"(shared_address(tile)),
        "l"(&map), "r"(barrier)
        : "memory");
}

__global__ void multiply(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
                         float *c)
{
    __shared__ alignas(1024) half a_tile[M * K], b_tile[N * K];
    __shared__ uint64_t full;
    unsigned barrier = shared_address(&full);
    if (threadIdx.x == 0) {
        asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(barrier) : "memory");
        asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier),
                     "n"(2 * (M + N) * K));
        load(a_tile, a, barrier);
        load(b_tile, b, barrier);
    }
    __syncthreads();
    asm volatile(
        "{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra again; }" ::"r"(
            barrier)
        : "memory");

    float d[4] = {};
    asm volatile("wgmma.fence.sync.aligned;" : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]));
    for (int k = 0; k < K; k += 16)
        asm volatile(
            "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"
            : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
            : "l"(descriptor(a_tile + k)), "l"(descriptor(b_tile + k)));
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]));

    int row = threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4, column = threadIdx.x % 4 * 2;
    for (int i = 0; i < 4; i++)
        c[(row + i / 2 * 8) * N + column + i % 2] = d[i];
}

// Every element of row r is r + 1.
static CUtensorMap numbered_rows(unsigned rows)
{
    half *data;
    cudaMallocManaged(&data, rows * K * sizeof *data);
    for (unsigned i = 0; i < rows * K; i++)
        data[i] = __float2half(i / K + 1);
    CUtensorMap map;
    cuuint64_t dims[] = {K, rows}, stride = K * sizeof *data;
    cuuint32_t box[] = {K, rows}, steps[] = {1, 1};
    cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, data, dims, &stride, box, steps,
                           CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                           CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    return map;
}

int main()
{
    float *c;
    cudaMallocManaged(&c, M * N * sizeof *c);
    multiply<<<1, 128>>>(numbered_rows(M), numbered_rows(N), c);
    cudaDeviceSynchronize();
    for (int i = 0; i < M * N; i++) {
        int row = i / N, column = i % N, wanted = (row + 1) * (column + 1) * K;
        if (c[i] != wanted) {
            printf("C[%d][%d] is %g, not %d\n", row, column, c[i], wanted);
            return 1;
        }
    }
    puts("C is right");
}
