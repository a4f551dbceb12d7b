/* Copies and fills, each as the driver's most general one. */
#include "cuda/runtime/copy.h"

#include "cuda/runtime/registry.h"

/* Stands for the stream of a call that takes none, and blocks. */
#define BLOCKING ((cudaStream_t)-1)

static const struct {
    CUmemorytype from, to;
} directions[] = {
    [cudaMemcpyHostToHost] = {CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_HOST},
    [cudaMemcpyHostToDevice] = {CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_DEVICE},
    [cudaMemcpyDeviceToHost] = {CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_HOST},
    [cudaMemcpyDeviceToDevice] = {CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_DEVICE},
    [cudaMemcpyDefault] = {CU_MEMORYTYPE_UNIFIED, CU_MEMORYTYPE_UNIFIED},
};

CUresult convert_copy(const struct cudaMemcpy3DParms *job, CUDA_MEMCPY3D *converted)
{
    REQUIRE(job);
    if (job->srcArray || job->dstArray)
        services->not_modelled("a copy to or from a CUDA array");
    if (job->kind >= ARRAY_SIZE(directions))
        return runtime_error(cudaErrorInvalidMemcpyDirection);
    if (job->extent.height > 1 && job->extent.width > MIN(job->srcPtr.pitch, job->dstPtr.pitch))
        return services->refuse(runtime_error(cudaErrorInvalidPitchValue), "a row is wider than its pitch");
    *converted = (CUDA_MEMCPY3D){
        .srcMemoryType = directions[job->kind].from,
        .srcHost = job->srcPtr.ptr,
        .srcDevice = device_address(job->srcPtr.ptr),
        .srcPitch = job->srcPtr.pitch,
        .srcHeight = job->srcPtr.ysize,
        .srcXInBytes = job->srcPos.x,
        .srcY = job->srcPos.y,
        .srcZ = job->srcPos.z,
        .dstMemoryType = directions[job->kind].to,
        .dstHost = job->dstPtr.ptr,
        .dstDevice = device_address(job->dstPtr.ptr),
        .dstPitch = job->dstPtr.pitch,
        .dstHeight = job->dstPtr.ysize,
        .dstXInBytes = job->dstPos.x,
        .dstY = job->dstPos.y,
        .dstZ = job->dstPos.z,
        .WidthInBytes = job->extent.width,
        .Height = job->extent.height,
        .Depth = job->extent.depth,
    };
    return CUDA_SUCCESS;
}

static CUresult copy_3d(const struct cudaMemcpy3DParms *job, cudaStream_t stream)
{
    CUDA_MEMCPY3D copy;
    TRY(convert_copy(job, &copy));
    return stream == BLOCKING ? cuMemcpy3D(&copy) : cuMemcpy3DAsync(&copy, stream);
}

static CUresult copy_2d(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                        size_t height, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    const struct cudaMemcpy3DParms job = {.dstPtr = {.ptr = to, .pitch = to_pitch},
                                          .srcPtr = {.ptr = (void *)from, .pitch = from_pitch},
                                          .extent = {width, height, 1},
                                          .kind = kind};
    return copy_3d(&job, stream);
}

static CUresult copy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind, cudaStream_t stream)
{
    const struct cudaMemcpy3DParms job = linear_copy(to, from, size, kind);
    return copy_3d(&job, stream);
}

static CUresult locate_in_symbol(const void *symbol, size_t size, size_t offset, void **pointer)
{
    CUdeviceptr address;
    size_t symbol_size;
    TRY(registry_variable(symbol, &address, &symbol_size));
    *pointer = (void *)(address + offset);
    if (offset <= symbol_size && size <= symbol_size - offset)
        return CUDA_SUCCESS;
    return services->refuse(CUDA_ERROR_INVALID_VALUE, "%zu bytes at offset %zu do not fit a variable of %zu",
                            size, offset, symbol_size);
}

static CUresult copy_to_symbol(const void *symbol, const void *from, size_t size, size_t offset,
                               enum cudaMemcpyKind kind, cudaStream_t stream)
{
    void *to;
    TRY(locate_in_symbol(symbol, size, offset, &to));
    if (kind == cudaMemcpyHostToHost || kind == cudaMemcpyDeviceToHost)
        return runtime_error(cudaErrorInvalidMemcpyDirection);
    return copy(to, from, size, kind, stream);
}

static CUresult copy_from_symbol(void *to, const void *symbol, size_t size, size_t offset,
                                 enum cudaMemcpyKind kind, cudaStream_t stream)
{
    void *from;
    TRY(locate_in_symbol(symbol, size, offset, &from));
    if (kind == cudaMemcpyHostToHost || kind == cudaMemcpyHostToDevice)
        return runtime_error(cudaErrorInvalidMemcpyDirection);
    return copy(to, from, size, kind, stream);
}

static CUresult fill_2d(void *to, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream)
{
    return cuMemsetD2D8Async(device_address(to), pitch, (unsigned char)value, width, height,
                             stream == BLOCKING ? NULL : stream);
}

static CUresult fill_3d(struct cudaPitchedPtr to, int value, struct cudaExtent extent, cudaStream_t stream)
{
    for (size_t z = 0; z < extent.depth; z++)
        TRY(fill_2d((char *)to.ptr + z * to.ysize * to.pitch, to.pitch, value, extent.width, extent.height,
                    stream));
    return CUDA_SUCCESS;
}

/* Defines an API function that blocks, and its twin that takes a stream. */
#define TRANSFER(name, action, ...)                           \
    cudaError_t name(__VA_ARGS__)                             \
    {                                                         \
        cudaStream_t stream = BLOCKING;                       \
        return RUNTIME_CALL(action);                          \
    }                                                         \
    cudaError_t name##Async(__VA_ARGS__, cudaStream_t stream) \
    {                                                         \
        return RUNTIME_CALL(action);                          \
    }

TRANSFER(cudaMemcpy, copy(to, from, size, kind, stream), void *to, const void *from, size_t size,
         enum cudaMemcpyKind kind)
TRANSFER(cudaMemcpy2D, copy_2d(to, to_pitch, from, from_pitch, width, height, kind, stream), void *to,
         size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height,
         enum cudaMemcpyKind kind)
TRANSFER(cudaMemcpyPeer,
         to_device | from_device ? CUDA_ERROR_INVALID_DEVICE
                                 : copy(to, from, size, cudaMemcpyDeviceToDevice, stream),
         void *to, int to_device, const void *from, int from_device, size_t size)
TRANSFER(cudaMemcpy3D, copy_3d(job, stream), const struct cudaMemcpy3DParms *job)
TRANSFER(cudaMemcpyToSymbol, copy_to_symbol(symbol, from, size, offset, kind, stream), const void *symbol,
         const void *from, size_t size, size_t offset, enum cudaMemcpyKind kind)
TRANSFER(cudaMemcpyFromSymbol, copy_from_symbol(to, symbol, size, offset, kind, stream), void *to,
         const void *symbol, size_t size, size_t offset, enum cudaMemcpyKind kind)
TRANSFER(cudaMemset, fill_2d(to, size, value, size, 1, stream), void *to, int value, size_t size)
TRANSFER(cudaMemset2D, fill_2d(to, pitch, value, width, height, stream), void *to, size_t pitch, int value,
         size_t width, size_t height)
TRANSFER(cudaMemset3D, fill_3d(to, value, extent, stream), struct cudaPitchedPtr to, int value,
         struct cudaExtent extent)
