/* mbarriers, as they order threads. A wait names a phase only by its parity, so three things must hold
 * whatever the schedule: what counts towards a phase comes after the phase before it has completed; a wait
 * comes after the phase before the one that it is for; and it passes before the phase after that one
 * completes. */
#include "check/checker.h"
#include "desc/mbarrier_word.h"

struct watched_barrier *find_barrier(const struct checker *checker, uint32_t address)
{
    return map_get(&checker->barrier_at, &address, sizeof address);
}

struct waiter *find_waiter(const struct watched_barrier *barrier, unsigned warp)
{
    VEC_FOR_EACH (waiter, &barrier->waiters)
        if (waiter->warp == warp)
            return waiter;
    return NULL;
}

static void free_phases(struct watched_barrier *barrier)
{
    struct phase *phases[] = {&barrier->open, &barrier->last, &barrier->before_last};
    for (size_t i = 0; i < ARRAY_SIZE(phases); i++) {
        clock_free(&phases[i]->clock);
        VEC_FREE(&phases[i]->contributions);
    }
    VEC_FREE(&barrier->waiters);
    findings_free(&barrier->overrun);
}

void mbarriers_free(struct checker *checker)
{
    VEC_FOR_EACH (barrier, &checker->barriers)
        free_phases(*barrier);
    VEC_FREE(&checker->barriers);
    map_free(&checker->barrier_at);
}

static void initialise(struct checker *checker)
{
    uint32_t address = checker->op->mbarrier.address;
    struct watched_barrier *barrier = find_barrier(checker, address);
    if (!barrier) {
        barrier = arena_alloc(&checker->arena, 1, sizeof *barrier);
        if (!have_memory(checker, barrier && VEC_PUSH(&checker->barriers, barrier)))
            return;
        *barrier = (struct watched_barrier){address, .actor = order_new_actor(&checker->order),
                                            .index = (uint16_t)(checker->barriers.count - 1)};
        have_memory(checker, map_put(&checker->barrier_at, &barrier->address, sizeof address, barrier));
    }
    struct viewer viewer = current_viewer(checker);
    if (barrier->count && barrier->latest.time &&
        !knows(checker, &viewer, &barrier->latest, CHANNEL_ISSUED) &&
        draft(checker, FINDING_MBARRIER_OVERWRITTEN, checker->op->place,
              "this initialises the mbarrier at %s again, while it may be in use", WHERE(checker, address))) {
        note(checker, barrier->latest.place, "nothing orders that after %s signals it here",
             WHO(checker, &barrier->latest));
        help(checker, "put a barrier and mbarrier.inval before it");
        publish(checker);
    }
    free_phases(barrier);
    *barrier = (struct watched_barrier){address,
                                        checker->op->mbarrier.count,
                                        barrier->actor,
                                        barrier->index,
                                        .base = barrier->base + barrier->phases,
                                        .init = current_record(checker, CHANNEL_ISSUED, true)};
    barrier->init.lanes &= -barrier->init.lanes;
    chunk_at(checker, address)->has_barrier = true;
}

void mbarrier_overwritten(struct checker *checker, uint32_t chunk, uint16_t bytes)
{
    for (unsigned offset = 0; offset < CHUNK_BYTES; offset += MBARRIER_BYTES) {
        struct watched_barrier *barrier = find_barrier(checker, chunk + offset);
        if (barrier && barrier->count && bytes & byte_mask(offset, MBARRIER_BYTES) && !barrier->overwritten)
            barrier->overwritten = checker->op->place;
    }
}

/* For each use, before the machine looks at the word. */
void mbarrier_touched(struct checker *checker, uint32_t address)
{
    const struct watched_barrier *barrier = find_barrier(checker, address);
    if (!barrier || !barrier->count || checker->op->kind == OP_MBARRIER_INIT ||
        checker->op->kind == OP_MBARRIER_INVAL)
        return;
    struct viewer viewer = current_viewer(checker);
    if (barrier->overwritten &&
        draft(checker, FINDING_MBARRIER_OVERWRITTEN, barrier->overwritten,
              "this overwrites the mbarrier at %s, which is still in use", WHERE(checker, address))) {
        note(checker, barrier->init.place, "it was initialised here");
        note(checker, checker->op->place, "and is used here afterwards");
        help(checker, "give the mbarrier bytes of its own, apart from every buffer");
        publish(checker);
    }
    if (!knows(checker, &viewer, &barrier->init, CHANNEL_ISSUED) &&
        draft(checker, FINDING_MBARRIER_UNINITIALISED, checker->op->place,
              "the mbarrier at %s may be used before it is initialised", WHERE(checker, address))) {
        bool is_remote = machine_warp(checker, barrier->init.warp)->cta != own_cta(checker);
        note(checker, barrier->init.place,
             "%s initialises it here, and nothing orders that before %s uses it",
             WHO(checker, &barrier->init),
             barrier->init.warp == checker->self->index
                 ? "another of its lanes"
                 : name_lanes(checker, checker->self->index, viewer.lanes).text);
        help(checker, "put %s between the two",
             is_remote ? "barrier.cluster.arrive and wait" : "__syncthreads()");
        publish(checker);
    }
}

/* Whether the lanes know that `count` phases have completed: from a wait, anybody's, or because they know of
 * all the arrivals. `count` is at most one less than the number that really have. */
static bool knows_of_phases(const struct checker *checker, const struct watched_barrier *barrier,
                            uint32_t count)
{
    struct viewer viewer = current_viewer(checker);
    if (count == 0 || clock_get(viewer.clock, barrier->actor).all >= barrier->base + count)
        return true;
    const struct phase *phase = count == barrier->phases ? &barrier->last : &barrier->before_last;
    if (phase->is_asynchronous)
        return false;
    VEC_FOR_EACH (entry, &phase->contributions)
        if (!viewer_knows_of_any(&viewer, &checker->order.warps[entry->warp], CHANNEL_ISSUED, entry->time))
            return false;
    return true;
}

static void wait_for_phase(struct checker *checker, struct watched_barrier *barrier)
{
    const struct op *op = checker->op;
    struct watched_warp *self = checker->self;
    uint32_t target = barrier->phases + !op->mbarrier.passed;
    if (findings_count(&barrier->overrun))
        publish_held(checker, &barrier->overrun);
    if (target >= 2 && !knows_of_phases(checker, barrier, target - 1))
        report_unsure_wait(checker, barrier, target);
    if (!op->mbarrier.passed)
        return;

    struct waiter *waiter = find_waiter(barrier, self->index);
    uint32_t seen_by = waiter && waiter->phases == target ? waiter->lanes : 0;
    bool is_repeat = seen_by & op->lanes;
    const struct waiter now = {op->place, self->order->now,        target, seen_by | op->lanes, self->index,
                               is_repeat, is_repeat || target == 0};
    if (is_repeat && same_instruction(waiter->place, op->place) && self->released.time > waiter->time &&
        !findings_count(&checker->drift) && draft_stale_wait(checker, barrier, &now)) {
        hold_back(checker, &checker->drift);
        checker->drifted = barrier;
        checker->drifter = self->index;
    }
    if (waiter)
        *waiter = now;
    else
        have_memory(checker, VEC_PUSH(&barrier->waiters, now));
    self->awaited = barrier;
    order_acquire(&checker->order, self->order, op->lanes, &barrier->last.clock);
    order_learn(&checker->order, self->order, op->lanes, barrier->actor, barrier->base + target);
}

/* An arrival that waits for what the lanes have issued stands for the end of that. */
static void release_channel(struct checker *checker, struct phase *phase, enum channel channel)
{
    struct warp_order *self = checker->self->order;
    phase->is_asynchronous = true;
    have_memory(checker, clock_learn(&phase->clock, order_actor(&checker->order, self, channel),
                                     progress_of_lanes(self->now, whole_if_alive(self, checker->op->lanes))));
}

void mbarrier_operation(struct checker *checker)
{
    const struct op *op = checker->op;
    struct watched_barrier *barrier = find_barrier(checker, op->mbarrier.address);
    if (op->kind == OP_MBARRIER_INIT)
        initialise(checker);
    else if (barrier && op->kind == OP_MBARRIER_INVAL)
        barrier->count = 0;
    else if (barrier && op->kind == OP_MBARRIER_WAIT)
        wait_for_phase(checker, barrier);
    else if (barrier)
        release_channel(checker, &barrier->open, CHANNEL_COPIED);
}

/* An arrival whose lanes name different mbarriers comes as one operation for each. They land together. */
static uint32_t instruction_time(struct checker *checker)
{
    struct watched_warp *self = checker->self;
    const struct op *op = checker->op;
    if (op->kind != OP_MBARRIER_ARRIVE)
        return self->order->now;
    bool continues = same_instruction(self->arriving.place, op->place) &&
                     (self->released.time == self->order->now ||
                      (self->released.time + 1 == self->order->now && !(self->arriving.lanes & op->lanes)));
    if (!continues)
        self->arriving = current_record(checker, CHANNEL_ISSUED, true);
    self->arriving.lanes |= op->lanes;
    return self->arriving.time;
}

static void contribute(struct checker *checker, struct phase *phase, const struct mbarrier_event *event)
{
    struct contribution *entry = NULL;
    VEC_FOR_EACH (known, &phase->contributions)
        if (same_instruction(known->place, checker->op->place) && known->warp == checker->self->index)
            entry = known;
    if (!entry &&
        !have_memory(checker, VEC_PUSH(&phase->contributions,
                                       (struct contribution){checker->op->place, checker->self->index,
                                                             .kind = (uint8_t)checker->op->kind})))
        return;
    entry = entry ? entry : VEC_LAST(&phase->contributions);
    entry->arrivals += event->arrivals;
    entry->time = instruction_time(checker);
    *(event->bytes > 0 ? &entry->expected : &entry->delivered) += (uint32_t)llabs(event->bytes);
}

/* A phase's clock includes those before it, as a release sequence does. */
static void complete_phase(struct checker *checker, struct watched_barrier *barrier)
{
    VEC_FOR_EACH (waiter, &barrier->waiters) {
        struct progress known =
            clock_get(&barrier->open.clock, checker->order.warps[waiter->warp].actors[CHANNEL_ISSUED]);
        if (waiter->phases == barrier->phases && !progress_covers(known, waiter->time, 0))
            report_lapped(checker, barrier, waiter);
    }
    struct phase spare = barrier->before_last;
    barrier->before_last = barrier->last;
    barrier->last = barrier->open;
    barrier->open = spare;
    barrier->open.contributions.count = 0;
    barrier->open.is_asynchronous = false;
    have_memory(checker, clock_join(&barrier->open.clock, &barrier->last.clock));
    barrier->phases++;
}

void mbarrier_signalled(struct checker *checker, const struct mbarrier_event *event)
{
    const struct op *op = checker->op;
    struct watched_warp *self = checker->self;
    struct watched_barrier *barrier = find_barrier(checker, event->address);
    if (!barrier)
        return;
    bool by_same_instruction =
        barrier->latest.warp == self->index && barrier->latest.time == self->order->now;
    bool opens_phase = barrier->open.contributions.count == 0;
    contribute(checker, &barrier->open, event);
    if (!by_same_instruction || opens_phase) {
        if (by_same_instruction || !knows_of_phases(checker, barrier, barrier->phases))
            report_overrun(checker, barrier, event, by_same_instruction);
        order_release(&checker->order, self->order, op->lanes, &barrier->open.clock);
        barrier->latest = current_record(checker, CHANNEL_ISSUED, true);
    }
    if (op->kind == OP_MBARRIER_ARRIVE && op->scope == SCOPE_CTA &&
        shared_rank(event->address) != own_cta(checker)->rank &&
        draft(checker, FINDING_IMPLIED_SCOPE, op->place,
              "this arrives at another block's mbarrier with the scope of one block"))
        publish(checker);
    if (event->arrivals)
        self->released = barrier->latest;
    if (op->kind == OP_TCGEN05_COMMIT) {
        release_channel(checker, &barrier->open, CHANNEL_MMA);
        self->committed = self->order->now;
    }
    if (event->bytes < 0 && op->kind != OP_MBARRIER_COMPLETE_TX) {
        barrier->open.is_asynchronous = true;
        shared_signalled(checker, barrier);
        maps_signalled(checker, barrier);
    }
    if (event->completes)
        complete_phase(checker, barrier);
}
