/* Which lane and register of a warp hold which element of a matrix. Rows count within the warp's 16. */
#pragma once

#include <stdbool.h>

enum { FRAGMENT_ROWS = 16, A_FRAGMENT_REGISTERS = 4 };

struct fragment_cell {
    unsigned row, column;
};

/* Operand A. The column counts 32-bit words along K. */
static inline struct fragment_cell a_fragment_cell(unsigned lane, unsigned index)
{
    return (struct fragment_cell){lane / 4 + 8 * (index % 2), lane % 4 + 4 * (index / 2)};
}

/* The accumulator. `index` counts values; two f16 values share a register, the even one below. */
static inline struct fragment_cell d_fragment_cell(unsigned lane, unsigned index)
{
    return (struct fragment_cell){lane / 4 + 8 * (index / 2 % 2),
                                  8 * (index / 4) + 2 * (lane % 4) + index % 2};
}

struct fragment_holder {
    unsigned lane, index;
};

/* The inverses of those two. */
static inline struct fragment_holder a_fragment_holder(unsigned row, unsigned column)
{
    return (struct fragment_holder){4 * (row % 8) + column % 4, row / 8 + 2 * (column / 4)};
}

static inline struct fragment_holder d_fragment_holder(unsigned row, unsigned column)
{
    return (struct fragment_holder){4 * (row % 8) + column % 8 / 2,
                                    4 * (column / 8) + 2 * (row / 8) + column % 2};
}

struct metadata_nibble {
    unsigned lane, nibble;
};

/* Where the sparsity metadata is for one group (two stored elements; one for tf32) of a row of A. */
static inline struct metadata_nibble metadata_nibble(unsigned element_bits, unsigned selector, unsigned row,
                                                     unsigned group)
{
    unsigned quad = 4 * (row % 8);
    if (element_bits == 8)
        return (struct metadata_nibble){quad + 2 * (group / 8) + row / 8, group % 8};
    return (struct metadata_nibble){quad + 2 * selector + group / 4, 4 * (row / 8) + group % 4};
}

/* The 8x8 matrix of 16-bit elements of ldmatrix, stmatrix and movmatrix. A lane has two, one in each half. */
static inline struct fragment_cell cell_of_8x8(unsigned lane, unsigned half, bool transposed)
{
    unsigned across = lane / 4, along = 2 * (lane % 4) + half;
    return transposed ? (struct fragment_cell){along, across} : (struct fragment_cell){across, along};
}

/* The byte matrices of ldmatrix and stmatrix. A row is the 16 bytes that one lane addresses, and `byte`
 * counts through a lane's registers for one matrix. The ISA has only figures; these are CUTLASS's copy
 * traits. */
static inline struct fragment_cell cell_of_8x16(unsigned lane, unsigned byte)
{
    return (struct fragment_cell){lane / 4, 4 * (lane % 4) + byte};
}

static inline struct fragment_cell cell_of_16x16_transposed(unsigned lane, unsigned byte)
{
    return (struct fragment_cell){4 * (lane % 4) + byte % 4, lane / 4 + 8 * (byte / 4)};
}

static inline struct fragment_cell cell_of_16x8_transposed(unsigned lane, unsigned byte)
{
    return (struct fragment_cell){2 * (lane % 4) + byte % 2, lane / 4 + 8 * (byte / 2)};
}
