#include "verify/tiles/problem.h"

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

static tcemu_status prepare_product(struct problem *problem, struct random *random, const struct cli *cli)
{
    const struct kernel *kernel = problem->kernel;
    struct matrix scaled_a = {0}, scaled_b = {0};
    const bool have_memory = draw_operand(&problem->a, &scaled_a, problem->shape.m, problem, random) &&
                             draw_operand(&problem->b, &scaled_b, problem->shape.n, problem, random);
    const struct matrix *a = kernel->scale ? &scaled_a : &problem->a.values,
                        *b = kernel->scale ? &scaled_b : &problem->b.values;
    tcemu_status status = have_memory ? oracle_compute(&problem->oracle, a, b, problem->shape.batch,
                                                       kernel->summation, oracle_threads(cli), cli->findings)
                                      : report_out_of_memory(cli->findings);
    matrix_free(&scaled_a);
    matrix_free(&scaled_b);
    return status;
}

static tcemu_status prepare_attention(struct problem *problem, struct random *random, const struct cli *cli)
{
    const struct kernel *kernel = problem->kernel;
    struct attention *attention = &problem->attention;
    if (!attention_create(attention, problem->shape, kernel->input, problem->pattern, random))
        return report_out_of_memory(cli->findings);
    const struct key_order order = {kernel->tile_n, kernel->summation.promotion_k};
    return attention_oracle_compute(&problem->attention_oracle, attention, order, 0, attention->q.rows,
                                    oracle_threads(cli), cli->findings);
}

tcemu_status problem_prepare(struct problem *problem, const struct kernel *kernel, struct shape shape,
                             const struct pattern *pattern, uint64_t seed, const struct cli *cli)
{
    if (problem->pattern == pattern && same_shape(problem->shape, shape) &&
        share_a_problem(problem->kernel, kernel))
        return TCEMU_OK;
    problem_free(problem);
    *problem = (struct problem){.kernel = kernel, .shape = shape, .pattern = pattern};
    struct random random = {seed};
    tcemu_status status = (shape.heads ? prepare_attention : prepare_product)(problem, &random, cli);
    if (status != TCEMU_OK)
        problem->pattern = NULL; /* so that it is not shared */
    return status;
}

void problem_free(struct problem *problem)
{
    operand_free(&problem->a);
    operand_free(&problem->b);
    oracle_free(&problem->oracle);
    attention_free(&problem->attention);
    attention_oracle_free(&problem->attention_oracle);
}

double problem_alpha(const struct problem *problem, const struct kernel *kernel)
{
    return kernel->takes_alpha ? result_alpha(kernel->result, &problem->oracle, kernel->output) : 1;
}

struct expectation problem_expect(const struct problem *problem, const struct kernel *kernel, size_t row,
                                  size_t column)
{
    if (!result_is_attention(kernel->result))
        return result_expect(kernel->result, &problem->oracle, problem_alpha(problem, kernel), row, column,
                             kernel->output);
    return attention_expect(&problem->attention_oracle, row,
                            kernel->result == RESULT_LOG_SUM_EXP ? problem->shape.k : column, kernel->output);
}

bool problem_is_exact(const struct problem *problem, const struct kernel *kernel)
{
    return problem->oracle.is_exact && kernel->result != RESULT_SWIGLU_C;
}

double problem_bytes(struct shape shape)
{
    /* Each matrix exists in this process, in the child's input or output, in the child, and in its device. */
    enum { COPIES = 4, ORACLE_SUMS = 3 };
    const size_t inputs = (shape.m + (shape.heads ? 2 : 1) * shape.n) * shape.k,
                 outputs = shape.m * (shape.heads ? shape.k : shape.n);
    uint64_t one = inputs * COPIES * sizeof(float) +
                   outputs * (ORACLE_SUMS * sizeof(struct oracle_element) + sizeof(float) * SIDES * COPIES);
    return (double)one * (double)shape_matrices(shape);
}
