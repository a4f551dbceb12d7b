/* The mbarrier instructions. */
#include "desc/mbarrier_word.h"
#include "ptx/insns/operands.h"

/* Fills in what they all have. False after a finding. */
static bool start_op(struct exec *exec, const struct insn *insn, unsigned address, enum order order,
                     struct op *op)
{
    *op =
        (struct op){(enum op_kind)insn->form->variant, .order = order_of(insn, order),
                    .scope = scope_of(insn, SCOPE_CTA), .mbarrier.space = shared_space(insn_space(insn, 0))};
    return uniform_shared_address(exec, insn, address, insn_space(insn, 0), &op->mbarrier.address);
}

/* init [a], count    expect_tx [a], bytes    complete_tx [a], bytes
 * inval [a]          cp.async.mbarrier.arrive [a] */
UNIFORM_HANDLER(update)
{
    struct op op;
    if (!start_op(exec, insn, 0, ORDER_RELAXED, &op))
        return;
    uint32_t number = is_given(insn, 1) ? (uint32_t)uniform(exec, insn, 1) : 0;
    *(op.kind == OP_MBARRIER_INIT ? &op.mbarrier.count : &op.mbarrier.bytes) = number;
    op.mbarrier.no_increment = has(insn, MOD_NOINC);
    warp_issue(exec, insn, &op);
}

/* arrive token, [a] [, count]    arrive.expect_tx token, [a], bytes */
UNIFORM_HANDLER(arrive)
{
    struct op op;
    if (!start_op(exec, insn, 1, ORDER_RELEASE, &op))
        return;
    uint32_t number = is_given(insn, 2) ? (uint32_t)uniform(exec, insn, 2) : 1;
    op.mbarrier.count = has(insn, MOD_EXPECT_TX) ? 1 : number;
    op.mbarrier.bytes = has(insn, MOD_EXPECT_TX) ? number : 0;
    op.mbarrier.drop = has(insn, MOD_ARRIVE_DROP);
    op.mbarrier.no_complete = has(insn, MOD_NO_COMPLETE);
    op.mbarrier.token = result_row(exec, &insn->operands[0]);
    warp_issue(exec, insn, &op);
}

/* try_wait p, [a], parity or token [, time limit]. One that would have to wait fails at once, as it may. */
UNIFORM_HANDLER(test_phase)
{
    struct op op;
    if (!start_op(exec, insn, 1, ORDER_ACQUIRE, &op))
        return;
    uint64_t phase = uniform(exec, insn, 2);
    op.mbarrier.parity = has(insn, MOD_PARITY) ? phase & 1 : mbarrier_decode(phase).parity;
    warp_issue(exec, insn, &op);
    write_uniform(exec, &insn->operands[0], op.mbarrier.passed);
    if (!op.mbarrier.passed)
        exec->warp->poll = POLL_IN_VAIN;
    else
        warp_let_others_look(exec->warp);
}

UNIFORM_HANDLER(pending_count)
{
    write_uniform(exec, &insn->operands[0], (uint64_t)mbarrier_decode(uniform(exec, insn, 1)).pending);
}

#define SCOPE ".[cta|cluster]"

const struct form mbarrier_forms[] = {
    {"mbarrier.init.[" SHARED "].b64", "as", update, OP_MBARRIER_INIT, PIPELINE},
    {"mbarrier.inval.[" SHARED "].b64", "a", update, OP_MBARRIER_INVAL, PIPELINE},
    {"mbarrier.arrive|arrive_drop.[expect_tx|noComplete].[release|relaxed]" SCOPE ".[" ANY_SHARED "].b64",
     "das?", arrive, OP_MBARRIER_ARRIVE, PIPELINE},
    {"mbarrier.expect_tx.[relaxed]" SCOPE ".[" ANY_SHARED "].b64", "as", update, OP_MBARRIER_EXPECT_TX,
     PIPELINE},
    {"mbarrier.complete_tx.[relaxed]" SCOPE ".[" ANY_SHARED "].b64", "as", update, OP_MBARRIER_COMPLETE_TX,
     PIPELINE},
    {"mbarrier.test_wait|try_wait.[parity].[acquire|relaxed]" SCOPE ".[" SHARED "].b64", "dass?", test_phase,
     OP_MBARRIER_WAIT, PIPELINE},
    {"mbarrier.pending_count.b64", "ds", .execute = pending_count},
    {"cp.async.mbarrier.arrive.[noinc].[" SHARED "].b64", "a", update, OP_CP_ASYNC_ARRIVE, PIPELINE},
    {0},
};
