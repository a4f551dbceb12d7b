#include "num/dot.h"

/* clang-format off */
static const struct dot_rule rules[] = {
    /* arch      inputs                  accumulator window floor rounding            cleared */
    {ARCH_SM90A, {TYPE_F16,  TYPE_F16},  TYPE_F32,   25,    -133, ROUND_TO_ZERO,      0},
    {ARCH_SM90A, {TYPE_F16,  TYPE_F16},  TYPE_F16,   25,    -21,  ROUND_NEAREST_EVEN, 0},
    {ARCH_SM90A, {TYPE_BF16, TYPE_BF16}, TYPE_F32,   25,    -133, ROUND_TO_ZERO,      0},
    {ARCH_SM90A, {TYPE_TF32, TYPE_TF32}, TYPE_F32,   25,    -133, ROUND_TO_ZERO,      0},
    {ARCH_SM90A, {TYPE_E4M3, TYPE_E5M2}, TYPE_F32,   13,    -133, ROUND_TO_ZERO,      10},
    {ARCH_SM90A, {TYPE_E4M3, TYPE_E5M2}, TYPE_F16,   13,    -21,  ROUND_NEAREST_EVEN, 0},
    {ARCH_SM90A, {TYPE_S8,   TYPE_U8},   .accumulator = TYPE_S32},
    {ARCH_SM90A, {TYPE_B1,   TYPE_B1},   .accumulator = TYPE_S32},
    {ARCH_SM100A, {TYPE_F16,  TYPE_F16},  TYPE_F32,  25,    -133, ROUND_TO_ZERO,      0},
    {ARCH_SM100A, {TYPE_F16,  TYPE_F16},  TYPE_F16,  25,    -21,  ROUND_NEAREST_EVEN, 0},
    {ARCH_SM100A, {TYPE_BF16, TYPE_BF16}, TYPE_F32,  25,    -133, ROUND_TO_ZERO,      0},
    {ARCH_SM100A, {TYPE_TF32, TYPE_TF32}, TYPE_F32,  25,    -133, ROUND_TO_ZERO,      0},
    {ARCH_SM100A, {TYPE_S8,   TYPE_U8},   .accumulator = TYPE_S32},
};
/* clang-format on */

static bool takes(const struct dot_rule *rule, enum type input)
{
    return input == rule->inputs[0] || input == rule->inputs[1];
}

const struct dot_rule *dot_rule_for(const struct mma_arithmetic *arithmetic)
{
    for (const struct dot_rule *rule = rules; rule < rules + ARRAY_SIZE(rules); rule++)
        if (rule->arch == arithmetic->arch && rule->accumulator == arithmetic->d &&
            takes(rule, arithmetic->a) && takes(rule, arithmetic->b))
            return rule;
    return NULL;
}

static uint64_t element(enum type type, const uint8_t *elements, unsigned k)
{
    return load_bytes(elements + k * type_bytes(type), type_bytes(type));
}

static int64_t integer_element(enum type type, const uint8_t *elements, unsigned k)
{
    return type_is_signed(type) ? sign_extend(elements[k], 8) : elements[k];
}

static uint32_t integer_dot(const struct mma_arithmetic *arithmetic, const uint8_t *a, const uint8_t *b,
                            uint32_t c)
{
    int64_t sum = sign_extend(c, 32);
    for (unsigned k = 0; k < MMA_K_BYTES; k++)
        sum += arithmetic->a == TYPE_B1
                   ? count_bits(a[k] & b[k])
                   : integer_element(arithmetic->a, a, k) * integer_element(arithmetic->b, b, k);
    return (uint32_t)(arithmetic->saturate ? MAX(MIN(sum, INT32_MAX), INT32_MIN) : sum);
}

static void list_terms(const struct mma_arithmetic *arithmetic, const uint8_t *a, const uint8_t *b,
                       uint32_t c, struct dot_working *working)
{
    int product_fraction =
        (int)(type_table[arithmetic->a].fraction_bits + type_table[arithmetic->b].fraction_bits);
    unsigned length = dot_length(arithmetic->a);
    for (unsigned k = 0; k < length; k++) {
        struct real product = real_multiply(real_unpack(arithmetic->a, element(arithmetic->a, a, k)),
                                            real_unpack(arithmetic->b, element(arithmetic->b, b, k)));
        product.negative ^= arithmetic->negate_a ^ arithmetic->negate_b;
        working->terms[k] = (struct dot_term){product, product.exponent + product_fraction, 0};
    }
    struct real addend = real_unpack(arithmetic->d, c);
    working->terms[length] =
        (struct dot_term){addend, addend.exponent + (int)type_table[arithmetic->d].fraction_bits, 0};
    working->term_count = length + 1;
}

/* Cuts a finite term, toward zero, to a whole number of units. */
static int64_t whole_units(struct real x, int unit_exponent)
{
    x = real_round(x, unit_exponent, ROUND_TO_ZERO);
    int64_t units = (int64_t)x.significand << (x.exponent - unit_exponent);
    return x.negative ? -units : units;
}

static void add_terms(const struct dot_rule *rule, struct dot_working *working)
{
    struct dot_term *end = working->terms + working->term_count;
    struct real special = {.class = REAL_ZERO};
    int largest = rule->exponent_floor;
    for (const struct dot_term *term = working->terms; term < end; term++) {
        if (term->exact.class == REAL_FINITE)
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
    working->sum = special.class != REAL_ZERO
                       ? special
                       : real_from_integer(sum < 0, (uint64_t)(sum < 0 ? -sum : sum), working->unit_exponent);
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

uint32_t dot_product(const struct mma_arithmetic *arithmetic, const uint8_t *a, const uint8_t *b, uint32_t c,
                     struct dot_working *working)
{
    if (!type_is_float(arithmetic->d))
        return integer_dot(arithmetic, a, b, c);
    const struct dot_rule *rule = dot_rule_for(arithmetic);
    list_terms(arithmetic, a, b, c, working);
    add_terms(rule, working);
    return round_sum(rule, working->sum);
}
