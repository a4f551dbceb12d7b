/* A GPU as a device. */
#include "verify/device/backend.h"
#include "verify/device/driver.h"

enum { PORTABLE_CLUSTER_BLOCKS = 8 };

/* The byte that new memory holds: the emulator's poison. */
enum { FRESH_BYTE = 0xff };

struct gpu {
    struct device device;
    struct driver driver;
    int handle;
    void *context;
};

/* Any thread may be the caller, and the driver keeps its current context for each thread. */
static const struct driver *enter(struct device *device)
{
    struct gpu *gpu = (struct gpu *)device;
    gpu->driver.cuCtxSetCurrent(gpu->context);
    return &gpu->driver;
}

static tcemu_status check(struct device *device, int result, const char *action)
{
    return driver_check(&((struct gpu *)device)->driver, result, action, FINDING_GPU_ERROR, device->findings);
}

static tcemu_status load(struct device *device, const char *name, const char *ptx,
                         struct device_module **module)
{
    char log[2048] = "";
    int options[] = {JIT_ERROR_LOG, JIT_ERROR_LOG_BYTES};
    void *values[] = {log, (void *)(sizeof log - 1)}; /* NOLINT(performance-no-int-to-ptr): as the API asks */
    void *loaded = NULL;
    int result = enter(device)->cuModuleLoadDataEx(&loaded, ptx, ARRAY_SIZE(options), options, values);
    tcemu_status status = check(device, result, "compile PTX for the GPU");
    if (status != TCEMU_OK && *log)
        report_note(device->findings, NULL, "in %s: %.*s", name, (int)strcspn(log, "\n"), log);
    *module = loaded;
    return status;
}

static void unload(struct device *device, struct device_module *module)
{
    enter(device)->cuModuleUnload(module);
}

static tcemu_status allocate(struct device *device, size_t size, uint64_t *address)
{
    const struct driver *driver = enter(device);
    int result = driver->cuMemAlloc_v2(address, size);
    if (result == DRIVER_SUCCESS)
        result = driver->cuMemsetD8_v2(*address, FRESH_BYTE, size);
    return check(device, result, "allocate GPU memory");
}

static void release(struct device *device, uint64_t address)
{
    enter(device)->cuMemFree_v2(address);
}

static tcemu_status copy_in(struct device *device, uint64_t to, const void *bytes, size_t size)
{
    return check(device, enter(device)->cuMemcpyHtoD_v2(to, bytes, size), "copy to the GPU");
}

static tcemu_status copy_out(struct device *device, void *to, uint64_t from, size_t size)
{
    return check(device, enter(device)->cuMemcpyDtoH_v2(to, from, size), "copy from the GPU");
}

static tcemu_status take_map(struct device *device, int result, const uint8_t *encoded, uint8_t *bytes)
{
    if (result == DRIVER_SUCCESS)
        memcpy(bytes, encoded, TCEMU_TENSOR_MAP_BYTES);
    return driver_check(enter(device), result, "encode a tensor map",
                        result == DRIVER_INVALID_VALUE ? FINDING_INVALID_TENSOR_MAP : FINDING_GPU_ERROR,
                        device->findings);
}

static tcemu_status encode_tiled(struct device *device, const tcemu_tiled_map *map, uint8_t *bytes)
{
    _Alignas(TCEMU_TENSOR_MAP_BYTES) uint8_t aligned[TCEMU_TENSOR_MAP_BYTES] = {0};
    int result = enter(device)->cuTensorMapEncodeTiled(
        aligned, map->data_type, map->rank, map->address, map->dims, map->strides, map->box,
        map->element_strides, map->interleave, map->swizzle, map->l2_promotion, map->oob_fill);
    return take_map(device, result, aligned, bytes);
}

static tcemu_status encode_im2col(struct device *device, const tcemu_im2col_map *im2col, uint8_t *bytes)
{
    const struct driver *driver = enter(device);
    if (im2col->is_wide && !driver->cuTensorMapEncodeIm2colWide)
        return report(
            device->findings, FINDING_GPU_ERROR, NULL,
            "the NVIDIA driver has no cuTensorMapEncodeIm2colWide; one for CUDA 12.8 or later is needed");
    const tcemu_tiled_map *map = &im2col->tensor;
    _Alignas(TCEMU_TENSOR_MAP_BYTES) uint8_t aligned[TCEMU_TENSOR_MAP_BYTES] = {0};
    int result =
        im2col->is_wide
            ? driver->cuTensorMapEncodeIm2colWide(aligned, map->data_type, map->rank, map->address, map->dims,
                                                  map->strides, im2col->lower_corner[0],
                                                  im2col->upper_corner[0], map->box[0], map->box[1],
                                                  map->element_strides, map->interleave, im2col->wide_mode,
                                                  map->swizzle, map->l2_promotion, map->oob_fill)
            : driver->cuTensorMapEncodeIm2col(aligned, map->data_type, map->rank, map->address, map->dims,
                                              map->strides, im2col->lower_corner, im2col->upper_corner,
                                              map->box[0], map->box[1], map->element_strides, map->interleave,
                                              map->swizzle, map->l2_promotion, map->oob_fill);
    return take_map(device, result, aligned, bytes);
}

static tcemu_status launch(struct device *device, struct device_module *module, const char *kernel,
                           const tcemu_launch_config *config, void *const *arguments)
{
    const struct driver *driver = enter(device);
    tcemu_dim grid = config->grid, block = config->block, cluster = config->cluster;
    struct launch_attribute attribute = {LAUNCH_CLUSTER_DIMENSION, {cluster.x, cluster.y, cluster.z}};
    struct driver_launch shape = {.grid = {grid.x, grid.y, grid.z},
                                  .block = {block.x, block.y, block.z},
                                  .shared_bytes = (unsigned)config->dynamic_shared_bytes,
                                  .attributes = &attribute,
                                  .attribute_count = cluster.x != 0};
    void *function = NULL;
    int result = driver->cuModuleGetFunction(&function, module, kernel);
    if (result == DRIVER_SUCCESS)
        result = driver->cuFuncSetAttribute(function, FUNCTION_MAX_DYNAMIC_SHARED, (int)shape.shared_bytes);
    if (result == DRIVER_SUCCESS && cluster.x * cluster.y * cluster.z > PORTABLE_CLUSTER_BLOCKS)
        result = driver->cuFuncSetAttribute(function, FUNCTION_LARGE_CLUSTERS, true);
    if (result == DRIVER_SUCCESS)
        result = driver->cuLaunchKernelEx(&shape, function, arguments, NULL);

    tcemu_status status = check(device, result, "launch a kernel on the GPU");
    if (status == TCEMU_OK && !device->queues_launches) {
        status = check(device, driver->cuCtxSynchronize(), "finish a kernel on the GPU");
        device->lost = status != TCEMU_OK;
    }
    if (status != TCEMU_OK)
        report_note(device->findings, NULL, "the kernel is `%s`", kernel);
    return status;
}

static void close_gpu(struct device *device)
{
    struct gpu *gpu = (struct gpu *)device;
    gpu->driver.cuDevicePrimaryCtxRelease_v2(gpu->handle);
}

static const struct device_backend backend = {
    .load = load,
    .unload = unload,
    .alloc = allocate,
    .free = release,
    .write = copy_in,
    .read = copy_out,
    .encode_tiled = encode_tiled,
    .encode_im2col = encode_im2col,
    .launch = launch,
    .close = close_gpu,
};

/* Code for sm_90a runs on compute capability 9.0 and on nothing newer, and so it is with sm_100a. */
static tcemu_status find_gpu(struct gpu *gpu, enum arch wanted)
{
    const struct driver *driver = &gpu->driver;
    struct device *device = &gpu->device;
    int count = 0, major = 0, minor = 0, sms = 0;
    driver->cuDeviceGetCount(&count);
    for (int ordinal = 0; ordinal < count; ordinal++) {
        driver->cuDeviceGet(&gpu->handle, ordinal);
        driver->cuDeviceGetName(device->name, sizeof device->name, gpu->handle);
        driver->cuDeviceGetAttribute(&major, DEVICE_CAPABILITY_MAJOR, gpu->handle);
        driver->cuDeviceGetAttribute(&minor, DEVICE_CAPABILITY_MINOR, gpu->handle);
        driver->cuDeviceGetAttribute(&sms, DEVICE_MULTIPROCESSORS, gpu->handle);
        device->sms = (unsigned)sms;
        for (device->arch = 0; device->arch < ARCH_COUNT; device->arch++)
            if ((wanted == ARCH_COUNT || wanted == device->arch) &&
                arch_number(device->arch) == (unsigned)(10 * major + minor))
                return driver_check(driver, driver->cuDevicePrimaryCtxRetain(&gpu->context, gpu->handle),
                                    "use the GPU", FINDING_NO_GPU, device->findings);
    }
    if (count == 0)
        return report(device->findings, FINDING_NO_GPU, NULL, "the NVIDIA driver sees no GPU");
    static const char *const needs[ARCH_COUNT + 1] = {[ARCH_SM90A] =
                                                          "sm_90a needs 9.0, such as an H100 or H200",
                                                      [ARCH_SM100A] = "sm_100a needs 10.0, such as a B200",
                                                      [ARCH_COUNT] = "tcemu models 9.0 and 10.0"};
    return report(device->findings, FINDING_NO_GPU, NULL, "the %s has compute capability %d.%d; %s",
                  device->name, major, minor, needs[wanted]);
}

tcemu_status device_open_gpu_of(enum arch arch, struct findings *findings, struct device **device)
{
    *device = NULL;
    struct gpu *gpu = malloc(sizeof *gpu);
    if (!gpu)
        return report_out_of_memory(findings);
    *gpu = (struct gpu){.device = {.backend = &backend, .findings = findings}};
    tcemu_status status = driver_load(&gpu->driver, findings);
    if (status == TCEMU_OK)
        status = find_gpu(gpu, arch);
    if (status == TCEMU_OK)
        *device = &gpu->device;
    else
        free(gpu);
    return status;
}
