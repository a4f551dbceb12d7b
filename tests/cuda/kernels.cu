// Kernels that check the executor against references on the host.
#include <cuda.h>

#include "harness.cuh"

constexpr unsigned ALL = 0xffffffff;

__device__ unsigned shared_address(const void *pointer)
{
    return unsigned(__cvta_generic_to_shared(pointer));
}

__device__ void barrier_init(uint64_t *barrier)
{
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;\n"
                 "fence.proxy.async;" ::"r"(shared_address(barrier))
                 : "memory");
}

__device__ void barrier_expect(uint64_t *barrier, unsigned bytes)
{
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(barrier)),
                 "r"(bytes)
                 : "memory");
}

__device__ bool barrier_try(uint64_t *barrier)
{
    unsigned done;
    asm volatile(
        "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
        : "=r"(done)
        : "r"(shared_address(barrier))
        : "memory");
    return done;
}

// Bounded, so that a mistake cannot hang a GPU.
__device__ void barrier_wait(uint64_t *barrier)
{
    for (int tries = 0; !barrier_try(barrier); tries++)
        if (tries > 100000)
            __trap();
}

__device__ void cluster_sync()
{
    asm volatile("barrier.cluster.arrive;\nbarrier.cluster.wait;" ::: "memory");
}

__host__ __device__ int collatz_steps(int i)
{
    int steps = 0;
    for (unsigned n = i + 1; n != 1; steps++) {
        if (n % 2 == 0)
            n /= 2;
        else if (steps > 90)
            return -int(n);
        else
            n = 3 * n + 1;
    }
    return steps;
}

// The lanes part ways, some leave, and the rest must meet again for the shuffle.
__global__ void diverge(int *out)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned staying = __ballot_sync(ALL, i % 8 < 6);
    if (i % 8 >= 6)
        return;
    out[i] = __shfl_xor_sync(staying, collatz_steps(i), 1);
}

static void divergence()
{
    Array<int> out(5 * 96);
    diverge<<<5, 96>>>(out);
    CHECK(out.equals([](int i) { return i % 8 < 6 ? collatz_steps(i ^ 1) : 0; }));
}

__global__ void exchange(unsigned *out)
{
    unsigned lane = threadIdx.x, value = lane * lane;
    const unsigned results[] = {
        __shfl_sync(ALL, value, 3, 8),
        __shfl_up_sync(ALL, value, 2, 16),
        __shfl_down_sync(ALL, value, 5),
        __ballot_sync(ALL, lane % 3 == 0),
        unsigned(__any_sync(ALL, lane == 9) + 2 * __all_sync(ALL, lane < 31)),
        __match_any_sync(ALL, lane / 4),
        __reduce_add_sync(lane < 16 ? 0xffff : 0xffff0000, lane),
    };
    for (unsigned i = 0; i < 7; i++)
        out[32 * i + lane] = results[i];
}

static void shuffles()
{
    Array<unsigned> out(7 * 32);
    exchange<<<1, 32>>>(out);
    CHECK(out.equals([](int i) {
        unsigned lane = i % 32;
        const unsigned sources[] = {lane / 8 * 8 + 3, lane % 16 < 2 ? lane : lane - 2,
                                    lane < 27 ? lane + 5 : lane};
        const unsigned others[] = {0x49249249, 1, 15U << lane / 4 * 4, lane < 16 ? 120U : 376U};
        return i < 96 ? sources[i / 32] * sources[i / 32] : others[i / 32 - 3];
    }));
}

// The last block to finish sums the others' histograms, and a lock guards a plain update.
__global__ void contend(unsigned *totals, double *sum, volatile unsigned *histograms)
{
    __shared__ unsigned bins[4], ticket;
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (threadIdx.x < 4)
        bins[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&bins[i % 4], i);
    atomicMax(&totals[0], i * 37 % 501);
    atomicXor(&totals[1], i * i);
    atomicAdd(sum, 0.5 * i);
    if (threadIdx.x % 16 == 0) {
        for (int tries = 0; tries < 1000000 && atomicCAS(&totals[2], 0, 1) != 0; tries++)
            continue;
        __threadfence();
        *(volatile unsigned *)&totals[3] += 1;
        __threadfence();
        atomicExch(&totals[2], 0);
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        histograms[blockIdx.x] = bins[1];
        __threadfence();
        ticket = atomicInc(&totals[4], gridDim.x - 1);
    }
    __syncthreads();
    if (ticket == gridDim.x - 1 && threadIdx.x < gridDim.x)
        atomicAdd(&totals[5], histograms[threadIdx.x]);
}

static void atomics()
{
    Array<unsigned> totals(6), histograms(6);
    Array<double> sum(1);
    contend<<<6, 64>>>(totals, sum, histograms);
    unsigned expected[6] = {0, 0, 0, 24, 0, 0};
    for (unsigned i = 0; i < 384; i++) {
        expected[0] = max(expected[0], i * 37 % 501);
        expected[1] ^= i * i;
        expected[5] += i % 4 == 1 ? i : 0;
    }
    CHECK(totals.equals([&](int i) { return expected[i]; }));
    CHECK(sum.equals([](int) { return 0.5 * 383 * 192; }));
}

// Warp 0 fills a buffer and warp 1 drains it; barrier 1 means full and barrier 2 empty.
__global__ void hand_over(int *out)
{
    __shared__ int buffer[32];
    int lane = threadIdx.x % 32, total = 0;
    for (int round = 0; round < 5; round++) {
        if (threadIdx.x < 32) {
            buffer[lane] = round * lane;
            asm volatile("bar.arrive 1, 64;\nbar.sync 2, 64;" ::: "memory");
        } else if (threadIdx.x < 64) {
            asm volatile("bar.sync 1, 64;" ::: "memory");
            total += buffer[31 - lane];
            asm volatile("bar.arrive 2, 64;" ::: "memory");
        }
    }
    out[threadIdx.x] = total + 1000 * __syncthreads_count(total > 0);
}

static void named_barriers()
{
    Array<int> out(96);
    hand_over<<<1, 96>>>(out);
    CHECK(out.equals([](int i) { return 31000 + (i / 32 == 1 ? 10 * (63 - i) : 0); }));
}

// One copy reaches every block of a cluster; then each reads and updates its neighbour's memory.
__global__ void __cluster_dims__(4, 1, 1) share(const int *in, int *out)
{
    __shared__ alignas(16) int tile[32];
    __shared__ uint64_t full;
    __shared__ int visits;
    unsigned rank = __clusterRelativeBlockRank();
    if (threadIdx.x == 0) {
        visits = 0;
        barrier_init(&full);
        barrier_expect(&full, sizeof tile);
    }
    cluster_sync();
    if (rank == 2 && threadIdx.x == 0)
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
                     " [%0], [%1], 128, [%2], %3;" ::"r"(shared_address(tile)),
                     "l"(in + blockIdx.x / 4 * 32), "r"(shared_address(&full)), "h"(uint16_t(15))
                     : "memory");
    barrier_wait(&full);
    tile[threadIdx.x] += 1000 * rank;
    cluster_sync();
    int seen = ((int *)__cluster_map_shared_rank(tile, (rank + 1) % 4))[threadIdx.x];
    atomicAdd((int *)__cluster_map_shared_rank(&visits, (rank + 3) % 4), rank);
    cluster_sync();
    out[blockIdx.x * 32 + threadIdx.x] = seen + 100000 * visits;
}

static void clusters()
{
    Array<int> in(3 * 32, [](int i) { return 3 * i; }), out(12 * 32);
    share<<<12, 32>>>(in, out);
    CHECK(out.equals([](int i) { return 3 * (i / 128 * 32 + i % 32) + (i / 32 + 1) % 4 * 3201000; }));
}

// Each thread copies 16 bytes, of which only the first 4 * (lane % 5) come from the source.
__global__ void copy_async(const int *in, int *out)
{
    __shared__ alignas(16) int tile[128];
    int lane = threadIdx.x;
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;\n"
                 "cp.async.commit_group;\ncp.async.wait_group 0;" ::"r"(shared_address(tile + 4 * lane)),
                 "l"(in + 4 * lane), "r"(4 * (lane % 5))
                 : "memory");
    __syncwarp();
    for (int i = lane; i < 128; i += 32)
        out[i] = tile[i];
}

static void async_copies()
{
    Array<int> in(128, [](int i) { return i + 1; }), out(128);
    copy_async<<<1, 32>>>(in, out);
    CHECK(out.equals([](int i) { return i % 4 < i / 4 % 5 ? i + 1 : 0; }));
}

// Transposes four 8 x 8 matrices, and also shows the registers that they pass through.
__global__ void move_matrices(uint16_t *out)
{
    __shared__ alignas(16) uint16_t in[256], transposed[256];
    unsigned lane = threadIdx.x, r[4];
    for (unsigned i = lane; i < 256; i += 32)
        in[i] = uint16_t(i);
    __syncwarp();
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
                 : "r"(shared_address(in + 8 * lane))
                 : "memory");
    asm volatile("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%4], {%0, %1, %2, %3};" ::"r"(r[0]),
                 "r"(r[1]), "r"(r[2]), "r"(r[3]), "r"(shared_address(transposed + 8 * lane))
                 : "memory");
    __syncwarp();
    for (unsigned i = 0; i < 4; i++)
        ((unsigned *)out)[128 + 32 * i + lane] = r[i];
    for (unsigned i = lane; i < 256; i += 32)
        out[i] = transposed[i];
}

static void matrices()
{
    Array<uint16_t> out(512);
    move_matrices<<<1, 32>>>(out);
    CHECK(out.equals([](int i) { return i < 256 ? i / 64 * 64 + i % 8 * 8 + i / 8 % 8 : i - 256; }));
}

// Points a map at another, narrower tensor, and loads an 8 x 4 box at (4, 1) through it.
__global__ void retarget(const __grid_constant__ CUtensorMap original, CUtensorMap *edited, const int *tensor,
                         int *out)
{
    __shared__ alignas(128) CUtensorMap draft;
    __shared__ alignas(128) int tile[32];
    __shared__ uint64_t full;
    if (threadIdx.x == 0) {
        draft = original;
        barrier_init(&full);
        asm volatile("tensormap.replace.tile.global_address.shared::cta.b1024.b64 [%0], %1;\n"
                     "tensormap.replace.tile.global_dim.shared::cta.b1024.b32 [%0], 0, 10;\n"
                     "tensormap.replace.tile.global_stride.shared::cta.b1024.b64 [%0], 0, %2;" ::"r"(
                         shared_address(&draft)),
                     "l"(tensor), "l"(48L)
                     : "memory");
    }
    __syncwarp();
    asm volatile("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned"
                 " [%0], [%1], 128;\n"
                 "fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(edited),
                 "r"(shared_address(&draft))
                 : "memory");
    if (threadIdx.x == 0) {
        barrier_expect(&full, sizeof tile);
        asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                     " [%0], [%1, {4, 1}], [%2];" ::"r"(shared_address(tile)),
                     "l"(edited), "r"(shared_address(&full))
                     : "memory");
    }
    barrier_wait(&full);
    out[threadIdx.x] = tile[threadIdx.x];
}

static void tensor_maps()
{
    Array<int> decoy(16 * 8), tensor(12 * 8, [](int i) { return i + 1; }), out(32);
    const cuuint64_t dims[] = {16, 8}, strides[] = {64};
    const cuuint32_t box[] = {8, 4}, steps[] = {1, 1};
    CUtensorMap map, *edited;
    decltype(&cuTensorMapEncodeTiled) encode;
#if CUDART_VERSION >= 12050
    OK(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", (void **)&encode, 12000,
                                        cudaEnableDefault));
#else
    OK(cudaGetDriverEntryPoint("cuTensorMapEncodeTiled", (void **)&encode, cudaEnableDefault));
#endif
    OK(encode(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, decoy, dims, strides, box, steps,
              CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
              CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
    OK(cudaMalloc(&edited, sizeof map));
    retarget<<<1, 32>>>(map, edited, tensor, out);
    CHECK(out.equals([](int i) { return 4 + i % 8 < 10 ? 12 * (1 + i / 8) + 4 + i % 8 + 1 : 0; }));
}

// The remaining cases are for the emulator alone: on a GPU their outcome is unsure, or they never end.
__global__ void take_tickets(unsigned *counter)
{
    unsigned ticket = atomicAdd(counter, 1);
    printf("block %u took ticket %u\n", blockIdx.x, ticket);
}

static void tickets()
{
    Array<unsigned> counter(1);
    take_tickets<<<24, 1>>>(counter);
    CHECK(counter.equals([](int) { return 24; }));
}

__global__ void overrun(int *out)
{
    out[threadIdx.x] = 1; // one too far
}

static void out_of_range()
{
    int *out;
    OK(cudaMalloc(&out, 32 * sizeof(int)));
    overrun<<<1, 33>>>(out);
    puts(cudaGetErrorName(cudaDeviceSynchronize()));
}

__global__ void starve()
{
    __shared__ uint64_t full;
    barrier_init(&full);
    barrier_expect(&full, 64);
    while (!barrier_try(&full))
        continue;
}

static void deadlock()
{
    starve<<<1, 1>>>();
    puts(cudaGetErrorName(cudaDeviceSynchronize()));
}

__global__ void count_up(volatile int *counter)
{
    while (*counter < 100000)
        *counter = *counter + 1;
}

static void long_loop()
{
    Array<int> counter(1);
    count_up<<<1, 1>>>(counter);
    puts(cudaGetErrorName(cudaDeviceSynchronize()));
}

int main(int argc, char **argv)
{
    static const Case cases[] = {
        CASE(divergence), CASE(shuffles),     CASE(atomics),  CASE(named_barriers),
        CASE(clusters),   CASE(async_copies), CASE(matrices), CASE(tensor_maps),
        CASE(tickets),    CASE(out_of_range), CASE(deadlock), CASE(long_loop),
    };
    return run_cases(cases, argc, argv);
}
