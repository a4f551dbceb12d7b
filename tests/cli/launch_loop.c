/* launch_loop PTX COUNT: launches the kernel `k` of a PTX file again and again, as a benchmark does. */
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>

static void check(CUresult result, const char *call)
{
    if (result == CUDA_SUCCESS)
        return;
    printf("%s gave error %d\n", call, (int)result);
    exit(10);
}

#define CHECK(call) check(call, #call)

int main(int argc, char **argv)
{
    if (argc != 3)
        return 10;
    CUcontext context;
    CUmodule module;
    CUfunction kernel;
    CUdeviceptr counter;
    CHECK(cuInit(0));
    CHECK(cuDevicePrimaryCtxRetain(&context, 0));
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuModuleLoad(&module, argv[1]));
    CHECK(cuModuleGetFunction(&kernel, module, "k"));
    CHECK(cuMemAlloc(&counter, sizeof(unsigned)));
    CHECK(cuMemsetD32(counter, 0, 1));
    for (long left = strtol(argv[2], NULL, 10); left > 0; left--)
        CHECK(cuLaunchKernel(kernel, 2, 1, 1, 64, 1, 1, 0, NULL, (void *[]){&counter}, NULL));
    unsigned count;
    CHECK(cuMemcpyDtoH(&count, counter, sizeof count));
    printf("counted %u\n", count);
    return 0;
}
