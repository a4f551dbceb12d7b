#include "verify/scalar/bounds.h"

#include <math.h>

#include "num/float.h"

#define NONE (-INFINITY)

static long double reciprocal(long double x)
{
    return 1 / x;
}

static long double reciprocal_root(long double x)
{
    return 1 / sqrtl(x);
}

/* The errors are powers of two. The ISA gives none for f64: those leave a unit or two of the result's
 * precision. */
static const struct bound {
    const char *mnemonic;
    enum type type;
    long double (*function)(long double); /* NULL for division */
    double relative, absolute;
} bounds[] = {
    {"div", TYPE_F32, NULL, -22, NONE},
    {"rcp", TYPE_F32, reciprocal, -23, NONE},
    {"rcp", TYPE_F64, reciprocal, -51, NONE},
    {"sqrt", TYPE_F32, sqrtl, -23, NONE},
    {"rsqrt", TYPE_F32, reciprocal_root, -22.9, NONE},
    {"rsqrt", TYPE_F64, reciprocal_root, -51, NONE},
    {"sin", TYPE_F32, sinl, NONE, -20.5},
    {"cos", TYPE_F32, cosl, NONE, -20.5},
    {"lg2", TYPE_F32, log2l, -22, -22},
    {"ex2", TYPE_F32, exp2l, -22, NONE},
    {"ex2", TYPE_F16, exp2l, -9.9, NONE},
    {"ex2", TYPE_BF16, exp2l, -7, NONE},
    {"tanh", TYPE_F32, tanhl, -11, NONE},
    {"tanh", TYPE_F16, tanhl, NONE, -10.987},
    {"tanh", TYPE_BF16, tanhl, NONE, -7.99}, /* the ISA says -8, which an H100 just misses at 0x3f3f */
};

/* Infinity counts as the next power of two, so that an overflow has a distance from the truth too. */
static long double value_of(struct float_mode mode, uint64_t bits)
{
    struct real x = float_unpack(mode, bits);
    long double magnitude = x.class == REAL_INFINITE ? ldexpl(2, float_bias(mode.type))
                                                     : ldexpl((long double)x.significand, x.exponent);
    return x.class == REAL_NAN ? NAN : copysignl(magnitude, x.negative ? -1 : 1);
}

static bool is_ordinary(struct float_mode mode, uint64_t bits)
{
    return float_unpack(mode, bits).class == REAL_FINITE;
}

static bool is_within(struct bound bound, struct float_mode mode, uint64_t a, uint64_t b, uint64_t result)
{
    long double x = value_of(mode, a), limit = ldexpl(2, float_bias(mode.type));
    long double truth = bound.function ? bound.function(x) : x / value_of(mode, b);
    if (isnan(truth))
        return false;
    if ((bound.function == sinl || bound.function == cosl) && fabsl(x) > 2 * M_PI)
        bound.absolute = fabsl(x) > 100 * M_PI ? INFINITY : -14.7;
    truth = fmaxl(fminl(truth, limit), -limit);

    /* Where the result underflows, it may be flushed, or be two subnormal steps away. */
    int least = 1 - float_bias(mode.type) - (mode.flush ? 0 : (int)type_table[mode.type].fraction_bits - 1);
    long double allowed =
        fmaxl(fabsl(truth) * exp2(bound.relative), fmaxl(exp2(bound.absolute), ldexpl(1, least)));
    return isinf(allowed) || fabsl(value_of(mode, result) - truth) <= allowed;
}

static bool is_excused(const struct scalar_form *form, struct bound bound, uint64_t a, uint64_t b,
                       uint64_t result)
{
    struct float_mode mode = {.type = bound.type, .flush = scalar_form_has(form, "ftz")};
    if (mode.type == TYPE_F64 && mode.flush) {
        /* These have only the upper word, with 20 bits of fraction. */
        a &= ~low_mask(32);
        bound.relative = (uint32_t)result == 0 ? -19 : NONE;
    }
    if (!is_ordinary(mode, a) || (!bound.function && !is_ordinary(mode, b)))
        return false;
    if (!bound.function && scalar_form_has(form, "approx")) {
        long double divisor = fabsl(value_of(mode, b));
        if (divisor < 0x1p-126) /* the ISA says nothing of a subnormal divisor */
            return true;
        if (divisor > 0x1p126) /* and gives zero for a huge one */
            return false;
    }
    return is_within(bound, mode, a, b, result);
}

uint64_t scalar_excuse_error(const struct scalar_form *form, const uint64_t *sources, uint64_t result)
{
    enum type element = type_table[form->result].element;
    for (const struct bound *bound = bounds; bound < bounds + ARRAY_SIZE(bounds); bound++) {
        if (bound->type != element || !scalar_form_has(form, bound->mnemonic))
            continue;
        for (unsigned at = 0; at < type_bits(form->result); at += type_bits(element))
            if (is_excused(form, *bound, sources[0] >> at, bound->function ? 0 : sources[1], result >> at))
                result |= low_mask(type_bits(element)) << at;
    }
    return result;
}
