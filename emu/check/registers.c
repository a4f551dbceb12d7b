/* What is known of each register: that a wgmma has it, that it is poison, or where in global memory it is
 * from. */
#include "check/checker.h"

static const struct register_shadow clean;

static struct register_file *file_of(const struct watched_warp *warp)
{
    return (struct register_file *)&warp->order->warp->registers;
}

static const struct register_shadow *peek_row(const struct watched_warp *warp, uint32_t row)
{
    return row < warp->registers.count && file_of(warp)->watched[row] & WATCH_OBSERVER
               ? &warp->registers.items[row]
               : &clean;
}

const struct register_shadow *peek_shadow(const struct watched_warp *warp, const struct row *row)
{
    return peek_row(warp, register_index(file_of(warp), row));
}

/* NULL when out of memory. */
static struct register_shadow *all_shadows(struct checker *checker, struct watched_warp *warp)
{
    size_t had = warp->registers.count, count = file_of(warp)->count;
    if (!have_memory(checker, VEC_RESERVE(&warp->registers, count)))
        return NULL;
    if (had < count)
        memset(warp->registers.items + had, 0, (count - had) * sizeof *warp->registers.items);
    warp->registers.count = count;
    return warp->registers.items;
}

static struct register_shadow *shadow_of_row(struct checker *checker, struct watched_warp *warp, uint32_t row)
{
    struct register_shadow *shadows = row == NO_ROW ? NULL : all_shadows(checker, warp);
    return shadows ? &shadows[row] : NULL;
}

struct register_shadow *shadow_of(struct checker *checker, struct watched_warp *warp, const struct row *row)
{
    return shadow_of_row(checker, warp, register_index(file_of(warp), row));
}

void shadow_changed(struct watched_warp *warp, const struct register_shadow *shadow)
{
    uint8_t *watched = &file_of(warp)->watched[shadow - warp->registers.items];
    bool matters = shadow->poisoned || shadow->loaded || shadow->wgmma > warp->wgmmas_done;
    *watched = (uint8_t)((*watched & ~WATCH_OBSERVER) | (matters ? WATCH_OBSERVER : 0));
}

/* Triton reads fp8 sums straight behind their wgmmas, before any commit or wait, and ptxas puts in the wait.
 */
static bool is_left_to_ptxas(const struct watched_warp *self, const struct register_shadow *shadow)
{
    return shadow->is_accumulator && shadow->wgmma > self->wgmmas_at_wait &&
           shadow->wgmma > order_group_time(self->order, 0, GROUP_WGMMA, 0);
}

/* The hardware reads an A fragment, and writes an accumulator, until a wait covers the wgmma. */
static void check_not_in_flight(struct checker *checker, const struct register_shadow *shadow,
                                const struct place *place, bool writes)
{
    const struct watched_warp *self = checker->self;
    if (shadow->wgmma <= self->wgmmas_done || shadow->is_accumulator == writes ||
        !draft(checker,
               is_left_to_ptxas(self, shadow) ? FINDING_IMPLIED_WGMMA_FENCE : FINDING_REGISTERS_IN_FLIGHT,
               place,
               writes ? "this overwrites a register of A while a wgmma may still be reading it"
                      : "this reads an accumulator while a wgmma may still be writing it"))
        return;
    note(checker, shadow->wgmma_place, "the wgmma is here");
    if (self->wgmma_wait)
        note(checker, self->wgmma_wait, "the latest wait, here, leaves %u group%s pending", self->wgmma_depth,
             plural(self->wgmma_depth));
    if (order_group_time(self->order, 0, GROUP_WGMMA, 0) < shadow->wgmma)
        help(checker, "first execute wgmma.commit_group and wgmma.wait_group 0");
    else
        help(checker, "first execute wgmma.wait_group %u",
             order_groups_since(self->order, 0, GROUP_WGMMA, shadow->wgmma));
    publish(checker);
}

void registers_issue(struct checker *checker)
{
    struct row_list values = op_values(checker->op), results = op_results(checker->op);
    for (unsigned i = 0; i < values.count; i++)
        check_not_in_flight(checker, peek_shadow(checker->self, values.rows[i]), checker->op->place, false);
    for (unsigned i = 0; i < results.count; i++)
        check_not_in_flight(checker, peek_shadow(checker->self, results.rows[i]), checker->op->place, true);
}

static uint64_t *addresses_of(struct checker *checker, struct register_shadow *shadow)
{
    if (!shadow->addresses)
        shadow->addresses = arena_alloc(&checker->arena, WARP_LANES, sizeof *shadow->addresses);
    return have_memory(checker, shadow->addresses) ? shadow->addresses : NULL;
}

/* Gives some lanes of a register the state of `source`. */
static void assign(struct checker *checker, uint32_t row, uint32_t lanes,
                   const struct register_shadow *source)
{
    if (source == peek_row(checker->self, row))
        return;
    const struct register_shadow from = *source; /* a call adds registers, so the shadows may move */
    struct register_shadow *to = shadow_of_row(checker, checker->self, row);
    if (!to)
        return;
    to->poisoned = (to->poisoned & ~lanes) | (from.poisoned & lanes);
    to->taint = from.poisoned & lanes ? from.taint : to->taint;
    to->wgmma = from.is_accumulator ? from.wgmma : 0;
    to->is_accumulator = from.is_accumulator;
    to->wgmma_place = from.wgmma_place;
    to->loaded &= ~lanes;
    if (from.loaded & lanes && addresses_of(checker, to)) {
        to->loaded = (to->loaded_bytes == from.loaded_bytes ? to->loaded : 0) | (from.loaded & lanes);
        to->loaded_bytes = from.loaded_bytes;
        FOR_EACH_LANE (lane, from.loaded & lanes)
            to->addresses[lane] = from.addresses[lane];
    }
    shadow_changed(checker->self, to);
}

void registers_complete(struct checker *checker)
{
    const struct op *op = checker->op;
    struct row_list results = op_results(op);
    bool may_be_staged =
        op->kind == OP_LOAD && op->access.space == SPACE_GLOBAL && checker->cluster->shape->has_mma;
    for (unsigned i = 0; i < results.count; i++) {
        uint32_t row = register_index(file_of(checker->self), results.rows[i]);
        if (!may_be_staged || row == NO_ROW) {
            assign(checker, row, op->lanes, &clean);
            continue;
        }
        uint64_t addresses[WARP_LANES];
        unsigned size = type_bytes(op->access.type);
        for (unsigned lane = 0; lane < WARP_LANES; lane++)
            addresses[lane] = op->access.address->lane[lane] + (uint64_t)i * size;
        assign(checker, row, op->lanes, &(struct register_shadow){.loaded = op->lanes, size, addresses});
    }
}

static uint32_t shuffled(const struct computation *computation, uint32_t lanes)
{
    uint32_t readers = 0;
    FOR_EACH_LANE (lane, computation->lanes)
        readers |= (lanes >> computation->from[lane] & 1) << lane;
    return readers;
}

/* A register counts as poison only where all its bits are, so that packing a good value with a bad one, which
 * is then cut off or masked, raises no alarm. */
static struct register_shadow combine(const struct checker *checker, const struct computation *computation)
{
    const struct register_uses *uses = computation->uses;
    struct register_shadow result = {0};
    uint32_t in_all = ALL_LANES, poisoned[2] = {0};
    for (unsigned i = 0; i < uses->sources; i++) {
        uint32_t row = computation_row(computation, i);
        const struct register_shadow *source = peek_row(checker->self, row);
        if (source->poisoned && !result.taint)
            result.taint = source->taint;
        if (i < ARRAY_SIZE(poisoned))
            poisoned[i] = source->poisoned;
        if (uses->dependence == DEPENDS_ON_PACKED && source->wgmma > result.wgmma)
            result = (struct register_shadow){result.poisoned, result.taint,        source->is_accumulator,
                                              source->wgmma,   source->wgmma_place, .loaded = 0};
        result.poisoned |= source->poisoned;
        in_all &= row == NO_ROW ? ALL_LANES : source->poisoned;
    }
    if (uses->dependence == DEPENDS_ON_PICKED)
        result.poisoned =
            (poisoned[0] & computation->picks_first) | (poisoned[1] & ~computation->picks_first);
    else if (uses->dependence == DEPENDS_ON_A_LANE)
        result.poisoned = shuffled(computation, poisoned[0] & computation->lanes);
    else if (uses->dependence == DEPENDS_ON_LANES)
        result.poisoned = computation->lanes & ~poisoned[0] ? 0 : ALL_LANES;
    else if (uses->dependence != DEPENDS_ON_ALL)
        result.poisoned &= uses->dependence == DEPENDS_ON_NONE ? 0 : in_all;
    return result;
}

/* Compilers copy accumulators that are in flight from one virtual register to another, and ptxas undoes that.
 * So a mov passes a wgmma's claim on. */
void registers_compute(struct checker *checker, const struct computation *computation)
{
    const struct register_uses *uses = computation->uses;
    for (unsigned i = 0; i < uses->sources + uses->results; i++) {
        const struct register_shadow *shadow = peek_row(checker->self, computation_row(computation, i));
        if (shadow != &clean && !is_move(uses))
            check_not_in_flight(checker, shadow, computation->place, i >= uses->sources);
        if (shadow != &clean)
            shadow_changed(checker->self, shadow);
    }
    struct register_shadow result = combine(checker, computation);
    if (uses->dependence == DEPENDS_ON_POISON)
        result = (struct register_shadow){ALL_LANES, UNWRITTEN_REGISTER, .loaded = 0};
    else if (result.poisoned & computation->lanes && !is_move(uses))
        result.taint = used_taint(checker, result.taint, computation->place);
    for (unsigned i = 0; i < uses->results; i++)
        assign(checker, computation_row(computation, uses->sources + i), computation->lanes,
               uses->dependence == DEPENDS_ON_ITS_OWN && i < uses->sources
                   ? peek_row(checker->self, computation_row(computation, i))
               : result.poisoned || result.wgmma ? &result
                                                 : &clean);
}

static void apply_claim(struct checker *checker, struct claim claim)
{
    struct watched_warp *self = checker->self;
    const struct register_file file = *file_of(self); /* a copy, which no store can change */
    struct register_shadow *shadows = all_shadows(checker, self);
    for (unsigned i = 0; shadows && i < claim.count; i++) {
        uint32_t index = register_index(&file, claim.rows[i]);
        if (index == NO_ROW)
            continue;
        struct register_shadow *shadow = &shadows[index];
        shadow->is_accumulator = claim.is_accumulator;
        shadow->wgmma = claim.wgmma;
        shadow->wgmma_place = claim.place;
        shadow->loaded = claim.is_accumulator ? 0 : shadow->loaded;
        shadow->poisoned = claim.starts_afresh ? 0 : shadow->poisoned;
        file.watched[index] |= WATCH_OBSERVER;
    }
}

void claim_registers(struct checker *checker)
{
    const struct wgmma_op *mma = &checker->op->wgmma;
    struct watched_warp *self = checker->self;
    const struct claim d = {(const struct row *const *)mma->d,
                            wgmma_d_registers(&mma->form),
                            true,
                            !mma->accumulate,
                            mma->is_serialised ? 0 : self->wgmmas,
                            checker->op->place};
    const bool can_wait = self->order->warp->kept.rows && mma->accumulate;
    self->put_off = can_wait ? d : (struct claim){0};
    if (!can_wait)
        apply_claim(checker, d);
    if (mma->form.a_in_registers)
        apply_claim(checker, (struct claim){mma->a, A_FRAGMENT_REGISTERS, .wgmma = d.wgmma, d.place});
}

void registers_settle(struct checker *checker)
{
    apply_claim(checker, checker->self->put_off);
}
