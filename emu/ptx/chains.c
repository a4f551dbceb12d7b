/* Finds the wgmmas whose result nothing sees but the next wgmma, so that it need not go through registers. */
#include "ptx/flow.h"

/* The latest wgmma, and the rows of its accumulator. */
struct link {
    struct insn *wgmma;         /* NULL once something else may have seen its result */
    const struct insn **owners; /* for each row, the latest wgmma that accumulated in it */
};

static bool is_wgmma(const struct insn *insn)
{
    return insn->form->flags & FORM_MMA && insn->form->flags & FORM_SM90_ONLY;
}

static bool names_accumulator(const struct link *link, const struct operand *operands, size_t count)
{
    for (const struct operand *operand = operands; count--; operand++)
        if ((operand->kind == OPERAND_REGISTER && link->owners[operand->row] == link->wgmma) ||
            names_accumulator(link, operand->items, operand->count))
            return true;
    return false;
}

static bool continues(const struct link *link, const struct insn *next)
{
    const struct insn *wgmma = link->wgmma;
    if (next->guard || next->spelling->n != wgmma->spelling->n || insn_type(next, 0) != insn_type(wgmma, 0))
        return false;
    for (uint32_t i = 0; i < next->operands->count; i++)
        if (next->operands->items[i].row != wgmma->operands->items[i].row)
            return false;
    return !names_accumulator(link, next->operands + 1, next->operand_count - 1);
}

/* A register that is named twice cannot hold both of its results. */
static void start_link(struct link *link, struct insn *wgmma)
{
    link->wgmma = wgmma;
    for (uint32_t i = 0; i < wgmma->operands->count; i++) {
        const struct operand *item = &wgmma->operands->items[i];
        if (item->kind != OPERAND_REGISTER || link->owners[item->row] == wgmma)
            link->wgmma = NULL;
        else
            link->owners[item->row] = wgmma;
    }
}

static bool breaks_link(const struct link *link, const struct insn *insn)
{
    return insn->form->flags & (FORM_BRANCH | FORM_LEAVES | FORM_CALL) ||
           names_accumulator(link, insn->operands, insn->operand_count);
}

bool chain_wgmmas(struct function *function, struct flow *flow)
{
    struct link link = {NULL,
                        arena_alloc(&flow->arena, function->register_count, sizeof(const struct insn *))};
    if (!link.owners)
        return false;
    for (struct insn *insn = function->insns; insn < function->insns + function->insn_count; insn++) {
        if (is_wgmma(insn)) {
            if (link.wgmma)
                link.wgmma->feeds_next = continues(&link, insn);
            start_link(&link, insn);
        } else if (link.wgmma && breaks_link(&link, insn)) {
            link.wgmma = NULL;
        }
    }
    return true;
}
