/* What L2 holds, and the DRAM behind it. */
#pragma once

#include "timing/chip.h"

/* For a part of a TMA box, or for what a warp accesses in one piece of a stretch. Data is known only by a
 * name: the first address of the box or the stretch, plus the number of the part. */
struct request {
    struct sm *sm;
    double now;
    uint64_t name;
    double bytes, requests;
};

struct cache {
    const struct profile *profile;
    bool is_cold;
    struct unit dram;
    double fetched, evicted; /* bytes from it and to it */
    VEC(struct extent) extents;
    double footprint, written; /* their bytes */

    struct cached *entries;   /* NULL while everything is sure to fit */
    double distinct, doubled; /* bytes met so far, and the room that their second copies take */
    double clock;             /* bytes that have gone to the top of the order of use */
};

/* False when out of memory. */
bool cache_note_extent(struct cache *self, struct extent extent);
void cache_free(struct cache *self);

/* Whether the launch finds all its data in L2, left there by one like it. */
bool cache_is_warm(const struct cache *self);

/* Returns when L2 has the data, or has room for it. */
double cache_access(struct cache *self, const struct request *request, bool reads);

static inline size_t slot_of(uint64_t key, size_t slots)
{
    return (size_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> 32) % slots;
}
