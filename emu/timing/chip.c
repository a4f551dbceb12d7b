/* Blocks come and go, and whose turn it is. */
#include "timing/chip.h"

#include "timing/memory.h"
#include "timing/timeline.h"

struct chip *chip_create(const struct timed_launch *launch)
{
    struct chip *chip = calloc(1, sizeof *chip);
    if (!chip)
        return NULL;
    chip->profile = chip->repertoire.profile = launch->profile;
    chip->launch = *launch;
    chip->block_warps = (unsigned)divide_up(launch->shape->cta_threads, WARP_LANES);
    chip->least_block = INFINITY;
    pthread_mutex_init(&chip->repertoire.lock, NULL);
    chip->sm_count = MAX(launch->device->sms, launch->shape->cta_count);
    chip->sms = calloc(chip->sm_count, sizeof *chip->sms);
    chip->memory = memory_create(launch->profile, launch->is_cold);
    chip->timeline = launch->wants_timeline ? timeline_create() : NULL;
    if (chip->sms && chip->memory && (chip->timeline || !launch->wants_timeline))
        return chip;
    chip_destroy(chip);
    return NULL;
}

static void resident_free(struct resident *resident)
{
    script_free(resident->script);
    free(resident->gates);
    free(resident->runners);
    free(resident);
}

void chip_destroy(struct chip *chip)
{
    if (!chip)
        return;
    VEC_FOR_EACH (resident, &chip->residents)
        resident_free(*resident);
    VEC_FREE(&chip->residents);
    VEC_FREE(&chip->vacancies);
    VEC_FREE(&chip->events);
    VEC_FREE(&chip->stalls);
    pthread_mutex_destroy(&chip->repertoire.lock);
    map_free(&chip->repertoire.stretches);
    arena_free(&chip->repertoire.arena);
    memory_destroy(chip->memory);
    timeline_destroy(chip->timeline);
    for (unsigned i = 0; chip->sms && i < chip->sm_count; i++)
        VEC_FREE(&chip->sms[i].engine.copies);
    free(chip->sms);
    free(chip);
}

struct scribe *chip_watch(struct chip *chip, struct cluster *cluster)
{
    return scribe_attach(cluster, &chip->repertoire);
}

static bool comes_before(const struct event *a, const struct event *b)
{
    return (a->time < b->time) |
           ((a->time == b->time) & (a->order < b->order)); /* no branch could guess it */
}

static void add_event(struct chip *chip, double time, bool is_engine, void *actor)
{
    const struct event event = {time, chip->event_count++, is_engine, actor};
    if (!VEC_PUSH(&chip->events, event)) {
        chip->failed = true;
        return;
    }
    struct event *heap = chip->events.items;
    size_t at = chip->events.count - 1;
    for (; at > 0 && comes_before(&event, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = event;
}

void chip_wake(struct chip *chip, struct runner *runner)
{
    add_event(chip, runner->now, false, runner);
}

void chip_wake_engine(struct chip *chip, struct sm *sm)
{
    add_event(chip, sm->engine.now, true, sm);
}

void chip_wake_all(struct chip *chip, struct runner **waiting, double time)
{
    for (struct runner *waiter = *waiting; waiter; waiter = waiter->next_waiting) {
        waiter->now = fmax(waiter->now, time);
        chip_wake(chip, waiter);
    }
    *waiting = NULL;
}

static struct event take_next(struct chip *chip)
{
    struct event *heap = chip->events.items;
    const struct event next = heap[0], last = heap[--chip->events.count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < chip->events.count; at = child) {
        child += child + 1 < chip->events.count && comes_before(&heap[child + 1], &heap[child]);
        if (!comes_before(&heap[child], &last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return next;
}

static void account_for_blocks(struct chip *chip, const struct resident *resident)
{
    for (unsigned rank = 0; rank < chip->launch.shape->cta_count; rank++) {
        const struct runner *first = &resident->runners[(size_t)rank * chip->block_warps];
        double end = resident->start;
        for (const struct runner *runner = first; runner < first + chip->block_warps; runner++) {
            chip->lifetimes[rank][runner->index] += runner->now - resident->start;
            end = fmax(end, runner->now);
        }
        chip->least_block = fmin(chip->least_block, end - resident->start);
        chip->most_block = fmax(chip->most_block, end - resident->start);
        chip->block_cycles += end - resident->start;
        chip->block_count++;
        first->sm->last_end = fmax(first->sm->last_end, end);
        timeline_add_block(chip, first, end);
    }
}

static void retire(struct chip *chip, struct resident *resident)
{
    account_for_blocks(chip, resident);
    account_for_stalls(chip, resident);
    struct berth berth = resident->berth;
    berth.free_at = resident->copies_done;
    for (unsigned i = 0; i < resident->script->warp_count; i++)
        berth.free_at = fmax(berth.free_at, resident->runners[i].now);
    berth.free_at += chip->profile->block.gap;
    if (chip->first_vacancy == chip->vacancies.count)
        chip->first_vacancy = chip->vacancies.count = 0;
    chip->failed |= !VEC_PUSH(&chip->vacancies, berth);
    VEC_FOR_EACH (other, &chip->residents)
        if (*other == resident)
            *other = chip->residents.items[--chip->residents.count];
    resident_free(resident);
}

void chip_finish_one(struct chip *chip, struct resident *resident)
{
    if (--resident->unfinished == 0)
        retire(chip, resident);
}

static void take_turn(struct chip *chip)
{
    const struct event event = take_next(chip);
    struct runner *runner = event.actor;
    if (event.is_engine) {
        engine_advance(chip, event.actor);
    } else if (runner_advance(chip, runner)) {
        chip_wake(chip, runner);
    } else if (!runner->action) {
        runner->sm->live_warps[runner->scheduler]--;
        chip_finish_one(chip, runner->resident);
    }
}

static void start_runner(struct chip *chip, struct resident *resident, unsigned number)
{
    const stream_words *stream = &resident->script->streams[number];
    const unsigned rank = number / chip->block_warps, index = number % chip->block_warps;
    struct sm *sm = &chip->sms[resident->berth.first_sm + rank];
    struct runner *runner = &resident->runners[number];
    *runner = (struct runner){resident,
                              sm,
                              rank,
                              index,
                              (resident->berth.layer * chip->block_warps + index) % SCHEDULERS,
                              .word = stream->items,
                              .end = stream->items ? stream->items + stream->count : NULL};
    if (!sm->is_used)
        sm->first_start = resident->start;
    sm->is_used = true;
    sm->live_warps[runner->scheduler]++;
    const double slow_start = chip->profile->block.start +
                              (chip->launch.shape->cta_count > 1 ? chip->profile->block.cluster_start : 0);
    runner->now = fmax(resident->start, sm->first_start + slow_start);
    chip_wake(chip, runner);
}

void chip_admit(struct chip *chip, struct script *script)
{
    if (script && !chip->blocks_per_sm)
        lay_out_berths(chip, script);
    while (!chip->failed && chip->first_vacancy == chip->vacancies.count && chip->events.count)
        take_turn(chip);
    struct resident *resident = script && !chip->failed ? calloc(1, sizeof *resident) : NULL;
    if (!resident || !VEC_PUSH(&chip->residents, resident)) {
        chip->failed = true;
        script_free(script);
        free(resident);
        return;
    }
    const struct berth berth = chip->vacancies.items[chip->first_vacancy++];
    *resident = (struct resident){script,
                                  berth,
                                  calloc(script->signal_counts.count + 1, sizeof *resident->gates),
                                  calloc(script->warp_count, sizeof *resident->runners),
                                  script->warp_count,
                                  .start = berth.free_at};
    chip->failed |= !resident->gates || !resident->runners;
    for (size_t i = 0; !chip->failed && i < script->signal_counts.count; i++)
        resident->gates[i].missing = script->signal_counts.items[i];
    VEC_FOR_EACH (extent, &script->extents)
        chip->failed |= !cache_note_extent(&chip->memory->l2, *extent);
    for (unsigned i = 0; !chip->failed && i < script->warp_count; i++)
        start_runner(chip, resident, i);
}

json_t *chip_finish(struct chip *chip)
{
    while (!chip->failed && chip->events.count)
        take_turn(chip);
    return chip->failed ? NULL : account_for_launch(chip);
}
