#include "kernels/call.h"

#include <string.h>

tck_status tck_read_problem(const char *type, size_t first_size, size_t size, const void *given,
                            void *problem, tck_error *error)
{
    if (!given)
        return tck_fail(error, TCK_INVALID_ARGUMENT, "the problem is NULL");
    size_t given_size = *(const size_t *)given;
    if (given_size < first_size)
        return tck_fail(error, TCK_INVALID_ARGUMENT, "size is %zu; set it to sizeof(%s)", given_size, type);
    for (size_t offset = size; offset < given_size; offset++)
        if (((const char *)given)[offset] != 0)
            return tck_fail(error, TCK_UNSUPPORTED, "the problem uses a member from a later release");
    memcpy(problem, given, given_size < size ? given_size : size);
    return TCK_OK;
}

bool tck_may_choose(const struct tck_row *row, const char *variant)
{
    return variant ? strcmp(row->variant.name, variant) == 0 : !row->only_by_name;
}

tck_status tck_check_variant(const char *variant, tck_error *error)
{
    if (!variant)
        return TCK_OK;
    const struct tck_row *row;
    for (size_t i = 0; (row = tck_get_row(i)) != NULL; i++)
        if (tck_may_choose(row, variant))
            return TCK_OK;
    return tck_fail(error, TCK_UNSUPPORTED, "the catalogue has no variant `%s`", variant);
}

tck_status tck_query_device(struct tck_device *device, tck_error *error)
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
