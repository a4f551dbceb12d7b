/* The memory that alloca gives a thread. It lies apart from the frames, so that lanes which allocate
 * different amounts can still make a call together. */
#pragma once

#include "ptx/warp.h"

enum { ALLOCA_START = 2 * MAX_LOCAL_BYTES }; /* a local address */

/* NULL unless the lane has allocated all these bytes. */
uint8_t *alloca_bytes(const struct ptx_warp *warp, unsigned lane, uint64_t address, unsigned size);

/* Frees what the lanes have allocated in the function from which they return. */
void alloca_release(struct ptx_warp *warp, uint32_t lanes);

uint64_t alloca_fingerprint(const struct ptx_warp *warp, uint64_t hash);
void alloca_free(struct ptx_warp *warp);
