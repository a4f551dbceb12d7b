/* Virtual memory management, on the host's own: physical memory is a shared mapping, and a reserved range has
 * a range of the host behind it, into which such mappings are copied. The emulator is shown each run of
 * mappings that may be accessed as one allocation. */
#include <sys/mman.h>

#include "cuda/driver/handle.h"
#include "cuda/driver/memory.h"
#include "machine/global.h"

enum { GRANULARITY = 2 << 20 }; /* measured */

struct physical {
    void *bytes;
    size_t size;
    CUmemAllocationProp properties;
    unsigned handles, mappings;
};

struct mapping {
    CUdeviceptr start, end;
    struct physical *memory;
    CUmemAccess_flags access;
};

struct reservation {
    CUdeviceptr start, end;
    char *host;
    VEC(struct mapping) mappings; /* in order */
};

static VEC(struct reservation) reservations;

static bool is_granular(uint64_t number)
{
    return number % GRANULARITY == 0;
}

/* The one that holds the whole range, or NULL. */
static struct reservation *find_reservation(CUdeviceptr start, size_t size)
{
    VEC_FOR_EACH (range, &reservations)
        if (start >= range->start && start < range->end && size <= range->end - start)
            return range;
    return NULL;
}

/* How many of its mappings end at or before an address. */
static size_t mappings_before(const struct reservation *range, CUdeviceptr address)
{
    size_t count = 0;
    while (count < range->mappings.count && range->mappings.items[count].end <= address)
        count++;
    return count;
}

static struct mapping *find_mapping(CUdeviceptr address)
{
    struct reservation *range = find_reservation(address, 1);
    size_t index = range ? mappings_before(range, address) : 0;
    return range && index < range->mappings.count && range->mappings.items[index].start <= address
               ? &range->mappings.items[index]
               : NULL;
}

static CUresult check_whole_mappings(CUdeviceptr start, size_t size)
{
    CUdeviceptr at = start;
    for (const struct mapping *next;
         at - start < size && (next = find_mapping(at)) != NULL && next->start == at;)
        at = next->end;
    if (size > 0 && at - start == size && find_reservation(start, size))
        return CUDA_SUCCESS;
    return refuse(CUDA_ERROR_INVALID_VALUE, "the range is not made of whole mappings");
}

static void hide_mappings(const struct reservation *range)
{
    VEC_FOR_EACH (mapping, &range->mappings)
        memory_hide(mapping->start);
}

static CUresult show_mappings(const struct reservation *range)
{
    const struct mapping *mappings = range->mappings.items;
    for (size_t first = 0, end; first < range->mappings.count; first = end) {
        for (end = first + 1; mappings[first].access && end < range->mappings.count; end++)
            if (!mappings[end].access || mappings[end].start != mappings[end - 1].end)
                break;
        CUdeviceptr start = mappings[first].start;
        if (mappings[first].access)
            TRY(memory_show(start, range->host + (start - range->start), mappings[end - 1].end - start));
    }
    return CUDA_SUCCESS;
}

/* `where` may be NULL. MAP_FAILED when out of memory. */
static void *map_nothing(void *where, size_t size)
{
    return mmap(where, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (where ? MAP_FIXED : 0),
                -1, 0);
}

static void free_if_unused(struct physical *memory)
{
    if (memory->handles + memory->mappings > 0)
        return;
    munmap(memory->bytes, memory->size);
    memory_count_freed(memory->size);
    handle_destroy(HANDLE_PHYSICAL, memory);
}

/* Opens an API function that is given a handle, and names what that stands for. */
#define PHYSICAL_CALL(memory, handle)                      \
    DRIVER_CALL(NEEDS_INIT);                               \
    struct physical *memory = (struct physical *)(handle); \
    REQUIRE(handle_exists(HANDLE_PHYSICAL, memory))

CUresult cuMemGetAllocationGranularity(size_t *granularity, const CUmemAllocationProp *properties,
                                       CUmemAllocationGranularity_flags kind)
{
    DRIVER_CALL(NEEDS_INIT);
    REQUIRE(properties && kind <= CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
    return GIVE(granularity, GRANULARITY);
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t size, const CUmemAllocationProp *properties,
                     unsigned long long flags)
{
    DRIVER_CALL(NEEDS_INIT);
    REQUIRE(handle && size > 0 && is_granular(size) && properties && flags == 0);
    if (properties->location.type > CU_MEM_LOCATION_TYPE_DEVICE)
        not_modelled("cuMemCreate of host memory");
    REQUIRE(properties->type == CU_MEM_ALLOCATION_TYPE_PINNED && properties->location.id == 0);
    TRY(memory_count_used(size));
    struct physical *memory = handle_create(HANDLE_PHYSICAL, sizeof *memory);
    void *bytes =
        memory ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0) : MAP_FAILED;
    if (bytes == MAP_FAILED) {
        handle_destroy(HANDLE_PHYSICAL, memory);
        memory_count_freed(size);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    memset(bytes, POISON_BYTE, MIN(size, (size_t)MOST_POISONED_BYTES));
    *memory = (struct physical){bytes, size, *properties, .handles = 1};
    return GIVE(handle, (uintptr_t)memory);
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle)
{
    PHYSICAL_CALL(memory, handle);
    if (memory->handles == 0)
        return refuse(CUDA_ERROR_INVALID_VALUE, "the handle is already released");
    memory->handles--;
    free_if_unused(memory);
    return CUDA_SUCCESS;
}

CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp *properties,
                                                CUmemGenericAllocationHandle handle)
{
    PHYSICAL_CALL(memory, handle);
    return GIVE(properties, memory->properties);
}

CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle *handle, void *address)
{
    DRIVER_CALL(NEEDS_INIT);
    const struct mapping *mapping = find_mapping((uintptr_t)address);
    REQUIRE(handle && mapping);
    mapping->memory->handles++;
    return GIVE(handle, (uintptr_t)mapping->memory);
}

/* The address that is asked for is only a hint. */
CUresult cuMemAddressReserve(CUdeviceptr *start, size_t size, size_t alignment, CUdeviceptr hint UNUSED,
                             unsigned long long flags)
{
    DRIVER_CALL(NEEDS_INIT);
    REQUIRE(start && size > 0 && is_granular(size) && (alignment == 0 || is_power_of_two(alignment)) &&
            flags == 0);
    TRY(memory_reserve(start, size, MAX(alignment, (size_t)GRANULARITY)));
    char *host = VEC_RESERVE(&reservations, reservations.count + 1) ? map_nothing(NULL, size) : MAP_FAILED;
    if (host == MAP_FAILED)
        return CUDA_ERROR_OUT_OF_MEMORY;
    reservations.items[reservations.count++] = (struct reservation){*start, *start + size, .host = host};
    return CUDA_SUCCESS;
}

CUresult cuMemAddressFree(CUdeviceptr start, size_t size)
{
    DRIVER_CALL(NEEDS_INIT);
    struct reservation *range = find_reservation(start, size);
    if (!range || size != range->end - range->start || range->mappings.count > 0)
        return refuse(CUDA_ERROR_INVALID_VALUE, "the range is not a whole reservation, or is still mapped");
    munmap(range->host, size);
    VEC_FREE(&range->mappings);
    *range = reservations.items[--reservations.count];
    return CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr start, size_t size, size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long flags)
{
    PHYSICAL_CALL(memory, handle);
    struct reservation *range = find_reservation(start, size);
    REQUIRE(range && size > 0 && is_granular(start | size) && flags == 0);
    if (offset != 0 || size != memory->size)
        return refuse(CUDA_ERROR_NOT_SUPPORTED, "a mapping must be of all %zu bytes of its handle",
                      memory->size);
    size_t index = mappings_before(range, start);
    if (index < range->mappings.count && range->mappings.items[index].start < start + size)
        return refuse(CUDA_ERROR_INVALID_VALUE, "a part of the range is already mapped");
    if (!VEC_RESERVE(&range->mappings, range->mappings.count + 1) ||
        mremap(memory->bytes, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, range->host + (start - range->start)) ==
            MAP_FAILED)
        return CUDA_ERROR_OUT_OF_MEMORY;
    struct mapping *slot = &range->mappings.items[index];
    memmove(slot + 1, slot, (range->mappings.count++ - index) * sizeof *slot);
    *slot = (struct mapping){start, start + size, memory, CU_MEM_ACCESS_FLAGS_PROT_NONE};
    memory->mappings++;
    return CUDA_SUCCESS;
}

CUresult cuMemUnmap(CUdeviceptr start, size_t size)
{
    DRIVER_CALL(NEEDS_INIT);
    TRY(check_whole_mappings(start, size));
    struct reservation *range = find_reservation(start, size);
    hide_mappings(range);
    map_nothing(range->host + (start - range->start), size);
    size_t kept = 0;
    VEC_FOR_EACH (mapping, &range->mappings) {
        if (mapping->start - start < size) {
            mapping->memory->mappings--;
            free_if_unused(mapping->memory);
        } else {
            range->mappings.items[kept++] = *mapping;
        }
    }
    range->mappings.count = kept;
    return show_mappings(range);
}

CUresult cuMemSetAccess(CUdeviceptr start, size_t size, const CUmemAccessDesc *accesses, size_t count)
{
    DRIVER_CALL(NEEDS_INIT);
    REQUIRE(accesses && count > 0);
    for (size_t i = 0; i < count; i++)
        REQUIRE(accesses[i].location.type == CU_MEM_LOCATION_TYPE_DEVICE && accesses[i].location.id == 0);
    TRY(check_whole_mappings(start, size));
    struct reservation *range = find_reservation(start, size);
    hide_mappings(range);
    VEC_FOR_EACH (mapping, &range->mappings)
        if (mapping->start - start < size)
            mapping->access = accesses[count - 1].flags;
    return show_mappings(range);
}

CUresult cuMemGetAccess(unsigned long long *flags, const CUmemLocation *location, CUdeviceptr address)
{
    DRIVER_CALL(NEEDS_INIT);
    const struct mapping *mapping = find_mapping(address);
    REQUIRE(location && location->id == 0 && mapping);
    return GIVE(flags, mapping->access);
}
