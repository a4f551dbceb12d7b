/* What the scalar instructions share. Each is defined plainly, for one lane. */
#pragma once

#include "num/float.h"
#include "ptx/form.h"

/* Groups of a form's syntax. */
#define BITS "b16|b32|b64"
#define UNSIGNED "u16|u32|u64"
#define SIGNED "s16|s32|s64"
#define INTEGERS UNSIGNED "|" SIGNED
#define F16S "f16|f16x2"
#define BF16S "bf16|bf16x2"
#define ROUNDING "rn|rz|rm|rp"

/* A row whose handler gives way to a faster one if fast.c has one for the spelling. */
#define ROW(syntax, operands, handler)                            \
    {                                                             \
        syntax, operands, handler, .prepare = choose_fast_handler \
    }

/* The same, for one that needs sm_100, or sm_100a. */
#define SM100_ROW(syntax, operands, handler)                                \
    {                                                                       \
        syntax, operands, handler, .flags = FORM_SM100, choose_fast_handler \
    }
#define SM100A_ROW(syntax, operands, handler)                                                    \
    {                                                                                            \
        syntax, operands, handler, .flags = FORM_SM100 | FORM_ARCH_SPECIFIC, choose_fast_handler \
    }

__extension__ typedef __int128 int128;

struct lane {
    const struct insn *insn;
    enum type type; /* the instruction's first, or an element of it */
    unsigned bits;  /* of that type */
    struct float_mode mode;
    uint64_t a, b, c, d, e; /* the sources, a vector's one by one; bits above their widths are unspecified */
    bool carry;             /* in and out */
    bool second;            /* out: the predicate of a destination d|p */
};

typedef uint64_t lane_fn(struct lane *x);

void run_lanes(struct exec *exec, const struct insn *insn, lane_fn *compute);

/* Computes each half of a packed type by itself. */
uint64_t each_element(struct lane *x, lane_fn *compute);

/* Defines a handler. The body that follows computes one result from `x`. */
#define SCALAR(name)                                             \
    static uint64_t name##_lane(struct lane *x);                 \
    static void name(struct exec *exec, const struct insn *insn) \
    {                                                            \
        run_lanes(exec, insn, name##_lane);                      \
    }                                                            \
    static uint64_t name##_lane(struct lane *x)

/* The same, but the body sees one element of a packed type at a time. */
#define ELEMENTWISE(name)                           \
    static uint64_t name##_element(struct lane *x); \
    SCALAR(name)                                    \
    {                                               \
        return each_element(x, name##_element);     \
    }                                               \
    static uint64_t name##_element(struct lane *x)

const char *choose_fast_handler(struct insn *insn);

/* The min or max of two floats, as the instruction's .NaN, .abs and .xorsign say. */
uint64_t extreme_of(const struct insn *insn, struct float_mode mode, enum ordering wanted, uint64_t a,
                    uint64_t b);

/* In an approximate division, ptxas works out the reciprocal of a constant itself, and rounds it correctly.
 */
static inline bool divides_by_constant(const struct insn *insn)
{
    return insn->operands[2].kind == OPERAND_CONSTANT;
}

static inline int128 integer_of(enum type type, uint64_t bits)
{
    if (type_is_signed(type))
        return sign_extend(bits, type_bits(type));
    return bits & low_mask(type_bits(type));
}

/* The value of an integer source. */
static inline int128 value_of(const struct lane *x, uint64_t bits)
{
    return integer_of(x->type, bits);
}

static inline uint64_t clamp_to(enum type type, int128 value)
{
    int128 most = low_mask(type_bits(type) - type_is_signed(type)), least = type_is_signed(type) ? ~most : 0;
    return (uint64_t)MAX(MIN(value, most), least);
}

/* Combines a truth with a predicate as .and, .or or .xor says; alone if there is none. */
static inline bool combine(const struct insn *insn, bool truth, uint64_t predicate)
{
    if (has(insn, MOD_AND))
        return truth && predicate & 1;
    if (has(insn, MOD_OR))
        return truth || predicate & 1;
    return has(insn, MOD_XOR) ? truth != (predicate & 1) : truth;
}
