#include "verify/tiles/matrix.h"

#include <stdlib.h>

/* The kernels want rows to start at multiples of this many bytes. */
enum { ROW_ALIGNMENT = 16 };

const struct element_type *element_type_named(const char *name)
{
    static const struct element_type types[] = {{"f32", 4, 24}, {"bf16", 2, 8}};
    for (size_t i = 0; i < ARRAY_SIZE(types); i++)
        if (strcmp(types[i].name, name) == 0)
            return &types[i];
    return NULL;
}

bool matrix_create(struct matrix *matrix, const struct element_type *type, size_t rows, size_t columns,
                   size_t margin)
{
    size_t leading = align_up(columns + 1, ROW_ALIGNMENT / type->bytes);
    size_t size = (rows + 2 * margin) * leading * type->bytes;
    *matrix = (struct matrix){type, rows, columns, leading, margin, malloc(size), size};
    if (matrix->bytes)
        memset(matrix->bytes, 0xff, size);
    return matrix->bytes != NULL;
}

void matrix_free(struct matrix *matrix)
{
    free(matrix->bytes);
    *matrix = (struct matrix){0};
}

union single {
    uint32_t bits;
    float value;
};

double matrix_value(const struct matrix *matrix, size_t row, size_t column)
{
    return (union single){matrix_bits(matrix, row, column) << (32 - 8 * matrix->type->bytes)}.value;
}

void matrix_set(struct matrix *matrix, size_t row, size_t column, float value)
{
    size_t bytes = matrix->type->bytes;
    store_bytes(matrix_element(matrix, row, column), (union single){.value = value}.bits >> (32 - 8 * bytes),
                bytes);
}

/* Small enough that no sum is ever rounded. */
static float draw_integer(struct random *random)
{
    return (float)random_below(random, 7) - 3;
}

/* Any sign and fraction, in one of the eight binades below 1: the products then differ enough in size for
 * the tensor cores to drop bits of most. */
static float draw_fraction(struct random *random)
{
    uint32_t sign_and_fraction = (uint32_t)random_next(random) & 0x807fffff;
    return (union single){sign_and_fraction | (126 - random_below(random, 8)) << 23}.value;
}

const struct pattern patterns[PATTERNS] = {{"integers", draw_integer}, {"random", draw_fraction}};

void matrix_fill(struct matrix *matrix, const struct pattern *pattern, struct random *random)
{
    for (size_t row = 0; row < matrix->rows; row++)
        for (size_t column = 0; column < matrix->columns; column++)
            matrix_set(matrix, row, column, pattern->draw(random));
}
