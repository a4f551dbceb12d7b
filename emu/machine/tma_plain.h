/* The short way for the usual TMA load, and what it shares with the general one. */
#pragma once

#include "machine/machine.h"

enum { MAX_ROW_BYTES = 256 * 8 };

/* The rows of a large tensor are pages apart, where the host's processor does not look ahead by itself. */
enum { ROWS_AHEAD = 16 };

/* They need not be in range. */
static inline void prefetch_bytes(const uint8_t *bytes, size_t size)
{
    enum { CACHE_LINE = 64 };
    for (size_t at = 0; at < size; at += CACHE_LINE)
        __builtin_prefetch(bytes + at);
}

/* Moves the data of a box that has that shape. False, having done nothing, if it must go row by row: some may
 * be out of range, or an observer wants to see each. */
bool tma_load_plain(struct warp *warp, const struct op *op, const struct plain_box *box);
