/* The driver API, without the runtime.
 *
 *   driver_api all FILE        every call below, on the module in FILE, which is axpy.ptx
 *   driver_api run FILE        just load the module and run its kernel
 *   driver_api clusters FILE   how many clusters of each size fit, which differs from chip to chip
 *   driver_api early FILE      describe the device, then load the module and run its kernel
 *   driver_api late FILE       describe it afterwards
 *   driver_api map FILE        encode a tensor map that only Blackwell has, then load and run
 *   driver_api prefer FILE     launch with preferred clusters
 *   driver_api open LIBRARY    name the device through a library that is opened with dlopen()
 *   driver_api blas LIBRARY    call cuBLAS
 *   driver_api rtc LIBRARY     compile the kernel with NVRTC, then load the cubin and run it
 *   driver_api link FILE       link the module with another that uses it */
#include <cuda.h>
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *error_name(CUresult result)
{
    const char *name = NULL;
    return cuGetErrorName(result, &name) == CUDA_SUCCESS ? name : "unknown";
}

static void require(CUresult result, const char *call)
{
    if (result != CUDA_SUCCESS) {
        printf("FAILED: %s: %s\n", call, error_name(result));
        exit(10);
    }
}

#define OK(call) require(call, #call)
#define SHOW(name, ...) printf("%s(%s): %s\n", #name, #__VA_ARGS__, error_name(name(__VA_ARGS__)))

static CUcontext context;
static CUmodule module;
static CUfunction axpy;
static CUdeviceptr out;

static unsigned read_word(CUdeviceptr address)
{
    unsigned word;
    OK(cuMemcpyDtoH(&word, address, sizeof word));
    return word;
}

static void start(void)
{
    OK(cuInit(0));
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    OK(cuCtxSetCurrent(context));
    OK(cuMemAlloc(&out, 256));
}

static void run_axpy(CUfunction function)
{
    unsigned a = 6, x = 7;
    OK(cuMemsetD32(out, 0, 1));
    OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&a, &out, &x}, NULL));
    printf("axpy gives %u\n", read_word(out));
}

static void load_and_run(const char *path)
{
    OK(cuModuleLoad(&module, path));
    OK(cuModuleGetFunction(&axpy, module, "axpy"));
    run_axpy(axpy);
}

static void before_start(void)
{
    CUdevice device;
    const char *text = NULL;
    SHOW(cuDeviceGet, &device, 0);
    SHOW(cuMemAlloc, &out, 4);
    SHOW(cuInit, 1);
    SHOW(cuInit, 0);
    SHOW(cuDeviceGet, &device, 99);
    SHOW(cuMemAlloc, &out, 4);
    SHOW(cuCtxGetDevice, &device);
    SHOW(cuCtxPopCurrent, &context);
    SHOW(cuGetErrorString, 12345, &text);
    OK(cuGetErrorString(CUDA_ERROR_INVALID_VALUE, &text));
    puts(text);
}

static void memory(void)
{
    CUdeviceptr base;
    size_t size;
    unsigned type;
    SHOW(cuMemAlloc, &base, 0);
    OK(cuMemsetD32(out, 0x11223344, 64));
    OK(cuMemsetD16Async(out + 2, 0xaabb, 2, NULL));
    OK(cuMemsetD2D8(out, 4, 0xcc, 1, 2));
    OK(cuMemcpyDtoD(out + 8, out + 2, 4));
    printf("%08x %08x %08x %08x\n", read_word(out), read_word(out + 4), read_word(out + 8),
           read_word(out + 12));
    char column[3] = "";
    const CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                                .srcDevice = out,
                                .srcPitch = 4,
                                .srcXInBytes = 3,
                                .srcY = 2,
                                .dstMemoryType = CU_MEMORYTYPE_HOST,
                                .dstHost = column,
                                .dstPitch = 1,
                                .WidthInBytes = 1,
                                .Height = 2};
    OK(cuMemcpy2DUnaligned(&copy));
    printf("column: %02hhx %02hhx %02hhx\n", column[0], column[1], column[2]);
    SHOW(cuMemsetD32, out + 2, 0, 1);
    SHOW(cuMemsetD32, out, 0, 65);
    OK(cuMemGetAddressRange(&base, &size, out + 100));
    OK(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, out + 100));
    printf("offset %llu of %zu bytes of type %u\n", out + 100 - base, size, type);
    SHOW(cuMemGetAddressRange, &base, &size, (uintptr_t)&size);
    SHOW(cuPointerGetAttribute, &type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (uintptr_t)&size);
    SHOW(cuPointerGetAttribute, &base, CU_POINTER_ATTRIBUTE_HOST_POINTER, out);
}

static void modules(const char *path)
{
    CUmodule other;
    CUfunction function;
    CUdeviceptr bias;
    size_t size;
    OK(cuModuleGetGlobal(&bias, &size, module, "bias"));
    OK(cuMemsetD32(bias, 100, size / 4));
    run_axpy(axpy);
    SHOW(cuModuleGetFunction, &function, module, "absent");
    SHOW(cuModuleGetGlobal, &bias, &size, module, "absent");
    SHOW(cuModuleLoad, &other, "absent.ptx");
    SHOW(cuModuleLoadData, &other, ".version 8.0\n.target sm_90\n.address_size 64\n.entry broken( {");
    SHOW(cuModuleLoadData, &other, "neither PTX nor a binary");

    CUlibrary library;
    CUkernel kernel;
    OK(cuLibraryLoadFromFile(&library, path, NULL, NULL, 0, NULL, NULL, 0));
    OK(cuLibraryGetKernel(&kernel, library, "axpy"));
    run_axpy((CUfunction)kernel);
    OK(cuLibraryUnload(library));
}

static void compiler_log(void)
{
    CUmodule other;
    char log[200] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)200};
    const char *ptx = ".version 8.0\n.target sm_90\n.address_size 64\n.entry k() { frobnicate; }";
    SHOW(cuModuleLoadDataEx, &other, ptx, 2, options, values);
    printf("the log names the mistake: %d\n", strstr(log, "frobnicate") != NULL);
}

static void occupancy(void)
{
    CUlaunchAttribute cluster = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value.clusterDim = {2, 1, 1}};
    CUlaunchConfig config = {264, 1, 1, 128, 1, 1, 200000, .attrs = &cluster, .numAttrs = 1};
    int clusters, size, grid, block;
    OK(cuFuncSetAttribute(axpy, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 200000));
    OK(cuOccupancyMaxActiveClusters(&clusters, axpy, &config));
    OK(cuOccupancyMaxPotentialClusterSize(&size, axpy, &config));
    OK(cuOccupancyMaxPotentialBlockSize(&grid, &block, axpy, NULL, 0, 256));
    printf("%d pairs, clusters of up to %d, best %d blocks of %d\n", clusters, size, grid, block);
}

static void cluster_occupancy(void)
{
    OK(cuFuncSetAttribute(axpy, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1));
    for (unsigned size = 1; size <= 16; size++) {
        CUlaunchAttribute cluster = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value.clusterDim = {size, 1, 1}};
        CUlaunchConfig config = {4 * size, 1, 1, 128, 1, 1, .attrs = &cluster, .numAttrs = 1};
        int clusters;
        OK(cuOccupancyMaxActiveClusters(&clusters, axpy, &config));
        printf("%d%c", clusters, size < 16 ? ' ' : '\n');
    }
}

static void describe_device(void)
{
    char name[64];
    int major, sms;
    OK(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0));
    OK(cuDeviceGetAttribute(&sms, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0));
    OK(cuDeviceGetName(name, sizeof name, 0));
    printf("%s: capability %d, %d SMs\n", name, major, sms);
}

static void encode_fp4_map(void)
{
#if CUDA_VERSION >= 12080
    CUtensorMap map;
    void *base = (void *)out; /* NOLINT(performance-no-int-to-ptr) */
    OK(cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_16U4_ALIGN8B, 2, base, (cuuint64_t[]){128, 4},
                              (cuuint64_t[]){64}, (cuuint32_t[]){128, 4}, (cuuint32_t[]){1, 1}, 0,
                              CU_TENSOR_MAP_SWIZZLE_64B, 0, 0));
#endif
}

/* Clusters of 2 in a grid of 48. */
static void preferred_clusters(void)
{
#if CUDA_VERSION >= 12080
    static const unsigned sizes[] = {0, 4, 16, 3, 10};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        unsigned one = sizes[i] > 0;
        CUlaunchAttribute clusters[] = {
            {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value.clusterDim = {2, 1, 1}},
            {CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION,
             .value.preferredClusterDim = {sizes[i], one, one}}};
        CUlaunchConfig config = {48, 1, 1, 1, 1, 1, .attrs = clusters, .numAttrs = 2};
        CUfunction kernel;
        OK(cuModuleGetFunction(&kernel, module, "cluster_size"));
        CUresult result = cuLaunchKernelEx(&config, kernel, (void *[]){&out}, NULL);
        if (result == CUDA_SUCCESS)
            printf("%u gives %u\n", sizes[i], read_word(out));
        else
            printf("%u gives %s\n", sizes[i], error_name(result));
    }
#endif
}

static void launches(void)
{
    struct {
        unsigned a;
        CUdeviceptr out;
        unsigned x;
    } arguments = {3, out, 4};
    size_t size = 20;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &arguments, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     CU_LAUNCH_PARAM_END};
    void *pointers[] = {&arguments.a, &arguments.out, &arguments.x};
    CUlaunchConfig config = {1, 1, 1, 1, 1, 1, .hStream = CU_STREAM_LEGACY};
    OK(cuLaunchKernelEx(&config, axpy, NULL, extra));
    printf("axpy gives %u\n", read_word(out));
    SHOW(cuLaunchKernelEx, &config, axpy, pointers, extra);
    SHOW(cuLaunchKernelEx, &config, axpy, NULL, NULL);
    SHOW(cuLaunchKernelEx, &config, NULL, pointers, NULL);
    SHOW(cuLaunchKernel, axpy, 1, 1, 1, 2000, 1, 1, 0, NULL, pointers, NULL);
    SHOW(cuLaunchKernel, axpy, 1, 1, 1, 1, 1, 1, 50000, NULL, pointers, NULL);
}

static void tensor_maps(void)
{
    _Alignas(128) CUtensorMap map, moved;
    const cuuint64_t dims[] = {8, 4}, strides[] = {32}, odd_strides[] = {40};
    const cuuint32_t box[] = {4, 2}, steps[] = {1, 1};
    char *base = (char *)out; /* NOLINT(performance-no-int-to-ptr) */
    OK(cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, base, dims, strides, box, steps, 0, 0,
                              0, 0));
    OK(cuTensorMapEncodeTiled(&moved, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, base + 16, dims, strides, box,
                              steps, 0, 0, 0, 0));
    OK(cuTensorMapReplaceAddress(&map, base + 16));
    printf("a replaced address is as if encoded: %d\n",
           memcmp(map.opaque, moved.opaque, sizeof map.opaque) == 0);
    SHOW(cuTensorMapReplaceAddress, &map, base + 8);
    SHOW(cuTensorMapEncodeTiled, &map, 7, 2, base, dims, odd_strides, box, steps, 0, 0, 0, 0);
}

static void entry_points(void)
{
    static const struct {
        const char *name;
        int version;
        const char *symbol;
    } lookups[] = {
        {"cuMemAlloc", 12000, "cuMemAlloc_v2"},
        {"cuCtxCreate", 11000, "cuCtxCreate_v2"},
        {"cuCtxCreate", 12000, "cuCtxCreate_v3"},
        {"cuTensorMapEncodeTiled", 12000, "cuTensorMapEncodeTiled"},
        {"cuTensorMapEncodeTiled", 11080, "nothing"},
        {"cuAbsent", 12000, "nothing"},
        {"cuMemAlloc_v2", 12000, "nothing"},
        {"cuInit", 99000, "cuInit"},
    };
    for (size_t i = 0; i < sizeof lookups / sizeof *lookups; i++) {
        void *function = NULL;
        CUdriverProcAddressQueryResult outcome = 0;
        CUresult result = cuGetProcAddress(lookups[i].name, &function, lookups[i].version, 0, &outcome);
        printf("%s at %d: %s, outcome %d, is %s: %d\n", lookups[i].name, lookups[i].version,
               error_name(result), outcome, lookups[i].symbol,
               function == dlsym(RTLD_DEFAULT, lookups[i].symbol));
    }
}

static void contexts(void)
{
    CUcontext popped;
    unsigned flags;
    int active;
    OK(cuCtxPushCurrent(context));
    OK(cuCtxPopCurrent(&popped));
    SHOW(cuCtxDestroy, context);
    OK(cuDevicePrimaryCtxRelease(0));
    OK(cuDevicePrimaryCtxGetState(0, &flags, &active));
    printf("popped %d, active %d\n", popped == context, active);
    SHOW(cuDevicePrimaryCtxRelease, 0);
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    OK(cuCtxSetCurrent(context));
    SHOW(cuMemFree, out);

    CUcontext created;
#if CUDA_VERSION >= 13000
    OK(cuCtxCreate(&created, NULL, 0, 0));
#else
    OK(cuCtxCreate(&created, 0, 0));
#endif
    OK(cuMemAlloc(&out, 4));
    OK(cuCtxDestroy(created));
    OK(cuCtxGetCurrent(&popped));
    printf("the earlier context is current again: %d\n", popped == context);
}

static void *find_in(const char *path, const char *name)
{
    void *library = dlopen(path, RTLD_NOW), *function = library ? dlsym(library, name) : NULL;
    if (!function) {
        printf("FAILED: %s\n", dlerror());
        exit(10);
    }
    return function;
}

static void compile_and_run(const char *nvrtc)
{
    static const char source[] = "extern \"C\" __global__ void axpy(unsigned a, unsigned *out, unsigned x)"
                                 "{ *out = a * x + 5; }";
    static const char *const options[] = {"-arch=sm_90a", "-lineinfo"};
    static char cubin[1 << 16];
    void *program;
    OK(((CUresult(*)(void **, const char *, const char *, int, void *, void *))find_in(
        nvrtc, "nvrtcCreateProgram"))(&program, source, "axpy.cu", 0, NULL, NULL));
    OK(((CUresult(*)(void *, int, const char *const *))find_in(nvrtc, "nvrtcCompileProgram"))(program, 2,
                                                                                              options));
    OK(((CUresult(*)(void *, char *))find_in(nvrtc, "nvrtcGetCUBIN"))(program, cubin));
    OK(((CUresult(*)(void **))find_in(nvrtc, "nvrtcDestroyProgram"))(&program));
    OK(cuModuleLoadData(&module, cubin));
    OK(cuModuleGetFunction(&axpy, module, "axpy"));
    run_axpy(axpy);
}

static void link_and_run(const char *path)
{
    static char user[] = ".version 8.0 .target sm_75 .address_size 64 .extern .global .u32 bias;"
                         ".visible .entry raise_bias() { red.global.add.u32 [bias], 100; }";
    CUlinkState link;
    CUfunction raise_bias;
    void *image;
    size_t size;
    OK(cuLinkCreate(0, NULL, NULL, &link));
    OK(cuLinkAddData(link, CU_JIT_INPUT_PTX, user, sizeof user, "user", 0, NULL, NULL));
    SHOW(cuLinkAddFile, link, CU_JIT_INPUT_PTX, "absent.ptx", 0, NULL, NULL);
    OK(cuLinkAddFile(link, CU_JIT_INPUT_PTX, path, 0, NULL, NULL));
    OK(cuLinkComplete(link, &image, &size));
    OK(cuModuleLoadData(&module, image));
    OK(cuLinkDestroy(link));
    OK(cuModuleGetFunction(&raise_bias, module, "raise_bias"));
    OK(cuModuleGetFunction(&axpy, module, "axpy"));
    OK(cuLaunchKernel(raise_bias, 1, 1, 1, 2, 1, 1, 0, NULL, NULL, NULL));
    run_axpy(axpy);
    OK(cuStreamWriteValue64(NULL, out, (cuuint64_t)3 << 32 | 4, 0));
    printf("a stream writes %u and %u\n", read_word(out), read_word(out + 4));
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    const char *mode = argc == 3 ? argv[1] : "";
    if (strcmp(mode, "all") == 0) {
        before_start();
        start();
        memory();
        load_and_run(argv[2]);
        modules(argv[2]);
        compiler_log();
        launches();
        occupancy();
        tensor_maps();
        entry_points();
        contexts();
    } else if (strcmp(mode, "run") == 0) {
        start();
        load_and_run(argv[2]);
    } else if (strcmp(mode, "clusters") == 0) {
        start();
        load_and_run(argv[2]);
        cluster_occupancy();
    } else if (strcmp(mode, "early") == 0) {
        start();
        describe_device();
        load_and_run(argv[2]);
    } else if (strcmp(mode, "late") == 0) {
        start();
        OK(cuDeviceGetAttribute(&(int){0}, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 0));
        load_and_run(argv[2]);
        describe_device();
    } else if (strcmp(mode, "map") == 0) {
        start();
        encode_fp4_map();
        load_and_run(argv[2]);
    } else if (strcmp(mode, "prefer") == 0) {
        start();
        load_and_run(argv[2]);
        preferred_clusters();
    } else if (strcmp(mode, "open") == 0) {
        char name[64];
        OK(((CUresult(*)(unsigned))find_in(argv[2], "cuInit"))(0));
        OK(((CUresult(*)(char *, int, CUdevice))find_in(argv[2], "cuDeviceGetName"))(name, sizeof name, 0));
        puts(name);
    } else if (strcmp(mode, "blas") == 0) {
        void *handle;
        printf("status %d\n", ((int (*)(void **))find_in(argv[2], "cublasCreate_v2"))(&handle));
    } else if (strcmp(mode, "rtc") == 0) {
        start();
        compile_and_run(argv[2]);
    } else if (strcmp(mode, "link") == 0) {
        start();
        link_and_run(argv[2]);
    } else {
        return 10;
    }
    return 0;
}
