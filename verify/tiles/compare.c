#include "verify/tiles/compare.h"

size_t count_tiles(const struct kernel *kernel, struct shape shape)
{
    return shape.batch * divide_up(shape.m, kernel->tile_m) * divide_up(shape.n, kernel->tile_n);
}

static bool agrees(const struct matrix *output, struct witness witness, size_t row, size_t column)
{
    if (witness.matrix)
        return matrix_bits(output, row, column) == matrix_bits(witness.matrix, row, column);
    struct expectation expected = result_expect(witness.result, witness.oracle, row, column, output->type);
    double value = matrix_value(output, row, column);
    return value >= expected.least && value <= expected.most; /* false for a NaN */
}

/* `height` is that of one product. */
static struct bad_tile compare_tile(const struct comparison *comparison, const struct kernel *kernel,
                                    size_t height, size_t tile_row, size_t tile_column)
{
    const struct matrix *output = comparison->output;
    const size_t down = divide_up(height, kernel->tile_m),
                 width = kernel->tile_n / result_narrowing(kernel->result);
    const size_t first_row = tile_row / down * height, top = first_row + tile_row % down * kernel->tile_m,
                 left = tile_column * width;
    struct bad_tile tile = {.tile_row = tile_row, .tile_column = tile_column};
    for (size_t row = top; row < MIN(top + kernel->tile_m, first_row + height); row++) {
        for (size_t column = left; column < MIN(left + width, output->columns); column++) {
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
                   size_t batch, struct witness witness)
{
    *comparison = (struct comparison){.output = output, .witness = witness};
    const size_t height = output->rows / batch,
                 product_columns = output->columns * result_narrowing(kernel->result);
    for (size_t row = 0; row < batch * divide_up(height, kernel->tile_m); row++) {
        for (size_t column = 0; column < divide_up(product_columns, kernel->tile_n); column++) {
            struct bad_tile tile = compare_tile(comparison, kernel, height, row, column);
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
