/* One kernel on one problem: what the oracle, the emulator and the GPU each make of it. */
#pragma once

#include "verify/tiles/compare.h"
#include "verify/tiles/suite.h"

enum comparison_kind { EMULATOR_WITH_ORACLE, GPU_WITH_EMULATOR, GPU_WITH_ORACLE, COMPARISON_KINDS };

struct trial {
    const struct verify_case *which;
    const struct problem *problem; /* NULL if the case is skipped */
    tcemu_status stopped;          /* why a side gave no output, or TCEMU_OK */
    bool objected;                 /* the checker found a fault, and the kernel went on */
    struct matrix outputs[SIDES];
    struct stray_writes strays[SIDES];
    struct comparison comparisons[COMPARISON_KINDS];
};

/* Free the trial afterwards; it must not be moved before that. */
void trial_run(struct trial *trial, struct catalogue *catalogue, bool on_gpu);
void trial_free(struct trial *trial);

/* Gets one side's output, and compares nothing. */
tcemu_status trial_run_side(struct trial *trial, struct catalogue *catalogue, enum side side);

static inline struct tiling trial_tiling(const struct trial *trial)
{
    return tiling_of(trial->which->kernel, trial->which->shape);
}

/* Whether the oracle allows only one value for each element. */
bool trial_is_exact(const struct trial *trial);

tcemu_status trial_status(const struct trial *trial);
