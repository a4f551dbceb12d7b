/* How tiles cover an output. Rows, and rows of tiles, are numbered on from one matrix of a batch to the next.
 */
#pragma once

#include "base/bits.h"
#include "base/vec.h"

/* Elements of an output. */
struct area {
    size_t top, left, height, width;
};

#define FOR_EACH_CELL(row, column, area)                                       \
    for (size_t row = (area).top; (row) < (area).top + (area).height; (row)++) \
        for (size_t column = (area).left; (column) < (area).left + (area).width; (column)++)

struct tile {
    size_t row, column; /* among the tiles */
    struct area area;   /* cut off at a ragged edge */
};

struct tiling {
    size_t rows, columns;
    size_t height; /* of one matrix */
    size_t tile_height, tile_width;
};

size_t tiling_down(struct tiling tiling);
size_t tiling_across(struct tiling tiling);

static inline size_t tiling_count(struct tiling tiling)
{
    return tiling_down(tiling) * tiling_across(tiling);
}

/* Row by row. */
struct tile tiling_nth(struct tiling tiling, size_t index);

struct tiles {
    VEC(struct tile) list;
};

/* Whether any of the tiles has an element of the area. NULL stands for all tiles. */
bool tiles_meet(const struct tiles *tiles, struct area area);
