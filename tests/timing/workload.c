/* Usage: workload [KERNEL M N K | KERNEL QUERIES KEYS HEADS MASK]...
 *
 * Launches kernels of the library once each. Their inputs are zeros, which keep a GPU's clock steady. */
#include <string.h>

#include "verify/catalogue/program.h"

static char *zeros(int64_t elements, tck_type type)
{
    char *memory = allocate_on_device(bytes_of(elements, type));
    check(cudaMemset(memory, 0, bytes_of(elements, type)), "cudaMemset");
    return memory;
}

static char **launch_product(const tck_variant *kernel, char **words)
{
    const int64_t m = read_size(words[0]), n = read_size(words[1]), k = read_size(words[2]);
    tck_gemm_problem problem = describe_problem(
        kernel, (int64_t[GEMM_ARGUMENTS]){m, n, k, kernel->a_layout == TCK_ROW_MAJOR ? k : m,
                                          kernel->b_layout == TCK_ROW_MAJOR ? n : k, n, [GEMM_BATCH] = 1});
    char *a = zeros(m * k, kernel->a_type), *b = zeros(n * k, kernel->b_type),
         *d = zeros(m * n, kernel->d_type);
    char *a_scales = zeros(problem.a_scales.stride, TCK_U8),
         *b_scales = zeros(problem.b_scales.stride, TCK_U8);
    const bool is_swiglu = strcmp(kernel->operation, "swiglu") == 0;
    problem.alpha = 1;
    problem.a.data = a;
    problem.b.data = b;
    problem.a_scales.data = a_scales;
    problem.b_scales.data = b_scales;
    problem.d.data = is_swiglu ? NULL : d;
    launch(&problem, is_swiglu ? &(tck_output){d, kernel->d_type, TCK_ROW_MAJOR, n / 2} : NULL);
    check(cudaDeviceSynchronize(), kernel->name);
    FREE_ON_DEVICE(a, b, d, a_scales, b_scales);
    return words + 3;
}

static char **launch_heads(const tck_variant *kernel, char **words)
{
    const int64_t heads = read_size(words[2]), size = kernel->tile_k;
    tck_attention_problem problem = describe_attention(
        kernel, (int64_t[ATTENTION_ARGUMENTS]){read_size(words[0]), read_size(words[1]), size, 1, heads,
                                               heads, read_size(words[3]), size, size});
    char *q = zeros(problem.q.batch_stride, problem.q.type),
         *k = zeros(problem.k.batch_stride, problem.k.type);
    char *v = zeros(problem.v.batch_stride, problem.v.type),
         *o = zeros(problem.o.batch_stride, problem.o.type);
    problem.scale = 1;
    problem.q.data = q;
    problem.k.data = k;
    problem.v.data = v;
    problem.o.data = o;
    launch_attention(&problem);
    check(cudaDeviceSynchronize(), kernel->name);
    FREE_ON_DEVICE(q, k, v, o);
    return words + 4;
}

int main(int argc, char **argv)
{
    for (char **words = argv + 1; *words;) {
        const tck_variant *kernel = find_kernel(*words++);
        const bool attends = strcmp(kernel->operation, "attention") == 0;
        if (argv + argc - words < (attends ? 4 : 3))
            quit(BAD_USAGE, "%s lacks a size", kernel->name);
        words = (attends ? launch_heads : launch_product)(kernel, words);
    }
    return 0;
}
