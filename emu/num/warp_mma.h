/* The arithmetic of mma.sync and wmma.mma, D = A * B + C, bit for bit. ptxas builds several forms from other
 * instructions, and that decides their bits: docs/numerics.md lists them. */
#pragma once

#include "num/mma.h"
#include "num/real.h"

enum { WARP_MMA_MAX_LINES = 32, WARP_MMA_MAX_OUTPUTS = 256, WARP_MMA_MAX_OPERAND_BYTES = 2048 };

struct warp_mma_arithmetic {
    enum type a, b, c, d;
    unsigned m, n, k; /* as in the instruction's name */
    bool is_wmma, sparse;
    bool saturate;          /* integers */
    bool xor_bits;          /* b1: .xor.popc, not .and.popc */
    enum rounding rounding; /* f64 */
};

/* A line is a row of A or a column of B. Its elements are packed, and zeros fill it up to its pitch. */
struct warp_mma_tile {
    _Alignas(32) uint8_t a[WARP_MMA_MAX_OPERAND_BYTES];
    uint8_t b[WARP_MMA_MAX_OPERAND_BYTES];
    uint8_t b_index[16 * MMA_K_BYTES]; /* as in struct mma_tile; a byte of two 4-bit elements counts as one */
    union {
        uint32_t words[WARP_MMA_MAX_OUTPUTS];
        uint64_t doubles[WARP_MMA_MAX_OUTPUTS / 2];
    } d; /* [row][n]: C, which becomes D */
};

/* m8n8k4 of f16 is four separate products. Their lines, and their rows of D, lie one after another. */
static inline unsigned warp_mma_products(const struct warp_mma_arithmetic *arithmetic)
{
    return arithmetic->a == TYPE_F16 && arithmetic->k == 4 ? 4 : 1;
}

static inline unsigned warp_mma_line_bytes(const struct warp_mma_arithmetic *arithmetic, bool is_b)
{
    return arithmetic->k * type_bits(arithmetic->a) / 8 >> (arithmetic->sparse && !is_b);
}

static inline unsigned warp_mma_pitch(const struct warp_mma_arithmetic *arithmetic, bool is_b)
{
    return MAX(warp_mma_line_bytes(arithmetic, is_b), (unsigned)MMA_K_BYTES << (arithmetic->sparse && is_b));
}

/* Leaves A and B undefined. */
void warp_mma_compute(enum arch arch, const struct warp_mma_arithmetic *arithmetic,
                      struct warp_mma_tile *tile);
