/* Vector clocks. An actor is one kind of activity of one warp, or the phases of one mbarrier. */
#pragma once

#include "base/bits.h"
#include "base/vec.h"

/* What all of an actor's lanes did up to the time `all`, and what `lanes` did up to `some`. */
struct progress {
    uint32_t all, some, lanes;
};

/* Actors past its end have made no progress, and nor does actor 0. A zeroed one knows nothing. */
struct clock {
    VEC(struct progress) actors;
};

static inline bool progress_covers(struct progress progress, uint32_t time, uint32_t lanes)
{
    return time <= progress.all || (time <= progress.some && !(lanes & ~progress.lanes));
}

static inline struct progress progress_of_lanes(uint32_t time, uint32_t lanes)
{
    return lanes == UINT32_MAX ? (struct progress){time, 0, 0} : (struct progress){0, time, lanes};
}

/* Where three groups of lanes would be needed it claims too much, which can hide a race but not invent one.
 */
static inline struct progress progress_join(struct progress a, struct progress b)
{
    struct progress newer = a.some >= b.some ? a : b, older = a.some >= b.some ? b : a;
    newer.all = MAX(a.all, b.all);
    if (older.some > newer.all && (newer.lanes | older.lanes) == UINT32_MAX)
        newer.all = older.some;
    else if (older.some > newer.all)
        newer.lanes |= older.lanes;
    return newer.some > newer.all ? newer : (struct progress){newer.all, 0, 0};
}

static inline struct progress clock_get(const struct clock *clock, unsigned actor)
{
    return actor < clock->actors.count ? clock->actors.items[actor] : (struct progress){0};
}

/* These return false when out of memory. */
bool clock_learn(struct clock *clock, unsigned actor, struct progress progress);
bool clock_join(struct clock *clock, const struct clock *other);

static inline void clock_clear(struct clock *clock)
{
    clock->actors.count = 0;
}

static inline void clock_free(struct clock *clock)
{
    VEC_FREE(&clock->actors);
}
