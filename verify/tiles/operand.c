#include "verify/tiles/operand.h"

#include <math.h>

/* From cuBLAS's manual, "1D Block Scaling Factors Layout", and not from the kernel library: a tile has four
 * blocks of 128 rows, and rows that are 32 apart lie side by side. */
enum { TILE_ROWS = 128, TILE_BLOCKS = 4, TILE_LINES = 32 };

bool operand_draw_scales(struct operand *operand, const struct element_type *type,
                         const struct pattern *pattern, struct random *random)
{
    struct matrix *scales = &operand->scales;
    if (!matrix_create(scales, type, operand->values.rows, divide_up(operand->values.columns, type->block),
                       0))
        return false;
    const struct element_type *moderate = element_type_named("e4m3");
    for (size_t row = 0; row < scales->rows; row++) {
        for (size_t block = 0; block < scales->columns; block++) {
            float scale = fabsf(pattern->draw(random, moderate));
            matrix_set(scales, row, block, scale == 0 ? 1 : scale);
        }
    }
    return true;
}

void operand_free(struct operand *operand)
{
    matrix_free(&operand->values);
    matrix_free(&operand->scales);
}

bool operand_apply_scales(struct matrix *scaled, const struct operand *operand)
{
    const struct matrix *values = &operand->values, *scales = &operand->scales;
    if (!matrix_create(scaled, element_type_named("f32"), values->rows, values->columns, 0))
        return false;
    for (size_t row = 0; row < values->rows; row++)
        for (size_t k = 0; k < values->columns; k++)
            matrix_set(
                scaled, row, k,
                (float)(matrix_value(values, row, k) * matrix_value(scales, row, k / scales->type->block)));
    return true;
}

static void put_values(struct text *bytes, const struct matrix *values)
{
    if (!values->type->is_nibble) {
        text_append(bytes, (const char *)values->bytes, values->size);
        return;
    }
    for (const uint8_t *pair = values->bytes; pair < values->bytes + values->size; pair += 2)
        text_append(bytes, &(char){(char)(pair[0] >> 4 | (pair[1] & 0xf0))}, 1);
}

/* The tile from row `top` and block `left` on, of a matrix whose rows end before `end`. */
static void put_scale_tile(struct text *bytes, const struct matrix *scales, size_t top, size_t end,
                           size_t left)
{
    for (size_t line = 0; line < TILE_LINES; line++) {
        for (size_t row = top + line; row < top + TILE_ROWS; row += TILE_LINES) {
            for (size_t block = left; block < left + TILE_BLOCKS; block++) {
                bool exists = row < end && block < scales->columns;
                text_append(bytes, exists ? (const char *)matrix_element(scales, row, block) : "", 1);
            }
        }
    }
}

static void put_scales(struct text *bytes, const struct matrix *scales, size_t batch)
{
    const size_t height = scales->rows / batch;
    for (size_t first = 0; first < scales->rows; first += height)
        for (size_t top = first; top < first + height; top += TILE_ROWS)
            for (size_t left = 0; left < scales->columns; left += TILE_BLOCKS)
                put_scale_tile(bytes, scales, top, first + height, left);
}

bool operand_lay_out(struct operand_image *image, const struct operand *operand, bool transposed)
{
    *image = (struct operand_image){0};
    struct matrix turned = {0};
    if (transposed && !matrix_transpose(&turned, &operand->values, operand->batch))
        return false;
    const struct matrix *values = transposed ? &turned : &operand->values;
    image->leading = values->leading;
    put_values(&image->bytes, values);
    put_scales(&image->bytes, &operand->scales, operand->batch);
    matrix_free(&turned);
    return !image->bytes.failed;
}
