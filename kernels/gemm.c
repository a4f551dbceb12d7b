/* tck_gemm: checks a problem and hands it to a row of the catalogue. */
#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

#include "kernels/common/host.h"

/* TMA takes signed 32-bit coordinates, which run a tile past the edge, and strides below 2^40 bytes. */
#define MOST_ELEMENTS (INT64_C(1) << 30)
#define MOST_LEADING_BITS (INT64_C(8) << 40)
/* The kernels count tiles in 32 bits. */
#define MOST_OUTPUTS (INT64_C(1) << 42)

#define FIRST_RELEASE_SIZE (offsetof(tck_gemm_problem, variant) + sizeof(const char *))

struct device {
    int major, minor, multiprocessors;
};

/* Reads a problem from a caller built against any release. */
static tck_status read_problem(const tck_gemm_problem *given, tck_gemm_problem *problem, tck_error *error)
{
    if (!given)
        return tck_fail(error, TCK_INVALID_ARGUMENT, "the problem is NULL");
    if (given->size < FIRST_RELEASE_SIZE)
        return tck_fail(error, TCK_INVALID_ARGUMENT, "size is %zu; set it to sizeof(tck_gemm_problem)",
                        given->size);
    for (size_t offset = sizeof *problem; offset < given->size; offset++)
        if (((const char *)given)[offset] != 0)
            return tck_fail(error, TCK_UNSUPPORTED, "the problem uses a member from a later release");
    memcpy(problem, given, given->size < sizeof *problem ? given->size : sizeof *problem);
    return TCK_OK;
}

static tck_status check_sizes(const tck_gemm_problem *problem, tck_error *error)
{
    const int64_t sizes[] = {problem->m, problem->n, problem->k};
    for (int i = 0; i < 3; i++)
        if (sizes[i] < 0 || sizes[i] > MOST_ELEMENTS)
            return tck_fail(error, sizes[i] < 0 ? TCK_INVALID_ARGUMENT : TCK_UNSUPPORTED,
                            "%c is %" PRId64 "; it must be from 0 to 2^30", "mnk"[i], sizes[i]);
    if (problem->m * problem->n > MOST_OUTPUTS)
        return tck_fail(error, TCK_UNSUPPORTED, "d has more than 2^42 elements");
    return TCK_OK;
}

static tck_status check_matrix(char name, tck_input matrix, int64_t rows, int64_t columns, tck_error *error)
{
    int bits = tck_type_bits(matrix.type);
    if (bits == 0)
        return tck_fail(error, TCK_INVALID_ARGUMENT, "%c.type is %d, which is no tck_type", name,
                        (int)matrix.type);
    if (matrix.layout != TCK_ROW_MAJOR && matrix.layout != TCK_COLUMN_MAJOR)
        return tck_fail(error, TCK_INVALID_ARGUMENT, "%c.layout is %d, which is no tck_layout", name,
                        (int)matrix.layout);
    if (rows == 0 || columns == 0)
        return TCK_OK;

    bool by_rows = matrix.layout == TCK_ROW_MAJOR;
    int64_t length = by_rows ? columns : rows;
    int multiple = TCK_ALIGNMENT * 8 / bits;
    if (!matrix.data)
        return tck_fail(error, TCK_INVALID_ARGUMENT, "%c.data is NULL", name);
    if ((uintptr_t)matrix.data % TCK_ALIGNMENT != 0)
        return tck_fail(error, TCK_MISALIGNED, "%c.data is %p, which is not a multiple of %d bytes", name,
                        matrix.data, TCK_ALIGNMENT);
    if (matrix.leading < length)
        return tck_fail(error, TCK_INVALID_ARGUMENT,
                        "%c.leading is %" PRId64 ", but a %s has %" PRId64 " elements", name, matrix.leading,
                        by_rows ? "row" : "column", length);
    if (matrix.leading >= MOST_LEADING_BITS / bits)
        return tck_fail(error, TCK_UNSUPPORTED, "%c.leading is %" PRId64 "; it must be under 2^40 bytes",
                        name, matrix.leading);
    if (matrix.leading % multiple != 0)
        return tck_fail(error, TCK_MISALIGNED,
                        "%c.leading is %" PRId64 "; for %s it must be a multiple of %d (%d bytes)", name,
                        matrix.leading, tck_type_name(matrix.type), multiple, TCK_ALIGNMENT);
    return TCK_OK;
}

static bool suits(const tck_variant *variant, const tck_gemm_problem *problem)
{
    return (!problem->variant || strcmp(variant->name, problem->variant) == 0) &&
           variant->a_type == problem->a.type && variant->a_layout == problem->a.layout &&
           variant->b_type == problem->b.type && variant->b_layout == problem->b.layout &&
           variant->d_type == problem->d.type && variant->d_layout == problem->d.layout;
}

static const char *layout_name(tck_layout layout)
{
    return layout == TCK_ROW_MAJOR ? "row-major" : "column-major";
}

static tck_status check_catalogue(const tck_gemm_problem *problem, tck_error *error)
{
    bool name_is_known = !problem->variant;
    const tck_variant *variant;
    for (size_t i = 0; (variant = tck_get_variant(i)) != NULL; i++) {
        if (suits(variant, problem))
            return TCK_OK;
        name_is_known = name_is_known || strcmp(variant->name, problem->variant) == 0;
    }
    if (!name_is_known)
        return tck_fail(error, TCK_UNSUPPORTED, "the catalogue has no variant `%s`", problem->variant);
    return tck_fail(error, TCK_UNSUPPORTED, "%s cannot multiply %s %s by %s %s into %s %s",
                    problem->variant ? problem->variant : "the library", layout_name(problem->a.layout),
                    tck_type_name(problem->a.type), layout_name(problem->b.layout),
                    tck_type_name(problem->b.type), layout_name(problem->d.layout),
                    tck_type_name(problem->d.type));
}

static tck_status check_problem(const tck_gemm_problem *problem, tck_error *error)
{
    const tck_input d = {problem->d.data, problem->d.type, problem->d.layout, problem->d.leading};
    tck_status status = check_sizes(problem, error);
    if (status == TCK_OK)
        status = check_matrix('a', problem->a, problem->m, problem->k, error);
    if (status == TCK_OK)
        status = check_matrix('b', problem->b, problem->k, problem->n, error);
    if (status == TCK_OK)
        status = check_matrix('d', d, problem->m, problem->n, error);
    return status == TCK_OK ? check_catalogue(problem, error) : status;
}

static tck_status query_device(struct device *device, tck_error *error)
{
    int id = 0;
    cudaError_t result = cudaGetDevice(&id);
    if (result == cudaSuccess)
        result = cudaDeviceGetAttribute(&device->major, cudaDevAttrComputeCapabilityMajor, id);
    if (result == cudaSuccess)
        result = cudaDeviceGetAttribute(&device->minor, cudaDevAttrComputeCapabilityMinor, id);
    if (result == cudaSuccess)
        result = cudaDeviceGetAttribute(&device->multiprocessors, cudaDevAttrMultiProcessorCount, id);
    return tck_check_cuda(result, "query the current device", error);
}

static int64_t divide_up(int64_t value, int64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

/* Waves of tiles, times the operand rows that a tile reads. So large tiles win unless they leave much of the
 * chip idle. */
static int64_t estimate_time(const tck_variant *variant, const tck_gemm_problem *problem,
                             const struct device *device)
{
    int64_t blocks = divide_up(problem->m, variant->tile_m * variant->cluster_m) * variant->cluster_m *
                     divide_up(problem->n, variant->tile_n * variant->cluster_n) * variant->cluster_n;
    return divide_up(blocks, device->multiprocessors) * (variant->tile_m + variant->tile_n);
}

/* NULL if no row that suits the problem runs on the device. */
static const struct tck_row *choose_row(const tck_gemm_problem *problem, const struct device *device)
{
    const struct tck_row *row, *best = NULL;
    for (size_t i = 0; (row = tck_get_row(i)) != NULL; i++) {
        const tck_variant *variant = &row->variant;
        if (!suits(variant, problem) || variant->compute_capability != device->major * 10 + device->minor)
            continue;
        if (!best || estimate_time(variant, problem, device) < estimate_time(&best->variant, problem, device))
            best = row;
    }
    return best;
}

/* An empty sum is zero. A tensor map cannot describe its empty operands. */
static tck_status clear_output(const tck_gemm_problem *problem, tck_stream stream, tck_error *error)
{
    size_t bytes = (size_t)tck_type_bits(problem->d.type) / 8;
    return tck_check_cuda(cudaMemset2DAsync(problem->d.data, (size_t)problem->d.leading * bytes, 0,
                                            (size_t)problem->n * bytes, (size_t)problem->m, stream),
                          "clear d", error);
}

tck_status tck_gemm(const tck_gemm_problem *problem, tck_stream stream, tck_error *error)
{
    tck_gemm_problem gemm = {0};
    tck_status status = read_problem(problem, &gemm, error);
    if (status == TCK_OK)
        status = check_problem(&gemm, error);
    if (status != TCK_OK || gemm.m == 0 || gemm.n == 0)
        return status;

    struct device device = {.multiprocessors = 1};
    status = query_device(&device, error);
    if (status != TCK_OK)
        return status;
    const struct tck_row *row = choose_row(&gemm, &device);
    if (!row)
        return tck_fail(error, TCK_WRONG_DEVICE,
                        "no kernel for this problem runs on compute capability %d.%d", device.major,
                        device.minor);
    return gemm.k == 0 ? clear_output(&gemm, stream, error)
                       : row->launch(&gemm, device.multiprocessors, stream, error);
}
