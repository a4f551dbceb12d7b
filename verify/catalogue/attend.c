/* One run of one attention kernel, from standard input to standard output. */
#include <string.h>

#include "verify/catalogue/program.h"

void attend(const char *request, char **words)
{
    const tck_variant *kernel = find_kernel(*words++);
    int64_t given[ATTENTION_ARGUMENTS];
    for (size_t i = 0; i < ATTENTION_ARGUMENTS; i++)
        given[i] = read_size(words[i]);
    tck_attention_problem problem = describe_attention(kernel, given);
    problem.scale = read_factor(words[ATTENTION_ARGUMENTS]);
    problem.output_scale = ATTENTION_OUTPUT_SCALE;

    const bool reports_o = strcmp(request, "attention") == 0;
    const size_t o_row_bytes = bytes_of(problem.o.row_stride, problem.o.type);
    const size_t rows = problem.batch * problem.heads * problem.q_length;
    const size_t row_bytes = reports_o ? o_row_bytes : sizeof(float);
    const size_t margin_bytes = given[ATTENTION_MARGIN] * row_bytes,
                 bytes = rows * row_bytes + 2 * margin_bytes;

    FILE *output = take_standard_output();
    char *q = upload(bytes_of(problem.batch * problem.q.batch_stride, problem.q.type), stdin);
    char *k = upload(bytes_of(problem.batch * problem.k.batch_stride, problem.k.type), stdin);
    char *v = upload(bytes_of(problem.batch * problem.v.batch_stride, problem.v.type), stdin);
    char *reported = upload(bytes, stdin),
         *unreported = reports_o ? NULL : allocate_on_device(rows * o_row_bytes);
    problem.q.data = q;
    problem.k.data = k;
    problem.v.data = v;
    problem.o.data = reports_o ? reported + margin_bytes : unreported;
    problem.log_sum_exp = reports_o ? NULL : (float *)(reported + margin_bytes);

    set_deadline(given[ATTENTION_SECONDS]);
    launch_attention(&problem);
    check(cudaDeviceSynchronize(), "the kernel failed");
    set_deadline(0);

    download(reported, bytes, output);
    FREE_ON_DEVICE(q, k, v, reported, unreported);
}
