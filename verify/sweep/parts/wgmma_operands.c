#include "verify/sweep/parts/wgmma_operands.h"

/* This file spells out the descriptor for itself, so that the cases stay as they are if the model changes. */
struct placement {
    uint32_t start, mn_stride, k_stride;
};

/* Patterns of 8 rows lie side by side, along K first or along M or N first. */
static struct placement place_tidily(struct random *random, const struct operand_shape *operand,
                                     unsigned width)
{
    uint32_t mn_patterns =
        operand->mn_major ? (uint32_t)divide_up(2 * operand->rows, width) : operand->rows / 8;
    uint32_t k_patterns = (uint32_t)divide_up(operand->k_bytes, operand->mn_major ? 16 : width);
    struct placement placement = {1024 * random_below(random, 4), 8 * width, 8 * width};
    if (one_in(random, 2) || k_patterns == 1)
        placement.mn_stride *= k_patterns;
    else
        placement.k_stride *= mn_patterns;
    if (!operand->mn_major && width > operand->k_bytes)
        placement.start += operand->k_bytes * random_below(random, width / operand->k_bytes);
    return placement;
}

static uint32_t draw_chunks(struct random *random, uint32_t most_bytes)
{
    return 16 * random_below(random, most_bytes / 16 + 1);
}

/* Even a stride that this form never adds would keep the largest form in the region. */
static struct placement place_wildly(struct random *random, const struct operand_shape *operand)
{
    uint32_t room = operand->region_bytes - 2048; /* less one pattern, and what a row can overhang it */
    uint32_t mn_steps = operand->most_rows / 8 - 1, k_steps = 3;
    struct placement placement;
    placement.k_stride = draw_chunks(random, room / 4 / k_steps);
    placement.mn_stride = draw_chunks(random, room * 3 / 4 / mn_steps);
    placement.start =
        draw_chunks(random, room - k_steps * placement.k_stride - mn_steps * placement.mn_stride);
    return placement;
}

uint64_t draw_descriptor(struct random *random, const struct operand_shape *operand,
                         enum descriptor_style style)
{
    uint64_t mode = random_below(random, 4);
    struct placement placement = style == TIDY ? place_tidily(random, operand, mode ? 256U >> mode : 16)
                                               : place_wildly(random, operand);
    uint64_t base_offset = style == WILD && one_in(random, 2) ? random_below(random, 8) : 0;
    bool traded = operand->mn_major && mode != 0;
    uint64_t lbo = traded ? placement.mn_stride : placement.k_stride;
    uint64_t sbo = traded ? placement.k_stride : placement.mn_stride;
    return (operand->region + placement.start) / 16 | lbo / 16 << 16 | sbo / 16 << 32 | base_offset << 49 |
           mode << 62;
}

/* Where the products lie. */
enum level { AT_ONE, ANYWHERE, AT_UNDERFLOW, AT_OVERFLOW, SUBNORMAL_A };

static const struct aim {
    const char *name;
    enum level level;
    struct spread spread;
    bool zero_d; /* an exponent floor shows only then */
} aims[] = {
    {"exact sums", AT_ONE, .spread = {.width = 1, .fraction_bits = 1}},
    {"values near one", AT_ONE, .spread = {.width = 3, .fraction_bits = 32}},
    {"wide exponents", ANYWHERE, .spread = {.width = 12, .fraction_bits = 32}},
    {"every exponent", AT_ONE, .spread = {.width = 127, .fraction_bits = 32, .zeros = 128}},
    {"specials", AT_ONE, .spread = {.width = 5, .fraction_bits = 32, .zeros = 32, .specials = 6}},
    {"signed zeros", ANYWHERE, .spread = {.width = 2, .fraction_bits = 1, .zeros = 216}},
    {"cancellation", ANYWHERE, .spread = {.zeros = 64, .outliers = 48}},
    {"ties", AT_ONE, .spread = {.width = 1, .fraction_bits = 2, .zeros = 150, .outliers = 100}},
    {"subnormal operands", SUBNORMAL_A, .spread = {.width = 4, .fraction_bits = 32, .zeros = 16}},
    {"subnormal results", AT_UNDERFLOW, .spread = {.width = 4, .fraction_bits = 32, .zeros = 32}},
    {"the exponent floor", AT_UNDERFLOW, .spread = {.width = 3, .fraction_bits = 32}, .zero_d = true},
    {"ties under the exponent floor", AT_UNDERFLOW, .spread = {.width = 1, .zeros = 150, .outliers = 128},
     .zero_d = true},
    {"overflow", AT_OVERFLOW, .spread = {.width = 2, .fraction_bits = 32, .zeros = 64}},
};

static int draw_product_exponent(struct random *random, enum level level, enum type d)
{
    int least = least_exponent(d), greatest = greatest_exponent(d);
    if (level == AT_UNDERFLOW)
        return random_between(random, least - (int)type_table[d].fraction_bits - 2, least - 2);
    if (level == AT_OVERFLOW)
        return greatest - random_between(random, 0, 4);
    return level == ANYWHERE ? random_between(random, least, greatest) : 0;
}

static int within_range(int exponent, enum type type)
{
    return MAX(least_exponent(type), MIN(exponent, greatest_exponent(type) - 1));
}

struct wgmma_data draw_wgmma_data(struct random *random, const struct mma_arithmetic *arithmetic)
{
    if (!type_is_float(arithmetic->d)) {
        bool extreme = !one_in(random, 3);
        return (struct wgmma_data){.aim = extreme ? "overflow" : "any values", .extreme = extreme};
    }
    const struct aim *aim = &aims[random_below(random, ARRAY_SIZE(aims))];
    struct wgmma_data data = {.aim = aim->name, .a = aim->spread, .b = aim->spread, .d = aim->spread};
    int product = draw_product_exponent(random, aim->level, arithmetic->d);
    data.a.exponent = within_range(product / 2, arithmetic->a);
    if (aim->level == SUBNORMAL_A)
        data.a.exponent = least_exponent(arithmetic->a) - 2;
    data.b.exponent = within_range(product - data.a.exponent, arithmetic->b);
    data.d.exponent = data.a.exponent + data.b.exponent;
    if (aim->spread.width > 0)
        data.d.exponent += random_between(random, -4, 8);
    if (aim->zero_d)
        data.d.zeros = 240;
    return data;
}

void fill_wgmma_operand(struct random *random, uint8_t *to, size_t size, enum type type,
                        const struct spread *spread, bool extreme)
{
    if (type_is_float(type)) {
        fill_floats(random, to, size, type, spread);
    } else if (!extreme || type == TYPE_B1) {
        fill_random(random, to, size);
    } else if (type != TYPE_S32) {
        fill_edgy(random, to, size, type);
    } else {
        for (size_t at = 0; at < size; at += 4) {
            int distance = 1 << random_below(random, 21);
            store_bytes(to + at, 0x80000000U + (uint32_t)random_between(random, -distance, distance), 4);
        }
    }
}

uint32_t draw_metadata(struct random *random, enum type type)
{
    static const uint8_t defined[] = {0x4, 0xe, 0x8, 0x9, 0xc, 0xd}; /* tf32 has only the first two */
    uint32_t metadata = 0;
    for (int i = 0; i < 8; i++)
        metadata = metadata << 4 | defined[random_below(random, type == TYPE_TF32 ? 2 : ARRAY_SIZE(defined))];
    return metadata;
}
