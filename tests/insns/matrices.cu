// Kernels on mma.sync, wmma and im2col, as people write them. Each is checked against plain loops, and prints
// a hash of its bits for comparison with a GPU.
#include <cmath>
#include <cuda.h>
#include <cuda_fp16.h>
#include <mma.h>

#include "../cuda/harness.cuh"

using namespace nvcuda;

enum Bug { NO_BUG, UNSET_ACCUMULATOR, UNWRITTEN_TILE, NO_BARRIER, ODD_STRIDE, WRONG_SWIZZLE, OUTSIDE_BOX };

static float noise(int i)
{
    return float(int((i * 2654435761U) >> 16 & 2047) - 1024) / 1024;
}

template <class F> static void compare(const Array<float> &out, double tolerance, F reference)
{
    cudaError_t status = cudaDeviceSynchronize();
    uint32_t hash = 0, wrong = 0;
    for (size_t i = 0; status == cudaSuccess && i < out.count; i++) {
        uint32_t bits;
        memcpy(&bits, &out.data[i], sizeof bits);
        hash = hash * 16777619 ^ bits;
        wrong += !(fabs(out.data[i] - reference(int(i))) <= tolerance);
    }
    printf("%s, %u wrong, hash %08x\n", cudaGetErrorName(status), wrong, hash);
}

constexpr int SIDE = 32, DEPTH = 64, PADDED = 24;

// Four warps, with a row-major A and B staged in padded shared memory.
__global__ void staged_gemm(const half *a, const half *b, float *d, Bug bug)
{
    __shared__ __align__(32) half a_tile[SIDE][PADDED], b_tile[16][SIDE + 8];
    int row = threadIdx.x / 64 * 16, column = threadIdx.x / 32 % 2 * 16;
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> x;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> y;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
    wmma::fill_fragment(sum, 0);
#pragma unroll 1
    for (int k = 0; k < DEPTH; k += 16) {
        for (int i = threadIdx.x; i < SIDE * 16; i += blockDim.x) {
            a_tile[i / 16][i % 16] = a[i / 16 * DEPTH + k + i % 16];
            if (bug != UNWRITTEN_TILE || i < SIDE * 14)
                b_tile[i / SIDE][i % SIDE] = b[k * SIDE + i];
        }
        __syncthreads();
        wmma::load_matrix_sync(x, a_tile[row], bug == ODD_STRIDE ? PADDED - 4 : PADDED);
        wmma::load_matrix_sync(y, &b_tile[0][column], SIDE + 8);
        wmma::mma_sync(sum, x, y, sum);
        if (bug != NO_BARRIER)
            __syncthreads();
    }
    wmma::store_matrix_sync(d + row * SIDE + column, sum, SIDE, wmma::mem_row_major);
}

template <Bug bug> static void staged()
{
    Array<half> a(SIDE * DEPTH, noise), b(DEPTH * SIDE, [](int i) { return noise(i + 9999); });
    Array<float> d(SIDE * SIDE);
    staged_gemm<<<1, 128>>>(a, b, d, bug);
    compare(d, 1e-4, [&](int i) {
        double sum = 0;
        for (int k = 0; k < DEPTH; k++)
            sum += double(float(a.data[i / SIDE * DEPTH + k])) * float(b.data[k * SIDE + i % SIDE]);
        return sum;
    });
}

// Straight from global memory, all in columns, and out through shared memory to the same warp.
template <class Input, class Stored, class Sum, int M, int N, int K>
__global__ void direct_gemm(const Stored *a, const Stored *b, float *d)
{
    __shared__ __align__(32) Sum staging[M * N];
    wmma::fragment<wmma::matrix_a, M, N, K, Input, wmma::col_major> x;
    wmma::fragment<wmma::matrix_b, M, N, K, Input, wmma::col_major> y;
    wmma::fragment<wmma::accumulator, M, N, K, Sum> sum;
    wmma::fill_fragment(sum, 1);
    for (int k = 0; k < DEPTH; k += K) {
        wmma::load_matrix_sync(x, a + k * SIDE, SIDE);
        wmma::load_matrix_sync(y, b + k, DEPTH);
        wmma::mma_sync(sum, x, y, sum);
    }
    wmma::store_matrix_sync(staging, sum, M, wmma::mem_col_major);
    __syncwarp();
    for (int i = threadIdx.x; i < M * N; i += 32)
        d[i] = float(staging[i]);
}

template <class Input, class Stored, class Sum, int M, int N, int K>
static void direct_one(float scale, double tolerance)
{
    Array<Stored> a(SIDE * DEPTH, [=](int i) { return scale * noise(i); });
    Array<Stored> b(SIDE * DEPTH, [=](int i) { return scale * noise(i + 777); });
    Array<float> d(M * N);
    direct_gemm<Input, Stored, Sum, M, N, K><<<1, 32>>>(a, b, d);
    compare(d, tolerance, [&](int i) {
        double sum = 1;
        for (int k = 0; k < DEPTH; k++)
            sum += double(float(a.data[k * SIDE + i % M])) * float(b.data[i / M * DEPTH + k]);
        return sum;
    });
}

static void direct()
{
    direct_one<half, half, half, 8, 32, 16>(1, 0.05);
    direct_one<wmma::precision::tf32, float, float, 16, 16, 8>(1.1F, 0.05);
    direct_one<signed char, signed char, int, 32, 8, 16>(127, 0);
    direct_one<double, double, double, 8, 8, 4>(1, 1e-5);
}

__device__ uint32_t shared_address(const void *pointer)
{
    return uint32_t(__cvta_generic_to_shared(pointer));
}

__device__ void multiply(float (&d)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1)
{
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

// Loads the 16 by 16 block whose corner is given, from rows of PADDED elements.
template <bool transposed> __device__ void load_block(uint32_t (&to)[4], const half *corner)
{
    uint32_t row = shared_address(corner + threadIdx.x % 16 * PADDED + threadIdx.x % 32 / 16 * 8);
    if (transposed)
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                     : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                     : "r"(row)
                     : "memory");
    else
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                     : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                     : "r"(row)
                     : "memory");
}

constexpr int QUERIES = 32, KEYS = 64, HEAD = 16;

// Attention with an online softmax in base 2. Each warp has 16 queries.
__global__ void attend(const half *q, const half *k, const half *v, float *out, Bug bug)
{
    __shared__ __align__(16) half tiles[QUERIES + 2 * KEYS][PADDED];
    for (int i = threadIdx.x; i < 2 * (QUERIES + 2 * KEYS); i += blockDim.x) {
        const half *from = i < 2 * QUERIES            ? q + 8 * i
                           : i < 2 * (QUERIES + KEYS) ? k + 8 * (i - 2 * QUERIES)
                                                      : v + 8 * (i - 2 * (QUERIES + KEYS));
        asm volatile(
            "cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(&tiles[i / 2][i % 2 * 8])),
            "l"(from)
            : "memory");
    }
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
    uint32_t queries[4], block[4], weights[4];
    float sums[2][4] = {}, most[2] = {-INFINITY, -INFINITY}, total[2] = {};
    if (bug == UNSET_ACCUMULATOR)
        asm volatile("{ .reg .f32 unset; mov.f32 %0, unset; }" : "=f"(sums[1][0]));
    load_block<false>(queries, tiles[threadIdx.x / 32 * 16]);
#pragma unroll 1
    for (int key = 0; key < KEYS; key += 16) {
        float scores[2][4] = {};
        load_block<false>(block, tiles[QUERIES + key]);
        for (int n = 0; n < 2; n++)
            multiply(scores[n], queries, block[n], block[n + 2]);
        for (int row = 0; row < 2; row++) {
            float top = most[row];
            for (int i = 0; i < 4; i++)
                top = fmaxf(top, scores[i / 2][2 * row + i % 2]);
            for (int step = 1; step <= 2; step *= 2)
                top = fmaxf(top, __shfl_xor_sync(~0U, top, step));
            float shrink = exp2f(most[row] - top);
            most[row] = top;
            total[row] = __fmul_rn(total[row], shrink);
            for (int n = 0; n < 2; n++) {
                half2 pair =
                    __floats2half2_rn(exp2f(scores[n][2 * row] - top), exp2f(scores[n][2 * row + 1] - top));
                total[row] += float(pair.x) + float(pair.y);
                memcpy(&weights[2 * n + row], &pair, sizeof pair);
                for (int i = 2 * row; i < 2 * row + 2 && key > 0; i++)
                    sums[n][i] *= shrink;
            }
        }
        load_block<true>(block, tiles[QUERIES + KEYS + key]);
        for (int n = 0; n < 2; n++)
            multiply(sums[n], weights, block[2 * n], block[2 * n + 1]);
    }
    for (int i = 0; i < 4; i++)
        total[i / 2] += __shfl_xor_sync(~0U, total[i / 2], 1 + i % 2);
    for (int i = 0; i < 8; i++) {
        int row = threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4 + i / 2 % 2 * 8;
        out[row * HEAD + i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2] = sums[i / 4][i % 4] / total[i / 2 % 2];
    }
}

template <Bug bug> static void attention()
{
    Array<half> q(QUERIES * HEAD, noise), k(KEYS * HEAD, [](int i) { return noise(i * i); });
    Array<half> v(KEYS * HEAD, [](int i) { return noise(i + 555); });
    Array<float> out(QUERIES * HEAD);
    attend<<<1, 64>>>(q, k, v, out, bug);
    compare(out, 2e-3, [&](int i) {
        double sum = 0, total = 0;
        for (int key = 0; key < KEYS; key++) {
            double score = 0;
            for (int j = 0; j < HEAD; j++)
                score += double(float(q.data[i / HEAD * HEAD + j])) * float(k.data[key * HEAD + j]);
            sum += exp2(score) * float(v.data[key * HEAD + i % HEAD]);
            total += exp2(score);
        }
        return sum / total;
    });
}

constexpr int IMAGES = 3, HEIGHT = 5, WIDTH = 7, CHANNELS = 32, FILTERS = 8, TAPS = 9, PIXELS = 64;
constexpr int ALL_PIXELS = IMAGES * HEIGHT * WIDTH;

// In a -G build this is a callee, which stores the sums before it waits. Its descriptors are "register +
// constant".
__device__ void multiply_tiles(float (&d)[4], uint64_t a, uint64_t b)
{
    asm volatile(
        "wgmma.fence.sync.aligned;\n"
        "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0,%1,%2,%3}, %4, %5, 1, 1, 1, 0, 0;\n"
        "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0,%1,%2,%3}, %4+2, %5+2, 1, 1, 1, 0, 0;\n"
        "wgmma.commit_group.sync.aligned;"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "l"(a), "l"(b)
        : "memory");
    asm volatile("wgmma.wait_group.sync.aligned 0;"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])::"memory");
}

// A padded 3 by 3 convolution, one tap at a time.
__global__ void convolve(const __grid_constant__ CUtensorMap images,
                         const __grid_constant__ CUtensorMap filters, float *out, Bug bug)
{
    __shared__ __align__(1024) half column[PIXELS][CHANNELS], taps[FILTERS][CHANNELS];
    __shared__ uint64_t full;
    uint32_t barrier = shared_address(&full);
    int first = blockIdx.x * PIXELS;
    if (threadIdx.x == 0)
        asm volatile("mbarrier.init.shared.b64 [%0], 1;\nfence.proxy.async;" ::"r"(barrier) : "memory");
    float sums[4] = {};
    for (int tap = 0; tap < TAPS; tap++) {
        __syncthreads();
        if (threadIdx.x == 0)
            asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;\n"
                         "cp.async.bulk.tensor.4d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes"
                         " [%2], [%3, {0, %4, %5, %6}], [%0], {%7, %8};\n"
                         "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                         " [%9], [%10, {0, %11}], [%0];" ::"r"(barrier),
                         "n"(sizeof column + sizeof taps), "r"(shared_address(column)), "l"(&images),
                         "r"(first % WIDTH - (bug == OUTSIDE_BOX ? 2 : 1)), "r"(first / WIDTH % HEIGHT - 1),
                         "r"(first / WIDTH / HEIGHT), "h"(uint16_t(tap % 3)), "h"(uint16_t(tap / 3)),
                         "r"(shared_address(taps)), "l"(&filters), "r"(tap * FILTERS)
                         : "memory");
        uint32_t done = 0;
        for (int tries = 0; !done && tries < 1000000; tries++)
            asm volatile(
                "{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                : "=r"(done)
                : "r"(barrier), "r"(tap % 2)
                : "memory");
        __syncwarp();
        const uint64_t swizzle_64 = uint64_t(2) << 62, swizzle_32 = uint64_t(3) << 62,
                       strides = uint64_t(512 / 16) << 32;
        multiply_tiles(
            sums, (bug == WRONG_SWIZZLE ? swizzle_32 : swizzle_64) | strides | shared_address(column) / 16,
            swizzle_64 | strides | shared_address(taps) / 16);
    }
    for (int i = 0; i < 4; i++) {
        int pixel = first + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4 + i / 2 * 8;
        if (pixel < ALL_PIXELS)
            out[pixel * FILTERS + threadIdx.x % 4 * 2 + i % 2] = sums[i];
    }
}

template <Bug bug> static void convolution()
{
    Array<half> x(ALL_PIXELS * CHANNELS, noise),
        w(TAPS * FILTERS * CHANNELS, [](int i) { return noise(i + 33); });
    Array<float> out(ALL_PIXELS * FILTERS);
    const cuuint64_t dims[] = {CHANNELS, WIDTH, HEIGHT, IMAGES}, filter_dims[] = {CHANNELS, TAPS * FILTERS};
    const cuuint64_t strides[] = {2 * CHANNELS, 2 * CHANNELS * WIDTH, 2 * CHANNELS * WIDTH * HEIGHT};
    const cuuint32_t steps[] = {1, 1, 1, 1}, box[] = {CHANNELS, FILTERS};
    const int corner[] = {-1, -1};
    CUtensorMap images, filters;
    OK(cuTensorMapEncodeIm2col(&images, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 4, x.data, dims, strides, corner,
                               corner, CHANNELS, PIXELS, steps, {}, CU_TENSOR_MAP_SWIZZLE_64B, {}, {}));
    OK(cuTensorMapEncodeTiled(&filters, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, w.data, filter_dims, strides, box,
                              steps, {}, CU_TENSOR_MAP_SWIZZLE_64B, {}, {}));
    convolve<<<(ALL_PIXELS + PIXELS - 1) / PIXELS, 128>>>(images, filters, out, bug);
    compare(out, 1e-3, [&](int i) {
        int pixel = i / FILTERS;
        double sum = 0;
        for (int j = 0; j < TAPS * CHANNELS; j++) {
            int tap = j / CHANNELS, right = tap % 3 - 1, down = tap / 3 - 1;
            if (unsigned(pixel % WIDTH + right) < WIDTH && unsigned(pixel / WIDTH % HEIGHT + down) < HEIGHT)
                sum += double(float(x.data[(pixel + down * WIDTH + right) * CHANNELS + j % CHANNELS])) *
                       float(w.data[(tap * FILTERS + i % FILTERS) * CHANNELS + j % CHANNELS]);
        }
        return sum;
    });
}

int main(int argc, char **argv)
{
    const Case cases[] = {{"staged", staged<NO_BUG>},
                          CASE(direct),
                          {"attention", attention<NO_BUG>},
                          {"convolution", convolution<NO_BUG>},
                          {"unwritten_tile", staged<UNWRITTEN_TILE>},
                          {"no_barrier", staged<NO_BARRIER>},
                          {"odd_stride", staged<ODD_STRIDE>},
                          {"unset_accumulator", attention<UNSET_ACCUMULATOR>},
                          {"wrong_swizzle", convolution<WRONG_SWIZZLE>},
                          {"outside_box", convolution<OUTSIDE_BOX>}};
    return run_cases(cases, argc, argv);
}
