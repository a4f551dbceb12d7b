/* The emulator as a device. */
#include <inttypes.h>

#include "api/context.h"
#include "verify/device/backend.h"

struct emulator {
    struct device device;
    tcemu_context *context;
};

static tcemu_context *context_of(struct device *device)
{
    return ((struct emulator *)device)->context;
}

static tcemu_status load(struct device *device, const char *name, const char *ptx,
                         struct device_module **module)
{
    tcemu_module *loaded = NULL;
    tcemu_status status = tcemu_load_ptx(context_of(device), name, ptx, strlen(ptx), &loaded);
    *module = (struct device_module *)loaded;
    return status;
}

static void unload(struct device *device, struct device_module *module)
{
    tcemu_unload(context_of(device), (tcemu_module *)module);
}

static tcemu_status allocate(struct device *device, size_t size, uint64_t *address)
{
    *address = tcemu_alloc(context_of(device), size);
    return *address ? TCEMU_OK : report_out_of_memory(device->findings);
}

static void release(struct device *device, uint64_t address)
{
    tcemu_free(context_of(device), address);
}

static tcemu_status report_bad_copy(struct device *device, uint64_t address, size_t size)
{
    return report(device->findings, FINDING_OUT_OF_RANGE, NULL,
                  "no allocation holds the %zu bytes at 0x%" PRIx64, size, address);
}

static tcemu_status copy_in(struct device *device, uint64_t to, const void *bytes, size_t size)
{
    void *host = tcemu_host_pointer(context_of(device), to, size);
    if (!host)
        return report_bad_copy(device, to, size);
    memcpy(host, bytes, size);
    return TCEMU_OK;
}

static tcemu_status copy_out(struct device *device, void *to, uint64_t from, size_t size)
{
    const void *host = tcemu_host_pointer(context_of(device), from, size);
    if (!host)
        return report_bad_copy(device, from, size);
    memcpy(to, host, size);
    return TCEMU_OK;
}

static tcemu_status encode_tiled(struct device *device, const tcemu_tiled_map *map, uint8_t *bytes)
{
    return tcemu_encode_tiled_map(context_of(device), map, bytes);
}

static tcemu_status encode_im2col(struct device *device, const tcemu_im2col_map *map, uint8_t *bytes)
{
    return tcemu_encode_im2col_map(context_of(device), map, bytes);
}

static tcemu_status launch(struct device *device, struct device_module *module, const char *name,
                           const tcemu_launch_config *config, void *const *arguments)
{
    const tcemu_kernel *kernel = tcemu_find_kernel((tcemu_module *)module, name);
    if (!kernel)
        return report(device->findings, FINDING_INVALID_LAUNCH, NULL, "the module has no kernel `%s`", name);
    return tcemu_launch(context_of(device), kernel, config, arguments);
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
};

tcemu_status device_open_emulator(tcemu_context *context, struct device **device)
{
    struct emulator *emulator = malloc(sizeof *emulator);
    *device = (struct device *)emulator;
    if (!emulator)
        return report_out_of_memory(&context->findings);
    *emulator = (struct emulator){
        {.backend = &backend, .name = "emulator", .arch = context->arch, .findings = &context->findings},
        context};
    return TCEMU_OK;
}
