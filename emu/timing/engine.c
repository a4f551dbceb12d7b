#include "timing/memory.h"
#include "timing/timeline.h"

enum { PART_BYTES = 4096 };

/* An SM fetches a tensor map when it first needs it. */
static double fetch_map(struct engine *self, const struct profile *profile, uint64_t address, double now)
{
    for (const struct known_map *map = self->maps; map < self->maps + REMEMBERED_MAPS; map++)
        if (map->address == address)
            return fmax(now, map->ready);
    self->maps[self->map_count++ % REMEMBERED_MAPS] =
        (struct known_map){address, now + profile->tma.map_latency};
    return now + profile->tma.map_latency;
}

static void start_copy(struct chip *chip, struct sm *sm)
{
    struct engine *self = &sm->engine;
    const struct copy *copy = self->copies.items;
    self->now = fmax(self->now, copy->issued);
    if (copy->action->deed.tensor_map)
        self->now = fetch_map(self, chip->profile, copy->action->deed.tensor_map, self->now);
    chip_wake_engine(chip, sm);
}

void engine_take(struct chip *chip, struct copy copy)
{
    struct sm *sm = copy.runner->sm;
    if (!VEC_PUSH(&sm->engine.copies, copy)) {
        chip->failed = true;
        return;
    }
    copy.runner->resident->unfinished++;
    if (sm->engine.copies.count == 1)
        start_copy(chip, sm);
}

/* These two return when the part is where it should be, and move the engine's time to when it can send
 * another. */
static double load_part(struct chip *chip, const struct copy *copy, struct request request, double sent)
{
    const struct profile *profile = chip->profile;
    const struct deed *deed = &copy->action->deed;
    double done = fmax(memory_read(chip->memory, request), sent + profile->l2.latency);
    request.sm->engine.now = fmax(sent, request.sm->inward.free_at);
    FOR_EACH_BIT (rank, deed->other_ranks)
        done = fmax(done, memory_deliver(chip->memory, sm_of_rank(copy->runner, rank), request));
    return fmax(done + profile->tma.load_latency + deed->delay, sent);
}

/* Measured: the engine does nothing else meanwhile, and reads only in the cycles that MMAs leave. */
static double store_part(struct chip *chip, const struct copy *copy, struct request request, double sent)
{
    const struct profile *profile = chip->profile;
    struct sm *sm = request.sm;
    const double sending = request.bytes / profile->sm.bytes_out;
    if (copy->action->deed.kind == DEED_TMA_TO_PEER) {
        sm->engine.now = sent;
        return serve(&sm->outward, request.now, sending) + profile->mbarrier.remote_latency;
    }
    const double reading = request.bytes / LINE_BYTES * profile->tma.reads_per_line;
    serve(&sm->banks, request.now, reading); /* it goes ahead of the warps */
    sm->engine.now =
        fmax(fmax(sent, request.now + beside_operands(profile, sm, request.now, fmax(sending, reading))),
             memory_write(chip->memory, request));
    return sm->engine.now + profile->tma.store_latency;
}

static void end_copy(struct chip *chip, struct sm *sm)
{
    struct engine *self = &sm->engine;
    const struct copy copy = self->copies.items[0];
    struct resident *resident = copy.runner->resident;
    memmove(self->copies.items, self->copies.items + 1, --self->copies.count * sizeof copy);
    self->copy_ends[self->copy_count++ % REMEMBERED_COPIES] = self->now;
    chip_wake_all(chip, &self->waiting, copy.issued);
    if (self->copies.count)
        start_copy(chip, sm);
    timeline_add_work(chip, copy.runner, &copy.action->deed, copy.issued, copy.done);
    signal_gates(chip, resident, copy.action, copy.gates, copy.done);
    resident->copies_done = fmax(resident->copies_done, copy.done);
    chip_finish_one(chip, resident);
}

void engine_advance(struct chip *chip, struct sm *sm)
{
    struct engine *self = &sm->engine;
    struct copy *copy = self->copies.items;
    const struct deed *deed = &copy->action->deed;
    const double parts = fmax(ceil((double)deed->copied.bytes / PART_BYTES), 1);
    const struct request request = {sm, self->now, copy->address + copy->parts_sent,
                                    deed->copied.bytes / parts, deed->copied.requests / parts};
    const double sent = serve(&sm->tma, self->now, deed->busy / parts);
    copy->done =
        fmax(copy->done, (deed->kind == DEED_TMA_LOAD ? load_part : store_part)(chip, copy, request, sent));
    if (++copy->parts_sent < parts)
        chip_wake_engine(chip, sm);
    else
        end_copy(chip, sm);
}
