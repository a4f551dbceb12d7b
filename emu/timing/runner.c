/* A warp goes through its actions, and uses the units of its SM. */
#include "timing/chip.h"
#include "timing/timeline.h"

static void stall_until(struct chip *chip, struct runner *runner, double time, enum cause cause)
{
    if (time > runner->now)
        timeline_add_wait(chip, runner, time);
    runner_wait_until(runner, time, &runner->action->stalled[cause]);
}

static uint64_t take_address(struct runner *runner)
{
    runner->word += 2;
    return runner->word[-2] | (uint64_t)runner->word[-1] << 32;
}

void signal_gates(struct chip *chip, struct resident *resident, const struct action *action,
                  const uint32_t *gates, double time)
{
    for (uint32_t i = 0; i < action->deed.gates; i++) {
        struct gate *gate = &resident->gates[gates[i]];
        if (time >= gate->opens) {
            gate->opens = time;
            gate->last = action;
        }
        if (--gate->missing == 0)
            chip_wake_all(chip, &gate->waiting, gate->opens);
    }
}

static const uint32_t *take_gates(struct runner *runner)
{
    const uint32_t *gates = runner->word;
    runner->word += runner->action->deed.gates;
    return gates;
}

static void signal_at(struct chip *chip, struct runner *runner, double time)
{
    signal_gates(chip, runner->resident, runner->action, take_gates(runner),
                 time + runner->action->deed.delay);
}

/* The warp will try its deed again when it is woken. */
static bool fall_asleep(struct runner *runner, struct runner **waiting)
{
    if (!runner->is_waiting)
        runner->waits_since = runner->now;
    runner->is_waiting = true;
    runner->next_waiting = *waiting;
    *waiting = runner;
    return false;
}

/* Back to the start of the wait, so that all of it is accounted for. */
static void rewind_wait(struct runner *runner)
{
    if (runner->is_waiting)
        runner->now = runner->waits_since;
    runner->is_waiting = false;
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
    if (gate->missing)
        return fall_asleep(runner, &gate->waiting);
    rewind_wait(runner);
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

/* The newest group that the deed waits for; 0 if there is none. */
static double awaited_group(const struct runner *runner)
{
    const struct deed *deed = &runner->action->deed;
    const struct backlog_of_work *work = &runner->queues[deed->queue];
    return deed->pending >= MIN(work->count, (uint32_t)REMEMBERED_GROUPS)
               ? 0
               : work->groups[(work->count - 1 - deed->pending) % REMEMBERED_GROUPS];
}

/* Returns whether the work is done. If not, the warp is to look again when it should be. */
static bool await(struct chip *chip, struct runner *runner)
{
    const struct deed *deed = &runner->action->deed;
    const double group = awaited_group(runner), done = group != 0 ? group + delay_of(runner, deed->queue) : 0;
    const bool is_done = done <= runner->now;
    stall_until(chip, runner, done, cause_of(deed));
    return is_done;
}

static bool await_stores(struct chip *chip, struct runner *runner)
{
    struct engine *engine = &runner->sm->engine;
    const double end = engine_end_of(engine, (uint64_t)awaited_group(runner));
    if (end < 0)
        return fall_asleep(runner, &engine->waiting);
    rewind_wait(runner);
    stall_until(chip, runner, end > 0 ? end + chip->profile->tma.store_latency : 0, CAUSE_STORE);
    return true;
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
    timeline_add_work(chip, runner, deed, end - deed->busy, end);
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

static bool hand_to_engine(struct chip *chip, struct runner *runner)
{
    const struct deed *deed = &runner->action->deed;
    struct engine *engine = &runner->sm->engine;
    const uint64_t number = engine_last_copy(engine) + 1;
    const double room = engine_end_of(engine, number - MIN(number, (uint64_t)chip->profile->tma.queue));
    if (room < 0)
        return fall_asleep(runner, &engine->waiting);
    rewind_wait(runner);
    stall_until(chip, runner, room, deed->kind == DEED_TMA_STORE ? CAUSE_STORE : CAUSE_LOAD);
    if (deed->kind == DEED_TMA_STORE)
        runner->queues[QUEUE_TMA].done = (double)number;
    const uint64_t address = deed->copied.bytes ? take_address(runner) : 0;
    engine_take(chip,
                (struct copy){runner, runner->action, take_gates(runner), address, .issued = runner->now});
    return true;
}

/* A look at an mbarrier, and a fence, wait for an answer from shared memory. */
static double hold_of(const struct chip *chip, const struct runner *runner)
{
    const struct deed *deed = &runner->action->deed;
    const bool is_access = deed->op == OP_MBARRIER_WAIT || deed->op == OP_FENCE;
    return deed->hold +
           (is_access && runner->sm->tensor_core.free_at > runner->now ? chip->profile->mma.access_delay : 0);
}

/* False if the warp must wait for another. */
static bool do_deed(struct chip *chip, struct runner *runner)
{
    const struct deed *deed = &runner->action->deed;
    switch (deed->kind) {
    case DEED_SIGNAL:
        signal_at(chip, runner, runner->now);
        return true;
    case DEED_SIGNAL_AFTER:
        signal_at(chip, runner, fmax(runner->now, runner->queues[deed->queue].done));
        return true;
    case DEED_WAIT:
        return pass_gate(chip, runner);
    case DEED_COMMIT:
        commit(runner, deed->queue);
        return true;
    case DEED_AWAIT: /* only for TMA; the other queues know their times */
        return await_stores(chip, runner);
    case DEED_BLOCK_FENCE:
        stall_until(chip, runner, runner->sm->banks.free_at, CAUSE_FENCE);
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
        return hand_to_engine(chip, runner);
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
            if (stretch_has_address(&runner->action->deed)) {
                runner->read_name = take_address(runner);
                runner->write_name = take_address(runner);
            }
            runner->earlier_loads_done = runner->loads_done;
            runner->piece = 0;
        }
        const struct stretch *stretch = runner->action->stretch;
        if (runner->piece < stretch->count) {
            runner_run_piece(chip, runner, &stretch->pieces[runner->piece]);
        } else if (runner->action->deed.kind == DEED_AWAIT && runner->action->deed.queue != QUEUE_TMA) {
            runner->action = await(chip, runner) ? NULL : runner->action;
        } else if (do_deed(chip, runner)) {
            runner->now += hold_of(chip, runner);
            runner->action = NULL;
        } else {
            return false;
        }
    }
    return true;
}
