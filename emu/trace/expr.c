#include "trace/expr.h"

#include <inttypes.h>
#include <stdio.h>

#include "machine/machine.h"

static uint64_t give_up(struct evaluation *evaluation, const struct expr *expr, uint64_t value)
{
    if (!evaluation->failed) {
        evaluation->failed = expr;
        evaluation->bad_value = value;
    }
    return 0;
}

/* Rounds down, so that (k - 1) % stages is a stage for k = 0 too. */
static uint64_t divide(uint64_t left, uint64_t right)
{
    int64_t a = (int64_t)left, b = (int64_t)right;
    if (b == -1)
        return -left;
    return (uint64_t)(a / b - (a % b != 0 && (a < 0) != (b < 0)));
}

static uint64_t combine(const struct expr *expr, uint64_t a, uint64_t b, struct evaluation *evaluation)
{
    /* clang-format off */
    switch (expr->kind) {
    case EXPR_OR_ELSE:     return a || b;
    case EXPR_AND_ALSO:    return a && b;
    case EXPR_OR:          return a | b;
    case EXPR_XOR:         return a ^ b;
    case EXPR_AND:         return a & b;
    case EXPR_EQUAL:       return a == b;
    case EXPR_UNEQUAL:     return a != b;
    case EXPR_LESS:        return (int64_t)a < (int64_t)b;
    case EXPR_AT_MOST:     return (int64_t)a <= (int64_t)b;
    case EXPR_GREATER:     return (int64_t)a > (int64_t)b;
    case EXPR_AT_LEAST:    return (int64_t)a >= (int64_t)b;
    case EXPR_SHIFT_LEFT:  return b < 64 ? a << b : 0;
    case EXPR_SHIFT_RIGHT: return b < 64 ? a >> b : 0;
    case EXPR_ADD:         return a + b;
    case EXPR_SUBTRACT:    return a - b;
    case EXPR_MULTIPLY:    return a * b;
    case EXPR_DIVIDE:      return b ? divide(a, b) : give_up(evaluation, expr, b);
    case EXPR_REMAINDER:   return b ? a - b * divide(a, b) : give_up(evaluation, expr, b);
    default:               break;
    }
    /* clang-format on */
    if (expr->kind == EXPR_MAPA)
        return b <= UINT8_MAX ? shared_address((unsigned)b, shared_offset((uint32_t)a))
                              : give_up(evaluation, expr, b);
    if (expr->field->style == STYLE_ADDRESS && b <= UINT32_MAX)
        b = shared_offset((uint32_t)b); /* a descriptor has no room for the rank */
    return field_put(expr->field, &a, b) ? a : give_up(evaluation, expr, b);
}

uint64_t expr_evaluate(const struct expr *expr, struct evaluation *evaluation)
{
    if (expr->left) {
        uint64_t left = expr_evaluate(expr->left, evaluation);
        return combine(expr, left, expr_evaluate(expr->right, evaluation), evaluation);
    }
    switch (expr->kind) {
    case EXPR_CTA:
        return evaluation->cta;
    case EXPR_WARP:
        return evaluation->warp;
    case EXPR_LANE:
        return evaluation->lane;
    case EXPR_BY_LANE:
        return expr->lanes[evaluation->lane];
    case EXPR_SHARED:
        return shared_address(evaluation->cta, (uint32_t)expr->value);
    default:
        return expr->value;
    }
}

tcemu_status expr_report(const struct evaluation *evaluation, struct findings *findings,
                         const struct place *place)
{
    const struct expr *expr = evaluation->failed;
    if (expr->kind == EXPR_MAPA)
        return report(findings, FINDING_BAD_INPUT, place, "no CTA can have the rank %" PRId64,
                      (int64_t)evaluation->bad_value);
    if (expr->kind != EXPR_FIELD)
        return report(findings, FINDING_BAD_INPUT, place, "division by zero");
    char value[32];
    uint64_t descriptor = 0;
    snprintf(value, sizeof value, expr->field->style == STYLE_ADDRESS ? "0x%" PRIx64 : "%" PRId64,
             evaluation->bad_value);
    const struct format format = {.fields = expr->field, .field_count = 1};
    return format_assign(&format, &descriptor, expr->field->name, value, findings, place);
}
