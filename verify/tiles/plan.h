/* What a command line asks verify to run. */
#pragma once

#include "verify/tiles/trial.h"

struct plan {
    VEC(struct shape) shapes;
    VEC(const struct pattern *) patterns;
    VEC(const struct kernel *) kernels;
    size_t left_out; /* kernels for another architecture than the GPU's */
    uint64_t seed, batch;
};

/* Everything but the kernels; there are no shapes unless some were given. Free the plan even if these fail.
 */
tcemu_status plan_read_options(struct plan *plan, struct cli *cli);

/* The kernels that the operands name; all of them if there are none. With --arch, only those for it. */
tcemu_status plan_choose_kernels(struct plan *plan, const struct catalogue *catalogue);

/* Leaves out the kernels that do not run on `arch`. False, and no change, if that is all of them. */
bool plan_narrow(struct plan *plan, enum arch arch);

void plan_free(struct plan *plan);
