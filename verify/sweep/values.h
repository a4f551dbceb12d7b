/* Random operands. Records depend on the order of draws, so no expression may hold two of them: C would leave
 * their order to the compiler. */
#pragma once

#include "base/bits.h"
#include "base/random.h"
#include "num/type.h"

/* Where the values of a floating-point operand lie. Shares are in 256ths. */
struct spread {
    int exponent;           /* in the middle; what the type cannot reach becomes subnormal or its largest */
    unsigned width;         /* exponents go this far to either side */
    unsigned fraction_bits; /* how many leading ones are random; the rest are zero */
    unsigned zeros, specials;
    unsigned outliers; /* lie 8 to 31 binades lower, where alignment cuts them off */
};

static inline bool one_in(struct random *random, uint32_t chances)
{
    return random_below(random, chances) == 0;
}

/* Both ends are included. */
static inline int random_between(struct random *random, int least, int most)
{
    return least + (int)random_below(random, (uint32_t)(most - least + 1));
}

/* Of a normal number. */
int least_exponent(enum type type);
int greatest_exponent(enum type type);

uint64_t draw_float(struct random *random, enum type type, const struct spread *spread);

/* Any value of a type, often one at which something changes: a limit, a tie, a subnormal, a NaN. */
uint64_t draw_edgy(struct random *random, enum type type);

/* `size` is in bytes. */
void fill_floats(struct random *random, uint8_t *to, size_t size, enum type type,
                 const struct spread *spread);
void fill_edgy(struct random *random, uint8_t *to, size_t size, enum type type);
void fill_random(struct random *random, uint8_t *to, size_t size);

/* Fills `to` by repeating its first `period` bytes, which is much faster than drawing them all. */
void repeat_bytes(uint8_t *to, size_t size, size_t period);
