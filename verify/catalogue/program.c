#include "verify/catalogue/program.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bits.h"

_Noreturn void quit(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(status);
}

void check(cudaError_t result, const char *call)
{
    if (result != cudaSuccess)
        quit(KERNEL_FAILED, "%s: %s", call, cudaGetErrorString(result));
}

static void give_up_waiting(int signal_number)
{
    (void)signal_number;
    static const char message[] = "the kernel did not finish in time\n";
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(KERNEL_FAILED);
}

void set_deadline(int64_t seconds)
{
    signal(SIGALRM, give_up_waiting);
    alarm((unsigned)seconds);
}

int64_t read_size(const char *word)
{
    if (!word)
        quit(BAD_USAGE, "a size is missing");
    char *end;
    int64_t size = strtoll(word, &end, 10);
    if (end == word || *end || size < 0 || size > INT32_MAX / 4)
        quit(BAD_USAGE, "`%s` is not a size", word);
    return size;
}

float read_factor(const char *word)
{
    char *end;
    float factor = strtof(word, &end);
    if (end == word || *end)
        quit(BAD_USAGE, "`%s` is not a number", word);
    return factor;
}

const tck_variant *find_kernel(const char *name)
{
    const tck_variant *kernel;
    for (size_t i = 0; (kernel = tck_get_variant(i)) != NULL; i++)
        if (strcmp(kernel->name, name) == 0)
            return kernel;
    quit(BAD_USAGE, "there is no kernel `%s`", name);
}

void *allocate_on_host(size_t bytes)
{
    void *memory = malloc(bytes ? bytes : 1);
    if (!memory)
        quit(BAD_USAGE, "the host is out of memory");
    return memory;
}

char *allocate_on_device(size_t bytes)
{
    void *memory = NULL;
    check(cudaMalloc(&memory, bytes), "cudaMalloc");
    return memory;
}

void free_on_device(char *const *buffers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        check(cudaFree(buffers[i]), "cudaFree");
}

/* Operands pass through this, so that the host never holds a second copy of one. */
static char staging[1 << 20];

char *upload(size_t bytes, FILE *from)
{
    char *device = allocate_on_device(bytes);
    for (size_t done = 0; done < bytes; done += sizeof staging) {
        const size_t part = MIN(bytes - done, sizeof staging);
        if (fread(staging, 1, part, from) != part)
            quit(BAD_USAGE, "the input ends early");
        check(cudaMemcpy(device + done, staging, part, cudaMemcpyHostToDevice), "cudaMemcpy");
    }
    return device;
}

void download(const char *device, size_t bytes, FILE *to)
{
    for (size_t done = 0; done < bytes; done += sizeof staging) {
        const size_t part = MIN(bytes - done, sizeof staging);
        check(cudaMemcpy(staging, device + done, part, cudaMemcpyDeviceToHost), "cudaMemcpy");
        if (fwrite(staging, 1, part, to) != part)
            quit(BAD_USAGE, "cannot write the output");
    }
    if (fclose(to) != 0)
        quit(BAD_USAGE, "cannot write the output");
}

FILE *take_standard_output(void)
{
    FILE *output = fdopen(dup(STDOUT_FILENO), "wb");
    if (!output || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        quit(BAD_USAGE, "cannot write the output");
    return output;
}

size_t bytes_of(int64_t elements, tck_type type)
{
    return (size_t)elements * (size_t)tck_type_bits(type) / 8;
}

tck_gemm_problem describe_problem(const tck_variant *kernel, const int64_t given[GEMM_ARGUMENTS])
{
    const int64_t m = given[GEMM_M], n = given[GEMM_N], k = given[GEMM_K];
    return (tck_gemm_problem){
        .size = sizeof(tck_gemm_problem),
        .m = m,
        .n = n,
        .k = k,
        .a = {NULL, kernel->a_type, kernel->a_layout, given[GEMM_LEADING_A]},
        .b = {NULL, kernel->b_type, kernel->b_layout, given[GEMM_LEADING_B]},
        .d = {NULL, kernel->d_type, TCK_ROW_MAJOR, given[GEMM_LEADING_D]},
        .variant = kernel->name,
        .batch = given[GEMM_BATCH],
        .a_stride = (kernel->a_layout == TCK_ROW_MAJOR ? m : k) * given[GEMM_LEADING_A],
        .b_stride = (kernel->b_layout == TCK_ROW_MAJOR ? k : n) * given[GEMM_LEADING_B],
        .d_stride = m * given[GEMM_LEADING_D],
        .accumulation = kernel->accumulation,
        .a_scales = {NULL, kernel->scale_type, (int64_t)tck_scales_bytes(kernel->scale_type, m, k)},
        .b_scales = {NULL, kernel->scale_type, (int64_t)tck_scales_bytes(kernel->scale_type, n, k)},
    };
}

void launch(const tck_gemm_problem *problem, const tck_output *c)
{
    tck_error error;
    if (!c) {
        if (tck_gemm(problem, NULL, &error) != TCK_OK)
            quit(KERNEL_FAILED, "tck_gemm: %s", error.message);
        return;
    }
    const tck_swiglu_problem swiglu = {
        .size = sizeof swiglu,
        .m = problem->m,
        .n = problem->n,
        .k = problem->k,
        .alpha = problem->alpha,
        .accumulation = problem->accumulation,
        .a = problem->a,
        .b = problem->b,
        .c = *c,
        .ab12 = problem->d,
        .variant = problem->variant,
        .batch = problem->batch,
        .a_stride = problem->a_stride,
        .b_stride = problem->b_stride,
        .c_stride = problem->m * c->leading,
        .ab12_stride = problem->d_stride,
        .a_scales = problem->a_scales,
        .b_scales = problem->b_scales,
    };
    if (tck_swiglu(&swiglu, NULL, &error) != TCK_OK)
        quit(KERNEL_FAILED, "tck_swiglu: %s", error.message);
}

tck_attention_problem describe_attention(const tck_variant *kernel, const int64_t given[ATTENTION_ARGUMENTS])
{
    const int64_t heads = given[ATTENTION_HEADS], kv_heads = given[ATTENTION_KV_HEADS];
    const int64_t queries = given[ATTENTION_QUERIES], keys = given[ATTENTION_KEYS];
    const int64_t row = given[ATTENTION_LEADING], o_row = given[ATTENTION_LEADING_O];
    const tck_heads_input k = {NULL, kernel->b_type, kv_heads * keys * row, keys * row, row};
    return (tck_attention_problem){
        .size = sizeof(tck_attention_problem),
        .batch = given[ATTENTION_BATCH],
        .heads = heads,
        .kv_heads = kv_heads,
        .q_length = queries,
        .kv_length = keys,
        .head_size = given[ATTENTION_HEAD_SIZE],
        .q = {NULL, kernel->a_type, heads * queries * row, queries * row, row},
        .k = k,
        .v = k,
        .o = {NULL, kernel->d_type, heads * queries * o_row, queries * o_row, o_row},
        .mask = (tck_mask)given[ATTENTION_MASK],
        .variant = kernel->name,
    };
}

void launch_attention(const tck_attention_problem *problem)
{
    tck_error error;
    if (tck_attention(problem, NULL, &error) != TCK_OK)
        quit(KERNEL_FAILED, "tck_attention: %s", error.message);
}
