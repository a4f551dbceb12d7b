/* A kernel's output against a second witness, tile by tile. */
#pragma once

#include "verify/tiles/problem.h"
#include "verify/tiles/tiling.h"

struct bad_tile {
    struct tile tile;
    size_t bad_elements;
    size_t row, column; /* of the first, in the whole output */
};

struct comparison {
    const struct kernel *kernel;
    const struct problem *problem;
    enum side side;
    const struct matrix *output; /* NULL if the comparison was not made */
    const struct matrix *twin; /* must have the same bits; if it is NULL, the oracle must allow the values */
    VEC(struct bad_tile) bad_tiles;
};

bool comparison_agrees(const struct comparison *comparison, size_t row, size_t column);

/* Lists the bad tiles. False when out of memory. */
bool compare_tiles(struct comparison *comparison);

/* An element's bits, such as 0x3f80. */
struct hex {
    char digits[sizeof "0x12345678"];
};

struct hex element_hex(const struct matrix *matrix, size_t row, size_t column);

/* Elements of the padding and margins that were written to. */
struct stray_writes {
    size_t count;
    ptrdiff_t row, column; /* of the first; rows of the upper margin are negative */
};

struct stray_writes find_stray_writes(const struct matrix *output);
