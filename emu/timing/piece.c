/* A warp goes through a piece of its ordinary instructions, and competes with others for the units of its SM.
 */
#include "timing/memory.h"

enum { STORE_BUFFER_CYCLES = 64 }; /* how far an SM's warps may run ahead of its way out */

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

static struct request part_of(const struct runner *runner, uint64_t name, struct traffic traffic, float share)
{
    return (struct request){runner->sm, runner->now, name, (double)traffic.bytes * share,
                            (double)traffic.requests * share};
}

/* Returns when the warp may go on. */
static double use_global_memory(struct chip *chip, struct runner *runner, const struct piece *piece)
{
    const struct deed *deed = &runner->action->deed;
    struct sm *sm = runner->sm;
    double end = runner->now;
    if (piece->loads > 0 && deed->loads.bytes)
        runner->loads_done =
            fmax(runner->loads_done,
                 memory_read(chip->memory, part_of(runner, runner->read_name++, deed->loads, piece->loads)));
    if (piece->copies > 0 && deed->copies.bytes) {
        double *done = &runner->queues[QUEUE_CP_ASYNC].done;
        const struct request request = part_of(runner, runner->read_name++, deed->copies, piece->copies);
        end = serve(&sm->tma, runner->now, request.requests * chip->profile->cp_async.cycles_per_line);
        *done = fmax(*done, fmax(memory_read(chip->memory, request), end + chip->profile->l2.latency) +
                                chip->profile->cp_async.latency);
    }
    if (piece->stores > 0 && deed->stores.bytes) {
        const struct request request = part_of(runner, runner->write_name++, deed->stores, piece->stores);
        sm->stores_taken = memory_write(chip->memory, request) - STORE_BUFFER_CYCLES;
        end = fmax(end, sm->stores_taken);
    }
    return end;
}

/* Those that are queued now. Short MMAs of other warps can also come and go within a piece, and the next
 * piece pays for those. */
static double mma_cycles_beside(struct runner *runner)
{
    const struct unit *tensor_core = &runner->sm->tensor_core;
    const double queued = fmax(tensor_core->free_at - runner->now, 0);
    const double since = runner->piece_end == runner->now ? tensor_core->busy - runner->mma_cycles_seen : 0;
    runner->mma_cycles_seen = tensor_core->busy;
    return fmax(queued, since);
}

void runner_run_piece(struct chip *chip, struct runner *runner, const struct piece *piece)
{
    struct action *action = runner->action;
    struct sm *sm = runner->sm;
    const double awaited = fmax(piece->awaits_own_loads ? runner->loads_done : 0,
                                piece->awaits_earlier_loads ? runner->earlier_loads_done : 0);
    if (runner_wait_until(runner, awaited, &action->stalled_for_loads) ||
        (piece->busy[PIPE_MEMORY] > 0 &&
         runner_wait_until(runner, sm->stores_taken, &action->stalled_behind_stores)))
        return;
    const double issue = piece->busy[PIPE_ISSUE], longest = fmaxf(piece->cycles, piece->issue_beside_mma);
    const double beside_mma = fmin(mma_cycles_beside(runner) / longest, 1);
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
    runner->now = runner->piece_end = end;
    runner->piece++;
}
