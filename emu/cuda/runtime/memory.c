/* Allocation. Unlike the driver, the runtime answers a request for no bytes with a null pointer. */
#include "cuda/runtime/registry.h"

enum { WIDEST_ELEMENT = 16 };

cudaError_t cudaMalloc(void **pointer, size_t size)
{
    return RUNTIME_CALL(size ? cuMemAlloc((CUdeviceptr *)pointer, size) : GIVE(pointer, NULL));
}

cudaError_t cudaMallocManaged(void **pointer, size_t size, unsigned flags)
{
    return RUNTIME_CALL(size ? cuMemAllocManaged((CUdeviceptr *)pointer, size, flags) : GIVE(pointer, NULL));
}

static CUresult allocate_pitched(void **pointer, size_t *pitch, size_t width, size_t height)
{
    if (width > 0 && height > 0)
        return cuMemAllocPitch((CUdeviceptr *)pointer, pitch, width, height, WIDEST_ELEMENT);
    TRY(GIVE(pitch, 0));
    return GIVE(pointer, NULL);
}

cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height)
{
    return RUNTIME_CALL(allocate_pitched(pointer, pitch, width, height));
}

static CUresult allocate_3d(struct cudaPitchedPtr *out, struct cudaExtent extent)
{
    TRY(GIVE(out, ((struct cudaPitchedPtr){.xsize = extent.width, .ysize = extent.height})));
    return allocate_pitched(&out->ptr, &out->pitch, extent.width, extent.height * extent.depth);
}

cudaError_t cudaMalloc3D(struct cudaPitchedPtr *out, struct cudaExtent extent)
{
    return RUNTIME_CALL(allocate_3d(out, extent));
}

cudaError_t cudaFree(void *pointer)
{
    return RUNTIME_CALL(cuMemFree(device_address(pointer)));
}

cudaError_t cudaMallocHost(void **pointer, size_t size)
{
    return RUNTIME_CALL(cuMemAllocHost(pointer, size));
}

cudaError_t cudaHostAlloc(void **pointer, size_t size, unsigned flags)
{
    return RUNTIME_CALL(cuMemHostAlloc(pointer, size, flags));
}

cudaError_t cudaFreeHost(void *pointer)
{
    return RUNTIME_CALL(cuMemFreeHost(pointer));
}

cudaError_t cudaHostRegister(void *pointer, size_t size, unsigned flags)
{
    return RUNTIME_CALL(cuMemHostRegister(pointer, size, flags));
}

cudaError_t cudaHostUnregister(void *pointer)
{
    return RUNTIME_CALL(cuMemHostUnregister(pointer));
}

cudaError_t cudaHostGetDevicePointer(void **on_device, void *on_host, unsigned flags)
{
    return RUNTIME_CALL(cuMemHostGetDevicePointer((CUdeviceptr *)on_device, on_host, flags));
}

cudaError_t cudaHostGetFlags(unsigned *flags, void *pointer)
{
    return RUNTIME_CALL(cuMemHostGetFlags(flags, pointer));
}

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes)
{
    return RUNTIME_CALL(cuMemGetInfo(free_bytes, total_bytes));
}

#if CUDART_VERSION >= 13000
cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t size, struct cudaMemLocation to, unsigned flags,
                                 cudaStream_t stream)
{
    CUmemLocation location = {.type = (CUmemLocationType)to.type, .id = to.id};
    return RUNTIME_CALL(cuMemPrefetchAsync(device_address(pointer), size, location, flags, stream));
}

cudaError_t cudaMemAdvise(const void *pointer, size_t size, enum cudaMemoryAdvise advice,
                          struct cudaMemLocation about)
{
    CUmemLocation location = {.type = (CUmemLocationType)about.type, .id = about.id};
    return RUNTIME_CALL(cuMemAdvise(device_address(pointer), size, (CUmem_advise)advice, location));
}
#else
cudaError_t cudaMemPrefetchAsync(const void *pointer, size_t size, int device, cudaStream_t stream)
{
    return RUNTIME_CALL(cuMemPrefetchAsync(device_address(pointer), size, device, stream));
}

cudaError_t cudaMemAdvise(const void *pointer, size_t size, enum cudaMemoryAdvise advice, int device)
{
    return RUNTIME_CALL(cuMemAdvise(device_address(pointer), size, (CUmem_advise)advice, device));
}
#endif

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void *pointer, size_t size, unsigned flags)
{
    return RUNTIME_CALL(cuStreamAttachMemAsync(stream, device_address(pointer), size, flags));
}

static CUresult get_pointer_attributes(struct cudaPointerAttributes *out, const void *pointer)
{
    TRY(GIVE(out, (struct cudaPointerAttributes){0}));
    unsigned type, managed;
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                        CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                        CU_POINTER_ATTRIBUTE_HOST_POINTER};
    void *values[] = {&type, &managed, &out->devicePointer, &out->hostPointer};
    TRY(cuPointerGetAttributes(ARRAY_SIZE(attributes), attributes, values, device_address(pointer)));
    out->type = managed ? cudaMemoryTypeManaged : (enum cudaMemoryType)type;
    if (out->type == cudaMemoryTypeUnregistered) {
        out->device = cudaInvalidDeviceId;
        out->hostPointer = (void *)pointer;
    }
    return CUDA_SUCCESS;
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *out, const void *pointer)
{
    return RUNTIME_CALL(get_pointer_attributes(out, pointer));
}

cudaError_t cudaGetSymbolAddress(void **pointer, const void *symbol)
{
    return RUNTIME_CALL(registry_variable(symbol, (CUdeviceptr *)pointer, NULL));
}

cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol)
{
    return RUNTIME_CALL(registry_variable(symbol, NULL, size));
}
