/* Stream-ordered allocation. A pool only keeps accounts: its memory is never reused, so a stale pointer is
 * caught. */
#include "cuda/driver/pool.h"

#include "cuda/driver/device.h"
#include "cuda/driver/handle.h"
#include "cuda/driver/memory.h"
#include "cuda/driver/stream.h"

enum { RESERVATION_UNIT = 32 << 20 }; /* measured */

#define ATTRIBUTE(name) attributes[CU_MEMPOOL_ATTR_##name]

struct CUmemPoolHandle_st {
    uint64_t attributes[CU_MEMPOOL_ATTR_USED_MEM_HIGH + 1];
};

#define NEW_POOL                                                                                          \
    {                                                                                                     \
        .ATTRIBUTE(REUSE_FOLLOW_EVENT_DEPENDENCIES) = true, .ATTRIBUTE(REUSE_ALLOW_OPPORTUNISTIC) = true, \
        .ATTRIBUTE(REUSE_ALLOW_INTERNAL_DEPENDENCIES) = true                                              \
    }

static struct CUmemPoolHandle_st default_pool = NEW_POOL;
static CUmemoryPool current_pool = &default_pool;

/* Opens an API function that is given a pool. */
#define POOL_CALL(pool)      \
    DRIVER_CALL(NEEDS_INIT); \
    REQUIRE((pool) == &default_pool || handle_exists(HANDLE_POOL, pool))

/* Reserves what is in use, and keeps up to `spare` bytes of what was reserved before. */
static void settle(CUmemoryPool pool, uint64_t spare)
{
    uint64_t used = pool->ATTRIBUTE(USED_MEM_CURRENT),
             kept = MIN(spare, pool->ATTRIBUTE(RESERVED_MEM_CURRENT));
    uint64_t reserved = align_up(MAX(used, kept), RESERVATION_UNIT);
    pool->ATTRIBUTE(RESERVED_MEM_CURRENT) = reserved;
    pool->ATTRIBUTE(RESERVED_MEM_HIGH) = MAX(pool->ATTRIBUTE(RESERVED_MEM_HIGH), reserved);
    pool->ATTRIBUTE(USED_MEM_HIGH) = MAX(pool->ATTRIBUTE(USED_MEM_HIGH), used);
}

void pool_give_back(CUmemoryPool pool, size_t size)
{
    pool->ATTRIBUTE(USED_MEM_CURRENT) -= size;
    settle(pool, pool->ATTRIBUTE(RELEASE_THRESHOLD));
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *address, size_t size, CUmemoryPool pool, CUstream stream)
{
    POOL_CALL(pool);
    TRY(stream_open(&stream));
    TRY(stream_admit(stream));
    TRY(GIVE(address, 0));
    if (size == 0)
        return gpu.fault;
    if (stream->capture) {
        TRY(memory_reserve(address, size, 0));
        return stream_submit(stream, WORK(MEM_ALLOC, .memory = {*address, size}));
    }
    TRY(cuMemAlloc(address, size));
    memory_set_pool(*address, pool);
    pool->ATTRIBUTE(USED_MEM_CURRENT) += size;
    settle(pool, UINT64_MAX);
    return CUDA_SUCCESS;
}

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t size, CUstream stream)
{
    STREAM_CALL(stream);
    return cuMemAllocFromPoolAsync(address, size, current_pool, stream);
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream)
{
    STREAM_CALL(stream);
    if (stream->capture && address && !memory_is_reserved(address))
        return refuse(CUDA_ERROR_INVALID_VALUE, "a graph can free only what a graph allocates");
    return address ? stream_submit(stream, WORK(MEM_FREE, .memory.address = address)) : CUDA_SUCCESS;
}

CUresult cuMemPoolCreate(CUmemoryPool *pool, const CUmemPoolProps *properties)
{
    DRIVER_CALL(NEEDS_INIT);
    REQUIRE(pool && properties && properties->allocType != CU_MEM_ALLOCATION_TYPE_INVALID);
    if (properties->allocType != CU_MEM_ALLOCATION_TYPE_PINNED ||
        properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE)
        not_modelled("a pool of host or managed memory");
    REQUIRE(properties->location.id == 0);
    *pool = handle_create(HANDLE_POOL, sizeof **pool);
    if (!*pool)
        return CUDA_ERROR_OUT_OF_MEMORY;
    **pool = (struct CUmemPoolHandle_st)NEW_POOL;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolDestroy(CUmemoryPool pool)
{
    POOL_CALL(pool);
    REQUIRE(pool != &default_pool);
    if (pool == current_pool)
        current_pool = &default_pool;
    memory_forget_pool(pool);
    handle_destroy(HANDLE_POOL, pool);
    return CUDA_SUCCESS;
}

/* The switches are ints, and the counts of bytes have 64 bits. */
static size_t attribute_size(CUmemPool_attribute attribute)
{
    return attribute < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD ? sizeof(int) : sizeof(cuuint64_t);
}

CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void *value)
{
    POOL_CALL(pool);
    REQUIRE(value && attribute > 0 && attribute < ARRAY_SIZE(pool->attributes));
    store_bytes(value, pool->attributes[attribute], attribute_size(attribute));
    return CUDA_SUCCESS;
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void *value)
{
    POOL_CALL(pool);
    REQUIRE(value && attribute > 0);
    uint64_t number = load_bytes(value, attribute_size(attribute));
    bool is_high_mark =
        attribute == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH || attribute == CU_MEMPOOL_ATTR_USED_MEM_HIGH;
    REQUIRE(attribute <= CU_MEMPOOL_ATTR_RELEASE_THRESHOLD || (is_high_mark && number == 0));
    pool->attributes[attribute] = number;
    settle(pool, UINT64_MAX);
    return CUDA_SUCCESS;
}

CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t kept)
{
    POOL_CALL(pool);
    settle(pool, kept);
    return CUDA_SUCCESS;
}

/* The one device can always use its own pools. */
CUresult cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc *accesses, size_t count)
{
    POOL_CALL(pool);
    for (size_t i = 0; i < count; i++)
        REQUIRE(accesses && accesses[i].location.id == 0 &&
                accesses[i].flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
    return CUDA_SUCCESS;
}

CUresult cuMemPoolGetAccess(CUmemAccess_flags *flags, CUmemoryPool pool, CUmemLocation *location)
{
    POOL_CALL(pool);
    REQUIRE(location && location->id == 0);
    return GIVE(flags, location->type == CU_MEM_LOCATION_TYPE_DEVICE ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE
                                                                     : CU_MEM_ACCESS_FLAGS_PROT_NONE);
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool *pool, CUdevice device)
{
    DEVICE_CALL(device);
    return GIVE(pool, &default_pool);
}

CUresult cuDeviceGetMemPool(CUmemoryPool *pool, CUdevice device)
{
    DEVICE_CALL(device);
    return GIVE(pool, current_pool);
}

CUresult cuDeviceSetMemPool(CUdevice device, CUmemoryPool pool)
{
    POOL_CALL(pool);
    REQUIRE(device == 0);
    current_pool = pool;
    return CUDA_SUCCESS;
}
