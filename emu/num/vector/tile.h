/* A path's one function, for every kind of tile. */
#pragma once

#include "num/vector/groups.h"
#include "num/vector/integers.h"
#include "num/vector/products.h"

static void compute_columns(const struct mma_arithmetic *arithmetic, const struct mma_tile *tile,
                            size_t first, size_t end)
{
    if (arithmetic->a == TYPE_B1)
        count_common_bits(tile, first, end);
    else if (arithmetic->d == TYPE_S32)
        multiply_integers(arithmetic, tile, first, end);
    else
        WITH_ROUNDING_TOWARD_ZERO(
            (dot_is_grouped(arithmetic) ? multiply_groups : multiply_elements)(arithmetic, tile, first, end));
}
