/* The 64-bit descriptor of a matrix in shared memory, and the addresses that it yields. */
#pragma once

#include "base/arch.h"
#include "desc/field.h"
#include "desc/swizzle.h"

/* Indices into a format's fields. Only sm_100a has the last two. */
enum matrix_field {
    MATRIX_START,
    MATRIX_LBO,
    MATRIX_SBO,
    MATRIX_BASE_OFFSET,
    MATRIX_SWIZZLE,
    MATRIX_VERSION,
    MATRIX_LBO_MODE,
};

extern const struct format matrix_formats[ARCH_COUNT];

/* What a descriptor holds before any field is set: on sm_100a, the version. */
uint64_t matrix_blank(enum arch arch);

struct matrix_layout {
    uint32_t start, lbo, sbo;
    unsigned base_offset;
    unsigned row_bytes; /* of the swizzle pattern */
    bool wide_atoms;    /* the swizzle moves 32 bytes at a time, and its pattern has 4 rows */
};

struct matrix_layout matrix_decode(enum arch arch, uint64_t descriptor);

/* False if the architecture has no such descriptor. `problem` then gets the field and its legal values. */
bool matrix_is_legal(enum arch arch, uint64_t descriptor, struct text *problem);

/* The same, for a swizzle that does not go with the operand's major order and type. */
bool matrix_suits_order(const struct matrix_layout *layout, bool mn_major, unsigned element_bytes,
                        struct text *problem);

/* Its own inverse. */
static inline uint32_t matrix_swizzle(const struct matrix_layout *layout, uint32_t address)
{
    return swizzle_atoms(address, layout->row_bytes, CHUNK_BYTES << layout->wide_atoms, layout->base_offset);
}

/* `mn` is a row of A or a column of B; `k_byte` counts bytes along K within one instruction. LBO leads to the
 * next pattern along K, which a swizzled operand needs only as the 64-byte B of a sparse MMA under 32B. */
static inline uint32_t matrix_k_major_address(const struct matrix_layout *layout, unsigned mn,
                                              unsigned k_byte)
{
    unsigned width = layout->row_bytes;
    uint32_t offset = mn % 8 * width + mn / 8 * layout->sbo;
    offset += (k_byte & (width - 1)) + (k_byte >> lowest_bit(width)) * layout->lbo;
    return swizzle(layout->start + offset, width, layout->base_offset);
}

/* `mn_byte` counts bytes along M or N; `k` counts elements. With a swizzle, LBO and SBO trade places. */
static inline uint32_t matrix_mn_major_address(const struct matrix_layout *layout, unsigned mn_byte,
                                               unsigned k)
{
    unsigned width = layout->row_bytes;
    uint32_t mn_step = width == NO_SWIZZLE ? layout->sbo : layout->lbo;
    uint32_t k_step = width == NO_SWIZZLE ? layout->lbo : layout->sbo;
    uint32_t offset = (mn_byte & (width - 1)) + (mn_byte >> lowest_bit(width)) * mn_step;
    offset += layout->wide_atoms ? k % 4 * width + k / 4 * k_step : k % 8 * width + k / 8 * k_step;
    return matrix_swizzle(layout, layout->start + offset);
}
