/* A kernel's attributes. */
#include "cuda/driver/device.h"
#include "cuda/driver/module.h"

/* Registers are allotted by ptxas, so PTX does not say how many a kernel has. This many never limit it. */
enum { ASSUMED_REGISTERS = 32, DEFAULT_CARVEOUT = -1 };

#define ATTRIBUTE(name) attributes[CU_FUNC_ATTRIBUTE_##name]

void function_reset_attributes(CUfunction function)
{
    const tcemu_kernel *kernel = function->kernel;
    function->ATTRIBUTE(MAX_THREADS_PER_BLOCK) = (int)kernel->max_threads;
    function->ATTRIBUTE(SHARED_SIZE_BYTES) = (int)kernel->static_shared_bytes;
    function->ATTRIBUTE(LOCAL_SIZE_BYTES) = (int)kernel->local_bytes;
    function->ATTRIBUTE(NUM_REGS) = kernel->max_registers ? (int)kernel->max_registers : ASSUMED_REGISTERS;
    function->ATTRIBUTE(PTX_VERSION) = (int)function->module->target;
    function->ATTRIBUTE(BINARY_VERSION) = (int)(gpu.device->major * 10 + gpu.device->minor);
    function->ATTRIBUTE(MAX_DYNAMIC_SHARED_SIZE_BYTES) =
        MAX(DEFAULT_SHARED_BYTES - (int)kernel->static_shared_bytes, 0);
    function->ATTRIBUTE(PREFERRED_SHARED_MEMORY_CARVEOUT) = DEFAULT_CARVEOUT;
    function->ATTRIBUTE(CLUSTER_SIZE_MUST_BE_SET) = kernel->required_cluster.x != 0;
    function->ATTRIBUTE(REQUIRED_CLUSTER_WIDTH) = (int)kernel->required_cluster.x;
    function->ATTRIBUTE(REQUIRED_CLUSTER_HEIGHT) = (int)kernel->required_cluster.y;
    function->ATTRIBUTE(REQUIRED_CLUSTER_DEPTH) = (int)kernel->required_cluster.z;
}

static CUresult check_setting(const tcemu_kernel *kernel, CUfunction_attribute attribute, int value)
{
    switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
        if (value >= 0 && (size_t)value + kernel->static_shared_bytes <= gpu.device->max_shared_per_block)
            return CUDA_SUCCESS;
        return refuse(CUDA_ERROR_INVALID_VALUE,
                      "%d bytes of dynamic shared memory and %zu of static do not fit a block's %u", value,
                      kernel->static_shared_bytes, gpu.device->max_shared_per_block);
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
        REQUIRE(value >= DEFAULT_CARVEOUT && value <= 100);
        return CUDA_SUCCESS;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
        REQUIRE(value >= 0 && !kernel->required_cluster.x);
        return CUDA_SUCCESS;
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED:
    case CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
        return CUDA_SUCCESS;
    default:
        return CUDA_ERROR_INVALID_VALUE;
    }
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value)
{
    FUNCTION_CALL(function, NEEDS_INIT);
    TRY(check_setting(function->kernel, attribute, value));
    function->attributes[attribute] = value;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function)
{
    FUNCTION_CALL(function, NEEDS_INIT);
    REQUIRE(attribute < CU_FUNC_ATTRIBUTE_MAX);
    return GIVE(value, function->attributes[attribute]);
}

CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache config)
{
    FUNCTION_CALL(function, NEEDS_INIT);
    REQUIRE(config <= CU_FUNC_CACHE_PREFER_EQUAL);
    return CUDA_SUCCESS;
}

CUresult cuFuncSetSharedMemConfig(CUfunction function, CUsharedconfig config UNUSED)
{
    FUNCTION_CALL(function, NEEDS_INIT);
    return CUDA_SUCCESS;
}

CUresult cuFuncGetModule(CUmodule *module, CUfunction function)
{
    FUNCTION_CALL(function, NEEDS_INIT);
    return GIVE(module, function->module);
}

CUresult cuKernelGetFunction(CUfunction *function, CUkernel kernel)
{
    FUNCTION_CALL((CUfunction)kernel, NEEDS_CONTEXT);
    return GIVE(function, (CUfunction)kernel);
}

CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel kernel, CUdevice device)
{
    DEVICE_CALL(device);
    return cuFuncSetAttribute((CUfunction)kernel, attribute, value);
}

CUresult cuKernelGetAttribute(int *value, CUfunction_attribute attribute, CUkernel kernel, CUdevice device)
{
    DEVICE_CALL(device);
    return cuFuncGetAttribute(value, attribute, (CUfunction)kernel);
}

CUresult cuKernelSetCacheConfig(CUkernel kernel, CUfunc_cache config, CUdevice device)
{
    DEVICE_CALL(device);
    return cuFuncSetCacheConfig((CUfunction)kernel, config);
}

#if CUDA_VERSION >= 12050
CUresult cuKernelGetLibrary(CUlibrary *library, CUkernel kernel)
{
    return cuFuncGetModule((CUmodule *)library, (CUfunction)kernel);
}
#endif

#if CUDA_VERSION >= 12040
CUresult cuFuncLoad(CUfunction function)
{
    FUNCTION_CALL(function, NEEDS_CONTEXT);
    return CUDA_SUCCESS;
}

CUresult cuFuncIsLoaded(CUfunctionLoadingState *state, CUfunction function)
{
    FUNCTION_CALL(function, NEEDS_CONTEXT);
    return GIVE(state, CU_FUNCTION_LOADING_STATE_LOADED);
}

CUresult cuFuncGetName(const char **name, CUfunction function)
{
    FUNCTION_CALL(function, NEEDS_INIT);
    return GIVE(name, function->kernel->name);
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size)
{
    FUNCTION_CALL(function, NEEDS_INIT);
    REQUIRE(index < function->kernel->parameter_count);
    if (size)
        *size = function->kernel->parameters[index].size;
    return GIVE(offset, function->kernel->parameters[index].offset);
}

CUresult cuKernelGetName(const char **name, CUkernel kernel)
{
    return cuFuncGetName(name, (CUfunction)kernel);
}

CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t *offset, size_t *size)
{
    return cuFuncGetParamInfo((CUfunction)kernel, index, offset, size);
}
#endif
