/* The driver's functions that the shim wraps: those that load code, name kernels, make graphs and launch
 * them. NVIDIA's runtime, shared or static, gets them all from cuGetProcAddress, so it needs no shim of its
 * own. */
#include "verify/capture/shim/hooks.h"

#include <dlfcn.h>

#include "verify/capture/protocol.h"
#include "verify/capture/shim/code.h"
#include "verify/capture/shim/graph.h"
#include "verify/capture/shim/launch.h"

#undef cuGetProcAddress
#undef cuGraphExecKernelNodeSetParams
#undef cuGraphExecUpdate
__typeof__(cuLaunchKernel) cuLaunchKernel_ptsz;
__typeof__(cuLaunchKernelEx) cuLaunchKernelEx_ptsz;
__typeof__(cuLaunchCooperativeKernel) cuLaunchCooperativeKernel_ptsz;
__typeof__(cuGraphLaunch) cuGraphLaunch_ptsz;
__typeof__(cuGraphInstantiateWithParams) cuGraphInstantiateWithParams_ptsz;
CUresult cuGetProcAddress(const char *name, void **function, int version, cuuint64_t flags);
CUresult cuGraphExecKernelNodeSetParams(CUgraphExec exec, CUgraphNode node, const void *parameters);
CUresult cuGraphExecUpdate(CUgraphExec exec, CUgraph graph, CUgraphNode *node, void *outcome);
#if CUDA_VERSION < 12020
typedef void CUgraphNodeParams;
CUresult cuGraphExecNodeSetParams(CUgraphExec exec, CUgraphNode node, CUgraphNodeParams *parameters);
#endif

/* Each has the CUDA version that gave it this signature, from cudaTypedefs.h. */
static const struct hook {
    const char *name, *symbol;
    void (*function)(void);
    int version;
} hooks[] = {
#define HOOK(name, suffix, version)                                 \
    {                                                               \
#name, #name #suffix, (void (*)(void))name##suffix, version \
    }
    HOOK(cuGetProcAddress, , 11030),
    HOOK(cuGetProcAddress, _v2, 12000),
    HOOK(cuModuleLoad, , 2000),
    HOOK(cuModuleLoadData, , 2000),
    HOOK(cuModuleLoadDataEx, , 2010),
    HOOK(cuModuleLoadFatBinary, , 2000),
    HOOK(cuModuleGetFunction, , 2000),
    HOOK(cuLibraryLoadData, , 12000),
    HOOK(cuLibraryLoadFromFile, , 12000),
    HOOK(cuLibraryGetModule, , 12000),
    HOOK(cuLibraryGetKernel, , 12000),
    HOOK(cuKernelGetFunction, , 12000),
    HOOK(cuLaunchKernel, , 4000),
    HOOK(cuLaunchKernel, _ptsz, 7000),
    HOOK(cuLaunchKernelEx, , 11060),
    HOOK(cuLaunchKernelEx, _ptsz, 11060),
    HOOK(cuLaunchCooperativeKernel, , 9000),
    HOOK(cuLaunchCooperativeKernel, _ptsz, 9000),
    HOOK(cuGraphInstantiateWithFlags, , 11040),
    HOOK(cuGraphInstantiateWithParams, , 12000),
    HOOK(cuGraphInstantiateWithParams, _ptsz, 12000),
    HOOK(cuGraphExecUpdate, , 10020),
    HOOK(cuGraphExecUpdate, _v2, 12000),
    HOOK(cuGraphExecNodeSetParams, , 12020),
    HOOK(cuGraphExecKernelNodeSetParams, , 10010),
    HOOK(cuGraphExecKernelNodeSetParams, _v2, 12000),
    HOOK(cuGraphExecMemcpyNodeSetParams, , 10020),
    HOOK(cuGraphExecMemsetNodeSetParams, , 10020),
    HOOK(cuGraphExecHostNodeSetParams, , 10020),
    HOOK(cuGraphNodeSetEnabled, , 11060),
    HOOK(cuGraphExecDestroy, , 10000),
    HOOK(cuGraphLaunch, , 10000),
    HOOK(cuGraphLaunch, _ptsz, 10000),
#undef HOOK
};

void *driver_function(const char *name)
{
    static void *_Atomic driver;
    if (!driver)
        driver = dlopen(DRIVER_ALIAS, RTLD_LAZY);
    return dlsym(driver, name);
}

#define REAL(function) (__extension__(__typeof__(&function)) driver_function(#function))

/* The driver itself says whether `function` is one whose signature a hook has. */
static void *hook_for(const char *name, void *function)
{
    for (const struct hook *hook = hooks; function && hook < hooks + ARRAY_SIZE(hooks); hook++) {
        if (strcmp(hook->name, name) != 0)
            continue;
        void *hooked = NULL;
        cuuint64_t flags = strstr(hook->symbol, "_ptsz") ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM
                                                         : CU_GET_PROC_ADDRESS_DEFAULT;
        CUdriverProcAddressQueryResult outcome;
        REAL(cuGetProcAddress_v2)(name, &hooked, hook->version, flags, &outcome);
        if (function == hooked || function == driver_function(hook->symbol))
            return __extension__(void *) hook->function;
    }
    return function;
}

/* Defines a hook that calls the driver and then, if that succeeded, does something more. */
#define AFTER_SUCCESS(name, parameters, arguments, action) \
    CUresult name parameters                               \
    {                                                      \
        CUresult result = REAL(name) arguments;            \
        if (result == CUDA_SUCCESS)                        \
            action;                                        \
        return result;                                     \
    }

#define LIBRARY_OPTIONS                                                                               \
    CUjit_option *options, void **values, unsigned count, CUlibraryOption *hints, void **hint_values, \
        unsigned hint_count

/* clang-format off */
AFTER_SUCCESS(cuGetProcAddress, (const char *name, void **function, int version, cuuint64_t flags),
              (name, function, version, flags), *function = hook_for(name, *function))
AFTER_SUCCESS(cuGetProcAddress_v2, (const char *name, void **function, int version, cuuint64_t flags,
                                    CUdriverProcAddressQueryResult *outcome),
              (name, function, version, flags, outcome), *function = hook_for(name, *function))

AFTER_SUCCESS(cuModuleLoad, (CUmodule *module, const char *path), (module, path), code_add_file(*module, false, path))
AFTER_SUCCESS(cuModuleLoadData, (CUmodule *module, const void *image), (module, image),
              code_add_image(*module, false, image))
AFTER_SUCCESS(cuModuleLoadFatBinary, (CUmodule *module, const void *image), (module, image),
              code_add_image(*module, false, image))
AFTER_SUCCESS(cuModuleLoadDataEx, (CUmodule *module, const void *image, unsigned count, CUjit_option *options,
                                   void **values),
              (module, image, count, options, values), code_add_image(*module, false, image))
AFTER_SUCCESS(cuLibraryLoadData, (CUlibrary *library, const void *image, LIBRARY_OPTIONS),
              (library, image, options, values, count, hints, hint_values, hint_count),
              code_add_image(*library, true, image))
AFTER_SUCCESS(cuLibraryLoadFromFile, (CUlibrary *library, const char *path, LIBRARY_OPTIONS),
              (library, path, options, values, count, hints, hint_values, hint_count),
              code_add_file(*library, true, path))

AFTER_SUCCESS(cuModuleGetFunction, (CUfunction *function, CUmodule module, const char *name), (function, module, name),
              code_add_handle(*function, false, module, name))
AFTER_SUCCESS(cuLibraryGetKernel, (CUkernel *kernel, CUlibrary library, const char *name), (kernel, library, name),
              code_add_handle(*kernel, true, library, name))
AFTER_SUCCESS(cuLibraryGetModule, (CUmodule *module, CUlibrary library), (module, library),
              code_add_handle(*module, false, library, NULL))
AFTER_SUCCESS(cuKernelGetFunction, (CUfunction *function, CUkernel kernel), (function, kernel),
              code_add_handle(*function, false, kernel, NULL))

AFTER_SUCCESS(cuGraphInstantiateWithFlags, (CUgraphExec *exec, CUgraph graph, unsigned long long flags),
              (exec, graph, flags), graph_remember(*exec, graph))
AFTER_SUCCESS(cuGraphExecUpdate, (CUgraphExec exec, CUgraph graph, CUgraphNode *node, void *outcome),
              (exec, graph, node, outcome), graph_remember(exec, graph))
AFTER_SUCCESS(cuGraphExecUpdate_v2, (CUgraphExec exec, CUgraph graph, CUgraphExecUpdateResultInfo *outcome),
              (exec, graph, outcome), graph_remember(exec, graph))
AFTER_SUCCESS(cuGraphExecDestroy, (CUgraphExec exec), (exec), graph_remember(exec, NULL))

/* These name a node of the program's graph, which may be gone, so the copy cannot follow them. */
#define CHANGES_NODE(name, arguments, ...) \
    AFTER_SUCCESS(name, (CUgraphExec exec, CUgraphNode node, __VA_ARGS__), arguments, graph_remember(exec, NULL))
CHANGES_NODE(cuGraphExecNodeSetParams, (exec, node, to), CUgraphNodeParams *to)
CHANGES_NODE(cuGraphExecKernelNodeSetParams, (exec, node, to), const void *to)
CHANGES_NODE(cuGraphExecKernelNodeSetParams_v2, (exec, node, to), const CUDA_KERNEL_NODE_PARAMS *to)
CHANGES_NODE(cuGraphExecMemcpyNodeSetParams, (exec, node, to, context), const CUDA_MEMCPY3D *to, CUcontext context)
CHANGES_NODE(cuGraphExecMemsetNodeSetParams, (exec, node, to, context), const CUDA_MEMSET_NODE_PARAMS *to,
             CUcontext context)
CHANGES_NODE(cuGraphExecHostNodeSetParams, (exec, node, to), const CUDA_HOST_NODE_PARAMS *to)
CHANGES_NODE(cuGraphNodeSetEnabled, (exec, node, to), unsigned to)
/* clang-format on */

#define SHAPE(config)                                                                                     \
    (config)->gridDimX, (config)->gridDimY, (config)->gridDimZ, (config)->blockDimX, (config)->blockDimY, \
        (config)->blockDimZ, (config)->sharedMemBytes, (config)->hStream

#define SHAPE_PARAMETERS                                                                                     \
    unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z, \
        unsigned shared_bytes, CUstream stream

#define SHAPE_CONFIG                                                                       \
    &(CUlaunchConfig)                                                                      \
    {                                                                                      \
        grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, .hStream = stream \
    }

/* The names with _ptsz differ only in which stream a null one stands for. */
#define LAUNCH_HOOKS(suffix, default_stream)                                                                 \
    static CUresult start_plain##suffix(const struct request *it)                                            \
    {                                                                                                        \
        return REAL(cuLaunchKernel##suffix)(it->function, SHAPE(it->config), it->arguments, it->extra);      \
    }                                                                                                        \
    static CUresult start_extended##suffix(const struct request *it)                                         \
    {                                                                                                        \
        return REAL(cuLaunchKernelEx##suffix)(it->config, it->function, it->arguments, it->extra);           \
    }                                                                                                        \
    static CUresult start_cooperative##suffix(const struct request *it)                                      \
    {                                                                                                        \
        return REAL(cuLaunchCooperativeKernel##suffix)(it->function, SHAPE(it->config), it->arguments);      \
    }                                                                                                        \
    CUresult cuLaunchKernel##suffix(CUfunction function, SHAPE_PARAMETERS, void **arguments, void **extra)   \
    {                                                                                                        \
        return launch_and_capture(&(struct request){start_plain##suffix, SHAPE_CONFIG, default_stream,       \
                                                    function, arguments, extra});                            \
    }                                                                                                        \
    CUresult cuLaunchKernelEx##suffix(const CUlaunchConfig *config, CUfunction function, void **arguments,   \
                                      void **extra)                                                          \
    {                                                                                                        \
        return launch_and_capture(                                                                           \
            &(struct request){start_extended##suffix, config, default_stream, function, arguments, extra});  \
    }                                                                                                        \
    CUresult cuLaunchCooperativeKernel##suffix(CUfunction function, SHAPE_PARAMETERS, void **arguments)      \
    {                                                                                                        \
        return launch_and_capture(&(struct request){start_cooperative##suffix, SHAPE_CONFIG, default_stream, \
                                                    function, arguments, NULL});                             \
    }                                                                                                        \
    CUresult cuGraphLaunch##suffix(CUgraphExec exec, CUstream stream)                                        \
    {                                                                                                        \
        return graph_launch(exec, stream ? stream : default_stream, REAL(cuGraphLaunch##suffix));            \
    }                                                                                                        \
    AFTER_SUCCESS(cuGraphInstantiateWithParams##suffix,                                                      \
                  (CUgraphExec * exec, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS * how),                  \
                  (exec, graph, how), graph_remember(*exec, graph))

LAUNCH_HOOKS(, CU_STREAM_LEGACY)
LAUNCH_HOOKS(_ptsz, CU_STREAM_PER_THREAD)
