/* Launches, and all else that is asked of a kernel. */
#include "cuda/runtime/registry.h"

_Static_assert(sizeof(cudaLaunchAttribute) == sizeof(CUlaunchAttribute),
               "attributes are passed on as they are");

/* Like RUNTIME_CALL, with `function` standing for the driver's handle of a kernel. */
#define KERNEL_CALL(kernel, work)                           \
    CUfunction function = NULL;                             \
    runtime_begin(__func__);                                \
    CUresult lookup = registry_function(kernel, &function); \
    return runtime_end((cudaError_t)(lookup == CUDA_SUCCESS ? (work) : lookup))

/* The arguments of one <<<...>>> may contain another. */
enum { DEEPEST_NESTING = 16 };
static _Thread_local cudaLaunchConfig_t pushed[DEEPEST_NESTING];
static _Thread_local unsigned pushed_count;

/* These are declared only in headers that nvcc alone can read. */
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream);
cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes, cudaStream_t *stream);
cudaError_t __cudaGetKernel(CUkernel *handle, const void *kernel);
cudaError_t __cudaLaunchKernel(CUkernel kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
                               cudaStream_t stream);

static const CUlaunchConfig *convert(const cudaLaunchConfig_t *config, CUlaunchConfig *converted)
{
    if (!config)
        return NULL;
    *converted = (CUlaunchConfig){config->gridDim.x,
                                  config->gridDim.y,
                                  config->gridDim.z,
                                  config->blockDim.x,
                                  config->blockDim.y,
                                  config->blockDim.z,
                                  (unsigned)MIN(config->dynamicSmemBytes, UINT32_MAX),
                                  config->stream,
                                  (CUlaunchAttribute *)config->attrs,
                                  config->numAttrs};
    return converted;
}

#define DRIVER_CONFIG(config) convert(config, &(CUlaunchConfig){0})

/* Whether the grid and the block are ones that no kernel could have. */
static bool exceeds_device(dim3 grid, dim3 block)
{
    /* In the order of the attributes, from CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK on. */
    const uint64_t sizes[] = {
        (uint64_t)block.x * block.y * block.z, block.x, block.y, block.z, grid.x, grid.y, grid.z};
    for (unsigned i = 0; i < ARRAY_SIZE(sizes); i++) {
        int limit = 0;
        cuDeviceGetAttribute(&limit, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK + i, 0);
        if (sizes[i] == 0 || sizes[i] > (uint64_t)limit)
            return true;
    }
    return false;
}

static CUresult launch(const cudaLaunchConfig_t *config, const void *kernel, void **arguments)
{
    /* PTX that does not load is already an error; for an absent kernel the driver must refuse the launch. */
    CUfunction function = NULL;
    CUresult lookup = registry_function(kernel, &function);
    if (lookup != CUDA_SUCCESS && lookup != CUDA_ERROR_NOT_FOUND)
        return lookup;
    CUresult result = cuLaunchKernelEx(DRIVER_CONFIG(config), function, arguments, NULL);
    /* From version 13 on, the runtime passes on the driver's error (measured). */
    if (CUDART_VERSION < 13000 && result == CUDA_ERROR_INVALID_VALUE && config &&
        exceeds_device(config->gridDim, config->blockDim))
        result = runtime_error(cudaErrorInvalidConfiguration);
    if (!kernel)
        result = runtime_error(cudaErrorInvalidDeviceFunction);
    return lookup == CUDA_SUCCESS ? result : lookup;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream)
{
    if (pushed_count == DEEPEST_NESTING)
        services->not_modelled("nesting more than 16 launches in each other's arguments");
    pushed[pushed_count++] = (cudaLaunchConfig_t){grid, block, shared_bytes, .stream = stream};
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes, cudaStream_t *stream)
{
    if (pushed_count == 0)
        return RUNTIME_CALL(cudaErrorMissingConfiguration);
    const cudaLaunchConfig_t *config = &pushed[--pushed_count];
    *grid = config->gridDim;
    *block = config->blockDim;
    *shared_bytes = config->dynamicSmemBytes;
    *stream = config->stream;
    return cudaSuccess;
}

/* Only __cudaLaunchKernel sees this handle, so it can be the kernel's own address. */
cudaError_t __cudaGetKernel(CUkernel *handle, const void *kernel)
{
    *handle = (CUkernel)kernel;
    return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(CUkernel kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
                               cudaStream_t stream)
{
    return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
                             cudaStream_t stream)
{
    const cudaLaunchConfig_t config = {grid, block, shared_bytes, .stream = stream};
    return RUNTIME_CALL(launch(&config, kernel, arguments));
}

cudaError_t cudaLaunchCooperativeKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                                        size_t shared_bytes, cudaStream_t stream)
{
    cudaLaunchAttribute cooperative = {.id = cudaLaunchAttributeCooperative, .val.cooperative = true};
    const cudaLaunchConfig_t config = {grid, block, shared_bytes, stream, &cooperative, 1};
    return RUNTIME_CALL(launch(&config, kernel, arguments));
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *kernel, void **arguments)
{
    return RUNTIME_CALL(launch(config, kernel, arguments));
}

static CUresult get_attributes(struct cudaFuncAttributes *out, CUfunction function)
{
    int values[CU_FUNC_ATTRIBUTE_MAX];
    for (CUfunction_attribute attribute = 0; attribute < CU_FUNC_ATTRIBUTE_MAX; attribute++)
        TRY(cuFuncGetAttribute(&values[attribute], attribute, function));
#define VALUE(name) values[CU_FUNC_ATTRIBUTE_##name]
    const struct cudaFuncAttributes attributes = {
        .sharedSizeBytes = (size_t)VALUE(SHARED_SIZE_BYTES),
        .constSizeBytes = (size_t)VALUE(CONST_SIZE_BYTES),
        .localSizeBytes = (size_t)VALUE(LOCAL_SIZE_BYTES),
        .maxThreadsPerBlock = VALUE(MAX_THREADS_PER_BLOCK),
        .numRegs = VALUE(NUM_REGS),
        .ptxVersion = VALUE(PTX_VERSION),
        .binaryVersion = VALUE(BINARY_VERSION),
        .cacheModeCA = VALUE(CACHE_MODE_CA),
        .maxDynamicSharedSizeBytes = VALUE(MAX_DYNAMIC_SHARED_SIZE_BYTES),
        .preferredShmemCarveout = VALUE(PREFERRED_SHARED_MEMORY_CARVEOUT),
        .clusterDimMustBeSet = VALUE(CLUSTER_SIZE_MUST_BE_SET),
        .requiredClusterWidth = VALUE(REQUIRED_CLUSTER_WIDTH),
        .requiredClusterHeight = VALUE(REQUIRED_CLUSTER_HEIGHT),
        .requiredClusterDepth = VALUE(REQUIRED_CLUSTER_DEPTH),
        .clusterSchedulingPolicyPreference = VALUE(CLUSTER_SCHEDULING_POLICY_PREFERENCE),
        .nonPortableClusterSizeAllowed = VALUE(NON_PORTABLE_CLUSTER_SIZE_ALLOWED),
    };
    return GIVE(out, attributes);
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *out, const void *kernel)
{
    KERNEL_CALL(kernel, get_attributes(out, function));
}

cudaError_t cudaFuncSetAttribute(const void *kernel, enum cudaFuncAttribute attribute, int value)
{
    KERNEL_CALL(kernel, cuFuncSetAttribute(function, (CUfunction_attribute)attribute, value));
}

cudaError_t cudaFuncSetCacheConfig(const void *kernel, enum cudaFuncCache config)
{
    KERNEL_CALL(kernel, cuFuncSetCacheConfig(function, (CUfunc_cache)config));
}

/* Shared memory's banks have had one width since Maxwell. */
cudaError_t cudaFuncSetSharedMemConfig(const void *kernel, enum cudaSharedMemConfig config UNUSED)
{
    KERNEL_CALL(kernel, CUDA_SUCCESS);
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t *out, const void *kernel)
{
    KERNEL_CALL(kernel, cuKernelGetFunction(out, (CUkernel)function));
}

#if CUDART_VERSION >= 12040
cudaError_t cudaGetKernel(cudaKernel_t *out, const void *kernel)
{
    KERNEL_CALL(kernel, cuKernelGetFunction((CUfunction *)out, (CUkernel)function));
}

cudaError_t cudaFuncGetName(const char **name, const void *kernel)
{
    KERNEL_CALL(kernel, cuFuncGetName(name, function));
}

cudaError_t cudaFuncGetParamInfo(const void *kernel, size_t index, size_t *offset, size_t *size)
{
    KERNEL_CALL(kernel, cuFuncGetParamInfo(function, index, offset, size));
}
#endif

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel, int threads,
                                                          size_t shared_bytes)
{
    KERNEL_CALL(kernel, cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes));
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *kernel,
                                                                   int threads, size_t shared_bytes,
                                                                   unsigned flags)
{
    KERNEL_CALL(kernel, cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads,
                                                                             shared_bytes, flags));
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t *bytes, const void *kernel, int blocks,
                                                      int threads)
{
    KERNEL_CALL(kernel, cuOccupancyAvailableDynamicSMemPerBlock(bytes, function, blocks, threads));
}

cudaError_t cudaOccupancyMaxActiveClusters(int *clusters, const void *kernel,
                                           const cudaLaunchConfig_t *config)
{
    KERNEL_CALL(kernel, cuOccupancyMaxActiveClusters(clusters, function, DRIVER_CONFIG(config)));
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int *size, const void *kernel,
                                                 const cudaLaunchConfig_t *config)
{
    KERNEL_CALL(kernel, cuOccupancyMaxPotentialClusterSize(size, function, DRIVER_CONFIG(config)));
}
