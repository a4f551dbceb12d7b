// Programmatic dependent launch: each mistake beside its fixed twin. A case prints how many of its results
// are wrong, which on a GPU shows the mistake, and in the emulator is always none.
#include <initializer_list>

#include "harness.cuh"

enum { BLOCKS = 4, THREADS = 64, SIZE = BLOCKS * THREADS };

// Who executes griddepcontrol.wait.
enum Wait { NOBODY, EVERYONE, FIRST_WARP, FIRST_WARP_THEN_BARRIER, TOO_LATE };

__device__ int place()
{
    return int(blockIdx.x * THREADS + threadIdx.x);
}

__device__ void trigger_and_dawdle()
{
    cudaTriggerProgrammaticLaunchCompletion();
    __nanosleep(500000);
}

__device__ void wait_as(Wait wait)
{
    if (wait == EVERYONE || ((wait == FIRST_WARP || wait == FIRST_WARP_THEN_BARRIER) && threadIdx.x < 32))
        cudaGridDependencySynchronize();
    if (wait == FIRST_WARP_THEN_BARRIER)
        __syncthreads();
}

__global__ void produce(int *data, bool triggers)
{
    if (triggers)
        trigger_and_dawdle();
    data[place()] = 1; // the primary's store
}

__global__ void consume(int *out, const int *data, const int *weights, Wait wait)
{
    int weight = weights[place()];
    wait_as(wait);
    out[place()] = weight * data[place()]; // the secondary's load
    if (wait == TOO_LATE)
        cudaGridDependencySynchronize();
}

__global__ void copy(int *out, const volatile int *data, bool reads_first)
{
    int value = reads_first ? data[place()] : 0;
    __syncthreads();
    trigger_and_dawdle();
    out[place()] = reads_first ? value : data[place()]; // the primary's load
}

__global__ void clear(int *data, Wait wait)
{
    wait_as(wait);
    data[place()] = 0; // the secondary's store
}

__global__ void pass_through(bool waits_first)
{
    if (waits_first)
        cudaGridDependencySynchronize();
    cudaTriggerProgrammaticLaunchCompletion();
    cudaGridDependencySynchronize();
}

__global__ void produce_with_flag(int *data, int *flags)
{
    trigger_and_dawdle();
    data[place()] = 1;
    __syncthreads();
    if (threadIdx.x == 0) {
        __threadfence();
        atomicExch(&flags[blockIdx.x], 1);
    }
}

__global__ void consume_with_flag(int *out, const int *data, int *flags)
{
    for (int tries = 0; threadIdx.x == 0 && tries < 100000 && atomicAdd(&flags[blockIdx.x], 0) == 0; tries++)
        __nanosleep(100);
    __threadfence();
    __syncthreads();
    out[place()] = data[place()];
}

__global__ void consume_in_bulk(int *out, const int *data, Wait wait)
{
    __shared__ alignas(16) int tile[THREADS];
    __shared__ uint64_t full;
    auto barrier = unsigned(__cvta_generic_to_shared(&full));
    if (threadIdx.x == 0)
        asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(barrier) : "memory");
    __syncthreads();
    if (threadIdx.x == 32) {
        wait_as(wait);
        asm volatile(
            "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %3;"
            "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%1], [%2], %3, [%0];" ::"r"(
                barrier),
            "r"(unsigned(__cvta_generic_to_shared(tile))), "l"(data + blockIdx.x * THREADS), "n"(sizeof tile)
            : "memory");
    }
    for (int tries = 0, passed = 0; !passed && tries < 10000; tries++)
        asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.b32 %0, 1, 0, p;}"
                     : "=r"(passed)
                     : "r"(barrier)
                     : "memory");
    out[place()] = tile[threadIdx.x];
}

static cudaStream_t stream;
static int *data, *out, *ones;

template <class... Parameters, class... Arguments>
static void launch_early(void (*kernel)(Parameters...), Arguments... arguments)
{
    cudaLaunchAttribute attribute = {};
    attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attribute.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config = {BLOCKS, THREADS, 0, stream, &attribute, 1};
    OK(cudaLaunchKernelEx(&config, kernel, arguments...));
}

static void primary(bool triggers = true)
{
    produce<<<BLOCKS, THREADS, 0, stream>>>(data, triggers);
}

template <Wait wait> static void pair()
{
    primary();
    launch_early(consume, out, data, ones, wait);
}

static void without_trigger()
{
    primary(false);
    launch_early(consume, out, data, ones, NOBODY);
}

static void ordinary()
{
    primary();
    consume<<<BLOCKS, THREADS, 0, stream>>>(out, data, ones, NOBODY);
}

static void after_the_host_waits()
{
    primary();
    OK(cudaStreamSynchronize(stream));
    launch_early(consume, out, data, ones, NOBODY);
}

static void after_a_copy()
{
    primary();
    OK(cudaMemcpyAsync(out, ones, 4, cudaMemcpyDefault, stream));
    launch_early(consume, out, data, ones, NOBODY);
}

template <bool reads_first, Wait wait> static void overwrite()
{
    copy<<<BLOCKS, THREADS, 0, stream>>>(out, ones, reads_first);
    launch_early(clear, ones, wait);
}

template <bool waits_first> static void chain()
{
    primary();
    launch_early(pass_through, waits_first);
    launch_early(consume, out, data, ones, NOBODY);
}

static void flags()
{
    produce_with_flag<<<BLOCKS, THREADS, 0, stream>>>(data, data + SIZE);
    launch_early(consume_with_flag, out, data, data + SIZE);
}

template <Wait wait> static void bulk()
{
    primary();
    launch_early(consume_in_bulk, out, data, wait);
}

template <Wait wait> static void graph()
{
    cudaGraph_t captured;
    cudaGraphExec_t executable;
    OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    pair<wait>();
    OK(cudaStreamEndCapture(stream, &captured));
    OK(cudaGraphInstantiate(&executable, captured, 0));
    OK(cudaGraphLaunch(executable, stream));
}

// The first time, a GPU is still loading the kernels.
template <void issue()> static void count_wrong()
{
    Array<int> results(SIZE, [](int) { return 1; });
    for (int **buffer : {&data, &out, &ones})
        OK(cudaMalloc(buffer, 2 * SIZE * sizeof(int)));
    int values[SIZE], wrong = 0;
    for (int time = 0; time < 2; time++) {
        OK(cudaMemset(data, 0, 2 * SIZE * sizeof(int)));
        OK(cudaMemcpy(ones, results, sizeof values, cudaMemcpyDefault));
        issue();
        OK(cudaMemcpy(values, out, sizeof values, cudaMemcpyDefault));
    }
    for (int value : values)
        wrong += value != 1;
    printf("%d of %d wrong\n", wrong, SIZE);
}

int main(int argc, char **argv)
{
    static const Case cases[] = {
        {"no_wait", count_wrong<pair<NOBODY>>},
        {"late_wait", count_wrong<pair<TOO_LATE>>},
        {"wait", count_wrong<pair<EVERYONE>>},
        {"one_warp_waits", count_wrong<pair<FIRST_WARP>>},
        {"one_warp_waits_for_all", count_wrong<pair<FIRST_WARP_THEN_BARRIER>>},
        {"no_trigger", count_wrong<without_trigger>},
        {"ordinary_launch", count_wrong<ordinary>},
        {"host_waits", count_wrong<after_the_host_waits>},
        {"copy_between", count_wrong<after_a_copy>},
        {"overwrite", count_wrong<overwrite<false, NOBODY>>},
        {"overwrite_after_wait", count_wrong<overwrite<false, EVERYONE>>},
        {"overwrite_after_read", count_wrong<overwrite<true, NOBODY>>},
        {"chain", count_wrong<chain<false>>},
        {"chain_that_waits", count_wrong<chain<true>>},
        {"flags", count_wrong<flags>},
        {"bulk_no_wait", count_wrong<bulk<NOBODY>>},
        {"bulk_wait", count_wrong<bulk<EVERYONE>>},
        {"graph_no_wait", count_wrong<graph<NOBODY>>},
        {"graph_wait", count_wrong<graph<EVERYONE>>},
    };
    OK(cudaStreamCreate(&stream));
    return run_cases(cases, argc, argv);
}
