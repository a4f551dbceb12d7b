/* Comparison and selection: PTX ISA 9.7.6 and 9.7.7. */
#include "ptx/scalar/lane.h"

enum { LT = 1 << LESS, EQ = 1 << EQUAL, GT = 1 << GREATER, UN = 1 << UNORDERED };

/* The orderings for which each comparison holds. */
static const struct {
    enum modifier modifier;
    unsigned orderings;
} comparisons[] = {
    {MOD_EQ, EQ},
    {MOD_NE, LT | GT},
    {MOD_LT, LT},
    {MOD_LE, LT | EQ},
    {MOD_GT, GT},
    {MOD_GE, GT | EQ},
    {MOD_LO, LT},
    {MOD_LS, LT | EQ},
    {MOD_HI, GT},
    {MOD_HS, GT | EQ},
    {MOD_EQU, EQ | UN},
    {MOD_NEU, LT | GT | UN},
    {MOD_LTU, LT | UN},
    {MOD_LEU, LT | EQ | UN},
    {MOD_GTU, GT | UN},
    {MOD_GEU, GT | EQ | UN},
    {MOD_NUM, LT | EQ | GT},
    {MOD_UNORDERED, UN},
};

static const char *prepare_comparison(struct insn *insn)
{
    for (size_t i = 0; i < ARRAY_SIZE(comparisons); i++)
        if (has(insn, comparisons[i].modifier))
            insn->prepared = comparisons[i].orderings;
    return choose_fast_handler(insn);
}

static enum ordering order_of(enum type type, bool flush, uint64_t a, uint64_t b)
{
    if (type_is_float(type))
        return float_compare((struct float_mode){.type = type, .flush = flush}, a, b);
    if (integer_of(type, a) == integer_of(type, b))
        return EQUAL;
    return integer_of(type, a) < integer_of(type, b) ? LESS : GREATER;
}

static bool is_packed(enum type type)
{
    return type_table[type].element != type;
}

/* Compares element `half` of a and b. */
static bool holds(const struct lane *x, enum type type, unsigned half)
{
    enum type element = type_table[type].element;
    unsigned at = half * type_bits(element);
    return x->insn->prepared >> order_of(element, x->mode.flush, x->a >> at, x->b >> at) & 1;
}

SCALAR(setp)
{
    enum type type = insn_type(x->insn, 0);
    bool first = holds(x, type, 0);
    x->second = combine(x->insn, is_packed(type) ? holds(x, type, 1) : !first, x->c);
    return combine(x->insn, first, x->c);
}

SCALAR(set)
{
    enum type type = insn_type(x->insn, 1);
    uint64_t truth = type_is_float(x->type) ? float_one(x->type) : low_mask(is_packed(type) ? 16 : x->bits);
    uint64_t result = 0;
    for (unsigned half = 0; half <= is_packed(type); half++)
        result |= (combine(x->insn, holds(x, type, half), x->c) ? truth : 0) << 16 * half;
    return result;
}

SCALAR(selp)
{
    return x->c & 1 ? x->a : x->b;
}

SCALAR(slct)
{
    enum ordering sign = order_of(insn_type(x->insn, 1), x->mode.flush, x->c, 0);
    return sign == EQUAL || sign == GREATER ? x->a : x->b;
}

#define EQUALITY "eq|ne"
#define ORDER EQUALITY "|lt|le|gt|ge"
#define UNSIGNED_ORDER ORDER "|lo|ls|hi|hs"
#define FLOAT_ORDER ORDER "|equ|neu|ltu|leu|gtu|geu|num|nan"
#define ANY_TYPE BITS "|" INTEGERS "|f32|f64"

/* Each comparison comes alone, and combined with a predicate. */
#define COMPARE_ROWS(head, tail, destination, handler)                                      \
    {head "." tail, destination "ss", handler, .prepare = prepare_comparison},              \
    {                                                                                       \
        head ".and|or|xor." tail, destination "sss", handler, .prepare = prepare_comparison \
    }

const struct form compare_forms[] = {
    COMPARE_ROWS("setp." EQUALITY, BITS, "p", setp),
    COMPARE_ROWS("setp." ORDER, SIGNED, "p", setp),
    COMPARE_ROWS("setp." UNSIGNED_ORDER, UNSIGNED, "p", setp),
    COMPARE_ROWS("setp." FLOAT_ORDER, "[ftz].f32|f16x2", "p", setp),
    COMPARE_ROWS("setp." FLOAT_ORDER, "f64|bf16x2", "p", setp),
    COMPARE_ROWS("setp." FLOAT_ORDER, "[ftz].f16", "d", setp),
    COMPARE_ROWS("setp." FLOAT_ORDER, "bf16", "d", setp),
    COMPARE_ROWS("set." EQUALITY, "u32|s32|f32|f16|bf16." BITS, "d", set),
    COMPARE_ROWS("set." ORDER, "u32|s32|f32|f16|bf16." SIGNED, "d", set),
    COMPARE_ROWS("set." UNSIGNED_ORDER, "u32|s32|f32|f16|bf16." UNSIGNED, "d", set),
    COMPARE_ROWS("set." FLOAT_ORDER, "u32|s32|f32|f16|bf16.f64", "d", set),
    COMPARE_ROWS("set." FLOAT_ORDER, "[ftz].u32|s32|f32|f16.f32", "d", set),
    COMPARE_ROWS("set." FLOAT_ORDER, "[ftz].u16|s16|u32|s32|f16.f16", "d", set),
    COMPARE_ROWS("set." FLOAT_ORDER, "[ftz].u32|s32|f16x2.f16x2", "d", set),
    COMPARE_ROWS("set." FLOAT_ORDER, "bf16.f16|f32", "d", set),
    COMPARE_ROWS("set." FLOAT_ORDER, "u16|s16|u32|s32|bf16.bf16", "d", set),
    COMPARE_ROWS("set." FLOAT_ORDER, "u32|s32|bf16x2.bf16x2", "d", set),
    ROW("selp." ANY_TYPE, "dsss", selp),
    ROW("slct." ANY_TYPE ".s32", "dsss", slct),
    ROW("slct.[ftz]." ANY_TYPE ".f32", "dsss", slct),
    {0},
};
