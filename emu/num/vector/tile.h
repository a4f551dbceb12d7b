/* A path's one function, for every kind of tile. */
#pragma once

#include "num/vector/groups.h"
#include "num/vector/products.h"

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

static void compute_columns(const struct mma_arithmetic *arithmetic, const struct mma_tile *tile,
                            size_t first, size_t end)
{
    if (arithmetic->a == TYPE_B1)
        count_common_bits(tile, first, end);
    else
        WITH_ROUNDING_TOWARD_ZERO(
            (dot_is_grouped(arithmetic) ? multiply_groups : multiply_elements)(arithmetic, tile, first, end));
}
