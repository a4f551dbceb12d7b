/* Builds the control-flow graph, and from it the order in which diverged lanes run. */
#include "ptx/flow.h"

/* The labels that a branch may go to. */
static const struct operand *targets_of(const struct insn *insn, uint32_t *count)
{
    *count = 0;
    if (!(insn->form->flags & FORM_BRANCH))
        return NULL;
    const struct operand *last = &insn->operands[insn->operand_count - 1];
    *count = last->kind == OPERAND_VECTOR ? last->count : 1;
    return last->kind == OPERAND_VECTOR ? last->items : last;
}

static bool ends_block(const struct insn *insn)
{
    return insn->form->flags & (FORM_BRANCH | FORM_LEAVES);
}

static bool link_block(struct flow *flow, const struct function *function, const uint32_t *block_of,
                       uint32_t index)
{
    struct block *block = &flow->blocks[index];
    const struct insn *last = &function->insns[block->end - 1];
    uint32_t count;
    const struct operand *targets = targets_of(last, &count);
    block->successors = arena_alloc(&flow->arena, count + 1, sizeof *block->successors);
    if (!block->successors)
        return false;
    if (!ends_block(last) || last->guard)
        block->successors[block->successor_count++] = index + 1;
    for (uint32_t i = 0; i < count; i++)
        block->successors[block->successor_count++] = block_of[targets[i].value];
    return true;
}

static bool build_flow(struct flow *flow, const struct function *function)
{
    size_t insn_count = function->insn_count;
    bool *starts = arena_alloc(&flow->arena, insn_count + 1, sizeof *starts);
    uint32_t *block_of = arena_alloc(&flow->arena, insn_count, sizeof *block_of);
    flow->blocks = arena_alloc(&flow->arena, insn_count, sizeof *flow->blocks);
    if (!starts || !block_of || !flow->blocks)
        return false;
    starts[0] = true;
    for (size_t i = 0; i < insn_count; i++) {
        uint32_t count;
        const struct operand *targets = targets_of(&function->insns[i], &count);
        for (uint32_t k = 0; k < count; k++)
            starts[targets[k].value] = true;
        starts[i + 1] |= ends_block(&function->insns[i]);
    }
    for (uint32_t i = 0; i < insn_count; i++) {
        if (starts[i])
            flow->blocks[flow->block_count++].first = i;
        block_of[i] = flow->block_count - 1;
        flow->blocks[block_of[i]].end = i + 1;
    }
    for (uint32_t index = 0; index < flow->block_count; index++)
        if (!link_block(flow, function, block_of, index))
            return false;
    return true;
}

struct visit {
    bool seen, on_path, ranked;
    uint32_t parent, next_successor;
    uint32_t unranked_predecessors; /* not counting those that close a loop */
};

static void count_forward_edges(const struct flow *flow, struct visit *visits)
{
    uint32_t current = 0;
    visits[0].seen = visits[0].on_path = true;
    while (visits[0].on_path) {
        const struct block *block = &flow->blocks[current];
        struct visit *visit = &visits[current];
        if (visit->next_successor == block->successor_count) {
            visit->on_path = false;
            current = visit->parent;
            continue;
        }
        uint32_t next = block->successors[visit->next_successor++];
        visits[next].unranked_predecessors += !visits[next].on_path;
        if (!visits[next].seen) {
            visits[next].seen = visits[next].on_path = true;
            visits[next].parent = current;
            current = next;
        }
    }
}

/* The order of the text, except that a block comes after all that lead to it. Compilers move cold blocks to
 * the end of a function, and lanes that wait at the join must not run on before those. */
static bool rank_instructions(struct flow *flow, struct function *function)
{
    struct visit *visits = arena_alloc(&flow->arena, flow->block_count, sizeof *visits);
    if (!visits)
        return false;
    count_forward_edges(flow, visits);
    uint32_t rank = 0;
    for (uint32_t index = 0; index < flow->block_count;) {
        const struct block *block = &flow->blocks[index];
        struct visit *visit = &visits[index++];
        if (!visit->seen || visit->ranked || visit->unranked_predecessors)
            continue;
        visit->ranked = true;
        for (uint32_t i = block->first; i < block->end; i++)
            function->insns[i].rank = rank++;
        for (uint32_t i = 0; i < block->successor_count; i++) {
            uint32_t next = block->successors[i];
            if (!visits[next].ranked && --visits[next].unranked_predecessors == 0)
                index = MIN(index, next);
        }
    }
    return true;
}

bool function_prepare(struct function *function, struct arena *arena)
{
    struct flow flow = {0};
    if (!function->is_prepared)
        function->is_prepared = build_flow(&flow, function) && rank_instructions(&flow, function) &&
                                write_recipes(function, &flow) &&
                                allocate_registers(function, &flow, arena) &&
                                list_register_uses(function, arena) && find_accumulators(function, &flow);
    arena_free(&flow.arena);
    return function->is_prepared;
}
