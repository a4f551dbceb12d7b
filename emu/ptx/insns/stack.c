#include "ptx/insns/stack.h"

#include <inttypes.h>

#include "ptx/insns/operands.h"

enum { LEAST_ALIGNMENT = 16, MOST_ALIGNMENT = 1 << 23 };

/* Where the allocations of one function start. */
struct stack_mark {
    unsigned depth;
    size_t count;
};

struct lane_stack {
    VEC(uint8_t) bytes;
    VEC(struct stack_mark) marks;
};

uint8_t *alloca_bytes(const struct ptx_warp *warp, unsigned lane, uint64_t address, unsigned size)
{
    const struct lane_stack *stack = warp->stacks ? &warp->stacks[lane] : NULL;
    return stack && address - ALLOCA_START + size <= stack->bytes.count
               ? stack->bytes.items + (address - ALLOCA_START)
               : NULL;
}

void alloca_release(struct ptx_warp *warp, uint32_t lanes)
{
    FOR_EACH_LANE (lane, warp->stacks ? lanes : 0) {
        struct lane_stack *stack = &warp->stacks[lane];
        if (stack->marks.count && VEC_LAST(&stack->marks)->depth == warp->strand->frame->depth)
            stack->bytes.count = stack->marks.items[--stack->marks.count].count;
    }
}

uint64_t alloca_fingerprint(const struct ptx_warp *warp, uint64_t hash)
{
    for (unsigned lane = 0; warp->stacks && lane < WARP_LANES; lane++)
        hash = hash_bytes(hash, warp->stacks[lane].bytes.items, warp->stacks[lane].bytes.count);
    return hash;
}

void alloca_free(struct ptx_warp *warp)
{
    for (unsigned lane = 0; warp->stacks && lane < WARP_LANES; lane++) {
        VEC_FREE(&warp->stacks[lane].bytes);
        VEC_FREE(&warp->stacks[lane].marks);
    }
    free(warp->stacks);
}

/* False when out of memory. */
static bool grow(struct lane_stack *stack, unsigned depth, size_t end)
{
    bool is_first = !stack->marks.count || VEC_LAST(&stack->marks)->depth != depth;
    if ((is_first && !VEC_PUSH(&stack->marks, (struct stack_mark){depth, stack->bytes.count})) ||
        !VEC_RESERVE(&stack->bytes, end + 1))
        return false;
    memset(stack->bytes.items + stack->bytes.count, POISON_BYTE, end - stack->bytes.count);
    stack->bytes.count = end;
    return true;
}

/* alloca pointer, size [, alignment] */
static void allocate(struct exec *exec, const struct insn *insn)
{
    struct ptx_warp *warp = exec->warp;
    if (!warp->stacks)
        warp->stacks = calloc(WARP_LANES, sizeof *warp->stacks);
    uint64_t alignment = MAX((uint64_t)insn->operands[2].value, LEAST_ALIGNMENT);
    FOR_EACH_LANE (lane, warp->stacks ? exec->lanes : 0) {
        uint64_t size = value_in(exec, &insn->operands[1], lane);
        uint64_t start = align_up(ALLOCA_START + warp->stacks[lane].bytes.count, alignment) - ALLOCA_START;
        if (size > MAX_LOCAL_BYTES || start + size > MAX_LOCAL_BYTES) {
            warp_fail(exec, insn, 1U << lane, FINDING_STACK_OVERFLOW,
                      "the stack overflows in an alloca of %" PRIu64 " bytes", size);
            return;
        }
        if (!grow(&warp->stacks[lane], warp->strand->frame->depth, start + size))
            warp_stop(warp, report_out_of_memory(warp_findings(warp)));
        row_of(exec, &insn->operands[0])->lane[lane] = ALLOCA_START + start;
    }
    if (!warp->stacks)
        warp_stop(warp, report_out_of_memory(warp_findings(warp)));
}

static const char *prepare_alloca(struct insn *insn)
{
    uint64_t alignment = (uint64_t)insn->operands[2].value;
    return !is_given(insn, 2) || (is_power_of_two(alignment) && alignment <= MOST_ALIGNMENT)
               ? NULL
               : "its alignment is a power of two, up to 2^23";
}

static size_t allocated(const struct ptx_warp *warp, unsigned lane)
{
    return warp->stacks ? warp->stacks[lane].bytes.count : 0;
}

static void save(struct exec *exec, const struct insn *insn)
{
    FOR_EACH_LANE (lane, exec->lanes)
        row_of(exec, &insn->operands[0])->lane[lane] = ALLOCA_START + allocated(exec->warp, lane);
}

static void restore(struct exec *exec, const struct insn *insn)
{
    FOR_EACH_LANE (lane, exec->lanes) {
        uint64_t saved = value_in(exec, &insn->operands[0], lane);
        if (saved - ALLOCA_START > allocated(exec->warp, lane)) {
            warp_fail(exec, insn, 1U << lane, FINDING_INVALID_OPERAND,
                      "stackrestore is given 0x%" PRIx64 ", which is not a stack pointer that is still saved",
                      saved);
            return;
        }
        if (exec->warp->stacks)
            exec->warp->stacks[lane].bytes.count = saved - ALLOCA_START;
    }
}

const struct form stack_forms[] = {
    {"alloca.u32|u64", "dsi?", allocate, .prepare = prepare_alloca},
    {"stacksave.u32|u64", "d", .execute = save},
    {"stackrestore.u32|u64", "s", .execute = restore},
    {0},
};
