#include "verify/tiles/compare.h"

#include <inttypes.h>
#include <stdio.h>

bool comparison_agrees(const struct comparison *comparison, size_t row, size_t column)
{
    if (comparison->twin)
        return matrix_bits(comparison->output, row, column) == matrix_bits(comparison->twin, row, column);
    struct expectation expected = problem_expect(comparison->problem, comparison->kernel, row, column);
    double value = matrix_value(comparison->output, row, column);
    return value >= expected.least && value <= expected.most; /* false for a NaN */
}

static struct bad_tile compare_tile(const struct comparison *comparison, struct tile tile)
{
    struct bad_tile bad = {.tile = tile};
    for (size_t row = tile.top; row < tile.top + tile.height; row++) {
        for (size_t column = tile.left; column < tile.left + tile.width; column++) {
            if (!comparison_agrees(comparison, row, column) && bad.bad_elements++ == 0) {
                bad.row = row;
                bad.column = column;
            }
        }
    }
    return bad;
}

bool compare_tiles(struct comparison *comparison)
{
    const struct tiling tiling = tiling_of(comparison->kernel, comparison->problem->shape);
    for (size_t i = 0; i < tiling_count(tiling); i++) {
        struct bad_tile bad = compare_tile(comparison, tiling_nth(tiling, i));
        if (bad.bad_elements && !VEC_PUSH(&comparison->bad_tiles, bad))
            return false;
    }
    return true;
}

struct hex element_hex(const struct matrix *matrix, size_t row, size_t column)
{
    struct hex hex;
    snprintf(hex.digits, sizeof hex.digits, "0x%0*" PRIx32, (int)MIN(2 * matrix->type->bytes, 8),
             matrix_bits(matrix, row, column));
    return hex;
}

struct stray_writes find_stray_writes(const struct matrix *output)
{
    struct stray_writes strays = {0};
    const ptrdiff_t rows = output->rows, margin = output->margin;
    const size_t bytes = output->type->bytes;
    for (ptrdiff_t row = -margin; row < rows + margin; row++) {
        const uint8_t *start = output->bytes + (size_t)(row + margin) * output->leading * bytes;
        for (size_t column = row >= 0 && row < rows ? output->columns : 0; column < output->leading;
             column++) {
            if (matrix_was_written(start + column * bytes, output->type) && strays.count++ == 0) {
                strays.row = row;
                strays.column = column;
            }
        }
    }
    return strays;
}
