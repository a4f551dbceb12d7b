/* Libraries are the driver's own. */
#include "cuda/runtime/call.h"

#if CUDART_VERSION >= 12080
cudaError_t cudaLibraryLoadData(cudaLibrary_t *library, const void *image, enum cudaJitOption *options,
                                void **values, unsigned option_count, enum cudaLibraryOption *hints,
                                void **hint_values, unsigned hint_count)
{
    return RUNTIME_CALL(cuLibraryLoadData(library, image, (CUjit_option *)options, values, option_count,
                                          (CUlibraryOption *)hints, hint_values, hint_count));
}

cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t *library, const char *path, enum cudaJitOption *options,
                                    void **values, unsigned option_count, enum cudaLibraryOption *hints,
                                    void **hint_values, unsigned hint_count)
{
    return RUNTIME_CALL(cuLibraryLoadFromFile(library, path, (CUjit_option *)options, values, option_count,
                                              (CUlibraryOption *)hints, hint_values, hint_count));
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library)
{
    return RUNTIME_CALL(cuLibraryUnload(library));
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t *kernel, cudaLibrary_t library, const char *name)
{
    return RUNTIME_CALL(cuLibraryGetKernel(kernel, library, name));
}

cudaError_t cudaLibraryGetGlobal(void **pointer, size_t *size, cudaLibrary_t library, const char *name)
{
    return RUNTIME_CALL(cuLibraryGetGlobal((CUdeviceptr *)pointer, size, library, name));
}

cudaError_t cudaLibraryGetManaged(void **pointer, size_t *size, cudaLibrary_t library, const char *name)
{
    return RUNTIME_CALL(cuLibraryGetManaged((CUdeviceptr *)pointer, size, library, name));
}

cudaError_t cudaLibraryGetKernelCount(unsigned *count, cudaLibrary_t library)
{
    return RUNTIME_CALL(cuLibraryGetKernelCount(count, library));
}

cudaError_t cudaLibraryEnumerateKernels(cudaKernel_t *kernels, unsigned count, cudaLibrary_t library)
{
    return RUNTIME_CALL(cuLibraryEnumerateKernels(kernels, count, library));
}

cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, enum cudaFuncAttribute attribute, int value,
                                            int device)
{
    return RUNTIME_CALL(cuKernelSetAttribute((CUfunction_attribute)attribute, value, kernel, device));
}
#endif
