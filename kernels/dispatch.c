#include "kernels/dispatch.h"

#include <stdio.h>
#include <string.h>

#include "kernels/call.h"

static tck_layout other_layout(tck_layout layout)
{
    return layout == TCK_ROW_MAJOR ? TCK_COLUMN_MAJOR : TCK_ROW_MAJOR;
}

/* The kernels write rows. A column-major A B is a row-major B^T A^T. */
static struct tck_work with_row_major_output(struct tck_work work)
{
    const tck_gemm_problem given = work.gemm;
    tck_gemm_problem *gemm = &work.gemm;
    if (given.d.layout == TCK_ROW_MAJOR || strcmp(work.operation, "gemm") != 0)
        return work;
    gemm->m = given.n;
    gemm->n = given.m;
    gemm->a = given.b;
    gemm->b = given.a;
    gemm->a_stride = given.b_stride;
    gemm->b_stride = given.a_stride;
    gemm->a_scales = given.b_scales;
    gemm->b_scales = given.a_scales;
    gemm->a.layout = other_layout(given.b.layout);
    gemm->b.layout = other_layout(given.a.layout);
    gemm->d.layout = TCK_ROW_MAJOR;
    return work;
}

/* A kernel that is precise without promotion is as fast as any. */
static bool accumulates(const tck_variant *variant, tck_accumulation wanted)
{
    bool is_both = variant->accumulation == TCK_ACCUMULATE_PRECISE && variant->promotion_k == 0;
    return variant->accumulation == wanted || (is_both && wanted == TCK_ACCUMULATE_FAST);
}

static bool has_alpha(const tck_gemm_problem *problem)
{
    return problem->alpha != 0 && problem->alpha != 1;
}

static bool suits(const struct tck_row *row, const struct tck_work *work)
{
    const tck_variant *variant = &row->variant;
    const tck_gemm_problem *problem = &work->gemm;
    return tck_may_choose(row, problem->variant) && strcmp(variant->operation, work->operation) == 0 &&
           accumulates(variant, problem->accumulation) && (variant->takes_alpha || !has_alpha(problem)) &&
           variant->scale_type == problem->a_scales.type && variant->a_type == problem->a.type &&
           variant->a_layout == problem->a.layout && variant->b_type == problem->b.type &&
           variant->b_layout == problem->b.layout && variant->d_type == problem->d.type &&
           variant->d_layout == problem->d.layout;
}

static const char *layout_name(tck_layout layout)
{
    return layout == TCK_ROW_MAJOR ? "row-major" : "column-major";
}

static bool is_fp8(tck_type type)
{
    return type == TCK_E4M3 || type == TCK_E5M2;
}

static const char *accumulation_phrase(const tck_gemm_problem *problem)
{
    static const char *const phrases[] = {
        [TCK_ACCUMULATE_PRECISE] = " with precise accumulation",
        [TCK_ACCUMULATE_FAST] = " with fast accumulation",
        [TCK_ACCUMULATE_F16] = " with f16 accumulation",
    };
    bool matters = is_fp8(problem->a.type) || problem->accumulation == TCK_ACCUMULATE_F16;
    return matters ? phrases[problem->accumulation] : "";
}

/* `problem` is the work as the caller put it. */
static tck_status refuse(const char *subject, const struct tck_work *work, const tck_gemm_problem *problem,
                         tck_status status, tck_error *error)
{
    const char *scale = tck_type_name(problem->a_scales.type);
    return tck_fail(error, status, "%s cannot multiply %s %s by %s %s into %s %s%s%s%s%s, for tck_%s",
                    subject, layout_name(problem->a.layout), tck_type_name(problem->a.type),
                    layout_name(problem->b.layout), tck_type_name(problem->b.type),
                    layout_name(problem->d.layout), tck_type_name(problem->d.type),
                    accumulation_phrase(problem), scale ? ", scaled by " : "", scale ? scale : "",
                    has_alpha(problem) ? ", with an alpha" : "", work->operation);
}

static tck_status check_catalogue(const struct tck_work *work, const tck_gemm_problem *problem,
                                  tck_error *error)
{
    tck_status status = tck_check_variant(problem->variant, error);
    if (status != TCK_OK)
        return status;
    const struct tck_row *row;
    for (size_t i = 0; (row = tck_get_row(i)) != NULL; i++)
        if (suits(row, work))
            return TCK_OK;
    return refuse(problem->variant ? problem->variant : "the library", work, problem, TCK_UNSUPPORTED, error);
}

static int64_t divide_up(int64_t value, int64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

/* Waves of tiles, times the operand rows that a tile reads. So large tiles win unless they leave much of the
 * chip idle. */
static int64_t estimate_time(const struct tck_row *row, const tck_gemm_problem *problem,
                             const struct tck_device *device)
{
    const tck_variant *variant = &row->variant;
    int64_t blocks = divide_up(problem->m, variant->tile_m * variant->cluster_m) * variant->cluster_m *
                     divide_up(problem->n, variant->tile_n * variant->cluster_n) * variant->cluster_n;
    int64_t waves = row->takes_batches ? divide_up(blocks * problem->batch, device->multiprocessors)
                                       : divide_up(blocks, device->multiprocessors) * problem->batch;
    return waves * (variant->tile_m + variant->tile_n);
}

/* NULL if no row that suits the work runs on the device. */
static const struct tck_row *choose_row(const struct tck_work *work, const struct tck_device *device)
{
    const struct tck_row *row, *best = NULL;
    for (size_t i = 0; (row = tck_get_row(i)) != NULL; i++) {
        if (!suits(row, work) || !tck_runs_on(row, device))
            continue;
        if (!best || estimate_time(row, &work->gemm, device) < estimate_time(best, &work->gemm, device))
            best = row;
    }
    return best;
}

static int64_t bytes_of(int64_t elements, tck_type type)
{
    return elements * tck_type_bits(type) / 8;
}

static tck_status clear(tck_output output, int64_t rows, int64_t columns, tck_stream stream, tck_error *error)
{
    if (!output.data)
        return TCK_OK;
    return tck_check_cuda(cudaMemset2DAsync(output.data, (size_t)bytes_of(output.leading, output.type), 0,
                                            (size_t)bytes_of(columns, output.type), (size_t)rows, stream),
                          "clear the output", error);
}

/* An empty sum is zero. A tensor map cannot describe its empty operands. */
static tck_status clear_outputs(const struct tck_work *work, tck_stream stream, tck_error *error)
{
    tck_status status = clear(work->gemm.d, work->gemm.m, work->gemm.n, stream, error);
    return status == TCK_OK ? clear(work->c, work->gemm.m, work->gemm.n / 2, stream, error) : status;
}

/* Scales need no step: every kernel that has them takes batches. */
static struct tck_work nth_product(struct tck_work work, int64_t index)
{
    tck_gemm_problem *gemm = &work.gemm;
    gemm->batch = 1;
    if (index > 0 && gemm->k > 0) {
        gemm->a.data = (const char *)gemm->a.data + bytes_of(index * gemm->a_stride, gemm->a.type);
        gemm->b.data = (const char *)gemm->b.data + bytes_of(index * gemm->b_stride, gemm->b.type);
    }
    if (gemm->d.data)
        gemm->d.data = (char *)gemm->d.data + bytes_of(index * gemm->d_stride, gemm->d.type);
    if (work.c.data)
        work.c.data = (char *)work.c.data + bytes_of(index * work.c_stride, work.c.type);
    return work;
}

tck_status tck_dispatch(struct tck_work work, tck_stream stream, tck_error *error)
{
    const tck_gemm_problem given = work.gemm;
    work = with_row_major_output(work);
    tck_status status = check_catalogue(&work, &given, error);
    if (status != TCK_OK || given.m == 0 || given.n == 0)
        return status;

    struct tck_device device = {.multiprocessors = 1};
    status = tck_query_device(&device, error);
    if (status != TCK_OK)
        return status;
    const struct tck_row *row = choose_row(&work, &device);
    if (!row) {
        char subject[sizeof error->message];
        snprintf(subject, sizeof subject, "on compute capability %d.%d, %s", device.major, device.minor,
                 given.variant ? given.variant : "the library");
        return refuse(subject, &work, &given, TCK_WRONG_DEVICE, error);
    }
    if (row->takes_batches && given.k > 0)
        return row->launch(&work, device.multiprocessors, stream, error);
    for (int64_t i = 0; i < given.batch && status == TCK_OK; i++) {
        const struct tck_work product = nth_product(work, i);
        status = given.k == 0 ? clear_outputs(&product, stream, error)
                              : row->launch(&product, device.multiprocessors, stream, error);
    }
    return status;
}
