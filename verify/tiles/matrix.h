/* Matrices as a kernel finds them in memory, and the data that verify fills them with. */
#pragma once

#include "base/random.h"
#include "verify/compare/tiling.h"
#include "verify/tiles/element.h"

/* Rows are padded, and there may be a margin of rows above and below. Padding, margins and elements all start
 * blank: a NaN, or a large integer, which spoils any sum that it gets into. The matrices of a batch are one
 * matrix, each below the one before. */
struct matrix {
    const struct element_type *type;
    size_t rows, columns, leading, margin;
    uint8_t *bytes; /* from the start of the upper margin */
    size_t size;
};

/* False when out of memory. */
bool matrix_create(struct matrix *matrix, const struct element_type *type, size_t rows, size_t columns,
                   size_t margin);
void matrix_free(struct matrix *matrix);

static inline uint8_t *matrix_element(const struct matrix *matrix, size_t row, size_t column)
{
    return matrix->bytes + ((matrix->margin + row) * matrix->leading + column) * matrix->type->bytes;
}

static inline uint32_t matrix_bits(const struct matrix *matrix, size_t row, size_t column)
{
    return (uint32_t)load_bytes(matrix_element(matrix, row, column), matrix->type->bytes);
}

/* Hardware never makes the blank NaN, since its own is positive, and no sum of verify's data comes near the
 * blank integer. */
static inline uint8_t matrix_blank_byte(const struct element_type *type)
{
    return element_is_integer(type) ? 0x80 : 0xff;
}

static inline bool matrix_was_written(const uint8_t *element, const struct element_type *type)
{
    return load_bytes(element, type->bytes) != low_mask(8 * type->bytes) / 0xff * matrix_blank_byte(type);
}

/* The first run of the area's rows that have been written in. It may have no height. */
struct area matrix_written_rows(const struct matrix *matrix, struct area area);

/* Elements of the padding and margins that were written to. */
struct stray_writes {
    size_t count;
    ptrdiff_t row, column; /* of the first; rows of the upper margin are negative */
};

struct stray_writes matrix_find_strays(const struct matrix *output);

/* Some of its rows, in the same memory. */
static inline struct matrix matrix_rows(const struct matrix *matrix, size_t first, size_t count)
{
    return (struct matrix){matrix->type, count, matrix->columns, matrix->leading,
                           .bytes = matrix_element(matrix, first, 0)};
}

/* Creates a batch in which each matrix of `from` is transposed. False when out of memory. */
bool matrix_transpose(struct matrix *to, const struct matrix *from, size_t batch);

double matrix_value(const struct matrix *matrix, size_t row, size_t column);

/* Drops the bits of `value` that the type has no room for. */
void matrix_set(struct matrix *matrix, size_t row, size_t column, float value);

struct pattern {
    const char *name;
    float (*draw)(struct random *random, const struct element_type *type);
};

enum { PATTERN_INTEGERS, PATTERN_RANDOM, PATTERN_POSITIVE, PATTERN_SPARSE, PATTERNS };
extern const struct pattern patterns[PATTERNS];

void matrix_fill(struct matrix *matrix, const struct pattern *pattern, struct random *random);
