/* Launches. The emulator checks their shape; the limits that a program can raise are checked here. */
#include "cuda/driver/launch.h"

#include <inttypes.h>

#include "api/context.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "cuda/driver/device.h"
#include "cuda/driver/journal.h"
#include "cuda/driver/stream.h"
#include "ptx/launch.h"

/* What the host hears of a kernel that a finding stopped. On a GPU one that cannot end would just hang. */
static const struct {
    const char *finding;
    CUresult error;
} fault_errors[] = {
    {"out-of-range", CUDA_ERROR_ILLEGAL_ADDRESS},
    {"stack-overflow", CUDA_ERROR_ILLEGAL_ADDRESS},
    {"misaligned", CUDA_ERROR_MISALIGNED_ADDRESS},
    {"misaligned-box", CUDA_ERROR_ILLEGAL_INSTRUCTION},
    {"invalid-operand", CUDA_ERROR_ILLEGAL_INSTRUCTION},
    {"assertion", CUDA_ERROR_ASSERT},
    {"deadlock", CUDA_ERROR_LAUNCH_TIMEOUT},
    {"step-limit", CUDA_ERROR_LAUNCH_TIMEOUT},
};

static const char *shown_name(const tcemu_kernel *kernel)
{
    return ((const struct kernel *)kernel)->shown_name;
}

static bool was_found(const char *id)
{
    for (size_t i = 0; i < findings_count(gpu.findings); i++)
        if (strcmp(findings_get(gpu.findings, i)->id, id) == 0 && !findings_get(gpu.findings, i)->went_on)
            return true;
    return false;
}

static CUresult fault_error(void)
{
    for (size_t i = 0; i < ARRAY_SIZE(fault_errors); i++)
        if (was_found(fault_errors[i].finding))
            return fault_errors[i].error;
    return CUDA_ERROR_LAUNCH_FAILED;
}

static const CUlaunchAttributeValue *find_attribute(const CUlaunchConfig *config, CUlaunchAttributeID id)
{
    for (unsigned i = config->attrs ? config->numAttrs : 0; i-- > 0;)
        if (config->attrs[i].id == id)
            return &config->attrs[i].value;
    return NULL;
}

tcemu_dim launch_cluster(const CUlaunchConfig *config, CUfunction function)
{
    const CUlaunchAttributeValue *asked = find_attribute(config, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
    if (asked && (asked->clusterDim.x || asked->clusterDim.y || asked->clusterDim.z))
        return (tcemu_dim){asked->clusterDim.x, asked->clusterDim.y, asked->clusterDim.z};
    const int *required = &function->attributes[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH];
    return (tcemu_dim){(unsigned)required[0], (unsigned)required[1], (unsigned)required[2]};
}

unsigned largest_cluster(CUfunction function)
{
    bool allowed = function->attributes[CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED];
    return allowed ? gpu.device->max_cluster_blocks : PORTABLE_CLUSTER_BLOCKS;
}

static CUresult check_opt_ins(CUfunction function, const tcemu_launch_config *config)
{
    const tcemu_kernel *kernel = function->kernel;
    size_t shared = config->dynamic_shared_bytes;
    int shared_limit = function->attributes[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES];
    if (shared > (size_t)shared_limit &&
        shared + kernel->static_shared_bytes <= gpu.device->max_shared_per_block) {
        report(gpu.findings, FINDING_INVALID_LAUNCH, NULL,
               "%s is launched with %zu bytes of dynamic shared memory, but its limit is %d",
               shown_name(kernel), shared, shared_limit);
        report_help(
            gpu.findings,
            "first call cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, %zu)",
            shared);
        return CUDA_ERROR_INVALID_VALUE;
    }
    uint64_t blocks = dim_volume(config->cluster);
    if (blocks > largest_cluster(function) && blocks <= gpu.device->max_cluster_blocks) {
        report(gpu.findings, FINDING_INVALID_LAUNCH, NULL,
               "%s is launched with clusters of %u blocks, but more than %d are not portable",
               shown_name(kernel), (unsigned)blocks, PORTABLE_CLUSTER_BLOCKS);
        report_help(
            gpu.findings,
            "first call cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1)");
        return CUDA_ERROR_INVALID_CLUSTER_SIZE;
    }
    return CUDA_SUCCESS;
}

static bool divides(tcemu_dim part, tcemu_dim whole)
{
    return dim_volume(part) > 0 && whole.x % part.x == 0 && whole.y % part.y == 0 && whole.z % part.z == 0;
}

#if CUDA_VERSION >= 12080
/* Blackwell groups blocks into larger, preferred clusters where it has room, and a kernel must work either
 * way. Here all clusters of a launch are alike: preferred, unless they do not fit or the schedule's seed is
 * odd. */
static CUresult prefer_cluster(const CUlaunchConfig *request, CUfunction function,
                               tcemu_launch_config *config)
{
    const CUlaunchAttributeValue *asked =
        find_attribute(request, CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION);
    if (!asked || gpu.emulator->arch < ARCH_SM100A || !divides(config->cluster, config->grid))
        return CUDA_SUCCESS;
    tcemu_dim preferred = {asked->preferredClusterDim.x, asked->preferredClusterDim.y,
                           asked->preferredClusterDim.z};
    if (!preferred.x && !preferred.y && !preferred.z)
        return CUDA_SUCCESS;
    if (!divides(config->cluster, preferred) || !divides(preferred, config->grid)) {
        report(
            gpu.findings, FINDING_INVALID_LAUNCH, NULL,
            "%s is launched with a preferred cluster of (%u,%u,%u), which must be a multiple of its cluster and divide its grid",
            shown_name(function->kernel), preferred.x, preferred.y, preferred.z);
        return CUDA_ERROR_INVALID_CLUSTER_SIZE;
    }
    bool fits = dim_volume(preferred) <= MIN(largest_cluster(function), gpu.device->sms) &&
                !function->kernel->required_cluster.x;
    if (fits && gpu.emulator->options.schedule % 2 == 0)
        config->cluster = preferred;
    return CUDA_SUCCESS;
}
#endif

/* The driver has one error for a bad cluster, and one for all else that is wrong with a launch's shape. */
static CUresult refusal_error(const tcemu_kernel *kernel, const tcemu_launch_config *config)
{
    tcemu_dim grid = config->grid, cluster = config->cluster, required = kernel->required_cluster;
    if (!cluster.x && !cluster.y && !cluster.z)
        return CUDA_ERROR_INVALID_VALUE;
    bool fits = divides(cluster, grid) && dim_volume(cluster) <= gpu.device->max_cluster_blocks &&
                (!required.x || memcmp(&required, &cluster, sizeof cluster) == 0);
    return fits ? CUDA_ERROR_INVALID_VALUE : CUDA_ERROR_INVALID_CLUSTER_SIZE;
}

static CUresult check_shape(const struct kernel_work *work)
{
    const tcemu_kernel *kernel = work->function->kernel;
    struct launch trial = {(struct kernel *)kernel, work->config, work->arguments, .device = gpu.device,
                           .findings = gpu.findings};
    if (launch_validate(&trial) != TCEMU_OK)
        return refusal_error(kernel, &work->config);
    uint64_t blocks = dim_volume(work->config.grid);
    if (!work->is_cooperative || blocks <= resident_blocks(work->function, &work->config))
        return CUDA_SUCCESS;
    report(gpu.findings, FINDING_INVALID_LAUNCH, NULL,
           "%s is launched cooperatively with %" PRIu64 " blocks, but only %" PRIu64 " can run at once",
           shown_name(kernel), blocks, resident_blocks(work->function, &work->config));
    report_help(gpu.findings,
                "size the grid with cudaOccupancyMaxActiveBlocksPerMultiprocessor, or for clusters with "
                "cudaOccupancyMaxActiveClusters");
    return CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE;
}

CUresult kernel_run(const struct kernel_work *work, bool is_dependent)
{
    TRY(function_open(work->function));
    uint64_t number = gpu.emulator->choice.first ? journal_count_launch() : 0;
    if (number)
        gpu.emulator->launch_count = number - 1;
    unsigned flags = TCEMU_LAUNCH_PRIMARY | (work->is_cooperative ? TCEMU_LAUNCH_COOPERATIVE : 0) |
                     (is_dependent ? TCEMU_LAUNCH_DEPENDENT : 0);
    interrupt_catch();
    tcemu_status status =
        tcemu_launch_as(gpu.emulator, work->function->kernel, &work->config, work->arguments, flags);
    progress_end();
    if (interrupt_is_caught()) {
        interrupt_report(gpu.findings);
        stop_program();
    }
    interrupt_release();
    gpu.has_launched = true;
    /* What only the checker saw does not reach the program. */
    if (status == TCEMU_FAULT)
        status = findings_stop_status(gpu.findings);
    if (status != TCEMU_OK && status != TCEMU_FAULT)
        stop_program();
    /* A launch returns before its kernel runs, so it is the next call that fails. */
    if (status == TCEMU_FAULT)
        gpu.fault = fault_error();
    return CUDA_SUCCESS;
}

static CUresult refuse_arguments(const tcemu_kernel *kernel, const char *fault)
{
    report(gpu.findings, FINDING_INVALID_LAUNCH, NULL, "%s is launched with %s", shown_name(kernel), fault);
    return CUDA_ERROR_INVALID_VALUE;
}

/* `extra` is a list of keys and values that gives all the arguments in one buffer. */
static CUresult read_buffer(const struct kernel_work *work, void **extra)
{
    const tcemu_kernel *kernel = work->function->kernel;
    char *buffer = NULL;
    const size_t *size = NULL;
    for (; extra && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
            buffer = extra[1];
        else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE)
            size = extra[1];
        else
            return refuse_arguments(kernel, "an unknown key in `extra`");
    }
    if (!buffer || !size || *size == 0)
        return refuse_arguments(kernel, "no arguments");
    size_t wanted = work->argument_bytes;
    /* An H100 refuses a longer buffer; that it allows for a structure's padding is assumed. */
    bool too_long = *size > align_up(wanted, sizeof(uint64_t));
    if (too_long || *size < wanted)
        report(gpu.findings, too_long ? FINDING_INVALID_LAUNCH : FINDING_API_ERROR, NULL,
               "%s is launched with %zu bytes of arguments, but its parameters end at %zu",
               shown_name(kernel), *size, wanted);
    if (too_long)
        return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
    /* The driver takes a buffer that is too short. */
    memcpy(work->arguments + work->argument_count, buffer, MIN(*size, wanted));
    return CUDA_SUCCESS;
}

/* They are copied, since a graph may run the kernel long after. */
static CUresult read_arguments(struct kernel_work *work, void **arguments, void **extra)
{
    const tcemu_kernel *kernel = work->function->kernel;
    if (arguments && extra)
        return refuse_arguments(kernel, "both `kernelParams` and `extra`");
    work->argument_count = kernel->parameter_count;
    work->argument_bytes = ((const struct kernel *)kernel)->parameter_bytes;
    work->arguments = calloc(work->argument_count * sizeof(void *) + work->argument_bytes + 1, 1);
    if (!work->arguments)
        return CUDA_ERROR_OUT_OF_MEMORY;
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        work->arguments[i] = (char *)(work->arguments + work->argument_count) + kernel->parameters[i].offset;
        if (arguments && !arguments[i])
            return refuse_arguments(kernel, "a null pointer where an argument's address should be");
        if (arguments)
            memcpy(work->arguments[i], arguments[i], kernel->parameters[i].size);
    }
    return !arguments && kernel->parameter_count > 0 ? read_buffer(work, extra) : CUDA_SUCCESS;
}

/* These attributes are ints. */
static bool is_switched_on(const CUlaunchConfig *request, CUlaunchAttributeID id)
{
    const CUlaunchAttributeValue *value = find_attribute(request, id);
    return value && load_bytes(value, sizeof(int)) != 0;
}

CUresult launch_prepare(struct work *work, const CUlaunchConfig *request, CUfunction function,
                        void **arguments, void **extra)
{
    TRY(function_open(function));
    struct kernel_work kernel = {
        function,
        .config = {.grid = {request->gridDimX, request->gridDimY, request->gridDimZ},
                   .block = {request->blockDimX, request->blockDimY, request->blockDimZ},
                   .cluster = launch_cluster(request, function),
                   .dynamic_shared_bytes = request->sharedMemBytes},
        .is_cooperative = is_switched_on(request, CU_LAUNCH_ATTRIBUTE_COOPERATIVE),
        .may_start_early = is_switched_on(request, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION),
    };
    TRY(check_opt_ins(function, &kernel.config));
#if CUDA_VERSION >= 12080
    TRY(prefer_cluster(request, function, &kernel.config));
#endif
    CUresult result = read_arguments(&kernel, arguments, extra);
    if (result == CUDA_SUCCESS)
        result = check_shape(&kernel);
    if (result == CUDA_SUCCESS)
        *work = *WORK(KERNEL, .kernel = kernel);
    else
        free(kernel.arguments);
    return result;
}

static CUresult launch(const CUlaunchConfig *request, CUfunction function, void **arguments, void **extra)
{
    REQUIRE(request);
    CUstream stream = request->hStream;
    struct work work;
    TRY(stream_open(&stream));
    TRY(launch_prepare(&work, request, function, arguments, extra));
    CUresult result = stream_submit(stream, &work);
    work_free(&work);
    /* A programmatic event may come at any time up to the kernel's end. */
    const CUlaunchAttributeValue *signal = find_attribute(request, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT);
    if (result == CUDA_SUCCESS && signal && signal->programmaticEvent.event && gpu.fault == CUDA_SUCCESS)
        result = cuEventRecord(signal->programmaticEvent.event, stream);
    return result;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **arguments, void **extra)
{
    LAUNCH_CALL(launch(config, function, arguments, extra));
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                   unsigned block_x, unsigned block_y, unsigned block_z,
                                   unsigned shared_bytes, CUstream stream, void **arguments)
{
    CUlaunchAttribute cooperative = {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = true};
    const CUlaunchConfig config = {grid_x,  grid_y,       grid_z, block_x,      block_y,
                                   block_z, shared_bytes, stream, &cooperative, 1};
    LAUNCH_CALL(launch(&config, function, arguments, NULL));
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **arguments, void **extra)
{
    const CUlaunchConfig config = {grid_x,  grid_y,  grid_z,       block_x,
                                   block_y, block_z, shared_bytes, .hStream = stream};
    LAUNCH_CALL(launch(&config, function, arguments, extra));
}
