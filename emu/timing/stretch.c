#include "timing/stretch.h"

#include <math.h>

enum {
    PIECE_CYCLES = 48,
    FURTHEST_HOIST = 1024, /* cycles; registers would run out */
};

/* What one cycle of the schedule holds. */
struct slot {
    uint8_t taken_pipes;
    char work;
    bool awaits_own_loads, awaits_earlier_loads;
};

/* What is in a register. */
struct value {
    unsigned ready;
    enum pipe pipe;             /* that made it */
    bool is_written, is_loaded; /* in this stretch; by a load from global memory */
};

struct scheduler {
    const struct profile *profile;
    VEC(struct slot) slots;
    VEC(struct value) values;
    unsigned floor;       /* nothing moves above a branch */
    unsigned end;         /* after the last issue, and the last shared load's result */
    unsigned next_access; /* shared accesses and all stores keep their order */
    bool failed;
};

struct price {
    enum pipe pipe;
    const struct speed *speed;
};

static struct price price_of(const struct profile *profile, enum ingredient work)
{
    switch (work) {
    case WORK_MULTIPLY:
        return (struct price){PIPE_MULTIPLY, &profile->multiply};
    case WORK_LOGIC:
    case WORK_GUARD:
        return (struct price){PIPE_LOGIC, &profile->logic};
    case WORK_UNIFORM:
        return (struct price){PIPE_UNIFORM, &profile->uniform};
    case WORK_SPECIAL:
        return (struct price){PIPE_SPECIAL, &profile->special};
    case WORK_DOUBLE:
        return (struct price){PIPE_DOUBLE, &profile->f64};
    case WORK_SHUFFLE:
    case WORK_CONSTANT:
        return (struct price){PIPE_MEMORY, &profile->shuffle};
    case WORK_SHARED_LOAD:
    case WORK_SHARED_STORE:
    case WORK_CACHED_LOAD:
    case WORK_GLOBAL_LOAD:
    case WORK_GLOBAL_STORE:
    case WORK_COPY:
        return (struct price){PIPE_MEMORY, &profile->access};
    default:
        return (struct price){PIPE_ISSUE, &profile->fma};
    }
}

/* The cycles for which nothing else of the warp issues; 0 for most. */
static double hold_of(const struct profile *profile, enum ingredient work)
{
    switch (work) {
    case WORK_BRANCH:
        return profile->branch.not_taken;
    case WORK_JUMP:
        return profile->branch.taken;
    case WORK_JOINING:
        return profile->branch.joining;
    case WORK_DIVERGENCE:
        return profile->branch.divergent;
    case WORK_MBARRIER_INIT:
        return profile->mbarrier.init;
    default:
        return 0;
    }
}

static unsigned whole(double cycles)
{
    return (unsigned)fmax(round(cycles), 1);
}

/* Makes a vector that long, with zeros. */
#define EXTEND(self, vec, total)                                                                     \
    do {                                                                                             \
        if ((total) > (vec)->count && !((self)->failed |= !VEC_RESERVE(vec, total))) {               \
            memset((vec)->items + (vec)->count, 0, ((total) - (vec)->count) * sizeof *(vec)->items); \
            (vec)->count = (total);                                                                  \
        }                                                                                            \
    } while (0)

static bool has_room(const struct slot *slot, enum pipe pipe, unsigned interval)
{
    bool is_free = !(slot->taken_pipes & 1 << PIPE_ISSUE);
    for (unsigned i = 0; is_free && i < interval; i++)
        is_free = !(slot[i].taken_pipes & 1 << pipe);
    return is_free;
}

/* Takes the first free cycle from `ready` on, and returns it. */
static unsigned place(struct scheduler *self, enum ingredient work, unsigned ready)
{
    const struct price price = price_of(self->profile, work);
    const unsigned interval = whole(price.speed->interval);
    const bool is_ordered = work == WORK_SHARED_LOAD || work == WORK_SHARED_STORE ||
                            work == WORK_GLOBAL_STORE || work == WORK_COPY;
    unsigned cycle = MAX(MAX(ready, self->floor), self->end - MIN(self->end, (unsigned)FURTHEST_HOIST));
    cycle = MAX(cycle, hold_of(self->profile, work) > 0 ? self->end : is_ordered ? self->next_access : 0);
    EXTEND(self, &self->slots, MAX(cycle, self->slots.count) + (size_t)interval);
    if (self->failed || !self->slots.items)
        return 0;
    while (!has_room(&self->slots.items[cycle], price.pipe, interval))
        cycle++;
    self->slots.items[cycle].work = (char)work;
    self->slots.items[cycle].taken_pipes |= 1 << PIPE_ISSUE;
    for (unsigned i = 0; i < interval; i++)
        self->slots.items[cycle + i].taken_pipes |= 1 << price.pipe;
    if (is_ordered && work != WORK_SHARED_LOAD)
        self->next_access = cycle;
    if (hold_of(self->profile, work) > 0)
        self->floor = cycle + whole(hold_of(self->profile, work));
    self->end = MAX(self->end, MAX(cycle + 1, self->floor));
    return cycle;
}

static unsigned latency_of(const struct profile *profile, enum ingredient work)
{
    return whole(work == WORK_GLOBAL_LOAD ? profile->l2.latency
                 : work == WORK_GUARD     ? profile->pipes.guard_latency
                                          : price_of(profile, work).speed->latency);
}

/* The pipes from PIPE_SPECIAL on have queues, whose latencies include the way there and back. */
static unsigned crossing(const struct profile *profile, enum pipe from, enum ingredient work)
{
    const enum pipe to = price_of(profile, work).pipe;
    if (from == PIPE_UNIFORM && to != from)
        return (unsigned)(work == WORK_OPERATION ? profile->pipes.uniform_to_operation
                                                 : profile->pipes.from_uniform);
    return from != to && MAX(from, to) < PIPE_SPECIAL ? (unsigned)profile->pipes.crossing : 0;
}

static void schedule_pace(struct scheduler *self, const struct pace *pace)
{
    static const struct register_uses none = {0};
    const struct register_uses *uses = pace->instruction->uses ? pace->instruction->uses : &none;
    struct value value = {.is_written = true};
    bool reads_earlier = false;
    for (unsigned i = 0; i < uses->sources + uses->results; i++) {
        if (uses->rows[i] != NO_ROW)
            EXTEND(self, &self->values, uses->rows[i] + (size_t)1);
        if (self->failed || uses->rows[i] == NO_ROW || i >= uses->sources)
            continue;
        const struct value *source = &self->values.items[uses->rows[i]];
        value.pipe = source->ready > value.ready ? source->pipe : value.pipe;
        value.ready = MAX(value.ready, source->ready);
        value.is_loaded |= source->is_loaded;
        reads_earlier |= !source->is_written;
    }
    for (const char *work = pace->recipe; *work; work++) {
        const enum pipe pipe = price_of(self->profile, (enum ingredient) * work).pipe;
        const unsigned cycle = place(
            self, (enum ingredient) * work,
            value.ready + (value.ready ? crossing(self->profile, value.pipe, (enum ingredient) * work) : 0));
        value.pipe = pipe;
        if (self->failed || !self->slots.items)
            return;
        struct slot *slot = &self->slots.items[cycle];
        slot->awaits_own_loads = value.is_loaded;
        slot->awaits_earlier_loads =
            pace->instruction->reads_global_load && reads_earlier && !value.is_loaded;
        value.ready = cycle + latency_of(self->profile, (enum ingredient) * work);
        if (*work == WORK_CONSTANT && !self->floor) /* it can be asked for before the stretch begins */
            value = (struct value){cycle + 1, PIPE_ISSUE, .is_written = true};
        value.is_loaded = *work == WORK_GLOBAL_LOAD;
        if (*work == WORK_SHARED_LOAD)
            self->end = MAX(self->end, value.ready);
    }
    for (unsigned i = 0; !self->failed && i < uses->results; i++)
        self->values.items[uses->rows[uses->sources + i]] = value;
}

static void add_work(struct piece *piece, const struct profile *profile, enum ingredient work)
{
    const struct price price = price_of(profile, work);
    piece->busy[PIPE_ISSUE]++;
    if (price.pipe != PIPE_ISSUE)
        piece->busy[price.pipe] += (float)whole(price.speed->interval);
    piece->issue_beside_mma += (float)(work != WORK_UNIFORM && hold_of(profile, work) == 0);
    if (work == WORK_SHARED_LOAD || work == WORK_SHUFFLE)
        piece->access_delay = (float)profile->mma.access_delay;
    piece->shared += (float)(work == WORK_SHARED_LOAD || work == WORK_SHARED_STORE);
    piece->loads += (float)(work == WORK_GLOBAL_LOAD);
    piece->stores += (float)(work == WORK_GLOBAL_STORE);
    piece->copies += (float)(work == WORK_COPY);
}

/* Measured: an accumulator in registers takes most of its scheduler's cycles, and instructions that use
 * registers get the rest. But a warp that issues in well over half of its cycles keeps the scheduler, and
 * then the MMA waits. So far, `issue_beside_mma` has counted those instructions. */
static void share_with_mma(struct piece *piece, const struct profile *profile)
{
    const double sparse = 0.5, dense = 0.625;
    const double count = piece->issue_beside_mma, share = fmin(profile->mma.issue_share, 0.99);
    const double greed = fmin(fmax((count / piece->cycles - sparse) / (dense - sparse), 0), 1);
    const double polite = 1 / (1 - share),
                 interval = polite + greed * fmin(profile->mma.dense_interval - polite, 0);
    piece->issue_beside_mma = (float)fmax(count * interval, piece->busy[PIPE_ISSUE]);
    piece->mma_delay = share > 0 ? (float)(count * (interval - (interval - 1) / share)) : 0;
}

/* Turns counts of accesses into shares. */
static void finish_pieces(struct piece *pieces, size_t count, const struct profile *profile)
{
    struct piece all = {0};
    for (const struct piece *piece = pieces; piece < pieces + count; piece++) {
        all.shared += piece->shared;
        all.loads += piece->loads;
        all.copies += piece->copies;
        all.stores += piece->stores;
    }
    for (struct piece *piece = pieces; piece < pieces + count; piece++) {
        piece->shared /= fmaxf(all.shared, 1);
        piece->loads /= fmaxf(all.loads, 1);
        piece->copies /= fmaxf(all.copies, 1);
        piece->stores /= fmaxf(all.stores, 1);
        if (piece + 1 < pieces + count && piece[1].awaits_own_loads) /* that is a stall, and timed as one */
            piece->cycles -= piece->idle;
        share_with_mma(piece, profile);
    }
}

static const struct stretch *cut_into_pieces(const struct scheduler *self, struct arena *arena)
{
    VEC(struct piece) pieces = {0};
    bool has_new_loads = false, has_awaited_earlier = false, fits = true;
    for (unsigned cycle = 0; cycle < self->end && fits; cycle++) {
        const struct slot slot = cycle < self->slots.count ? self->slots.items[cycle] : (struct slot){0};
        const struct piece next = {.awaits_own_loads = slot.awaits_own_loads && has_new_loads,
                                   .awaits_earlier_loads = slot.awaits_earlier_loads && !has_awaited_earlier};
        if (!pieces.count || next.awaits_own_loads || next.awaits_earlier_loads ||
            (slot.work && VEC_LAST(&pieces)->cycles >= PIECE_CYCLES))
            fits = VEC_PUSH(&pieces, next);
        has_new_loads = (has_new_loads && !next.awaits_own_loads) || slot.work == WORK_GLOBAL_LOAD;
        has_awaited_earlier |= next.awaits_earlier_loads;
        if (fits) {
            VEC_LAST(&pieces)->cycles++;
            VEC_LAST(&pieces)->idle = slot.work ? 0 : VEC_LAST(&pieces)->idle + 1;
        }
        if (fits && slot.work)
            add_work(VEC_LAST(&pieces), self->profile, (enum ingredient)slot.work);
    }
    struct stretch *stretch =
        fits ? arena_alloc(arena, 1, sizeof *stretch + pieces.count * sizeof *pieces.items) : NULL;
    if (stretch && pieces.count) {
        finish_pieces(pieces.items, pieces.count, self->profile);
        stretch->count = pieces.count;
        memcpy(stretch->pieces, pieces.items, pieces.count * sizeof *pieces.items);
    }
    VEC_FREE(&pieces);
    return stretch;
}

const struct stretch *stretch_schedule(const struct pace *paces, size_t count, const struct profile *profile,
                                       struct arena *arena)
{
    struct scheduler self = {.profile = profile};
    for (size_t i = 0; i < count && !self.failed; i++)
        schedule_pace(&self, &paces[i]);
    const struct stretch *stretch = self.failed ? NULL : cut_into_pieces(&self, arena);
    VEC_FREE(&self.slots);
    VEC_FREE(&self.values);
    return stretch;
}
