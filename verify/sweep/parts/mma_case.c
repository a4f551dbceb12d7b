#include "verify/sweep/parts/mma_case.h"

#include <math.h>

static struct mma_zero_columns draw_zero_columns(struct random *random, unsigned m)
{
    struct mma_zero_columns mask = {.enabled = !one_in(random, 8)};
    unsigned longest = one_in(random, 4) ? 256 : 8;
    mask.skip = random_below(random, longest);
    mask.use = random_below(random, longest);
    mask.shift = one_in(random, 2) ? random_below(random, m == 32 ? 17 : 33) : 0;
    for (unsigned i = 0; i < ARRAY_SIZE(mask.start_counts); i++) {
        mask.first_spans[i] = one_in(random, 2);
        /* As in the ISA's examples, a part starts inside its first span. */
        mask.start_counts[i] = random_below(random, 1 + (mask.first_spans[i] ? mask.skip : mask.use));
    }
    return mask;
}

struct mma_case mma_case_draw(size_t form, unsigned number, struct random *random)
{
    static const unsigned scale_spreads[] = {0, 2, 2, 12, 40, 127};
    struct mma_case mma = {
        .form = mma_form_at(form), .seed = random_next(random), .is_exact = number % MMA_EXACT_EVERY == 0};
    mma.data =
        draw_wgmma_data(random, &(struct mma_arithmetic){.a = mma.form.a, .b = mma.form.b, .d = mma.form.d});
    if (mma.is_exact)
        mma.data.aim = "small whole numbers";
    mma.scale_spread = scale_spreads[random_below(random, ARRAY_SIZE(scale_spreads))];
    mma.accumulates = !one_in(random, 4);
    if (type_is_float(mma.form.d)) {
        mma.negates_a = one_in(random, 4);
        mma.negates_b = one_in(random, 4);
    } else {
        mma.saturates = one_in(random, 2);
    }
    if (mma.form.variant == MMA_MASKED && mma.form.stationary)
        mma.zero_columns = draw_zero_columns(random, mma.form.m);
    else if (mma.form.variant == MMA_MASKED)
        fill_random(random, (uint8_t *)mma.disabled_lanes, 4 * sizeof(uint32_t) * mma.form.ctas);
    return mma;
}

/* The type must be able to hold the value. */
static uint32_t encode_exactly(enum type type, double value)
{
    if (!type_is_float(type))
        return (uint32_t)((uint64_t)(int64_t)(type_is_signed(type) ? value : fabs(value)) &
                          low_mask(type_bits(type)));
    if (value == 0)
        return 0;
    const struct type_info *info = &type_table[type];
    int exponent = MAX(ilogb(value), least_exponent(type));
    uint32_t magnitude = ((uint32_t)(exponent - least_exponent(type)) << info->fraction_bits) +
                         (uint32_t)ldexp(fabs(value), (int)info->fraction_bits - exponent);
    unsigned unused_bits = info->bits - 1 - info->exponent_bits - info->fraction_bits;
    return (uint32_t)(value < 0) << (info->bits - 1) | magnitude << unused_bits;
}

static uint32_t draw_value(const struct mma_case *mma, struct random *random, enum type type,
                           const struct spread *spread)
{
    if (mma->is_exact)
        return encode_exactly(type, random_between(random, -3, 3));
    /* These have too few values to aim at anything. */
    if (type_bits(type) < 8)
        return random_below(random, 256) < spread->zeros ? 0 : random_below(random, 1U << type_bits(type));
    uint8_t bytes[sizeof(uint64_t)];
    fill_wgmma_operand(random, bytes, type_bytes(type), type, spread, mma->data.extreme);
    return (uint32_t)load_bytes(bytes, type_bytes(type));
}

/* An exact D is as much larger as scale-input-d makes it smaller, as far as f16 reaches. */
static uint32_t draw_d(const struct mma_case *mma, struct random *random)
{
    if (!mma->is_exact)
        return draw_value(mma, random, mma->form.d, &mma->data.d);
    return encode_exactly(mma->form.d,
                          ldexp(random_between(random, -7, 7), MAX((int)mma->form.input_scale - 2, 0)));
}

static uint32_t draw_scale(const struct mma_case *mma, struct random *random)
{
    enum { UE8M0_ONE = 127, UE8M0_NAN = 0xff, UE4M3_NAN = 0x7f };
    bool is_nan = !mma->is_exact && random_below(random, 256) < mma->data.a.specials;
    int spread = mma->is_exact ? 2 : (int)mma->scale_spread;
    if (mma->form.kind->scale == TYPE_UE8M0)
        return is_nan ? UE8M0_NAN : (uint32_t)(UE8M0_ONE + random_between(random, -spread, spread));
    if (mma->is_exact)
        return encode_exactly(TYPE_UE4M3, random_between(random, 1, 7) / 2.0);
    return is_nan ? UE4M3_NAN : random_below(random, UE4M3_NAN);
}

static uint32_t draw_nibble(const struct mma_case *mma, struct random *random)
{
    static const uint8_t defined[] = {0x4, 0xe, 0x6, 0x8, 0x9, 0xc, 0xd}; /* tf32 has only the first two */
    return defined[random_below(random, mma->form.a == TYPE_TF32 ? 2 : ARRAY_SIZE(defined))];
}

uint32_t mma_element(const struct mma_case *mma, enum mma_matrix matrix, unsigned row, unsigned column)
{
    struct random random = {mma->seed ^ ((uint64_t)matrix << 32 | row << 16 | column)};
    random.state = random_next(&random);
    switch (matrix) {
    case MATRIX_A:
        return draw_value(mma, &random, mma->form.a, &mma->data.a);
    case MATRIX_B:
        return draw_value(mma, &random, mma->form.b, &mma->data.b);
    case MATRIX_D:
        return draw_d(mma, &random);
    case MATRIX_SPARSITY:
        return draw_nibble(mma, &random);
    default:
        return draw_scale(mma, &random);
    }
}
