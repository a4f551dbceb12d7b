/* The state of the chip while a launch is timed. Time is in cycles of the SMs, from the launch's start.
 *
 * Warps and TMA engines act in order of time. Every other unit serves in order of arrival, so when work is
 * handed to one, its end is known at once, and it needs no events. */
#pragma once

#include <math.h>

#include "timing/engine.h"
#include "timing/scribe.h"
#include "timing/timing.h"

enum { SCHEDULERS = 4, REMEMBERED_GROUPS = 16, MOST_QUEUED_MMAS = 64, MOST_RANKS = 16 };

struct unit {
    double free_at, busy;
};

/* Returns when the work is done. */
static inline double serve(struct unit *unit, double now, double cycles)
{
    unit->busy += cycles;
    return unit->free_at = fmax(unit->free_at, now) + cycles;
}

struct sm {
    unsigned number, gpc, team;
    struct unit pipes[SCHEDULERS][PIPES], tmem_ports[SCHEDULERS];
    struct unit tensor_core, banks, tma, inward, outward;
    double math, operands;             /* sums over its MMAs */
    double mma_delay, issued;          /* and over the instructions beside them */
    double operand_share;              /* of the banks' cycles, that the latest MMA takes */
    double mma_ends[MOST_QUEUED_MMAS]; /* a ring */
    uint64_t mma_count;
    double fence_start, fence_end; /* of the latest round trip to L2 */
    double stores_done;
    double stores_taken; /* Measured: till then, every access of the SM waits behind those of its warps. */
    struct engine engine;
    double constants[CONSTANT_CACHES * CONSTANT_LINES]; /* when each line has come; 0 until it is asked for */
    unsigned live_warps[SCHEDULERS];
    double first_start, last_end;
    bool is_used;
};

/* Room for one cluster. */
struct berth {
    unsigned first_sm, layer; /* blocks that share an SM are in different layers */
    double free_at;
};

struct gate {
    uint32_t missing;
    double opens;
    const struct action *last; /* whose signal comes last */
    struct runner *waiting;
};

/* A cluster on the chip. */
struct resident {
    struct script *script;
    struct berth berth;
    struct gate *gates;
    struct runner *runners;
    unsigned unfinished; /* warps and copies */
    double start, copies_done;
};

/* A warp on the chip. */
struct runner {
    struct resident *resident;
    struct sm *sm;
    unsigned rank, index, scheduler;
    double now, waits_since;
    bool is_waiting;
    struct runner *next_waiting;

    const uint32_t *word, *end;     /* of its stream */
    struct action *action;          /* NULL between two */
    uint64_t read_name, write_name; /* for its next requests */
    size_t piece;
    double piece_end,
        mma_cycles_seen; /* of its last piece; all that the tensor core had been given by its start */

    unsigned at_wgmma; /* in a warpgroup's first warp: how many of the four are */
    double loads_done, earlier_loads_done;
    struct backlog_of_work { /* times; but for TMA, the engine's numbers of copies */
        double done;
        double groups[REMEMBERED_GROUPS]; /* a ring */
        uint32_t count;
    } queues[QUEUES];
};

/* A line of the kernel at which warps were held up. */
struct stall {
    const struct place *place, *culprit;
    enum op_kind op;
    enum queue queue;
    double cycles[CAUSES], total, largest_part;
    uint32_t first_barrier, last_barrier;
    uint32_t warps[MOST_RANKS];
};

struct event {
    double time;
    uint64_t order : 63; /* breaks ties */
    bool is_engine : 1;
    void *actor; /* a runner, or the engine's SM */
};

struct chip {
    const struct profile *profile;
    struct timed_launch launch;
    struct repertoire repertoire;
    unsigned sm_count, block_warps, blocks_per_sm;
    bool failed; /* memory ran out */

    struct sm *sms;
    struct memory_system *memory;
    struct timeline *timeline;   /* or NULL */
    VEC(struct berth) vacancies; /* a queue */
    size_t first_vacancy;
    VEC(struct resident *) residents;
    VEC(struct event) events; /* a heap */
    uint64_t event_count;

    double least_block, most_block, block_cycles;
    uint64_t block_count;
    double lifetimes[MOST_RANKS][MAX_CTA_WARPS];
    VEC(struct stall) stalls;
};

static inline struct sm *sm_of_rank(const struct runner *runner, unsigned rank)
{
    return runner->sm - runner->rank + rank;
}

/* How long some cycles of shared memory take. Measured: MMAs come first, and others get what is left. */
static inline double beside_operands(const struct profile *profile, const struct sm *sm, double start,
                                     double cycles)
{
    const double share = fmax(1 - sm->operand_share, profile->shared.least_share);
    return cycles + fmin(fmax(sm->tensor_core.free_at - start, 0), cycles / share) * (1 - share);
}

/* Makes the first vacancies, for blocks like those of this script. */
void lay_out_berths(struct chip *chip, const struct script *script);

/* Each goes on at its own time. */
void chip_wake(struct chip *chip, struct runner *runner);
void chip_wake_engine(struct chip *chip, struct sm *sm);

/* Empties a list of waiting warps. They go on no sooner than `time`. */
void chip_wake_all(struct chip *chip, struct runner **waiting, double time);

/* A warp or a copy has ended. With the last, the resident is gone. */
void chip_finish_one(struct chip *chip, struct resident *resident);

/* Gives each of the action's gates one of its signals. */
void signal_gates(struct chip *chip, struct resident *resident, const struct action *action,
                  const uint32_t *gates, double time);

/* Adds the wait to one of its action's `stalled` totals. False if that time has come already. */
static inline bool runner_wait_until(struct runner *runner, double time, double *stalled)
{
    if (time <= runner->now)
        return false;
    *stalled += time - runner->now;
    runner->action->warps[runner->rank] |= 1U << runner->index;
    runner->now = time;
    return true;
}

/* Or waits for the loads that it needs, or behind stores. */
void runner_run_piece(struct chip *chip, struct runner *runner, const struct piece *piece);

/* Runs a warp until its time passes that of another. False if it waits, or has ended. */
bool runner_advance(struct chip *chip, struct runner *runner);

/* Adds what a cluster that has ended was held up by. */
void account_for_stalls(struct chip *chip, const struct resident *resident);

/* The launch's members of the JSON report. NULL when out of memory. */
json_t *account_for_launch(struct chip *chip);
