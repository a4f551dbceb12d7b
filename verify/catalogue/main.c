/* tcemu-catalogue: runs the kernels of the library. It is an ordinary CUDA program, and cannot tell whether a
 * GPU or the emulator is behind it. */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "verify/catalogue/program.h"

static void list_kernels(void)
{
    puts(CATALOGUE_HEADING);
    const tck_variant *kernel;
    for (size_t i = 0; (kernel = tck_get_variant(i)) != NULL; i++) {
        printf("%s %s %s %s %s %dx%dx%d %d %dx%d sm_%da", kernel->name, kernel->operation,
               tck_type_name(kernel->a_type), tck_type_name(kernel->b_type), tck_type_name(kernel->d_type),
               kernel->tile_m, kernel->tile_n, kernel->tile_k, kernel->stages, kernel->cluster_m,
               kernel->cluster_n, kernel->compute_capability);
        if (kernel->a_layout == TCK_COLUMN_MAJOR)
            printf(" a=columns");
        if (kernel->b_layout == TCK_ROW_MAJOR)
            printf(" b=rows");
        if (kernel->promotion_k)
            printf(" promotion=%d", kernel->promotion_k);
        if (kernel->split_k)
            printf(" split=%d", kernel->split_k);
        if (kernel->accumulation == TCK_ACCUMULATE_F16)
            printf(" sums=f16");
        if (kernel->scale_type)
            printf(" scales=%s", tck_type_name(kernel->scale_type));
        if (kernel->takes_alpha)
            printf(" alpha=any");
        putchar('\n');
    }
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

int main(int argc, char **argv)
{
    const char *request = argc > 1 ? argv[1] : "";
    bool multiplies =
        strcmp(request, "gemm") == 0 || strcmp(request, "swiglu") == 0 || strcmp(request, "swiglu-ab12") == 0;
    bool attends = strcmp(request, "attention") == 0 || strcmp(request, "attention-lse") == 0;
    if (argc == 2 && strcmp(request, "list") == 0)
        list_kernels();
    else if (argc == 2 && strcmp(request, "device") == 0)
        name_device();
    else if (multiplies && argc >= 3 + GEMM_BATCH && argc <= 4 + GEMM_ARGUMENTS)
        multiply(request, argv + 2);
    else if (attends && argc == 4 + ATTENTION_ARGUMENTS)
        attend(request, argv + 2);
    else if (argc >= 4 && strcmp(request, "time") == 0)
        time_kernels(argv + 2);
    else
        quit(
            BAD_USAGE,
            "usage: tcemu-catalogue list | device\n"
            "       tcemu-catalogue gemm|swiglu|swiglu-ab12 KERNEL M N K LDA LDB LDD MARGIN SECONDS\n"
            "                       [BATCH [ALPHA]]\n"
            "       tcemu-catalogue attention|attention-lse KERNEL QUERIES KEYS SIZE BATCH HEADS KV_HEADS MASK\n"
            "                       LD LDO MARGIN SECONDS SCALE\n"
            "       tcemu-catalogue time ROUNDS SECONDS [KERNEL M N K BATCH [HEADS KV_HEADS MASK]]...\n"
            "`tcemu verify` and `tcemu bench` run this program for you.");
    if (fflush(stdout) != 0)
        quit(BAD_USAGE, "cannot write the output");
    return 0;
}
