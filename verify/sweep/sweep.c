#include "verify/sweep/sweep.h"

tcemu_status sweep_read_outputs(struct device *device, struct sweep_case *sweep_case, uint64_t from,
                                size_t count, unsigned output_bytes)
{
    size_t size = count * output_bytes;
    char *bytes = malloc(MAX(size, 1));
    if (!bytes)
        return device->status = report_out_of_memory(device->findings);
    if (device_read(device, bytes, from, size) == TCEMU_OK)
        text_append(&sweep_case->outputs, bytes, size);
    sweep_case->output_bytes = output_bytes;
    free(bytes);
    return device->status;
}
