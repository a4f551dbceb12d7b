#include "verify/device/backend.h"

void device_reset(struct device *device)
{
    VEC_FOR_EACH (address, &device->allocations)
        device->backend->free(device, *address);
    VEC_FOR_EACH (module, &device->modules)
        device->backend->unload(device, *module);
    VEC_FREE(&device->allocations);
    VEC_FREE(&device->modules);
    if (!device->lost)
        device->status = TCEMU_OK;
}

void device_close(struct device *device)
{
    if (!device)
        return;
    device_reset(device);
    if (device->backend->close)
        device->backend->close(device);
    free(device);
}

void put_ptx_header(struct text *ptx, enum arch arch)
{
    /* The oldest version that has every instruction in use, so that older drivers can compile it. */
    text_printf(ptx, ".version 8.7\n.target %s\n.address_size 64\n", arch_devices[arch].arch);
}

struct device_module *device_load_ptx(struct device *device, const char *name, const char *ptx)
{
    struct device_module *module = NULL;
    if (device->ptx_copy) {
        text_free(device->ptx_copy);
        text_puts(device->ptx_copy, ptx);
    }
    if (device->status == TCEMU_OK)
        device->status = VEC_RESERVE(&device->modules, device->modules.count + 1)
                             ? device->backend->load(device, name, ptx, &module)
                             : report_out_of_memory(device->findings);
    return device->status == TCEMU_OK && VEC_PUSH(&device->modules, module) ? module : NULL;
}

uint64_t device_alloc(struct device *device, size_t size)
{
    uint64_t address = 0;
    if (device->status == TCEMU_OK)
        device->status = VEC_RESERVE(&device->allocations, device->allocations.count + 1)
                             ? device->backend->alloc(device, MAX(size, 1), &address)
                             : report_out_of_memory(device->findings);
    return device->status == TCEMU_OK && VEC_PUSH(&device->allocations, address) ? address : 0;
}

uint64_t device_upload(struct device *device, const void *bytes, size_t size)
{
    uint64_t address = device_alloc(device, size);
    return device_write(device, address, bytes, size) == TCEMU_OK ? address : 0;
}

tcemu_status device_write(struct device *device, uint64_t to, const void *bytes, size_t size)
{
    if (device->status == TCEMU_OK && size > 0)
        device->status = device->backend->write(device, to, bytes, size);
    return device->status;
}

tcemu_status device_read(struct device *device, void *to, uint64_t from, size_t size)
{
    if (device->status == TCEMU_OK && size > 0)
        device->status = device->backend->read(device, to, from, size);
    return device->status;
}

tcemu_status device_encode_tiled_map(struct device *device, const tcemu_tiled_map *map,
                                     uint8_t bytes[TCEMU_TENSOR_MAP_BYTES])
{
    if (device->status == TCEMU_OK)
        device->status = device->backend->encode_tiled(device, map, bytes);
    return device->status;
}

tcemu_status device_encode_im2col_map(struct device *device, const tcemu_im2col_map *map,
                                      uint8_t bytes[TCEMU_TENSOR_MAP_BYTES])
{
    if (device->status == TCEMU_OK)
        device->status = device->backend->encode_im2col(device, map, bytes);
    return device->status;
}

tcemu_status device_launch(struct device *device, struct device_module *module, const char *kernel,
                           const tcemu_launch_config *config, void *const *arguments)
{
    if (device->status == TCEMU_OK)
        device->status = device->backend->launch(device, module, kernel, config, arguments);
    return device->status;
}
