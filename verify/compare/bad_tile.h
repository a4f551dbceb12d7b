/* A tile in which two witnesses disagree, and how a JSON report has it. */
#pragma once

#include "verify/common/json_values.h"
#include "verify/compare/tiling.h"

/* A report details its first few; beyond those it would mostly grow. */
enum { MOST_TILES_IN_TEXT = 6, MOST_DETAILED_TILES = 16 };

struct bad_tile {
    struct tile tile;
    size_t count;       /* of its bad elements */
    size_t row, column; /* of the first, in the whole output */
};

struct witnesses {
    bool (*agree)(const void *user, size_t row, size_t column);
    json_t *(*values)(const void *user, size_t row, size_t column); /* an object with a member for each */
    const void *user;
};

/* With `is_detailed` it has a bit for each element, and the values of the first bad ones. */
json_t *bad_tile_json(const struct bad_tile *bad, const struct witnesses *witnesses, bool is_detailed);

/* The members of a case that tell which tiles were compared. `sample` is NULL unless some were left out. */
json_t *coverage_json(struct tiling tiling, size_t count, const struct tiles *sample);
