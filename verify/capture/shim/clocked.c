#include "verify/capture/shim/clocked.h"

#include <unistd.h>

#include "api/report.h"
#include "ptx/schedule.h"
#include "verify/capture/protocol.h"
#include "verify/capture/shim/hooks.h"
#include "verify/stopwatch/stopwatch.h"

/* The program's next launch is likely to be of the same kernel. Launches are clocked one at a time. */
static struct {
    const tcemu_kernel *kernel;
    CUcontext context;
    CUfunction copy, hold;
} compiled;

static tcemu_status compile(const struct snapshot *snapshot, const tcemu_kernel *kernel)
{
    CUcontext context = NULL;
    cuCtxGetCurrent(&context);
    if (compiled.kernel == kernel && compiled.context == context)
        return TCEMU_OK;
    struct text ptx = {0};
    stopwatch_insert(&ptx, snapshot->capture->ptx, kernel->name);
    CUmodule module;
    CUresult result = ptx.failed ? CUDA_ERROR_OUT_OF_MEMORY : cuModuleLoadData(&module, text_string(&ptx));
    text_free(&ptx);
    if (result == CUDA_SUCCESS)
        result = cuModuleGetFunction(&compiled.copy, module, kernel->name);
    if (result == CUDA_SUCCESS)
        result = cuModuleGetFunction(&compiled.hold, module, HOLD_KERNEL);
    compiled.kernel = result == CUDA_SUCCESS ? kernel : NULL;
    compiled.context = context;
    return check_call(result, "compile the kernel with a stopwatch", snapshot->findings);
}

/* Blocks that count or signal in memory would do something else, or hang, on what an earlier launch left. */
static bool keeps_state(const tcemu_kernel *info)
{
    const struct kernel *kernel = (const struct kernel *)info;
    for (size_t i = 0; i < kernel->reachable_count; i++) {
        const struct function *function = kernel->reachable[i];
        for (const struct insn *insn = function->insns; insn < function->insns + function->insn_count;
             insn++) {
            const char *name = insn->form->syntax;
            const bool is_strong =
                strncmp(name, "ld.", 3) == 0 &&
                (has(insn, MOD_ACQUIRE) || has(insn, MOD_RELAXED) || has(insn, MOD_VOLATILE));
            if ((is_strong || strncmp(name, "atom.", 5) == 0) && insn->spelling->spaces[0] <= STATE_GLOBAL)
                return true;
        }
    }
    return false;
}

/* Launches go straight to the driver: the shim's own would wait for this one to end. */
static CUresult queue_launches(const struct snapshot *snapshot, const tcemu_kernel *kernel, void **arguments,
                               CUdeviceptr readings, size_t launches)
{
    const struct capture *capture = snapshot->capture;
    __typeof__(&cuLaunchKernelEx) launch =
        __extension__(__typeof__(launch)) driver_function("cuLaunchKernelEx");
    const tcemu_dim grid = capture->config.grid, block = capture->config.block,
                    cluster = capture->config.cluster;
    CUlaunchAttribute attribute = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                   .value.clusterDim = {cluster.x, cluster.y, cluster.z}};
    const CUlaunchConfig config = {grid.x,
                                   grid.y,
                                   grid.z,
                                   block.x,
                                   block.y,
                                   block.z,
                                   (unsigned)capture->config.dynamic_shared_bytes,
                                   NULL,
                                   &attribute,
                                   cluster.x != 0};
    for (size_t i = 0; i < kernel->parameter_count; i++)
        arguments[i] = (void *)(capture->parameters + kernel->parameters[i].offset);
    arguments[kernel->parameter_count] = &readings;

    cuFuncSetAttribute(compiled.copy, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                       (int)config.sharedMemBytes);
    cuFuncSetAttribute(compiled.copy, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, true);
    CUresult result = launch(&(CUlaunchConfig){1, 1, 1, 1, 1, .blockDimZ = 1}, compiled.hold, NULL, NULL);
    for (size_t i = 0; i < launches && result == CUDA_SUCCESS; i++) {
        if (i && keeps_state(kernel) &&
            (cuCtxSynchronize() != CUDA_SUCCESS || snapshot_restore(snapshot, BEFORE, true) != TCEMU_OK))
            return CUDA_ERROR_LAUNCH_FAILED;
        result = launch(&config, compiled.copy, arguments, NULL);
        readings += volume(grid) * sizeof(struct block_readings);
    }
    return result == CUDA_SUCCESS ? cuCtxSynchronize() : result;
}

json_t *clock_launch(const struct snapshot *snapshot, const tcemu_kernel *kernel, size_t rounds,
                     uint64_t most_seconds)
{
    if (compile(snapshot, kernel) != TCEMU_OK)
        return NULL;
    const size_t blocks = volume(snapshot->capture->config.grid), launches = rounds + 2,
                 bytes = launches * blocks * sizeof(struct block_readings);
    struct block_readings *readings = malloc(bytes);
    void **arguments = calloc(kernel->parameter_count + 1, sizeof *arguments);
    CUdeviceptr on_device = 0;
    CUresult result = readings && arguments ? cuMemAlloc(&on_device, bytes) : CUDA_ERROR_OUT_OF_MEMORY;
    if (result == CUDA_SUCCESS)
        result = cuMemsetD8(on_device, 0, bytes);
    const unsigned programs_alarm = alarm((unsigned)most_seconds);
    if (result == CUDA_SUCCESS)
        result = queue_launches(snapshot, kernel, arguments, on_device, launches);
    alarm(programs_alarm);
    if (result == CUDA_SUCCESS)
        result = cuMemcpyDtoH(readings, on_device, bytes);
    json_t *entry = result == CUDA_SUCCESS ? stopwatch_read(readings, blocks, launches) : NULL;
    check_call(result == CUDA_SUCCESS && !entry ? CUDA_ERROR_OUT_OF_MEMORY : result,
               "run the kernel with a stopwatch", snapshot->findings);
    if (keeps_state(kernel)) /* its launches were not back to back */
        json_object_set_new(entry, "cycles", json_integer(0));
    int registers = 0;
    cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, compiled.copy);
    json_object_set_new(entry, "registers", json_integer(registers));
    json_object_set_new(entry, "fingerprint",
                        json_sprintf("%08x", kernel_fingerprint((const struct kernel *)kernel)));
    cuMemFree(on_device);
    free(arguments);
    free(readings);
    return entry;
}

void save_clocked(const struct capture *capture, const tcemu_kernel *kernel, json_t *entry,
                  tcemu_context *context)
{
    json_t *report = report_document(context);
    const char *shown = kernel ? ((const struct kernel *)kernel)->shown_name : NULL;
    json_object_set_new(entry, "kernel", json_any_string(shown ? shown : capture->kernel));
    json_object_set_new(report, "gpu", json_any_string(capture->gpu));
    json_object_set_new(report, "launches", entry ? json_pack("[o]", entry) : json_array());
    struct text path = {0};
    capture_put_path(&path, getenv(FOLDER_VARIABLE), capture->number);
    json_dump_file(report, text_string(&path), JSON_COMPACT); /* if this fails, the file is missed */
    text_free(&path);
    json_decref(report);
}
