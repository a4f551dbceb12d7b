// The runtime API, alone and mixed with the driver's. api.sh checks what it prints.
#include <cassert>
#include <csignal>
#include <cuda.h>
#include <initializer_list>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.cuh"

__device__ int table[4] = {1, 2, 3, 4};
__constant__ int factor = 3;
__managed__ int tally = 5;

__global__ void scale(int *values)
{
    values[threadIdx.x] *= factor;
}
__global__ void add_table(int *values)
{
    values[threadIdx.x] += table[threadIdx.x % 4];
}
__global__ void count(int *also)
{
    atomicAdd(&tally, 1);
    atomicAdd(also, 100);
}
__global__ void idle()
{
}
__global__ void __launch_bounds__(128) bounded()
{
}
__global__ void __cluster_dims__(2, 1, 1) paired()
{
}
__global__ void staged(int *out, int last)
{
    extern __shared__ int dynamic[];
    __shared__ volatile int fixed[256];
    fixed[threadIdx.x] = dynamic[last] = last;
    *out = fixed[0] + ((volatile int *)dynamic)[last];
}
__global__ void store(int *to)
{
    *to = 1; // the faulting store
}
__global__ void insist(int value)
{
    assert(value == 0);
}
__global__ void give_up()
{
    __trap();
}
__global__ void speak(int number, double real, const char *text)
{
    printf("%d %5u %-4x| %lld %c %.3f %e %g %s %8.3s %% %+d\n", number, 7U, 255, -(1LL << 40), 'z', real,
           real, real, text, "abcdef", int(blockIdx.x));
}

__global__ void greet()
{
    printf("this is printed once\n");
}

static int identity(int i)
{
    return i;
}

static cudaError_t launch_in_clusters(void (*kernel)(), unsigned blocks, unsigned cluster)
{
    cudaLaunchAttribute attribute = {};
    attribute.id = cudaLaunchAttributeClusterDimension;
    attribute.val.clusterDim = {cluster, 1, 1};
    cudaLaunchConfig_t config = {blocks, 32, 0, nullptr, &attribute, 1};
    cudaError_t result = cudaLaunchKernelEx(&config, kernel);
    CHECK(cudaGetLastError() == result);
    return result;
}

static void device()
{
    cudaDeviceProp p;
    OK(cudaGetDeviceProperties(&p, 0));
    printf("sm_%d%d, %d SMs of %d threads, %d blocks, %d registers and %zu bytes\n", p.major, p.minor,
           p.multiProcessorCount, p.maxThreadsPerMultiProcessor, p.maxBlocksPerMultiProcessor,
           p.regsPerMultiprocessor, p.sharedMemPerMultiprocessor);
    printf("block: %d threads, %d x %d x %d, %zu or %zu bytes, %zu reserved; grid: %d x %d x %d\n",
           p.maxThreadsPerBlock, p.maxThreadsDim[0], p.maxThreadsDim[1], p.maxThreadsDim[2],
           p.sharedMemPerBlock, p.sharedMemPerBlockOptin, p.reservedSharedMemPerBlock, p.maxGridSize[0],
           p.maxGridSize[1], p.maxGridSize[2]);
    printf("%zu GiB, L2 %d, bus %d, warp %d, clusters %d, managed %d\n", p.totalGlobalMem >> 30,
           p.l2CacheSize, p.memoryBusWidth, p.warpSize, p.clusterLaunch, p.managedMemory);
    int value;
    SHOW(cudaSetDevice(99));
    SHOW(cudaPeekAtLastError());
    SHOW(cudaSetDevice(0));
    SHOW(cudaGetLastError());
    SHOW(cudaGetLastError());
    SHOW(cudaDeviceGetAttribute(&value, cudaDeviceAttr(9999), 0));
    SHOW(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 99));
    SHOW(cudaGetDeviceCount(nullptr));
    cudaGetLastError();
    puts(cudaGetErrorString(cudaErrorIllegalAddress));
    puts(cudaGetErrorName(cudaError_t(12345)));
}

static void copies()
{
    int host[64], back[64] = {}, *first, *second;
    for (int i = 0; i < 64; i++)
        host[i] = i;
    OK(cudaMalloc(&first, sizeof host));
    OK(cudaMallocAsync(&second, sizeof host, 0));
    OK(cudaMemcpy(first, host, sizeof host, cudaMemcpyHostToDevice));
    OK(cudaMemset(first + 1, 0x101, 8));
    OK(cudaMemcpyAsync(second, first, sizeof host, cudaMemcpyDeviceToDevice));
    OK(cudaMemcpy(back, second, sizeof host, cudaMemcpyDefault));
    for (int i = 0; i < 64; i++)
        CHECK(back[i] == (i == 1 || i == 2 ? 0x01010101 : i));

    char *rows;
    size_t pitch;
    OK(cudaMallocPitch(&rows, &pitch, 32, 8));
    SHOW_VALUE(pitch);
    OK(cudaMemcpy2D(rows, pitch, host, 32, 32, 8, cudaMemcpyHostToDevice));
    OK(cudaMemset2D(rows + pitch + 4, pitch, 0, 8, 2));
    OK(cudaMemcpy2DAsync(back, 16, rows, pitch, 16, 8, cudaMemcpyDeviceToHost));
    OK(cudaDeviceSynchronize());
    for (int y = 0; y < 8; y++)
        for (int x = 0; x < 4; x++)
            CHECK(back[4 * y + x] == (y >= 1 && y <= 2 && x >= 1 && x <= 2 ? 0 : 8 * y + x));

    cudaMemcpy3DParms box = {};
    OK(cudaMalloc3D(&box.dstPtr, make_cudaExtent(8, 2, 2)));
    box.srcPtr = make_cudaPitchedPtr(host, 16, 16, 4);
    box.srcPos = make_cudaPos(4, 2, 1);
    box.extent = make_cudaExtent(8, 2, 2);
    box.kind = cudaMemcpyHostToDevice;
    OK(cudaMemcpy3D(&box));
    OK(cudaMemcpy2D(back, 8, box.dstPtr.ptr, box.dstPtr.pitch, 8, 4, cudaMemcpyDeviceToHost));
    for (int i = 0; i < 8; i++)
        CHECK(back[i] == 16 * (1 + i / 4) + 4 * (2 + i / 2 % 2) + 1 + i % 2);
    OK(cudaFreeAsync(second, 0));
    OK(cudaFree(first));
}

static void refused_copies()
{
    int host[64] = {}, *buffer, *none;
    OK(cudaMalloc(&buffer, 64));
    SHOW(cudaMalloc(&none, 0));
    SHOW_VALUE(none);
    SHOW(cudaMalloc(&none, size_t(1) << 42));
    SHOW(cudaMemcpy(buffer, host, 68, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(host, buffer + 1, 64, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(host, buffer, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(buffer, host, 4, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(buffer, buffer + 1, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(buffer, host, 4, cudaMemcpyKind(9)));
    SHOW(cudaMemcpy(nullptr, host, 4, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2D(buffer, 4, host, 8, 8, 2, cudaMemcpyHostToDevice));
    SHOW(cudaMemset(buffer, 0, 65));
    SHOW(cudaMemset(host, 0, 4));
    SHOW(cudaMemset2D(buffer, 4, 0, 8, 2));
    SHOW(cudaMemcpyToSymbol(table, host, 20));
    SHOW(cudaMemcpyToSymbol(table, host, 4, 0, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpyToSymbol(host, host, 4));
    SHOW(cudaFree(buffer + 1));
    SHOW(cudaFree(host));
    SHOW(cudaFreeHost(buffer));
    SHOW(cudaFree(nullptr));
    SHOW(cudaFree(buffer));
    SHOW(cudaFree(buffer));
    cudaGetLastError();
}

static void show_pointer(const char *name, const void *pointer)
{
    cudaPointerAttributes a;
    OK(cudaPointerGetAttributes(&a, pointer));
    printf("%s: type %d, device %d, on device %d, on host %d\n", name, a.type, a.device,
           a.devicePointer == pointer, a.hostPointer == pointer);
}

static void host_memory()
{
    alignas(4096) static int registered[1024];
    int *pinned, *mapped, *on_device;
    Array<int> managed(4);
    OK(cudaHostAlloc(&pinned, 128, cudaHostAllocMapped));
    OK(cudaMalloc(&on_device, 4));
    show_pointer("pageable", registered);
    SHOW(cudaHostGetDevicePointer(&mapped, registered, 0));
    SHOW(cudaHostUnregister(registered));
    OK(cudaHostRegister(registered, sizeof registered, cudaHostRegisterMapped));
    SHOW(cudaHostRegister(registered, sizeof registered, 0));
    cudaGetLastError();
    for (int *host : {pinned, +registered}) {
        OK(cudaHostGetDevicePointer(&mapped, host + 1, 0));
        host[1] = 7;
        scale<<<1, 1>>>(mapped);
        OK(cudaDeviceSynchronize());
        CHECK(host[1] == 21);
    }
    show_pointer("registered", registered);
    show_pointer("pinned", pinned + 1);
    show_pointer("managed", managed + 1);
    show_pointer("device", on_device);
    SHOW(cudaFree(pinned));
    OK(cudaFreeHost(pinned));
    OK(cudaHostUnregister(registered));
    cudaGetLastError();
}

static void symbols()
{
    Array<int> values(8, identity);
    int five = 5, ten = 10, *address;
    size_t size;
    OK(cudaMemcpyToSymbol(factor, &five, 4));
    OK(cudaMemcpyToSymbolAsync(table, &ten, 4, 8));
    scale<<<1, 8>>>(values);
    add_table<<<1, 8>>>(values);
    CHECK(values.equals([](int i) { return 5 * i + (i % 4 == 2 ? 10 : i % 4 + 1); }));
    OK(cudaGetSymbolAddress((void **)&address, table));
    OK(cudaGetSymbolSize(&size, table));
    scale<<<1, 4>>>(address);
    OK(cudaMemcpyFromSymbol(&ten, table, 4, 12));
    CHECK(size == 16 && ten == 20);

    tally += 2;
    count<<<2, 3>>>(&tally);
    OK(cudaDeviceSynchronize());
    SHOW_VALUE(tally);
}

static void streams()
{
    cudaStream_t stream;
    cudaEvent_t start, end, untimed;
    Array<int> values(4, identity);
    int priority;
    float elapsed = -1;
    OK(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -100));
    OK(cudaStreamGetPriority(stream, &priority));
    SHOW_VALUE(priority);
    OK(cudaEventCreate(&start));
    OK(cudaEventCreate(&end));
    OK(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
    SHOW(cudaEventQuery(start));
    SHOW(cudaEventElapsedTime(&elapsed, start, end));
    OK(cudaEventRecord(start, stream));
    OK(cudaMemsetAsync(values, 0, 8, stream));
    OK(cudaLaunchHostFunc(
        stream, [](void *at) { ((int *)at)[0] = ((int *)at)[1] + 9; }, values));
    OK(cudaEventRecord(untimed, stream));
    OK(cudaStreamWaitEvent(cudaStreamPerThread, untimed));
    OK(cudaEventRecord(end, cudaStreamPerThread));
    OK(cudaEventSynchronize(end));
    SHOW(cudaEventElapsedTime(&elapsed, start, untimed));
    SHOW(cudaEventElapsedTime(&elapsed, start, end));
    SHOW(cudaStreamQuery(stream));
    SHOW(cudaStreamCreateWithFlags(&stream, 8));
    SHOW(cudaEventRecord(nullptr));
    SHOW(cudaStreamDestroy(nullptr));
    cudaGetLastError();
    CHECK(elapsed >= 0 && values.equals([](int i) { return i == 0 ? 9 : i == 1 ? 0 : i; }));
    OK(cudaStreamDestroy(stream));
}

static void attributes()
{
    cudaFuncAttributes a;
    for (const void *kernel : {(void *)staged, (void *)bounded, (void *)paired}) {
        OK(cudaFuncGetAttributes(&a, kernel));
        printf("shared %zu + %d, %d threads, PTX %d, binary %d, carveout %d, cluster %d: %d x %d x %d\n",
               a.sharedSizeBytes, a.maxDynamicSharedSizeBytes, a.maxThreadsPerBlock, a.ptxVersion,
               a.binaryVersion, a.preferredShmemCarveout, a.clusterDimMustBeSet, a.requiredClusterWidth,
               a.requiredClusterHeight, a.requiredClusterDepth);
    }
    SHOW(cudaFuncGetAttributes(&a, (void *)identity));
    SHOW(cudaFuncSetAttribute(staged, cudaFuncAttributeMaxDynamicSharedMemorySize, 231425));
    SHOW(cudaFuncSetAttribute(staged, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
    SHOW(cudaFuncSetAttribute(paired, cudaFuncAttributeRequiredClusterWidth, 4));
    cudaGetLastError();
    for (int limit : {48128, 231424}) {
        OK(cudaFuncSetAttribute(staged, cudaFuncAttributeMaxDynamicSharedMemorySize, limit));
        for (int threads : {32, 100, 1024}) {
            printf("blocks of %d threads:", threads);
            for (int bytes : {0, 10000, 48128, 75776, 75777, 231424}) {
                int blocks = -1;
                OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, staged, threads, bytes));
                printf(" %d", blocks);
            }
            puts("");
        }
    }
    int grid, block;
    OK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, bounded));
    printf("best: %d blocks of %d\n", grid, block);
    Array<int> out(1);
    staged<<<1, 1, 231424>>>(out, 57855);
    CHECK(out.equals([](int) { return 2 * 57855; }));
}

static void refused_launches()
{
    SHOW_LAUNCH(idle<<<1, 1025>>>());
    SHOW_LAUNCH(idle<<<0, 32>>>());
    SHOW_LAUNCH(idle<<<1, dim3(1, 1, 65)>>>());
    SHOW_LAUNCH(idle<<<dim3(1, 65536), 32>>>());
    SHOW_LAUNCH(bounded<<<1, 256>>>());
    SHOW_LAUNCH(idle<<<1, 32, 49152>>>());
    SHOW_LAUNCH(idle<<<1, 32, 49153>>>());
    SHOW_LAUNCH(idle<<<1, 32, 300000>>>());
    SHOW_LAUNCH(paired<<<3, 32>>>());
    SHOW_LAUNCH(paired<<<4, 32>>>());
    SHOW(launch_in_clusters(paired, 4, 4));
    SHOW(launch_in_clusters(idle, 4, 3));
    SHOW(launch_in_clusters(idle, 6, 3));
    SHOW(launch_in_clusters(idle, 4, 0));
    SHOW(launch_in_clusters(idle, 16, 16));
    OK(cudaFuncSetAttribute(idle, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
    SHOW(launch_in_clusters(idle, 16, 16));
    SHOW(launch_in_clusters(idle, 32, 32));
    SHOW(cudaLaunchKernel((void *)identity, 1, 1, nullptr, 0, nullptr));
    SHOW(cudaLaunchKernel((void *)nullptr, 1, 1, nullptr, 0, nullptr));
    SHOW(cudaDeviceSynchronize());
    cudaGetLastError();
}

static void printing()
{
    Array<char> text(3, [](int i) { return "hi"[i]; });
    speak<<<1, 1>>>(-42, 3.14159, text);
    puts("the host comes first");
    OK(cudaDeviceSynchronize());
    puts("and last");
}

static void mixed()
{
    static const char ptx[] = ".version 8.0\n.target sm_90\n.address_size 64\n"
                              ".visible .entry negate(.param .u64 at) {\n"
                              "  .reg .b32 value; .reg .b64 pointer;\n"
                              "  ld.param.u64 pointer, [at]; ld.u32 value, [pointer];\n"
                              "  neg.s32 value, value; st.u32 [pointer], value; ret;\n}\n";
    int *buffer, value = 7;
    OK(cudaMalloc(&buffer, 4));
    OK(cuMemcpyHtoD(CUdeviceptr(buffer), &value, 4));
    CUmodule module;
    CUfunction negate, from_runtime;
    void *arguments[] = {&buffer};
    OK(cuModuleLoadData(&module, ptx));
    OK(cuModuleGetFunction(&negate, module, "negate"));
    OK(cuLaunchKernel(negate, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
    OK(cudaGetFuncBySymbol(&from_runtime, (void *)add_table));
    OK(cuLaunchKernel(from_runtime, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
    OK(cudaLaunchKernel((void *)add_table, 1, 1, arguments));
    OK(cudaMemcpy(&value, buffer, 4, cudaMemcpyDeviceToHost));
    SHOW_VALUE(value);
    OK(cuMemFree(CUdeviceptr(buffer)));
}

static void *add_often(void *values)
{
    CHECK(cudaGetLastError() == cudaSuccess);
    for (int i = 0; i < 50; i++) {
        void *scratch;
        OK(cudaMalloc(&scratch, 64));
        add_table<<<1, 1>>>((int *)values);
        OK(cudaFree(scratch));
    }
    return nullptr;
}

static void threads()
{
    Array<int> values(4);
    pthread_t workers[4];
    CHECK(cudaSetDevice(99) != cudaSuccess);
    for (int i = 0; i < 4; i++)
        OK(pthread_create(&workers[i], nullptr, add_often, values + i));
    for (pthread_t worker : workers)
        OK(pthread_join(worker, nullptr));
    SHOW(cudaGetLastError());
    CHECK(values.equals([](int) { return 50; }));
}

static void reset()
{
    void *buffer;
    OK(cudaMalloc(&buffer, 4));
    OK(cudaDeviceReset());
    SHOW(cudaFree(buffer));
    cudaGetLastError();
    SHOW_LAUNCH(idle<<<1, 1>>>());
    SHOW(cudaDeviceSynchronize());
}

static void show_aftermath()
{
    void *buffer;
    int count;
    SHOW(cudaGetLastError());
    SHOW(cudaDeviceSynchronize());
    SHOW(cudaGetLastError());
    SHOW(cudaGetLastError());
    SHOW(cudaMalloc(&buffer, 4));
    SHOW(cudaGetDeviceCount(&count));
    SHOW(cuCtxSynchronize());
    SHOW_LAUNCH(idle<<<1, 1>>>());
}

static void wild_store()
{
    store<<<1, 1>>>((int *)0x10);
    show_aftermath();
}

static void misaligned_store()
{
    Array<char> bytes(8);
    store<<<1, 1>>>((int *)(bytes + 2));
    SHOW(cudaDeviceSynchronize());
}

static void assertion()
{
    insist<<<1, 1>>>(1);
    SHOW(cudaDeviceSynchronize());
}

static void trap()
{
    give_up<<<1, 1>>>();
    SHOW(cudaDeviceSynchronize());
}

// The remaining cases are for tcemu's own reactions, and have no output to compare.
static void unchecked_launches()
{
    for (int i = 0; i < 3; i++)
        idle<<<1, 32, 65536>>>();
}

static void stale_stream()
{
    cudaStream_t stream;
    OK(cudaStreamCreate(&stream));
    OK(cudaStreamDestroy(stream));
    idle<<<1, 1, 0, stream>>>();
}

static void freed_memory()
{
    int *buffer, host;
    OK(cudaMalloc(&buffer, 64));
    OK(cudaFree(buffer));
    SHOW(cudaMemcpy(&host, buffer, sizeof host, cudaMemcpyDeviceToHost));
    store<<<1, 1>>>(buffer + 2);
}

static void freed_managed_memory()
{
    int *buffer;
    OK(cudaMallocManaged(&buffer, 32));
    OK(cudaFree(buffer));
    store<<<1, 1>>>(buffer);
}

// Longer than `tcemu run` waits for a process that has not used CUDA.
static void linger()
{
    sleep(3);
}

static void unmodelled_call()
{
    cudaIpcMemHandle_t handle;
    cudaIpcGetMemHandle(&handle, nullptr);
    puts("carried on");
}

static void one_launch()
{
    idle<<<dim3(2, 3), 32>>>();
}

static void crash()
{
    raise(SIGKILL);
}

static void leave()
{
    _exit(7);
}

template <class F> static void in_child(F work)
{
    pid_t child = fork();
    if (child == 0) {
        work();
        exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    SHOW_VALUE(status);
}

// It must be the first case, since only a child that is forked before the first call gets a device.
static void children()
{
    in_child(one_launch);
    one_launch();
    in_child([] {
        void *buffer;
        int count = -1;
        SHOW(cudaMalloc(&buffer, 4));
        SHOW(cudaGetDeviceCount(&count));
        SHOW(cudaDeviceSynchronize());
        SHOW(cuInit(0));
        SHOW(cuCtxSynchronize());
    });
    in_child([] { execl("/proc/self/exe", "runtime_api", "one_launch", nullptr); });
    SHOW_VALUE(system("exec /proc/$PPID/exe one_launch leave"));
    OK(cudaDeviceSynchronize());
}

static void fork_while_printing()
{
    greet<<<1, 1>>>();
    in_child([] {});
}

int main(int argc, char **argv)
{
    static const Case cases[] = {
        CASE(device),
        CASE(copies),
        CASE(refused_copies),
        CASE(host_memory),
        CASE(symbols),
        CASE(streams),
        CASE(attributes),
        CASE(refused_launches),
        CASE(printing),
        CASE(mixed),
        CASE(threads),
        CASE(reset),
        CASE(wild_store),
        CASE(misaligned_store),
        CASE(assertion),
        CASE(trap),
        CASE(unchecked_launches),
        CASE(stale_stream),
        CASE(freed_memory),
        CASE(freed_managed_memory),
        CASE(linger),
        CASE(unmodelled_call),
        CASE(one_launch),
        CASE(children),
        CASE(fork_while_printing),
        CASE(crash),
        CASE(leave),
    };
    return run_cases(cases, argc, argv);
}
