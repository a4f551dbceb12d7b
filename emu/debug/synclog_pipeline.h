/* The pipeline that a synclog implies. The log has no sizes and does not say which barrier is for what, so
 * both are inferred, and left open where it allows more than one reading. */
#pragma once

#include "debug/synclog.h"

struct logged_barrier {
    uint32_t address;
    uint64_t count; /* 0 if no thread that logs initialised it */
    uint64_t inits, arrivals, waits, loads;
    uint64_t most_bytes;
    uint64_t refills; /* runs of loads that directly follow a wait for it */
    uint32_t waiters; /* warps */
    bool frees_tiles;

    /* As far as the log has been checked: */
    uint64_t armed; /* by arrive_and_expect_tx */
    const struct entry *invalidation;
    struct {
        const struct entry *unused[2]; /* its latest wait for each parity, until an MMA relies on it */
        uint64_t loads_awaited;
    } warps[SYNCLOG_WARPS];
};

/* Where TMA loads go. */
struct logged_tile {
    uint32_t start;
    uint64_t map, total_loads;
    struct logged_barrier *full; /* that all its loads signal; NULL if there is no one such */
    struct logged_barrier
        *empty; /* each wait for which leads to one load of it, and no other does; or NULL */

    /* As far as the log has been checked: */
    uint64_t loads;
    const struct entry *load, *wait_before_load;
    struct {
        const struct entry *mma, *release; /* since that load */
        uint64_t group;
    } readers[SYNCLOG_WARPS];
};

struct logged_pipeline {
    struct arena arena;
    struct logged_barrier *barriers[SYNCLOG_SHARED_BYTES / 8];
    struct logged_tile *chunks[SYNCLOG_SHARED_BYTES / 16]; /* the tile that each may be in */
    VEC(struct logged_tile *) tiles;                       /* by address */
};

/* NULL when out of memory. */
struct logged_pipeline *pipeline_infer(const struct synclog *log);
void pipeline_free(struct logged_pipeline *pipeline);

static inline bool entry_has_barrier(const struct entry *entry)
{
    return entry->kind >= ENTRY_INIT && entry->kind <= ENTRY_LOAD;
}

static inline struct logged_barrier *barrier_of(const struct logged_pipeline *pipeline,
                                                const struct entry *entry)
{
    return pipeline->barriers[entry->fields[ENTRY_BARRIER] / 8];
}

/* NULL if no load is known to write there. */
static inline struct logged_tile *tile_at(const struct logged_pipeline *pipeline, uint64_t address)
{
    return pipeline->chunks[address / 16];
}
