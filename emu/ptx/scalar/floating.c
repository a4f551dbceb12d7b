/* Floating-point arithmetic: PTX ISA 9.7.3 to 9.7.5. */
#include "ptx/scalar/lane.h"

/* What TMA writes for an out-of-bounds 16-bit element when it fills with NaN. fma.oob ignores its sign. */
enum { OUT_OF_BOUNDS_NAN = 0x7ff7 };

static uint64_t clamp(const struct lane *x, uint64_t result)
{
    if (has(x->insn, MOD_SAT))
        return float_saturate(x->type, result);
    return has(x->insn, MOD_RELU) ? float_relu(x->type, result) : result;
}

ELEMENTWISE(add)
{
    return clamp(x, float_add(x->mode, x->a, x->b));
}

ELEMENTWISE(sub)
{
    return clamp(x, float_subtract(x->mode, x->a, x->b));
}

ELEMENTWISE(mul)
{
    return clamp(x, float_multiply(x->mode, x->a, x->b));
}

ELEMENTWISE(fused)
{
    if (has(x->insn, MOD_OOB) &&
        ((x->a & 0x7fff) == OUT_OF_BOUNDS_NAN || (x->b & 0x7fff) == OUT_OF_BOUNDS_NAN))
        return 0;
    return clamp(x, float_fma(x->mode, x->a, x->b, x->c));
}

/* Mixed precision: an f16 or bf16 source as the f32 that it equals. */
static uint64_t widened(const struct lane *x, uint64_t half)
{
    return real_pack(TYPE_F32, ROUND_NEAREST_EVEN, real_unpack(insn_type(x->insn, 1), half));
}

SCALAR(mixed_add)
{
    return clamp(x, float_add(x->mode, widened(x, x->a), x->b));
}

SCALAR(mixed_sub)
{
    return clamp(x, float_subtract(x->mode, widened(x, x->a), x->b));
}

SCALAR(mixed_fused)
{
    return clamp(x, float_fma(x->mode, widened(x, x->a), widened(x, x->b), x->c));
}

SCALAR(quotient)
{
    return float_divide(x->mode, x->a, x->b);
}

/* ptxas accepts .ftz on f64, and ignores it. */
SCALAR(reciprocal)
{
    x->mode.flush &= x->type == TYPE_F32;
    return float_divide(x->mode, float_one(x->type), x->a);
}

SCALAR(square_root)
{
    return float_sqrt(x->mode, x->a);
}

/* The GPU computes abs and neg by adding -0, so a NaN comes out as from any other addition. */
static uint64_t with_sign(const struct lane *x, bool negative)
{
    uint64_t sign = float_sign_bit(x->type), a = float_operand(x->mode, x->a);
    return float_add(x->mode, float_is_nan(x->type, a) ? a : (a & ~sign) | (negative ? sign : 0), sign);
}

ELEMENTWISE(absolute)
{
    return with_sign(x, false);
}

ELEMENTWISE(neg)
{
    return with_sign(x, !(x->a & float_sign_bit(x->type)));
}

SCALAR(copy_sign)
{
    uint64_t sign = float_sign_bit(x->type);
    return (x->a & sign) | (x->b & ~sign);
}

uint64_t extreme_of(const struct insn *insn, struct float_mode mode, enum ordering wanted, uint64_t a,
                    uint64_t b)
{
    uint64_t sign = has(insn, MOD_ABS) ? float_sign_bit(mode.type) : 0;
    if (has(insn, MOD_KEEP_NAN) && float_compare(mode, a, b) == UNORDERED)
        return float_nan(mode.type);
    uint64_t result = float_extreme(mode, wanted, a & ~sign, b & ~sign);
    return has(insn, MOD_XORSIGN) && !float_is_nan(mode.type, result) ? result | ((a ^ b) & sign) : result;
}

ELEMENTWISE(min)
{
    return extreme_of(x->insn, x->mode, LESS, x->a, x->b);
}

ELEMENTWISE(max)
{
    return extreme_of(x->insn, x->mode, GREATER, x->a, x->b);
}

SCALAR(min_of_three)
{
    return extreme_of(x->insn, x->mode, LESS, min_element(x), x->c);
}

SCALAR(max_of_three)
{
    return extreme_of(x->insn, x->mode, GREATER, max_element(x), x->c);
}

/* The spelling does not say whether there is a third source. If there is, the next row applies. */
static const char *prepare_two_or_three(struct insn *insn)
{
    if (!is_given(insn, 3))
        insn->operand_count--;
    else if (insn_type(insn, 0) == TYPE_F32)
        insn->execute = (++insn->form)->execute;
    else
        return "only f32 takes a third source";
    return choose_fast_handler(insn);
}

SCALAR(testp)
{
    enum real_class class = real_unpack(x->type, x->a).class;
    bool finite = class <= REAL_FINITE, subnormal = float_is_subnormal(x->type, x->a);
    const bool answers[] = {
        finite,   class == REAL_INFINITE, class != REAL_NAN, class == REAL_NAN, finite && !subnormal,
        subnormal};
    return answers[which_of(x->insn, MOD_FINITE, MOD_SUBNORMAL, 0)];
}

#define ARITHMETIC_ROWS(mnemonic, handler)                           \
    ROW(mnemonic ".[" ROUNDING "].[ftz].[sat].f32", "dss", handler), \
        ROW(mnemonic ".[" ROUNDING "].f64", "dss", handler),         \
        ROW(mnemonic ".[rn].[ftz].[sat]." F16S, "dss", handler),     \
        ROW(mnemonic ".[rn]." BF16S, "dss", handler),                \
        SM100_ROW(mnemonic ".[" ROUNDING "].[ftz].f32x2", "dss", handler)

#define EXTREME_ROWS(mnemonic, handler)                                                     \
    {mnemonic ".[ftz].[NaN].f32|" F16S, "dsss?", handler, .prepare = prepare_two_or_three}, \
        SM100_ROW(mnemonic ".[ftz].[NaN].[abs].f32", "dsss", handler##_of_three),           \
        ROW(mnemonic ".[ftz].[NaN].xorsign.abs.f32|" F16S, "dss", handler),                 \
        ROW(mnemonic ".[NaN]." BF16S, "dss", handler),                                      \
        ROW(mnemonic ".[NaN].xorsign.abs." BF16S, "dss", handler), ROW(mnemonic ".f64", "dss", handler)

const struct form float_forms[] = {
    ARITHMETIC_ROWS("add", add),
    ARITHMETIC_ROWS("sub", sub),
    ARITHMETIC_ROWS("mul", mul),
    ROW("fma." ROUNDING ".[ftz].[sat].f32", "dsss", fused),
    ROW("fma." ROUNDING ".f64", "dsss", fused),
    ROW("fma.rn.[ftz|oob].[sat|relu]." F16S, "dsss", fused),
    ROW("fma.rn.[oob].[relu]." BF16S, "dsss", fused),
    SM100_ROW("fma." ROUNDING ".[ftz].f32x2", "dsss", fused),
    SM100_ROW("add.[" ROUNDING "].[sat].f32.f16|bf16", "dss", mixed_add),
    SM100_ROW("sub.[" ROUNDING "].[sat].f32.f16|bf16", "dss", mixed_sub),
    SM100_ROW("fma." ROUNDING ".[sat].f32.f16|bf16", "dsss", mixed_fused),
    ROW("mad." ROUNDING ".[ftz].[sat].f32", "dsss", fused),
    ROW("mad." ROUNDING ".f64", "dsss", fused),
    ROW("div." ROUNDING ".[ftz].f32", "dss", quotient),
    ROW("div." ROUNDING ".f64", "dss", quotient),
    ROW("rcp." ROUNDING ".[ftz].f32|f64", "ds", reciprocal),
    ROW("sqrt." ROUNDING ".[ftz].f32", "ds", square_root),
    ROW("sqrt." ROUNDING ".f64", "ds", square_root),
    ROW("abs.[ftz].f32|" F16S, "ds", absolute),
    ROW("abs.f64|" BF16S, "ds", absolute),
    ROW("neg.[ftz].f32|" F16S, "ds", neg),
    ROW("neg.f64|" BF16S, "ds", neg),
    ROW("copysign.f32|f64", "dss", copy_sign),
    EXTREME_ROWS("min", min),
    EXTREME_ROWS("max", max),
    ROW("testp.finite|infinite|number|notanumber|normal|subnormal.f32|f64", "ds", testp),
    {0},
};
