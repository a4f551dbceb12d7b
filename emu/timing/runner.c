/* A warp goes through its actions, and uses the units of its SM. */
#include "timing/memory.h"
#include "timing/timeline.h"

enum { STORE_BUFFER_CYCLES = 64 }; /* how far a warp may run ahead of the SM's way out */

static void stall_until(struct chip *chip, struct runner *runner, double time, enum cause cause)
{
    if (time <= runner->now)
        return;
    runner->action->stalled[cause] += time - runner->now;
    runner->action->warps[runner->rank] |= 1U << runner->index;
    timeline_add_wait(chip, runner, time);
    runner->now = time;
}

static uint64_t take_address(struct runner *runner)
{
    runner->word += 2;
    return runner->word[-2] | (uint64_t)runner->word[-1] << 32;
}

/* How long some cycles of shared memory take. Measured: MMAs come first, and others get what is left. */
static double beside_operands(const struct profile *profile, const struct sm *sm, double start, double cycles)
{
    const double share = fmax(1 - sm->operand_share, profile->shared.least_share);
    return cycles + fmin(fmax(sm->tensor_core.free_at - start, 0), cycles / share) * (1 - share);
}

static double use_banks(const struct profile *profile, struct sm *sm, double now, double wavefronts)
{
    const double cycles = wavefronts * LINE_BYTES / profile->shared.bytes_per_cycle,
                 start = fmax(now, sm->banks.free_at);
    sm->banks.busy += cycles;
    return sm->banks.free_at = start + beside_operands(profile, sm, start, cycles);
}

/* The warps of a scheduler take turns, so none waits longer than each of the others takes to do as much. */
static double use_pipe(struct runner *runner, enum pipe pipe, double cycles)
{
    struct unit *unit = &runner->sm->pipes[runner->scheduler][pipe];
    return fmin(serve(unit, runner->now, cycles),
                runner->now + cycles * runner->sm->live_warps[runner->scheduler]);
}

static struct request part_of(struct runner *runner, struct traffic traffic, float share)
{
    return (struct request){runner->sm,
                            runner->now,
                            runner->address + runner->piece,
                            (double)traffic.bytes * share,
                            (double)traffic.requests * share,
                            0};
}

/* Returns when the warp may go on. */
static double use_global_memory(struct chip *chip, struct runner *runner, const struct piece *piece)
{
    const struct deed *deed = &runner->action->deed;
    struct sm *sm = runner->sm;
    double end = runner->now;
    if (piece->loads > 0 && deed->loads.bytes)
        runner->loads_done =
            fmax(runner->loads_done, memory_read(chip->memory, part_of(runner, deed->loads, piece->loads)));
    if (piece->copies > 0 && deed->copies.bytes) {
        double *done = &runner->queues[QUEUE_CP_ASYNC].done;
        const struct request request = part_of(runner, deed->copies, piece->copies);
        end = serve(&sm->tma, runner->now, request.requests * chip->profile->cp_async.cycles_per_line);
        *done = fmax(*done, fmax(memory_read(chip->memory, request), end + chip->profile->l2.latency) +
                                chip->profile->cp_async.latency);
    }
    if (piece->stores > 0 && deed->stores.bytes)
        end = fmax(end, memory_write(chip->memory, part_of(runner, deed->stores, piece->stores)) -
                            STORE_BUFFER_CYCLES);
    return end;
}

static void run_piece(struct chip *chip, struct runner *runner, const struct piece *piece)
{
    struct action *action = runner->action;
    const double awaited = fmax(piece->awaits_own_loads ? runner->loads_done : 0,
                                piece->awaits_earlier_loads ? runner->earlier_loads_done : 0);
    if (awaited > runner->now) {
        action->stalled_for_loads += awaited - runner->now;
        action->warps[runner->rank] |= 1U << runner->index;
        runner->now = awaited;
        return;
    }
    struct sm *sm = runner->sm;
    const double issue = piece->busy[PIPE_ISSUE], longest = fmaxf(piece->cycles, piece->issue_beside_mma);
    const double beside_mma = fmin(fmax(sm->tensor_core.free_at - runner->now, 0) / longest, 1);
    double end = fmax(runner->now + piece->cycles + beside_mma * piece->access_delay,
                      use_pipe(runner, PIPE_ISSUE, issue + beside_mma * (piece->issue_beside_mma - issue)));
    for (enum pipe pipe = PIPE_ISSUE + 1; pipe < PIPES; pipe++)
        if (piece->busy[pipe] > 0)
            end = fmax(end, use_pipe(runner, pipe, piece->busy[pipe]));
    sm->issued += issue - piece->busy[PIPE_UNIFORM] / chip->profile->uniform.interval;
    sm->mma_delay += beside_mma * piece->mma_delay / SCHEDULERS;
    sm->tensor_core.free_at += beside_mma * piece->mma_delay / SCHEDULERS;
    if (piece->shared > 0)
        end = fmax(
            end, use_banks(chip->profile, sm, runner->now, (double)piece->shared * action->deed.wavefronts));
    if (stretch_has_address(&action->deed))
        end = fmax(end, use_global_memory(chip, runner, piece));
    runner->now = end;
    runner->piece++;
}

static void signal_gates(struct chip *chip, struct runner *runner, double time)
{
    for (uint32_t i = 0; i < runner->action->deed.gates; i++) {
        struct gate *gate = &runner->resident->gates[*runner->word++];
        if (time >= gate->opens) {
            gate->opens = time;
            gate->last = runner->action;
        }
        if (--gate->missing)
            continue;
        for (struct runner *waiter = gate->waiting; waiter; waiter = waiter->next_waiting) {
            waiter->now = fmax(waiter->now, gate->opens);
            chip_wake(chip, waiter);
        }
    }
}

static enum cause cause_of(const struct deed *deed)
{
    static const enum cause of_queue[QUEUES] = {CAUSE_MMA, CAUSE_STORE, CAUSE_LOAD, CAUSE_TMEM, CAUSE_TMEM};
    return deed->kind == DEED_TMA_LOAD || deed->kind == DEED_TMA_TO_PEER ? CAUSE_LOAD
           : deed->kind == DEED_SIGNAL_AFTER || deed->kind == DEED_AWAIT ? of_queue[deed->queue]
                                                                         : CAUSE_WARP;
}

static bool pass_gate(struct chip *chip, struct runner *runner)
{
    struct action *action = runner->action;
    if (!action->deed.gates)
        return true;
    struct gate *gate = &runner->resident->gates[*runner->word];
    if (gate->missing) {
        runner->waits_since = runner->now;
        runner->next_waiting = gate->waiting;
        gate->waiting = runner;
        return false;
    }
    if (runner->waits_since > 0)
        runner->now = runner->waits_since;
    runner->waits_since = 0;
    runner->word++;
    if (gate->opens > runner->now) {
        action->culprit = gate->last->deed.place;
        stall_until(chip, runner, gate->opens, cause_of(&gate->last->deed));
    }
    return true;
}

/* MMAs that are under way can still be held up, so their ends are kept less the SM's delays so far. */
static double delay_of(const struct runner *runner, enum queue queue)
{
    return queue == QUEUE_MMA ? runner->sm->mma_delay : 0;
}

static void add_to_queue(struct runner *runner, enum queue queue, double done)
{
    runner->queues[queue].done = fmax(runner->queues[queue].done, done - delay_of(runner, queue));
}

static void commit(struct runner *runner, enum queue queue)
{
    struct backlog_of_work *work = &runner->queues[queue];
    work->groups[work->count++ % REMEMBERED_GROUPS] = work->done;
}

/* Returns whether the work is done. If not, the warp is to look again when it should be. */
static bool await(struct chip *chip, struct runner *runner, const struct deed *deed)
{
    const struct backlog_of_work *work = &runner->queues[deed->queue];
    if (deed->pending >= MIN(work->count, (uint32_t)REMEMBERED_GROUPS))
        return true;
    const double done =
        work->groups[(work->count - 1 - deed->pending) % REMEMBERED_GROUPS] + delay_of(runner, deed->queue);
    const bool is_done = done <= runner->now;
    stall_until(chip, runner, done, cause_of(deed));
    return is_done;
}

/* Measured: an SM has one round trip under way at a time, for all the warps that asked before it began. */
static void fence_chip(struct chip *chip, struct runner *runner)
{
    struct sm *sm = runner->sm;
    if (runner->now > sm->fence_start) {
        sm->fence_start = fmax(fmax(runner->now, sm->fence_end), sm->stores_done);
        sm->fence_end = sm->fence_start + chip->profile->fence.chip;
    }
    stall_until(chip, runner, sm->fence_end, CAUSE_FENCE);
}

static void fetch_constant(struct chip *chip, struct runner *runner, unsigned line)
{
    double *ready = &runner->sm->constants[line];
    if (*ready == 0)
        *ready = runner->now + chip->profile->block.constant_miss;
    runner->now = fmax(runner->now, *ready);
}

static double use_tensor_core(struct sm *sm, const struct deed *deed, double now)
{
    sm->math += deed->math;
    sm->operands += deed->operands;
    sm->operand_share = deed->operands / deed->busy;
    return sm->mma_ends[sm->mma_count++ % MOST_QUEUED_MMAS] = serve(&sm->tensor_core, now, deed->busy);
}

/* Returns when the tensor core's queue has room for it. */
static double multiply(struct chip *chip, struct runner *runner)
{
    const struct deed *deed = &runner->action->deed;
    struct sm *sm = runner->sm;
    const uint64_t depth = (uint64_t)fmin(fmax(chip->profile->mma.queue, 1), MOST_QUEUED_MMAS);
    const double room = sm->mma_count >= depth ? sm->mma_ends[(sm->mma_count - depth) % MOST_QUEUED_MMAS] : 0;
    double start = runner->now;
    FOR_EACH_BIT (rank, deed->other_ranks)
        start = fmax(start,
                     use_tensor_core(sm_of_rank(runner, rank), deed, fmax(start, sm->tensor_core.free_at)) -
                         deed->busy);
    const double end = use_tensor_core(sm, deed, start);
    timeline_add_work(chip, runner, end - deed->busy, end);
    add_to_queue(runner, QUEUE_MMA, end + deed->delay);
    return room;
}

/* The last of the four warps to get there issues it for them all. */
static bool join_wgmma(struct chip *chip, struct runner *runner)
{
    struct runner *first = runner - runner->index % WARPGROUP_WARPS;
    if (++first->at_wgmma < WARPGROUP_WARPS)
        return false;
    first->at_wgmma = 0;
    const double now = runner->now, room = multiply(chip, runner);
    for (struct runner *member = first; member < first + WARPGROUP_WARPS; member++) {
        member->now = now;
        member->queues[QUEUE_MMA].done = runner->queues[QUEUE_MMA].done;
        stall_until(chip, member, room, CAUSE_MMA);
        if (member == runner)
            continue;
        member->now += member->action->deed.hold;
        member->action = NULL;
        chip_wake(chip, member);
    }
    return true;
}

/* An SM fetches a tensor map when it first needs it. */
static double fetch_map(const struct profile *profile, struct sm *sm, uint64_t address, double now)
{
    for (const struct known_map *map = sm->maps; map < sm->maps + REMEMBERED_MAPS; map++)
        if (map->address == address)
            return fmax(now, map->ready);
    sm->maps[sm->map_count++ % REMEMBERED_MAPS] = (struct known_map){address, now + profile->tma.map_latency};
    return now + profile->tma.map_latency;
}

static void copy_by_tma(struct chip *chip, struct runner *runner)
{
    const struct profile *profile = chip->profile;
    const struct deed *deed = &runner->action->deed;
    struct sm *sm = runner->sm;
    const double ready =
        deed->tensor_map ? fetch_map(profile, sm, deed->tensor_map, runner->now) : runner->now;
    const double issued = serve(&sm->tma, ready, deed->busy);
    const struct request request = {sm,
                                    runner->now,
                                    deed->copied.bytes ? take_address(runner) : 0,
                                    deed->copied.bytes,
                                    deed->copied.requests,
                                    issued - deed->busy};
    double done;
    if (deed->kind == DEED_TMA_LOAD) {
        done = fmax(memory_read(chip->memory, request), issued + profile->l2.latency);
        FOR_EACH_BIT (rank, deed->other_ranks)
            done = fmax(done, memory_deliver(chip->memory, sm_of_rank(runner, rank), request));
        done += profile->tma.load_latency + deed->delay;
    } else if (deed->kind == DEED_TMA_STORE) {
        /* Measured: the engine does nothing else meanwhile, and reads only in the cycles that MMAs leave. */
        const double reading = request.bytes / profile->sm.bytes_out;
        done = fmax(issued, request.not_before + beside_operands(profile, sm, request.not_before, reading));
        sm->tma.free_at = fmax(done, memory_write(chip->memory, request));
        done = sm->tma.free_at + profile->tma.store_latency;
        add_to_queue(runner, QUEUE_TMA, done);
    } else {
        done = serve(&sm->outward, request.not_before, request.bytes / profile->sm.bytes_out) +
               profile->mbarrier.remote_latency;
    }
    runner->resident->copies_done = fmax(runner->resident->copies_done, done);
    timeline_add_work(chip, runner, runner->now, done);
    signal_gates(chip, runner, done);
}

/* False if the warp must wait for another. */
static bool do_deed(struct chip *chip, struct runner *runner)
{
    const struct deed *deed = &runner->action->deed;
    switch (deed->kind) {
    case DEED_SIGNAL:
        signal_gates(chip, runner, runner->now + deed->delay);
        return true;
    case DEED_SIGNAL_AFTER:
        signal_gates(chip, runner, fmax(runner->now, runner->queues[deed->queue].done) + deed->delay);
        return true;
    case DEED_WAIT:
        return pass_gate(chip, runner);
    case DEED_COMMIT:
        commit(runner, deed->queue);
        return true;
    case DEED_CHIP_FENCE:
        fence_chip(chip, runner);
        return true;
    case DEED_CONSTANT:
        fetch_constant(chip, runner, deed->barrier);
        return true;
    case DEED_WGMMA:
        return join_wgmma(chip, runner);
    case DEED_TCGEN05:
        stall_until(chip, runner, multiply(chip, runner), CAUSE_MMA);
        return true;
    case DEED_TMEM_MOVE:
        add_to_queue(runner, deed->queue,
                     serve(&runner->sm->tmem_ports[runner->index % SCHEDULERS], runner->now, deed->busy) +
                         deed->delay);
        commit(runner, deed->queue);
        return true;
    case DEED_TMA_LOAD:
    case DEED_TMA_STORE:
    case DEED_TMA_TO_PEER:
        copy_by_tma(chip, runner);
        return true;
    default:
        return true;
    }
}

bool runner_advance(struct chip *chip, struct runner *runner)
{
    while (!chip->events.count || runner->now <= chip->events.items[0].time) {
        if (!runner->action && runner->word == runner->end)
            return false;
        if (!runner->action) {
            runner->action = runner->resident->script->actions.items[*runner->word++];
            runner->address = stretch_has_address(&runner->action->deed) ? take_address(runner) : 0;
            runner->earlier_loads_done = runner->loads_done;
            runner->piece = 0;
        }
        const struct stretch *stretch = runner->action->stretch;
        if (runner->piece < stretch->count) {
            run_piece(chip, runner, &stretch->pieces[runner->piece]);
        } else if (runner->action->deed.kind == DEED_AWAIT) {
            runner->action = await(chip, runner, &runner->action->deed) ? NULL : runner->action;
        } else if (do_deed(chip, runner)) {
            runner->now += runner->action->deed.hold;
            runner->action = NULL;
        } else {
            return false;
        }
    }
    return true;
}
