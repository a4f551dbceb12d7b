/* What a command line asks verify or bench to run. */
#pragma once

#include "verify/tiles/problem.h"

struct plan {
    VEC(struct shape) shapes;
    VEC(tck_mask) masks;
    VEC(const struct pattern *) patterns;
    VEC(const struct kernel *) kernels;
    size_t left_out;                 /* kernels for another architecture than the GPU's */
    uint64_t batch, heads, kv_heads; /* 0 unless given */
    uint64_t seed, schedules;
    uint64_t shard, shards; /* from 1 */
    bool is_gate, takes_sample;
};

/* Everything but the kernels; there are no shapes unless some were given. Free the plan even if these fail.
 */
tcemu_status plan_read_options(struct plan *plan, struct cli *cli);

/* The kernels that the operands name; all of them if there are none. With --arch, only those for it. */
tcemu_status plan_choose_kernels(struct plan *plan, const struct catalogue *catalogue);

/* Leaves out the kernels that do not run on `arch`. False, and no change, if that is all of them. */
bool plan_narrow(struct plan *plan, enum arch arch);

struct sizing {
    struct shape shape;
    size_t sms; /* of the emulated chip; 0 for a real one's */
};

/* A kernel's nth size, whatever the mask. False after the last. */
typedef bool sizings(const struct kernel *kernel, size_t n, struct sizing *sizing);

/* Goes through the plan's shapes, or else the defaults, as the kernel takes them. Attention has each with
 * every mask. */
bool plan_nth_sizing(const struct plan *plan, sizings *defaults, const struct kernel *kernel, size_t n,
                     struct sizing *sizing);

void plan_free(struct plan *plan);
