#include "ptx/scalar/lane.h"

void run_lanes(struct exec *exec, const struct insn *insn, lane_fn *compute)
{
    static const struct row zeros;
    bool has_second = insn->form->operands[0] == 'p', writes_carry = has(insn, MOD_CC);
    const struct row *in[] = {&zeros, &zeros, &zeros, &zeros, &zeros};
    for (unsigned count = 0, index = 1 + has_second; is_given(insn, index); index++) {
        const struct operand *operand = &insn->operands[index];
        bool is_vector = operand->kind == OPERAND_VECTOR;
        for (unsigned i = 0; i < (is_vector ? operand->count : 1) && count < ARRAY_SIZE(in); i++)
            in[count++] = row_of(exec, is_vector ? &operand->items[i] : operand);
    }

    enum type type = type_table[insn_type(insn, 0)].element;
    enum rounding rounding =
        which_of(insn, MOD_RN, MOD_RNA, which_of(insn, MOD_RNI, MOD_RPI, ROUND_NEAREST_EVEN));
    struct lane x = {insn, type, type_bits(type), .mode = {type, rounding, has(insn, MOD_FTZ)}};

    /* A lane reads only its own column of each row, so results can be stored as they come. */
    FOR_EACH_LANE (lane, exec->lanes) {
        x.a = in[0]->lane[lane];
        x.b = in[1]->lane[lane];
        x.c = in[2]->lane[lane];
        x.d = in[3]->lane[lane];
        x.e = in[4]->lane[lane];
        x.carry = exec->carry->lane[lane] & 1;
        row_of(exec, &insn->operands[0])->lane[lane] = compute(&x);
        if (has_second)
            row_of(exec, &insn->operands[1])->lane[lane] = x.second;
        if (writes_carry)
            exec->carry->lane[lane] = x.carry;
    }
}

uint64_t each_element(struct lane *x, lane_fn *compute)
{
    uint64_t low = compute(x);
    if (x->type == insn_type(x->insn, 0))
        return low;
    x->a >>= x->bits;
    x->b >>= x->bits;
    x->c >>= x->bits;
    return (low & low_mask(x->bits)) | compute(x) << x->bits;
}
