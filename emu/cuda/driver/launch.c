/* Launches. The emulator checks their shape; the limits that a program can raise are checked here. */
#include "cuda/driver/launch.h"

#include "api/context.h"
#include "cuda/driver/device.h"
#include "cuda/driver/stream.h"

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
               "%s is launched with %zu bytes of dynamic shared memory, but its limit is %d", kernel->name,
               shared, shared_limit);
        report_help(
            gpu.findings,
            "first call cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, %zu)",
            shared);
        return CUDA_ERROR_INVALID_VALUE;
    }
    uint64_t blocks = dim_volume(config->cluster);
    if (blocks > largest_cluster(function) && blocks <= gpu.device->max_cluster_blocks) {
        report(gpu.findings, FINDING_INVALID_LAUNCH, NULL,
               "%s is launched with clusters of %u blocks, but more than %d are not portable", kernel->name,
               (unsigned)blocks, PORTABLE_CLUSTER_BLOCKS);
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
            function->kernel->name, preferred.x, preferred.y, preferred.z);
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

static CUresult run_kernel(const tcemu_kernel *kernel, const tcemu_launch_config *config, void **arguments)
{
    tcemu_status status = tcemu_launch(gpu.emulator, kernel, config, arguments);
    gpu.has_launched = true;
    if (was_found("invalid-launch"))
        return refusal_error(kernel, config);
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
    report(gpu.findings, FINDING_INVALID_LAUNCH, NULL, "%s is launched with %s", kernel->name, fault);
    return CUDA_ERROR_INVALID_VALUE;
}

/* `extra` is a list of keys and values that gives all the arguments in one buffer. */
static CUresult run_with_buffer(const tcemu_kernel *kernel, const tcemu_launch_config *config, void **extra)
{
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
    const tcemu_parameter *last = &kernel->parameters[kernel->parameter_count - 1];
    size_t wanted = last->offset + last->size;
    /* An H100 refuses a longer buffer; that it allows for a structure's padding is assumed. */
    bool too_long = *size > align_up(wanted, sizeof(uint64_t));
    if (too_long || *size < wanted)
        report(gpu.findings, too_long ? FINDING_INVALID_LAUNCH : FINDING_API_ERROR, NULL,
               "%s is launched with %zu bytes of arguments, but its parameters end at %zu", kernel->name,
               *size, wanted);
    if (too_long)
        return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;

    /* The driver takes a buffer that is too short. */
    char *padded = calloc(wanted, 1);
    void **arguments = calloc(kernel->parameter_count, sizeof *arguments);
    CUresult result = CUDA_ERROR_OUT_OF_MEMORY;
    if (padded && arguments) {
        memcpy(padded, buffer, MIN(*size, wanted));
        for (size_t i = 0; i < kernel->parameter_count; i++)
            arguments[i] = padded + kernel->parameters[i].offset;
        result = run_kernel(kernel, config, arguments);
    }
    free(arguments);
    free(padded);
    return result;
}

static CUresult launch(const CUlaunchConfig *request, CUfunction function, void **arguments, void **extra)
{
    REQUIRE(request);
    TRY(function_open(function));
    TRY(stream_check(request->hStream));
    const CUlaunchAttributeValue *cooperative = find_attribute(request, CU_LAUNCH_ATTRIBUTE_COOPERATIVE);
    if (cooperative && cooperative->cooperative)
        not_modelled("a cooperative launch");

    const tcemu_kernel *kernel = function->kernel;
    tcemu_launch_config config = {.grid = {request->gridDimX, request->gridDimY, request->gridDimZ},
                                  .block = {request->blockDimX, request->blockDimY, request->blockDimZ},
                                  .cluster = launch_cluster(request, function),
                                  .dynamic_shared_bytes = request->sharedMemBytes};
    TRY(check_opt_ins(function, &config));
#if CUDA_VERSION >= 12080
    TRY(prefer_cluster(request, function, &config));
#endif
    if (arguments && extra)
        return refuse_arguments(kernel, "both `kernelParams` and `extra`");
    if (!arguments && kernel->parameter_count > 0)
        return run_with_buffer(kernel, &config, extra);
    for (size_t i = 0; i < kernel->parameter_count; i++)
        if (!arguments[i])
            return refuse_arguments(kernel, "a null pointer where an argument's address should be");
    return run_kernel(kernel, &config, arguments);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **arguments, void **extra)
{
    __attribute__((cleanup(call_leave))) CUresult result = call_enter(__func__, NEEDS_CONTEXT);
    if (result == CUDA_SUCCESS)
        result = launch(config, function, arguments, extra);
    /* Few programs check a launch, and one whose kernel never ran must not pass. */
    if (result != CUDA_SUCCESS && gpu.fault == CUDA_SUCCESS && findings_status(gpu.findings) == TCEMU_OK)
        report(gpu.findings, FINDING_INVALID_LAUNCH, NULL, "%s is refused, so its kernel does not run",
               call_name());
    return result;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **arguments, void **extra)
{
    DRIVER_CALL(NEEDS_NOTHING);
    const CUlaunchConfig config = {grid_x,  grid_y,  grid_z,       block_x,
                                   block_y, block_z, shared_bytes, .hStream = stream};
    return cuLaunchKernelEx(&config, function, arguments, extra);
}
