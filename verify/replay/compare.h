/* One trace, run in the emulator and on a device. */
#pragma once

#include "verify/device/device.h"
#include "verify/replay/k_steps.h"
#include "verify/replay/translate.h"

/* A tcgen05.mma that adds to its accumulator, so that the trace still has sums without it. */
struct addition {
    size_t step;
    struct k_position position;
};

/* A zeroed one is empty. It must not be moved. */
struct comparison {
    struct observer observer;
    struct trace_source source;
    struct findings *findings;
    bool each_mma; /* compare the accumulator after every wgmma, which makes the kernel wait for each */
    const struct addition *omitted; /* these statements are left out, on both sides */
    size_t omitted_count;

    struct trace *trace;
    struct replay *rehearsal;   /* with the user's options */
    struct replay *start, *end; /* one that has not run, and one in the order of the file */
    tcemu_status verdict;       /* of the rehearsal */
    struct turns turns;
    struct relocation relocation;
    struct translation translation;
    uint8_t **global; /* the device's bytes for each buffer that is an allocation */

    uint64_t register_bytes, shared_bytes, global_bytes, mmas; /* compared */
    unsigned differences;
    struct k_counter k_counter;
    VEC(struct addition) additions; /* in their order, with `each_mma` */
    uint8_t *scratch;               /* room for all of a warp's registers, twice */
};

/* For a replay that only works out the emulator's results. */
extern const struct run_options in_file_order;

/* Parses and replays. A trace that faults or deadlocks must not reach a GPU; one whose expect lines do not
 * hold may, and leaves a finding and TCEMU_OK. */
tcemu_status comparison_rehearse(struct comparison *self, const struct run_options *options);

/* The kernel for a device whose addresses are the trace's own, to be read. */
tcemu_status comparison_put_ptx(const struct comparison *self, struct text *ptx);

/* Runs the trace on the device and fetches what it left. */
tcemu_status comparison_launch(struct comparison *self, struct device *device);

/* Compares that with the emulator's results, and reports the first difference. Any status but TCEMU_OK
 * and TCEMU_FAULT means that the comparison was not finished. */
tcemu_status comparison_judge(struct comparison *self);

/* Adds the mismatch of an MMA at that position. */
void report_first_mma(struct findings *findings, const struct place *place, struct k_position position);

void comparison_free(struct comparison *self);

/* What the device left. The index is into the trace's buffers. */
const uint8_t *comparison_real_buffer(const struct comparison *self, size_t index, unsigned cta);
void comparison_real_registers(const struct comparison *self, const struct site *site, uint8_t *bytes);
