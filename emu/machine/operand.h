/* The matrices that tensor-core instructions read from shared memory. */
#pragma once

#include "desc/matrix.h"
#include "machine/op.h"

/* A .ws MMA may start up to 32 columns into B; a sparse one has twice the K. */
enum { OPERAND_MAX_BYTES = (MMA_MAX_N + 32) * 2 * MMA_K_BYTES };

struct shared_operand {
    const char *name; /* "A", "B" or "the source" */
    uint64_t descriptor;
    unsigned rank;
    bool transposed;        /* MN-major */
    unsigned mn, k_bytes;   /* rows of A or columns of B, and the length of each */
    unsigned element_bytes; /* padding included; 1 for anything narrower */
    enum type type;         /* TYPE_NONE for a copy */
    unsigned padded_bits;   /* 4 or 6 if each chunk has 16 elements that narrow; else 0 */
};

/* An operand is read as lines of chunks. The lines run along K, or along M or N if it is transposed. */
static inline unsigned operand_lines(const struct shared_operand *operand)
{
    return operand->transposed ? operand->k_bytes / operand->element_bytes : operand->mn;
}

static inline unsigned operand_line_bytes(const struct shared_operand *operand)
{
    return operand->transposed ? operand->mn * operand->element_bytes : operand->k_bytes;
}

static inline unsigned operand_line_chunks(const struct shared_operand *operand)
{
    return (unsigned)divide_up(operand_line_bytes(operand), CHUNK_BYTES);
}

static inline uint32_t operand_offset(const struct matrix_layout *layout, bool transposed, unsigned line,
                                      unsigned byte)
{
    return transposed ? matrix_mn_major_address(layout, byte, line)
                      : matrix_k_major_address(layout, line, byte);
}

struct warp;

/* Fills `to` as [mn][k_bytes], whatever the major order, with a byte for each padded element. */
tcemu_status fetch_operand(struct warp *warp, const struct op *op, const struct shared_operand *operand,
                           uint8_t *to);

/* Appends the k of each element of a sparse A that a nibble of metadata places: two among four, or for 32-bit
 * types two halves, so one among two. */
static inline uint8_t *place_sparse_group(uint8_t *index, unsigned group, unsigned nibble,
                                          unsigned element_bytes)
{
    if (element_bytes == 4) {
        *index++ = (uint8_t)(2 * group + (nibble & 3) / 2);
    } else {
        *index++ = (uint8_t)(4 * group + (nibble & 3));
        *index++ = (uint8_t)(4 * group + (nibble >> 2 & 3));
    }
    return index;
}

/* Warns unless the ISA defines every nibble in the set. Poison is for the checker to follow. */
void check_sparse_groups(struct warp *warp, const struct op *op, uint32_t nibbles, unsigned element_bytes);

static inline unsigned sparse_groups(unsigned element_bytes)
{
    return element_bytes == 1 ? 16 : 8;
}
