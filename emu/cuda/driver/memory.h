#pragma once

#include "cuda/driver/call.h"

/* The emulator's allocation that has a byte at `address`, or NULL. */
const tcemu_allocation *allocation_at(CUdeviceptr address);

/* Makes the bytes of a module's variable managed memory, at their host address, and undoes that. */
CUresult memory_share_variable(void *host, size_t size);
void memory_unshare_variable(void *host);

/* Addresses for a graph's allocations and for virtual memory, which nothing else will get. */
CUresult memory_reserve(CUdeviceptr *start, size_t size, size_t alignment);
bool memory_is_reserved(CUdeviceptr address);

/* The first gives reserved addresses device memory; the second frees that or any other. */
CUresult memory_allocate_at(CUdeviceptr address, size_t size);
CUresult memory_free(CUdeviceptr address);

/* Makes the caller's bytes device memory at reserved addresses, and undoes that if it was done. */
CUresult memory_show(CUdeviceptr address, void *host, size_t size);
void memory_hide(CUdeviceptr address);

/* The account of the device's memory. Using more than is free fails. */
CUresult memory_count_used(size_t size);
void memory_count_freed(size_t size);

void memory_set_pool(CUdeviceptr address, CUmemoryPool pool);
void memory_forget_pool(CUmemoryPool pool);

/* Frees all that the program allocated. */
void memory_reset(void);
