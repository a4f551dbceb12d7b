/* Allocation. Device memory has addresses of its own, which the host cannot touch, as on a GPU; pinned and
 * managed memory is host memory that kernels see at the same address. */
#include "cuda/driver/memory.h"

#include <inttypes.h>
#include <unistd.h>

#include "api/context.h"
#include "cuda/driver/chip.h"
#include "cuda/driver/context.h"
#include "cuda/driver/device.h"
#include "cuda/driver/pool.h"
#include "cuda/driver/stream.h"

enum block_kind { DEVICE = 1, MANAGED = 2, PINNED = 4, REGISTERED = 8, MANAGED_VARIABLE = 16, VIRTUAL = 32 };

/* Addresses for memory_reserve. They follow the emulator's own heap, and Linux uses them no more than that.
 */
#define RESERVED_START UINT64_C(0x400000000000)
#define RESERVED_END UINT64_C(0x500000000000)

struct block {
    enum block_kind kind;
    CUdeviceptr address;
    size_t size;
    unsigned flags;
    CUmemoryPool pool; /* or NULL */
};

static VEC(struct block) blocks;
static size_t device_bytes_used;

const tcemu_allocation *allocation_at(CUdeviceptr address)
{
    const tcemu_allocation *allocation = tcemu_find_allocation(gpu.emulator, address);
    return allocation && address - allocation->address < allocation->size ? allocation : NULL;
}

/* The block of one of these kinds that holds `address`, or NULL. */
static struct block *find_block(CUdeviceptr address, unsigned kinds)
{
    for (size_t i = blocks.count; i-- > 0;)
        if (address - blocks.items[i].address < blocks.items[i].size)
            return blocks.items[i].kind & kinds ? &blocks.items[i] : NULL;
    return NULL;
}

static bool is_on_host(CUdeviceptr address)
{
    return find_block(address, ~(DEVICE | VIRTUAL));
}

static CUresult out_of_host_memory(void)
{
    report_out_of_memory(gpu.findings);
    return CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult map_block(enum block_kind kind, void *host, size_t size, unsigned flags)
{
    if (!VEC_RESERVE(&blocks, blocks.count + 1))
        return out_of_host_memory();
    if (!tcemu_map(gpu.emulator, (uintptr_t)host, host, size))
        return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    blocks.items[blocks.count++] = (struct block){kind, (uintptr_t)host, size, .flags = flags};
    return CUDA_SUCCESS;
}

static CUresult allocate_on_host(enum block_kind kind, void **host, size_t size, unsigned flags)
{
    *host = NULL;
    TRY(captures_allow_unsafe_call());
    if (posix_memalign(host, (size_t)getpagesize(), size) != 0)
        return CUDA_ERROR_OUT_OF_MEMORY;
    memset(*host, 0, size);
    CUresult result = map_block(kind, *host, size, flags);
    if (result != CUDA_SUCCESS)
        free(*host);
    return result;
}

static void release_block(struct block *block)
{
    tcemu_free(gpu.emulator, block->address);
    if (block->kind == DEVICE)
        memory_count_freed(block->size);
    if (block->pool)
        pool_give_back(block->pool, block->size);
    if (block->kind & (MANAGED | PINNED)) {
        global_note_freed(&gpu.emulator->global, block->address, block->size);
        free((void *)block->address);
    }
    *block = blocks.items[--blocks.count];
}

static CUresult release(CUdeviceptr address, unsigned kinds, const char *description)
{
    struct block *block = find_block(address, kinds);
    if (address && (!block || block->address != address))
        return refuse(CUDA_ERROR_INVALID_VALUE, "0x%llx is not the start of %s, or is already freed", address,
                      description);
    if (block)
        release_block(block);
    return CUDA_SUCCESS;
}

static CUresult wait_and_release(CUdeviceptr address, unsigned kinds, const char *description)
{
    TRY(captures_allow_unsafe_call());
    wait_for_device();
    return release(address, kinds, description);
}

CUresult memory_free(CUdeviceptr address)
{
    return release(address, DEVICE | MANAGED, "a device allocation");
}

CUresult memory_count_used(size_t size)
{
    if (size > chip_so_far()->memory_bytes - device_bytes_used)
        return refuse(CUDA_ERROR_OUT_OF_MEMORY, "%zu bytes are more than the device has free", size);
    device_bytes_used += size;
    return CUDA_SUCCESS;
}

void memory_count_freed(size_t size)
{
    device_bytes_used -= size;
}

/* At `*address`, unless that is 0. */
static CUresult allocate_on_device(CUdeviceptr *address, size_t size)
{
    TRY(memory_count_used(size));
    bool has_memory = VEC_RESERVE(&blocks, blocks.count + 1) &&
                      (*address ? global_alloc_at(&gpu.emulator->global, *address, size)
                                : (*address = tcemu_alloc(gpu.emulator, size)) != 0);
    if (!has_memory) {
        memory_count_freed(size);
        return out_of_host_memory();
    }
    blocks.items[blocks.count++] = (struct block){DEVICE, *address, .size = size};
    return CUDA_SUCCESS;
}

CUresult memory_allocate_at(CUdeviceptr address, size_t size)
{
    return allocate_on_device(&address, size);
}

/* Ranges never touch, so an overrun is caught. */
CUresult memory_reserve(CUdeviceptr *start, size_t size, size_t alignment)
{
    static CUdeviceptr next = RESERVED_START;
    CUdeviceptr aligned = align_up(next, MIN(MAX(alignment, (size_t)PITCH_ALIGNMENT), RESERVED_END));
    if (aligned >= RESERVED_END || size >= RESERVED_END - aligned)
        return refuse(CUDA_ERROR_OUT_OF_MEMORY, "there is no free range of %zu addresses", size);
    next = aligned + size + (size_t)getpagesize();
    return GIVE(start, aligned);
}

bool memory_is_reserved(CUdeviceptr address)
{
    return address >= RESERVED_START && address < RESERVED_END;
}

CUresult memory_show(CUdeviceptr address, void *host, size_t size)
{
    if (!VEC_RESERVE(&blocks, blocks.count + 1) || !tcemu_map(gpu.emulator, address, host, size))
        return out_of_host_memory();
    blocks.items[blocks.count++] = (struct block){VIRTUAL, address, .size = size};
    return CUDA_SUCCESS;
}

void memory_hide(CUdeviceptr address)
{
    struct block *block = find_block(address, VIRTUAL);
    if (block)
        release_block(block);
}

void memory_set_pool(CUdeviceptr address, CUmemoryPool pool)
{
    find_block(address, DEVICE)->pool = pool;
}

void memory_forget_pool(CUmemoryPool pool)
{
    VEC_FOR_EACH (block, &blocks)
        if (block->pool == pool)
            block->pool = NULL;
}

CUresult memory_share_variable(void *host, size_t size)
{
    return find_block((uintptr_t)host, MANAGED_VARIABLE) ? CUDA_SUCCESS
                                                         : map_block(MANAGED_VARIABLE, host, size, 0);
}

void memory_unshare_variable(void *host)
{
    struct block *block = find_block((uintptr_t)host, MANAGED_VARIABLE);
    if (block)
        release_block(block);
}

void memory_reset(void)
{
    for (size_t i = blocks.count; i-- > 0;)
        if (!(blocks.items[i].kind & (MANAGED_VARIABLE | VIRTUAL)))
            release_block(&blocks.items[i]);
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t size)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    REQUIRE(address && size > 0);
    *address = 0;
    TRY(captures_allow_unsafe_call());
    return allocate_on_device(address, size);
}

CUresult cuMemAllocPitch(CUdeviceptr *address, size_t *pitch, size_t width, size_t height,
                         unsigned element_size)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    REQUIRE(pitch && (element_size == 4 || element_size == 8 || element_size == 16));
    size_t size;
    *pitch = align_up(width, PITCH_ALIGNMENT);
    return cuMemAlloc(address, __builtin_mul_overflow(*pitch, height, &size) ? SIZE_MAX : size);
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t size, unsigned flags)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    REQUIRE(address && size > 0 && (flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST));
    void *host;
    TRY(allocate_on_host(MANAGED, &host, size, flags));
    return GIVE(address, (uintptr_t)host);
}

CUresult cuMemFree(CUdeviceptr address)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    return wait_and_release(address, DEVICE | MANAGED, "a device allocation");
}

CUresult cuMemHostAlloc(void **host, size_t size, unsigned flags)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    REQUIRE(host && flags < 2 * CU_MEMHOSTALLOC_WRITECOMBINED);
    return size ? allocate_on_host(PINNED, host, size, flags) : GIVE(host, NULL);
}

CUresult cuMemAllocHost(void **host, size_t size)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    return cuMemHostAlloc(host, size, 0);
}

CUresult cuMemFreeHost(void *host)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    return wait_and_release((uintptr_t)host, PINNED, "a pinned allocation");
}

CUresult cuMemHostRegister(void *host, size_t size, unsigned flags)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    REQUIRE(host && size > 0 && flags < 2 * CU_MEMHOSTREGISTER_READ_ONLY);
    REQUIRE(!find_block((uintptr_t)host, ~REGISTERED));
    return map_block(REGISTERED, host, size, flags);
}

CUresult cuMemHostUnregister(void *host)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    REQUIRE(host);
    if (!allocation_at((uintptr_t)host))
        return CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
    return wait_and_release((uintptr_t)host, REGISTERED, "a registered range");
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *address, void *host, unsigned flags)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    REQUIRE(flags == 0 && is_on_host((uintptr_t)host));
    return GIVE(address, (uintptr_t)host);
}

CUresult cuMemHostGetFlags(unsigned *flags, void *host)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    const struct block *block = find_block((uintptr_t)host, PINNED | REGISTERED);
    REQUIRE(block);
    return GIVE(flags, block->flags | CU_MEMHOSTALLOC_DEVICEMAP);
}

CUresult cuMemGetInfo(size_t *free_bytes, size_t *total_bytes)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    if (free_bytes)
        *free_bytes = chip_settle()->memory_bytes - device_bytes_used;
    if (total_bytes)
        *total_bytes = chip_settle()->memory_bytes;
    return CUDA_SUCCESS;
}

CUresult cuMemGetAddressRange(CUdeviceptr *base, size_t *size, CUdeviceptr address)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    const tcemu_allocation *allocation = allocation_at(address);
    if (!allocation)
        return CUDA_ERROR_NOT_FOUND;
    if (base)
        *base = allocation->address;
    if (size)
        *size = allocation->size;
    return CUDA_SUCCESS;
}

/* Managed memory is always where it is wanted, so hints about it are only checked. */
static CUresult check_managed(CUdeviceptr address, size_t size)
{
    REQUIRE(size > 0 && find_block(address, MANAGED | MANAGED_VARIABLE) &&
            tcemu_host_pointer(gpu.emulator, address, size));
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 13000
#define LOCATION CUmemLocation location UNUSED
#define LOCATION_AND_FLAGS LOCATION, unsigned flags UNUSED
#else
#define LOCATION CUdevice device UNUSED
#define LOCATION_AND_FLAGS LOCATION
#endif

CUresult cuMemPrefetchAsync(CUdeviceptr address, size_t size, LOCATION_AND_FLAGS, CUstream stream)
{
    STREAM_CALL(stream);
    return check_managed(address, size);
}

CUresult cuMemAdvise(CUdeviceptr address, size_t size, CUmem_advise advice UNUSED, LOCATION)
{
    DRIVER_CALL(NEEDS_CONTEXT);
    return check_managed(address, size);
}

CUresult cuStreamAttachMemAsync(CUstream stream, CUdeviceptr address, size_t size, unsigned flags UNUSED)
{
    STREAM_CALL(stream);
    return check_managed(address, MAX(size, 1U));
}

/* Where the driver knows nothing of an address, its attributes are zero. */
static void get_pointer_attribute(void *value, CUpointer_attribute attribute, CUdeviceptr address)
{
    const tcemu_allocation *found = allocation_at(address),
                           allocation = found ? *found : (tcemu_allocation){0};
    bool managed = find_block(address, MANAGED | MANAGED_VARIABLE);
    bool on_host = is_on_host(address);
    const struct block *block = find_block(address, DEVICE);
    CUmemorytype type = on_host && !managed ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    const struct {
        size_t size;
        uint64_t value;
    } answers[] = {
        [CU_POINTER_ATTRIBUTE_CONTEXT] = {sizeof(CUcontext), (uintptr_t)context_current()},
        [CU_POINTER_ATTRIBUTE_MEMORY_TYPE] = {sizeof(unsigned), type},
        [CU_POINTER_ATTRIBUTE_DEVICE_POINTER] = {sizeof(CUdeviceptr), address},
        [CU_POINTER_ATTRIBUTE_HOST_POINTER] = {sizeof(void *), on_host ? address : 0},
        [CU_POINTER_ATTRIBUTE_BUFFER_ID] = {sizeof(uint64_t), allocation.address},
        [CU_POINTER_ATTRIBUTE_IS_MANAGED] = {sizeof(unsigned), managed},
        [CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL] = {sizeof(int), 0},
        [CU_POINTER_ATTRIBUTE_RANGE_START_ADDR] = {sizeof(CUdeviceptr), allocation.address},
        [CU_POINTER_ATTRIBUTE_RANGE_SIZE] = {sizeof(size_t), allocation.size},
        [CU_POINTER_ATTRIBUTE_MAPPED] = {sizeof(unsigned), true},
        [CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE] = {sizeof(CUmemoryPool), block ? (uintptr_t)block->pool : 0},
    };
    if (attribute >= ARRAY_SIZE(answers) || answers[attribute].size == 0) {
        report(gpu.findings, FINDING_NOT_MODELLED, NULL, "attribute %u of %s is not modelled", attribute,
               call_name());
        stop_program();
    }
    store_bytes(value, found ? answers[attribute].value : 0, answers[attribute].size);
}

CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr address)
{
    DRIVER_CALL(NEEDS_INIT);
    const tcemu_allocation *allocation = allocation_at(address);
    REQUIRE(value && allocation && (is_on_host(address) || attribute != CU_POINTER_ATTRIBUTE_HOST_POINTER));
    get_pointer_attribute(value, attribute, address);
    return CUDA_SUCCESS;
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **values,
                                CUdeviceptr address)
{
    DRIVER_CALL(NEEDS_INIT);
    REQUIRE(attributes && values);
    for (unsigned i = 0; i < count; i++)
        get_pointer_attribute(values[i], attributes[i], address);
    return CUDA_SUCCESS;
}
