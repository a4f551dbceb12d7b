/* From the SMs to L2 and DRAM, which they all share. */
#pragma once

#include "timing/chip.h"

enum { MOST_GPCS = 64 };

/* Data is known by its first address: a box of TMA, or what a warp accesses in one piece of a stretch. */
struct request {
    struct sm *sm;
    double now;
    uint64_t address;
    double bytes, requests;
    double not_before; /* when the SM can start on it, if that is later */
};

struct memory_system {
    const struct profile *profile;
    struct unit links[MOST_GPCS], dram;
    VEC(struct extent) extents;
    double footprint; /* their bytes */
    bool is_cold;
    struct flight *flights;
    struct cached *cache;
    double bytes_cached; /* ever */
};

/* NULL or false when out of memory. */
struct memory_system *memory_create(const struct profile *profile, bool is_cold);
bool memory_note_extent(struct memory_system *self, struct extent extent);
void memory_destroy(struct memory_system *self);

/* Whether the launch finds its data in L2, left there by one like it. */
bool memory_is_warm(const struct memory_system *self);

/* These return when the last byte is in the SM; in another, which a multicast also reaches; or has left. */
double memory_read(struct memory_system *self, struct request request);
double memory_deliver(struct memory_system *self, struct sm *sm, struct request request);
double memory_write(struct memory_system *self, struct request request);
