/* The host side that all kernels share: the catalogue's rows, errors and tensor maps. */
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <stdbool.h>

#include "kernels/tcemu_kernels.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(hidden)

/* What a kernel is to do: a problem of any operation, once it has been checked. */
struct tck_work {
    const char *operation;
    tck_gemm_problem gemm; /* its batch is at least 1; for SwiGLU, D is AB12 and its data may be NULL */
    float alpha;           /* in which 0 means 0 */
    tck_output c;          /* for SwiGLU */
    int64_t c_stride;
    tck_attention_problem attention; /* with its defaults filled in */
};

/* The elements that share a scale; 0 for a type that is no scale. */
#define TCK_SCALE_BLOCK(type) ((type) == TCK_UE8M0 ? 32 : (type) == TCK_UE4M3 ? 16 : 0)

/* Tiles of scales follow each other along K, and then down the rows. */
#define TCK_SCALE_TILE_ROWS 128
#define TCK_SCALE_TILE_BLOCKS 4
#define TCK_SCALE_TILE_BYTES 512

struct tck_row {
    tck_variant variant;
    /* The work suits the variant and is not empty. */
    tck_status (*launch)(const struct tck_work *work, int multiprocessors, tck_stream stream,
                         tck_error *error);
    bool takes_batches; /* otherwise each product of a batch is a launch of its own */
    bool only_by_name;  /* the library never chooses it */
};

/* The rows of one kernel, which is compiled for one architecture alone. */
struct tck_catalogue {
    const struct tck_row *rows;
    size_t count;
};

extern const struct tck_catalogue tck_sm90_gemms, tck_sm90_attentions, tck_sm100_gemms, tck_sm100_attentions;

/* Of all architectures. NULL after the last. */
const struct tck_row *tck_get_row(size_t index);

/* Writes the message and returns `status`. */
__attribute__((format(printf, 3, 4))) tck_status tck_fail(tck_error *error, tck_status status,
                                                          const char *format, ...);

/* `doing` completes "cannot ...". */
tck_status tck_check_cuda(cudaError_t result, const char *doing, tck_error *error);

/* How a box of a matrix lies in shared memory. */
struct tck_box {
    CUtensorMapDataType type;
    uint32_t element_bytes;
    uint32_t rows, columns;
    CUtensorMapSwizzle swizzle;
};

/* A matrix in global memory, whose columns are adjacent. */
struct tck_tensor {
    const void *data;
    int64_t rows, columns, leading;
    int64_t matrices, stride; /* of a batch, which is a third dimension; 0 matrices for a map with two */
};

/* Loads through the map give zero outside the tensor. */
tck_status tck_encode_map(CUtensorMap *map, struct tck_tensor tensor, struct tck_box box, tck_error *error);

/* The same for four dimensions: columns, rows, heads and sequences. Strides count elements. */
tck_status tck_encode_heads_map(CUtensorMap *map, const void *data, const int64_t sizes[4],
                                const int64_t strides[3], struct tck_box box, tck_error *error);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
