#include "tests/num/tiles.h"

static uint64_t random_with_exponent(enum type type, int exponent, struct random *random)
{
    uint64_t bits = random_next(random);
    struct real x = real_from_integer(bits & 1, bits >> 40 | 1 << 23, exponent - 23);
    return real_pack(type, ROUND_TO_ZERO, x) | (bits >> 8 & low_mask(float_padding(type)));
}

/* `range` is the share of the accumulator's exponent range that this operand should supply. */
static uint64_t random_float(enum type type, enum distribution distribution, int range, struct random *random)
{
    int bell = 1 - (int)lowest_bit(random_next(random) | 1 << 20), jitter = (int)random_below(random, 12);
    uint64_t sign = random_next(random) & float_sign_bit(type);
    const uint64_t specials[] = {float_infinity(type), float_nan(type), 0,
                                 UINT64_C(1) << float_padding(type)};
    switch (distribution) {
    case DATA_MASKED:
        return random_below(random, 4) ? sign : random_with_exponent(type, bell, random);
    case DATA_WIDE:
        return random_with_exponent(type, -(int)random_below(random, (uint32_t)float_bias(type) + 8), random);
    case DATA_TINY:
        return jitter < 6 ? sign : random_with_exponent(type, bell - range - 2 * jitter + 16, random);
    case DATA_HUGE:
        return random_with_exponent(type, bell + range - 2, random);
    case DATA_CROWDED:
        return float_one(type) +
               ((low_mask(type_table[type].fraction_bits) - jitter / 6) << float_padding(type));
    case DATA_CANCELLING:
        return jitter < 8 ? sign : sign | float_one(type);
    case DATA_SPECIALS:
        return random_below(random, 40) ? random_with_exponent(type, bell, random)
                                        : sign | specials[jitter % 4];
    default:
        return random_with_exponent(type, bell, random);
    }
}

static void fill(void *to, size_t size, size_t count, enum type type, enum distribution distribution,
                 int range, struct random *random)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t value = random_next(random) & low_mask(8 * type_bytes(type));
        if (type_is_float(type) && distribution != DATA_ANY_BITS)
            value = random_float(type, distribution, range, random);
        else if (type == TYPE_S32 && distribution == DATA_HUGE)
            value = (uint64_t)INT32_MAX + (value >> 14) - (1 << 17);
        if (type_is_float(type) &&
            type_bits(type) < 8) /* the other half of a packed pair, or bits to ignore */
            value |= random_float(type, distribution, range, random) << type_bits(type);
        store_bytes((uint8_t *)to + i * size, value, size);
    }
}

static uint8_t random_scale(enum type type, enum distribution distribution, struct random *random)
{
    unsigned one = type == TYPE_UE8M0 ? 0x7f : 0x38, nan = type == TYPE_UE8M0 ? 0xff : 0x7f;
    unsigned jitter = random_below(random, 16), near_one = one - 8 + jitter;
    const unsigned specials[] = {0, 1, nan - 1, nan};
    switch (distribution) {
    case DATA_MASKED:
        return (uint8_t)(random_below(random, 4) ? near_one : 0);
    case DATA_WIDE:
    case DATA_CANCELLING:
        return (uint8_t)(one - random_below(random, one / 3));
    case DATA_TINY:
        return (uint8_t)(type == TYPE_UE8M0 ? one - 64 - jitter : jitter);
    case DATA_HUGE:
        return (uint8_t)(one + 48 + jitter);
    case DATA_SPECIALS:
        return (uint8_t)(random_below(random, 6) ? near_one : specials[jitter % 4]);
    case DATA_ANY_BITS:
        return (uint8_t)random_next(random);
    default:
        return (uint8_t)near_one;
    }
}

void fill_tile(struct test_tile *test, const struct mma_arithmetic *arithmetic,
               enum distribution distribution, bool sparse, struct random *random)
{
    struct mma_tile *tile = &test->tile;
    size_t size = type_bytes(arithmetic->a), stored = MMA_K_BYTES / size;
    int range = type_is_float(arithmetic->d) ? float_bias(arithmetic->d) : 0;
    int share = arithmetic->scale_count ? 2 : range / 2;
    tile->a = test->a;
    tile->b = test->b;
    tile->d = test->d;
    tile->b_index = sparse ? test->b_index : NULL;
    tile->a_scales = test->a_scales;
    tile->b_scales = test->b_scales;
    for (size_t i = 0; arithmetic->scale_count && i < MAX(tile->m, tile->n) * MMA_MAX_SCALES; i++) {
        test->a_scales[i % sizeof test->a_scales] = random_scale(arithmetic->scale, distribution, random);
        test->b_scales[i] = random_scale(arithmetic->scale, distribution, random);
    }
    fill(test->a, size, tile->m * stored, arithmetic->a, distribution, share, random);
    fill(test->b, size, tile->n * stored * (sparse ? 2 : 1), arithmetic->b, distribution, share, random);
    fill(test->d, 4, tile->m * tile->n, arithmetic->d, distribution, range, random);
    for (size_t i = 0; sparse && i < tile->m * stored; i++)
        test->b_index[i] = (uint8_t)(i % stored / 2 * 4 + random_below(random, 4));
}

static uint64_t edge_float(enum type type, struct random *random)
{
    int bias = float_bias(type), inset = (int)random_below(random, 32);
    const uint64_t edges[] = {0,
                              0,
                              UINT64_C(1) << float_padding(type),
                              float_one(type),
                              float_largest(type),
                              float_infinity(type),
                              float_nan(type),
                              random_with_exponent(type, bias - inset, random),
                              random_with_exponent(type, inset - bias + 8, random)};
    return edges[random_below(random, ARRAY_SIZE(edges))] | (random_next(random) & float_sign_bit(type));
}

/* Gives every output the first row of A, the first column of B, `c`, and one scale of each. */
static void make_outputs_alike(struct test_tile *test, uint64_t c, uint8_t a_scale, uint8_t b_scale)
{
    test->tile = (struct mma_tile){.m = 2,
                                   .n = 16,
                                   .a = test->a,
                                   .b = test->b,
                                   .d = test->d,
                                   .accumulate = true,
                                   .a_scales = test->a_scales,
                                   .b_scales = test->b_scales};
    memcpy(test->a + MMA_K_BYTES, test->a, MMA_K_BYTES);
    for (size_t n = 1; n < test->tile.n; n++)
        memcpy(test->b + n * MMA_K_BYTES, test->b, MMA_K_BYTES);
    for (size_t i = 0; i < (size_t)test->tile.m * test->tile.n; i++)
        test->d[i] = (uint32_t)c;
    memset(test->a_scales, a_scale, sizeof test->a_scales);
    memset(test->b_scales, b_scale, sizeof test->b_scales);
}

void fill_edge_tile(struct test_tile *test, const struct mma_arithmetic *arithmetic, struct random *random)
{
    static const uint8_t scales[] = {0x00, 0x38, 0x7f, 0xfe, 0xfe, 0xff};
    size_t size = type_bytes(arithmetic->a), stored = MMA_K_BYTES / size;
    uint64_t a = edge_float(arithmetic->a, random), b = edge_float(arithmetic->b, random);
    uint64_t c = edge_float(arithmetic->d, random),
             flip = random_next(random) & float_sign_bit(arithmetic->a);
    /* A run of one value, which may cancel, and then another value. */
    size_t run = random_below(random, (uint32_t)stored);
    for (size_t k = 0; k < stored; k++, a ^= flip) {
        store_bytes(test->a + k * size, k < run ? a : k == run ? edge_float(arithmetic->a, random) : 0, size);
        store_bytes(test->b + k * size, b, size);
    }
    const uint8_t a_scale = scales[random_below(random, sizeof scales)];
    make_outputs_alike(test, c, a_scale, scales[random_below(random, sizeof scales)]);
}

void fill_flat_tile(struct test_tile *test, const struct mma_arithmetic *arithmetic, int exponent,
                    struct random *random)
{
    const size_t size = type_bytes(arithmetic->a);
    for (size_t at = 0; at < MMA_K_BYTES / 2; at += size) {
        const uint64_t a = random_with_exponent(arithmetic->a, exponent, random);
        const uint64_t b = random_with_exponent(arithmetic->b, exponent, random);
        store_bytes(test->a + at, a, size);
        store_bytes(test->a + at + MMA_K_BYTES / 2, a ^ float_sign_bit(arithmetic->a), size);
        store_bytes(test->b + at, b, size);
        store_bytes(test->b + at + MMA_K_BYTES / 2, b, size);
    }
    make_outputs_alike(test, 0, 0x7f, 0x7f);
}

/* From a little below the least subnormal up to the largest exponent. */
static int any_exponent(enum type type, struct random *random)
{
    const int bias = float_bias(type), below = (int)type_table[type].fraction_bits;
    return bias - (int)random_below(random, (uint32_t)(2 * bias + below + 1));
}

static void fill_level_line(uint8_t *line, enum type type, int level, struct random *random)
{
    const size_t size = type_bytes(type);
    const uint32_t spread = 1U << random_below(random, 5), one_in = 1U << random_below(random, 4);
    for (size_t at = 0; at < MMA_K_BYTES; at += size) {
        const uint64_t bits = random_with_exponent(type, level - (int)random_below(random, spread), random);
        store_bytes(line + at, random_below(random, one_in) ? bits & float_sign_bit(type) : bits, size);
    }
}

void fill_level_tile(struct test_tile *test, const struct mma_arithmetic *arithmetic, struct random *random)
{
    const int a = any_exponent(arithmetic->a, random);
    const int b =
        arithmetic->a == arithmetic->b && random_below(random, 2) ? a : any_exponent(arithmetic->b, random);
    const int c = a + b - 28 + (int)random_below(random, 56);
    const uint8_t a_scale = (uint8_t)random_next(random), b_scale = (uint8_t)random_next(random);
    fill_level_line(test->a, arithmetic->a, a, random);
    fill_level_line(test->b, arithmetic->b, b, random);
    make_outputs_alike(test,
                       random_below(random, 2) ? edge_float(arithmetic->d, random)
                                               : random_with_exponent(arithmetic->d, c, random),
                       a_scale, b_scale);
}
