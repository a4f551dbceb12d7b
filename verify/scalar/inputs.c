#include "verify/scalar/inputs.h"

#include "base/random.h"
#include "num/real.h"

enum { EDGES = 44, SAMPLE_INPUTS = 256 };

static uint64_t power_of_two(enum type type, int exponent)
{
    return real_pack(type, ROUND_TO_ZERO, real_from_integer(false, 1, exponent));
}

static uint64_t float_edge(enum type type, unsigned index)
{
    uint64_t normal = UINT64_C(1) << type_table[type].fraction_bits, half = normal / 2;
    uint64_t one = float_one(type), infinity = float_infinity(type), nan = float_nan(type);
    int precision = (int)type_table[type].fraction_bits + 1;
    const uint64_t magnitudes[EDGES / 2] = {
        0,
        1,
        normal - 1,
        normal,
        normal + 1,
        2 * normal - 1,
        power_of_two(type, -precision),
        one - normal,
        one - 2,
        one - 1,
        one,
        one + 1,
        one + half,
        one + normal + half / 2,
        power_of_two(type, 31),
        power_of_two(type, 63),
        float_largest(type),
        infinity,
        infinity + 1,
        infinity + half,
        nan - 8,
        nan,
    };
    return (magnitudes[index / 2] & nan) | (index % 2 ? float_sign_bit(type) : 0);
}

static uint64_t integer_edge(unsigned bits, unsigned index)
{
    uint64_t top = UINT64_C(1) << (bits - 1);
    const uint64_t values[EDGES / 2] = {
        0,          1,
        2,          3,
        7,          8,
        0x7f,       0x80,
        0xff,       0x100,
        0x7fff,     0x8000,
        0xffff,     0x7fffff,
        0x800000,   0x1000001,
        INT32_MAX,  UINT64_C(1) << 31,
        UINT32_MAX, UINT64_MAX / 3,
        top - 2,    top - 1,
    };
    return index % 2 ? ~values[index / 2] : values[index / 2];
}

static uint64_t amount_edge(unsigned index)
{
    static const int32_t amounts[EDGES] = {
        0,   1,   2,   3,   4,     7,     8,         9,         15, 16,  17,  23,  24,  30,  31,
        32,  33,  47,  48,  62,    63,    64,        65,        95, 127, 128, 129, 255, 256, 257,
        264, 287, 288, 320, 65536, 65537, INT32_MAX, INT32_MIN, -1, -2,  -3,  -16, -32, -33,
    };
    return (uint32_t)amounts[index];
}

static uint64_t edge(struct scalar_operand operand, unsigned index)
{
    enum type type = type_table[operand.type].element;
    if (operand.role == ROLE_AMOUNT)
        return amount_edge(index);
    return type_is_float(type) ? float_edge(type, index) : integer_edge(type_bits(type), index);
}

/* Random bits on top, zeros below, then perhaps one more or less: a tie, or next to one, at some precision.
 */
static uint64_t ragged_bits(unsigned bits, struct random *random)
{
    uint64_t value = random_next(random);
    if (random_below(random, 4) == 0)
        value = random_below(random, 2) ? 0 : UINT64_MAX;
    value <<= random_below(random, bits);
    return (value + random_below(random, 3) - 1) & low_mask(bits);
}

static uint64_t with_exponent(enum type type, int exponent, struct random *random)
{
    unsigned bits = type_table[type].fraction_bits;
    uint64_t significand = UINT64_C(1) << bits | ragged_bits(bits, random);
    bool negative = random_below(random, 2);
    return real_pack(type, ROUND_TO_ZERO, real_from_integer(negative, significand, exponent - (int)bits));
}

static int within(struct random *random, int reach)
{
    return (int)random_below(random, 2 * (uint32_t)reach + 1) - reach;
}

/* `partner` is what this operand may be added to, multiplied with or compared with. */
static uint64_t random_float(enum type type, struct real partner, struct random *random)
{
    /* Where the narrower formats and the integers begin and end. */
    static const int landmarks[] = {-149, -133, -126, -24, -14, -9, -6, 0,  0,
                                    0,    7,    8,    15,  23,  31, 52, 63, 127};
    int landmark = landmarks[random_below(random, ARRAY_SIZE(landmarks))];
    int bias = float_bias(type), precision = (int)type_table[type].fraction_bits + 1;
    unsigned choice = random_below(random, partner.class == REAL_FINITE ? 9 : 4);
    switch (choice) {
    case 0:
        return random_next(random);
    case 1:
        return with_exponent(type, within(random, bias + precision), random);
    case 2:
        return with_exponent(type, within(random, 8), random);
    case 3:
        return with_exponent(type, landmark + within(random, 2), random);
    case 4:
    case 5:
        return with_exponent(type, real_log2(partner) + within(random, precision + 2), random);
    case 6:
        return with_exponent(type, 1 - bias - real_log2(partner) + within(random, 2), random);
    case 7:
        return with_exponent(type, real_log2(partner) - 1 + bias + within(random, 2), random);
    default:
        partner.negative = random_below(random, 2);
        return real_pack(type, ROUND_NEAREST_EVEN, partner) + (uint64_t)within(random, 2);
    }
}

static uint64_t random_integer(unsigned bits, uint64_t previous, struct random *random)
{
    unsigned choice = random_below(random, 6);
    if (choice < 2)
        return random_next(random);
    uint64_t value = choice == 2 ? previous + (uint64_t)within(random, 1) : ragged_bits(bits, random);
    if (choice > 3)
        value >>= random_below(random, bits);
    return random_below(random, 2) ? value : -value;
}

/* An element of source number `i`, given the same element of the earlier ones. */
static uint64_t random_element(const struct scalar_form *form, unsigned i, const uint64_t *earlier,
                               struct random *random)
{
    struct scalar_operand operand = form->sources[i];
    enum type type = type_table[operand.type].element;
    if (random_below(random, 8) == 0)
        return edge(operand, random_below(random, EDGES));
    if (operand.role == ROLE_AMOUNT)
        return random_below(random, 72) - 4;
    if (!type_is_float(type))
        return random_integer(type_bits(type), i ? earlier[i - 1] : 0, random);
    struct real partner = i ? real_unpack(type, earlier[0]) : (struct real){.class = REAL_ZERO};
    return random_float(type, i == 2 ? real_multiply(partner, real_unpack(type, earlier[1])) : partner,
                        random);
}

static size_t edge_pairs(const struct scalar_form *form)
{
    return form->source_count == 1 ? EDGES : EDGES * EDGES;
}

/* The first inputs pair every two edges, then come mixtures of edges, and most are random. */
static void fill_element(const struct scalar_form *form, size_t index, struct random *random,
                         uint64_t *sources)
{
    size_t pairs = edge_pairs(form);
    size_t edge_inputs = form->source_count > 2 ? MAX(pairs, form->input_count / 3) : pairs;
    for (unsigned i = 0; i < form->source_count; i++) {
        struct scalar_operand operand = form->sources[i];
        size_t crossed = (i == 0 ? index : index / EDGES) % EDGES;
        if (form->exhaustive)
            sources[i] = index;
        else if (operand.type == TYPE_PRED || operand.role == ROLE_POSITION)
            sources[i] = random_below(random, 32);
        else if (index < edge_inputs)
            sources[i] = edge(operand, i < 2 ? crossed : random_below(random, EDGES));
        else
            sources[i] = random_element(form, i, sources, random);
        sources[i] &= low_mask(type_bits(type_table[operand.type].element));
    }
}

size_t scalar_input_count(const struct scalar_form *form, const struct sweep_case *sweep_case)
{
    return sweep_case->number == 0 ? SAMPLE_INPUTS : form->input_count;
}

void scalar_input(const struct scalar_form *form, const struct sweep_case *sweep_case, size_t index,
                  uint64_t *sources)
{
    struct random random = {sweep_case->seed ^ index << 32};
    if (sweep_case->number == 0)
        index = random_below(
            &random, (uint32_t)(index % 2 || form->exhaustive ? form->input_count : edge_pairs(form)));
    fill_element(form, index, &random, sources);

    enum type first = form->sources[0].type;
    if (type_table[first].element != first) {
        uint64_t upper[SCALAR_MAX_SOURCES];
        /* An odd multiple visits every index once, in another order. */
        size_t other = form->exhaustive && type_bits(first) <= 16 ? index >> type_bits(first) / 2
                                                                  : (index * 40503 + 1) % form->input_count;
        fill_element(form, other, &random, upper);
        for (unsigned i = 0; i < form->source_count; i++)
            if (form->sources[i].type == first)
                sources[i] |= upper[i] << type_bits(first) / 2;
    }
    for (unsigned i = 0; i < form->source_count; i++)
        if (form->sources[i].role == ROLE_TABLE)
            sources[i] = sweep_case->seed & 0xff;
}
