#include "verify/tiles/trial.h"

/* Rows above and below the output in which a stray write is seen. Beyond them the emulator reports it. */
enum { MARGIN_ROWS = 8 };

/* False when out of memory. */
static bool create_output(struct matrix *output, const struct trial *trial)
{
    const struct kernel *kernel = trial->which->kernel;
    const struct tiling tiling = trial_tiling(trial);
    if (!matrix_create(output, kernel->output, tiling.rows, tiling.columns, MARGIN_ROWS))
        return false;
    if (kernel->result == RESULT_LOG_SUM_EXP) { /* which is never padded */
        output->size /= output->leading;
        output->leading = 1;
    }
    return true;
}

static tcemu_status multiply(const struct problem *problem, struct catalogue *catalogue, struct run run)
{
    struct operand_image a = {0}, b = {0};
    bool have_memory = operand_lay_out(&a, &problem->a, run.kernel->a_by_columns) &&
                       operand_lay_out(&b, &problem->b, run.kernel->b_by_rows);
    tcemu_status status = have_memory ? catalogue_multiply(catalogue, run, problem->shape,
                                                           problem_alpha(problem, run.kernel), &a, &b)
                                      : report_out_of_memory(catalogue->cli->findings);
    text_free(&a.bytes);
    text_free(&b.bytes);
    return status;
}

tcemu_status trial_run_side(struct trial *trial, struct catalogue *catalogue, enum side side)
{
    const struct run run = {side, trial->which->emulation, trial->which->kernel, &trial->outputs[side]};
    if (!create_output(run.output, trial))
        return report_out_of_memory(catalogue->cli->findings);
    tcemu_status status = result_is_attention(run.kernel->result)
                              ? catalogue_attend(catalogue, run, &trial->problem->attention)
                              : multiply(trial->problem, catalogue, run);
    if (status == TCEMU_OK)
        trial->strays[side] = find_stray_writes(run.output);
    return status;
}

static tcemu_status compare(struct trial *trial, enum comparison_kind kind, struct findings *findings)
{
    const enum side side = kind == EMULATOR_WITH_ORACLE ? EMULATOR : GPU;
    trial->comparisons[kind] =
        (struct comparison){.kernel = trial->which->kernel,
                            .problem = trial->problem,
                            .side = side,
                            .output = &trial->outputs[side],
                            .twin = kind == GPU_WITH_EMULATOR ? &trial->outputs[EMULATOR] : NULL};
    return compare_tiles(&trial->comparisons[kind]) ? TCEMU_OK : report_out_of_memory(findings);
}

static tcemu_status run_and_compare(struct trial *trial, struct catalogue *catalogue, bool on_gpu)
{
    struct findings *findings = catalogue->cli->findings;
    tcemu_status status = trial_run_side(trial, catalogue, EMULATOR);
    trial->objected = status == TCEMU_OK && catalogue->objected;
    if (status == TCEMU_OK)
        status = compare(trial, EMULATOR_WITH_ORACLE, findings);
    /* A kernel that deadlocks or faults in the emulator is kept off the GPU. */
    if (status != TCEMU_OK || !on_gpu)
        return status;

    status = trial_run_side(trial, catalogue, GPU);
    if (status == TCEMU_OK)
        status = compare(trial, GPU_WITH_EMULATOR, findings);
    /* Where the sides part, the oracle may tell which one is wrong. */
    if (status == TCEMU_OK && trial->comparisons[GPU_WITH_EMULATOR].bad_tiles.count)
        status = compare(trial, GPU_WITH_ORACLE, findings);
    return status;
}

void trial_run(struct trial *trial, struct catalogue *catalogue, bool on_gpu)
{
    trial->stopped = run_and_compare(trial, catalogue, on_gpu);
}

void trial_free(struct trial *trial)
{
    for (int side = 0; side < SIDES; side++)
        matrix_free(&trial->outputs[side]);
    for (int kind = 0; kind < COMPARISON_KINDS; kind++)
        VEC_FREE(&trial->comparisons[kind].bad_tiles);
}

bool trial_is_exact(const struct trial *trial)
{
    return trial->problem && problem_is_exact(trial->problem, trial->which->kernel);
}

tcemu_status trial_status(const struct trial *trial)
{
    size_t faults = trial->strays[EMULATOR].count + trial->strays[GPU].count;
    for (int kind = 0; kind < COMPARISON_KINDS; kind++)
        faults += trial->comparisons[kind].bad_tiles.count;
    return faults || trial->objected ? TCEMU_FAULT : trial->stopped;
}
