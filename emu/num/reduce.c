#include "num/reduce.h"

#include "base/vector_target.h"
#include "num/f32.h"
#include "num/float.h"

const char *const reduction_names[REDUCE_COUNT] = {"exch", "add", "min", "max", "inc",
                                                   "dec",  "and", "or",  "xor"};

static uint64_t reduce_integer(enum reduction reduction, enum type type, uint64_t old, uint64_t operand)
{
    unsigned bits = type_bits(type);
    bool old_is_less =
        type_is_signed(type) ? sign_extend(old, bits) < sign_extend(operand, bits) : old < operand;
    switch (reduction) {
    case REDUCE_ADD:
        return old + operand;
    case REDUCE_MIN:
        return old_is_less ? old : operand;
    case REDUCE_MAX:
        return old_is_less ? operand : old;
    case REDUCE_INC:
        return old >= operand ? 0 : old + 1;
    case REDUCE_DEC:
        return old == 0 || old > operand ? operand : old - 1;
    case REDUCE_AND:
        return old & operand;
    case REDUCE_OR:
        return old | operand;
    case REDUCE_XOR:
        return old ^ operand;
    default:
        return operand;
    }
}

static uint64_t reduce_element(enum reduction reduction, enum type type, bool flush, uint64_t old,
                               uint64_t operand)
{
    struct float_mode mode = {type, ROUND_NEAREST_EVEN, flush && type == TYPE_F32};
    if (type_is_float(type) && reduction == REDUCE_ADD)
        return float_add(mode, operand, old); /* of two f64 NaNs, the old one stays */
    if (type_is_float(type) && (reduction == REDUCE_MIN || reduction == REDUCE_MAX))
        return float_extreme(mode, reduction == REDUCE_MIN ? LESS : GREATER, old, operand);
    return reduce_integer(reduction, type, old, operand);
}

uint64_t reduce(enum reduction reduction, enum type type, bool flush, uint64_t old, uint64_t operand)
{
    enum type element = type_table[type].element;
    uint64_t mask = low_mask(type_bits(element)), result = 0;
    for (unsigned at = 0; at < MIN(type_bits(type), 64); at += type_bits(element))
        result |= (reduce_element(reduction, element, flush, old >> at & mask, operand >> at & mask) & mask)
                  << at;
    return result;
}

uint64_t reduce_in_l2(enum reduction reduction, enum type type, bool flush, uint64_t old, uint64_t operand)
{
    if (type == TYPE_F64 && reduction == REDUCE_ADD && float_is_nan(type, operand))
        return operand;
    if (type == TYPE_F64 && reduction == REDUCE_ADD && float_is_nan(type, old))
        return old;
    return reduce(reduction, type, flush, old, operand);
}

/* To nearest even. */
INLINE void round_to_tf32(uint8_t *to, const uint8_t *from)
{
    enum { LAST_PLACE = 1 << 13 };
    uint32_t value;
    memcpy(&value, from, sizeof value);
    value =
        choose(f32_magnitude(value) > F32_INFINITY, F32_NAN, value + LAST_PLACE / 2 - !(value & LAST_PLACE));
    value &= -LAST_PLACE;
    memcpy(to, &value, sizeof value);
}

/* Compilers vectorise a loop of a fixed length more readily. */
WITH_VECTORS(round_all_to_tf32, (uint8_t *restrict to, const uint8_t *restrict from, size_t count),
             (to, from, count))
{
    const size_t group = 8;
    for (; count >= group; count -= group, to += 4 * group, from += 4 * group)
        for (size_t i = 0; i < group; i++)
            round_to_tf32(to + 4 * i, from + 4 * i);
    for (size_t i = 0; i < count; i++)
        round_to_tf32(to + 4 * i, from + 4 * i);
}

void tma_round_to_tf32(uint8_t *restrict to, const uint8_t *restrict from, size_t count)
{
    round_all_to_tf32(to, from, count);
}
