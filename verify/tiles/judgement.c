#include "verify/tiles/judgement.h"

const char *const side_keys[SIDES] = {"emulator", "gpu"};

static bool is_allowed(const void *user, size_t row, size_t column)
{
    const struct judgement *self = user;
    struct expectation expected = judgement_expects(self, row, column);
    double value = matrix_value(self->output, row, column);
    return value >= expected.least && value <= expected.most; /* false for a NaN */
}

bool judge_tiles(struct judgement *self, const struct tiles *tiles)
{
    VEC_FOR_EACH (tile, &tiles->list) {
        struct bad_tile bad = {.tile = *tile};
        FOR_EACH_CELL (row, column, tile->area) {
            if (!is_allowed(self, row, column) && bad.count++ == 0) {
                bad.row = row;
                bad.column = column;
            }
        }
        if (bad.count && !VEC_PUSH(&self->bad_tiles, bad))
            return false;
    }
    return true;
}

static json_t *values_json(const void *user, size_t row, size_t column)
{
    const struct judgement *self = user;
    const struct matrix *output = self->output;
    const struct expectation expected = judgement_expects(self, row, column);
    return json_pack("{so s{so so so}}", side_keys[self->side],
                     element_json(matrix_bits(output, row, column), output->type->bytes,
                                  matrix_value(output, row, column)),
                     "oracle", "exact", number_json(expected.exact), "least", number_json(expected.least),
                     "most", number_json(expected.most));
}

json_t *judgement_json(const struct judgement *self)
{
    json_t *tiles = self->output ? json_array() : json_null();
    VEC_FOR_EACH (bad, &self->bad_tiles)
        json_array_append_new(tiles, bad_tile_json(bad, &(struct witnesses){is_allowed, values_json, self},
                                                   json_array_size(tiles) < MOST_DETAILED_TILES));
    return tiles;
}
