/* The video instructions: arithmetic on selected bytes and halfwords. CUDA's SIMD intrinsics use them. */
#include "ptx/scalar/lane.h"

enum operation {
    ADD,
    SUBTRACT,
    AVERAGE,
    DISTANCE,
    LEAST,
    GREATEST,
    SHIFT_LEFT,
    SHIFT_RIGHT,
    COMPARE,
    MULTIPLY
};
enum { D, A, B, C };

/* A row's variant is its operation and the number of elements that it works on. */
#define VARIANT(operation, elements) ((operation) << 3 | (elements))

static enum operation operation_of(const struct insn *insn)
{
    return (enum operation)(insn->form->variant >> 3);
}

static unsigned elements_of(const struct insn *insn)
{
    return insn->form->variant & 7;
}

/* vset names only the types of its sources, and its result has the first. */
static bool is_signed(const struct insn *insn, unsigned operand)
{
    return type_is_signed(insn_type(insn, operation_of(insn) == COMPARE ? operand == B : operand));
}

static int64_t field(uint64_t word, unsigned index, unsigned bits, bool with_sign)
{
    word >>= index * bits;
    return with_sign ? sign_extend(word, bits) : (int64_t)(word & low_mask(bits));
}

static unsigned part_bits(const struct operand *operand)
{
    return operand->parts.count ? operand->parts.bits : 32;
}

static int64_t selected(const struct lane *x, unsigned operand)
{
    const struct operand *source = &x->insn->operands[operand];
    return field(operand == A ? x->a : x->b, source->parts.indices, part_bits(source),
                 is_signed(x->insn, operand));
}

static int64_t saturated(int64_t value, unsigned bits, bool with_sign)
{
    int64_t most = (int64_t)low_mask(bits - with_sign), least = with_sign ? ~most : 0;
    return MAX(MIN(value, most), least);
}

static uint64_t merged(uint64_t word, unsigned index, unsigned bits, int64_t value)
{
    uint64_t mask = low_mask(bits) << index * bits;
    return (word & ~mask) | ((uint64_t)value << index * bits & mask);
}

static bool compares(const struct insn *insn, int64_t a, int64_t b)
{
    const bool truths[] = {a == b, a != b, (a < b), a <= b, (a > b), a >= b};
    return truths[which_of(insn, MOD_EQ, MOD_GE, 0)];
}

static int64_t operate(const struct insn *insn, int64_t a, int64_t b)
{
    unsigned shift = (unsigned)(has(insn, MOD_WRAP) ? b & 31 : MIN(b, 32));
    switch (operation_of(insn)) {
    case ADD:
        return a + b;
    case SUBTRACT:
        return a - b;
    case AVERAGE:
        return (a + b + (a + b >= 0)) >> 1;
    case DISTANCE:
        return MAX(a, b) - MIN(a, b);
    case LEAST:
        return MIN(a, b);
    case GREATEST:
        return MAX(a, b);
    case SHIFT_LEFT:
        return sign_extend((uint64_t)a << shift, has(insn, MOD_SAT) ? 34 : 64);
    case SHIFT_RIGHT:
        return a >> shift;
    default:
        return compares(insn, a, b);
    }
}

/*
 * The chips have no scalar video instructions, and the sequences that ptxas puts in their place depart from
 * the ISA. From here to multiply_add is what an H100 computes.
 */

static bool shifts(const struct insn *insn)
{
    return operation_of(insn) == SHIFT_LEFT || operation_of(insn) == SHIFT_RIGHT;
}

static bool adds_or_subtracts(const struct insn *insn)
{
    return operation_of(insn) == ADD || operation_of(insn) == SUBTRACT;
}

static int64_t saturated_scalar(const struct insn *insn, int64_t value)
{
    unsigned bits = part_bits(&insn->operands[D]);
    bool with_sign = is_signed(insn, D);
    if (bits < 32 && !shifts(insn))
        return (int64_t)MIN((uint64_t)value, low_mask(bits - with_sign));
    if (!with_sign && (adds_or_subtracts(insn) || operation_of(insn) == DISTANCE))
        return MAX(value, 0);
    return saturated(value, 32, with_sign);
}

static int64_t least_or_greatest(const struct insn *insn, int64_t value, int64_t c)
{
    if (adds_or_subtracts(insn) || (shifts(insn) && has(insn, MOD_SAT)))
        value = (int32_t)value;
    bool is_less = is_signed(insn, D) ? value < c : (uint64_t)value < (uint64_t)c;
    return is_less == has(insn, MOD_MIN) ? value : c;
}

SCALAR(on_one)
{
    const struct insn *insn = x->insn;
    const struct operand *d = &insn->operands[D];
    int64_t value = operate(insn, selected(x, A), selected(x, B));
    if (has(insn, MOD_SAT))
        value = saturated_scalar(insn, value);
    if (has(insn, MOD_ADD))
        return (uint64_t)value + x->c;
    if (has(insn, MOD_MIN) || has(insn, MOD_MAX))
        return (uint64_t)least_or_greatest(insn, value, field(x->c, 0, 32, is_signed(insn, D)));
    bool is_upper_half = part_bits(d) == 16 && d->parts.indices == 1;
    return merged(x->c, d->parts.indices, part_bits(d), is_upper_half ? value >> 16 : value);
}

/* Whole words count as signed, whatever their type says. */
SCALAR(multiply_add)
{
    const struct insn *insn = x->insn;
    bool negates_product = insn->operands[A].is_negated != insn->operands[B].is_negated;
    bool negates_c = insn->operands[C].is_negated;
    bool with_sign = is_signed(insn, A) || is_signed(insn, B) || negates_product || negates_c;
    int64_t product = (int64_t)(int32_t)selected(x, A) * (int32_t)selected(x, B), c = (int32_t)x->c;
    int64_t sum = (negates_product ? -product : product) + (negates_c ? -c : c) + has(insn, MOD_PLUS_ONE);
    unsigned shift = has(insn, MOD_SHR7) ? 7 : has(insn, MOD_SHR15) ? 15 : 0;
    sum = with_sign ? sum >> shift : (int64_t)((uint64_t)sum >> shift);
    return (uint64_t)(has(insn, MOD_SAT) ? saturated(sum, 32, with_sign) : sum);
}

/* Without a selector, element i of A is part i of a, and that of B part i of b. */
static int64_t picked(const struct lane *x, unsigned operand, unsigned i)
{
    const struct operand *source = &x->insn->operands[operand];
    unsigned count = elements_of(x->insn);
    unsigned index =
        source->parts.count ? source->parts.indices >> 4 * i & 15 : i + (operand == B ? count : 0);
    return field(x->b << 32 | (uint32_t)x->a, index, 32 / count, is_signed(x->insn, operand));
}

SCALAR(on_several)
{
    const struct insn *insn = x->insn;
    const struct parts *mask = &insn->operands[D].parts;
    unsigned count = elements_of(insn), bits = 32 / count;
    uint64_t result = x->c;
    for (unsigned k = 0; k < (mask->count ? mask->count : count); k++) {
        unsigned i = mask->count ? mask->indices >> 4 * k & 15 : k;
        int64_t value = operate(insn, picked(x, A, i), picked(x, B, i));
        if (has(insn, MOD_SAT))
            value = saturated(value, bits, is_signed(insn, D));
        result = has(insn, MOD_ADD) ? result + (uint64_t)value : merged(result, i, bits, value);
    }
    return result;
}

static bool selects_rightly(const struct insn *insn, unsigned operand)
{
    const struct parts *parts = &insn->operands[operand].parts;
    unsigned elements = elements_of(insn);
    if (!parts->count)
        return true;
    if (operand == C || (elements > 1 && parts->bits != 32 / elements) ||
        (operand == D ? parts->count > elements || operation_of(insn) == MULTIPLY : parts->count != elements))
        return false;
    for (unsigned i = 0; i < parts->count; i++)
        if ((parts->indices >> 4 * i & 15U) >= (elements > 1 && operand != D ? 64U : 32U) / parts->bits)
            return false;
    return true;
}

static const char *prepare_video(struct insn *insn)
{
    for (unsigned i = D; i <= C; i++) {
        if (!selects_rightly(insn, i))
            return "an operand has a selector that this instruction does not take";
        if (insn->operands[i].is_negated && (operation_of(insn) != MULTIPLY || has(insn, MOD_PLUS_ONE)))
            return "only vmad without .po negates its operands";
    }
    bool combines = which_of(insn, MOD_ADD, MOD_MAX, -1) >= 0, merges = insn->operands[D].parts.count;
    if (insn->execute == on_one && (is_given(insn, C) != (combines || merges) || (combines && merges)))
        return "it takes a fourth operand for either a second operation or a selector on its destination";
    return NULL;
}

#define WORDS ".u32|s32"
#define SECOND ".[add|min|max]"
#define RELATION ".eq|ne|lt|le|gt|ge"
#define ON_ONE(syntax, operation)                                                       \
    {                                                                                   \
        syntax SECOND, "wvvv?", on_one, VARIANT(operation, 1), .prepare = prepare_video \
    }
#define ON_SEVERAL(name, syntax, operation)                                                  \
    {name "2" syntax, "wvvv", on_several, VARIANT(operation, 2), .prepare = prepare_video},  \
    {                                                                                        \
        name "4" syntax, "wvvv", on_several, VARIANT(operation, 4), .prepare = prepare_video \
    }
#define IN_EVERY_WIDTH(name, operation)                 \
    ON_ONE(name WORDS WORDS WORDS ".[sat]", operation), \
        ON_SEVERAL(name, WORDS WORDS WORDS ".[sat|add]", operation)

const struct form video_forms[] = {
    IN_EVERY_WIDTH("vadd", ADD),
    IN_EVERY_WIDTH("vsub", SUBTRACT),
    IN_EVERY_WIDTH("vabsdiff", DISTANCE),
    IN_EVERY_WIDTH("vmin", LEAST),
    IN_EVERY_WIDTH("vmax", GREATEST),
    ON_SEVERAL("vavrg", WORDS WORDS WORDS ".[sat|add]", AVERAGE),
    ON_ONE("vshl" WORDS WORDS ".u32.[sat].clamp|wrap", SHIFT_LEFT),
    ON_ONE("vshr" WORDS WORDS ".u32.[sat].clamp|wrap", SHIFT_RIGHT),
    ON_ONE("vset" WORDS WORDS RELATION, COMPARE),
    ON_SEVERAL("vset", WORDS WORDS RELATION ".[add]", COMPARE),
    {"vmad" WORDS WORDS WORDS ".[po].[sat].[shr7|shr15]", "wvvv", multiply_add, VARIANT(MULTIPLY, 1),
     .prepare = prepare_video},
    {0},
};
