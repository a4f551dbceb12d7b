/* Soft floating point against two oracles that share nothing with it: GMP rationals and the host's FPU. */
#include <fenv.h>
#include <gmp.h>
#include <inttypes.h>
#include <math.h>

#include "base/random.h"
#include "num/float.h"
#include "num/reduce.h"
#include "tests/support/suite.h"

enum operation { ADD, MULTIPLY, FMA, DIVIDE, SQRT, OPERATION_COUNT };

/* From the formats' own specifications. */
static const struct format {
    enum type type;
    unsigned bits, fraction_bits;
    int bias;
    uint64_t largest;
} formats[] = {
    {TYPE_E4M3, 8, 3, 7, 0x7e},          {TYPE_E5M2, 8, 2, 15, 0x7b},
    {TYPE_F16, 16, 10, 15, 0x7bff},      {TYPE_BF16, 16, 7, 127, 0x7f7f},
    {TYPE_F32, 32, 23, 127, 0x7f7fffff}, {TYPE_F64, 64, 52, 1023, 0x7fefffffffffffff},
};

static uint64_t compute(struct float_mode mode, enum operation operation, const uint64_t x[3])
{
    switch (operation) {
    case ADD:
        return float_add(mode, x[0], x[1]);
    case MULTIPLY:
        return float_multiply(mode, x[0], x[1]);
    case FMA:
        return float_fma(mode, x[0], x[1], x[2]);
    case DIVIDE:
        return float_divide(mode, x[0], x[1]);
    default:
        return float_sqrt(mode, x[0]);
    }
}

/* Few significant bits and a choice of three regions make ties, cancellation, underflow and overflow common.
 */
static uint64_t random_operand(const struct format *format, struct random *random)
{
    uint64_t fraction = random_next(random) << random_below(random, format->fraction_bits);
    const int centres[] = {0, format->bias, format->bias, 2 * format->bias};
    int field = centres[random_below(random, 4)] + (int)random_below(random, 9) - 4;
    if (random_below(random, 3) == 0)
        field = (int)random_below(random, 2 * (uint32_t)format->bias);
    field = MIN(MAX(field, 0), 2 * format->bias + 1);
    return (uint64_t)random_below(random, 2) << (format->bits - 1) |
           (uint64_t)field << format->fraction_bits |
           ((fraction - random_below(random, 2)) & low_mask(format->fraction_bits));
}

/* The encoding after the largest finite one is given the value that it would have as a number. */
static void set_rational(mpq_t value, const struct format *format, uint64_t bits)
{
    uint64_t magnitude = bits & low_mask(format->bits - 1), field = magnitude >> format->fraction_bits;
    int exponent = (int)MAX(field, 1) - format->bias - (int)format->fraction_bits;
    mpq_set_ui(value, magnitude - ((MAX(field, 1) - 1) << format->fraction_bits), 1);
    if (exponent < 0)
        mpq_div_2exp(value, value, (unsigned)-exponent);
    else
        mpq_mul_2exp(value, value, (unsigned)exponent);
    if (bits != magnitude)
        mpq_neg(value, value);
}

/* Compares |exact| with the mean of two encodings, or with its square. */
static int compare_with_mean(const mpq_t exact, const struct format *format, uint64_t one, uint64_t other,
                             bool square)
{
    mpq_t mean, scratch;
    mpq_inits(mean, scratch, NULL);
    set_rational(mean, format, one);
    set_rational(scratch, format, other);
    mpq_add(mean, mean, scratch);
    mpq_div_2exp(mean, mean, 1);
    if (square)
        mpq_mul(mean, mean, mean);
    mpq_abs(scratch, exact);
    int order = mpq_cmp(scratch, mean);
    mpq_clears(mean, scratch, NULL);
    return order;
}

/* Searches the encodings, which are in order, for the two around a nonzero value or its square root. */
static uint64_t round_rational(const mpq_t exact, const struct format *format, enum rounding rounding,
                               bool root)
{
    bool negative = mpq_sgn(exact) < 0;
    uint64_t below = 0;
    for (uint64_t step = UINT64_C(1) << (format->bits - 2); step; step /= 2)
        if (below + step <= format->largest &&
            compare_with_mean(exact, format, below + step, below + step, root) >= 0)
            below += step;
    bool inexact = compare_with_mean(exact, format, below, below, root) > 0;
    int half = compare_with_mean(exact, format, below, below + 1, root);
    const bool away[] = {
        [ROUND_NEAREST_EVEN] = half > 0 || (half == 0 && below % 2),
        [ROUND_NEAREST_AWAY] = half >= 0,
        [ROUND_DOWN] = inexact && negative,
        [ROUND_UP] = inexact && !negative,
    };
    return (uint64_t)negative << (format->bits - 1) | (below + away[rounding]);
}

/* Leaves a square root untaken. Returns false where the result is not a nonzero number. */
static bool exact_result(mpq_t exact, const struct format *format, enum operation operation,
                         const uint64_t x[3])
{
    mpq_t b, c;
    mpq_inits(b, c, NULL);
    set_rational(exact, format, x[0]);
    set_rational(b, format, x[1]);
    set_rational(c, format, x[2]);
    bool defined = operation == DIVIDE ? mpq_sgn(b) != 0 : operation != SQRT || mpq_sgn(exact) > 0;
    if (operation == MULTIPLY || operation == FMA)
        mpq_mul(exact, exact, b);
    if (operation == ADD || operation == FMA)
        mpq_add(exact, exact, operation == ADD ? b : c);
    if (operation == DIVIDE && defined)
        mpq_div(exact, exact, b);
    mpq_clears(b, c, NULL);
    for (size_t i = 0; i < 3; i++)
        defined &= (x[i] & low_mask(format->bits - 1)) <= format->largest;
    return defined && mpq_sgn(exact) != 0;
}

static void expect_bits(struct float_mode mode, enum operation operation, const uint64_t x[3],
                        uint64_t expected)
{
    uint64_t got = compute(mode, operation, x);
    if (got != expected)
        ck_abort_msg("%s operation %d, rounding %d, of %" PRIx64 " %" PRIx64 " %" PRIx64 " is %" PRIx64
                     ", not %" PRIx64,
                     type_name(mode.type), operation, mode.rounding, x[0], x[1], x[2], got, expected);
}

TEST_ROWS(operations_round_the_exact_result, ARRAY_SIZE(formats))
{
    const struct format *format = &formats[row];
    struct random random = {(uint64_t)row};
    mpq_t exact;
    mpq_init(exact);
    for (unsigned i = 0; i < 100000 / format->bits; i++) {
        struct float_mode mode = {.type = format->type,
                                  .rounding = random_below(&random, ROUND_NEAREST_AWAY + 1)};
        enum operation operation = i % OPERATION_COUNT;
        uint64_t x[3] = {0};
        for (size_t n = 0; n < 3; n++)
            x[n] = random_operand(format, &random);
        if (exact_result(exact, format, operation, x))
            expect_bits(mode, operation, x, round_rational(exact, format, mode.rounding, operation == SQRT));
    }
    mpq_clear(exact);
}

TEST_ROWS(conversions_round_the_exact_value, ARRAY_SIZE(formats))
{
    const struct format *from = &formats[row];
    struct random random = {(uint64_t)row};
    mpq_t exact;
    mpq_init(exact);
    for (unsigned i = 0; i < 3000; i++) {
        const struct format *to = &formats[i % ARRAY_SIZE(formats)];
        enum rounding rounding = random_below(&random, ROUND_NEAREST_AWAY + 1);
        uint64_t x[3] = {random_operand(from, &random), 0, 0};
        if (exact_result(exact, from, ADD, x))
            ck_assert_uint_eq(real_pack(to->type, rounding, real_unpack(from->type, x[0])),
                              round_rational(exact, to, rounding, false));
    }
    mpq_clear(exact);
}

/* The volatile operands and result keep the arithmetic between the changes of rounding mode. */
static uint64_t on_host(enum operation operation, int rounding, const uint64_t x[3])
{
    volatile union {
        uint64_t bits;
        double value;
    } a = {x[0]}, b = {x[1]}, c = {x[2]}, results[OPERATION_COUNT];
    fesetround(rounding);
    results[ADD].value = a.value + b.value;
    results[MULTIPLY].value = a.value * b.value;
    results[FMA].value = fma(a.value, b.value, c.value);
    results[DIVIDE].value = a.value / b.value;
    results[SQRT].value = sqrt(a.value);
    fesetround(FE_TONEAREST);
    return results[operation].bits;
}

TEST_ROWS(edge_values_give_what_the_host_gives, OPERATION_COUNT)
{
    static const int host_modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    static const uint64_t magnitudes[] = {0,
                                          1,
                                          0x3ff0000000000000,
                                          0x3ff0000000000001,
                                          0x7fefffffffffffff,
                                          0x7ff0000000000000,
                                          0x7ff8000000000000};
    enum { VALUES = 2 * ARRAY_SIZE(magnitudes) };
    for (unsigned i = 0; i < 4 * VALUES * VALUES * VALUES; i++) {
        struct float_mode mode = {.type = TYPE_F64, .rounding = i % 4};
        uint64_t x[3];
        for (unsigned n = 0, rest = i / 4; n < 3; n++, rest /= VALUES)
            x[n] = magnitudes[rest % VALUES / 2] | (uint64_t)rest << 63;
        uint64_t expected = on_host(row, host_modes[mode.rounding], x);
        if (float_is_nan(TYPE_F64, expected))
            ck_assert(float_is_nan(TYPE_F64, compute(mode, row, x)));
        else
            expect_bits(mode, row, x, expected);
    }
}

/* Worked from the ISA's description of atom. */
static const struct {
    enum reduction reduction;
    enum type type;
    bool flush;
    uint64_t old, operand, result;
} reductions[] = {
    {REDUCE_NONE, TYPE_B64, false, 1, UINT64_MAX, UINT64_MAX},
    {REDUCE_ADD, TYPE_U32, false, 0xffffffff, 2, 1},
    {REDUCE_MIN, TYPE_S32, false, 0xffffffff, 2, 0xffffffff},
    {REDUCE_MIN, TYPE_U32, false, 0xffffffff, 0xf00000002, 2},
    {REDUCE_MAX, TYPE_S64, false, UINT64_MAX, 2, 2},
    {REDUCE_INC, TYPE_U32, false, 4, 5, 5},
    {REDUCE_INC, TYPE_U32, false, 5, 5, 0},
    {REDUCE_DEC, TYPE_U32, false, 0, 5, 5},
    {REDUCE_DEC, TYPE_U32, false, 6, 5, 5},
    {REDUCE_DEC, TYPE_U32, false, 5, 5, 4},
    {REDUCE_AND, TYPE_B32, false, 12, 10, 8},
    {REDUCE_OR, TYPE_B32, false, 12, 10, 14},
    {REDUCE_XOR, TYPE_B32, false, 12, 10, 6},
    {REDUCE_ADD, TYPE_F32, false, 1, 1, 2},
    {REDUCE_ADD, TYPE_F32, true, 1, 1, 0},
    {REDUCE_ADD, TYPE_F16X2, true, 0x3c000001, 0x40000001, 0x42000002},
    {REDUCE_MAX, TYPE_BF16X2, false, 0x7fffbf80, 0x3f80c000, 0x3f80bf80},
};

TEST_ROWS(reductions_follow_the_isa, ARRAY_SIZE(reductions))
{
    ck_assert_uint_eq(reduce(reductions[row].reduction, reductions[row].type, reductions[row].flush,
                             reductions[row].old, reductions[row].operand),
                      reductions[row].result);
}

/* At every length, since the last few values take another loop. */
TEST(tma_rounds_to_tf32_as_a_conversion_does)
{
    enum { MOST = 20 };
    static const uint32_t upper[] = {0,          0x007fe000, 0x3f800000, 0x3f802000,
                                     0x7f7fe000, 0x7f800000, 0x7fffe000},
                          lower[] = {0, 1, 0xfff, 0x1000, 0x1001, 0x1fff};
    struct random random = {1};
    for (size_t turn = 0; turn < 1000; turn++) {
        const size_t count = turn % MOST;
        uint32_t values[MOST], rounded[MOST] = {0};
        for (size_t i = 0; i < MOST; i++)
            values[i] = random_below(&random, 2) << 31 | upper[random_below(&random, ARRAY_SIZE(upper))] |
                        lower[random_below(&random, ARRAY_SIZE(lower))];
        tma_round_to_tf32((uint8_t *)rounded, (const uint8_t *)values, count);
        for (size_t i = 0; i < MOST; i++)
            if (rounded[i] !=
                (i < count ? real_pack(TYPE_TF32, ROUND_NEAREST_EVEN, real_unpack(TYPE_F32, values[i])) : 0))
                ck_abort_msg("0x%08x became 0x%08x", values[i], rounded[i]);
    }
}
