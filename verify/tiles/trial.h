/* One kernel on one problem: what the oracle, the emulator and the GPU each make of it. */
#pragma once

#include "verify/tiles/compare.h"

/* Operands and their product, shared by the kernels that take the same ones and sum them alike. */
struct problem {
    struct shape shape;
    const struct pattern *pattern;
    struct summation summation;
    struct matrix a, b; /* both with K along their rows */
    struct oracle oracle;
};

/* The nearest shape that the kernel takes: for SwiGLU, one product, with whole blocks of inputs and gates. */
struct shape shape_for(const struct kernel *kernel, struct shape shape);

/* Such as 512x256x64, or 3*512x256x64 for a batch. */
struct shape_name {
    char text[88];
};

struct shape_name name_shape(struct shape shape);

/* Makes `problem`, which is zero or an earlier one with the same pattern and seed, the kernel's. Free it even
 * if this fails. */
tcemu_status problem_prepare(struct problem *problem, const struct kernel *kernel, struct shape shape,
                             const struct pattern *pattern, uint64_t seed, const struct cli *cli);
void problem_free(struct problem *problem);

/* Roughly the most memory that verifying this shape takes at once, children included. */
double problem_bytes(struct shape shape);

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

/* Whether the oracle allows only one value for each element. */
bool trial_is_exact(const struct trial *trial);

tcemu_status trial_status(const struct trial *trial);
