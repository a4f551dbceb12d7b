/* What a kind of device implements. device.c keeps the books and calls these only while all is well. */
#pragma once

#include "verify/device/device.h"

struct device_backend {
    tcemu_status (*load)(struct device *device, const char *name, const char *ptx,
                         struct device_module **module);
    void (*unload)(struct device *device, struct device_module *module);
    tcemu_status (*alloc)(struct device *device, size_t size, uint64_t *address);
    void (*free)(struct device *device, uint64_t address);
    tcemu_status (*write)(struct device *device, uint64_t to, const void *bytes, size_t size);
    tcemu_status (*read)(struct device *device, void *to, uint64_t from, size_t size);
    tcemu_status (*encode_tiled)(struct device *device, const tcemu_tiled_map *map, uint8_t *bytes);
    tcemu_status (*encode_im2col)(struct device *device, const tcemu_im2col_map *map, uint8_t *bytes);
    tcemu_status (*launch)(struct device *device, struct device_module *module, const char *kernel,
                           const tcemu_launch_config *config, void *const *arguments);
    void (*close)(struct device *device); /* may be NULL */
};
