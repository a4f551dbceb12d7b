/* Something that runs PTX: the GPU or the emulator.
 *
 * A device remembers its first failure, which comes with a finding, and does nothing after it. So callers
 * make their calls in a row and look at `status` once, at the end. A device serves one thread at a time. */
#pragma once

#include <tcemu.h>

#include "base/arch.h"
#include "base/finding.h"
#include "base/text.h"

struct device {
    const struct device_backend *backend;
    char name[128]; /* "NVIDIA H100 80GB HBM3", or "emulator" */
    enum arch arch;
    unsigned sms;          /* of a GPU */
    bool queues_launches;  /* a launch on a GPU does not wait for its kernel */
    struct text *ptx_copy; /* if set, it gets the text of each module in turn */
    struct findings *findings;
    tcemu_status status;
    bool lost; /* a kernel faulted on the GPU, which this process cannot use again */
    VEC(uint64_t) allocations;
    VEC(struct device_module *) modules;
};

/* Opens the first GPU of an architecture, or with ARCH_COUNT of any that is modelled. No driver or no such
 * GPU is the finding "no-gpu". */
tcemu_status device_open_gpu_of(enum arch arch, struct findings *findings, struct device **device);

/* Runs in the caller's context, with its options and architecture, and adds to its findings. */
tcemu_status device_open_emulator(tcemu_context *context, struct device **device);

/* Frees every allocation and module, and forgets a failure unless the device is lost. */
void device_reset(struct device *device);

/* Takes NULL too. */
void device_close(struct device *device);

/* Appends the directives with which a module for a device starts. */
void put_ptx_header(struct text *ptx, enum arch arch);

/* `name` stands for the text in findings. NULL on failure. */
struct device_module *device_load_ptx(struct device *device, const char *name, const char *ptx);

/* Memory is 256-byte aligned; device_alloc fills it with 0xff bytes. These return 0 on failure. */
uint64_t device_alloc(struct device *device, size_t size);
uint64_t device_upload(struct device *device, const void *bytes, size_t size);

tcemu_status device_write(struct device *device, uint64_t to, const void *bytes, size_t size);
tcemu_status device_read(struct device *device, void *to, uint64_t from, size_t size);

/* The cuTensorMapEncode calls. A refusal is the finding "invalid-tensor-map". */
tcemu_status device_encode_tiled_map(struct device *device, const tcemu_tiled_map *map,
                                     uint8_t bytes[TCEMU_TENSOR_MAP_BYTES]);
tcemu_status device_encode_im2col_map(struct device *device, const tcemu_im2col_map *map,
                                      uint8_t bytes[TCEMU_TENSOR_MAP_BYTES]);

/* Runs a kernel to its end. `arguments` has one pointer for each parameter. */
tcemu_status device_launch(struct device *device, struct device_module *module, const char *kernel,
                           const tcemu_launch_config *config, void *const *arguments);
