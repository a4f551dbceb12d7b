/* A warp that executes PTX. Its lanes run together, as strands that split at branches and merge again. */
#pragma once

#include "base/random.h"
#include "base/text.h"
#include "check/check.h"
#include "check/overlap.h"
#include "ptx/backlog.h"
#include "ptx/module.h"
#include "timing/scribe.h"

/* One launch. It does not change while clusters run. */
struct grid {
    const struct kernel *kernel;
    tcemu_launch_config config; /* with the cluster's size filled in */
    bool has_clusters;          /* the launch or the kernel asked for them */
    uint64_t number;            /* launches so far, with this one */
    const tcemu_device *device;
    const struct run_options *options;
    struct cluster_shape shape;
    struct backlog *backlog;
    struct publications *publications;
    uint64_t workspace; /* of a cooperative launch, else 0 */
};

/* One activation of a function. Strands that split inside it share it. */
struct frame {
    struct frame *caller;
    const struct insn *call; /* in the caller */
    const struct function *function;
    uint32_t first_row, local_start;
    unsigned depth, users;
};

struct strand {
    uint32_t lanes;
    const struct insn *next;
    struct frame *frame;
    bool parked;      /* at `next`, until the members are all there */
    uint32_t members; /* lanes that have exited do not count */
};

/* How a warp last looked at something that others change. */
enum poll { POLL_NONE, POLL_READ, POLL_IN_VAIN };

struct ptx_warp {
    struct warp *machine;
    struct cluster_run *run;
    struct strand strands[WARP_LANES];
    unsigned strand_count;
    struct strand *strand; /* the one that is executing */

    struct row *rows;
    uint32_t row_count;
    uint8_t *local; /* local_bytes for each lane in turn */
    uint32_t local_bytes;
    struct lane_stack *stacks; /* of alloca, for each lane; NULL until one is used */
    struct row carry;
    struct row *accumulators[WGMMA_MAX_D_REGISTERS]; /* of its latest wgmma */
    uint32_t accumulator;                            /* the bit for those, until they are settled */

    tcemu_status status;
    bool is_synchronised; /* it has issued no operation since all its lanes last met */
    bool interrupted;     /* the strands, the frame or the status changed: leave the inner loop */
    enum poll poll;       /* since the last backward branch */
    enum poll yielded;    /* what ended the time slice, if a polling loop did */
    uint64_t changes_before_slice;
    bool ends_slice;
    bool is_held; /* past griddepcontrol.wait, while the rest of the cluster does what it can */
    uint64_t polled_address;
    unsigned slices_polling;
};

/* When the lanes that are next in line cannot get on, whether other lanes of their warp run in their place.
 */
enum fairness { FAIR_NEVER, FAIR_TO_POLLING, FAIR_ALWAYS };

/* The rounds since a cluster last changed memory, or learnt that another had. */
struct idleness {
    uint64_t rounds, global_reads_at_start, remembered_state;
    uint64_t steps_in_vain; /* in rounds in which every warp only repeated a poll */
    bool is_at_mbarrier, repeated_once, is_stuck;
};

/* One cluster of a launch. */
struct cluster_run {
    const struct grid *grid;
    uint64_t index; /* in the grid, x first */
    struct cluster *cluster;
    struct checker *checker;       /* NULL if there is nothing to check */
    struct overlap_watch *overlap; /* NULL unless dependent launches are checked */
    unsigned rounds_to_hold;       /* the warps that are held, if there are any */
    bool lacked_workspace;
    struct scribe *scribe; /* NULL unless the launch is timed */
    struct ptx_warp *warps;
    unsigned warp_count;
    struct random schedule;
    uint64_t steps, skipped_cycles, clock_reads;
    uint32_t refused_blocks; /* ranks that have seen a try_cancel fail */
    struct idleness idle;
    struct text output; /* what it printed */
};

/* False when out of memory. */
bool warp_start(struct ptx_warp *warp, struct cluster_run *run, struct warp *machine);
void warp_free(struct ptx_warp *warp);

/* Executes until the warp blocks, ends, goes round a polling loop or has used its budget. */
tcemu_status warp_run(struct ptx_warp *warp, unsigned budget, enum fairness fairness);

/* Differs whenever the registers, local memory or position do. */
uint64_t warp_fingerprint(const struct ptx_warp *warp, uint64_t hash);

/* In a deadlock: a finding if a few lanes wait for the rest at an instruction that needs them all. */
tcemu_status warp_report_stragglers(struct ptx_warp *warp);

/* Makes warp->machine->waits_on say why the warp cannot go on, for the report of a deadlock. */
void warp_describe_wait(struct ptx_warp *warp);

/* The rest is for the handlers of instructions. */

/* Sends `lanes` of the executing strand to `target`, splitting it if need be. Returns their strand. */
struct strand *warp_send(struct ptx_warp *warp, uint32_t lanes, const struct insn *target);
void warp_exit(struct exec *exec, const struct insn *insn);

/* Enters a function with a strand. False when out of memory. */
bool warp_push_frame(struct ptx_warp *warp, struct strand *strand, const struct function *function,
                     const struct insn *call);
void warp_pop_frame(struct strand *strand);

/* The lane from which each lane of a shfl gets its value. Returns the lanes for which that was in range. */
uint32_t shuffle_sources(const struct exec *exec, const struct insn *insn, uint8_t from[WARP_LANES]);

/* Hands an operation to the machine, with the instruction's place and, unless it has its own, the lanes. */
void warp_issue(struct exec *exec, const struct insn *insn, struct op *op);

/* Reports a finding about `lanes` and stops the cluster. */
#define warp_fail(exec, insn, lanes, id, ...) \
    warp_stop((exec)->warp, warp_report((exec)->warp->machine, lanes, id, &(insn)->place, __VA_ARGS__))

static inline void warp_stop(struct ptx_warp *warp, tcemu_status status)
{
    if (warp->status == TCEMU_OK)
        warp->status = status;
    warp->interrupted = true;
}

/* For when a wait has passed. If this warp's own copy or MMA made it pass, that would have taken long enough
 * on a GPU for every other waiter to see the phase too. */
static inline void warp_let_others_look(struct ptx_warp *warp)
{
    if (warp->run->cluster->changes != warp->changes_before_slice)
        warp->ends_slice = warp->interrupted = true;
}

static inline struct findings *warp_findings(const struct ptx_warp *warp)
{
    return &warp->run->cluster->findings;
}

static inline struct row row_filled(uint64_t value)
{
    struct row row;
    for (unsigned lane = 0; lane < WARP_LANES; lane++)
        row.lane[lane] = value;
    return row;
}

static inline void write_uniform(const struct exec *exec, const struct operand *operand, uint64_t value)
{
    struct row row = row_filled(value);
    write_row(exec, operand, &row);
}

/* The lanes in which a predicate is true. */
static inline uint32_t true_lanes(const struct row *predicate)
{
    uint32_t lanes = 0;
    for (unsigned lane = 0; lane < WARP_LANES; lane++)
        lanes |= (uint32_t)(predicate->lane[lane] & 1) << lane;
    return lanes;
}
