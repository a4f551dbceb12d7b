/* Sixteen 4-bit or 6-bit elements in a 16-byte chunk of shared memory: packed at its start, then padding. */
#pragma once

#include "base/bits.h"
#include "desc/swizzle.h"

/* Gives each element a byte of its own, moved up by `shift` bits. */
static inline void spread_chunk(uint8_t chunk[CHUNK_BYTES], unsigned element_bits, unsigned shift)
{
    const uint64_t halves[2] = {load_bytes(chunk, 8), load_bytes(chunk + element_bits, 8)};
    for (unsigned i = 0; i < CHUNK_BYTES; i++)
        chunk[i] = (uint8_t)((halves[i / 8] >> element_bits * (i % 8) & low_mask(element_bits)) << shift);
}
