/* tck_gemm and tck_swiglu: each checks that its problem makes sense. */
#include <inttypes.h>
#include <stdbool.h>

#include "kernels/call.h"
#include "kernels/dispatch.h"

/* These keep the number of tiles within MOST_TILES. */
#define MOST_OUTPUTS (INT64_C(1) << 41)
#define FEWEST_TILE_ROWS 64
#define FEWEST_TILE_COLUMNS 32

static tck_status check_sizes(const tck_gemm_problem *problem, tck_error *error)
{
    const int64_t sizes[] = {problem->m, problem->n, problem->k};
    for (int i = 0; i < 3; i++)
        if (sizes[i] < 0 || sizes[i] > MOST_ELEMENTS)
            return tck_fail(error, sizes[i] < 0 ? TCK_INVALID_ARGUMENT : TCK_UNSUPPORTED,
                            "%c is %" PRId64 "; it must be from 0 to 2^30", "mnk"[i], sizes[i]);
    if (problem->m * problem->n > MOST_OUTPUTS)
        return tck_fail(error, TCK_UNSUPPORTED, "d has more than 2^41 elements");
    return TCK_OK;
}

static tck_status check_matrix(const char *name, tck_input matrix, int64_t rows, int64_t columns,
                               tck_error *error)
{
    int bits = tck_type_bits(matrix.type);
    if (bits == 0)
        return tck_fail(error, TCK_INVALID_ARGUMENT, "%s.type is %d, which is no tck_type", name,
                        (int)matrix.type);
    if (matrix.layout != TCK_ROW_MAJOR && matrix.layout != TCK_COLUMN_MAJOR)
        return tck_fail(error, TCK_INVALID_ARGUMENT, "%s.layout is %d, which is no tck_layout", name,
                        (int)matrix.layout);
    if (rows == 0 || columns == 0)
        return TCK_OK;

    bool by_rows = matrix.layout == TCK_ROW_MAJOR;
    int64_t length = by_rows ? columns : rows;
    int multiple = TCK_ALIGNMENT * 8 / bits;
    if (!matrix.data)
        return tck_fail(error, TCK_INVALID_ARGUMENT, "%s.data is NULL", name);
    if ((uintptr_t)matrix.data % TCK_ALIGNMENT != 0)
        return tck_fail(error, TCK_MISALIGNED, "%s.data is %p, which is not a multiple of %d bytes", name,
                        matrix.data, TCK_ALIGNMENT);
    if (matrix.leading < length)
        return tck_fail(error, TCK_INVALID_ARGUMENT,
                        "%s.leading is %" PRId64 ", but a %s has %" PRId64 " elements", name, matrix.leading,
                        by_rows ? "row" : "column", length);
    if (matrix.leading >= MOST_STRIDE_BITS / bits)
        return tck_fail(error, TCK_UNSUPPORTED, "%s.leading is %" PRId64 "; it must be under 2^40 bytes",
                        name, matrix.leading);
    if (matrix.leading % multiple != 0)
        return tck_fail(error, TCK_MISALIGNED,
                        "%s.leading is %" PRId64 "; for %s it must be a multiple of %d (%d bytes)", name,
                        matrix.leading, tck_type_name(matrix.type), multiple, TCK_ALIGNMENT);
    return TCK_OK;
}

static tck_status check_output(const char *name, tck_output matrix, int64_t rows, int64_t columns,
                               tck_error *error)
{
    return check_matrix(name, (tck_input){matrix.data, matrix.type, matrix.layout, matrix.leading}, rows,
                        columns, error);
}

static tck_status check_scales(char name, tck_scales scales, bool is_empty, tck_error *error)
{
    if (!scales.type && !scales.data)
        return TCK_OK;
    if (TCK_SCALE_BLOCK(scales.type) == 0)
        return tck_fail(error, TCK_INVALID_ARGUMENT,
                        "%c_scales.type is %d; it must be TCK_UE8M0 or TCK_UE4M3", name, (int)scales.type);
    if (is_empty)
        return TCK_OK;
    if (!scales.data)
        return tck_fail(error, TCK_INVALID_ARGUMENT, "%c_scales.data is NULL", name);
    if ((uintptr_t)scales.data % TCK_ALIGNMENT != 0)
        return tck_fail(error, TCK_MISALIGNED, "%c_scales.data is %p, which is not a multiple of %d bytes",
                        name, scales.data, TCK_ALIGNMENT);
    return TCK_OK;
}

static tck_status check_narrow_operands(const tck_gemm_problem *problem, tck_error *error)
{
    tck_status status = check_scales('a', problem->a_scales, problem->m == 0 || problem->k == 0, error);
    if (status == TCK_OK)
        status = check_scales('b', problem->b_scales, problem->n == 0 || problem->k == 0, error);
    if (status != TCK_OK)
        return status;
    if (problem->a_scales.type != problem->b_scales.type)
        return tck_fail(error, TCK_UNSUPPORTED, "a and b must have scales of one type, or both have none");
    if (problem->a.type == TCK_E2M1 && !problem->a_scales.type)
        return tck_fail(error, TCK_UNSUPPORTED, "e2m1 needs block scales, in a_scales and b_scales");
    if (problem->a.type == TCK_E2M1 && problem->k % 2 != 0)
        return tck_fail(error, TCK_MISALIGNED, "k is %" PRId64 "; for e2m1 it must be even", problem->k);
    return TCK_OK;
}

static tck_status check_operands(const tck_gemm_problem *problem, tck_error *error)
{
    if ((unsigned)problem->accumulation > TCK_ACCUMULATE_F16)
        return tck_fail(error, TCK_INVALID_ARGUMENT, "accumulation is %d, which is no tck_accumulation",
                        (int)problem->accumulation);
    tck_status status = check_sizes(problem, error);
    if (status == TCK_OK)
        status = check_matrix("a", problem->a, problem->m, problem->k, error);
    if (status == TCK_OK)
        status = check_matrix("b", problem->b, problem->k, problem->n, error);
    return status == TCK_OK ? check_narrow_operands(problem, error) : status;
}

static tck_status check_stride(const char *name, int64_t stride, tck_type type, tck_error *error)
{
    int bits = tck_type_bits(type), multiple = TCK_ALIGNMENT * 8 / bits;
    if (stride < 0 || stride >= MOST_STRIDE_BITS / bits)
        return tck_fail(error, TCK_UNSUPPORTED, "%s is %" PRId64 "; it must be from 0 to under 2^40 bytes",
                        name, stride);
    if (stride % multiple != 0)
        return tck_fail(error, TCK_MISALIGNED,
                        "%s is %" PRId64 "; for %s it must be a multiple of %d (%d bytes)", name, stride,
                        tck_type_name(type), multiple, TCK_ALIGNMENT);
    return TCK_OK;
}

/* Whether an output shares elements with the next of its batch. Their lines may alternate, as heads' do. */
static bool overlaps_the_next(tck_output matrix, int64_t rows, int64_t columns, int64_t stride)
{
    bool by_rows = matrix.layout == TCK_ROW_MAJOR;
    int64_t lines = by_rows ? rows : columns, length = by_rows ? columns : rows;
    int64_t line = stride / matrix.leading, offset = stride % matrix.leading;
    return (line < lines && offset < length) || (line + 1 < lines && offset + length > matrix.leading);
}

static tck_status check_output_stride(const char *name, int64_t stride, tck_output matrix, int64_t rows,
                                      int64_t columns, tck_error *error)
{
    if (!matrix.data)
        return TCK_OK;
    tck_status status = check_stride(name, stride, matrix.type, error);
    if (status == TCK_OK && overlaps_the_next(matrix, rows, columns, stride))
        return tck_fail(error, TCK_INVALID_ARGUMENT,
                        "%s is %" PRId64 ", so the products would overwrite each other", name, stride);
    return status;
}

static tck_status check_batch(const struct tck_work *work, tck_error *error)
{
    const tck_gemm_problem *problem = &work->gemm;
    if (problem->batch < 0)
        return tck_fail(error, TCK_INVALID_ARGUMENT, "batch is %" PRId64 "; it must not be negative",
                        problem->batch);
    int64_t tiles = (problem->m + FEWEST_TILE_ROWS - 1) / FEWEST_TILE_ROWS *
                    ((problem->n + FEWEST_TILE_COLUMNS - 1) / FEWEST_TILE_COLUMNS);
    if (problem->batch == 1 || tiles == 0)
        return TCK_OK;
    if (problem->batch > MOST_TILES / tiles)
        return tck_fail(error, TCK_UNSUPPORTED,
                        "batch is %" PRId64 ", which gives d more than 2^30 tiles of 64 x 32",
                        problem->batch);
    const struct {
        const char *name;
        int64_t stride;
        const void *data;
        tck_type type;
    } inputs[] = {
        {"a_stride", problem->a_stride, problem->a.data, problem->a.type},
        {"b_stride", problem->b_stride, problem->b.data, problem->b.type},
        {"a_scales.stride", problem->a_scales.stride, problem->a_scales.data, problem->a_scales.type},
        {"b_scales.stride", problem->b_scales.stride, problem->b_scales.data, problem->b_scales.type},
    };
    tck_status status =
        check_output_stride("c_stride", work->c_stride, work->c, problem->m, problem->n / 2, error);
    if (status == TCK_OK)
        status = check_output_stride(work->c.data ? "ab12_stride" : "d_stride", problem->d_stride, problem->d,
                                     problem->m, problem->n, error);
    for (size_t i = 0; i < sizeof inputs / sizeof inputs[0] && status == TCK_OK; i++)
        if (inputs[i].data)
            status = check_stride(inputs[i].name, inputs[i].stride, inputs[i].type, error);
    return status;
}

tck_status tck_gemm(const tck_gemm_problem *problem, tck_stream stream, tck_error *error)
{
    struct tck_work work = {.operation = "gemm"};
    tck_gemm_problem *gemm = &work.gemm;
    tck_status status = READ_PROBLEM(tck_gemm_problem, problem, gemm, error);
    work.alpha = gemm->alpha == 0 ? 1 : gemm->alpha;
    if (gemm->batch == 0)
        gemm->batch = 1;
    if (status == TCK_OK)
        status = check_operands(gemm, error);
    if (status == TCK_OK)
        status = check_output("d", gemm->d, gemm->m, gemm->n, error);
    if (status == TCK_OK)
        status = check_batch(&work, error);
    return status == TCK_OK ? tck_dispatch(work, stream, error) : status;
}

static tck_status check_swiglu_outputs(const tck_swiglu_problem *problem, tck_error *error)
{
    if (problem->n % (2 * TCK_SWIGLU_BLOCK) != 0)
        return tck_fail(error, TCK_INVALID_ARGUMENT,
                        "n is %" PRId64 "; it must be a multiple of %d, a block of inputs and one of gates",
                        problem->n, 2 * TCK_SWIGLU_BLOCK);
    tck_status status = check_output("c", problem->c, problem->m, problem->n / 2, error);
    if (status != TCK_OK || !problem->ab12.data)
        return status;
    if (problem->ab12.type != problem->c.type || problem->ab12.layout != problem->c.layout)
        return tck_fail(error, TCK_UNSUPPORTED, "ab12 must have the type and layout of c");
    return check_output("ab12", problem->ab12, problem->m, problem->n, error);
}

tck_status tck_swiglu(const tck_swiglu_problem *problem, tck_stream stream, tck_error *error)
{
    tck_swiglu_problem swiglu = {0};
    tck_status status = READ_PROBLEM(tck_swiglu_problem, problem, &swiglu, error);
    const struct tck_work work = {
        .operation = "swiglu",
        .gemm = {.m = swiglu.m,
                 .n = swiglu.n,
                 .k = swiglu.k,
                 .a = swiglu.a,
                 .b = swiglu.b,
                 .d = {swiglu.ab12.data, swiglu.c.type, swiglu.c.layout, swiglu.ab12.leading},
                 .variant = swiglu.variant,
                 .batch = swiglu.batch == 0 ? 1 : swiglu.batch,
                 .a_stride = swiglu.a_stride,
                 .b_stride = swiglu.b_stride,
                 .d_stride = swiglu.ab12_stride,
                 .accumulation = swiglu.accumulation,
                 .a_scales = swiglu.a_scales,
                 .b_scales = swiglu.b_scales},
        .alpha = swiglu.alpha,
        .c = swiglu.c,
        .c_stride = swiglu.c_stride,
    };
    if (status == TCK_OK)
        status = check_operands(&work.gemm, error);
    if (status == TCK_OK)
        status = check_swiglu_outputs(&swiglu, error);
    if (status == TCK_OK)
        status = check_batch(&work, error);
    return status == TCK_OK ? tck_dispatch(work, stream, error) : status;
}
