#include "machine/global.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/parallel.h"

enum { ALLOCATION_ALIGNMENT = 512, GUARD_BYTES = 4096, HOST_ALIGNMENT = 64, HUGE_PAGE_BYTES = 2 << 20 };

enum { PART_BYTES = 2 * HUGE_PAGE_BYTES }; /* that one thread fills at a time */

/* An address further than this past an allocation, or before one, has probably nothing to do with it. */
enum { FURTHEST_OVERRUN = 1 << 20, FURTHEST_UNDERRUN = 256 };

enum { MOST_FREED_RANGES = 1 << 12 };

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

const tcemu_allocation *global_nearest(const struct global_memory *memory, uint64_t address)
{
    const tcemu_allocation *below = global_at_or_below(memory, address);
    uint64_t overrun = below ? address - MIN(address, below->address + below->size) : UINT64_MAX;
    const tcemu_allocation *ahead =
        global_at_or_below(memory, address + MIN(overrun / 2, (uint64_t)FURTHEST_UNDERRUN));
    if (ahead && ahead->address > address)
        return below ? below + 1 : memory->allocations.items;
    return overrun < FURTHEST_OVERRUN ? below : NULL;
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

struct fill {
    uint8_t *bytes;
    size_t size;
    unsigned threads;
};

typedef void fill_fn(struct fill job);

/* Advises the kernel about the whole pages among some bytes. Returns the offsets that it took advice on. */
static struct address_range advise(uint8_t *bytes, size_t size, int advice)
{
    const size_t page = (size_t)getpagesize();
    const size_t head = MIN(-(uintptr_t)bytes % page, size), whole = (size - head) / page * page;
    return (struct address_range){head,
                                  whole && madvise(bytes + head, whole, advice) == 0 ? head + whole : head};
}

static void poison_part(void *user, size_t index, struct parallel_worker *worker)
{
    (void)worker;
    const struct fill *job = user;
    const size_t start = index * PART_BYTES;
    memset(job->bytes + start, POISON_BYTE, MIN(job->size - start, (size_t)PART_BYTES));
}

/* With small pages, the faults would take several times as long as the filling. */
static void fill_with_poison(struct fill job)
{
    job.size = MIN(job.size, (size_t)MOST_POISONED_BYTES);
    if (job.size >= HUGE_PAGE_BYTES)
        advise(job.bytes, job.size, MADV_HUGEPAGE);
    parallel_for(job.threads, divide_up(job.size, PART_BYTES), poison_part, &job);
}

/* Whole pages are given back to the kernel, which zeroes one when it is first used. */
static void fill_with_zeros(struct fill job)
{
    const struct address_range given = advise(job.bytes, job.size, MADV_DONTNEED);
    memset(job.bytes, 0, given.start);
    memset(job.bytes + given.end, 0, job.size - given.end);
}

static bool allocate_at(struct global_memory *memory, uint64_t address, uint64_t size, fill_fn *fill)
{
    void *host;
    if (posix_memalign(&host, HOST_ALIGNMENT, MAX(size, 1U)) != 0)
        return false;
    if (!insert(memory, (tcemu_allocation){address, size, host, .mapped = false})) {
        free(host);
        return false;
    }
    fill((struct fill){host, size, memory->threads});
    return true;
}

static uint64_t allocate(struct global_memory *memory, enum heap heap, uint64_t size, uint64_t alignment,
                         fill_fn *fill)
{
    uint64_t offset = align_up(memory->used[heap], MAX(alignment, (uint64_t)ALLOCATION_ALIGNMENT));
    if (offset > heaps[heap].size || size > heaps[heap].size - offset ||
        !allocate_at(memory, heaps[heap].start + offset, size, fill))
        return 0;
    memory->used[heap] = offset + size + GUARD_BYTES;
    return heaps[heap].start + offset;
}

bool global_alloc_at(struct global_memory *memory, uint64_t address, uint64_t size)
{
    return allocate_at(memory, address, size, fill_with_poison);
}

uint64_t global_alloc(struct global_memory *memory, enum heap heap, uint64_t size, uint64_t alignment)
{
    return allocate(memory, heap, size, alignment, fill_with_poison);
}

uint64_t global_alloc_variable(struct global_memory *memory, enum heap heap, uint64_t size,
                               uint64_t alignment, const char *name)
{
    if (!VEC_RESERVE(&memory->variables, memory->variables.count + 1))
        return 0;
    uint64_t address = allocate(memory, heap, size, alignment, fill_with_zeros);
    if (address)
        memory->variables.items[memory->variables.count++] = (struct variable_name){address, name};
    return address;
}

static struct variable_name *find_variable(const struct global_memory *memory, uint64_t address)
{
    VEC_FOR_EACH (variable, &memory->variables)
        if (variable->address == address)
            return variable;
    return NULL;
}

const char *global_variable_name(const struct global_memory *memory, uint64_t address)
{
    const struct variable_name *variable = find_variable(memory, address);
    return variable ? variable->name : NULL;
}

void global_note_freed(struct global_memory *memory, uint64_t address, uint64_t size)
{
    struct address_range range = {address, address + size};
    if (memory->freed.count == MOST_FREED_RANGES)
        memory->freed.items[memory->free_count++ % MOST_FREED_RANGES] = range;
    else
        memory->free_count += VEC_PUSH(&memory->freed, range);
}

/* The host and graphs use their addresses again, and a range that is in use again no longer counts. */
const struct address_range *global_freed_at(const struct global_memory *memory, uint64_t address)
{
    const tcemu_allocation *live = global_at_or_below(memory, address);
    VEC_FOR_EACH (range, &memory->freed)
        if (address >= range->start && address < range->end &&
            !(live && live->address + live->size > range->start))
            return range;
    return NULL;
}

bool global_free(struct global_memory *memory, uint64_t address)
{
    size_t count = count_at_or_below(memory, address);
    if (count == 0 || memory->allocations.items[count - 1].address != address)
        return false;
    tcemu_allocation *slot = &memory->allocations.items[count - 1];
    struct variable_name *variable = find_variable(memory, address);
    if (variable)
        *variable = memory->variables.items[--memory->variables.count];
    if (!slot->mapped && address >= heaps[HEAP_GLOBAL].start) /* not each launch's parameters */
        global_note_freed(memory, address, slot->size);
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
    VEC_FREE(&memory->variables);
    VEC_FREE(&memory->freed);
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
