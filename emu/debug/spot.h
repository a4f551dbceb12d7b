/* Where one value is in a replay, in whichever kind of memory, and what a person calls that place. */
#pragma once

#include "trace/replay.h"

enum store { STORE_NONE, STORE_GLOBAL, STORE_SHARED, STORE_REGISTERS, STORE_TMEM };

/* A shared address has its rank. The registers of all warps, and the TMEM of all CTAs, count bytes from 0. */
struct spot {
    enum store store;
    unsigned bit;
    uint64_t address;
};

static inline struct spot spot_after(struct spot spot, uint64_t bits)
{
    return (struct spot){spot.store, (unsigned)((spot.bit + bits) % 8), spot.address + (spot.bit + bits) / 8};
}

static inline struct spot memory_spot(enum space space, uint64_t address)
{
    return (struct spot){space == SPACE_GLOBAL ? STORE_GLOBAL : STORE_SHARED, .address = address};
}

static inline struct spot tmem_spot(unsigned rank, unsigned lane, unsigned column)
{
    uint64_t cell = ((uint64_t)rank * TMEM_LANES + lane) * TMEM_COLUMNS + column;
    return (struct spot){column < TMEM_COLUMNS ? STORE_TMEM : STORE_NONE, .address = cell * sizeof(uint32_t)};
}

/* STORE_NONE for a row that is no register, but holds the values of an expression. */
struct spot register_spot(const struct replay *replay, const struct row *row, unsigned lane);

/* False if the replay has no such place. */
bool spot_read(const struct replay *replay, struct spot spot, enum type type, uint64_t *bits);

/* Appends a number, "poison", or "-" if there is no such place. */
void spot_put_value(struct text *text, const struct replay *replay, struct spot spot, enum type type);

/* Appends "C[3,5]", "`tile`+64 (shared 0x440)", "acc[2] of warp 0, lane 7" or "TMEM lane 3, column 5". */
void spot_put_name(struct text *text, const struct replay *replay, struct spot spot);

/* How a buffer's elements are indexed, outermost first. */
struct shape {
    enum type type;
    unsigned rank;
    uint64_t dims[MAX_RANK], strides[MAX_RANK]; /* the latter in bits */
};

/* A buffer that has only a size, as in a recording, borrows the shape of a tensor map of it. */
struct shape buffer_shape(const struct trace *trace, const struct buffer *buffer);

/* One element of a buffer, and along one axis those after it. */
struct stretch {
    const struct buffer *buffer;
    enum type type;
    unsigned rank, axis;
    uint64_t indices[MAX_RANK], count;
};

/* It has no buffer if the spot is in none. */
struct stretch stretch_at(const struct trace *trace, struct spot spot);

/* Appends "A[3,16:32]". */
void stretch_put(struct text *text, const struct stretch *stretch);
