/* One trace, run in the emulator and on a device. */
#pragma once

#include "verify/device/device.h"
#include "verify/replay/translate.h"

/* A zeroed one is empty. */
struct comparison {
    struct trace_source source;
    struct findings *findings;
    struct trace *written;      /* at the addresses that the text gives */
    struct replay *rehearsal;   /* of `written` */
    struct trace *moved;        /* at the device's addresses */
    struct replay *start, *end; /* of `moved` */
    struct translation translation;
    uint8_t **global; /* the device's bytes for each buffer of `moved` that is an allocation */

    uint64_t register_bytes, shared_bytes, global_bytes; /* compared */
    unsigned differences;
    uint8_t *scratch; /* room for all of a warp's registers, twice */
};

/* Parses and replays. A trace that faults or deadlocks must not reach a GPU; one whose expect lines do not
 * hold may, and leaves a finding and TCEMU_OK. */
tcemu_status comparison_rehearse(struct comparison *self, const struct run_options *options);

/* Runs the trace on the device and fetches what it left. */
tcemu_status comparison_launch(struct comparison *self, struct device *device);

/* Compares that with the emulator's results, and reports the first difference. */
tcemu_status comparison_judge(struct comparison *self);

void comparison_free(struct comparison *self);

/* What the device left. The index is into the buffers of `moved`. */
const uint8_t *device_buffer(const struct comparison *self, size_t index, unsigned cta);
void device_registers(const struct comparison *self, const struct site *site, uint8_t *bytes);
