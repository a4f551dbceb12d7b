#include "verify/tiles/trial.h"

#include "verify/compare/sample.h"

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
        trial->strays[side] = matrix_find_strays(run.output);
    return status;
}

/* A sample is the rows that its clusters wrote in, since a causal kernel may cut its tiles from the bottom.
 * With none, the oracle is shown the first. */
static bool list_tiles(struct trial *trial)
{
    const struct tiling tiling = trial_tiling(trial);
    for (size_t i = 0; i < tiling_count(tiling); i++) {
        struct tile tile = tiling_nth(tiling, i);
        if (trial->is_sample)
            tile.area = matrix_written_rows(&trial->outputs[EMULATOR], tile.area);
        if (tile.area.height && !VEC_PUSH(&trial->tiles.list, tile))
            return false;
    }
    return trial->tiles.list.count || VEC_PUSH(&trial->tiles.list, tiling_nth(tiling, 0));
}

static bool judge(struct trial *trial, enum side side)
{
    const struct kernel *kernel = trial->which->kernel;
    trial->judgements[side] = (struct judgement){
        kernel, trial->problem, problem_alpha(trial->problem, kernel), side, .output = &trial->outputs[side]};
    return judge_tiles(&trial->judgements[side], &trial->tiles);
}

static tcemu_status try_emulator(struct trial *trial, struct catalogue *catalogue)
{
    const struct cli *cli = catalogue->cli;
    const size_t first_launch = cli->context->launches.count;
    tcemu_status status = trial_run_side(trial, catalogue, EMULATOR);
    if (status != TCEMU_OK)
        return status;
    trial->objected = catalogue->objected;
    trial->is_sample = sample_of(cli->context, first_launch).total > 0;
    if (!list_tiles(trial))
        return report_out_of_memory(cli->findings);
    status =
        problem_solve(trial->problem, trial->which->kernel, trial->is_sample ? &trial->tiles : NULL, cli);
    return status != TCEMU_OK || judge(trial, EMULATOR) ? status : report_out_of_memory(cli->findings);
}

/* Where the sides part, the oracle may tell which one is wrong. False when out of memory. */
static bool compare_sides(struct trial *trial)
{
    const struct matrix *real = &trial->outputs[GPU];
    if (!create_output(&trial->blank, trial))
        return false;
    trial->sides = (struct output){.name = result_names[trial->which->kernel->result],
                                   .size = real->size,
                                   .before = trial->blank.bytes,
                                   .emulated = trial->outputs[EMULATOR].bytes,
                                   .real = real->bytes,
                                   .type = type_from_name(real->type->name, strlen(real->type->name)),
                                   .origin = (uint64_t)(matrix_element(real, 0, 0) - real->bytes),
                                   .pitch = real->leading,
                                   .tiling = trial_tiling(trial)};
    VEC_FOR_EACH (tile, &trial->tiles.list)
        if (!difference_add(&trial->difference, &trial->sides, *tile))
            return false;
    return !trial->difference.differing.count || judge(trial, GPU);
}

void trial_run(struct trial *trial, struct catalogue *catalogue, bool on_gpu)
{
    trial->stopped = try_emulator(trial, catalogue);
    /* A kernel that deadlocks or faults in the emulator is kept off the GPU. */
    if (trial->stopped != TCEMU_OK || !on_gpu)
        return;
    trial->stopped = trial_run_side(trial, catalogue, GPU);
    if (trial->stopped == TCEMU_OK && !compare_sides(trial))
        trial->stopped = report_out_of_memory(catalogue->cli->findings);
}

void trial_free(struct trial *trial)
{
    for (int side = 0; side < SIDES; side++) {
        matrix_free(&trial->outputs[side]);
        VEC_FREE(&trial->judgements[side].bad_tiles);
    }
    matrix_free(&trial->blank);
    VEC_FREE(&trial->tiles.list);
    difference_free(&trial->difference);
}

bool trial_is_exact(const struct trial *trial)
{
    return trial->judgements[EMULATOR].output && problem_is_exact(trial->problem, trial->which->kernel);
}

tcemu_status trial_status(const struct trial *trial)
{
    size_t faults = trial->difference.differing.count;
    for (int side = 0; side < SIDES; side++)
        faults += trial->strays[side].count + trial->judgements[side].bad_tiles.count;
    return faults || trial->objected ? TCEMU_FAULT : trial->stopped;
}
