#include "machine/global.h"

#include "base/bits.h"

enum { ALLOCATION_ALIGNMENT = 512, GUARD_BYTES = 4096, HOST_ALIGNMENT = 64 };

/* The rest of a larger allocation stays the kernel's zero pages, which cost nothing until they are used. */
enum { MOST_POISONED_BYTES = 1 << 30 };

/* Past this many, the gap before a new range counts as filled too. */
enum { MOST_FILLED_RANGES = 1 << 14 };

/* Linux puts nothing of a process at 0x2000_0000_0000, so host buffers can keep their own addresses. */
static const struct {
    uint64_t start, size;
} heaps[HEAP_COUNT] = {
    [HEAP_GLOBAL] = {UINT64_C(0x200000000000), UINT64_C(1) << 45},
    [HEAP_CONSTANT] = {0x80000000, 0x40000000},
};

static size_t count_at_or_below(const struct global_memory *memory, uint64_t address)
{
    size_t low = 0, high = memory->allocations.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (memory->allocations.items[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const tcemu_allocation *global_at_or_below(const struct global_memory *memory, uint64_t address)
{
    size_t count = count_at_or_below(memory, address);
    return count ? &memory->allocations.items[count - 1] : NULL;
}

uint8_t *global_bytes(const struct global_memory *memory, uint64_t address, uint64_t size)
{
    const tcemu_allocation *allocation = global_at_or_below(memory, address);
    if (!allocation || !allocation_holds(allocation, address, size))
        return NULL;
    return (uint8_t *)allocation->host + (address - allocation->address);
}

static bool insert(struct global_memory *memory, tcemu_allocation added)
{
    uint64_t last = added.address + (added.size ? added.size - 1 : 0);
    const tcemu_allocation *below = global_at_or_below(memory, last);
    if (last < added.address || (below && below->address + MAX(below->size, 1U) > added.address))
        return false;
    size_t index = count_at_or_below(memory, added.address);
    if (!VEC_PUSH(&memory->allocations, added))
        return false;
    tcemu_allocation *slot = &memory->allocations.items[index];
    memmove(slot + 1, slot, (memory->allocations.count - 1 - index) * sizeof *slot);
    *slot = added;
    return true;
}

bool global_map(struct global_memory *memory, uint64_t address, void *host, uint64_t size)
{
    return insert(memory, (tcemu_allocation){address, size, host, .mapped = true});
}

bool global_alloc_at(struct global_memory *memory, uint64_t address, uint64_t size)
{
    void *host;
    if (posix_memalign(&host, HOST_ALIGNMENT, MAX(size, 1U)) != 0)
        return false;
    if (!insert(memory, (tcemu_allocation){address, size, host, .mapped = false})) {
        free(host);
        return false;
    }
    memset(host, POISON_BYTE, MIN(size, (uint64_t)MOST_POISONED_BYTES));
    return true;
}

uint64_t global_alloc(struct global_memory *memory, enum heap heap, uint64_t size, uint64_t alignment)
{
    uint64_t offset = align_up(memory->used[heap], MAX(alignment, (uint64_t)ALLOCATION_ALIGNMENT));
    if (offset > heaps[heap].size || size > heaps[heap].size - offset ||
        !global_alloc_at(memory, heaps[heap].start + offset, size))
        return 0;
    memory->used[heap] = offset + size + GUARD_BYTES;
    return heaps[heap].start + offset;
}

bool global_free(struct global_memory *memory, uint64_t address)
{
    size_t count = count_at_or_below(memory, address);
    if (count == 0 || memory->allocations.items[count - 1].address != address)
        return false;
    tcemu_allocation *slot = &memory->allocations.items[count - 1];
    if (!slot->mapped)
        free(slot->host);
    memmove(slot, slot + 1, (memory->allocations.count-- - count) * sizeof *slot);
    return true;
}

void global_free_all(struct global_memory *memory)
{
    VEC_FOR_EACH (allocation, &memory->allocations)
        if (!allocation->mapped)
            free(allocation->host);
    VEC_FREE(&memory->allocations);
    VEC_FREE(&memory->filled);
    VEC_FREE(&memory->device_heap.blocks);
}

static size_t ranges_ending_before(const struct global_memory *memory, uint64_t address)
{
    size_t low = 0, high = memory->filled.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (memory->filled.items[middle].end < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void global_note_filled(struct global_memory *memory, uint64_t address, uint64_t size)
{
    if (!VEC_RESERVE(&memory->filled, memory->filled.count + 1))
        return;
    struct address_range added = {address, address + size}, *ranges = memory->filled.items;
    size_t first = ranges_ending_before(memory, address);
    first -= first > 0 && memory->filled.count >= MOST_FILLED_RANGES;
    size_t end = first;
    for (; end < memory->filled.count && ranges[end].start <= added.end; end++)
        added = (struct address_range){MIN(added.start, ranges[end].start), MAX(added.end, ranges[end].end)};
    memmove(ranges + first + 1, ranges + end, (memory->filled.count - end) * sizeof *ranges);
    ranges[first] = added;
    memory->filled.count += first + 1 - end;
}

bool global_may_be_unwritten(const struct global_memory *memory, uint64_t address)
{
    const tcemu_allocation *allocation = global_at_or_below(memory, address);
    size_t next = ranges_ending_before(memory, address + 1);
    return allocation && allocation_holds(allocation, address, 1) && !allocation->mapped &&
           (next == memory->filled.count || memory->filled.items[next].start > address);
}
