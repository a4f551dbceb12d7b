/* tcemu-catalogue: runs one kernel of the library. It is an ordinary CUDA program, and cannot tell whether a
 * GPU or the emulator is behind it. */
#include <cuda_runtime_api.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernels/tcemu_kernels.h"
#include "verify/tiles/protocol.h"

enum { KERNEL_FAILED = 1, BAD_USAGE = 2, NO_GPU = 77 };

__attribute__((format(printf, 2, 3))) static _Noreturn void quit(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(status);
}

static void check(cudaError_t result, const char *call)
{
    if (result != cudaSuccess)
        quit(KERNEL_FAILED, "%s: %s", call, cudaGetErrorString(result));
}

static void list_kernels(void)
{
    puts(CATALOGUE_HEADING);
    const tck_variant *kernel;
    for (size_t i = 0; (kernel = tck_get_variant(i)) != NULL; i++)
        printf("%s %s %s %s %s %dx%dx%d %d %dx%d sm_%da\n", kernel->name, kernel->operation,
               tck_type_name(kernel->a_type), tck_type_name(kernel->b_type), tck_type_name(kernel->d_type),
               kernel->tile_m, kernel->tile_n, kernel->tile_k, kernel->stages, kernel->cluster_m,
               kernel->cluster_n, kernel->compute_capability);
}

static void name_device(void)
{
    int count = 0;
    cudaError_t result = cudaGetDeviceCount(&count);
    if (result == cudaErrorInsufficientDriver)
        quit(NO_GPU, "no NVIDIA driver for CUDA %d is installed", CUDART_VERSION / 1000);
    if (result != cudaSuccess || count == 0)
        quit(NO_GPU, "%s", cudaGetErrorString(result == cudaSuccess ? cudaErrorNoDevice : result));

    struct cudaDeviceProp device;
    check(cudaGetDeviceProperties(&device, 0), "cudaGetDeviceProperties");
    const tck_variant *kernel;
    for (size_t i = 0; (kernel = tck_get_variant(i)) != NULL; i++)
        if (kernel->compute_capability == device.major * 10 + device.minor)
            break;
    if (!kernel)
        quit(NO_GPU, "no kernel runs on the %s, which is sm_%d%d", device.name, device.major, device.minor);
    printf("%s\nsm_%da\n", device.name, kernel->compute_capability);
}

static const tck_variant *find_kernel(const char *name)
{
    const tck_variant *kernel;
    for (size_t i = 0; (kernel = tck_get_variant(i)) != NULL; i++)
        if (strcmp(kernel->name, name) == 0)
            return kernel;
    quit(BAD_USAGE, "there is no kernel `%s`", name);
}

static size_t matrix_bytes(int64_t rows, int64_t leading, tck_type type)
{
    return (size_t)(rows * leading) * (size_t)(tck_type_bits(type) / 8);
}

static void *allocate(size_t bytes)
{
    void *memory = malloc(bytes ? bytes : 1);
    if (!memory)
        quit(BAD_USAGE, "the host is out of memory");
    return memory;
}

static char *upload(size_t bytes, FILE *from)
{
    void *host = allocate(bytes), *device = NULL;
    if (fread(host, 1, bytes, from) != bytes)
        quit(BAD_USAGE, "the input ends early");
    check(cudaMalloc(&device, bytes), "cudaMalloc");
    check(cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice), "cudaMemcpy");
    free(host);
    return device;
}

static void download(const void *device, size_t bytes, FILE *to)
{
    void *host = allocate(bytes);
    check(cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost), "cudaMemcpy");
    if (fwrite(host, 1, bytes, to) != bytes || fclose(to) != 0)
        quit(BAD_USAGE, "cannot write the output");
    free(host);
}

/* Keeps standard output for the result, and sends a kernel's printf to standard error. */
static FILE *take_standard_output(void)
{
    FILE *output = fdopen(dup(STDOUT_FILENO), "wb");
    if (!output || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        quit(BAD_USAGE, "cannot write the output");
    return output;
}

static void give_up_waiting(int signal_number)
{
    (void)signal_number;
    static const char message[] = "the kernel did not finish in time\n";
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(KERNEL_FAILED);
}

static void run_gemm(const tck_variant *kernel, char **words)
{
    int64_t given[GEMM_ARGUMENTS];
    for (size_t i = 0; i < GEMM_ARGUMENTS; i++) {
        char *end;
        given[i] = strtoll(words[i], &end, 10);
        if (end == words[i] || *end || given[i] < 0 || given[i] > INT32_MAX / 4)
            quit(BAD_USAGE, "`%s` is not a size", words[i]);
    }
    const int64_t m = given[GEMM_M], n = given[GEMM_N], leading_d = given[GEMM_LEADING_D];
    size_t margin_bytes = matrix_bytes(given[GEMM_MARGIN], leading_d, kernel->d_type);
    size_t d_bytes = matrix_bytes(m, leading_d, kernel->d_type) + 2 * margin_bytes;

    FILE *output = take_standard_output();
    char *a = upload(matrix_bytes(m, given[GEMM_LEADING_A], kernel->a_type), stdin);
    char *b = upload(matrix_bytes(n, given[GEMM_LEADING_B], kernel->b_type), stdin);
    char *d = upload(d_bytes, stdin);
    const tck_gemm_problem problem = {
        .size = sizeof problem,
        .m = m,
        .n = n,
        .k = given[GEMM_K],
        .a = {a, kernel->a_type, TCK_ROW_MAJOR, given[GEMM_LEADING_A]},
        .b = {b, kernel->b_type, TCK_COLUMN_MAJOR, given[GEMM_LEADING_B]},
        .d = {d + margin_bytes, kernel->d_type, TCK_ROW_MAJOR, leading_d},
        .variant = kernel->name,
    };

    signal(SIGALRM, give_up_waiting);
    alarm((unsigned)given[GEMM_SECONDS]);
    tck_error error;
    if (tck_gemm(&problem, NULL, &error) != TCK_OK)
        quit(KERNEL_FAILED, "tck_gemm: %s", error.message);
    check(cudaDeviceSynchronize(), "the kernel failed");
    alarm(0);

    download(d, d_bytes, output);
    check(cudaFree(a), "cudaFree");
    check(cudaFree(b), "cudaFree");
    check(cudaFree(d), "cudaFree");
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "list") == 0)
        list_kernels();
    else if (argc == 2 && strcmp(argv[1], "device") == 0)
        name_device();
    else if (argc == 3 + GEMM_ARGUMENTS && strcmp(argv[1], "gemm") == 0)
        run_gemm(find_kernel(argv[2]), argv + 3);
    else
        quit(BAD_USAGE,
             "usage: tcemu-catalogue list | device | gemm KERNEL M N K LDA LDB LDD MARGIN SECONDS\n"
             "`tcemu verify` runs this program for you.");
    return 0;
}
