/* The approximate instructions. Each is the special function unit and what ptxas 13.0 puts around it, which
 * is the same for sm_90a and sm_100a. */
#include "num/sfu.h"
#include "ptx/scalar/lane.h"

enum function { RCP, RSQRT, SQRT, LG2, EX2, TANH, SIN, COS };

/* The unit alone. */
static uint32_t evaluate(enum function function, uint64_t argument)
{
    uint32_t x = (uint32_t)argument;
    switch (function) {
    case RCP:
        return sfu_rcp(x);
    case RSQRT:
        return sfu_rsqrt(x);
    case SQRT:
        return sfu_sqrt(x);
    case LG2:
        return sfu_lg2(x);
    case EX2:
        return sfu_ex2(x);
    case TANH:
        return sfu_tanh(x);
    case SIN:
        return sfu_sin(x);
    default:
        return sfu_cos(x);
    }
}

static enum function function_of(const struct lane *x)
{
    return (enum function)x->insn->form->variant;
}

/* In f32, as the instruction's .ftz says. */
static uint64_t scaled(const struct lane *x, uint64_t value, int exponent)
{
    return exponent ? float_multiply(x->mode, value, F32_POWER_OF_TWO(exponent)) : value;
}

/* The unit has no subnormals, so without .ftz they are scaled up by this exponent first. */
static int lift_of(const struct lane *x, uint64_t value)
{
    return !x->mode.flush && f32_magnitude((uint32_t)value) < F32_LEAST_NORMAL ? 24 : 0;
}

/* The same, for a divisor whose reciprocal must not be subnormal either. */
static int centring_of(const struct lane *x, uint64_t divisor)
{
    return f32_magnitude((uint32_t)divisor) > F32_POWER_OF_TWO(126) ? -2 : lift_of(x, divisor);
}

static uint64_t quotient_at_scale(const struct lane *x, int exponent)
{
    const struct float_mode folding = {TYPE_F32, ROUND_NEAREST_EVEN, .flush = true};
    uint64_t divisor = scaled(x, x->b, exponent);
    return float_multiply(x->mode, scaled(x, x->a, exponent),
                          divides_by_constant(x->insn) ? float_divide(folding, F32_ONE, divisor)
                                                       : evaluate(RCP, divisor));
}

SCALAR(quotient)
{
    return quotient_at_scale(x, lift_of(x, x->b));
}

SCALAR(full_quotient)
{
    return quotient_at_scale(x, centring_of(x, x->b));
}

SCALAR(reciprocal)
{
    int exponent = x->mode.flush ? 0 : centring_of(x, x->a);
    return scaled(x, evaluate(RCP, scaled(x, x->a, exponent)), exponent);
}

SCALAR(root)
{
    int lift = lift_of(x, x->a);
    return scaled(x, evaluate(function_of(x), scaled(x, x->a, lift)),
                  function_of(x) == SQRT ? -lift / 2 : lift / 2);
}

SCALAR(logarithm)
{
    int lift = lift_of(x, x->a);
    uint64_t result = evaluate(LG2, scaled(x, x->a, lift));
    return lift ? float_subtract(x->mode, result, (union f32){.value = (float)lift}.bits) : result;
}

/* A subnormal power is the square of a normal one. */
SCALAR(power)
{
    if (x->mode.flush || float_compare(x->mode, x->a, (union f32){.value = -126}.bits) != LESS)
        return evaluate(EX2, x->a);
    uint64_t half_power = evaluate(EX2, scaled(x, x->a, -1));
    return float_multiply(x->mode, half_power, half_power);
}

SCALAR(wave)
{
    x->mode.rounding = ROUND_TO_ZERO;
    return evaluate(function_of(x),
                    float_multiply(x->mode, x->a, (union f32){.value = SFU_TURNS_PER_RADIAN}.bits));
}

static struct real evaluate_real(enum function function, struct real argument)
{
    return real_unpack(TYPE_F32, evaluate(function, real_pack(TYPE_F32, ROUND_TO_ZERO, argument)));
}

/* The unit takes f16 and bf16 itself. It truncates those results too, but an overflow is infinite. */
ELEMENTWISE(in_own_type)
{
    struct real result = evaluate_real(function_of(x), float_unpack(x->mode, x->a));
    if (result.class == REAL_FINITE && real_log2(result) > float_bias(x->type))
        result.class = REAL_INFINITE;
    x->mode.rounding = ROUND_TO_ZERO;
    return float_pack(x->mode, result);
}

/* Of an f64 it reads and writes only the upper word. */
static uint64_t evaluate_upper_word(enum function function, uint64_t a)
{
    const struct float_mode mode = {TYPE_F64, ROUND_TO_ZERO, .flush = true};
    const uint64_t upper_word = ~low_mask(32);
    struct real argument = float_unpack(mode, a & upper_word);
    int even_exponent = argument.class == REAL_FINITE ? real_log2(argument) & ~1 : 0;
    argument.exponent -= even_exponent;
    struct real result = evaluate_real(function, argument);
    result.exponent -= function == RSQRT ? even_exponent / 2 : even_exponent;
    return float_pack(mode, result) & upper_word;
}

SCALAR(upper_word)
{
    return evaluate_upper_word(function_of(x), x->a);
}

static uint64_t f64_bits(double value)
{
    return (union f64){.value = value}.bits;
}

/* From the unit's estimate y and its error e = 1 - a * y * y, this gives y + y * e * (1/2 + 3/8 * e). */
static uint64_t refined_reciprocal_root(struct float_mode mode, uint64_t a)
{
    uint64_t estimate = evaluate_upper_word(RSQRT, a);
    uint64_t error =
        float_fma(mode, float_multiply(mode, estimate, estimate), a ^ float_sign_bit(TYPE_F64), f64_bits(1));
    return float_fma(mode, float_fma(mode, error, f64_bits(0.375), f64_bits(0.5)),
                     float_multiply(mode, estimate, error), estimate);
}

SCALAR(reciprocal_root_f64)
{
    struct real argument = float_unpack(x->mode, x->a);
    if (argument.class != REAL_FINITE || argument.negative)
        return float_divide(x->mode, f64_bits(1), float_sqrt(x->mode, x->a));
    if (!float_is_subnormal(TYPE_F64, x->a))
        return refined_reciprocal_root(x->mode, x->a);
    uint64_t lifted = float_multiply(x->mode, x->a, f64_bits(0x1p54));
    return float_multiply(x->mode, refined_reciprocal_root(x->mode, lifted), f64_bits(0x1p27));
}

#define APPROXIMATE_ROW(syntax, operands, handler, function)                       \
    {                                                                              \
        syntax, operands, handler, function, FORM_APPROXIMATE, choose_fast_handler \
    }

const struct form approximate_forms[] = {
    APPROXIMATE_ROW("div.approx.[ftz].f32", "dss", quotient, RCP),
    APPROXIMATE_ROW("div.full.[ftz].f32", "dss", full_quotient, RCP),
    APPROXIMATE_ROW("rcp.approx.[ftz].f32", "ds", reciprocal, RCP),
    APPROXIMATE_ROW("rcp.approx.ftz.f64", "ds", upper_word, RCP),
    APPROXIMATE_ROW("sqrt.approx.[ftz].f32", "ds", root, SQRT),
    APPROXIMATE_ROW("rsqrt.approx.[ftz].f32", "ds", root, RSQRT),
    APPROXIMATE_ROW("rsqrt.approx.f64", "ds", reciprocal_root_f64, RSQRT),
    APPROXIMATE_ROW("rsqrt.approx.ftz.f64", "ds", upper_word, RSQRT),
    APPROXIMATE_ROW("sin.approx.[ftz].f32", "ds", wave, SIN),
    APPROXIMATE_ROW("cos.approx.[ftz].f32", "ds", wave, COS),
    APPROXIMATE_ROW("lg2.approx.[ftz].f32", "ds", logarithm, LG2),
    APPROXIMATE_ROW("ex2.approx.[ftz].f32", "ds", power, EX2),
    APPROXIMATE_ROW("ex2.approx." F16S, "ds", in_own_type, EX2),
    APPROXIMATE_ROW("ex2.approx.ftz." BF16S, "ds", in_own_type, EX2),
    APPROXIMATE_ROW("tanh.approx.f32|" F16S "|" BF16S, "ds", in_own_type, TANH),
    {0},
};
