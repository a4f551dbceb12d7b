/* Happens-before. Each warp has a time, which counts its operations. What it knows to have finished is a
 * clock, or one for each group of lanes whose histories differ. */
#pragma once

#include "check/clock.h"
#include "machine/machine.h"

/* The ways in which what a warp issued can be finished. Each is an actor. */
enum channel {
    CHANNEL_ISSUED, /* which is all that an ordinary access needs */
    CHANNEL_FENCED, /* and has since passed a proxy fence */
    CHANNEL_COPIED, /* cp.async */
    CHANNEL_COPY_FENCED,
    CHANNEL_BULK_READ, /* a bulk group has read its source */
    CHANNEL_BULK_WRITTEN,
    CHANNEL_MMA, /* tcgen05.mma, cp and shift; or wgmmas, counted, for the first warp of a warpgroup */
    /* What one lane knows of the rest holds for the whole warp. */
    CHANNEL_LOAD_USED,
    CHANNEL_TMEM_LOAD_USED,
    CHANNEL_TMEM_LOADED,
    CHANNEL_TMEM_STORED,
    CHANNEL_TMEM_FENCED, /* by tcgen05.fence::before_thread_sync */
    CHANNEL_COUNT,
    CHANNEL_PHASE = CHANNEL_COUNT, /* no warp's: an mbarrier's phase has completed */
};

struct view {
    uint32_t lanes;
    struct clock clock;
};

/* When the latest groups of one kind were committed. */
enum { GROUPS_KEPT = 64 };
struct groups {
    struct {
        uint32_t time, lanes;
    } ring[GROUPS_KEPT];
    uint64_t count;
};

struct warp_order {
    const struct warp *warp;
    uint32_t now;
    uint16_t actors[CHANNEL_COUNT];     /* 0 until others first hear of the channel */
    struct progress own[CHANNEL_COUNT]; /* what each lane knows of itself */
    struct view views[WARP_LANES];
    unsigned view_count;
    struct groups *groups[GROUP_USED_TMEM + 1];
};

/* The order of one cluster. Running out of memory or of actors sets `failed`, after which it means nothing.
 */
struct cluster_order {
    struct warp_order *warps; /* by rank, then index */
    unsigned warp_count, actor_count;
    bool failed;
};

bool order_init(struct cluster_order *order, const struct cluster *cluster);
void order_free(struct cluster_order *order);

uint16_t order_new_actor(struct cluster_order *order);
uint16_t order_actor(struct cluster_order *order, struct warp_order *warp, enum channel channel);

/* Moves a warp on to its next operation. */
static inline void order_tick(struct cluster_order *order, struct warp_order *warp)
{
    warp->own[CHANNEL_ISSUED].all = ++warp->now;
    order->failed |= warp->now == UINT32_MAX;
}

/* Adds what some lanes know to a clock, and the reverse. */
void order_release(struct cluster_order *order, struct warp_order *warp, uint32_t lanes, struct clock *to);
void order_acquire(struct cluster_order *order, struct warp_order *warp, uint32_t lanes,
                   const struct clock *from);
void order_learn(struct cluster_order *order, struct warp_order *warp, uint32_t lanes, unsigned actor,
                 uint32_t time);

/* The lanes pool what they know. */
void order_meet(struct cluster_order *order, struct warp_order *warp, uint32_t lanes);

/* The lanes learn that what they issued up to `time` has finished in that way. */
void order_finish(struct warp_order *warp, uint32_t lanes, enum channel channel, uint32_t time);

void order_proxy_fence(struct cluster_order *order, struct warp_order *warp, uint32_t lanes);

void order_commit(struct cluster_order *order, struct warp_order *warp, uint32_t lanes, enum group_kind kind,
                  uint32_t time);

/* When a lane committed the newest of its groups but for `pending`; 0 if it has no more than those. */
uint32_t order_group_time(const struct warp_order *warp, unsigned lane, enum group_kind kind,
                          unsigned pending);

/* The most groups that a wait may leave pending, if it is to cover what the lane issued at `time`. */
unsigned order_groups_since(const struct warp_order *warp, unsigned lane, enum group_kind kind,
                            uint32_t time);

/* Lanes that have exited do not hold back the rest. */
static inline uint32_t whole_if_alive(const struct warp_order *warp, uint32_t lanes)
{
    return warp->warp->alive & ~lanes ? lanes : ALL_LANES;
}

/* Some lanes, about to do something. */
struct viewer {
    const struct warp_order *warp;
    const struct clock *clock;
    uint32_t lanes;
};

static inline struct viewer order_viewer(const struct warp_order *warp, uint32_t lanes)
{
    const struct view *view = warp->views;
    while (view + 1 < warp->views + warp->view_count && !(view->lanes & lanes & -lanes))
        view++;
    return (struct viewer){warp, &view->clock, lanes};
}

/* Whether what the `lanes` of `who` issued at `time` has finished in that way, for all the viewer knows. */
static inline bool viewer_knows(const struct viewer *viewer, const struct warp_order *who,
                                enum channel channel, uint32_t time, uint32_t lanes)
{
    if (progress_covers(clock_get(viewer->clock, who->actors[channel]), time, lanes))
        return true;
    return who == viewer->warp && (lanes == viewer->lanes || channel >= CHANNEL_LOAD_USED) &&
           progress_covers(who->own[channel], time, lanes);
}

/* The same, if it knows that of any lane. */
static inline bool viewer_knows_of_any(const struct viewer *viewer, const struct warp_order *who,
                                       enum channel channel, uint32_t time)
{
    return progress_covers(clock_get(viewer->clock, who->actors[channel]), time, 0) ||
           (who == viewer->warp && progress_covers(who->own[channel], time, 0));
}
