/* Global memory: a table of allocations, each a host buffer shown at some device address. */
#pragma once

#include <tcemu/launch.h>

#include "base/vec.h"

/* What memory and registers hold until something writes them: NaN in every floating-point type. */
enum { POISON_BYTE = 0xff };

/* The rest of a larger allocation stays the kernel's zero pages, which cost nothing until they are used. */
enum { MOST_POISONED_BYTES = 1 << 30 };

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

struct variable_name {
    uint64_t address;
    const char *name;
};

/* A zeroed one is empty. */
struct global_memory {
    VEC(tcemu_allocation) allocations; /* sorted by address */
    uint64_t used[HEAP_COUNT];
    VEC(struct address_range) filled; /* sorted and apart: what the host may have written */
    struct device_heap device_heap;
    unsigned threads; /* that may fill a new allocation; 0 is 1 */
    /* For findings. */
    VEC(struct variable_name) variables;
    VEC(struct address_range) freed; /* a ring of the latest */
    size_t free_count;
};

/* Addresses are never reused and allocations never touch, so a stale pointer or an overrun is caught.
 * These return 0 or false when out of memory or if the range is taken. */
uint64_t global_alloc(struct global_memory *memory, enum heap heap, uint64_t size, uint64_t alignment);
bool global_alloc_at(struct global_memory *memory, uint64_t address, uint64_t size);
bool global_map(struct global_memory *memory, uint64_t address, void *host, uint64_t size);

/* Like global_alloc, but it holds zeros. The name must last until it is freed. */
uint64_t global_alloc_variable(struct global_memory *memory, enum heap heap, uint64_t size,
                               uint64_t alignment, const char *name);

bool global_free(struct global_memory *memory, uint64_t address);
void global_free_all(struct global_memory *memory);

/* global_free does this itself, but for a mapped buffer, which its owner may only be hiding. */
void global_note_freed(struct global_memory *memory, uint64_t address, uint64_t size);

/* The freed allocation that held `address`, or NULL if none is remembered. */
const struct address_range *global_freed_at(const struct global_memory *memory, uint64_t address);

/* NULL unless a variable starts at `address`. */
const char *global_variable_name(const struct global_memory *memory, uint64_t address);

/* The last allocation that starts at or below `address`, or NULL. */
const tcemu_allocation *global_at_or_below(const struct global_memory *memory, uint64_t address);

/* The allocation that holds `address`, or that an access there has most likely run out of; or NULL. */
const tcemu_allocation *global_nearest(const struct global_memory *memory, uint64_t address);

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
