/* cuBLASLt for 8-bit and 4-bit floats, and cuBLAS for the rest. */
#include "verify/catalogue/baseline.h"

#ifdef HAVE_CUBLAS

#include <cublasLt.h>
#include <stdlib.h>

#include "base/bits.h"

/* cublas_api.h has cuBLAS's functions under their own names, which dlsym needs. */
// clang-format off
#define FUNCTIONS(X)                    \
    X(cublasCreate_v2)                  \
    X(cublasSetWorkspace_v2)            \
    X(cublasGetStatusString)            \
    X(cublasGemmEx)                     \
    X(cublasGemmStridedBatchedEx)       \
    X(cublasLtCreate)                   \
    X(cublasLtMatmul)                   \
    X(cublasLtMatmulAlgoGetHeuristic)   \
    X(cublasLtMatmulDescCreate)         \
    X(cublasLtMatmulDescSetAttribute)   \
    X(cublasLtMatmulDescDestroy)        \
    X(cublasLtMatrixLayoutCreate)       \
    X(cublasLtMatrixLayoutSetAttribute) \
    X(cublasLtMatrixLayoutDestroy)      \
    X(cublasLtMatmulPreferenceCreate)   \
    X(cublasLtMatmulPreferenceSetAttribute)
// clang-format on

/* What cuBLAS's manual recommends for Hopper. */
static const size_t workspace_bytes = (size_t)32 << 20;

static struct {
    FUNCTIONS(DECLARE_FUNCTION)
    cublasHandle_t handle;
    cublasLtHandle_t lt_handle;
    cublasLtMatmulPreference_t preference;
    void *workspace;
} blas;

static const float one = 1, zero = 0;
static const int32_t integer_one = 1, integer_zero = 0;

static const struct type {
    cudaDataType data;
    cublasComputeType_t compute; /* with such inputs */
    bool needs_lt;
} types[] = {
    [TCK_F32] = {CUDA_R_32F, CUBLAS_COMPUTE_32F, false},
    [TCK_BF16] = {CUDA_R_16BF, CUBLAS_COMPUTE_32F, false},
    [TCK_F16] = {CUDA_R_16F, CUBLAS_COMPUTE_32F, false},
    [TCK_TF32] = {CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32, false},
    [TCK_E4M3] = {CUDA_R_8F_E4M3, CUBLAS_COMPUTE_32F, true},
    [TCK_E5M2] = {CUDA_R_8F_E5M2, CUBLAS_COMPUTE_32F, true},
    [TCK_S8] = {CUDA_R_8I, CUBLAS_COMPUTE_32I, false},
    [TCK_S32] = {CUDA_R_32I, CUBLAS_COMPUTE_32I, false},
#if CUDART_VERSION >= 12080
    [TCK_E2M1] = {CUDA_R_4F_E2M1, CUBLAS_COMPUTE_32F, true},
#endif
};

/* cuBLAS writes columns, so it is asked for D^T = B^T A^T: its first operand is B. */
struct vendor_gemm {
    struct baseline baseline;
    tck_gemm_problem problem;
    cublasOperation_t b_operation, a_operation;
    cublasLtMatmulDesc_t matmul; /* NULL for cuBLAS */
    cublasLtMatrixLayout_t a, b, d;
    cublasLtMatmulHeuristicResult_t choice;
};

static void require(cublasStatus_t status)
{
    if (status != CUBLAS_STATUS_SUCCESS)
        quit(KERNEL_FAILED, "cuBLAS failed: %s", blas.cublasGetStatusString(status));
}

static const char *start_library(void)
{
    cublasStatus_t status = blas.cublasCreate_v2(&blas.handle);
    if (status != CUBLAS_STATUS_SUCCESS)
        return blas.cublasGetStatusString(status);
    blas.workspace = allocate_on_device(workspace_bytes);
    require(blas.cublasSetWorkspace_v2(blas.handle, blas.workspace, workspace_bytes));
    require(blas.cublasLtCreate(&blas.lt_handle));
    require(blas.cublasLtMatmulPreferenceCreate(&blas.preference));
    require(blas.cublasLtMatmulPreferenceSetAttribute(
        blas.preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &workspace_bytes, sizeof workspace_bytes));
    return NULL;
}

/* libcublas brings libcublasLt with it. */
#define FUNCTION_ROW(name) {#name, &blas.name},
static const struct vendor_function functions[] = {FUNCTIONS(FUNCTION_ROW){0}};
static struct vendor_library library = {SONAME("libcublas", CUBLAS_VER_MAJOR), functions,
                                        .start = start_library};

/* `lines` are the rows or columns that lie `leading` apart, each `length` long. */
static cublasLtMatrixLayout_t describe(tck_type type, int64_t length, int64_t lines, int64_t leading,
                                       int32_t batch, int64_t stride)
{
    cublasLtMatrixLayout_t layout = NULL;
    require(blas.cublasLtMatrixLayoutCreate(&layout, types[type].data, (uint64_t)length, (uint64_t)lines,
                                            leading));
    if (batch > 1) {
        require(blas.cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &batch,
                                                      sizeof batch));
        require(blas.cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
                                                      &stride, sizeof stride));
    }
    return layout;
}

#define SET(attribute, value)                                                                             \
    require(blas.cublasLtMatmulDescSetAttribute(gemm->matmul, CUBLASLT_MATMUL_DESC_##attribute, &(value), \
                                                sizeof(value)))

/* Only toolkits that build the Blackwell kernels have block scales. */
static void describe_scales(const struct vendor_gemm *gemm)
{
#if CUDART_VERSION >= 12080
    const tck_gemm_problem *p = &gemm->problem;
    const int32_t mode = p->a_scales.type == TCK_UE8M0 ? CUBLASLT_MATMUL_MATRIX_SCALE_VEC32_UE8M0
                                                       : CUBLASLT_MATMUL_MATRIX_SCALE_VEC16_UE4M3;
    SET(A_SCALE_MODE, mode);
    SET(B_SCALE_MODE, mode);
    SET(A_SCALE_POINTER, p->b_scales.data);
    SET(B_SCALE_POINTER, p->a_scales.data);
#else
    (void)gemm;
#endif
}

/* Takes the heuristic's first choice. Hopper has fp8 kernels only for operands with K adjacent. */
static cublasStatus_t plan_with_lt(struct vendor_gemm *gemm)
{
    const tck_gemm_problem *p = &gemm->problem;
    if (p->a.layout != TCK_ROW_MAJOR || p->b.layout != TCK_COLUMN_MAJOR)
        return CUBLAS_STATUS_NOT_SUPPORTED;
    const int8_t fast = (int8_t)(p->accumulation == TCK_ACCUMULATE_FAST);
    require(blas.cublasLtMatmulDescCreate(&gemm->matmul, types[p->a.type].compute, CUDA_R_32F));
    SET(TRANSA, gemm->b_operation);
    SET(FAST_ACCUM, fast);
    if (p->a_scales.type)
        describe_scales(gemm);
    gemm->a = describe(p->a.type, p->k, p->m, p->a.leading, (int32_t)p->batch, p->a_stride);
    gemm->b = describe(p->b.type, p->k, p->n, p->b.leading, (int32_t)p->batch, p->b_stride);
    gemm->d = describe(p->d.type, p->n, p->m, p->d.leading, (int32_t)p->batch, p->d_stride);
    int choices = 0;
    cublasStatus_t status =
        blas.cublasLtMatmulAlgoGetHeuristic(blas.lt_handle, gemm->matmul, gemm->b, gemm->a, gemm->d, gemm->d,
                                            blas.preference, 1, &gemm->choice, &choices);
    return status == CUBLAS_STATUS_SUCCESS && choices == 0 ? CUBLAS_STATUS_NOT_SUPPORTED : status;
}

static cublasStatus_t start(const struct vendor_gemm *gemm)
{
    const tck_gemm_problem *p = &gemm->problem;
    const struct type input = types[p->a.type];
    const bool integers = input.compute == CUBLAS_COMPUTE_32I;
    const void *alpha = integers ? (const void *)&integer_one : &one,
               *beta = integers ? (const void *)&integer_zero : &zero;
    if (gemm->matmul)
        return blas.cublasLtMatmul(blas.lt_handle, gemm->matmul, alpha, p->b.data, gemm->b, p->a.data,
                                   gemm->a, beta, p->d.data, gemm->d, p->d.data, gemm->d, &gemm->choice.algo,
                                   blas.workspace, workspace_bytes, NULL);
    if (p->batch == 1)
        return blas.cublasGemmEx(blas.handle, gemm->b_operation, gemm->a_operation, (int)p->n, (int)p->m,
                                 (int)p->k, alpha, p->b.data, input.data, (int)p->b.leading, p->a.data,
                                 input.data, (int)p->a.leading, beta, p->d.data, types[p->d.type].data,
                                 (int)p->d.leading, input.compute, CUBLAS_GEMM_DEFAULT);
    return blas.cublasGemmStridedBatchedEx(
        blas.handle, gemm->b_operation, gemm->a_operation, (int)p->n, (int)p->m, (int)p->k, alpha, p->b.data,
        input.data, (int)p->b.leading, p->b_stride, p->a.data, input.data, (int)p->a.leading, p->a_stride,
        beta, p->d.data, types[p->d.type].data, (int)p->d.leading, p->d_stride, (int)p->batch, input.compute,
        CUBLAS_GEMM_DEFAULT);
}

static void run_gemm(const struct baseline *baseline)
{
    require(start((const struct vendor_gemm *)baseline));
}

static void free_gemm(struct baseline *baseline)
{
    struct vendor_gemm *gemm = (struct vendor_gemm *)baseline;
    if (gemm->matmul) {
        blas.cublasLtMatrixLayoutDestroy(gemm->a);
        blas.cublasLtMatrixLayoutDestroy(gemm->b);
        blas.cublasLtMatrixLayoutDestroy(gemm->d);
        blas.cublasLtMatmulDescDestroy(gemm->matmul);
    }
    free(gemm);
}

static bool has_type(tck_type type)
{
    return (size_t)type < ARRAY_SIZE(types) && types[type].compute;
}

struct baseline *cublas_prepare(const tck_gemm_problem *problem)
{
    if (!has_type(problem->a.type) || !has_type(problem->d.type))
        return no_baseline(problem->variant, "cuBLAS lacks its types");
    if (!vendor_library_is_ready(&library))
        return NULL;

    struct vendor_gemm *gemm = allocate_on_host(sizeof *gemm);
    *gemm =
        (struct vendor_gemm){{types[problem->a.type].needs_lt ? "cuBLASLt" : "cuBLAS", run_gemm, free_gemm},
                             .problem = *problem,
                             .b_operation = problem->b.layout == TCK_ROW_MAJOR ? CUBLAS_OP_N : CUBLAS_OP_T,
                             .a_operation = problem->a.layout == TCK_ROW_MAJOR ? CUBLAS_OP_N : CUBLAS_OP_T};
    cublasStatus_t status = types[problem->a.type].needs_lt ? plan_with_lt(gemm) : CUBLAS_STATUS_SUCCESS;
    if (status == CUBLAS_STATUS_SUCCESS)
        status = start(gemm);
    if (status == CUBLAS_STATUS_SUCCESS)
        return &gemm->baseline;
    free_gemm(&gemm->baseline);
    return no_baseline(problem->variant, "%s, at %lldx%lldx%lld", blas.cublasGetStatusString(status),
                       (long long)problem->m, (long long)problem->n, (long long)problem->k);
}

#else

struct baseline *cublas_prepare(const tck_gemm_problem *problem)
{
    return no_baseline(problem->variant, "tcemu was built without cuBLAS's headers");
}

#endif
