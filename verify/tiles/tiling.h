/* How a kernel's tiles cover its output. Rows, and rows of tiles, are numbered on from one matrix to the
 * next.
 */
#pragma once

#include "verify/tiles/catalogue.h"

struct tiling {
    size_t rows, columns;
    size_t height; /* of one matrix */
    size_t tile_height, tile_width;
    size_t down, across; /* tiles in the whole output */
};

struct tile {
    size_t row, column;              /* among the tiles */
    size_t top, left, height, width; /* its elements, cut off at a ragged edge */
};

struct tiling tiling_of(const struct kernel *kernel, struct shape shape);

static inline size_t tiling_count(struct tiling tiling)
{
    return tiling.down * tiling.across;
}

/* Row by row. */
struct tile tiling_nth(struct tiling tiling, size_t index);
