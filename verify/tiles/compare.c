#include "verify/tiles/compare.h"

size_t count_tiles(const struct kernel *kernel, size_t rows, size_t columns)
{
    return divide_up(rows, kernel->tile_m) * divide_up(columns, kernel->tile_n);
}

static bool agrees(const struct matrix *output, struct witness witness, size_t row, size_t column)
{
    if (witness.matrix)
        return matrix_bits(output, row, column) == matrix_bits(witness.matrix, row, column);
    struct expectation expected = oracle_expect(witness.oracle, row, column, output->type);
    double value = matrix_value(output, row, column);
    return value >= expected.least && value <= expected.most; /* false for a NaN */
}

static struct bad_tile compare_tile(const struct comparison *comparison, const struct kernel *kernel,
                                    size_t top, size_t left)
{
    const struct matrix *output = comparison->output;
    struct bad_tile tile = {.tile_row = top / kernel->tile_m, .tile_column = left / kernel->tile_n};
    for (size_t row = top; row < MIN(top + kernel->tile_m, output->rows); row++) {
        for (size_t column = left; column < MIN(left + kernel->tile_n, output->columns); column++) {
            tile.elements++;
            if (!agrees(output, comparison->witness, row, column) && tile.bad_elements++ == 0) {
                tile.row = row;
                tile.column = column;
            }
        }
    }
    return tile;
}

bool compare_tiles(struct comparison *comparison, const struct kernel *kernel, const struct matrix *output,
                   struct witness witness)
{
    *comparison = (struct comparison){.output = output, .witness = witness};
    for (size_t top = 0; top < output->rows; top += kernel->tile_m) {
        for (size_t left = 0; left < output->columns; left += kernel->tile_n) {
            struct bad_tile tile = compare_tile(comparison, kernel, top, left);
            if (tile.bad_elements && !VEC_PUSH(&comparison->bad_tiles, tile))
                return false;
        }
    }
    return true;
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
