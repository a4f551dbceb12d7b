/* What a command line asks verify to run. */
#pragma once

#include "verify/tiles/trial.h"

struct plan {
    VEC(struct shape) shapes;
    VEC(const struct pattern *) patterns;
    VEC(const struct kernel *) kernels;
    uint64_t seed;
};

/* Everything but the kernels. Free the plan even if these fail. */
tcemu_status plan_read_options(struct plan *plan, struct cli *cli);

/* The kernels that the operands name; all of them if there are none. */
tcemu_status plan_choose_kernels(struct plan *plan, const struct catalogue *catalogue);

void plan_free(struct plan *plan);
