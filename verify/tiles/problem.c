#include "verify/tiles/problem.h"

#include <math.h>

#include "base/parallel.h"

struct shape shape_for(const struct kernel *kernel, struct shape shape)
{
    if (result_is_attention(kernel->result)) {
        shape.k = MIN(align_up(MAX(shape.k, 1), TCK_ALIGNMENT / kernel->input->bytes), kernel->tile_k);
        shape.heads = MAX(shape.heads, 1);
        shape.kv_heads = MAX(shape.kv_heads, 1);
        return shape;
    }
    shape = (struct shape){shape.m, shape.n, shape.k, .batch = shape.batch};
    if (kernel->result != RESULT_PRODUCT)
        shape.n = align_up(shape.n, (size_t)2 * TCK_SWIGLU_BLOCK);
    if (kernel->input->is_nibble)
        shape.k = align_up(shape.k, 2);
    return shape;
}

struct tiling tiling_of(const struct kernel *kernel, struct shape shape)
{
    struct tiling tiling = {.rows = shape_matrices(shape) * shape.m,
                            .columns = shape.n / result_narrowing(kernel->result),
                            .height = shape.m,
                            .tile_height = kernel->tile_m,
                            .tile_width = kernel->tile_n / result_narrowing(kernel->result)};
    if (result_is_attention(kernel->result))
        tiling.columns = tiling.tile_width = kernel->result == RESULT_LOG_SUM_EXP ? 1 : shape.k;
    return tiling;
}

static bool share_a_problem(const struct kernel *one, const struct kernel *other)
{
    if (result_is_attention(one->result) && one->tile_n != other->tile_n)
        return false;
    const struct summation a = one->summation, b = other->summation;
    return one->input == other->input && one->scale == other->scale && a.promotion_k == b.promotion_k &&
           a.split_k == b.split_k && a.sums == b.sums;
}

static unsigned oracle_threads(const struct cli *cli)
{
    return cli->context->options.threads ? cli->context->options.threads : parallel_processors();
}

/* `scaled` is left alone if there are no scales. False when out of memory. */
static bool draw_operand(struct operand *operand, struct matrix *scaled, size_t rows,
                         const struct problem *problem, struct random *random)
{
    const struct kernel *kernel = problem->kernel;
    operand->batch = problem->shape.batch;
    if (!matrix_create(&operand->values, kernel->input, operand->batch * rows, problem->shape.k, 0))
        return false;
    matrix_fill(&operand->values, problem->pattern, random);
    return !kernel->scale || (operand_draw_scales(operand, kernel->scale, problem->pattern, random) &&
                              operand_apply_scales(scaled, operand));
}

static const struct matrix *factor_a(const struct problem *problem)
{
    return problem->kernel->scale ? &problem->scaled_a : &problem->a.values;
}

static const struct matrix *factor_b(const struct problem *problem)
{
    return problem->kernel->scale ? &problem->scaled_b : &problem->b.values;
}

/* One corner tells, since the data is alike everywhere. */
static tcemu_status estimate_typical(struct problem *problem, struct findings *findings)
{
    enum { CORNER = 32 };
    const struct matrix a = matrix_rows(factor_a(problem), 0, MIN(problem->shape.m, CORNER)),
                        b = matrix_rows(factor_b(problem), 0, MIN(problem->shape.n, CORNER));
    struct oracle corner;
    tcemu_status status = oracle_compute(&corner, &a, &b, 1, problem->kernel->summation, NULL, 1, findings);
    double squares = 0;
    for (size_t i = 0; status == TCEMU_OK && i < a.rows * b.rows; i++)
        squares += (double)corner.elements[i].sum * (double)corner.elements[i].sum;
    problem->typical = sqrt(squares / (double)(a.rows * b.rows)) * corner.unit;
    oracle_free(&corner);
    return status;
}

static tcemu_status draw_data(struct problem *problem, struct random *random, struct findings *findings)
{
    const struct shape shape = problem->shape;
    if (shape.heads)
        return attention_create(&problem->attention, shape, problem->kernel->input, problem->pattern, random)
                   ? TCEMU_OK
                   : report_out_of_memory(findings);
    if (!draw_operand(&problem->a, &problem->scaled_a, shape.m, problem, random) ||
        !draw_operand(&problem->b, &problem->scaled_b, shape.n, problem, random))
        return report_out_of_memory(findings);
    return estimate_typical(problem, findings);
}

tcemu_status problem_prepare(struct problem *problem, const struct kernel *kernel, struct shape shape,
                             const struct pattern *pattern, uint64_t seed, const struct cli *cli)
{
    if (problem->pattern == pattern && same_shape(problem->shape, shape) &&
        share_a_problem(problem->kernel, kernel))
        return TCEMU_OK;
    problem_free(problem);
    *problem = (struct problem){.kernel = kernel, .shape = shape, .pattern = pattern};
    tcemu_status status = draw_data(problem, &(struct random){seed}, cli->findings);
    if (status != TCEMU_OK)
        problem->pattern = NULL; /* so that it is not shared */
    return status;
}

void problem_free(struct problem *problem)
{
    operand_free(&problem->a);
    operand_free(&problem->b);
    matrix_free(&problem->scaled_a);
    matrix_free(&problem->scaled_b);
    oracle_free(&problem->oracle);
    attention_free(&problem->attention);
    attention_oracle_free(&problem->attention_oracle);
}

static tcemu_status solve_product(struct problem *problem, const struct kernel *kernel,
                                  const struct tiles *wanted, const struct cli *cli)
{
    struct tiles sums = {0};
    bool have_memory = true;
    for (size_t i = 0; wanted && have_memory && i < wanted->list.count; i++) {
        struct tile tile = wanted->list.items[i];
        tile.area.left *= result_narrowing(kernel->result);
        tile.area.width *= result_narrowing(kernel->result);
        have_memory = VEC_PUSH(&sums.list, tile);
    }
    oracle_free(&problem->oracle);
    tcemu_status status =
        have_memory
            ? oracle_compute(&problem->oracle, factor_a(problem), factor_b(problem), problem->shape.batch,
                             kernel->summation, wanted ? &sums : NULL, oracle_threads(cli), cli->findings)
            : report_out_of_memory(cli->findings);
    VEC_FREE(&sums.list);
    return status;
}

static tcemu_status solve_attention(struct problem *problem, const struct kernel *kernel,
                                    const struct tiles *wanted, const struct cli *cli)
{
    const struct key_order order = {kernel->tile_n, kernel->summation.promotion_k};
    attention_oracle_free(&problem->attention_oracle);
    return attention_oracle_compute(&problem->attention_oracle, &problem->attention, order, wanted,
                                    oracle_threads(cli), cli->findings);
}

tcemu_status problem_solve(struct problem *problem, const struct kernel *kernel, const struct tiles *wanted,
                           const struct cli *cli)
{
    if (problem->is_solved)
        return TCEMU_OK;
    tcemu_status status =
        (problem->shape.heads ? solve_attention : solve_product)(problem, kernel, wanted, cli);
    problem->is_solved = status == TCEMU_OK && !wanted;
    return status;
}

double problem_alpha(const struct problem *problem, const struct kernel *kernel)
{
    return kernel->takes_alpha ? result_alpha(kernel->result, problem->typical, kernel->output) : 1;
}

struct expectation problem_expect(const struct problem *problem, const struct kernel *kernel, double alpha,
                                  size_t row, size_t column)
{
    if (!result_is_attention(kernel->result))
        return result_expect(kernel->result, &problem->oracle, alpha, row, column, kernel->output);
    return attention_expect(&problem->attention_oracle, row,
                            kernel->result == RESULT_LOG_SUM_EXP ? problem->shape.k : column, kernel->output);
}

bool problem_is_exact(const struct problem *problem, const struct kernel *kernel)
{
    return problem->oracle.is_exact && kernel->result != RESULT_SWIGLU_C;
}

double problem_bytes(struct shape shape, bool is_sample)
{
    /* Each matrix exists in this process, in the child's input or output, in the child, and in its device. */
    enum { COPIES = 4, ORACLE_SUMS = 3 };
    const size_t inputs = (shape.m + (shape.heads ? 2 : 1) * shape.n) * shape.k,
                 outputs = shape.m * (shape.heads ? shape.k : shape.n);
    uint64_t one = inputs * COPIES * sizeof(float) +
                   outputs * ((is_sample ? 0 : ORACLE_SUMS) * sizeof(struct oracle_element) +
                              sizeof(float) * SIDES * COPIES);
    return (double)one * (double)shape_matrices(shape);
}
