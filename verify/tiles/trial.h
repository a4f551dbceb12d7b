/* One kernel on one problem: what the oracle, the emulator and the GPU each make of it. */
#pragma once

#include "verify/tiles/compare.h"

struct shape {
    size_t m, n, k;
};

/* Operands and their product, shared by all kernels. */
struct problem {
    struct shape shape;
    const struct pattern *pattern;
    struct matrix a, b; /* both with K along their rows */
    struct oracle oracle;
};

/* Free the problem even if this fails. */
tcemu_status problem_create(struct problem *problem, struct shape shape, const struct pattern *pattern,
                            uint64_t seed, const struct cli *cli);
void problem_free(struct problem *problem);

/* Roughly the most memory that verifying this shape takes at once, children included. */
uint64_t problem_bytes(struct shape shape);

enum comparison_kind { EMULATOR_WITH_ORACLE, GPU_WITH_EMULATOR, GPU_WITH_ORACLE, COMPARISON_KINDS };

struct trial {
    const struct kernel *kernel;
    const struct problem *problem;
    tcemu_status stopped; /* why a side gave no output, or TCEMU_OK */
    bool objected;        /* the checker found a fault, and the kernel went on */
    struct matrix outputs[SIDES];
    struct stray_writes strays[SIDES];
    struct comparison comparisons[COMPARISON_KINDS];
};

/* Free the trial afterwards; it must not be moved before that. */
void trial_run(struct trial *trial, struct catalogue *catalogue, bool on_gpu);
void trial_free(struct trial *trial);

tcemu_status trial_status(const struct trial *trial);
