/* A buffer that a launch writes, seen as a matrix with a tile for each block. Nothing in a program declares
 * that view, so it is inferred; it shapes what is said of a mismatch, and every byte is compared whatever it
 * is. */
#pragma once

#include "verify/capture/writes.h"

/* Elements of an output. */
struct area {
    size_t top, left, height, width;
};

struct output {
    size_t index; /* among the capture's buffers */
    const struct captured_buffer *buffer;
    const struct buffer_writes *writes;
    const uint8_t *emulated;

    enum type type;
    uint64_t origin; /* the offset of the first element */
    size_t pitch, rows, columns, tile_height, tile_width;

    /* For each block, how far the assembler's freedom may move what it writes; or NULL. */
    double *leeway;
};

/* The first four members are set. `type` may be TYPE_NONE. If the emulator wrote nothing, there are no rows.
 */
void output_infer_view(struct output *self, const struct kernel *kernel, enum type type);

#define FOR_EACH_CELL(row, column, area)                                       \
    for (size_t row = (area).top; (row) < (area).top + (area).height; (row)++) \
        for (size_t column = (area).left; (column) < (area).left + (area).width; (column)++)

static inline uint64_t output_offset(const struct output *self, size_t row, size_t column)
{
    return self->origin + (row * self->pitch + column) * type_bytes(self->type);
}

/* As in `writers`, for an element. It may be past the end of the buffer. */
uint32_t output_writer(const struct output *self, uint64_t offset);

static inline uint64_t output_bits(const struct output *self, const uint8_t *bytes, uint64_t offset)
{
    return load_bytes(bytes + offset, type_bytes(self->type));
}

/* How far from the emulator's an element may be; usually 0. */
double output_bound(const struct output *self, uint64_t offset);

/* Whether two versions of the buffer agree in an element. They do if the emulator did not write it. */
bool output_agrees(const struct output *self, const uint8_t *one, const uint8_t *other, uint64_t offset);
bool output_agrees_in(const struct output *self, const uint8_t *one, const uint8_t *other, struct area area);

static inline bool output_differs(const struct output *self, uint64_t offset)
{
    return !output_agrees(self, self->emulated, self->buffer->bytes[AFTER], offset);
}

static inline struct area output_area(const struct output *self)
{
    return (struct area){0, 0, self->rows, self->columns};
}
