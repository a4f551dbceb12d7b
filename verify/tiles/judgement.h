/* One side's output before the oracle, tile by tile. */
#pragma once

#include "verify/compare/bad_tile.h"
#include "verify/tiles/problem.h"

struct judgement {
    const struct kernel *kernel;
    const struct problem *problem;
    double alpha;
    enum side side;
    const struct matrix *output; /* NULL if none was made */
    VEC(struct bad_tile) bad_tiles;
};

static inline struct expectation judgement_expects(const struct judgement *self, size_t row, size_t column)
{
    return problem_expect(self->problem, self->kernel, self->alpha, row, column);
}

/* Lists the bad ones among these tiles. False when out of memory. */
bool judge_tiles(struct judgement *self, const struct tiles *tiles);

/* The list of bad tiles, or null. */
json_t *judgement_json(const struct judgement *self);

/* "emulator" and "gpu". */
extern const char *const side_keys[SIDES];
