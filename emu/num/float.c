#include "num/float.h"

#define F64_QUIET_BIT (UINT64_C(1) << 51)
#define F64_INVALID UINT64_C(0xfff8000000000000)

static uint64_t magnitude_of(enum type type, uint64_t a)
{
    return a & (float_sign_bit(type) - 1);
}

bool float_is_nan(enum type type, uint64_t a)
{
    uint64_t magnitude = magnitude_of(type, a);
    return magnitude > (type_table[type].no_infinity ? float_largest(type) : float_infinity(type));
}

bool float_is_subnormal(enum type type, uint64_t a)
{
    uint64_t magnitude = magnitude_of(type, a);
    return magnitude != 0 && magnitude >> (type_table[type].fraction_bits + float_padding(type)) == 0;
}

uint64_t float_operand(struct float_mode mode, uint64_t a)
{
    bool flushed = mode.flush && float_is_subnormal(mode.type, a);
    return a & (flushed ? float_sign_bit(mode.type) : low_mask(type_bits(mode.type)));
}

struct real float_unpack(struct float_mode mode, uint64_t a)
{
    return real_unpack(mode.type, float_operand(mode, a));
}

uint64_t float_pack(struct float_mode mode, struct real x)
{
    if (mode.flush && x.class == REAL_FINITE) {
        /* A result is flushed if it is still below the normal range once rounded to full precision. */
        x = real_round(x, real_log2(x) - (int)type_table[mode.type].fraction_bits, mode.rounding);
        if (real_log2(x) < 1 - float_bias(mode.type))
            x.class = REAL_ZERO;
    }
    return real_pack(mode.type, mode.rounding, x);
}

/* Only f64 passes on the payload of a NaN. The operands come in the order in which they are preferred. */
static uint64_t result_of(struct float_mode mode, struct real x, uint64_t first, uint64_t second,
                          uint64_t third)
{
    if (x.class != REAL_NAN || mode.type != TYPE_F64)
        return float_pack(mode, x);
    const uint64_t operands[] = {first, second, third};
    for (size_t i = 0; i < ARRAY_SIZE(operands); i++)
        if (float_is_nan(TYPE_F64, operands[i]))
            return operands[i] | F64_QUIET_BIT;
    return F64_INVALID;
}

uint64_t float_add(struct float_mode mode, uint64_t a, uint64_t b)
{
    return result_of(mode, real_add(float_unpack(mode, a), float_unpack(mode, b), mode.rounding), b, a, 0);
}

uint64_t float_subtract(struct float_mode mode, uint64_t a, uint64_t b)
{
    return float_add(mode, a, float_is_nan(mode.type, b) ? b : b ^ float_sign_bit(mode.type));
}

uint64_t float_multiply(struct float_mode mode, uint64_t a, uint64_t b)
{
    return result_of(mode, real_multiply(float_unpack(mode, a), float_unpack(mode, b)), b, a, 0);
}

uint64_t float_fma(struct float_mode mode, uint64_t a, uint64_t b, uint64_t c)
{
    struct real product = real_multiply(float_unpack(mode, a), float_unpack(mode, b));
    return result_of(mode, real_add(product, float_unpack(mode, c), mode.rounding), b, c, a);
}

uint64_t float_divide(struct float_mode mode, uint64_t a, uint64_t b)
{
    return result_of(mode, real_divide(float_unpack(mode, a), float_unpack(mode, b)), a, b, 0);
}

uint64_t float_sqrt(struct float_mode mode, uint64_t a)
{
    return result_of(mode, real_sqrt(float_unpack(mode, a)), a, 0, 0);
}

/* An integer that sorts as the number does, with -0 just below +0. */
static int64_t rank_of(enum type type, uint64_t a)
{
    int64_t magnitude = (int64_t)magnitude_of(type, a);
    return a & float_sign_bit(type) ? ~magnitude : magnitude;
}

enum ordering float_compare(struct float_mode mode, uint64_t a, uint64_t b)
{
    a = float_operand(mode, a);
    b = float_operand(mode, b);
    if (float_is_nan(mode.type, a) || float_is_nan(mode.type, b))
        return UNORDERED;
    if (a == b || magnitude_of(mode.type, a | b) == 0)
        return EQUAL;
    return rank_of(mode.type, a) < rank_of(mode.type, b) ? LESS : GREATER;
}

uint64_t float_extreme(struct float_mode mode, enum ordering wanted, uint64_t a, uint64_t b)
{
    a = float_operand(mode, a);
    b = float_operand(mode, b);
    bool a_is_nan = float_is_nan(mode.type, a), b_is_nan = float_is_nan(mode.type, b);
    if (a_is_nan && b_is_nan)
        return result_of(mode, (struct real){.class = REAL_NAN}, b, a, 0);
    if (a_is_nan || b_is_nan)
        return a_is_nan ? b : a;
    return (rank_of(mode.type, a) < rank_of(mode.type, b)) == (wanted == LESS) ? a : b;
}

uint64_t float_saturate(enum type type, uint64_t a)
{
    return float_is_nan(type, a) ? 0 : MIN(float_relu(type, a), float_one(type));
}

uint64_t float_relu(enum type type, uint64_t a)
{
    return a & float_sign_bit(type) && !float_is_nan(type, a) ? 0 : a;
}

uint64_t float_clamp_finite(enum type type, uint64_t a)
{
    return (a & float_sign_bit(type)) | MIN(magnitude_of(type, a), float_largest(type));
}
