/* tck_attention: checks that its problem makes sense, and chooses a row of the catalogue. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "kernels/call.h"

#define SMALLEST_TILE 64
#define LARGEST_HEAD 256

struct count {
    const char *name;
    int64_t value;
};

static bool is_empty(const tck_attention_problem *problem)
{
    return problem->heads == 0 || problem->q_length == 0;
}

static tck_status check_sizes(const tck_attention_problem *problem, tck_error *error)
{
    const struct count sizes[] = {{"batch", problem->batch},
                                  {"heads", problem->heads},
                                  {"kv_heads", problem->kv_heads},
                                  {"q_length", problem->q_length},
                                  {"kv_length", problem->kv_length}};
    for (size_t i = 0; i < sizeof sizes / sizeof sizes[0]; i++)
        if (sizes[i].value < 0 || sizes[i].value > MOST_ELEMENTS)
            return tck_fail(error, sizes[i].value < 0 ? TCK_INVALID_ARGUMENT : TCK_UNSUPPORTED,
                            "%s is %" PRId64 "; it must be from 0 to 2^30", sizes[i].name, sizes[i].value);
    if (problem->head_size < 1 || problem->head_size > LARGEST_HEAD)
        return tck_fail(error, problem->head_size < 1 ? TCK_INVALID_ARGUMENT : TCK_UNSUPPORTED,
                        "head_size is %" PRId64 "; it must be from 1 to %d", problem->head_size,
                        LARGEST_HEAD);
    if (is_empty(problem))
        return TCK_OK;
    if (problem->heads % problem->kv_heads != 0)
        return tck_fail(error, TCK_INVALID_ARGUMENT,
                        "heads is %" PRId64 ", which is not a multiple of kv_heads, %" PRId64, problem->heads,
                        problem->kv_heads);
    if (problem->kv_length == 0)
        return tck_fail(error, TCK_INVALID_ARGUMENT,
                        "kv_length is 0, so the queries have no key to attend to");
    if (problem->batch * problem->heads >
        MOST_TILES / ((problem->q_length + SMALLEST_TILE - 1) / SMALLEST_TILE))
        return tck_fail(error, TCK_UNSUPPORTED, "q has more than 2^30 tiles of %d rows", SMALLEST_TILE);
    return TCK_OK;
}

static tck_status check_options(const tck_attention_problem *problem, tck_error *error)
{
    if (problem->reserved != 0)
        return tck_fail(error, TCK_UNSUPPORTED, "the problem uses a member from a later release");
    if (problem->mask != TCK_MASK_NONE && problem->mask != TCK_MASK_CAUSAL &&
        problem->mask != TCK_MASK_CAUSAL_TOP_LEFT)
        return tck_fail(error, TCK_INVALID_ARGUMENT, "mask is %d, which is no tck_mask", (int)problem->mask);
    /* The kernels find the largest score before they scale it, and double the scale at most. */
    if (problem->scale != 0 && !(problem->scale >= 0x1p-126F && problem->scale <= 0x1p126F))
        return tck_fail(error, TCK_INVALID_ARGUMENT,
                        "scale is %g; it must be from 2^-126 to 2^126, or 0 for 1 / sqrt(head_size)",
                        problem->scale);
    if (!isfinite(problem->output_scale))
        return tck_fail(error, TCK_INVALID_ARGUMENT, "output_scale is %g; it must be finite",
                        problem->output_scale);
    if ((uintptr_t)problem->log_sum_exp % sizeof(float) != 0)
        return tck_fail(error, TCK_MISALIGNED, "log_sum_exp is %p, which is not a multiple of %zu bytes",
                        (void *)problem->log_sum_exp, sizeof(float));
    return TCK_OK;
}

struct operand {
    char name;
    tck_heads_input tensor;
    int64_t heads, rows;
};

static tck_status check_strides(const tck_attention_problem *problem, const struct operand *operand,
                                tck_error *error)
{
    const tck_heads_input *tensor = &operand->tensor;
    const int64_t least = operand->name == 'o' ? problem->head_size : 0;
    const struct {
        const char *name;
        int64_t size, stride, least;
    } dimensions[] = {{"batch", problem->batch, tensor->batch_stride, least},
                      {"head", operand->heads, tensor->head_stride, least},
                      {"row", operand->rows, tensor->row_stride, problem->head_size}};
    const int bits = tck_type_bits(tensor->type), multiple = TCK_ALIGNMENT * 8 / bits;
    for (size_t i = 0; i < sizeof dimensions / sizeof dimensions[0]; i++) {
        const char *name = dimensions[i].name;
        const int64_t stride = dimensions[i].stride;
        if (dimensions[i].size == 1)
            continue;
        if (stride < 0 || stride >= MOST_STRIDE_BITS / bits)
            return tck_fail(error, TCK_UNSUPPORTED,
                            "%c.%s_stride is %" PRId64 "; it must be from 0 to under 2^40 bytes",
                            operand->name, name, stride);
        if (stride < dimensions[i].least)
            return tck_fail(error, TCK_INVALID_ARGUMENT,
                            "%c.%s_stride is %" PRId64 ", but a row has %" PRId64 " elements", operand->name,
                            name, stride, problem->head_size);
        if (stride % multiple != 0)
            return tck_fail(error, TCK_MISALIGNED,
                            "%c.%s_stride is %" PRId64 "; for %s it must be a multiple of %d (%d bytes)",
                            operand->name, name, stride, tck_type_name(tensor->type), multiple,
                            TCK_ALIGNMENT);
    }
    return TCK_OK;
}

static tck_status check_operand(const tck_attention_problem *problem, const struct operand *operand,
                                tck_error *error)
{
    const tck_heads_input *tensor = &operand->tensor;
    const int bits = tck_type_bits(tensor->type);
    if (bits == 0)
        return tck_fail(error, TCK_INVALID_ARGUMENT, "%c.type is %d, which is no tck_type", operand->name,
                        (int)tensor->type);
    if (operand->name != 'o' && tensor->type != problem->q.type)
        return tck_fail(error, TCK_UNSUPPORTED, "%c.type is %s; it must be that of q, %s", operand->name,
                        tck_type_name(tensor->type), tck_type_name(problem->q.type));
    if (problem->head_size * bits / 8 % TCK_ALIGNMENT != 0)
        return tck_fail(
            error, TCK_MISALIGNED, "head_size is %" PRId64 "; for %s it must be a multiple of %d (%d bytes)",
            problem->head_size, tck_type_name(tensor->type), TCK_ALIGNMENT * 8 / bits, TCK_ALIGNMENT);
    if (is_empty(problem))
        return TCK_OK;
    if (!tensor->data)
        return tck_fail(error, TCK_INVALID_ARGUMENT, "%c.data is NULL", operand->name);
    if ((uintptr_t)tensor->data % TCK_ALIGNMENT != 0)
        return tck_fail(error, TCK_MISALIGNED, "%c.data is %p, which is not a multiple of %d bytes",
                        operand->name, tensor->data, TCK_ALIGNMENT);
    return check_strides(problem, operand, error);
}

static tck_status check_problem(const tck_attention_problem *problem, tck_error *error)
{
    const tck_heads_output *o = &problem->o;
    const struct operand operands[] = {
        {'q', problem->q, problem->heads, problem->q_length},
        {'k', problem->k, problem->kv_heads, problem->kv_length},
        {'v', problem->v, problem->kv_heads, problem->kv_length},
        {'o',
         {o->data, o->type, o->batch_stride, o->head_stride, o->row_stride},
         problem->heads,
         problem->q_length},
    };
    tck_status status = check_sizes(problem, error);
    if (status == TCK_OK)
        status = check_options(problem, error);
    for (size_t i = 0; i < sizeof operands / sizeof operands[0] && status == TCK_OK; i++)
        status = check_operand(problem, &operands[i], error);
    return status;
}

static bool suits(const struct tck_row *row, const tck_attention_problem *problem)
{
    const tck_variant *variant = &row->variant;
    return tck_may_choose(row, problem->variant) && strcmp(variant->operation, "attention") == 0 &&
           variant->a_type == problem->q.type && variant->d_type == problem->o.type &&
           variant->tile_k >= problem->head_size;
}

static tck_status check_catalogue(const tck_attention_problem *problem, tck_error *error)
{
    tck_status status = tck_check_variant(problem->variant, error);
    if (status != TCK_OK)
        return status;
    const struct tck_row *row;
    for (size_t i = 0; (row = tck_get_row(i)) != NULL; i++)
        if (suits(row, problem))
            return TCK_OK;
    return tck_fail(error, TCK_UNSUPPORTED, "%s has no attention from %s to %s with a head size of %" PRId64,
                    problem->variant ? problem->variant : "the library", tck_type_name(problem->q.type),
                    tck_type_name(problem->o.type), problem->head_size);
}

/* The first of the narrowest rows. NULL if none that suits the problem runs on the device. */
static const struct tck_row *choose_row(const tck_attention_problem *problem, const struct tck_device *device)
{
    const struct tck_row *row, *best = NULL;
    for (size_t i = 0; (row = tck_get_row(i)) != NULL; i++)
        if (suits(row, problem) && tck_runs_on(row, device) &&
            (!best || row->variant.tile_k < best->variant.tile_k))
            best = row;
    return best;
}

tck_status tck_attention(const tck_attention_problem *problem, tck_stream stream, tck_error *error)
{
    struct tck_work work = {.operation = "attention"};
    tck_attention_problem *attention = &work.attention;
    tck_status status = READ_PROBLEM(tck_attention_problem, problem, attention, error);
    if (attention->batch == 0)
        attention->batch = 1;
    if (attention->kv_heads == 0)
        attention->kv_heads = attention->heads;
    if (attention->output_scale == 0)
        attention->output_scale = 1;
    if (status == TCK_OK)
        status = check_problem(attention, error);
    if (status == TCK_OK)
        status = check_catalogue(attention, error);
    if (status != TCK_OK || is_empty(attention))
        return status;
    if (attention->scale == 0)
        attention->scale = (float)(1 / sqrt((double)attention->head_size));

    struct tck_device device = {.multiprocessors = 1};
    status = tck_query_device(&device, error);
    if (status != TCK_OK)
        return status;
    const struct tck_row *row = choose_row(attention, &device);
    if (!row)
        return tck_fail(
            error, TCK_WRONG_DEVICE,
            "on compute capability %d.%d, %s has no attention from %s with a head size of %" PRId64,
            device.major, device.minor, attention->variant ? attention->variant : "the library",
            tck_type_name(attention->q.type), attention->head_size);
    return row->launch(&work, device.multiprocessors, stream, error);
}
