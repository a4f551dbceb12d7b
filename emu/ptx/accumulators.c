/* Finds the instructions that could see a wgmma's result. Until a warp comes to one, the result need not go
 * through registers. Each accumulator of a function is a bit of a set. */
#include "ptx/flow.h"

enum { MOST_ACCUMULATORS = 32 };

struct accumulators {
    const struct insn *first_users[MOST_ACCUMULATORS];
    unsigned count;
    uint32_t *in_row; /* those that each row is part of */
};

static bool is_wgmma(const struct insn *insn)
{
    return insn->form->flags & FORM_MMA && insn->form->flags & FORM_SM90_ONLY;
}

static bool have_same_accumulator(const struct insn *a, const struct insn *b)
{
    if (a->spelling->n != b->spelling->n || insn_type(a, 0) != insn_type(b, 0))
        return false;
    for (uint32_t i = 0; i < a->operands->count; i++)
        if (a->operands->items[i].row != b->operands->items[i].row)
            return false;
    return true;
}

/* A register that is named twice cannot hold both of its results. */
static bool has_distinct_registers(const struct operand *d)
{
    for (const struct operand *item = d->items; item < d->items + d->count; item++) {
        if (item->kind != OPERAND_REGISTER)
            return false;
        for (const struct operand *earlier = d->items; earlier < item; earlier++)
            if (earlier->row == item->row)
                return false;
    }
    return true;
}

/* 0 if it must always be in registers. */
static uint32_t accumulator_of(struct accumulators *known, const struct insn *wgmma)
{
    const struct operand *d = wgmma->operands;
    if (!has_distinct_registers(d))
        return 0;
    for (unsigned i = 0; i < known->count; i++)
        if (have_same_accumulator(known->first_users[i], wgmma))
            return 1U << i;
    if (known->count == MOST_ACCUMULATORS)
        return 0;
    for (uint32_t i = 0; i < d->count; i++)
        known->in_row[d->items[i].row] |= 1U << known->count;
    known->first_users[known->count] = wgmma;
    return 1U << known->count++;
}

static uint32_t named_by(const struct accumulators *known, const struct operand *operands, size_t count)
{
    uint32_t named = 0;
    for (const struct operand *operand = operands; count--; operand++)
        named |= (operand->kind == OPERAND_REGISTER ? known->in_row[operand->row] : 0) |
                 named_by(known, operand->items, operand->count);
    return named;
}

/* A warpgroup has room for one accumulator, and another function has other bits and rows. */
static void find_settled(const struct accumulators *known, struct insn *insn)
{
    insn->settles = named_by(known, insn->guard, insn->guard != NULL);
    if (is_wgmma(insn)) {
        insn->accumulator &= ~named_by(known, insn->operands + 1, insn->operand_count - 1);
        insn->settles |= ~insn->accumulator;
    } else if (insn->form->flags & (FORM_LEAVES | FORM_CALL)) {
        insn->settles = UINT32_MAX;
    } else {
        insn->settles |= named_by(known, insn->operands, insn->operand_count);
    }
}

bool find_accumulators(struct function *function, struct flow *flow)
{
    struct insn *const end = function->insns + function->insn_count;
    struct accumulators known = {.in_row =
                                     arena_alloc(&flow->arena, function->register_count, sizeof(uint32_t))};
    if (!known.in_row)
        return false;
    for (struct insn *insn = function->insns; insn < end; insn++)
        if (is_wgmma(insn))
            insn->accumulator = accumulator_of(&known, insn);
    for (struct insn *insn = function->insns; known.count && insn < end; insn++)
        find_settled(&known, insn);
    return true;
}
