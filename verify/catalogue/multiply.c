/* One run of one kernel, from standard input to standard output. */
#include <string.h>

#include "verify/catalogue/program.h"

static char *upload_scales(tck_scales *scales, int64_t batch)
{
    char *data = scales->type ? upload((size_t)(batch * scales->stride), stdin) : NULL;
    scales->data = data;
    return data;
}

void multiply(const char *request, char **words)
{
    const tck_variant *kernel = find_kernel(*words++);
    int64_t given[GEMM_ARGUMENTS] = {[GEMM_BATCH] = 1};
    for (size_t i = 0; i < GEMM_ARGUMENTS && (i < GEMM_BATCH || *words); i++)
        given[i] = read_size(*words++);
    tck_gemm_problem problem = describe_problem(kernel, given);
    problem.alpha = *words ? read_factor(*words) : 1;
    size_t margin_bytes = bytes_of(given[GEMM_MARGIN] * problem.d.leading, kernel->d_type);
    size_t d_bytes = bytes_of(problem.batch * problem.d_stride, kernel->d_type) + 2 * margin_bytes;

    FILE *output = take_standard_output();
    char *a = upload(bytes_of(problem.batch * problem.a_stride, kernel->a_type), stdin);
    char *a_scales = upload_scales(&problem.a_scales, problem.batch);
    char *b = upload(bytes_of(problem.batch * problem.b_stride, kernel->b_type), stdin);
    char *b_scales = upload_scales(&problem.b_scales, problem.batch);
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
    FREE_ON_DEVICE(a, a_scales, b, b_scales, d, unreported);
}
