/* Named barriers, the cluster barrier and fences. */
#include "ptx/insns/operands.h"

/* bar.sync id [, threads]    bar.arrive id, threads */
static void barrier(struct exec *exec, const struct insn *insn)
{
    struct op op = {(enum op_kind)insn->form->variant, .order = ORDER_ACQ_REL,
                    .barrier = {(uint32_t)uniform(exec, insn, 0),
                                .threads = is_given(insn, 1) ? (uint32_t)uniform(exec, insn, 1) : 0}};
    warp_issue(exec, insn, &op);
}

/* bar.red d, id [, threads], predicate */
static void barrier_vote(struct exec *exec, const struct insn *insn)
{
    bool has_count = is_given(insn, 3);
    struct op op = {OP_BARRIER_SYNC, .order = ORDER_ACQ_REL,
                    .barrier = {.id = (uint32_t)uniform(exec, insn, 1),
                                .threads = has_count ? (uint32_t)uniform(exec, insn, 2) : 0,
                                .vote = has(insn, MOD_POPC)  ? VOTE_COUNT
                                        : has(insn, MOD_AND) ? VOTE_ALL
                                                             : VOTE_ANY,
                                .ayes = true_lanes(source(exec, insn, has_count ? 3 : 2)) & exec->lanes,
                                .result = result_row(exec, &insn->operands[0])}};
    warp_issue(exec, insn, &op);
}

static void cluster_barrier(struct exec *exec, const struct insn *insn)
{
    enum op_kind kind = (enum op_kind)insn->form->variant;
    enum order order = order_of(insn, kind == OP_CLUSTER_WAIT ? ORDER_ACQUIRE : ORDER_RELEASE);
    warp_issue(exec, insn, &(struct op){kind, .order = order, .scope = SCOPE_CLUSTER});
}

static void fence(struct exec *exec, const struct insn *insn)
{
    enum fence_kind kind = (enum fence_kind)insn->form->variant;
    enum state_space space = insn_space(insn, 0);
    if (kind == FENCE_PROXY_ASYNC && space != STATE_GENERIC)
        kind = space == STATE_GLOBAL   ? FENCE_PROXY_ASYNC_GLOBAL
               : space == STATE_SHARED ? FENCE_PROXY_ASYNC_SHARED
                                       : FENCE_PROXY_ASYNC_CLUSTER;
    struct op op = {OP_FENCE, .order = order_of(insn, ORDER_ACQ_REL), .scope = scope_of(insn, SCOPE_CTA),
                    .fence = {kind, is_given(insn, 0) ? uniform_address(exec, insn, 0) : 0}};
    warp_issue(exec, insn, &op);
}

/* membar.gl is fence.sc.gpu. */
static void memory_barrier(struct exec *exec, const struct insn *insn)
{
    exec->warp->poll = MAX(exec->warp->poll, POLL_READ); /* what makes a plain load in a loop a poll */
    warp_issue(exec, insn,
               &(struct op){OP_FENCE, .order = ORDER_SC, .scope = scope_of(insn, SCOPE_GPU),
                            .fence = {FENCE_MEMORY, 0}});
}

static void set_register_limit(struct exec *exec, const struct insn *insn)
{
    warp_issue(
        exec, insn,
        &(struct op){OP_SETMAXNREG, .registers = {has(insn, MOD_INC), (unsigned)insn->operands[0].value}});
}

static const char *prepare_register_limit(struct insn *insn)
{
    int64_t count = insn->operands[0].value;
    return count < 24 || count > 256 || count % 8 != 0 ? "the count is a multiple of 8 from 24 to 256" : NULL;
}

/* bar is barrier with .aligned. */
#define BAR_AND_BARRIER(syntax, ...)                  \
    {"bar.[cta]" syntax, __VA_ARGS__},                \
    {                                                 \
        "barrier.[cta].[aligned]" syntax, __VA_ARGS__ \
    }
#define RESTRICTED "sync_restrict::shared::cta|sync_restrict::shared::cluster"

const struct form sync_forms[] = {
    BAR_AND_BARRIER(".sync", "ss?", barrier, OP_BARRIER_SYNC, .flags = FORM_BARRIER),
    BAR_AND_BARRIER(".arrive", "ss", barrier, OP_BARRIER_ARRIVE, .flags = FORM_BARRIER),
    BAR_AND_BARRIER(".red.popc.u32", "dsss?", barrier_vote, .flags = FORM_BARRIER),
    BAR_AND_BARRIER(".red.and|or.pred", "dsss?", barrier_vote, .flags = FORM_BARRIER),
    {"barrier.cluster.arrive.[release|relaxed].[aligned]", "", cluster_barrier, OP_CLUSTER_ARRIVE,
     .flags = FORM_BARRIER},
    {"barrier.cluster.wait.[acquire].[aligned]", "", cluster_barrier, OP_CLUSTER_WAIT, .flags = FORM_BARRIER},

    {"fence.[sc|acq_rel|acquire|release].[" RESTRICTED "]." SCOPES, "", fence, .variant = FENCE_MEMORY},
    {"fence.mbarrier_init.release.cluster", "", fence, .variant = FENCE_MBARRIER_INIT},
    {"fence.proxy.alias", "", fence, .variant = FENCE_PROXY_ALIAS},
    {"fence.proxy.async.[global|" ANY_SHARED "]", "", fence, .variant = FENCE_PROXY_ASYNC},
    {"fence.proxy.async::generic.acquire|release." RESTRICTED ".cluster", "", fence,
     .variant = FENCE_PROXY_ASYNC_CLUSTER},
    {"fence.proxy.tensormap::generic.release." SCOPES, "", fence, .variant = FENCE_PROXY_TENSORMAP},
    {"fence.proxy.tensormap::generic.acquire." SCOPES, "ai", fence, .variant = FENCE_PROXY_TENSORMAP},
    {"membar.cta|gl|sys", "", .execute = memory_barrier},
    {"membar.proxy.alias", "", fence, .variant = FENCE_PROXY_ALIAS},

    {"setmaxnreg.inc|dec.sync.aligned.u32", "i", set_register_limit,
     .flags = FORM_ALIGNED | FORM_ARCH_SPECIFIC | FORM_TENSOR_CORE, .prepare = prepare_register_limit},
    {0},
};
