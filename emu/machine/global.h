/* Global memory: a table of allocations, each a host buffer shown at some device address. */
#pragma once

#include <tcemu/launch.h>

#include "base/vec.h"

/* What memory and registers hold until something writes them: NaN in every floating-point type. */
enum { POISON_BYTE = 0xff };

/* Constants and kernel parameters sit below 2^32, where compilers may keep them in short pointers. */
enum heap { HEAP_GLOBAL, HEAP_CONSTANT, HEAP_COUNT };

struct address_range {
    uint64_t start, end;
};

struct device_heap {
    uint64_t start, size;             /* a size of 0 is the default */
    VEC(struct address_range) blocks; /* in use, sorted */
    size_t packed;                    /* there is no room before this many of them */
};

/* A zeroed one is empty. */
struct global_memory {
    VEC(tcemu_allocation) allocations; /* sorted by address */
    uint64_t used[HEAP_COUNT];
    VEC(struct address_range) filled; /* sorted and apart: what the host may have written */
    struct device_heap device_heap;
};

/* Addresses are never reused and allocations never touch, so a stale pointer or an overrun is caught.
 * These return 0 or false when out of memory or if the range is taken. */
uint64_t global_alloc(struct global_memory *memory, enum heap heap, uint64_t size, uint64_t alignment);
bool global_alloc_at(struct global_memory *memory, uint64_t address, uint64_t size);
bool global_map(struct global_memory *memory, uint64_t address, void *host, uint64_t size);

bool global_free(struct global_memory *memory, uint64_t address);
void global_free_all(struct global_memory *memory);

/* The last allocation that starts at or below `address`, or NULL. */
const tcemu_allocation *global_at_or_below(const struct global_memory *memory, uint64_t address);

/* NULL unless one allocation holds all the bytes. */
uint8_t *global_bytes(const struct global_memory *memory, uint64_t address, uint64_t size);

/* Poison has no shadow in global memory. Bytes count as unwritten if they look like it and the host never had
 * them. */
void global_note_filled(struct global_memory *memory, uint64_t address, uint64_t size);
bool global_may_be_unwritten(const struct global_memory *memory, uint64_t address);

/* The malloc and free of kernels. The heap is reserved before any runs, since that changes the table. These
 * return false or 0 when out of memory, or if no block starts at the address. */
bool device_heap_reserve(struct global_memory *memory);
bool device_heap_resize(struct global_memory *memory, uint64_t size); /* only while it is empty */
uint64_t device_heap_alloc(struct global_memory *memory, uint64_t size, uint64_t alignment);
bool device_heap_free(struct global_memory *memory, uint64_t address);

static inline bool allocation_holds(const tcemu_allocation *allocation, uint64_t address, uint64_t size)
{
    uint64_t offset = address - allocation->address;
    return offset < allocation->size && size <= allocation->size - offset;
}
