/* One kernel on one problem: what the oracle, the emulator and the GPU each make of it. */
#pragma once

#include "verify/compare/difference.h"
#include "verify/tiles/judgement.h"
#include "verify/tiles/suite.h"

struct trial {
    const struct verify_case *which;
    struct problem *problem; /* NULL if the case is skipped */
    tcemu_status stopped;    /* why a side gave no output, or TCEMU_OK */
    bool objected;           /* the checker found a fault, and the kernel went on */
    bool is_sample;          /* the emulator left clusters out */
    struct tiles tiles;      /* that are compared */
    struct matrix outputs[SIDES], blank;
    struct stray_writes strays[SIDES];
    struct judgement judgements[SIDES]; /* the GPU's is made only if the sides differ */
    struct output sides;                /* has no bytes unless the GPU gave its output */
    struct difference difference;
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

static inline size_t trial_tile_count(const struct trial *trial)
{
    return trial->is_sample ? trial->tiles.list.count : tiling_count(trial_tiling(trial));
}

/* Whether the oracle allows only one value for each element. */
bool trial_is_exact(const struct trial *trial);

tcemu_status trial_status(const struct trial *trial);
