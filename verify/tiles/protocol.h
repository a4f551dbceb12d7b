/* What `tcemu verify` and the catalogue program agree on. docs/verify.md describes it. */
#pragma once

#define CATALOGUE_HEADING "tcemu-catalogue 1"

/* Of a kernel or a device for which the program names none. */
#define CATALOGUE_DEFAULT_ARCH "sm_90a"

/* The numbers after `gemm KERNEL`, `swiglu KERNEL` or `swiglu-ab12 KERNEL`. Alpha follows, unless it is 1. */
enum gemm_argument {
    GEMM_M,
    GEMM_N,
    GEMM_K,
    GEMM_LEADING_A,
    GEMM_LEADING_B,
    GEMM_LEADING_D,
    GEMM_MARGIN,  /* rows above and below D */
    GEMM_SECONDS, /* after which the kernel counts as hung; 0 for never */
    GEMM_BATCH,   /* left out if it and alpha are 1 */
    GEMM_ARGUMENTS
};

/* The words after `attention KERNEL` or `attention-lse KERNEL`: these numbers, and then the scale. The first
 * seven are a shape. */
enum attention_argument {
    ATTENTION_QUERIES,
    ATTENTION_KEYS,
    ATTENTION_HEAD_SIZE,
    ATTENTION_BATCH,
    ATTENTION_HEADS,
    ATTENTION_KV_HEADS,
    ATTENTION_MASK,
    ATTENTION_LEADING, /* of Q, K and V */
    ATTENTION_LEADING_O,
    ATTENTION_MARGIN,
    ATTENTION_SECONDS,
    ATTENTION_ARGUMENTS
};

#define ATTENTION_OUTPUT_SCALE 0.375F

/* The numbers after each KERNEL of `time ROUNDS SECONDS`. For attention they are its shape. */
enum time_argument { TIME_M, TIME_N, TIME_K, TIME_BATCH, TIME_ARGUMENTS };
enum { TIME_ATTENTION_ARGUMENTS = ATTENTION_MASK + 1 };
