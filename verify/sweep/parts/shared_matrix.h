/* A matrix in shared memory, and the sm_100a descriptor that names it. The layouts are spelt out here and not
 * taken from the emulator, so that a case checks the model and stays as it is if the model changes. */
#pragma once

#include "verify/sweep/values.h"

enum matrix_style {
    ALIGNED,     /* every pattern starts where its swizzle does */
    BASE_OFFSET, /* the patterns start some 128-byte lines later, and the descriptor says so */
    UNALIGNED,   /* any start, strides and base offset */
};

struct shared_matrix {
    unsigned rows, depth; /* M or N, and K */
    unsigned bits;        /* of an element */
    bool padded;          /* a 16-byte chunk holds 16 elements, however narrow */
    bool mn_major;

    /* Set by shared_matrix_draw. A pattern is a few lines, each `width` bytes of adjacent elements. */
    unsigned width; /* 16 without a swizzle */
    bool wide_atoms;
    uint32_t start, base_offset;
    uint32_t along_stride, across_stride; /* between patterns: along their lines, and across them */
};

/* The room that shared_matrix_draw needs: a multiple of 1024. */
uint32_t shared_matrix_room(unsigned rows);

/* Chooses a swizzle and a place from `region` on, at which no two elements overlap. */
void shared_matrix_draw(struct shared_matrix *matrix, struct random *random, uint32_t region,
                        enum matrix_style style);

/* Its start counts from the same address as `region`. */
uint64_t shared_matrix_descriptor(const struct shared_matrix *matrix);

void shared_matrix_put(const struct shared_matrix *matrix, uint8_t *shared, unsigned row, unsigned k,
                       uint32_t code);

/* Overwrites `bits` bits, at most 32, counting from the lowest bit of `bytes`. */
void put_bits(uint8_t *bytes, unsigned first_bit, unsigned bits, uint32_t value);

/* For a rig's body: makes the descriptor in two arguments count from %shared, in a 64-bit register. */
#define PUT_DESCRIPTOR(to, low, high) \
    "bfe.u32 %t0, %shared, 4, 14;\nadd.u32 %t0, %t0, " low ";\nmov.b64 " to ", {%t0, " high "};\n"
