/* The ways between the SMs and L2, which they all share. */
#pragma once

#include "timing/cache.h"

enum { MOST_GPCS = 64, GPC_TEAMS = 3 };

struct memory_system {
    const struct profile *profile;
    struct link {
        struct unit inward, outward[GPC_TEAMS];
        double load, load_time; /* the share of the time before that, for which reads kept the way in */
    } links[MOST_GPCS];         /* between each group of SMs and L2 */
    struct flight *flights;
    struct cache l2;
};

static inline unsigned gpc_count(const struct profile *profile)
{
    return (unsigned)fmin(profile->chip.gpcs, MOST_GPCS);
}

/* NULL when out of memory. */
struct memory_system *memory_create(const struct profile *profile, bool is_cold);
void memory_destroy(struct memory_system *self);

/* For how long the busiest way to L2 or back has been busy. */
double memory_busiest_link(const struct memory_system *self);

/* These return when the last byte is in the SM; in another, which a multicast also reaches; or has left. */
double memory_read(struct memory_system *self, struct request request);
double memory_deliver(struct memory_system *self, struct sm *sm, struct request request);
double memory_write(struct memory_system *self, struct request request);
