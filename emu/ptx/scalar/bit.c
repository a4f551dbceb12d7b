/* Logic, shifts, bit fields and prmt: PTX ISA 9.7.8, the second half of 9.7.1, and 9.7.9.7. */
#include "ptx/scalar/lane.h"

enum { NOT_FOUND = -1 };

SCALAR(bit_and)
{
    return x->a & x->b;
}

SCALAR(bit_or)
{
    return x->a | x->b;
}

SCALAR(bit_xor)
{
    return x->a ^ x->b;
}

SCALAR(bit_not)
{
    return ~x->a;
}

SCALAR(cnot)
{
    return value_of(x, x->a) == 0;
}

/* Bit i of the table d is the result where a, b and c have the bits of i. */
SCALAR(lop3)
{
    uint64_t result = 0;
    FOR_EACH_BIT (i, x->d & 0xff)
        result |= (i & 4 ? x->a : ~x->a) & (i & 2 ? x->b : ~x->b) & (i & 1 ? x->c : ~x->c);
    x->second = combine(x->insn, (uint32_t)result != 0, x->e);
    return result;
}

static const char *prepare_lop3(struct insn *insn)
{
    int64_t table = insn->operands[insn->form->operands[0] == 'p' ? 5 : 4].value;
    return table < 0 || table > 255 ? "the look-up table is a constant from 0 to 255" : NULL;
}

SCALAR(shl)
{
    return (uint32_t)x->b < x->bits ? x->a << (uint32_t)x->b : 0;
}

SCALAR(shr)
{
    return (uint64_t)(value_of(x, x->a) >> MIN((uint32_t)x->b, x->bits));
}

static unsigned clamp_or_wrap(const struct lane *x, uint64_t amount)
{
    return has(x->insn, MOD_CLAMP) ? MIN((uint32_t)amount, 32) : amount % 32;
}

SCALAR(shf)
{
    uint64_t both = x->b << 32 | (uint32_t)x->a;
    return has(x->insn, MOD_L) ? both << clamp_or_wrap(x, x->c) >> 32 : both >> clamp_or_wrap(x, x->c);
}

static int top_bit(uint64_t value)
{
    return value ? 63 - __builtin_clzll(value) : NOT_FOUND;
}

SCALAR(popc)
{
    return count_bits((uint64_t)value_of(x, x->a));
}

SCALAR(clz)
{
    return (uint64_t)((int)x->bits - 1 - top_bit((uint64_t)value_of(x, x->a)));
}

SCALAR(bfind)
{
    int128 value = value_of(x, x->a);
    int found = top_bit((uint64_t)(value < 0 ? ~value : value));
    return (uint64_t)(has(x->insn, MOD_SHIFTAMT) && found != NOT_FOUND ? (int)x->bits - 1 - found : found);
}

SCALAR(fns)
{
    uint32_t at = (uint32_t)x->b;
    int64_t offset = (int32_t)x->c, left = offset < 0 ? -offset : offset;
    if (offset == INT32_MIN) /* the GPU's negation of it overflows */
        return 0;
    if (offset == 0)
        return at < 32 && x->a >> at & 1 ? at : (uint64_t)NOT_FOUND;
    for (; at < 32; at += offset < 0 ? UINT32_MAX : 1)
        if (x->a >> at & 1 && --left == 0)
            return at;
    return (uint64_t)NOT_FOUND;
}

SCALAR(brev)
{
    uint64_t result = 0;
    for (unsigned i = 0; i < x->bits; i++)
        result = result << 1 | (x->a >> i & 1);
    return result;
}

/* The low `length` bits of a value, extended as the instruction's type says. */
static uint64_t extend(const struct lane *x, uint64_t value, unsigned length)
{
    if (length == 0)
        return 0;
    return type_is_signed(x->type) ? (uint64_t)sign_extend(value, length) : value & low_mask(length);
}

/* A position or length of bfe and bfi. The ISA takes the low 8 bits, but the GPU's 64-bit forms take all. */
static unsigned field_bound(const struct lane *x, uint64_t operand)
{
    return MIN(operand & (x->bits == 64 ? UINT32_MAX : 0xff), x->bits);
}

SCALAR(bfe)
{
    return extend(x, (uint64_t)(value_of(x, x->a) >> field_bound(x, x->b)), field_bound(x, x->c));
}

SCALAR(bfi)
{
    unsigned at = field_bound(x, x->c);
    uint64_t field = (uint64_t)((uint128)low_mask(field_bound(x, x->d)) << at);
    return (x->b & ~field) | ((uint64_t)((uint128)x->a << at) & field);
}

SCALAR(szext)
{
    return extend(x, x->a, clamp_or_wrap(x, x->b));
}

SCALAR(bmsk)
{
    return low_mask(clamp_or_wrap(x, x->b)) << clamp_or_wrap(x, x->a);
}

SCALAR(prmt)
{
    /* What each mode, from .f4e to .rc16, stands for in the general form. */
    static const uint16_t modes[][4] = {
        {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123}, {0x0000, 0x1111, 0x2222, 0x3333},
        {0x3210, 0x3211, 0x3222, 0x3333}, {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232},
    };
    int mode = which_of(x->insn, MOD_F4E, MOD_RC16, NOT_FOUND);
    uint64_t selectors = mode == NOT_FOUND ? x->c : modes[mode][x->c % 4];
    uint64_t bytes = x->b << 32 | (uint32_t)x->a, result = 0;
    for (unsigned i = 0; i < 4; i++, selectors >>= 4) {
        uint64_t byte = bytes >> 8 * (selectors & 7) & 0xff;
        result |= (selectors & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
    }
    return result;
}

const struct form bit_forms[] = {
    ROW("and.pred|" BITS, "dss", bit_and),
    ROW("or.pred|" BITS, "dss", bit_or),
    ROW("xor.pred|" BITS, "dss", bit_xor),
    ROW("not.pred|" BITS, "ds", bit_not),
    ROW("cnot." BITS, "ds", cnot),
    {"lop3.b32", "dsssi", lop3, .prepare = prepare_lop3},
    {"lop3.and|or.b32", "psssis", lop3, .prepare = prepare_lop3},
    ROW("shl." BITS, "dss", shl),
    ROW("shr." BITS "|" INTEGERS, "dss", shr),
    ROW("shf.l|r.clamp|wrap.b32", "dsss", shf),
    ROW("popc.b32|b64", "ds", popc),
    ROW("clz.b32|b64", "ds", clz),
    ROW("bfind.[shiftamt].u32|s32|u64|s64", "ds", bfind),
    ROW("fns.b32", "dsss", fns),
    ROW("brev.b32|b64", "ds", brev),
    ROW("bfe.u32|s32|u64|s64", "dsss", bfe),
    ROW("bfi.b32|b64", "dssss", bfi),
    ROW("szext.clamp|wrap.u32|s32", "dss", szext),
    ROW("bmsk.clamp|wrap.b32", "dss", bmsk),
    ROW("prmt.b32.[f4e|b4e|rc8|ecl|ecr|rc16]", "dsss", prmt),
    {0},
};
