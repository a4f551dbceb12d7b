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

/* Packs the low bits of 16 bytes into 2 * element_bits bytes at `to`, which may overlap them. */
static inline void pack_chunk(uint8_t *to, const uint8_t chunk[CHUNK_BYTES], unsigned element_bits)
{
    uint64_t halves[2] = {0};
    for (unsigned i = 0; i < CHUNK_BYTES; i++)
        halves[i / 8] |= (chunk[i] & low_mask(element_bits)) << element_bits * (i % 8);
    store_bytes(to, halves[0], element_bits);
    store_bytes(to + element_bits, halves[1], element_bits);
}
