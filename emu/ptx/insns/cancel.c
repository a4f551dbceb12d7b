/* clusterlaunchcontrol: a running cluster takes over the work of one that has not started. */
#include "machine/describe.h"
#include "ptx/insns/operands.h"
#include "ptx/schedule.h"

/* try_cancel [response], [mbarrier] */
static void try_cancel(struct exec *exec, const struct insn *insn)
{
    const struct cluster_run *run = exec->warp->run;
    struct exec thread = *exec;
    FOR_EACH_LANE (lane, exec->lanes) {
        thread.lanes = 1U << lane;
        struct op op = {OP_TRY_CANCEL, &insn->place, thread.lanes,
                        .cancel.multicast = has(insn, MOD_MULTICAST_ALL)};
        memset(op.cancel.first_block, POISON_BYTE, sizeof op.cancel.first_block);
        if (run->refused_blocks >> exec->warp->machine->cta->rank & 1)
            warp_assume(exec->warp->machine, &op, "a request fails again once its block has seen one fail");
        if (!uniform_shared_address(&thread, insn, 0, insn_space(insn, 0), &op.cancel.response) ||
            !uniform_shared_address(&thread, insn, 1, insn_space(insn, 0), &op.cancel.mbarrier))
            return;
        uint64_t index;
        op.cancel.cancelled = backlog_cancel(run->grid->backlog, run->index, &index);
        if (op.cancel.cancelled) {
            tcemu_dim block = first_block_of(run->grid, index);
            memcpy(op.cancel.first_block, (uint32_t[]){block.x, block.y, block.z},
                   sizeof op.cancel.first_block);
        }
        warp_issue(&thread, insn, &op);
    }
}

enum { IS_CANCELLED = 3 }; /* after x, y and z */

/* query_cancel {words}, response */
static void query(struct exec *exec, const struct insn *insn)
{
    const struct operand *results = &insn->operands[0], *halves = insn->operands[1].items;
    struct row words[4];
    for (unsigned word = 0; word < ARRAY_SIZE(words); word++)
        for (unsigned lane = 0; lane < WARP_LANES; lane++)
            words[word].lane[lane] = row_of(exec, &halves[word / 2])->lane[lane] >> 32 * (word % 2);
    if (insn->form->variant == IS_CANCELLED && exec->lanes & ~true_lanes(&words[IS_CANCELLED]))
        exec->warp->run->refused_blocks |= 1U << exec->warp->machine->cta->rank;
    for (uint32_t i = 0; i < results->count; i++)
        write_row(exec, &results->items[i], &words[insn->form->variant + i]);
}

static const char *prepare_query(struct insn *insn)
{
    if (insn->operands[1].count != 2)
        return "the response is a .b128 register";
    return insn->operands[0].count == (has(insn, MOD_V4) ? 4 : 1) ? NULL
                                                                  : "it has the wrong number of results";
}

#define QUERY(what, word)                                                                               \
    {                                                                                                   \
        "clusterlaunchcontrol.query_cancel." what ".b128", "DS", query, word, FORM_SM100, prepare_query \
    }

const struct form cancel_forms[] = {
    {"clusterlaunchcontrol.try_cancel.async.[shared::cta]" ON_MBARRIER ".[multicast::cluster::all].b128",
     "aa", try_cancel, .flags = FORM_SM100},
    QUERY("is_canceled.pred", IS_CANCELLED),
    QUERY("get_first_ctaid.v4.b32", 0),
    QUERY("get_first_ctaid::x.b32", 0),
    QUERY("get_first_ctaid::y.b32", 1),
    QUERY("get_first_ctaid::z.b32", 2),
    {0},
};
