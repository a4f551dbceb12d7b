/* Copies and fills. Each copy is a case of the three-dimensional one. */
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "api/context.h"
#include "cuda/driver/memory.h"
#include "cuda/driver/stream.h"

struct extent {
    size_t width, height, depth; /* the width is in bytes */
};

/* One side of a copy. */
struct region {
    CUmemorytype type;
    CUdeviceptr address;
    size_t pitch, slice_pitch;
};

static bool host_has_pages(uintptr_t address, size_t size)
{
    size_t offset = address % (size_t)getpagesize();
    return size <= SIZE_MAX - offset && msync((void *)(address - offset), offset + size, MS_ASYNC) == 0;
}

static char *refuse_region(const tcemu_allocation *allocation, CUdeviceptr address, size_t size,
                           const char *role)
{
    if (allocation)
        refuse(CUDA_ERROR_INVALID_VALUE,
               "the %s is %zu bytes at offset %llu of an allocation that has only %" PRIu64, role, size,
               address - allocation->address, allocation->size);
    else if (global_freed_at(&gpu.emulator->global, address))
        refuse(CUDA_ERROR_INVALID_VALUE, "the %s, 0x%llx, was freed", role, address);
    else if (host_has_pages(address, size))
        refuse(CUDA_ERROR_INVALID_VALUE, "the %s is host memory, not device memory", role);
    else
        refuse(CUDA_ERROR_INVALID_VALUE, "the %s, 0x%llx, is not allocated", role, address);
    return NULL;
}

/* Where a region's bytes are, or NULL after a warning. With unified addressing, what a call describes as host
 * memory may be the device's, but not the reverse. */
static char *locate(const struct region *region, struct extent extent, const char *role)
{
    if (region->type == CU_MEMORYTYPE_ARRAY)
        not_modelled("a copy to or from a CUDA array");
    if (extent.width > region->pitch && (extent.height > 1 || extent.depth > 1)) {
        refuse(CUDA_ERROR_INVALID_VALUE, "rows of %zu bytes do not fit the %s's pitch of %zu", extent.width,
               role, region->pitch);
        return NULL;
    }
    unsigned __int128 span = (unsigned __int128)(extent.depth - 1) * region->slice_pitch +
                             (unsigned __int128)(extent.height - 1) * region->pitch + extent.width;
    size_t size = (size_t)MIN(span, SIZE_MAX);

    const tcemu_allocation *allocation = allocation_at(region->address);
    if (!allocation && region->type != CU_MEMORYTYPE_DEVICE && host_has_pages(region->address, size))
        return (char *)region->address;
    if (!allocation || !allocation_holds(allocation, region->address, size))
        return refuse_region(allocation, region->address, size, role);
    return (char *)allocation->host + (region->address - allocation->address);
}

/* Tells the emulator which bytes have been written: the gaps between rows stay poison. */
static void note_written(const struct region *region, struct extent extent)
{
    for (size_t z = 0; z < extent.depth; z++)
        for (size_t y = 0; y < extent.height; y++)
            tcemu_host_pointer(gpu.emulator, region->address + z * region->slice_pitch + y * region->pitch,
                               extent.width);
}

static CUresult copy(struct region to, struct region from, struct extent extent)
{
    if (extent.width == 0 || extent.height == 0 || extent.depth == 0)
        return CUDA_SUCCESS;
    char *to_bytes = locate(&to, extent, "destination");
    const char *from_bytes = to_bytes ? locate(&from, extent, "source") : NULL;
    if (!from_bytes)
        return CUDA_ERROR_INVALID_VALUE;
    for (size_t z = 0; z < extent.depth; z++)
        for (size_t y = 0; y < extent.height; y++)
            memmove(to_bytes + z * to.slice_pitch + y * to.pitch,
                    from_bytes + z * from.slice_pitch + y * from.pitch, extent.width);
    note_written(&to, extent);
    return CUDA_SUCCESS;
}

CUresult fill_run(const CUDA_MEMSET_NODE_PARAMS *job)
{
    CUdeviceptr address = job->dst;
    size_t pitch = job->pitch, element_size = job->elementSize, width = job->width, height = job->height;
    unsigned value = job->value;
    if (width == 0 || height == 0)
        return CUDA_SUCCESS;
    REQUIRE(address % element_size == 0 && width <= SIZE_MAX / element_size);
    const struct region region = {CU_MEMORYTYPE_DEVICE, address, pitch, 0};
    char *bytes = locate(&region, (struct extent){width * element_size, height, 1}, "destination");
    if (!bytes)
        return CUDA_ERROR_INVALID_VALUE;
    note_written(&region, (struct extent){width * element_size, height, 1});
    for (size_t y = 0; y < height; y++) {
        if (element_size == 1)
            memset(bytes + y * pitch, (int)value, width);
        else
            for (size_t x = 0; x < width; x++)
                store_bytes(bytes + y * pitch + x * element_size, value, element_size);
    }
    return CUDA_SUCCESS;
}

#define REGION(job, side)                                                                               \
    ((struct region){(job)->side##MemoryType,                                                           \
                     ((job)->side##MemoryType == CU_MEMORYTYPE_HOST ? (uintptr_t)(job)->side##Host      \
                                                                    : (job)->side##Device) +            \
                         ((job)->side##Z * (job)->side##Height + (job)->side##Y) * (job)->side##Pitch + \
                         (job)->side##XInBytes,                                                         \
                     (job)->side##Pitch, (job)->side##Height * (job)->side##Pitch})

CUresult copy_run(const CUDA_MEMCPY3D *job)
{
    return copy(REGION(job, dst), REGION(job, src),
                (struct extent){job->WidthInBytes, job->Height, job->Depth});
}

/* What has no bytes gives a graph no node (measured). */
static CUresult submit_3d(const CUDA_MEMCPY3D *job, CUstream stream)
{
    REQUIRE(job && (job->Depth <= 1 || job->Height <= MIN(job->dstHeight, job->srcHeight)));
    return job->WidthInBytes && job->Height && job->Depth ? stream_submit(stream, WORK(MEMCPY, .copy = *job))
                                                          : CUDA_SUCCESS;
}

static CUresult submit_fill(CUDA_MEMSET_NODE_PARAMS job, CUstream stream)
{
    return job.width && job.height ? stream_submit(stream, WORK(MEMSET, .fill = job)) : CUDA_SUCCESS;
}

/* CUDA_MEMCPY2D and CUDA_MEMCPY3D name the members of their `src` and `dst` sides alike. */
#define SAME_SIDE(job, side)                                                      \
    .side##MemoryType = (job)->side##MemoryType, .side##Host = (job)->side##Host, \
    .side##Device = (job)->side##Device, .side##Pitch = (job)->side##Pitch,       \
    .side##XInBytes = (job)->side##XInBytes, .side##Y = (job)->side##Y

static CUresult submit_2d(const CUDA_MEMCPY2D *job, CUstream stream)
{
    REQUIRE(job);
    return submit_3d(&(CUDA_MEMCPY3D){SAME_SIDE(job, dst), SAME_SIDE(job, src),
                                      .WidthInBytes = job->WidthInBytes, .Height = job->Height, .Depth = 1},
                     stream);
}

#define SIDE(side, type, address)                                              \
    .side##MemoryType = CU_MEMORYTYPE_##type, .side##Host = (void *)(address), \
    .side##Device = (uintptr_t)(address)
#define LINEAR(to_type, from_type)                                                                       \
    submit_3d(&(CUDA_MEMCPY3D){SIDE(dst, to_type, to), SIDE(src, from_type, from), .WidthInBytes = size, \
                               .Height = 1, .Depth = 1},                                                 \
              stream)

/* Defines an API function that blocks, and its twin that takes a stream. */
#define TRANSFER(name, action, ...)                    \
    CUresult name(__VA_ARGS__)                         \
    {                                                  \
        CUstream stream = NULL;                        \
        STREAM_CALL(stream);                           \
        wait_for_device();                             \
        return action;                                 \
    }                                                  \
    CUresult name##Async(__VA_ARGS__, CUstream stream) \
    {                                                  \
        STREAM_CALL(stream);                           \
        return action;                                 \
    }

TRANSFER(cuMemcpy, LINEAR(UNIFIED, UNIFIED), CUdeviceptr to, CUdeviceptr from, size_t size)
TRANSFER(cuMemcpyHtoD, LINEAR(DEVICE, HOST), CUdeviceptr to, const void *from, size_t size)
TRANSFER(cuMemcpyDtoH, LINEAR(HOST, DEVICE), void *to, CUdeviceptr from, size_t size)
TRANSFER(cuMemcpyDtoD, LINEAR(DEVICE, DEVICE), CUdeviceptr to, CUdeviceptr from, size_t size)
TRANSFER(cuMemcpyPeer, LINEAR(DEVICE, DEVICE), CUdeviceptr to, CUcontext to_context UNUSED, CUdeviceptr from,
         CUcontext from_context UNUSED, size_t size)
TRANSFER(cuMemcpy2D, submit_2d(job, stream), const CUDA_MEMCPY2D *job)
TRANSFER(cuMemcpy3D, submit_3d(job, stream), const CUDA_MEMCPY3D *job)

#define FILL(pitch, width, height) \
    submit_fill((CUDA_MEMSET_NODE_PARAMS){to, pitch, value, sizeof value, width, height}, stream)
#define FILLS(bits, type)                                                                             \
    TRANSFER(cuMemsetD##bits, FILL(0, count, 1), CUdeviceptr to, type value, size_t count)            \
    TRANSFER(cuMemsetD2D##bits, FILL(pitch, width, height), CUdeviceptr to, size_t pitch, type value, \
             size_t width, size_t height)

FILLS(8, unsigned char)
FILLS(16, unsigned short)
FILLS(32, unsigned)

CUresult cuMemcpy2DUnaligned(const CUDA_MEMCPY2D *job)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    return cuMemcpy2D(job);
}

CUresult cuStreamWriteValue32(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags UNUSED)
{
    STREAM_CALL(stream);
    return cuMemsetD32Async(address, value, 1, stream);
}

CUresult cuStreamWriteValue64(CUstream stream, CUdeviceptr address, cuuint64_t value, unsigned flags)
{
    STREAM_CALL(stream);
    REQUIRE(address % sizeof value == 0);
    TRY(cuStreamWriteValue32(stream, address, (uint32_t)value, flags));
    return cuStreamWriteValue32(stream, address + sizeof(uint32_t), (uint32_t)(value >> 32), flags);
}
