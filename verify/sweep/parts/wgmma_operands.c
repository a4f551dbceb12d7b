#include "verify/sweep/parts/wgmma_operands.h"

/* This file spells out the descriptor for itself, so that the cases stay as they are if the model changes. */
#define FIELD_MASK UINT64_C(0x3fff)
#define RESERVED_MASK UINT64_C(0x3ff1c000c000c000)

/* One of the two strides, and how many times it can be added. */
struct stride {
    int32_t bytes;
    unsigned reach;
};

static uint32_t draw_chunks(struct random *random, uint32_t most_bytes)
{
    return 16 * random_below(random, most_bytes / 16 + 1);
}

static uint32_t extent(struct stride stride)
{
    return (uint32_t)abs(stride.bytes) * stride.reach;
}

/* Returns the start, within the region. */
static uint32_t place_tidily(struct random *random, const struct operand_shape *operand, unsigned width,
                             struct stride *mn, struct stride *k)
{
    bool k_first = one_in(random, 2) || k->reach == 0;
    struct stride *inner = k_first ? k : mn, *outer = k_first ? mn : k;
    inner->bytes = 8 * (int32_t)width;
    outer->bytes = inner->bytes * (int32_t)(inner->reach + 1);
    uint32_t start = 1024 * random_below(random, 4);
    if (!operand->mn_major && width > operand->k_bytes)
        start += operand->k_bytes * random_below(random, width / operand->k_bytes);
    return start;
}

static uint32_t place_wildly(struct random *random, const struct operand_shape *operand, bool wrap,
                             struct stride *mn, struct stride *k)
{
    uint32_t room = operand->region_bytes - 2048; /* less one pattern, and what a row can overhang it */
    k->bytes = (int32_t)draw_chunks(random, k->reach ? room / 4 / k->reach : 16 * FIELD_MASK);
    mn->bytes = (int32_t)draw_chunks(random, mn->reach ? room * 3 / 4 / mn->reach : 16 * FIELD_MASK);
    uint32_t start = draw_chunks(random, room - extent(*k) - extent(*mn));
    struct stride *strides[] = {mn, k};
    for (size_t i = 0; wrap && i < ARRAY_SIZE(strides); i++) {
        if (one_in(random, 3))
            continue;
        start += extent(*strides[i]);
        strides[i]->bytes = -strides[i]->bytes;
    }
    return start;
}

static uint64_t in_chunks(int32_t bytes)
{
    return (uint64_t)(bytes / 16) & FIELD_MASK;
}

uint64_t draw_descriptor(struct random *random, const struct operand_shape *operand,
                         enum descriptor_style style)
{
    uint64_t mode = random_below(random, 4), base_offset = 0;
    unsigned width = mode ? 256U >> mode : 16;
    struct stride mn = {.reach = operand->rows / 8 - 1}, k = {.reach = (operand->k_bytes - 1) / width};
    if (operand->mn_major) {
        mn.reach = (2 * operand->rows - 1) / width;
        k.reach = operand->k_bytes / 16 - 1;
    }
    uint32_t start;
    if (style == TIDY) {
        start = place_tidily(random, operand, width, &mn, &k);
    } else {
        k.reach = MAX(k.reach, operand->k_bytes / MMA_K_BYTES - 1);
        start = place_wildly(random, operand, style == WRAPPING, &mn, &k);
        base_offset = one_in(random, 2) ? random_below(random, 8) : 0;
    }
    bool traded = operand->mn_major && mode != 0;
    uint64_t reserved = style == RESERVED_BITS ? random_next(random) & RESERVED_MASK : 0;
    return in_chunks((int32_t)(operand->region + start)) | in_chunks(traded ? mn.bytes : k.bytes) << 16 |
           in_chunks(traded ? k.bytes : mn.bytes) << 32 | base_offset << 49 | mode << 62 | reserved;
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

uint32_t draw_metadata(struct random *random, enum type type, bool any)
{
    static const uint8_t defined[] = {0x4, 0xe, 0x8, 0x9, 0xc, 0xd}; /* tf32 has only the first two */
    if (any)
        return (uint32_t)random_next(random);
    uint32_t metadata = 0;
    for (int i = 0; i < 8; i++)
        metadata = metadata << 4 | defined[random_below(random, type == TYPE_TF32 ? 2 : ARRAY_SIZE(defined))];
    return metadata;
}
