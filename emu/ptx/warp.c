#include "ptx/warp.h"

#include "ptx/insns/stack.h"

enum { MOST_COLLECTIVE_OPERANDS = 6 };

static bool reserve_rows(struct ptx_warp *warp, uint32_t count)
{
    if (count <= warp->row_count)
        return true;
    count = MAX(count, 2 * warp->row_count);
    struct row *rows = aligned_alloc(64, count * sizeof *rows);
    if (!rows)
        return false;
    if (warp->rows)
        memcpy(rows, warp->rows, warp->row_count * sizeof *rows);
    memset(rows + warp->row_count, POISON_BYTE, (count - warp->row_count) * sizeof *rows);
    free(warp->rows);
    warp->rows = rows;
    warp->row_count = count;
    return warp_show_registers(warp->machine, rows, count);
}

static bool reserve_local(struct ptx_warp *warp, uint32_t bytes)
{
    if (bytes <= warp->local_bytes)
        return true;
    bytes = (uint32_t)align_up(MAX(bytes, 2 * warp->local_bytes), 16);
    uint8_t *local = malloc((size_t)bytes * WARP_LANES);
    if (!local)
        return false;
    memset(local, POISON_BYTE, (size_t)bytes * WARP_LANES);
    for (size_t lane = 0; warp->local && lane < WARP_LANES; lane++)
        memcpy(local + lane * bytes, warp->local + lane * warp->local_bytes, warp->local_bytes);
    free(warp->local);
    warp->local = local;
    warp->local_bytes = bytes;
    return true;
}

bool warp_push_frame(struct ptx_warp *warp, struct strand *strand, const struct function *function,
                     const struct insn *call)
{
    struct frame *caller = strand->frame, *frame = malloc(sizeof *frame);
    if (!frame)
        return false;
    *frame = (struct frame){.caller = caller, .call = call, .function = function, .users = 1};
    if (caller) {
        frame->depth = caller->depth + 1;
        frame->first_row = caller->first_row + caller->function->register_count;
        frame->local_start = (uint32_t)align_up(caller->local_start + caller->function->frame_bytes,
                                                MAX(function->frame_alignment, 16U));
    }
    strand->frame = frame;
    strand->next = function->insns;
    warp->interrupted = true;
    return reserve_rows(warp, frame->first_row + MAX(function->register_count, 1U)) &&
           reserve_local(warp, frame->local_start + function->frame_bytes);
}

static void release_frame(struct frame *frame)
{
    while (frame && --frame->users == 0) {
        struct frame *caller = frame->caller;
        free(frame);
        frame = caller;
    }
}

void warp_pop_frame(struct strand *strand)
{
    struct frame *frame = strand->frame;
    strand->next = frame->call + 1;
    strand->frame = frame->caller;
    frame->caller->users++;
    release_frame(frame);
}

bool warp_start(struct ptx_warp *warp, struct cluster_run *run, struct warp *machine)
{
    warp->machine = machine;
    warp->run = run;
    warp->strands[0] = (struct strand){.lanes = machine->alive};
    warp->strand_count = 1;
    const struct function *function = run->grid->kernel->function;
    if (!warp_push_frame(warp, &warp->strands[0], function, NULL))
        return false;
    for (size_t i = 0; run->grid->shape.has_mma && i < function->unwritten_count; i++)
        machine_assign(machine, NULL, ALL_LANES, DEPENDS_ON_POISON, LOCAL_ROWS + function->unwritten[i],
                       NO_ROW);
    return true;
}

void warp_free(struct ptx_warp *warp)
{
    for (unsigned i = 0; i < warp->strand_count; i++)
        release_frame(warp->strands[i].frame);
    free(warp->rows);
    free(warp->local);
    alloca_free(warp);
}

static struct strand *split(struct ptx_warp *warp, struct strand *strand, uint32_t lanes)
{
    if (lanes == strand->lanes)
        return strand;
    struct strand *part = &warp->strands[warp->strand_count++];
    *part = *strand;
    part->lanes = lanes;
    part->frame->users++;
    strand->lanes &= ~lanes;
    warp->interrupted = true;
    return part;
}

struct strand *warp_send(struct ptx_warp *warp, uint32_t lanes, const struct insn *target)
{
    struct strand *strand = split(warp, warp->strand, lanes);
    strand->next = target;
    return strand;
}

static void remove_strand(struct ptx_warp *warp, struct strand *strand)
{
    release_frame(strand->frame);
    *strand = warp->strands[--warp->strand_count];
}

void warp_exit(struct exec *exec, const struct insn *insn)
{
    struct ptx_warp *warp = exec->warp;
    warp_issue(exec, insn, &(struct op){.kind = OP_EXIT});
    warp->strand->lanes &= ~exec->lanes;
    if (!warp->strand->lanes)
        remove_strand(warp, warp->strand);
    warp->interrupted = true;
}

void warp_issue(struct exec *exec, const struct insn *insn, struct op *op)
{
    struct ptx_warp *warp = exec->warp;
    if (warp->status != TCEMU_OK)
        return;
    op->place = insn->original ? &insn->original->place : &insn->place;
    if (!op->lanes)
        op->lanes = exec->lanes;
    warp->is_synchronised =
        op->lanes == warp->machine->alive && (op->kind == OP_WARP_SYNC || insn->form->flags & FORM_BARRIER);
    tcemu_status status = machine_execute(warp->machine, op);
    if (status != TCEMU_OK || warp->machine->blocked)
        warp_stop(warp, status);
}

static struct exec exec_for(struct ptx_warp *warp, const struct strand *strand)
{
    const struct frame *frame = strand->frame;
    return (struct exec){
        {warp->rows + frame->first_row, frame->function->constants}, strand->lanes, &warp->carry, warp};
}

static void show_registers(const struct exec *exec, const struct insn *insn)
{
    struct ptx_warp *warp = exec->warp;
    const struct register_uses *uses = &insn->uses;
    uint32_t first_row = LOCAL_ROWS + (uint32_t)(exec->banks[OPERAND_REGISTER] - warp->rows);
    const uint8_t *watched = warp->machine->registers.watched + first_row;
    unsigned any = 0;
    for (unsigned i = 0; i < uses->sources + uses->results; i++)
        any |= uses->rows[i] == NO_ROW ? 0 : watched[uses->rows[i]];
    if (!any)
        return;
    struct computation computation = {&insn->place, exec->lanes, first_row, .uses = uses};
    if (uses->dependence == DEPENDS_ON_PICKED)
        computation.picks_first = true_lanes(source(exec, insn, 3));
    if (uses->dependence == DEPENDS_ON_A_LANE)
        shuffle_sources(exec, insn, computation.from);
    machine_compute(warp->machine, &computation);
}

/* To observers, a shuffle, vote or election is a bar.warp.sync. */
static void show_meeting(struct exec *exec, const struct insn *insn)
{
    if (insn->form->flags & FORM_MEMBERS && insn->form->operands[1] && !exec->warp->is_synchronised)
        warp_issue(exec, insn, &(struct op){.kind = OP_WARP_SYNC});
}

static inline void execute(struct exec *exec, const struct insn *insn)
{
    if (exec->warp->machine->registers.watched) {
        show_registers(exec, insn);
        show_meeting(exec, insn);
    }
    insn->execute(exec, insn);
}

static bool same_stack(const struct frame *a, const struct frame *b)
{
    while (a != b && a && b && a->call == b->call) {
        a = a->caller;
        b = b->caller;
    }
    return a == b;
}

static void merge_strands(struct ptx_warp *warp)
{
    for (unsigned i = warp->strand_count; i-- > 1;) {
        struct strand *later = &warp->strands[i];
        for (struct strand *earlier = warp->strands; earlier < later; earlier++) {
            if (earlier->next == later->next && earlier->parked == later->parked &&
                (!later->parked || earlier->members == later->members) &&
                same_stack(earlier->frame, later->frame)) {
                earlier->lanes |= later->lanes;
                remove_strand(warp, later);
                break;
            }
        }
    }
}

/* A barrier is known by its number, which is its first source; a shuffle or a vote by its modifiers. */
static bool same_operation(struct ptx_warp *warp, const struct strand *a, const struct strand *b)
{
    const struct insn *x = a->next, *y = b->next;
    if (x->execute != y->execute || x->form->variant != y->form->variant || x->form->flags & FORM_ALIGNED)
        return false;
    if (!(x->form->flags & FORM_BARRIER))
        return memcmp(x->spelling->modifiers, y->spelling->modifiers, sizeof x->spelling->modifiers) == 0;
    if (x->operand_count == 0)
        return true;
    unsigned id = x->operands[0].is_written;
    struct exec in_a = exec_for(warp, a), in_b = exec_for(warp, b);
    return (uint32_t)source(&in_a, x, id)->lane[lowest_bit(a->lanes)] ==
           (uint32_t)source(&in_b, y, id)->lane[lowest_bit(b->lanes)];
}

/* Whether two parked strands wait for each other. */
static bool are_partners(struct ptx_warp *warp, const struct strand *a, const struct strand *b)
{
    return a->parked && b->parked && a->members == b->members && (a == b || same_operation(warp, a, b));
}

/* Lanes in different places meet at a shuffle, vote or barrier. It runs once, on rows gathered from them all.
 */
static void execute_across_strands(struct ptx_warp *warp, struct strand *const *partners, unsigned count,
                                   uint32_t lanes)
{
    const struct insn *first = partners[0]->next;
    struct row rows[MOST_COLLECTIVE_OPERANDS] = {0};
    struct operand operands[MOST_COLLECTIVE_OPERANDS];
    struct insn joint = *first;
    joint.operands = operands;
    joint.original = first;
    for (unsigned k = 0; k < first->operand_count; k++) {
        operands[k] = (struct operand){is_given(first, k) ? OPERAND_REGISTER : OPERAND_ABSENT, k,
                                       .bits = first->operands[k].bits};
        for (unsigned i = 0; i < count; i++) {
            struct exec exec = exec_for(warp, partners[i]);
            FOR_EACH_LANE (lane, is_given(partners[i]->next, k) ? exec.lanes : 0)
                rows[k].lane[lane] = source(&exec, partners[i]->next, k)->lane[lane];
        }
    }
    struct exec together = {{rows, NULL}, lanes, &warp->carry, warp};
    if (first->form->flags & FORM_BARRIER && first->operand_count && first->operands[0].is_written) {
        warp_fail(
            &together, first, lanes, FINDING_NOT_MODELLED,
            "a barrier with a reduction, reached by lanes of one warp at different instructions, is not modelled");
        return;
    }
    if (warp->machine->registers.watched) {
        for (unsigned i = 0; i < count; i++) {
            struct exec exec = exec_for(warp, partners[i]);
            show_registers(&exec, partners[i]->next);
        }
        show_meeting(&together, &joint);
    }
    joint.execute(&together, &joint);
    for (unsigned i = 0; i < count; i++) {
        struct exec exec = exec_for(warp, partners[i]);
        for (unsigned k = 0; k < first->operand_count; k++)
            if (partners[i]->next->operands[k].is_written)
                write_result(&exec, partners[i]->next, k, &rows[k]);
    }
}

/* Executes one instruction at which all the members have now parked, if there is one. */
static bool complete_a_meeting(struct ptx_warp *warp)
{
    for (struct strand *strand = warp->strands; strand < warp->strands + warp->strand_count; strand++) {
        struct strand *partners[WARP_LANES];
        unsigned count = 0;
        uint32_t present = 0;
        for (struct strand *other = warp->strands; other < warp->strands + warp->strand_count; other++) {
            if (are_partners(warp, strand, other)) {
                partners[count++] = other;
                present |= other->lanes;
            }
        }
        if (!count || strand->members & warp->machine->alive & ~present)
            continue;
        warp->strand = strand;
        struct exec exec = exec_for(warp, strand);
        if (count == 1)
            execute(&exec, strand->next);
        else
            execute_across_strands(warp, partners, count, present);
        while (count-- > 0) {
            partners[count]->parked = false;
            partners[count]->next++;
        }
        return true;
    }
    return false;
}

static uint32_t members_of(const struct exec *exec, const struct insn *insn, unsigned lane)
{
    if (!(insn->form->flags & FORM_MEMBERS))
        return ALL_LANES;
    return (uint32_t)source(exec, insn, insn->operand_count - 1)->lane[lane];
}

/* Parks the executing lanes at `insn` if it needs lanes that are elsewhere. */
static bool must_wait(struct exec *exec, const struct insn *insn)
{
    struct ptx_warp *warp = exec->warp;
    uint32_t elsewhere = warp->machine->alive & ~exec->lanes, needed = 0;
    FOR_EACH_LANE (lane, elsewhere ? exec->lanes : 0)
        needed |= members_of(exec, insn, lane);
    if (!(needed & elsewhere))
        return false;
    for (uint32_t left = exec->lanes; left;) {
        uint32_t members = members_of(exec, insn, lowest_bit(left)), alike = 0;
        FOR_EACH_LANE (lane, left)
            alike |= (uint32_t)(members_of(exec, insn, lane) == members) << lane;
        struct strand *strand = warp_send(warp, alike, insn);
        strand->parked = true;
        strand->members = members;
        left &= ~alike;
    }
    warp->interrupted = true;
    return true;
}

/* Lanes in a call go first, then those whose instruction has the lowest rank. */
static bool runs_before(const struct strand *a, const struct strand *b)
{
    return a->frame->depth != b->frame->depth ? a->frame->depth > b->frame->depth
                                              : a->next->rank < b->next->rank;
}

/* Also finds the rank at which the chosen strand might meet or overtake another. */
static struct strand *pick_strand(struct ptx_warp *warp, uint32_t resting, uint32_t *rank_limit)
{
    struct strand *best = NULL, *end = warp->strands + warp->strand_count;
    for (struct strand *strand = warp->strands; strand < end; strand++)
        if (!strand->parked && strand->lanes & ~resting && (!best || runs_before(strand, best)))
            best = strand;
    *rank_limit = UINT32_MAX;
    for (struct strand *strand = warp->strands; best && strand < end; strand++)
        if (strand != best && !strand->parked && strand->frame->depth == best->frame->depth &&
            strand->lanes & ~resting)
            *rank_limit = MIN(*rank_limit, strand->next->rank);
    return best;
}

static unsigned run_strand(struct ptx_warp *warp, struct strand *strand, unsigned budget, uint32_t rank_limit)
{
    struct exec exec = exec_for(warp, strand);
    struct scribe *scribe = warp->run->scribe;
    unsigned steps = 0;
    warp->strand = strand;
    warp->interrupted = false;
    do {
        const struct insn *insn = strand->next++;
        steps++;
        if (insn->settles & warp->accumulator) {
            warp->accumulator = 0;
            warp_settle_accumulator(warp->machine);
        }
        exec.lanes = strand->lanes;
        if (insn->guard)
            exec.lanes &= true_lanes(row_of(&exec, insn->guard)) ^ (insn->guard_negated ? ALL_LANES : 0);
        if (scribe)
            scribe_step(scribe, warp->machine, &insn->timed, exec.lanes, strand->lanes);
        if (exec.lanes &&
            !(insn->form->flags & (FORM_ALIGNED | FORM_BARRIER | FORM_MEMBERS) && must_wait(&exec, insn)))
            execute(&exec, insn);
    } while (!warp->interrupted && steps < budget && strand->next->rank < rank_limit);
    return steps;
}

tcemu_status warp_run(struct ptx_warp *warp, unsigned budget, enum fairness fairness)
{
    uint32_t resting = 0;
    unsigned left = budget;
    enum poll weakest = POLL_IN_VAIN;
    warp->changes_before_slice = warp->run->cluster->changes;
    while (warp->status == TCEMU_OK && !warp->machine->blocked) {
        merge_strands(warp);
        if (complete_a_meeting(warp))
            continue;
        uint32_t rank_limit;
        struct strand *strand = pick_strand(warp, resting, &rank_limit);
        if (!strand)
            break;
        uint32_t lanes = strand->lanes;
        warp->yielded = POLL_NONE;
        unsigned steps = run_strand(warp, strand, left, rank_limit);
        warp->run->steps += steps;
        left = warp->ends_slice ? 0 : left - steps;
        warp->ends_slice = false;
        if (warp->yielded != POLL_NONE || left == 0) {
            weakest = MIN(weakest, warp->yielded);
            resting |=
                fairness >= (warp->yielded != POLL_NONE ? FAIR_TO_POLLING : FAIR_ALWAYS) ? lanes : ALL_LANES;
            left = budget;
        }
    }
    warp->yielded = resting ? weakest : POLL_NONE;
    return warp->status;
}

uint64_t warp_fingerprint(const struct ptx_warp *warp, uint64_t hash)
{
    for (const struct strand *strand = warp->strands; strand < warp->strands + warp->strand_count; strand++) {
        uint64_t position[] = {strand->lanes, (uintptr_t)strand->next, strand->parked,
                               warp->machine->blocked};
        hash = hash_words(hash, position, sizeof position);
        for (const struct frame *frame = strand->frame; frame; frame = frame->caller)
            hash = hash_word(hash, (uintptr_t)frame->call);
    }
    hash = hash_words(hash, warp->rows, warp->row_count * sizeof *warp->rows);
    return hash_words(alloca_fingerprint(warp, hash), warp->local, (size_t)warp->local_bytes * WARP_LANES);
}

/* Looks a little way on in the text, to the first instruction of a pipeline that is no wait. */
static bool copies_next(const struct strand *strand)
{
    enum { LOOKAHEAD = 200 };
    const struct function *function = strand->frame->function;
    const struct insn *end = function->insns + function->insn_count;
    for (const struct insn *insn = strand->next; insn < end && insn < strand->next + LOOKAHEAD; insn++)
        if (insn->form->flags & FORM_TENSOR_CORE && !strstr(insn->spelling->text, "_wait"))
            return has(insn, MOD_EXPECT_TX) || strncmp(insn->spelling->text, "cp.async", 8) == 0;
    return false;
}

tcemu_status warp_report_stragglers(struct ptx_warp *warp)
{
    for (const struct strand *strand = warp->strands; strand < warp->strands + warp->strand_count; strand++) {
        if (!strand->parked || !(strand->next->form->flags & FORM_ALIGNED) ||
            count_bits(strand->lanes) >= WARP_LANES / 2)
            continue;
        warp_report(warp->machine, strand->lanes, FINDING_WRONG_THREADS, &strand->next->place,
                    "`%s` needs all 32 lanes of a warp, but the others have gone on without it",
                    strand->next->spelling->text);
        report_help(warp_findings(warp), "test the warp's index around it, not the thread's");
        return TCEMU_FAULT;
    }
    return TCEMU_OK;
}

void warp_describe_wait(struct ptx_warp *warp)
{
    struct warp *machine = warp->machine;
    bool waits_on_mbarrier =
        machine->waits_on.kind == OP_MBARRIER_WAIT && machine->waits_since == warp->run->cluster->changes;
    for (unsigned i = 0; i < warp->strand_count; i++)
        if (waits_on_mbarrier && warp->strands[i].lanes & machine->waits_on.lanes)
            machine->waits_to_copy = copies_next(&warp->strands[i]);
    if (machine->blocked || waits_on_mbarrier || !warp->strand_count)
        return;
    uint32_t rank_limit;
    const struct strand *strand = pick_strand(warp, 0, &rank_limit);
    if (strand)
        machine->waits_on = (struct op){OP_LOAD, &strand->next->place, .lanes = strand->lanes};
    else
        machine->waits_on =
            (struct op){OP_WARP_SYNC, &warp->strands[0].next->place, .lanes = warp->strands[0].lanes};
}
