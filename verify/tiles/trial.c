#include "verify/tiles/trial.h"

#include <stdio.h>

#include "base/parallel.h"
#include "kernels/tcemu_kernels.h"

/* Rows above and below D in which a stray write is seen. Beyond them the emulator reports it. */
enum { MARGIN_ROWS = 8 };

struct shape shape_for(const struct kernel *kernel, struct shape shape)
{
    if (kernel->result == RESULT_PRODUCT)
        return shape;
    return (struct shape){shape.m, align_up(shape.n, (size_t)2 * TCK_SWIGLU_BLOCK), shape.k, 1};
}

struct shape_name name_shape(struct shape shape)
{
    struct shape_name name;
    int length = shape.batch > 1 ? snprintf(name.text, sizeof name.text, "%zu*", shape.batch) : 0;
    snprintf(name.text + length, sizeof name.text - length, "%zux%zux%zu", shape.m, shape.n, shape.k);
    return name;
}

tcemu_status problem_prepare(struct problem *problem, const struct kernel *kernel, struct shape shape,
                             const struct pattern *pattern, uint64_t seed, const struct cli *cli)
{
    shape = shape_for(kernel, shape);
    if (problem->a.type == kernel->input && memcmp(&problem->shape, &shape, sizeof shape) == 0 &&
        memcmp(&problem->summation, &kernel->summation, sizeof kernel->summation) == 0)
        return TCEMU_OK;

    problem_free(problem);
    *problem = (struct problem){.shape = shape, .pattern = pattern, .summation = kernel->summation};
    if (!matrix_create(&problem->a, kernel->input, shape.batch * shape.m, shape.k, 0) ||
        !matrix_create(&problem->b, kernel->input, shape.batch * shape.n, shape.k, 0))
        return report_out_of_memory(cli->findings);
    struct random random = {seed};
    matrix_fill(&problem->a, pattern, &random);
    matrix_fill(&problem->b, pattern, &random);
    unsigned threads = cli->context->options.threads;
    return oracle_compute(&problem->oracle, &problem->a, &problem->b, shape.batch, kernel->summation,
                          threads ? threads : parallel_processors(), cli->findings);
}

void problem_free(struct problem *problem)
{
    matrix_free(&problem->a);
    matrix_free(&problem->b);
    oracle_free(&problem->oracle);
}

double problem_bytes(struct shape shape)
{
    /* Each matrix exists in this process, in the child's input or output, in the child, and in its device. */
    enum { COPIES = 4, ORACLE_SUMS = 3 };
    uint64_t one =
        (shape.m + shape.n) * shape.k * COPIES * sizeof(float) +
        shape.m * shape.n * (ORACLE_SUMS * sizeof(struct oracle_element) + sizeof(float) * SIDES * COPIES);
    return (double)one * (double)shape.batch;
}

static tcemu_status run_side(struct trial *trial, struct catalogue *catalogue, enum side side)
{
    const struct kernel *kernel = trial->kernel;
    const struct problem *problem = trial->problem;
    const struct shape shape = problem->shape;
    struct matrix *output = &trial->outputs[side], transposed_a = {0}, transposed_b = {0};
    bool have_memory = matrix_create(output, kernel->output, shape.batch * shape.m,
                                     shape.n / result_narrowing(kernel->result), MARGIN_ROWS) &&
                       (!kernel->a_by_columns || matrix_transpose(&transposed_a, &problem->a, shape.batch)) &&
                       (!kernel->b_by_rows || matrix_transpose(&transposed_b, &problem->b, shape.batch));
    const struct matrix *a = kernel->a_by_columns ? &transposed_a : &problem->a;
    const struct matrix *b = kernel->b_by_rows ? &transposed_b : &problem->b;
    tcemu_status status = have_memory ? catalogue_multiply(catalogue, side, kernel, shape, a, b, output)
                                      : report_out_of_memory(catalogue->cli->findings);
    matrix_free(&transposed_a);
    matrix_free(&transposed_b);
    if (status == TCEMU_OK)
        trial->strays[side] = find_stray_writes(output);
    return status;
}

static tcemu_status compare(struct trial *trial, enum comparison_kind kind, struct findings *findings)
{
    const struct matrix *output = &trial->outputs[kind == EMULATOR_WITH_ORACLE ? EMULATOR : GPU];
    struct witness witness = kind == GPU_WITH_EMULATOR ? (struct witness){.matrix = &trial->outputs[EMULATOR]}
                                                       : (struct witness){.oracle = &trial->problem->oracle,
                                                                          .result = trial->kernel->result};
    return compare_tiles(&trial->comparisons[kind], trial->kernel, output, trial->problem->shape.batch,
                         witness)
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

bool trial_is_exact(const struct trial *trial)
{
    return trial->problem->oracle.is_exact && trial->kernel->result != RESULT_SWIGLU_C;
}

tcemu_status trial_status(const struct trial *trial)
{
    size_t faults = trial->strays[EMULATOR].count + trial->strays[GPU].count;
    for (int kind = 0; kind < COMPARISON_KINDS; kind++)
        faults += trial->comparisons[kind].bad_tiles.count;
    return faults || trial->objected ? TCEMU_FAULT : trial->stopped;
}
