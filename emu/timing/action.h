/* A warp's part in a launch, as a string of actions. Each is a stretch of ordinary instructions, and then one
 * deed. Actions repeat, so a stream only numbers them.
 *
 * Every phase of every kind of barrier is a gate: it opens when the last of the signals that the emulator
 * counted for it has come. So the model needs no second account of how barriers work, and cannot deadlock. */
#pragma once

#include "timing/stretch.h"
#include "timing/traffic.h"

enum deed_kind {
    DEED_PAUSE,
    DEED_SIGNAL,       /* its gates, after the delay */
    DEED_SIGNAL_AFTER, /* likewise, once the warp's work in a queue is done */
    DEED_WAIT,         /* for its gate, if it has one */
    DEED_COMMIT,       /* makes a group of the work in a queue */
    DEED_AWAIT,        /* all groups but the `pending` newest */
    DEED_BLOCK_FENCE,  /* waits for the SM's accesses to shared memory */
    DEED_CHIP_FENCE,   /* waits for the SM's stores, and a round trip to L2 */
    DEED_CONSTANT,     /* the warp's first use of a line of constants */
    DEED_WGMMA,
    DEED_TCGEN05, /* an MMA, or a copy to tensor memory */
    DEED_TMEM_MOVE,
    DEED_TMA_LOAD,
    DEED_TMA_STORE,
    DEED_TMA_TO_PEER,
};

enum queue { QUEUE_MMA, QUEUE_TMA, QUEUE_CP_ASYNC, QUEUE_TMEM_LOAD, QUEUE_TMEM_STORE, QUEUES };

/* Lines that lie this far apart are taken for one. */
enum { CONSTANT_LINES = 64, CONSTANT_CACHES = 2 };

/* It is compared byte by byte, so it has no padding. */
struct deed {
    uint64_t path; /* a hash of the stretch's paces */
    const struct place *place;
    uint64_t tensor_map;
    struct traffic loads, copies, stores; /* of the stretch, in global memory */
    uint32_t wavefronts;                  /* of the stretch, in shared memory */

    enum deed_kind kind;
    enum op_kind op;
    enum queue queue;
    uint32_t pending, gates;
    uint32_t barrier; /* an mbarrier's offset, or the number of a named barrier or a line of constants */
    float hold;       /* how long it keeps the warp */
    float delay;      /* from its end to its effect */

    float busy;            /* how long it keeps its unit */
    float math, operands;  /* of that, how long an MMA would take at the peak rate, and reads shared memory */
    struct traffic copied; /* by TMA */
    uint32_t other_ranks;  /* that take part */
    uint32_t unused;
};

_Static_assert(sizeof(struct deed) == 112, "a deed has padding");

/* What ended a wait. */
enum cause { CAUSE_WARP, CAUSE_LOAD, CAUSE_STORE, CAUSE_MMA, CAUSE_TMEM, CAUSE_FENCE, CAUSES };

struct action {
    struct deed deed;
    const struct stretch *stretch;

    /* Filled in as the cluster is timed. Warps have a word for each rank. */
    double stalled[CAUSES];
    double stalled_for_loads, stalled_behind_stores; /* within the stretch */
    const struct place *culprit;
    uint32_t *warps;
};

static inline bool stretch_has_address(const struct deed *deed)
{
    return deed->loads.bytes || deed->copies.bytes || deed->stores.bytes;
}

/* An action's number is followed by the first addresses that the stretch reads and writes, and then TMA's,
 * where they have any, each as two words; and by the numbers of its gates. */
typedef VEC(uint32_t) stream_words;

/* All that a cluster did. */
struct script {
    stream_words *streams; /* block after block */
    unsigned warp_count;
    VEC(struct action *) actions;
    VEC(uint32_t) signal_counts; /* of each gate */
    VEC(struct extent) extents;
    unsigned tmem_columns; /* the most that a block held */
    struct arena arena;
};

void script_free(struct script *script);
