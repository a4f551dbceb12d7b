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
    TCK_F16 = 3,
    TCK_TF32 = 4, /* f32 in memory; rounded to 10 fraction bits as it is loaded */
    TCK_E4M3 = 5,
    TCK_E5M2 = 6,
    TCK_S8 = 7,
    TCK_S32 = 8,
    TCK_U8 = 9,
    TCK_E2M1 = 10,  /* two to a byte, the lower k in the low bits; k must be even */
    TCK_UE8M0 = 11, /* a scale for every 32 elements, as in mxfp8 and mxfp4 */
    TCK_UE4M3 = 12, /* a scale for every 16 elements, as in nvfp4 */
} tck_type;

typedef enum tck_layout {
    TCK_ROW_MAJOR = 1,    /* element (i, j) is at i * leading + j */
    TCK_COLUMN_MAJOR = 2, /* element (i, j) is at i + j * leading */
} tck_layout;

/* Every address, and every leading dimension and stride in bytes, is a multiple of this. Sizes need not be.
 */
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

/* Block scales. Each multiplies a block of adjacent k in one row of A, or in one column of B. They lie in
 * cuBLAS's tiles of 128 rows by 4 blocks, and what fills up the last tiles must be zero. */
typedef struct tck_scales {
    const void *data;
    tck_type type;  /* 0 if there are no scales */
    int64_t stride; /* bytes from one matrix's scales to the next in a batch; 0 shares them */
} tck_scales;

/* The size of one matrix's scales, and the place of one among them. `rows` is m for A, and n for B. Both give
 * 0 for a type that is no scale. */
size_t tck_scales_bytes(tck_type type, int64_t rows, int64_t k);
size_t tck_scale_offset(tck_type type, int64_t k, int64_t row, int64_t block);

/* The first two differ only for e4m3 and e5m2 on Hopper, whose tensor cores keep 14 bits of their sums. */
typedef enum tck_accumulation {
    TCK_ACCUMULATE_PRECISE = 0, /* short sums from the tensor cores are promoted, and added up in f32 */
    TCK_ACCUMULATE_FAST = 1,    /* the whole sum stays in the tensor cores */
    TCK_ACCUMULATE_F16 = 2,     /* the sum is rounded to f16 after every 32 bytes of k */
} tck_accumulation;

/* D = alpha A B. Products are summed in f32, or integers modulo 2^32. An s32 D is that sum. For any other, it
 * is multiplied by alpha in f32 and rounded to nearest even; 8-bit types saturate, and an integer for NaN is
 * 0. Only the m x n elements of D are written. */
typedef struct tck_gemm_problem {
    size_t size;         /* sizeof(tck_gemm_problem) */
    int64_t m, n, k;     /* from 0 to 2^30 */
    tck_input a;         /* m x k */
    tck_input b;         /* k x n */
    tck_output d;        /* m x n; must not overlap A or B */
    const char *variant; /* a name from the catalogue, or NULL to let the library choose */

    int64_t batch;                        /* how many products; 0 means one, as 1 does */
    int64_t a_stride, b_stride, d_stride; /* elements from one matrix to the next; 0 shares one A or B */
    tck_accumulation accumulation;
    float alpha; /* 0 means 1; any other value needs a variant that takes it */
    tck_scales a_scales, b_scales;
} tck_gemm_problem;

tck_status tck_gemm(const tck_gemm_problem *problem, tck_stream stream, tck_error *error);

/* The columns of AB12 alternate between this many inputs and as many gates, inputs first. */
#define TCK_SWIGLU_BLOCK 32

/* AB12 = alpha A B, and C = input * gate * sigmoid(gate). C is computed from AB12's f32 values, so it is the
 * same whether or not those are rounded and stored. No output may overlap another matrix. */
typedef struct tck_swiglu_problem {
    size_t size;     /* sizeof(tck_swiglu_problem) */
    int64_t m, n, k; /* from 0 to 2^30; n is a multiple of 2 * TCK_SWIGLU_BLOCK */
    float alpha;     /* must be set: here, unlike in tck_gemm, 0 means 0 */
    tck_accumulation accumulation;
    tck_input a;         /* m x k */
    tck_input b;         /* k x n */
    tck_output c;        /* m x n / 2 */
    tck_output ab12;     /* m x n, of C's type and layout; not stored if its data is NULL */
    const char *variant; /* a name from the catalogue, or NULL to let the library choose */

    int64_t batch; /* these are as for tck_gemm */
    int64_t a_stride, b_stride, c_stride, ab12_stride;
    tck_scales a_scales, b_scales;
} tck_swiglu_problem;

tck_status tck_swiglu(const tck_swiglu_problem *problem, tck_stream stream, tck_error *error);

/* A batch of sequences, each with several heads. The elements of one row (a token's share of one head) are
 * adjacent. Strides count elements and may come in any order; that of a dimension of size 1 is ignored. */
typedef struct tck_heads_input {
    const void *data;
    tck_type type;
    int64_t batch_stride, head_stride, row_stride; /* the first two may be 0, to share the data */
} tck_heads_input;

typedef struct tck_heads_output {
    void *data;
    tck_type type;
    int64_t batch_stride, head_stride, row_stride;
} tck_heads_output;

/* Which keys j a query i sees. The causal masks differ only if the lengths do. */
typedef enum tck_mask {
    TCK_MASK_NONE = 0,
    TCK_MASK_CAUSAL = 1,          /* j <= i + kv_length - q_length: the queries are the newest tokens */
    TCK_MASK_CAUSAL_TOP_LEFT = 2, /* j <= i */
} tck_mask;

/* O = output_scale * softmax(scale * Q K^T) V, for each head of each sequence. A query that sees no key gets
 * zeros, and a log_sum_exp of minus infinity. Scaled scores must be below 2^24 in magnitude. No output may
 * overlap anything else. */
typedef struct tck_attention_problem {
    size_t size;             /* sizeof(tck_attention_problem) */
    int64_t batch;           /* 0 means one sequence, as 1 does */
    int64_t heads, kv_heads; /* head h reads K and V head h / (heads / kv_heads); 0 kv_heads means heads */
    int64_t q_length, kv_length; /* up to 2^30; if there are queries, there must be a key */
    int64_t head_size;           /* up to 256, and a multiple of TCK_ALIGNMENT bytes */
    tck_heads_input q;           /* batch x heads x q_length x head_size */
    tck_heads_input k, v;        /* batch x kv_heads x kv_length x head_size, of Q's type */
    tck_heads_output o;          /* as large as Q */
    float *log_sum_exp;          /* of each query's scaled scores: batch x heads x q_length, dense; or NULL */
    float scale;        /* positive; 0 means 1 / sqrt(head_size). Includes 8-bit Q's and K's scales. */
    float output_scale; /* 0 means 1. For the scale of an 8-bit V. */
    tck_mask mask;
    int reserved;        /* zero */
    const char *variant; /* a name from the catalogue, or NULL to let the library choose */
} tck_attention_problem;

tck_status tck_attention(const tck_attention_problem *problem, tck_stream stream, tck_error *error);

/* A row of the catalogue. For attention, A is Q, B is K and V, and D is O; a tile is tile_m queries by tile_n
 * keys, and tile_k is the largest head size. */
typedef struct tck_variant {
    const char *name;
    const char *operation;  /* "gemm", "swiglu" or "attention" */
    int compute_capability; /* 90 for sm_90a, 100 for sm_100a */
    tck_type a_type, b_type, d_type;
    tck_layout a_layout, b_layout, d_layout;
    int tile_m, tile_n, tile_k; /* what one block computes at a time */
    int stages;
    int cluster_m, cluster_n; /* blocks that share their loads */
    tck_accumulation accumulation;
    int promotion_k;     /* products after which a sum is promoted to f32; 0 for never */
    int split_k;         /* products after which two sums, added at the end, change turns; 0 for one sum */
    tck_type scale_type; /* 0 if it takes no scales */
    int mma_blocks;      /* 2 if each MMA spans a pair of blocks, one above the other; otherwise 1 */
    int takes_alpha;     /* in tck_gemm; every SwiGLU does */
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
