/* A kernel's output against a second witness, tile by tile. */
#pragma once

#include "verify/tiles/catalogue.h"

/* Either the matrix or the oracle is set. */
struct witness {
    const struct matrix *matrix; /* must have the same bits */
    const struct oracle *oracle; /* must allow the values */
    enum result result;          /* of the oracle's product */
};

struct bad_tile {
    size_t tile_row, tile_column;
    size_t elements, bad_elements;
    size_t row, column; /* of the first bad element, in the whole output */
};

struct comparison {
    const struct matrix *output; /* NULL if the comparison was not made */
    struct witness witness;
    VEC(struct bad_tile) bad_tiles;
};

size_t count_tiles(const struct kernel *kernel, struct shape shape);

/* Rows of tiles are numbered on through a batch. False when out of memory. */
bool compare_tiles(struct comparison *comparison, const struct kernel *kernel, const struct matrix *output,
                   size_t batch, struct witness witness);

/* Elements of the padding and margins that were written to. */
struct stray_writes {
    size_t count;
    ptrdiff_t row, column; /* of the first; rows of the upper margin are negative */
};

struct stray_writes find_stray_writes(const struct matrix *output);
