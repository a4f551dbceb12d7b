/* Branches, calls and the ways in which a thread ends. */
#include <inttypes.h>

#include "ptx/insns/builtin.h"
#include "ptx/insns/operands.h"
#include "ptx/insns/stack.h"
#include "ptx/schedule.h"

enum { MAX_CALL_DEPTH = 1024 };

static void go_to(struct exec *exec, const struct insn *insn, uint32_t lanes, const struct operand *label)
{
    struct ptx_warp *warp = exec->warp;
    const struct insn *target = &warp->strand->frame->function->insns[label->value];
    warp_send(warp, lanes, target);
    /* Going round a loop that polls is the moment to let other warps run. */
    if (target->rank <= insn->rank && warp->poll != POLL_NONE) {
        warp->yielded = warp->poll;
        warp->poll = POLL_NONE;
        warp->interrupted = true;
    }
}

static void branch(struct exec *exec, const struct insn *insn)
{
    if (insn->operands[0].kind == OPERAND_LABEL)
        go_to(exec, insn, exec->lanes, &insn->operands[0]);
    else
        warp_fail(exec, insn, exec->lanes, FINDING_SYNTAX, "bra needs a label, not a list of branch targets");
}

UNIFORM_HANDLER(branch_indexed)
{
    const struct operand *targets = &insn->operands[1];
    uint32_t index = (uint32_t)uniform(exec, insn, 0);
    if (index < targets->count)
        go_to(exec, insn, exec->lanes, &targets->items[index]);
    else
        warp_fail(exec, insn, exec->lanes, FINDING_INVALID_OPERAND, "brx.idx has %u targets and the index %u",
                  targets->count, index);
}

/* One lane's bytes of an argument or result. */
static uint8_t *bytes_of(struct ptx_warp *warp, const struct frame *frame, const struct operand *operand,
                         unsigned lane)
{
    if (operand->kind == OPERAND_PARAM)
        return warp->local + (size_t)lane * warp->local_bytes + frame->local_start + operand->offset;
    struct row *bank =
        operand->kind == OPERAND_REGISTER ? warp->rows + frame->first_row : frame->function->constants;
    return (uint8_t *)&bank[operand->row].lane[lane];
}

static size_t size_of(const struct operand *operand)
{
    return operand->kind == OPERAND_PARAM ? (size_t)operand->value : sizeof(uint64_t);
}

static uint32_t observed_row(const struct frame *frame, const struct operand *operand, size_t byte)
{
    if (operand->kind == OPERAND_PARAM)
        return local_row(frame->local_start + (uint64_t)operand->offset + byte);
    return operand->kind == OPERAND_REGISTER && byte == 0 ? LOCAL_ROWS + frame->first_row + operand->row
                                                          : NO_ROW;
}

static void pass(struct ptx_warp *warp, uint32_t lanes, const struct frame *to_frame,
                 const struct operand *to, const struct frame *from_frame, const struct operand *from)
{
    for (uint32_t i = 0; i < to->count; i++) {
        size_t size = MIN(size_of(&to->items[i]), size_of(&from->items[i]));
        for (size_t byte = 0; warp->machine->registers.watched && byte < size; byte += 4)
            machine_assign(warp->machine, NULL, lanes, DEPENDS_ON_ITS_OWN,
                           observed_row(to_frame, &to->items[i], byte),
                           observed_row(from_frame, &from->items[i], byte));
        FOR_EACH_LANE (lane, size ? lanes : 0)
            memcpy(bytes_of(warp, to_frame, &to->items[i], lane),
                   bytes_of(warp, from_frame, &from->items[i], lane), size);
    }
}

static void call_builtin(struct exec *exec, const struct insn *insn, const struct function *function)
{
    const struct builtin *builtin = find_builtin(function->name);
    const struct operand *results = &insn->operands[0], *arguments = &insn->operands[2];
    if (!builtin || arguments->count != builtin->argument_count) {
        warp_fail(exec, insn, exec->lanes, FINDING_NOT_MODELLED,
                  "`%s` is not defined in this module and is not modelled", function->name);
        return;
    }
    struct ptx_warp *warp = exec->warp;
    const struct frame *frame = warp->strand->frame;
    FOR_EACH_LANE (lane, exec->lanes) {
        uint64_t values[MAX_BUILTIN_ARGUMENTS] = {0};
        for (uint32_t i = 0; i < arguments->count; i++)
            if (size_of(&arguments->items[i]))
                values[i] = load_bytes(bytes_of(warp, frame, &arguments->items[i], lane),
                                       MIN(size_of(&arguments->items[i]), 8U));
        uint64_t result = builtin->call(exec, insn, lane, values);
        if (warp->status != TCEMU_OK)
            return;
        if (results->count && size_of(results->items))
            store_bytes(bytes_of(warp, frame, results->items, lane), result,
                        MIN(size_of(results->items), 8U));
    }
}

static void call_function(struct exec *exec, const struct insn *insn, uint64_t address)
{
    struct ptx_warp *warp = exec->warp;
    const struct function *function = module_function_at(warp->run->grid->kernel->module, address);
    const struct frame *caller = warp->strand->frame;
    if (function && !function->is_defined) {
        call_builtin(exec, insn, function);
    } else if (!function || function->is_kernel || !function->is_prepared) {
        warp_fail(exec, insn, exec->lanes, FINDING_INVALID_OPERAND,
                  "a call goes to 0x%" PRIx64 ", where there is no function", address);
    } else if (function->parameters.count != insn->operands[2].count ||
               function->results.count < insn->operands[0].count) {
        warp_fail(exec, insn, exec->lanes, FINDING_INVALID_OPERAND,
                  "`%s` has %u parameters and %u results, which this call does not match", function->name,
                  function->parameters.count, function->results.count);
    } else if (caller->depth == MAX_CALL_DEPTH ||
               caller->local_start + caller->function->frame_bytes + function->frame_bytes >
                   MAX_LOCAL_BYTES) {
        warp_fail(exec, insn, exec->lanes, FINDING_STACK_OVERFLOW,
                  "the stack overflows in a call of `%s`, %u calls deep", function->name, caller->depth);
    } else {
        struct strand *strand = warp_send(warp, exec->lanes, insn);
        if (warp_push_frame(warp, strand, function, insn))
            pass(warp, exec->lanes, strand->frame, &function->parameters, caller, &insn->operands[2]);
        else
            warp_stop(warp, report_out_of_memory(warp_findings(warp)));
    }
}

/* Entering a function may move the rows, so the targets are read first. */
static void call(struct exec *exec, const struct insn *insn)
{
    struct row targets = *source(exec, insn, 1);
    struct exec part = *exec;
    for (uint32_t left = exec->lanes; left && exec->warp->status == TCEMU_OK; left &= ~part.lanes) {
        uint64_t target = targets.lane[lowest_bit(left)];
        part.lanes = 0;
        FOR_EACH_LANE (lane, left)
            part.lanes |= (uint32_t)(targets.lane[lane] == target) << lane;
        call_function(&part, insn, target);
    }
}

static void return_from(struct exec *exec, const struct insn *insn)
{
    struct ptx_warp *warp = exec->warp;
    const struct frame *frame = warp->strand->frame;
    if (!frame->caller) {
        warp_exit(exec, insn);
        return;
    }
    pass(warp, exec->lanes, frame->caller, &frame->call->operands[0], frame, &frame->function->results);
    alloca_release(warp, exec->lanes);
    warp_pop_frame(warp_send(warp, exec->lanes, insn));
    warp->interrupted = true;
}

static void trap(struct exec *exec, const struct insn *insn)
{
    warp_fail(exec, insn, exec->lanes, FINDING_TRAP, "the kernel executes `%s`", insn->spelling->text);
}

static void nanosleep_for(struct exec *exec, const struct insn *insn)
{
    enum { LONGEST_SLEEP = 1000000 }; /* nanoseconds, by the ISA */
    exec->warp->run->skipped_cycles += MIN((uint32_t)uniform(exec, insn, 0), (uint32_t)LONGEST_SLEEP);
    exec->warp->poll = MAX(exec->warp->poll, POLL_READ);
}

/* Launches run one after another, so these two matter only to the checker. */
static void wait_for_primary(struct exec *exec, const struct insn *insn)
{
    (void)insn;
    if (exec->warp->run->overlap && overlap_watch_wait(exec->warp->run->overlap))
        cluster_run_hold(exec->warp);
}

static void launch_dependents(struct exec *exec, const struct insn *insn)
{
    (void)insn;
    if (exec->warp->run->overlap)
        overlap_watch_trigger(exec->warp->run->overlap, exec->warp->machine->cta);
}

static void report_unmodelled(struct exec *exec, const struct insn *insn)
{
    warp_fail(exec, insn, exec->lanes, FINDING_NOT_MODELLED, "`%s` is not modelled on %s",
              insn->spelling->text, exec->warp->run->grid->device->arch);
}

const struct form unmodelled_form = {"", "", .execute = report_unmodelled};

const struct form control_forms[] = {
    {"bra.[uni]", "l", branch, .flags = FORM_BRANCH},
    {"brx.idx.[uni]", "sl", branch_indexed, .flags = FORM_BRANCH},
    {"call.[uni]", "c", call, .flags = FORM_CALL},
    {"ret.[uni]", "", return_from, .flags = FORM_LEAVES},
    {"exit", "", warp_exit, .flags = FORM_LEAVES},
    {"trap", "", trap, .flags = FORM_LEAVES},
    {"brkpt", "", trap, .flags = FORM_LEAVES},
    {"nanosleep.u32", "s", .execute = nanosleep_for},
    {"pmevent.[mask]", "s", .execute = do_nothing},
    {"griddepcontrol.wait", "", .execute = wait_for_primary},
    {"griddepcontrol.launch_dependents", "", .execute = launch_dependents},
    {0},
};
