/* Tensor-core kernels for NVIDIA GPUs. The library needs the CUDA runtime and nothing else of tcemu.
 *
 * It keeps no state, allocates nothing and never prints, so any thread may call it at any time. A call runs
 * on the current device, and returns once its work is in the stream.
 *
 * Programs built against this header keep working with later releases. Enumerations may gain values, and
 * structures handed out by pointer may gain members at their end. So may a problem: it starts with its own
 * size, and zero in a member that is added later means what the problem meant without it. */
#ifndef TCEMU_KERNELS_H
#define TCEMU_KERNELS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct CUstream_st *tck_stream; /* a cudaStream_t or CUstream; NULL is the default stream */

typedef enum tck_status {
    TCK_OK = 0,
    TCK_INVALID_ARGUMENT = 1, /* the problem makes no sense */
    TCK_MISALIGNED = 2,       /* an address or leading dimension breaks TCK_ALIGNMENT */
    TCK_UNSUPPORTED = 3,      /* no kernel of this release does it */
    TCK_WRONG_DEVICE = 4,     /* no kernel for it runs on the current device */
    TCK_CUDA_ERROR = 5,
} tck_status;

/* Filled in by a call that fails, unless it is given NULL. */
typedef struct tck_error {
    char message[256];
} tck_error;

typedef enum tck_type {
    TCK_F32 = 1,
    TCK_BF16 = 2,
} tck_type;

typedef enum tck_layout {
    TCK_ROW_MAJOR = 1,    /* element (i, j) is at i * leading + j */
    TCK_COLUMN_MAJOR = 2, /* element (i, j) is at i + j * leading */
} tck_layout;

/* Every address, and every leading dimension in bytes, is a multiple of this. Sizes need not be. */
#define TCK_ALIGNMENT 16

/* Matrices in device memory. `leading` counts elements. */
typedef struct tck_input {
    const void *data;
    tck_type type;
    tck_layout layout;
    int64_t leading;
} tck_input;

typedef struct tck_output {
    void *data;
    tck_type type;
    tck_layout layout;
    int64_t leading;
} tck_output;

/* D = A B, summed in f32 and rounded to nearest even. Only the m x n elements of D are written. */
typedef struct tck_gemm_problem {
    size_t size;         /* sizeof(tck_gemm_problem) */
    int64_t m, n, k;     /* from 0 to 2^30 */
    tck_input a;         /* m x k */
    tck_input b;         /* k x n */
    tck_output d;        /* m x n; must not overlap A or B */
    const char *variant; /* a name from the catalogue, or NULL to let the library choose */
} tck_gemm_problem;

tck_status tck_gemm(const tck_gemm_problem *problem, tck_stream stream, tck_error *error);

/* A row of the catalogue. */
typedef struct tck_variant {
    const char *name;
    const char *operation;  /* "gemm" */
    int compute_capability; /* 90 for sm_90a, 100 for sm_100a */
    tck_type a_type, b_type, d_type;
    tck_layout a_layout, b_layout, d_layout;
    int tile_m, tile_n, tile_k; /* what one block computes at a time */
    int stages;
    int cluster_m, cluster_n; /* blocks that share their loads */
} tck_variant;

/* NULL after the last. A variant keeps its name between releases, but not its index. */
const tck_variant *tck_get_variant(size_t index);

/* Such as "bf16"; NULL if there is no such type. */
const char *tck_type_name(tck_type type);

/* 0 if there is no such type. */
int tck_type_bits(tck_type type);

#ifdef __cplusplus
}
#endif

#endif
