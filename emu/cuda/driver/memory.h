#pragma once

#include "cuda/driver/call.h"

/* The emulator's allocation that has a byte at `address`, or NULL. */
const tcemu_allocation *allocation_at(CUdeviceptr address);

/* Makes the bytes of a module's variable managed memory, at their host address, and undoes that. */
CUresult memory_share_variable(void *host, size_t size);
void memory_unshare_variable(void *host);

/* Frees all that the program allocated. */
void memory_reset(void);
