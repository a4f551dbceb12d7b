#include "verify/tiles/trial.h"

#include "base/parallel.h"

/* Rows above and below D in which a stray write is seen. Beyond them the emulator reports it. */
enum { MARGIN_ROWS = 8 };

tcemu_status problem_create(struct problem *problem, struct shape shape, const struct pattern *pattern,
                            uint64_t seed, const struct cli *cli)
{
    *problem = (struct problem){.shape = shape, .pattern = pattern};
    const struct element_type *type = element_type_named("bf16");
    if (!matrix_create(&problem->a, type, shape.m, shape.k, 0) ||
        !matrix_create(&problem->b, type, shape.n, shape.k, 0))
        return report_out_of_memory(cli->findings);
    struct random random = {seed};
    matrix_fill(&problem->a, pattern, &random);
    matrix_fill(&problem->b, pattern, &random);
    unsigned threads = cli->context->options.threads;
    return oracle_compute(&problem->oracle, &problem->a, &problem->b,
                          threads ? threads : parallel_processors(), cli->findings);
}

void problem_free(struct problem *problem)
{
    matrix_free(&problem->a);
    matrix_free(&problem->b);
    oracle_free(&problem->oracle);
}

uint64_t problem_bytes(struct shape shape)
{
    /* Each matrix exists in this process, in the child's input or output, in the child, and in its device. */
    enum { COPIES = 4 };
    return (shape.m + shape.n) * shape.k * COPIES * sizeof(uint16_t) +
           shape.m * shape.n * (sizeof(struct oracle_element) + SIDES * COPIES * sizeof(float));
}

static tcemu_status run_side(struct trial *trial, struct catalogue *catalogue, enum side side)
{
    const struct problem *problem = trial->problem;
    struct matrix *output = &trial->outputs[side];
    if (!matrix_create(output, trial->kernel->output, problem->shape.m, problem->shape.n, MARGIN_ROWS))
        return report_out_of_memory(catalogue->cli->findings);
    tcemu_status status =
        catalogue_multiply(catalogue, side, trial->kernel, &problem->a, &problem->b, output);
    if (status == TCEMU_OK)
        trial->strays[side] = find_stray_writes(output);
    return status;
}

static tcemu_status compare(struct trial *trial, enum comparison_kind kind, struct findings *findings)
{
    const struct matrix *output = &trial->outputs[kind == EMULATOR_WITH_ORACLE ? EMULATOR : GPU];
    struct witness witness = kind == GPU_WITH_EMULATOR ? (struct witness){.matrix = &trial->outputs[EMULATOR]}
                                                       : (struct witness){.oracle = &trial->problem->oracle};
    return compare_tiles(&trial->comparisons[kind], trial->kernel, output, witness)
               ? TCEMU_OK
               : report_out_of_memory(findings);
}

static tcemu_status run_and_compare(struct trial *trial, struct catalogue *catalogue, bool on_gpu)
{
    struct findings *findings = catalogue->cli->findings;
    tcemu_status status = run_side(trial, catalogue, EMULATOR);
    trial->objected = status == TCEMU_OK && catalogue->objected;
    if (status == TCEMU_OK)
        status = compare(trial, EMULATOR_WITH_ORACLE, findings);
    /* A kernel that deadlocks or faults in the emulator is kept off the GPU. */
    if (status != TCEMU_OK || !on_gpu)
        return status;

    status = run_side(trial, catalogue, GPU);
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

tcemu_status trial_status(const struct trial *trial)
{
    size_t faults = trial->strays[EMULATOR].count + trial->strays[GPU].count;
    for (int kind = 0; kind < COMPARISON_KINDS; kind++)
        faults += trial->comparisons[kind].bad_tiles.count;
    return faults || trial->objected ? TCEMU_FAULT : trial->stopped;
}
