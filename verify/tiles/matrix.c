#include "verify/tiles/matrix.h"

#include <math.h>
#include <stdlib.h>

/* The kernels want rows to start at multiples of this many bytes. */
enum { ROW_ALIGNMENT = 16 };

bool matrix_create(struct matrix *matrix, const struct element_type *type, size_t rows, size_t columns,
                   size_t margin)
{
    size_t leading = align_up(columns + 1, (size_t)(ROW_ALIGNMENT << type->is_nibble) / type->bytes);
    size_t size = (rows + 2 * margin) * leading * type->bytes;
    *matrix = (struct matrix){type, rows, columns, leading, margin, malloc(size), size};
    if (matrix->bytes)
        memset(matrix->bytes, matrix_blank_byte(type), size);
    return matrix->bytes != NULL;
}

void matrix_free(struct matrix *matrix)
{
    free(matrix->bytes);
    *matrix = (struct matrix){0};
}

bool matrix_transpose(struct matrix *to, const struct matrix *from, size_t batch)
{
    size_t height = from->rows / batch;
    if (!matrix_create(to, from->type, batch * from->columns, height, 0))
        return false;
    for (size_t i = 0; i < from->rows; i++)
        for (size_t j = 0; j < from->columns; j++)
            memcpy(matrix_element(to, i / height * from->columns + j, i % height), matrix_element(from, i, j),
                   from->type->bytes);
    return true;
}

double matrix_value(const struct matrix *matrix, size_t row, size_t column)
{
    return element_decode(matrix->type, matrix_bits(matrix, row, column));
}

void matrix_set(struct matrix *matrix, size_t row, size_t column, float value)
{
    store_bytes(matrix_element(matrix, row, column), element_encode(matrix->type, value),
                matrix->type->bytes);
}

struct stray_writes matrix_find_strays(const struct matrix *output)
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

static bool is_blank(const struct matrix *matrix, size_t row, struct area area)
{
    for (size_t column = area.left; column < area.left + area.width; column++)
        if (matrix_was_written(matrix_element(matrix, row, column), matrix->type))
            return false;
    return true;
}

struct area matrix_written_rows(const struct matrix *matrix, struct area area)
{
    const size_t end = area.top + area.height;
    while (area.top < end && is_blank(matrix, area.top, area))
        area.top++;
    for (area.height = 0; area.top + area.height < end && !is_blank(matrix, area.top + area.height, area);)
        area.height++;
    return area;
}

/* Small enough that no sum is ever rounded. */
static float draw_integer(struct random *random, const struct element_type *type)
{
    return (float)random_below(random, 7) - (type->is_unsigned ? 0.0F : 3.0F);
}

/* Any integer or e2m1; or any sign and fraction, in one of up to eight normal binades below 1. The products
 * then differ enough in size for the tensor cores to drop bits of most. */
static float draw_any(struct random *random, const struct element_type *type)
{
    if (element_is_integer(type) || type->is_nibble)
        return (float)element_decode(type, random_below(random, 256) ^ 0x80);
    uint32_t sign_and_fraction = (uint32_t)random_next(random) & 0x807fffff;
    uint32_t binade = random_below(random, MIN(8, -element_least_exponent(type)));
    union {
        uint32_t bits;
        float value;
    } single = {sign_and_fraction | (126 - binade) << 23};
    return single.value;
}

/* Nothing cancels, so sums grow large and what truncation loses adds up. */
static float draw_positive(struct random *random, const struct element_type *type)
{
    return fminf(fabsf(draw_any(random, type)), (float)type->largest);
}

/* Mostly zeros, of either sign. A step then has few products, or none. */
static float draw_sparse(struct random *random, const struct element_type *type)
{
    float value = draw_any(random, type);
    return random_below(random, 4) == 0 ? value : copysignf(0, value);
}

const struct pattern patterns[PATTERNS] = {
    {"integers", draw_integer}, {"random", draw_any}, {"positive", draw_positive}, {"sparse", draw_sparse}};

void matrix_fill(struct matrix *matrix, const struct pattern *pattern, struct random *random)
{
    for (size_t row = 0; row < matrix->rows; row++)
        for (size_t column = 0; column < matrix->columns; column++)
            matrix_set(matrix, row, column, pattern->draw(random, matrix->type));
}
