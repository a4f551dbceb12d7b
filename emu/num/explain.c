#include "num/explain.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { NAME_SIZE = 64 };

static bool is_shown(const struct dot_term *term)
{
    return term->has_say || term->exact.class != REAL_ZERO;
}

/* Exact for every term and sum of a dot product. */
static double value_of(struct real x)
{
    static const double specials[] = {[REAL_INFINITE] = INFINITY, [REAL_NAN] = NAN};
    double magnitude = x.class == REAL_FINITE ? ldexp((double)x.significand, x.exponent) : specials[x.class];
    return x.negative && x.class != REAL_NAN ? -magnitude : magnitude;
}

/* Returns the units that the term lost. */
static double put_term(struct text *text, const char *name, const struct dot_term *term, int unit_exponent)
{
    double value = value_of(term->exact), lost = ldexp(value, -unit_exponent) - (double)term->kept;
    if (!term->has_say) {
        text_printf(text, "#   %-12s %16g\n", name, value);
        return 0;
    }
    text_printf(text, "#   %-12s %16.9g %9d %15" PRId64 " %12.6g%s\n", name, value, term->exponent,
                term->kept, lost, term->kept == 0 && lost != 0 ? "  all of it" : "");
    return lost;
}

static void name_term(char name[NAME_SIZE], const struct mma_arithmetic *arithmetic, size_t first,
                      unsigned index, bool is_c)
{
    size_t group = first + index * DOT_GROUP_PRODUCTS;
    if (is_c)
        snprintf(name, NAME_SIZE, arithmetic->d_shift ? "c * 2^-%u" : "c", arithmetic->d_shift);
    else if (dot_is_grouped(arithmetic))
        snprintf(name, NAME_SIZE, "%zu to %zu", group, group + DOT_GROUP_PRODUCTS - 1);
    else
        snprintf(name, NAME_SIZE, "a%zu * b%zu", first + index, first + index);
}

static void put_scales(struct text *text, const struct mma_arithmetic *arithmetic,
                       const struct dot_operands *operands, const struct dot_working *working, size_t first)
{
    size_t block = dot_length(arithmetic) / arithmetic->scale_count,
           terms = (working->term_count - 1) / arithmetic->scale_count;
    for (size_t i = 0; i < arithmetic->scale_count; i++) {
        bool matters = false;
        for (size_t k = 0; k < terms; k++)
            matters |= is_shown(&working->terms[i * terms + k]);
        if (matters)
            text_printf(text, "#   products %zu to %zu are scaled by %g * %g\n", first + i * block,
                        first + (i + 1) * block - 1,
                        value_of(real_unpack(arithmetic->scale, operands->a_scales[i])),
                        value_of(real_unpack(arithmetic->scale, operands->b_scales[i])));
    }
    if (dot_is_grouped(arithmetic))
        text_printf(text, "#   each run of %d is summed exactly, and has the exponent of its scales alone\n",
                    DOT_GROUP_PRODUCTS);
}

static void put_floats(struct text *text, const struct mma_arithmetic *arithmetic,
                       const struct dot_working *working, uint32_t d, size_t first)
{
    const struct dot_rule *rule = dot_rule_for(arithmetic);
    int unit = working->unit_exponent;
    text_printf(text, "#   %-12s %16s %9s %15s %12s\n", "term", "value", "exponent", "units kept",
                "units lost");
    double lost = 0;
    for (unsigned k = 0; k < working->term_count; k++) {
        char name[NAME_SIZE];
        name_term(name, arithmetic, first, k, k + 1 == working->term_count);
        if (is_shown(&working->terms[k]))
            lost += put_term(text, name, &working->terms[k], unit);
    }
    double sum = value_of(working->sum), result = value_of(real_unpack(rule->accumulator, d));
    if (!isfinite(sum)) {
        text_printf(text, "#   %-12s %16g\n# an infinite or NaN term decides the result\n", "d", result);
        return;
    }
    text_printf(text, "#   %-12s %16.9g %9s %15.0f %12.6g\n", "sum", sum, "", ldexp(sum, -unit), lost);
    text_printf(text, "#   %-12s %16.9g %9s %15.0f %12.6g\n", "d", result, "", ldexp(result, -unit),
                ldexp(sum - result, -unit));
    text_printf(
        text, "# a unit is 2^%d, %d bits below the largest exponent; d is the sum %s %u fraction bits\n",
        unit, rule->window, rule->rounding == ROUND_TO_ZERO ? "truncated to" : "rounded to nearest even at",
        type_table[rule->accumulator].fraction_bits - rule->cleared_bits);
}

uint32_t dot_explain(struct text *text, const struct mma_arithmetic *arithmetic,
                     const struct dot_operands *operands, size_t first)
{
    struct dot_working working;
    uint32_t d = dot_product(arithmetic, operands, &working);
    text_printf(text, "# products %zu to %zu\n", first, first + dot_length(arithmetic) - 1);
    if (type_is_float(arithmetic->d)) {
        if (arithmetic->scale_count)
            put_scales(text, arithmetic, operands, &working, first);
        put_floats(text, arithmetic, &working, d, first);
        return d;
    }
    struct dot_operands without_c = {operands->a, operands->b, .c = 0};
    int64_t products = sign_extend(dot_product(arithmetic, &without_c, &working), 32),
            c = sign_extend(operands->c, 32), sum = products + c;
    text_printf(text, "#   c %" PRId64 " + products %" PRId64 " = %" PRId64, c, products, sum);
    if (sum != sign_extend(d, 32))
        text_printf(text, ", %s to %" PRId64, arithmetic->saturate ? "clamped" : "wrapped",
                    sign_extend(d, 32));
    text_puts(text, "\n");
    return d;
}
