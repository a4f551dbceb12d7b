/* Integer arithmetic and carry chains: PTX ISA 9.7.1 and 9.7.2. */
#include "ptx/scalar/lane.h"

/* Adds three terms, saturating or leaving a carry as the modifiers say. */
static uint64_t sum(struct lane *x, uint64_t a, uint64_t b, bool carry_in)
{
    uint64_t mask = low_mask(x->bits);
    x->carry = ((uint128)(a & mask) + (b & mask) + carry_in) >> x->bits;
    if (has(x->insn, MOD_SAT))
        return clamp_to(x->type, value_of(x, a) + value_of(x, b) + carry_in);
    return a + b + carry_in;
}

/* The part of the product that .lo, .hi or .wide asks for. */
static uint64_t product(const struct lane *x)
{
    uint128 whole = (uint128)value_of(x, x->a) * (uint128)value_of(x, x->b);
    return (uint64_t)(has(x->insn, MOD_HI) ? whole >> x->bits : whole);
}

static int64_t field_of(enum type type, uint64_t word, unsigned at, unsigned bits)
{
    return type_is_signed(type) ? sign_extend(word >> at, bits) : (int64_t)(word >> at & low_mask(bits));
}

static uint64_t product24(const struct lane *x)
{
    int64_t whole = field_of(x->type, x->a, 0, 24) * field_of(x->type, x->b, 0, 24);
    return (uint64_t)whole >> (has(x->insn, MOD_HI) ? 16 : 0);
}

ELEMENTWISE(add)
{
    return sum(x, x->a, x->b, false);
}

SCALAR(addc)
{
    return sum(x, x->a, x->b, x->carry);
}

/* The GPU has one flag for both kinds of chain: after a subtraction it is set if there was no borrow. */
SCALAR(sub)
{
    return sum(x, x->a, ~x->b, true);
}

SCALAR(subc)
{
    return sum(x, x->a, ~x->b, x->carry);
}

SCALAR(mul)
{
    return product(x);
}

SCALAR(mad)
{
    return sum(x, product(x), x->c, false);
}

SCALAR(madc)
{
    return sum(x, product(x), x->c, x->carry);
}

/* Without c, this is mul24. */
SCALAR(mad24)
{
    return sum(x, product24(x), x->c, false);
}

SCALAR(sad)
{
    return x->c + (value_of(x, x->a) < value_of(x, x->b) ? x->b - x->a : x->a - x->b);
}

/* The ISA leaves division by zero open. The GPU gives all ones, for the remainder too. */
SCALAR(quotient)
{
    int128 divisor = value_of(x, x->b);
    return divisor ? (uint64_t)(value_of(x, x->a) / divisor) : UINT64_MAX;
}

SCALAR(rem)
{
    int128 divisor = value_of(x, x->b);
    return divisor ? (uint64_t)(value_of(x, x->a) % divisor) : UINT64_MAX;
}

SCALAR(absolute)
{
    return value_of(x, x->a) < 0 ? -x->a : x->a;
}

SCALAR(neg)
{
    return -x->a;
}

static uint64_t rectify(const struct lane *x, uint64_t result)
{
    return has(x->insn, MOD_RELU) && value_of(x, result) < 0 ? 0 : result;
}

ELEMENTWISE(min)
{
    return rectify(x, value_of(x, x->a) < value_of(x, x->b) ? x->a : x->b);
}

ELEMENTWISE(max)
{
    return rectify(x, value_of(x, x->a) > value_of(x, x->b) ? x->a : x->b);
}

/* c plus the products of `count` fields of a with as many bytes of b. */
static uint64_t packed_dot(const struct lane *x, unsigned count, uint64_t b)
{
    uint64_t total = x->c;
    for (unsigned i = 0, bits = 32 / count; i < count; i++)
        total += (uint64_t)(field_of(x->type, x->a, i * bits, bits) *
                            field_of(insn_type(x->insn, 1), b, 8 * i, 8));
    return total;
}

SCALAR(dp4a)
{
    return packed_dot(x, 4, x->b);
}

SCALAR(dp2a)
{
    return packed_dot(x, 2, has(x->insn, MOD_HI) ? x->b >> 16 : x->b);
}

#define WORDS "u32|s32|u64|s64"

const struct form integer_forms[] = {
    ROW("add." INTEGERS "|u16x2|s16x2", "dss", add),
    ROW("add.sat.s32", "dss", add),
    ROW("add.cc." WORDS, "dss", add),
    ROW("addc.[cc]." WORDS, "dss", addc),
    ROW("addc.u16|s16", "dss", addc),
    ROW("addc.sat.s32", "dss", addc),
    ROW("sub." INTEGERS, "dss", sub),
    ROW("sub.sat.s32", "dss", sub),
    ROW("sub.cc." WORDS, "dss", sub),
    ROW("subc.[cc]." WORDS, "dss", subc),
    ROW("subc.u16|s16", "dss", subc),
    ROW("subc.sat.s32", "dss", subc),
    ROW("mul.lo|hi." INTEGERS, "dss", mul),
    ROW("mul.wide.u16|s16|u32|s32", "dss", mul),
    ROW("mad.lo|hi." INTEGERS, "dsss", mad),
    ROW("mad.wide.u16|s16|u32|s32", "dsss", mad),
    ROW("mad.hi.sat.s32", "dsss", mad),
    ROW("mad.lo|hi.cc." WORDS, "dsss", mad),
    ROW("madc.lo|hi.[cc]." WORDS, "dsss", madc),
    ROW("madc.lo.u16|s16", "dsss", madc),
    ROW("mul24.lo|hi.u32|s32", "dss", mad24),
    ROW("mad24.lo|hi.u32|s32", "dsss", mad24),
    ROW("mad24.hi.sat.s32", "dsss", mad24),
    ROW("sad." INTEGERS, "dsss", sad),
    ROW("div." INTEGERS, "dss", quotient),
    ROW("rem." INTEGERS, "dss", rem),
    ROW("abs." SIGNED, "ds", absolute),
    ROW("neg." SIGNED, "ds", neg),
    ROW("min." INTEGERS "|u16x2|s16x2", "dss", min),
    ROW("min.relu.s32|s16x2", "dss", min),
    ROW("max." INTEGERS "|u16x2|s16x2", "dss", max),
    ROW("max.relu.s32|s16x2", "dss", max),
    ROW("dp4a.u32|s32.u32|s32", "dsss", dp4a),
    ROW("dp2a.lo|hi.u32|s32.u32|s32", "dsss", dp2a),
    {0},
};
