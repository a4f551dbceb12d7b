/* The arithmetic of one tensor-core instruction, D = A * B + D, bit for bit. */
#pragma once

#include <stdint.h>

#include "base/arch.h"
#include "num/type.h"

/* Every dense instruction multiplies 32 bytes of a row of A with 32 bytes of a column of B. */
enum { MMA_K_BYTES = 32, MMA_MAX_M = 128, MMA_MAX_N = 256, MMA_MAX_SCALES = 4 };

struct mma_arithmetic {
    enum arch arch;
    enum type a, b, d;
    bool negate_a, negate_b; /* floats only */
    bool saturate;           /* integers only */
    /* Block scaling: the factors that each row and column has, and their type. With 2 or 4, A and B are e2m1,
     * two to a byte with the first below. Otherwise a 4-bit or 6-bit element is in the low bits of a byte. */
    unsigned scale_count;
    enum type scale;
    unsigned d_shift; /* the old D is multiplied by 2^-d_shift */
};

struct mma_tile {
    unsigned m, n;    /* multiples of 2 and of 8 */
    const uint8_t *a; /* [m][MMA_K_BYTES] */
    const uint8_t *b; /* [n][MMA_K_BYTES], or twice as many bytes if the tile is sparse */
    /* NULL for a dense tile. Else [m][stored elements of A]: the k of the element of B that each multiplies.
     * A byte of two e2m1 counts as one element, and each quarter of a row picks from that quarter of B. */
    const uint8_t *b_index;
    uint32_t *d;                        /* [m][n]; an f16 is in the low half and the high half is zero */
    bool accumulate;                    /* false: the old D is not read */
    const uint8_t *a_scales, *b_scales; /* [m][MMA_MAX_SCALES] and [n][MMA_MAX_SCALES], if block-scaled */
    size_t d_gap;                       /* elements between the end of a row of D and the next */
};

static inline uint32_t *mma_d_row(const struct mma_tile *tile, size_t m)
{
    return tile->d + m * (tile->n + tile->d_gap);
}

/* Whether the architecture multiplies these types into that accumulator. */
bool mma_supports(const struct mma_arithmetic *arithmetic);

/* Uses the fastest path that this processor has. */
void mma_compute(const struct mma_arithmetic *arithmetic, const struct mma_tile *tile);
