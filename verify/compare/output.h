/* A buffer that a kernel writes, as each side left it, seen as a matrix of tiles. */
#pragma once

#include <tcemu/launch.h>

#include "num/type.h"
#include "verify/compare/tiling.h"

struct output {
    const char *name; /* of the matrix, such as "D"; or "" */
    uint64_t size;
    const uint8_t *before, *emulated, *real;

    enum type type;
    uint64_t origin; /* the offset of the first element */
    size_t pitch;
    struct tiling tiling;

    /* For each byte, one more than the number of the last block to write it in the emulator, or 0. If this is
     * NULL, every element counts as written. */
    const uint32_t *writers;
    tcemu_dim grid;

    /* How far from the emulator's a written element may be. If this is NULL, the bits must be the same. */
    double (*bound)(const struct output *self, uint64_t offset);
};

static inline uint64_t output_offset(const struct output *self, size_t row, size_t column)
{
    return self->origin + (row * self->pitch + column) * type_bytes(self->type);
}

/* As in `writers`, for an element. It may be past the end of the buffer. */
uint32_t output_writer(const struct output *self, uint64_t offset);

/* Blocks are numbered from 0, with x changing fastest. */
uint64_t block_number(tcemu_dim grid, tcemu_dim block);
tcemu_dim block_at(tcemu_dim grid, uint64_t number);

static inline uint64_t output_bits(const struct output *self, const uint8_t *bytes, uint64_t offset)
{
    return load_bytes(bytes + offset, type_bytes(self->type));
}

/* Whether two versions of the buffer agree in an element. They do if the emulator did not write it. */
bool output_agrees(const struct output *self, const uint8_t *one, const uint8_t *other, uint64_t offset);
bool output_agrees_in(const struct output *self, const uint8_t *one, const uint8_t *other, struct area area);

static inline bool output_differs(const struct output *self, uint64_t offset)
{
    return !output_agrees(self, self->emulated, self->real, offset);
}

static inline struct area output_area(const struct output *self)
{
    return (struct area){0, 0, self->tiling.rows, self->tiling.columns};
}
