/* One run of one kernel, from standard input to standard output. */
#include <string.h>

#include "verify/catalogue/program.h"

void multiply(const char *request, char **words)
{
    const tck_variant *kernel = find_kernel(*words++);
    int64_t given[GEMM_ARGUMENTS] = {[GEMM_BATCH] = 1};
    for (size_t i = 0; i < GEMM_ARGUMENTS && (i < GEMM_BATCH || words[i]); i++)
        given[i] = read_size(words[i]);
    tck_gemm_problem problem = describe_problem(kernel, given);
    size_t margin_bytes = bytes_of(given[GEMM_MARGIN] * problem.d.leading, kernel->d_type);
    size_t d_bytes = bytes_of(problem.batch * problem.d_stride, kernel->d_type) + 2 * margin_bytes;

    FILE *output = take_standard_output();
    char *a = upload(bytes_of(problem.batch * problem.a_stride, kernel->a_type), stdin);
    char *b = upload(bytes_of(problem.batch * problem.b_stride, kernel->b_type), stdin);
    char *d = upload(d_bytes, stdin), *unreported = NULL;
    problem.a.data = a;
    problem.b.data = b;
    problem.d.data = d + margin_bytes;
    tck_output c = problem.d;
    if (strcmp(request, "swiglu") == 0)
        problem.d.data = NULL;
    else if (strcmp(request, "swiglu-ab12") == 0)
        c.data = unreported = allocate_on_device(d_bytes);

    set_deadline(given[GEMM_SECONDS]);
    launch(&problem, strcmp(request, "gemm") == 0 ? NULL : &c);
    check(cudaDeviceSynchronize(), "the kernel failed");
    set_deadline(0);

    download(d, d_bytes, output);
    char *buffers[] = {a, b, d, unreported};
    for (size_t i = 0; i < sizeof buffers / sizeof buffers[0]; i++)
        check(cudaFree(buffers[i]), "cudaFree");
}
