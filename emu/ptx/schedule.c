/* A round gives every warp a time slice. A round that changes no memory is idle. Execution is deterministic,
 * so when the warps come back to an earlier state after nothing but idle rounds they will do so for ever:
 * that is a deadlock, proved. A wait that counts its tries never repeats a state, and is given up on after a
 * limit. */
#include "ptx/schedule.h"

#include <inttypes.h>

enum {
    SLICE = 4096,                /* instructions */
    SHUFFLED_SLICE = 64,         /* at most, under --schedule */
    IDLE_BEFORE_SUSPICION = 2,   /* rounds, after which lanes stop waiting for their warp's polling ones */
    POLLING_BEFORE_OTHERS = 256, /* slices, after which they stop even though the cluster is busy */
    IDLE_BEFORE_HANDOVER = 64,   /* rounds, after which a cluster that polls global memory lets others run */
    BUSY_BEFORE_HANDOVER = 4096, /* the same, if it changes memory as it polls */
    ROUNDS_HELD = 128,           /* after the first griddepcontrol.wait */
    MOST_SKIPPED_CYCLES = 4096,  /* in a round, so that a loop that waits for the clock soon ends */
    PATIENCE_DIVISOR = 20,       /* the share of max_steps that a wait may use with nothing happening */
    MBARRIER_IMPATIENCE = 25,    /* how much less it may use at an mbarrier, where a time-out is no way on */
};

tcemu_dim position_in(tcemu_dim extent, uint64_t index)
{
    return (tcemu_dim){(unsigned)(index % extent.x), (unsigned)(index / extent.x % extent.y),
                       (unsigned)(index / extent.x / extent.y)};
}

tcemu_dim grid_clusters(const struct grid *grid)
{
    const tcemu_dim *blocks = &grid->config.grid, *cluster = &grid->config.cluster;
    return (tcemu_dim){blocks->x / cluster->x, blocks->y / cluster->y, blocks->z / cluster->z};
}

tcemu_dim first_block_of(const struct grid *grid, uint64_t cluster)
{
    tcemu_dim size = grid->config.cluster, position = position_in(grid_clusters(grid), cluster);
    return (tcemu_dim){position.x * size.x, position.y * size.y, position.z * size.z};
}

static bool start_checker(struct cluster_run *run)
{
    const struct grid *grid = run->grid;
    run->cluster->check = grid->options->check;
    if (!grid->options->check || (grid->shape.shared_end <= SHARED_START && !grid->kernel->uses_tensor_cores))
        return true;
    run->checker = checker_attach(run->cluster, grid->options, grid->publications);
    return run->checker != NULL;
}

bool cluster_run_start(struct cluster_run *run)
{
    const struct grid *grid = run->grid;
    tcemu_dim origin = first_block_of(grid, run->index);
    if (!start_checker(run))
        return false;
    run->warps = calloc((size_t)grid->shape.cta_count * run->cluster->ctas[0].warp_count, sizeof *run->warps);
    for (unsigned rank = 0; run->warps && rank < grid->shape.cta_count; rank++) {
        struct cta *cta = &run->cluster->ctas[rank];
        tcemu_dim within = position_in(grid->config.cluster, rank);
        cta->id = (tcemu_dim){origin.x + within.x, origin.y + within.y, origin.z + within.z};
        for (unsigned i = 0; i < cta->warp_count; i++)
            if (!warp_start(&run->warps[run->warp_count++], run, &cta->warps[i]))
                return false;
    }
    return run->warps != NULL;
}

struct cluster_run *cluster_run_create(const struct grid *grid, uint64_t index)
{
    struct cluster_run *run = calloc(1, sizeof *run);
    if (!run)
        return NULL;
    run->grid = grid;
    run->index = index;
    run->schedule.state = hash_bytes(grid->options->schedule, &index, sizeof index);
    run->cluster = cluster_create(&grid->shape);
    if (run->cluster)
        return run;
    free(run);
    return NULL;
}

void cluster_run_destroy(struct cluster_run *run)
{
    if (!run)
        return;
    for (unsigned i = 0; i < run->warp_count; i++)
        warp_free(&run->warps[i]);
    script_free(scribe_finish(run->scribe));
    checker_free(run->checker);
    cluster_destroy(run->cluster);
    text_free(&run->output);
    free(run->warps);
    free(run);
}

static tcemu_status report_step_limit(const struct ptx_warp *warp)
{
    const struct strand *strand = &warp->strands[0];
    tcemu_status status =
        warp_report(warp->machine, strand->lanes, FINDING_STEP_LIMIT, &strand->next->place,
                    "the kernel has not ended after %" PRIu64 " instructions in one cluster",
                    warp->run->grid->options->max_steps);
    report_help(warp_findings(warp), "if it is meant to run this long, raise --max-steps");
    return status;
}

/* A kernel that seems to hang is most likely to be in the loop of a warp that is not waiting. */
static void report_interruption(const struct cluster_run *run)
{
    const struct ptx_warp *shown = NULL;
    for (const struct ptx_warp *warp = run->warps; warp < run->warps + run->warp_count; warp++)
        if (warp->strand_count && (!shown || shown->machine->blocked || shown->yielded != POLL_NONE))
            shown = warp;
    if (shown)
        warp_report(shown->machine, shown->strands[0].lanes, FINDING_INTERRUPTED,
                    &shown->strands[0].next->place,
                    "the launch was interrupted after %" PRIu64 " instructions in this cluster", run->steps);
    else
        report(&run->cluster->findings, FINDING_INTERRUPTED, NULL, "the launch was interrupted");
}

/* -G inlines nothing, so a fault may be in a function of the toolkit's. The program's call then heads it. */
static void blame_caller(const struct ptx_warp *warp)
{
    tcemu_finding *finding = findings_last(warp_findings(warp));
    if (!finding || finding->went_on || !warp->strand || warp->strand >= warp->strands + warp->strand_count ||
        (finding->source.file && !is_toolkit_header(finding->source.file)))
        return;
    const struct frame *frame = warp->strand->frame;
    const struct insn *first = frame->function->insns, *last = first + frame->function->insn_count - 1;
    if (finding->where.line < first->place.line || finding->where.line > last->place.line)
        return;
    for (; frame->call; frame = frame->caller) {
        const struct place *call = &frame->call->place;
        if (call->source_file && !is_toolkit_header(call->source_file)) {
            finding->source = (tcemu_location){.file = call->source_file, .line = call->source_line};
            return;
        }
    }
}

/* What the warps that could run did in a round. */
struct round {
    tcemu_status status;
    bool some_polled, all_in_vain, waited_on_mbarrier;
};

/* Lanes that have reached a join stay there for as long as they can, since kernels count on rejoining. */
static enum fairness fairness_for(const struct ptx_warp *warp)
{
    const struct idleness *idle = &warp->run->idle;
    if (idle->repeated_once)
        return FAIR_ALWAYS;
    return idle->rounds >= IDLE_BEFORE_SUSPICION || warp->slices_polling > POLLING_BEFORE_OTHERS
               ? FAIR_TO_POLLING
               : FAIR_NEVER;
}

static struct round run_round(struct cluster_run *run)
{
    bool shuffled = run->grid->options->schedule != 0 && run->idle.rounds < IDLE_BEFORE_SUSPICION;
    uint64_t max_steps = run->grid->options->max_steps;
    struct round round = {.all_in_vain = true};
    for (unsigned i = 0; i < run->warp_count && round.status == TCEMU_OK; i++) {
        struct ptx_warp *warp = &run->warps[shuffled ? random_below(&run->schedule, run->warp_count) : i];
        if (!warp->strand_count || warp->machine->blocked || warp->is_held)
            continue;
        uint64_t steps = run->steps;
        unsigned slice = shuffled ? 1 + random_below(&run->schedule, SHUFFLED_SLICE) : SLICE;
        round.status =
            warp_run(warp, (unsigned)MIN(slice, max_steps + 1 - MIN(steps, max_steps)), fairness_for(warp));
        if (round.status != TCEMU_OK)
            blame_caller(warp);
        warp->slices_polling =
            warp->yielded != POLL_NONE && warp->strand_count > 1 ? warp->slices_polling + 1 : 0;
        round.some_polled |= warp->yielded != POLL_NONE;
        round.all_in_vain &= warp->yielded == POLL_IN_VAIN || run->steps == steps || warp->machine->blocked;
        round.waited_on_mbarrier |= warp->machine->waits_on.kind == OP_MBARRIER_WAIT &&
                                    warp->machine->waits_since == run->cluster->changes;
        if (round.status == TCEMU_OK && warp->strand_count && run->steps > max_steps)
            round.status = report_step_limit(warp);
    }
    return round;
}

/* A loop that reads the clock may end even if no register keeps what it read. */
static uint64_t fingerprint(const struct cluster_run *run)
{
    const struct cluster *cluster = run->cluster;
    uint64_t hash =
        hash_bytes(run->clock_reads, &cluster->barrier_arrivals, sizeof cluster->barrier_arrivals);
    for (unsigned rank = 0; rank < cluster->shape->cta_count; rank++)
        hash = hash_bytes(hash, cluster->ctas[rank].barriers, sizeof cluster->ctas[rank].barriers);
    for (unsigned i = 0; i < run->warp_count; i++)
        hash = warp_fingerprint(&run->warps[i], hash);
    return hash;
}

/* Brent's cycle detection. A fingerprint costs more than a round of polling, so later ones are far apart. */
static bool state_repeats(struct cluster_run *run)
{
    uint64_t rounds = run->idle.rounds;
    if (rounds < (uint64_t)2 * IDLE_BEFORE_SUSPICION ||
        (rounds > 8 && rounds % 256 != 0 && !is_power_of_two(rounds)))
        return false;
    uint64_t state = fingerprint(run);
    bool repeats = state == run->idle.remembered_state;
    if (is_power_of_two(rounds))
        run->idle.remembered_state = state;
    return repeats;
}

uint64_t patience(const struct run_options *options)
{
    return options->max_steps / PATIENCE_DIVISOR;
}

static uint64_t cluster_patience(const struct cluster_run *run)
{
    return patience(run->grid->options) / (run->idle.is_at_mbarrier ? MBARRIER_IMPATIENCE : 1);
}

tcemu_status cluster_run_report_deadlock(struct cluster_run *run)
{
    for (unsigned i = 0; i < run->warp_count; i++) {
        if (warp_report_stragglers(&run->warps[i]) != TCEMU_OK)
            return TCEMU_FAULT;
        warp_describe_wait(&run->warps[i]);
    }
    tcemu_status status = cluster_report_deadlock(run->cluster);
    if (!run->idle.is_stuck)
        report_note(&run->cluster->findings, NULL,
                    "a wait counts its tries or reads the clock, and was given %" PRIu64
                    " instructions; if it is meant to time out, raise --max-steps",
                    cluster_patience(run));
    return status;
}

void cluster_run_wake(struct cluster_run *run)
{
    run->idle = (struct idleness){.global_reads_at_start = run->cluster->global_reads};
}

void cluster_run_hold(struct ptx_warp *warp)
{
    warp->is_held = warp->ends_slice = warp->interrupted = true;
    if (warp->run->rounds_to_hold == 0)
        warp->run->rounds_to_hold = ROUNDS_HELD;
}

static void note_held_round(struct cluster_run *run)
{
    cluster_run_wake(run);
    if (--run->rounds_to_hold > 0)
        return;
    overlap_watch_release(run->overlap);
    for (unsigned i = 0; i < run->warp_count; i++)
        run->warps[i].is_held = false;
}

static void note_idle_round(struct cluster_run *run, struct round round, uint64_t steps)
{
    struct idleness *idle = &run->idle;
    if (++idle->rounds == IDLE_BEFORE_SUSPICION)
        idle->global_reads_at_start = run->cluster->global_reads;
    if (round.some_polled && round.all_in_vain && idle->rounds > IDLE_BEFORE_SUSPICION)
        idle->steps_in_vain += steps;
    idle->is_at_mbarrier |= round.waited_on_mbarrier;
    if (round.some_polled && !round.waited_on_mbarrier)
        run->skipped_cycles += MIN(idle->rounds, (uint64_t)MOST_SKIPPED_CYCLES);
    if (!state_repeats(run))
        return;
    /* The first repeat may only mean that some lanes spin while the lanes that they wait for get no turn. */
    idle->is_stuck = idle->repeated_once;
    if (!idle->repeated_once)
        *idle = (struct idleness){IDLE_BEFORE_SUSPICION, run->cluster->global_reads, .repeated_once = true};
}

size_t cluster_run_bytes(const struct cluster_run *run)
{
    /* Shared and tensor memory, registers, and the checker's tables for them. */
    enum { BLOCK_BYTES = 2 << 20 };
    size_t bytes = (size_t)run->cluster->shape->cta_count * BLOCK_BYTES + checker_history_bytes(run->checker);
    for (unsigned i = 0; i < run->warp_count; i++)
        bytes += (size_t)run->warps[i].local_bytes * WARP_LANES;
    return bytes;
}

enum run_state cluster_run_resume(struct cluster_run *run, const _Atomic uint64_t *cancel_above,
                                  struct parallel_worker *worker)
{
    struct cluster *cluster = run->cluster;
    const struct idleness *idle = &run->idle;
    uint64_t rounds_polling_global = 0;
    while (cluster->live_warps && !idle->is_stuck) {
        parallel_share(worker);
        if (atomic_load_explicit(cancel_above, memory_order_relaxed) < run->index)
            return RUN_CANCELLED;
        if (is_interrupted(run->grid->options, run->grid->kernel->shown_name, run->index,
                           run->grid->backlog->total)) {
            report_interruption(run);
            return RUN_FAULTED;
        }
        uint64_t changes = cluster->changes, global_reads = cluster->global_reads, steps = run->steps;
        struct round round = run_round(run);
        if (round.status != TCEMU_OK)
            return RUN_FAULTED;
        if (run->rounds_to_hold)
            note_held_round(run);
        else if (cluster->changes != changes)
            cluster_run_wake(run);
        else
            note_idle_round(run, round, run->steps - steps);

        bool depends_on_others = cluster->global_reads != idle->global_reads_at_start;
        if (!depends_on_others && (idle->is_stuck || idle->steps_in_vain > cluster_patience(run))) {
            cluster_run_report_deadlock(run);
            return RUN_FAULTED;
        }
        rounds_polling_global += round.some_polled && cluster->global_reads != global_reads;
        if (cluster->live_warps && !idle->is_stuck &&
            rounds_polling_global >=
                (idle->rounds >= IDLE_BEFORE_HANDOVER ? IDLE_BEFORE_HANDOVER : BUSY_BEFORE_HANDOVER))
            return RUN_POLLING;
    }
    return cluster->live_warps ? RUN_STUCK : RUN_FINISHED;
}
