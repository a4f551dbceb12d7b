/* wgmma, and the instructions that move small matrices. */
#include "ptx/insns/copy.h"
#include "ptx/insns/operands.h"

static unsigned matrix_count(const struct insn *insn)
{
    return 1U << which_of(insn, MOD_X1, MOD_X4, 0);
}

/* ldmatrix {d}, [a]    stmatrix [a], {values} */
static void move_matrices(struct exec *exec, const struct insn *insn)
{
    bool is_load = insn->form->variant == OP_LDMATRIX;
    const struct operand *registers = &insn->operands[!is_load];
    struct row addresses;
    struct op op = {(enum op_kind)insn->form->variant,
                    .matrix = {.shape = (enum matrix_shape)which_of(insn, MOD_M8N8, MOD_M16N8, MATRIX_8X8),
                               .padded_bits = padded_bits_of(insn),
                               .count = matrix_count(insn),
                               .transpose = has(insn, MOD_TRANS),
                               .address = &addresses}};
    for (uint32_t i = 0; i < registers->count; i++) {
        if (is_load)
            op.matrix.results[i] = result_row(exec, &registers->items[i]);
        else
            op.matrix.values[i] = row_of(exec, &registers->items[i]);
    }
    struct exec addressing = *exec;
    addressing.lanes &= (uint32_t)low_mask(8 * registers->count);
    if (lane_shared_addresses(&addressing, insn, is_load, insn_space(insn, 0), &addresses))
        warp_issue(exec, insn, &op);
}

static const char *prepare_matrices(struct insn *insn)
{
    unsigned registers = insn->operands[insn->form->variant != OP_LDMATRIX].count;
    if (has(insn, MOD_M16N16))
        return registers == 2 * matrix_count(insn) ? NULL : "it needs two registers for each matrix";
    return registers == matrix_count(insn) ? NULL : "it needs one register for each matrix";
}

static void transpose_matrix(struct exec *exec, const struct insn *insn)
{
    warp_issue(exec, insn,
               &(struct op){OP_MOVMATRIX, .matrix = {.count = 1,
                                                     .transpose = true,
                                                     .values = {source(exec, insn, 1)},
                                                     .results = {result_row(exec, &insn->operands[0])}}});
}

/* wgmma.mma_async {d}, a, b [, metadata, selector], scale-d [, scale-a, scale-b [[, trans-a], trans-b]] */
enum { D, A, B, METADATA, SELECTOR };

static unsigned scale_d_index(const struct insn *insn)
{
    return has(insn, MOD_SP) ? SELECTOR + 1 : B + 1;
}

static int64_t next_immediate(const struct insn *insn, unsigned *index)
{
    return insn->operands[++*index].value;
}

/* `last` gets the index of the last operand that the form has. */
static struct wgmma_form read_form(const struct insn *insn, unsigned *last)
{
    struct wgmma_form form = {
        .arithmetic = {ARCH_SM90A, insn_type(insn, 1), insn_type(insn, 2), insn_type(insn, 0),
                       .saturate = has(insn, MOD_SATFINITE)},
        .n = insn->spelling->n,
        .sparse = has(insn, MOD_SP),
        .selector = has(insn, MOD_SP) ? (unsigned)insn->operands[SELECTOR].value : 0,
        .a_in_registers = insn->operands[A].count > 1,
    };
    *last = scale_d_index(insn);
    if (wgmma_has_scales(&form)) {
        form.arithmetic.negate_a = (int32_t)next_immediate(insn, last) < 0;
        form.arithmetic.negate_b = (int32_t)next_immediate(insn, last) < 0;
    }
    if (wgmma_has_transposes(&form)) {
        form.transpose_a = !form.a_in_registers && next_immediate(insn, last);
        form.transpose_b = next_immediate(insn, last);
    }
    return form;
}

static const char *prepare_wgmma(struct insn *insn)
{
    unsigned last;
    struct wgmma_form form = read_form(insn, &last);
    const char *problem = wgmma_form_problem(&form);
    if (problem)
        return problem;
    if (insn->spelling->m != WGMMA_M || insn->spelling->k != wgmma_k(&form))
        return "M is 64, and K spans 32 bytes of A, twice that if it is sparse";
    if (!is_given(insn, last) || is_given(insn, last + 1))
        return "it has the wrong number of operands for these types";
    for (unsigned i = scale_d_index(insn) + 1; i <= last; i++) {
        int32_t value = (int32_t)insn->operands[i].value;
        bool is_scale = i <= scale_d_index(insn) + 2;
        if (insn->operands[i].kind != OPERAND_CONSTANT || (value != 1 && value != (is_scale ? -1 : 0)))
            return "a scale is the constant 1 or -1, and a transpose flag the constant 0 or 1";
    }
    if (insn->operands[D].count != wgmma_d_registers(&form))
        return "the accumulator has the wrong number of registers for this N";
    if (form.a_in_registers && insn->operands[A].count != A_FRAGMENT_REGISTERS)
        return "A is a descriptor or four registers";
    for (uint32_t i = 0; form.a_in_registers && i < A_FRAGMENT_REGISTERS; i++)
        insn->operands[A].items[i].keeps_its_row = true;
    return NULL;
}

static void multiply(struct exec *exec, const struct insn *insn)
{
    const struct operand *d = &insn->operands[D], *a = &insn->operands[A];
    unsigned last;
    struct op op = {OP_WGMMA, .wgmma = {.form = read_form(insn, &last),
                                        .b_descriptor = uniform(exec, insn, B),
                                        .accumulate = uniform(exec, insn, scale_d_index(insn)) != 0,
                                        .is_serialised = insn->is_debug,
                                        .may_keep_d = insn->accumulator != 0,
                                        .metadata = has(insn, MOD_SP) ? source(exec, insn, METADATA) : NULL,
                                        .d = exec->warp->accumulators}};
    for (uint32_t i = 0; !exec->warp->accumulator && i < d->count; i++)
        exec->warp->accumulators[i] = row_of(exec, &d->items[i]);
    exec->warp->accumulator = insn->accumulator;
    for (uint32_t i = 0; op.wgmma.form.a_in_registers && i < a->count; i++)
        op.wgmma.a[i] = row_of(exec, &a->items[i]);
    if (!op.wgmma.form.a_in_registers)
        op.wgmma.a_descriptor = value_in(exec, a->items, lowest_bit(exec->lanes));
    warp_issue(exec, insn, &op);
}

static void wgmma_fence(struct exec *exec, const struct insn *insn)
{
    warp_issue(exec, insn, &(struct op){OP_FENCE, .fence.kind = FENCE_WGMMA});
}

#define MATRICES ".sync.aligned.m8n8.x1|x2|x4.[trans].[" SHARED "].b16"
#define BYTE_MATRICES(shape) ".sync.aligned." shape ".[" SHARED "]"
#define PADDED ".b8x16.b4x16_p64|b6x16_p32"
#define SM100A_WARP (FORM_ALIGNED | FORM_SM100 | FORM_ARCH_SPECIFIC)
#define INPUT "f16|bf16|tf32|e4m3|e5m2|s8|u8"
#define WARPGROUP .flags = FORM_ALIGNED | FORM_ARCH_SPECIFIC | FORM_SM90_ONLY | FORM_TENSOR_CORE
#define WGMMA_OPERANDS "MSsss?s?s?s?s?s?"

const struct form matrix_forms[] = {
    {"ldmatrix" MATRICES, "Da", move_matrices, OP_LDMATRIX, FORM_ALIGNED, prepare_matrices},
    {"stmatrix" MATRICES, "aS", move_matrices, OP_STMATRIX, FORM_ALIGNED, prepare_matrices},
    {"ldmatrix" BYTE_MATRICES("m16n16.x1|x2.trans") ".b8", "Da", move_matrices, OP_LDMATRIX, SM100A_WARP,
     prepare_matrices},
    {"ldmatrix" BYTE_MATRICES("m16n16.x1|x2.trans") PADDED, "Da", move_matrices, OP_LDMATRIX, SM100A_WARP,
     prepare_matrices},
    {"ldmatrix" BYTE_MATRICES("m8n16.x1|x2|x4") PADDED, "Da", move_matrices, OP_LDMATRIX, SM100A_WARP,
     prepare_matrices},
    {"stmatrix" BYTE_MATRICES("m16n8.x1|x2|x4.trans") ".b8", "aS", move_matrices, OP_STMATRIX, SM100A_WARP,
     prepare_matrices},
    {"movmatrix.sync.aligned.m8n8.trans.b16", "ds", transpose_matrix, .flags = FORM_ALIGNED},

    {"wgmma.mma_async.[sp].sync.aligned.shape.[satfinite].f16|f32|s32." INPUT "." INPUT, WGMMA_OPERANDS,
     multiply, WARPGROUP | FORM_MMA, prepare_wgmma},
    {"wgmma.mma_async.sync.aligned.shape.s32.b1.b1.and.popc", WGMMA_OPERANDS, multiply, WARPGROUP | FORM_MMA,
     prepare_wgmma},
    {"wgmma.fence.sync.aligned", "", wgmma_fence, WARPGROUP},
    {"wgmma.commit_group.sync.aligned", "", commit_group, GROUP_WGMMA, WARPGROUP},
    {"wgmma.wait_group.sync.aligned", "i", wait_group, GROUP_WGMMA, WARPGROUP},
    {0},
};
