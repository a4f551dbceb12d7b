#include "num/dot.h"

#define F8                   \
    {                        \
        TYPE_E4M3, TYPE_E5M2 \
    }
#define F8F6F4                                                \
    {                                                         \
        TYPE_E4M3, TYPE_E5M2, TYPE_E2M3, TYPE_E3M2, TYPE_E2M1 \
    }
#define UNSCALED 0, TYPE_NONE

/* clang-format off */
const struct dot_rule dot_rules[] = {
    /* arch       inputs       accumulator window floor rounding            cleared scales */
    {ARCH_SM90A,  {TYPE_F16},  TYPE_F32,   25,    -133, ROUND_TO_ZERO,      0,      UNSCALED},
    {ARCH_SM90A,  {TYPE_F16},  TYPE_F16,   25,    -21,  ROUND_NEAREST_EVEN, 0,      UNSCALED},
    {ARCH_SM90A,  {TYPE_BF16}, TYPE_F32,   25,    -133, ROUND_TO_ZERO,      0,      UNSCALED},
    {ARCH_SM90A,  {TYPE_TF32}, TYPE_F32,   25,    -133, ROUND_TO_ZERO,      0,      UNSCALED},
    {ARCH_SM90A,  F8,          TYPE_F32,   13,    -133, ROUND_TO_ZERO,      10,     UNSCALED},
    {ARCH_SM90A,  F8,          TYPE_F16,   13,    -21,  ROUND_NEAREST_EVEN, 0,      UNSCALED},
    {ARCH_SM90A,  {TYPE_S8, TYPE_U8}, .accumulator = TYPE_S32},
    {ARCH_SM90A,  {TYPE_B1},          .accumulator = TYPE_S32},

    {ARCH_SM100A, {TYPE_F16},  TYPE_F32,   25,    -133, ROUND_TO_ZERO,      0,      UNSCALED},
    {ARCH_SM100A, {TYPE_F16},  TYPE_F16,   25,    -21,  ROUND_NEAREST_EVEN, 0,      UNSCALED},
    {ARCH_SM100A, {TYPE_BF16}, TYPE_F32,   25,    -133, ROUND_TO_ZERO,      0,      UNSCALED},
    {ARCH_SM100A, {TYPE_TF32}, TYPE_F32,   25,    -133, ROUND_TO_ZERO,      0,      UNSCALED},
    {ARCH_SM100A, F8F6F4,      TYPE_F32,   25,    -133, ROUND_TO_ZERO,      0,      UNSCALED},
    {ARCH_SM100A, F8F6F4,      TYPE_F16,   25,    -21,  ROUND_NEAREST_EVEN, 0,      UNSCALED},
    {ARCH_SM100A, F8F6F4,      TYPE_F32,   25,    -133, ROUND_TO_ZERO,      0,      1, TYPE_UE8M0},
    {ARCH_SM100A, {TYPE_E2M1}, TYPE_F32,   35,    -139, ROUND_TO_ZERO,      0,      2, TYPE_UE8M0},
    {ARCH_SM100A, {TYPE_E2M1}, TYPE_F32,   35,    -139, ROUND_TO_ZERO,      0,      4, TYPE_UE8M0},
    {ARCH_SM100A, {TYPE_E2M1}, TYPE_F32,   35,    -139, ROUND_TO_ZERO,      0,      4, TYPE_UE4M3},
    {ARCH_SM100A, {TYPE_S8, TYPE_U8}, .accumulator = TYPE_S32},
    {0},
};
/* clang-format on */

static bool takes(const struct dot_rule *rule, enum type input)
{
    for (const enum type *type = rule->inputs; *type; type++)
        if (*type == input)
            return true;
    return false;
}

const struct dot_rule *dot_rule_for(const struct mma_arithmetic *arithmetic)
{
    enum type scale = arithmetic->scale_count ? arithmetic->scale : TYPE_NONE;
    for (const struct dot_rule *rule = dot_rules; rule->accumulator; rule++)
        if (rule->arch == arithmetic->arch && rule->accumulator == arithmetic->d &&
            rule->scale_count == arithmetic->scale_count && rule->scale == scale &&
            takes(rule, arithmetic->a) && takes(rule, arithmetic->b))
            return rule;
    return NULL;
}

static int64_t integer_element(enum type type, const uint8_t *elements, unsigned k)
{
    return type_is_signed(type) ? sign_extend(elements[k], 8) : elements[k];
}

static uint32_t integer_dot(const struct mma_arithmetic *arithmetic, const struct dot_operands *operands)
{
    const uint8_t *a = operands->a, *b = operands->b;
    int64_t sum = sign_extend(operands->c, 32);
    for (unsigned k = 0; k < MMA_K_BYTES; k++)
        sum += arithmetic->a == TYPE_B1
                   ? count_bits(a[k] & b[k])
                   : integer_element(arithmetic->a, a, k) * integer_element(arithmetic->b, b, k);
    return (uint32_t)(arithmetic->saturate ? MAX(MIN(sum, INT32_MAX), INT32_MIN) : sum);
}

/* Cuts a finite term, toward zero, to a whole number of units. */
static int64_t whole_units(struct real x, int unit_exponent)
{
    x = real_round(x, unit_exponent, ROUND_TO_ZERO);
    int64_t units = (int64_t)x.significand << (x.exponent - unit_exponent);
    return x.negative ? -units : units;
}

static struct real from_units(int64_t units, int unit_exponent)
{
    return real_from_integer(units < 0, (uint64_t)(units < 0 ? -units : units), unit_exponent);
}

static struct dot_term stored(enum type type, uint64_t bits)
{
    struct real x = real_unpack(type, bits);
    return (struct dot_term){x, x.exponent + (int)type_table[type].fraction_bits, x.class == REAL_FINITE, 0};
}

static struct dot_term times(struct dot_term x, struct dot_term y)
{
    return (struct dot_term){real_multiply(x.exact, y.exact), x.exponent + y.exponent, x.has_say && y.has_say,
                             0};
}

static struct dot_term power_of_two(int exponent)
{
    return (struct dot_term){real_from_integer(false, 1, exponent), exponent, true, 0};
}

/* The bits above a 4-bit or 6-bit element are left for real_unpack to ignore. */
static uint64_t element(const uint8_t *elements, unsigned bits, unsigned k)
{
    return load_bytes(elements + k * bits / 8, divide_up(bits, 8)) >> k * bits % 8;
}

static struct dot_term product(const struct mma_arithmetic *arithmetic, const struct dot_operands *operands,
                               unsigned k)
{
    unsigned bits = dot_element_bits(arithmetic);
    return times(stored(arithmetic->a, element(operands->a, bits, k)),
                 stored(arithmetic->b, element(operands->b, bits, k)));
}

/* However large its sum, a group has no exponent but that of its scales. That counts if any product is
 * nonzero, even if they cancel (SF Tensor, on a B200). */
static struct dot_term group(const struct mma_arithmetic *arithmetic, const struct dot_operands *operands,
                             unsigned index)
{
    int64_t quarters = 0;
    bool has_say = false;
    for (unsigned k = 0; k < DOT_GROUP_PRODUCTS; k++) {
        struct dot_term term = product(arithmetic, operands, index * DOT_GROUP_PRODUCTS + k);
        quarters += whole_units(term.exact, -2);
        has_say |= term.has_say;
    }
    return (struct dot_term){from_units(quarters, -2), .has_say = has_say};
}

static void list_terms(const struct mma_arithmetic *arithmetic, const struct dot_operands *operands,
                       struct dot_working *working)
{
    bool grouped = dot_is_grouped(arithmetic);
    unsigned count = grouped ? DOT_GROUPS : dot_length(arithmetic);
    for (unsigned i = 0; i < count; i++) {
        struct dot_term term = grouped ? group(arithmetic, operands, i) : product(arithmetic, operands, i);
        if (arithmetic->scale_count) {
            unsigned block = i * arithmetic->scale_count / count;
            term = times(term, times(stored(arithmetic->scale, operands->a_scales[block]),
                                     stored(arithmetic->scale, operands->b_scales[block])));
        }
        term.exact.negative ^= arithmetic->negate_a ^ arithmetic->negate_b;
        working->terms[i] = term;
    }
    /* Assumed: scale-input-d only lowers the exponent, so a small c loses no bits before it is aligned. */
    working->terms[count] =
        times(stored(arithmetic->d, operands->c), power_of_two(-(int)arithmetic->d_shift));
    working->term_count = count + 1;
}

static void add_terms(const struct dot_rule *rule, struct dot_working *working)
{
    struct dot_term *end = working->terms + working->term_count;
    struct real special = {.class = REAL_ZERO};
    int largest = rule->exponent_floor;
    for (const struct dot_term *term = working->terms; term < end; term++) {
        if (term->has_say)
            largest = MAX(largest, term->exponent);
        else if (term->exact.class != REAL_ZERO)
            special = real_add(special, term->exact, rule->rounding);
    }
    working->unit_exponent = largest - rule->window;

    int64_t sum = 0;
    for (struct dot_term *term = working->terms; term < end; term++) {
        if (term->exact.class == REAL_FINITE)
            term->kept = whole_units(term->exact, working->unit_exponent);
        sum += term->kept;
    }
    working->sum = special.class != REAL_ZERO ? special : from_units(sum, working->unit_exponent);
}

static uint32_t round_sum(const struct dot_rule *rule, struct real sum)
{
    /* Unlike IEEE 754, truncation overflows to infinity, and zero has no sign. */
    if (sum.class == REAL_FINITE && real_log2(sum) > float_bias(rule->accumulator))
        sum.class = REAL_INFINITE;
    uint64_t bits = real_pack(rule->accumulator, rule->rounding, sum);
    if (sum.class != REAL_NAN)
        bits &= ~low_mask(rule->cleared_bits);
    return bits == float_sign_bit(rule->accumulator) ? 0 : (uint32_t)bits;
}

uint32_t dot_product(const struct mma_arithmetic *arithmetic, const struct dot_operands *operands,
                     struct dot_working *working)
{
    if (!type_is_float(arithmetic->d))
        return integer_dot(arithmetic, operands);
    const struct dot_rule *rule = dot_rule_for(arithmetic);
    list_terms(arithmetic, operands, working);
    add_terms(rule, working);
    return round_sum(rule, working->sum);
}
