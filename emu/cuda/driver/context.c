/* Contexts are names for the one device: they share its memory, and it is reset when the last of them goes.
 */
#include "cuda/driver/context.h"

#include "api/context.h"
#include "cuda/driver/device.h"
#include "cuda/driver/handle.h"
#include "cuda/driver/memory.h"
#include "cuda/driver/module.h"
#include "cuda/driver/stream.h"

enum { DEEPEST_STACK = 64, API_VERSION = 3020, HIGHEST_PRIORITY = -5 };

struct CUctx_st {
    unsigned flags;
};

static struct CUctx_st primary;
static unsigned primary_users, other_contexts;

static _Thread_local CUcontext stack[DEEPEST_STACK];
static _Thread_local unsigned stack_depth;

/* Remembered for the program to read back; the emulator has no such limits. The defaults are an H100's. */
static struct settings {
    size_t limits[CU_LIMIT_PERSISTING_L2_CACHE_SIZE + 1];
    CUfunc_cache cache;
} settings = {.limits = {
                  [CU_LIMIT_STACK_SIZE] = 1024,
                  [CU_LIMIT_PRINTF_FIFO_SIZE] = 8650752,
                  [CU_LIMIT_MALLOC_HEAP_SIZE] = 8 << 20,
                  [CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT] = 2048,
                  [CU_LIMIT_MAX_L2_FETCH_GRANULARITY] = 64,
                  [CU_LIMIT_PERSISTING_L2_CACHE_SIZE] = 9830400,
              }};

static bool exists(CUcontext context)
{
    return context == &primary || handle_exists(HANDLE_CONTEXT, context);
}

CUcontext context_current(void)
{
    return stack_depth ? stack[stack_depth - 1] : NULL;
}

CUresult context_check_current(void)
{
    if (!context_current())
        return refuse(CUDA_ERROR_INVALID_CONTEXT, "this thread has no current context");
    return exists(context_current()) ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

static void reset_device(void)
{
    wait_for_device();
    modules_reset();
    memory_reset();
    streams_reset();
    events_reset();
    gpu.fault = CUDA_SUCCESS;
}

static void reset_device_if_unused(void)
{
    if (primary_users + other_contexts == 0)
        reset_device();
}

CUresult cuInit(unsigned flags)
{
    DRIVER_CALL(NEEDS_NOTHING);
    REQUIRE(flags == 0);
    if (gpu.is_forked)
        return CUDA_ERROR_NOT_INITIALIZED;
    gpu.initialised = true;
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version)
{
    return GIVE(version, CUDA_VERSION);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    DEVICE_CALL(device);
    TRY(GIVE(context, &primary));
    primary_users++;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
    DEVICE_CALL(device);
    if (primary_users == 0)
        return CUDA_ERROR_INVALID_CONTEXT;
    primary_users--;
    reset_device_if_unused();
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset(CUdevice device)
{
    DEVICE_CALL(device);
    if (other_contexts == 0)
        reset_device();
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags)
{
    DEVICE_CALL(device);
    REQUIRE(!(flags & ~CU_CTX_FLAGS_MASK));
    primary.flags = flags;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active)
{
    DEVICE_CALL(device);
    TRY(GIVE(flags, primary.flags));
    return GIVE(active, primary_users > 0);
}

/* Each toolkit's header declares only its own version of this function. */
CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device);

CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device)
{
    DEVICE_CALL(device);
    REQUIRE(context && !(flags & ~CU_CTX_FLAGS_MASK));
    *context = handle_create(HANDLE_CONTEXT, sizeof **context);
    if (!*context)
        return CUDA_ERROR_OUT_OF_MEMORY;
    (*context)->flags = flags;
    other_contexts++;
    return cuCtxPushCurrent(*context);
}

#if CUDA_VERSION >= 12050
CUresult cuCtxCreate_v4(CUcontext *context, CUctxCreateParams *parameters, unsigned flags, CUdevice device)
{
    DEVICE_CALL(device);
    if (parameters && (parameters->numExecAffinityParams || parameters->cigParams))
        not_modelled("cuCtxCreate with execution affinity or graphics parameters");
    return cuCtxCreate_v2(context, flags, device);
}
#endif

CUresult cuCtxDestroy(CUcontext context)
{
    DRIVER_CALL(NEEDS_INIT);
    REQUIRE(context);
    if (!handle_exists(HANDLE_CONTEXT, context))
        return CUDA_ERROR_INVALID_CONTEXT;
    stack_depth -= context_current() == context;
    handle_destroy(HANDLE_CONTEXT, context);
    other_contexts--;
    reset_device_if_unused();
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context)
{
    DRIVER_CALL(NEEDS_INIT);
    REQUIRE(context);
    if (!exists(context))
        return CUDA_ERROR_INVALID_CONTEXT;
    if (stack_depth == DEEPEST_STACK)
        not_modelled("a stack of more than 64 contexts");
    stack[stack_depth++] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context)
{
    DRIVER_CALL(NEEDS_INIT);
    if (stack_depth == 0)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (context)
        *context = context_current();
    stack_depth--;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    DRIVER_CALL(NEEDS_INIT);
    if (context && !exists(context))
        return CUDA_ERROR_INVALID_CONTEXT;
    stack_depth -= stack_depth > 0;
    return context ? cuCtxPushCurrent(context) : CUDA_SUCCESS;
}

/* Programs call this and cuCtxGetDevice to learn whether there is a context, so neither gives a warning. */
CUresult cuCtxGetCurrent(CUcontext *context)
{
    DRIVER_CALL(NEEDS_NOTHING);
    return gpu.initialised ? GIVE(context, context_current()) : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    CUcontext context;
    TRY(cuCtxGetCurrent(&context));
    return context ? GIVE(device, 0) : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuCtxSynchronize(void)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    TRY(captures_allow_device_wait());
    wait_for_device();
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 13000
CUresult cuCtxGetDevice_v2(CUdevice *device, CUcontext context)
{
    return context ? GIVE(device, 0) : cuCtxGetDevice(device);
}

CUresult cuCtxSynchronize_v2(CUcontext context)
{
    DRIVER_CALL(context ? NEEDS_INIT : NEEDS_CONTEXT);
    TRY(captures_allow_device_wait());
    wait_for_device();
    return context && !exists(context) ? CUDA_ERROR_INVALID_CONTEXT : gpu.fault;
}
#endif

CUresult cuCtxGetFlags(unsigned *flags)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    return GIVE(flags, context_current()->flags);
}

CUresult cuCtxGetApiVersion(CUcontext context, unsigned *version)
{
    DRIVER_CALL(NEEDS_INIT);
    return exists(context ? context : context_current()) ? GIVE(version, API_VERSION)
                                                         : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuCtxGetLimit(size_t *value, CUlimit limit)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    REQUIRE(limit < ARRAY_SIZE(settings.limits));
    if (limit == CU_LIMIT_DEV_RUNTIME_SYNC_DEPTH)
        return CUDA_ERROR_UNSUPPORTED_LIMIT;
    return GIVE(value, settings.limits[limit]);
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    size_t old_value;
    TRY(cuCtxGetLimit(&old_value, limit));
    REQUIRE(limit != CU_LIMIT_MALLOC_HEAP_SIZE || device_heap_resize(&gpu.emulator->global, value));
    settings.limits[limit] = value;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCacheConfig(CUfunc_cache *config)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    return GIVE(config, settings.cache);
}

CUresult cuCtxSetCacheConfig(CUfunc_cache config)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    REQUIRE(config <= CU_FUNC_CACHE_PREFER_EQUAL);
    settings.cache = config;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetStreamPriorityRange(int *least, int *greatest)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    if (least)
        *least = 0;
    if (greatest)
        *greatest = HIGHEST_PRIORITY;
    return CUDA_SUCCESS;
}

CUresult cuCtxResetPersistingL2Cache(void)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    return CUDA_SUCCESS;
}
