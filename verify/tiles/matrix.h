/* Matrices as a kernel finds them in memory, and the data that verify fills them with. */
#pragma once

#include "base/bits.h"
#include "base/random.h"

/* These are decoded here, and not by emu/num, so that the oracle shares nothing with the emulator. */
struct element_type {
    const char *name;
    size_t bytes;  /* the upper part of an IEEE single */
    int precision; /* significant bits */
};

/* NULL if verify does not know the type. */
const struct element_type *element_type_named(const char *name);

/* Rows are padded, and there may be a margin of rows above and below. Padding, margins and elements all start
 * with every bit set: a NaN in every type, which spoils any sum that it gets into. */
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

/* Hardware never makes the NaN that a matrix starts with: its own is positive. */
static inline bool matrix_was_written(const uint8_t *element, const struct element_type *type)
{
    return load_bytes(element, type->bytes) != low_mask(8 * type->bytes);
}

double matrix_value(const struct matrix *matrix, size_t row, size_t column);

/* Drops the bits of `value` that the type has no room for. */
void matrix_set(struct matrix *matrix, size_t row, size_t column, float value);

struct pattern {
    const char *name;
    float (*draw)(struct random *random);
};

enum { PATTERNS = 2 };
extern const struct pattern patterns[PATTERNS];

void matrix_fill(struct matrix *matrix, const struct pattern *pattern, struct random *random);
