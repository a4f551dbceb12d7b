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

/* An operand is lines of bytes. They run along K, or along M or N if it is MN-major, where with a swizzle LBO
 * and SBO trade places. A K-major operand reaches a second pattern along K, LBO away, only with no swizzle or
 * as the 64-byte B of a sparse MMA under 32B. */
static inline uint32_t matrix_along_line(const struct matrix_layout *layout, bool mn_major, unsigned byte)
{
    unsigned width = layout->row_bytes;
    uint32_t step = mn_major && width == NO_SWIZZLE ? layout->sbo : layout->lbo;
    return (byte & (width - 1)) + (byte >> lowest_bit(width)) * step;
}

static inline uint32_t matrix_across_lines(const struct matrix_layout *layout, bool mn_major, unsigned line)
{
    unsigned width = layout->row_bytes, log2_rows = mn_major && layout->wide_atoms ? 2 : 3;
    uint32_t step = mn_major && width == NO_SWIZZLE ? layout->lbo : layout->sbo;
    return (line & ((1U << log2_rows) - 1)) * width + (line >> log2_rows) * step;
}

/* `mn` is a row of A or a column of B; `k_byte` counts bytes along K within one instruction. */
static inline uint32_t matrix_k_major_address(const struct matrix_layout *layout, unsigned mn,
                                              unsigned k_byte)
{
    uint32_t offset = matrix_across_lines(layout, false, mn) + matrix_along_line(layout, false, k_byte);
    return swizzle(layout->start + offset, layout->row_bytes, layout->base_offset);
}

/* `mn_byte` counts bytes along M or N; `k` counts elements. */
static inline uint32_t matrix_mn_major_address(const struct matrix_layout *layout, unsigned mn_byte,
                                               unsigned k)
{
    return matrix_swizzle(layout, layout->start + matrix_across_lines(layout, true, k) +
                                      matrix_along_line(layout, true, mn_byte));
}
