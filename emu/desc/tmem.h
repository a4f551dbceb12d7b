/* Tensor memory: its addresses, and which cell each instruction means. */
#pragma once

#include "desc/field.h"
#include "desc/tcgen05_form.h"

/* Each of four warps reaches one quarter of the lanes. */
enum { TMEM_LANES = 128, TMEM_COLUMNS = 512, QUARTER_LANES = 32, QUARTERS = 4, TMEM_MAX_REGISTERS = 128 };

/* An A in TMEM has 32 bytes in each lane. */
enum { TMEM_A_COLUMNS = 8 };

extern const struct format tmem_address_format;

struct tmem_cell {
    unsigned lane, column;
};

static inline struct tmem_cell tmem_decode(uint32_t address)
{
    return (struct tmem_cell){address >> 16, address & 0xffff};
}

static inline uint32_t tmem_address(unsigned lane, unsigned column)
{
    return lane << 16 | column;
}

/* False if there is no such cell. `problem` then gets the field and its legal values. */
bool tmem_address_is_legal(uint32_t address, struct text *problem);

/* The shapes of tcgen05.ld and st. */
enum tmem_shape {
    SHAPE_32X32B,
    SHAPE_16X64B,
    SHAPE_16X128B,
    SHAPE_16X256B,
    SHAPE_16X32BX2,
    TMEM_SHAPE_COUNT
};

extern const char *const tmem_shape_names[TMEM_SHAPE_COUNT + 1];

/* The registers of each thread for .x1. */
static inline unsigned tmem_shape_registers(enum tmem_shape shape)
{
    return shape == SHAPE_16X256B ? 4 : shape == SHAPE_16X128B ? 2 : 1;
}

/* The columns that .x1 spans; with 16x32bx2, that each half spans. */
static inline unsigned tmem_shape_columns(enum tmem_shape shape)
{
    return shape == SHAPE_32X32B || shape == SHAPE_16X32BX2 ? 1 : 2 * tmem_shape_registers(shape);
}

/* The cell of a thread's register, from the instruction's address. Packing doubles the column. With
 * 16x32bx2, threads 16 to 31 then add the instruction's offset. */
static inline struct tmem_cell tmem_register_cell(enum tmem_shape shape, unsigned thread, unsigned index)
{
    switch (shape) {
    case SHAPE_16X64B:
        return (struct tmem_cell){thread / 4 + 8 * (thread % 2), 2 * index + thread / 2 % 2};
    case SHAPE_16X128B:
        return (struct tmem_cell){thread / 4 + 8 * (index % 2), 4 * (index / 2) + thread % 4};
    case SHAPE_16X256B:
        return (struct tmem_cell){thread / 4 + 8 * (index / 2 % 2),
                                  8 * (index / 4) + 2 * (thread % 4) + index % 2};
    case SHAPE_16X32BX2:
        return (struct tmem_cell){thread % 16, index};
    default:
        return (struct tmem_cell){thread, index};
    }
}

/* The shapes of tcgen05.cp, each with its multicast. */
enum tmem_copy_shape {
    COPY_128X256B,
    COPY_128X128B,
    COPY_64X128B_02_13,
    COPY_64X128B_01_23,
    COPY_32X128B,
    COPY_4X256B,
    COPY_SHAPE_COUNT
};

struct tmem_copy_info {
    const char *name; /* as PTX spells it */
    unsigned rows, row_bytes;
    unsigned first_rows[QUARTERS]; /* the source row that each quarter starts with */
};

extern const struct tmem_copy_info tmem_copy_shapes[COPY_SHAPE_COUNT];

/* How an MMA spreads one CTA's rows of D over the lanes. With fewer rows than lanes, either half of each
 * quarter is idle, or the rows repeat and each repeat takes a part of N. */
struct tmem_layout {
    char letter; /* as the ISA names it */
    unsigned rows, parts;
    unsigned quarter_rows; /* 32, or 16 */
};

struct tmem_layout tmem_layout_of(const struct tcgen05_form *form, unsigned m);

static inline unsigned tmem_first_row(const struct tmem_layout *layout, unsigned quarter)
{
    return quarter * layout->quarter_rows % layout->rows;
}

static inline unsigned tmem_part(const struct tmem_layout *layout, unsigned quarter)
{
    return quarter * layout->quarter_rows / layout->rows;
}

struct tmem_nibble {
    struct tmem_cell cell;
    unsigned first_bit;
};

/* Where the sparsity metadata is for one group of the row that is in `lane`. The selector adds to the column.
 */
static inline struct tmem_nibble tmem_metadata_nibble(enum mma_kind kind, unsigned lane, unsigned group)
{
    if (mma_element_bytes(kind) == 1)
        return (struct tmem_nibble){{lane, group / 8}, 4 * (group % 8)};
    return (struct tmem_nibble){{16 * (lane / 16) + 8 * (group / 4) + lane % 8, 0},
                                16 * (lane / 8 % 2) + 4 * (group % 4)};
}

/* The cell with the scale factors of a row of A, or of a column of the quarter's part of B. */
static inline struct tmem_cell tmem_scale_cell(unsigned quarter, unsigned index)
{
    return (struct tmem_cell){QUARTER_LANES * quarter + index % QUARTER_LANES, index / QUARTER_LANES};
}

/* In TMEM a 4-bit element that has a byte to itself takes bits 2 to 5, and a 6-bit one bits 0 to 5. */
static inline unsigned tmem_element_shift(unsigned element_bits)
{
    return element_bits == 4 ? 2 : 0;
}
