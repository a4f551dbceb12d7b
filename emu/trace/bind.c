#include "trace/bind.h"

#include <inttypes.h>

uint32_t step_lanes(const struct step *step, struct evaluation *thread)
{
    uint32_t usual = step->kind == STEP_OP && step->syntax->elected ? 1 : ALL_LANES, lanes = 0;
    if (!step->guard)
        return usual;
    if (!(step->guard->uses & USES_LANE))
        return expr_evaluate(step->guard, thread) ? usual : 0;
    for (thread->lane = 0; thread->lane < WARP_LANES; thread->lane++)
        lanes |= (uint32_t)(expr_evaluate(step->guard, thread) != 0) << thread->lane;
    return lanes;
}

bool step_splits(const struct step *step)
{
    const struct argument *argument = step->arguments;
    for (const struct operand *operand = step->syntax->operands; operand->role; operand++, argument++)
        for (unsigned i = 0; i < argument->count && operand->role <= ROLE_ADDRESS; i++)
            if (argument->items[i]->uses & USES_LANE)
                return true;
    return false;
}

static struct row *bind_row(const struct expr *item, uint32_t lanes, struct evaluation *thread,
                            struct binding *binding)
{
    if (item->kind == EXPR_SINK)
        return NULL;
    if (item->kind == EXPR_REGISTER)
        return &binding->registers[item->value];
    struct row *row = &binding->literals[binding->literal_count++];
    FOR_EACH_LANE (lane, lanes) {
        thread->lane = lane;
        row->lane[lane] = expr_evaluate(item, thread);
    }
    return row;
}

static bool fits(const struct operand *operand, unsigned bits, uint64_t value)
{
    return operand->role == ROLE_COORDINATES ? sign_extend(value, bits) == (int64_t)value
                                             : value <= low_mask(bits);
}

tcemu_status bind_step(const struct step *step, const struct warp *warp, uint32_t lanes,
                       struct binding *binding, struct op *op)
{
    struct findings *findings = &warp->cta->cluster->findings;
    struct evaluation thread = {.cta = warp->cta->rank, .warp = warp->index};
    const struct argument *argument = step->arguments;
    *op = step->op;
    op->place = &step->place;
    binding->literal_count = 0;
    for (const struct operand *operand = step->syntax->operands; operand->role; operand++, argument++) {
        for (unsigned i = 0; i < argument->count; i++) {
            if (operand->indirect) {
                binding->list[i] = bind_row(argument->items[i], lanes, &thread, binding);
                member_set(op, operand->member, 0, (uintptr_t)binding->list);
            } else if (operand->role >= ROLE_LANE_ADDRESS) {
                operand_set_row(operand, op, i, bind_row(argument->items[i], lanes, &thread, binding));
            } else {
                thread.lane = lowest_bit(lanes);
                uint64_t value = expr_evaluate(argument->items[i], &thread);
                unsigned bits = operand_bits(operand, &step->op);
                value = bits == 1 ? value != 0 : value;
                if (!fits(operand, bits, value))
                    return report(findings, FINDING_BAD_INPUT, &step->place,
                                  "%s cannot be %" PRId64 ": it has %u bits", operand->name, (int64_t)value,
                                  bits);
                member_set(op, operand->member, i, operand->role == ROLE_COMPLEMENT ? ~value : value);
            }
        }
    }
    return thread.failed ? expr_report(&thread, findings, &step->place) : TCEMU_OK;
}
