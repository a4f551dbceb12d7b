/* The swizzle that TMA and the tensor cores apply to shared-memory addresses. */
#pragma once

#include <stdint.h>

/* Swizzling moves whole chunks. A pattern whose rows are one chunk wide is no swizzle at all. */
enum { CHUNK_BYTES = 16, NO_SWIZZLE = CHUNK_BYTES };

/* `row_bytes` is NO_SWIZZLE, 32, 64 or 128, and `atom_bytes` is the size of the pieces that move. The XOR
 * acts on the whole address, not on an offset in a tile. The macro takes a vector of addresses too. */
#define SWIZZLE(address, row_bytes, atom_bytes, base_offset) \
    ((address) ^ ((((address) >> 7) - (base_offset)) * (atom_bytes) & ((row_bytes)-1)))

static inline uint32_t swizzle_atoms(uint32_t address, unsigned row_bytes, unsigned atom_bytes,
                                     unsigned base_offset)
{
    return SWIZZLE(address, row_bytes, atom_bytes, base_offset);
}

static inline uint32_t swizzle(uint32_t address, unsigned row_bytes, unsigned base_offset)
{
    return swizzle_atoms(address, row_bytes, CHUNK_BYTES, base_offset);
}
