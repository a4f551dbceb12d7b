/* Floating-point operations on bit patterns, as the GPU's scalar units do them. */
#pragma once

#include "num/real.h"

struct float_mode {
    enum type type; /* not a packed one */
    enum rounding rounding;
    bool flush; /* subnormal operands and results become zeros of their sign */
};

enum ordering { LESS, EQUAL, GREATER, UNORDERED };

bool float_is_nan(enum type type, uint64_t a);
bool float_is_subnormal(enum type type, uint64_t a);

/* `a` as an operation in this mode sees it: cut to its width, and flushed if the mode says so. */
uint64_t float_operand(struct float_mode mode, uint64_t a);

struct real float_unpack(struct float_mode mode, uint64_t a);
uint64_t float_pack(struct float_mode mode, struct real x);

uint64_t float_add(struct float_mode mode, uint64_t a, uint64_t b);
uint64_t float_subtract(struct float_mode mode, uint64_t a, uint64_t b);
uint64_t float_multiply(struct float_mode mode, uint64_t a, uint64_t b);
uint64_t float_fma(struct float_mode mode, uint64_t a, uint64_t b, uint64_t c);
uint64_t float_divide(struct float_mode mode, uint64_t a, uint64_t b);
uint64_t float_sqrt(struct float_mode mode, uint64_t a);

enum ordering float_compare(struct float_mode mode, uint64_t a, uint64_t b);

/* The lesser or greater operand. A number wins over NaN, and -0 is less than +0. */
uint64_t float_extreme(struct float_mode mode, enum ordering wanted, uint64_t a, uint64_t b);

/* These clamp to [0, 1] with NaN as 0, to [0, infinity], and to the finite numbers. */
uint64_t float_saturate(enum type type, uint64_t a);
uint64_t float_relu(enum type type, uint64_t a);
uint64_t float_clamp_finite(enum type type, uint64_t a);
