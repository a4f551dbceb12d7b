/* The checker: an observer that finds what is wrong with a kernel by the rules, whatever the schedule, and
 * even if its results are right. docs/checker.md describes those rules. */
#pragma once

#include "machine/machine.h"
#include "machine/options.h"

/* Rows of global memory that one TMA store writes. */
struct stored_rows {
    uint64_t start, pitch;
    uint32_t bytes, count;
    const struct place *place;
};

/* The stores that a launch's clusters had not waited for when they set a flag. Zeroed at first. Clusters use
 * it only once it is their turn, so it needs no lock. */
struct publications {
    VEC(struct publication {
        struct stored_rows rows;
        uint64_t flag;
        const struct place *place;
        tcemu_dim block;
    }) list;
};

struct checker;

/* Before any operation. Shared memory that holds no poison counts as written. NULL when out of memory. */
struct checker *checker_attach(struct cluster *cluster, const struct run_options *options,
                               struct publications *publications);
void checker_free(struct checker *checker);

/* The lanes of a register that hold `bytes` just as they were loaded from global memory, and from where. None
 * if no checker watches the warp. */
struct loaded_lanes {
    uint32_t lanes;
    const uint64_t *addresses;
};

struct loaded_lanes checker_loaded_lanes(const struct warp *warp, const struct row *row, unsigned bytes);

/* Whether it is an error that spoils nothing in the emulator, so that checking goes on after it. */
bool is_hazard(const tcemu_finding *finding);

/* The part of its memory that grows with what a kernel does. 0 for NULL. */
size_t checker_history_bytes(const struct checker *checker);

/* Adds what the cluster and its checker, which may be NULL, have found so far
 * to `to`. A fault that follows an error of the checker's becomes a note on that. */
void checker_conclude(struct checker *checker, struct cluster *cluster, struct findings *to);
