/* D = A B with the kernel library, on a GPU or under `tcemu run`. */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <tcemu_kernels.h>

enum { M = 4, N = 8, K = 16 };

struct matrices {
    int8_t a[M * K], b[N * K];
    int32_t d[M * N];
};

int main(void)
{
    struct matrices *all;
    if (cudaMallocManaged((void **)&all, sizeof *all, cudaMemAttachGlobal) != cudaSuccess) {
        fputs("there is no GPU; try `tcemu run`\n", stderr);
        return 1;
    }
    for (int i = 0; i < M * K; i++)
        all->a[i] = 2;
    for (int i = 0; i < N * K; i++)
        all->b[i] = 3;

    const tck_gemm_problem problem = {
        .size = sizeof problem,
        .m = M,
        .n = N,
        .k = K,
        .a = {all->a, TCK_S8, TCK_ROW_MAJOR, K},
        .b = {all->b, TCK_S8, TCK_COLUMN_MAJOR, K},
        .d = {all->d, TCK_S32, TCK_ROW_MAJOR, N},
    };
    tck_error error;
    if (tck_gemm(&problem, NULL, &error) != TCK_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    if (cudaDeviceSynchronize() != cudaSuccess)
        return 1;
    printf("D[0][0] = %d\n", (int)all->d[0]);
    return cudaFree(all) != cudaSuccess;
}
