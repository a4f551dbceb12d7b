/* Tiles of 8-bit and 1-bit integers. */
#pragma once

#include "num/vector/lanes.h"

enum { INTEGER_VECTORS = 4 };

VECTOR floats top_bytes(enum type type, words top)
{
    return CONVERT(type == TYPE_S8 ? (ints)top >> 24 : (ints)(top >> 24), floats);
}

/* b[k][vector] gets element k of a vector of columns. */
VECTOR void decode_integer_columns(enum type type, const uint8_t *columns, size_t size, unsigned vector,
                                   floats b[][INTEGER_VECTORS])
{
    for (size_t offset = 0; offset < size; offset += 16) {
        words packed[4];
        transpose_words(columns + offset, size, packed);
        UNROLLED
        for (size_t i = 0; i < 16; i++)
            b[offset + i][vector] = top_bytes(type, packed[i / 4] << (24 - 8 * (i % 4)));
    }
}

/* The sum of 32 products of bytes is exact in f32. `b_index` is NULL if the tile is dense. */
VECTOR void sum_integers(const float *a, floats b[][INTEGER_VECTORS], const uint8_t *b_index,
                         unsigned vectors, floats sums[INTEGER_VECTORS])
{
    for (size_t k = 0; k < MMA_K_BYTES; k++) {
        const floats of_a = (floats)((words){0} + (union f32){.value = a[k]}.bits);
        UNROLLED
        for (size_t v = 0; v < vectors; v++)
            sums[v] = multiply_add_floats(of_a, b[b_index ? b_index[k] : k][v], sums[v]);
    }
}

VECTOR void integer_panel(const struct mma_arithmetic *arithmetic, const struct mma_tile *tile,
                          const float *a, size_t column, unsigned vectors)
{
    const size_t size = tile->b_index ? 2 * MMA_K_BYTES : MMA_K_BYTES;
    floats b[2 * MMA_K_BYTES][INTEGER_VECTORS];
    for (unsigned v = 0; v < vectors; v++)
        decode_integer_columns(arithmetic->b, tile->b + (column + (size_t)v * LANES) * size, size, v, b);
    for (size_t m = 0; m < tile->m; m++) {
        uint32_t *d = mma_d_row(tile, m) + column;
        floats sums[INTEGER_VECTORS] = {0};
        if (tile->b_index)
            sum_integers(a + m * MMA_K_BYTES, b, tile->b_index + m * MMA_K_BYTES, vectors, sums);
        else
            sum_integers(a + m * MMA_K_BYTES, b, NULL, vectors, sums);
        UNROLLED
        for (size_t v = 0; v < vectors; v++) {
            ints sum = CONVERT(sums[v], ints),
                 c = tile->accumulate ? (ints)load_words(d + v * LANES) : splat(0);
            if (arithmetic->saturate)
                c = max_ints(min_ints(c, INT32_MAX - max_ints(sum, splat(0))),
                             INT32_MIN - min_ints(sum, splat(0)));
            store_words(d + v * LANES, (words)c + (words)sum);
        }
    }
}

TARGET static void multiply_integers(const struct mma_arithmetic *arithmetic, const struct mma_tile *tile,
                                     size_t column, size_t end)
{
    _Alignas(words) float a[MMA_MAX_M * MMA_K_BYTES];
    for (size_t i = 0; i < (size_t)tile->m * MMA_K_BYTES; i += LANES)
        store_words(a + i, (words)top_bytes(arithmetic->a, load_8_bits(tile->a + i) << 24));
    for (; end - column >= INTEGER_VECTORS * LANES; column += INTEGER_VECTORS * LANES)
        integer_panel(arithmetic, tile, a, column, INTEGER_VECTORS);
    for (; column < end; column += LANES)
        integer_panel(arithmetic, tile, a, column, 1);
}

TARGET static void count_common_bits(const struct mma_tile *tile, size_t first, size_t end)
{
    for (size_t m = 0; m < tile->m; m++) {
        for (size_t n = first; n < end; n++) {
            uint32_t *d = mma_d_row(tile, m) + n, sum = tile->accumulate ? *d : 0;
            UNROLLED
            for (size_t at = 0; at < MMA_K_BYTES; at += 8)
                sum += count_bits(load_bytes(tile->a + m * MMA_K_BYTES + at, 8) &
                                  load_bytes(tile->b + n * MMA_K_BYTES + at, 8));
            *d = sum;
        }
    }
}
