#include "verify/sweep/values.h"

static int bias_of(enum type type)
{
    return (1 << (type_table[type].exponent_bits - 1)) - 1;
}

int least_exponent(enum type type)
{
    return 1 - bias_of(type);
}

int greatest_exponent(enum type type)
{
    return bias_of(type) + type_table[type].no_infinity;
}

/* Of the storage: with tf32, the 13 bits that should be ignored are among them. */
static unsigned stored_fraction_bits(enum type type)
{
    return type_bits(type) - 1 - type_table[type].exponent_bits;
}

static uint64_t draw_special(struct random *random, enum type type)
{
    uint64_t one_binade = UINT64_C(1) << stored_fraction_bits(type), all = low_mask(type_bits(type) - 1);
    uint64_t infinity = all & ~(one_binade - 1), payload = random_next(random) & (one_binade - 1);
    const uint64_t magnitudes[] = {
        infinity,   infinity,       infinity + 1,   infinity | payload,       all, infinity - 1, 1, payload,
        one_binade, one_binade - 1, one_binade + 1, infinity | one_binade / 2};
    return magnitudes[random_below(random, ARRAY_SIZE(magnitudes))];
}

static uint64_t draw_finite(struct random *random, enum type type, const struct spread *spread)
{
    unsigned bits = stored_fraction_bits(type);
    int exponent = spread->exponent + random_between(random, -(int)spread->width, (int)spread->width);
    if (random_below(random, 256) < spread->outliers)
        exponent -= random_between(random, 8, 31);
    uint64_t fraction =
        random_next(random) & low_mask(bits) & ~low_mask(bits - MIN(spread->fraction_bits, bits));
    if (exponent < least_exponent(type))
        return (UINT64_C(1) << bits | fraction) >> MIN(least_exponent(type) - exponent, (int)bits);
    uint64_t magnitude =
        (uint64_t)(MIN(exponent, greatest_exponent(type)) + bias_of(type)) << bits | fraction;
    return MIN(magnitude, low_mask(type_bits(type) - 1) - 1); /* e4m3 keeps all ones for its NaN */
}

uint64_t draw_float(struct random *random, enum type type, const struct spread *spread)
{
    uint64_t dice = random_next(random), sign = dice >> 63 << (type_bits(type) - 1);
    unsigned share = dice & 255;
    if (share < spread->zeros)
        return sign;
    if (share < spread->zeros + spread->specials)
        return sign | draw_special(random, type);
    return sign | draw_finite(random, type, spread);
}

static uint64_t draw_edgy_float(struct random *random, enum type type)
{
    unsigned digits = type_table[type].fraction_bits;
    const struct spread spreads[] = {
        {.width = 2, .fraction_bits = 64},
        {.width = digits, .fraction_bits = digits + 1}, /* ties, when tf32 is rounded */
        {.width = digits, .fraction_bits = 2, .zeros = 32},
        {.exponent = least_exponent(type), .width = 3, .fraction_bits = 64, .outliers = 32},
        {.exponent = greatest_exponent(type), .width = 1, .fraction_bits = 64},
        {.zeros = 48, .specials = 208},
    };
    return draw_float(random, type, &spreads[random_below(random, ARRAY_SIZE(spreads))]);
}

uint64_t draw_edgy(struct random *random, enum type type)
{
    if (type_is_float(type))
        return draw_edgy_float(random, type);
    uint64_t all = low_mask(type_bits(type)), any = random_next(random), near = any % 5 - 2;
    const uint64_t values[] = {any, any, near, near, all / 2 + near, (all >> type_bits(type) / 2) + near};
    return values[random_below(random, ARRAY_SIZE(values))] & all;
}

void fill_floats(struct random *random, uint8_t *to, size_t size, enum type type, const struct spread *spread)
{
    for (size_t at = 0; at < size; at += type_bytes(type))
        store_bytes(to + at, draw_float(random, type, spread), type_bytes(type));
}

void fill_edgy(struct random *random, uint8_t *to, size_t size, enum type type)
{
    enum type element = type_table[type].element;
    for (size_t at = 0; at < size; at += type_bytes(element))
        store_bytes(to + at, draw_edgy(random, element), type_bytes(element));
}

void fill_random(struct random *random, uint8_t *to, size_t size)
{
    for (size_t at = 0; at < size; at += 8)
        store_bytes(to + at, random_next(random), MIN(size - at, 8));
}

void repeat_bytes(uint8_t *to, size_t size, size_t period)
{
    for (size_t at = period; at < size; at += period)
        memcpy(to + at, to, MIN(period, size - at));
}
