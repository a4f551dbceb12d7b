/* What the tests of the kernel library share: device memory for one test, and mistakes in a problem. */
#pragma once

#include <cuda_runtime_api.h>

#include "kernels/tcemu_kernels.h"
#include "tests/support/suite.h"

static void *buffers[8];
static size_t buffer_count;

static inline void *upload(const void *bytes, size_t size)
{
    void **device = &buffers[buffer_count++];
    ck_assert_int_eq(cudaMalloc(device, size), cudaSuccess);
    ck_assert_int_eq(cudaMemcpy(*device, bytes, size, cudaMemcpyHostToDevice), cudaSuccess);
    return *device;
}

static inline void download(void *bytes, const void *device, size_t size)
{
    ck_assert_int_eq(cudaMemcpy(bytes, device, size, cudaMemcpyDeviceToHost), cudaSuccess);
}

static inline void free_buffers(void)
{
    while (buffer_count > 0)
        cudaFree(buffers[--buffer_count]);
}

/* Of one row and one column. */
static inline tck_gemm_problem dot_product(tck_type input, tck_type output, const void *a, const void *b,
                                           int64_t k)
{
    static const char zeros[2 * TCK_ALIGNMENT];
    size_t size = (size_t)k * tck_type_bits(input) / 8;
    return (tck_gemm_problem){.size = sizeof(tck_gemm_problem),
                              .m = 1,
                              .n = 1,
                              .k = k,
                              .a = {upload(a, size), input, TCK_ROW_MAJOR, k},
                              .b = {upload(b, size), input, TCK_COLUMN_MAJOR, k},
                              .d = {upload(zeros, sizeof zeros), output, TCK_ROW_MAJOR, 16}};
}

/* A wrong value for one member of a problem, and how the library must refuse it. */
struct mistake {
    size_t offset, size;
    int64_t value;
    tck_status status;
    const char *message;
};

#define MEMBER_OF(type, name) offsetof(type, name), sizeof(((type *)0)->name)

static inline void make_mistake(void *problem, const struct mistake *mistake)
{
    store_bytes((char *)problem + mistake->offset, mistake->value, mistake->size);
}
