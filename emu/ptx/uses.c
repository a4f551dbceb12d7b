/* The registers that each instruction reads and writes, as observers are shown them. */
#include "ptx/flow.h"

enum { MOST_USES = 2 * TMEM_MAX_REGISTERS };

/* The first row whose word begins an instruction's name holds; for the rest, see dependence_of. */
static const struct {
    const char *prefix;
    enum dependence dependence;
} exceptions[] = {
    {"selp.", DEPENDS_ON_PICKED}, {"slct.", DEPENDS_ON_PARTS},  {"and.", DEPENDS_ON_PARTS},
    {"or.", DEPENDS_ON_PARTS},    {"lop3.", DEPENDS_ON_PARTS},  {"prmt.", DEPENDS_ON_PARTS},
    {"bfi.", DEPENDS_ON_PARTS},   {"shf.", DEPENDS_ON_PARTS},   {"cvt.", DEPENDS_ON_PARTS},
    {"shfl.", DEPENDS_ON_A_LANE}, {"redux.", DEPENDS_ON_LANES},
};

static enum dependence dependence_of(const struct insn *insn)
{
    const char *name = insn->form->syntax;
    if (strncmp(name, "mov.", 4) == 0)
        return insn->operands[0].count == insn->operands[1].count ? DEPENDS_ON_ITS_OWN : DEPENDS_ON_PACKED;
    for (size_t i = 0; i < ARRAY_SIZE(exceptions); i++)
        if (strncmp(name, exceptions[i].prefix, strlen(exceptions[i].prefix)) == 0)
            return exceptions[i].dependence;
    return insn->is_scalar ? DEPENDS_ON_ALL : DEPENDS_ON_NONE;
}

struct list {
    uint32_t rows[MOST_USES];
    unsigned count;
};

static void add(struct list *list, const struct operand *operand, bool results)
{
    bool is_register = operand->kind == OPERAND_REGISTER;
    if (list->count < MOST_USES &&
        (results ? is_register && operand->is_written
                 : (is_register && operand->is_read) || operand->kind == OPERAND_CONSTANT))
        list->rows[list->count++] = is_register ? operand->row : NO_ROW;
    for (uint32_t i = 0; i < operand->count; i++)
        add(list, &operand->items[i], results);
}

bool list_register_uses(struct function *function, struct arena *arena)
{
    for (struct insn *insn = function->insns; insn < function->insns + function->insn_count; insn++) {
        unsigned operands = insn->form->flags & FORM_MMA ? 0 : insn->operand_count;
        struct list list = {.count = 0};
        for (unsigned i = 0; i < operands; i++)
            add(&list, &insn->operands[i], false);
        if (insn->guard && insn->form->flags & FORM_BRANCH)
            add(&list, insn->guard, false);
        unsigned sources = list.count;
        for (unsigned i = 0; i < operands; i++)
            add(&list, &insn->operands[i], true);
        insn->uses = (struct register_uses){dependence_of(insn), sources, list.count - sources,
                                            arena_copy(arena, list.rows, list.count, sizeof *list.rows)};
        if (!insn->uses.rows)
            return false;
    }
    return true;
}
