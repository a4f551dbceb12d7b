#include "check/order.h"

bool order_init(struct cluster_order *order, const struct cluster *cluster)
{
    unsigned each = cluster->ctas->warp_count;
    *order = (struct cluster_order){.warp_count = cluster->shape->cta_count * each, .actor_count = 1};
    order->warps = calloc(order->warp_count, sizeof *order->warps);
    for (unsigned i = 0; order->warps && i < order->warp_count; i++) {
        order->warps[i].warp = &cluster->ctas[i / each].warps[i % each];
        order->warps[i].views[0].lanes = ALL_LANES;
        order->warps[i].view_count = 1;
    }
    return order->warps != NULL;
}

void order_free(struct cluster_order *order)
{
    for (unsigned i = 0; order->warps && i < order->warp_count; i++) {
        struct warp_order *warp = &order->warps[i];
        for (size_t view = 0; view < ARRAY_SIZE(warp->views); view++)
            clock_free(&warp->views[view].clock);
        for (size_t kind = 0; kind < ARRAY_SIZE(warp->groups); kind++)
            free(warp->groups[kind]);
    }
    free(order->warps);
}

uint16_t order_new_actor(struct cluster_order *order)
{
    order->failed |= order->actor_count == UINT16_MAX;
    return order->failed ? 0 : (uint16_t)order->actor_count++;
}

uint16_t order_actor(struct cluster_order *order, struct warp_order *warp, enum channel channel)
{
    if (!warp->actors[channel])
        warp->actors[channel] = order_new_actor(order);
    return warp->actors[channel];
}

static struct progress of_lanes(struct progress own, uint32_t lanes)
{
    if (lanes == ALL_LANES)
        return own;
    return own.some && own.lanes & lanes ? (struct progress){0, own.some, own.lanes & lanes}
                                         : (struct progress){0, own.all, lanes};
}

static void tell_own(struct cluster_order *order, struct warp_order *warp, uint32_t lanes, struct clock *to)
{
    lanes = whole_if_alive(warp, lanes);
    for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++) {
        struct progress own = warp->own[channel];
        if (own.all | own.some)
            order->failed |= !clock_learn(to, order_actor(order, warp, channel),
                                          channel >= CHANNEL_LOAD_USED ? own : of_lanes(own, lanes));
    }
}

void order_release(struct cluster_order *order, struct warp_order *warp, uint32_t lanes, struct clock *to)
{
    for (const struct view *view = warp->views; view < warp->views + warp->view_count; view++)
        if (view->lanes & lanes)
            order->failed |= !clock_join(to, &view->clock);
    tell_own(order, warp, lanes, to);
}

/* Afterwards each view has only lanes that are among these, or only others. Returns a bit for each of the
 * former. */
static uint32_t split_views(struct cluster_order *order, struct warp_order *warp, uint32_t lanes)
{
    uint32_t inside = 0;
    lanes = whole_if_alive(warp, lanes);
    for (unsigned i = 0, count = warp->view_count; i < count; i++) {
        struct view *view = &warp->views[i];
        if (!(view->lanes & lanes))
            continue;
        inside |= 1U << i;
        if (view->lanes & ~lanes) {
            struct view *rest = &warp->views[warp->view_count++];
            rest->lanes = view->lanes & ~lanes;
            view->lanes &= lanes;
            clock_clear(&rest->clock);
            order->failed |= !clock_join(&rest->clock, &view->clock);
        }
    }
    return inside;
}

void order_acquire(struct cluster_order *order, struct warp_order *warp, uint32_t lanes,
                   const struct clock *from)
{
    FOR_EACH_BIT (i, split_views(order, warp, lanes))
        order->failed |= !clock_join(&warp->views[i].clock, from);
}

void order_learn(struct cluster_order *order, struct warp_order *warp, uint32_t lanes, unsigned actor,
                 uint32_t time)
{
    FOR_EACH_BIT (i, split_views(order, warp, lanes))
        order->failed |= !clock_learn(&warp->views[i].clock, actor, (struct progress){.all = time});
}

void order_meet(struct cluster_order *order, struct warp_order *warp, uint32_t lanes)
{
    uint32_t inside = split_views(order, warp, lanes);
    if (!inside)
        return;
    struct view *first = &warp->views[lowest_bit(inside)];
    for (struct view *view = warp->views + warp->view_count - 1; view > first; view--) {
        if (!(inside >> (view - warp->views) & 1))
            continue;
        first->lanes |= view->lanes;
        order->failed |= !clock_join(&first->clock, &view->clock);
        struct view spare = *view;
        *view = warp->views[--warp->view_count];
        warp->views[warp->view_count] = spare;
    }
    tell_own(order, warp, lanes, &first->clock);
}

void order_finish(struct warp_order *warp, uint32_t lanes, enum channel channel, uint32_t time)
{
    warp->own[channel] =
        progress_join(warp->own[channel], progress_of_lanes(time, whole_if_alive(warp, lanes)));
}

/* The fence covers the lanes' own accesses, and those of others that they have heard of. */
void order_proxy_fence(struct cluster_order *order, struct warp_order *warp, uint32_t lanes)
{
    static const enum channel pairs[][2] = {{CHANNEL_ISSUED, CHANNEL_FENCED},
                                            {CHANNEL_COPIED, CHANNEL_COPY_FENCED}};
    uint32_t inside = split_views(order, warp, lanes);
    for (size_t pair = 0; pair < ARRAY_SIZE(pairs); pair++) {
        enum channel before = pairs[pair][0], after = pairs[pair][1];
        warp->own[after] =
            progress_join(warp->own[after], of_lanes(warp->own[before], whole_if_alive(warp, lanes)));
        FOR_EACH_BIT (i, inside) {
            struct clock *clock = &warp->views[i].clock;
            for (struct warp_order *other = order->warps; other < order->warps + order->warp_count; other++) {
                struct progress known = clock_get(clock, other->actors[before]);
                if (known.all | known.some)
                    order->failed |= !clock_learn(clock, order_actor(order, other, after), known);
            }
        }
    }
}

void order_commit(struct cluster_order *order, struct warp_order *warp, uint32_t lanes, enum group_kind kind,
                  uint32_t time)
{
    if (!warp->groups[kind])
        warp->groups[kind] = calloc(1, sizeof *warp->groups[kind]);
    struct groups *groups = warp->groups[kind];
    order->failed |= !groups;
    if (!groups)
        return;
    groups->ring[groups->count % GROUPS_KEPT].time = time;
    groups->ring[groups->count++ % GROUPS_KEPT].lanes = lanes;
}

uint32_t order_group_time(const struct warp_order *warp, unsigned lane, enum group_kind kind,
                          unsigned pending)
{
    const struct groups *groups = warp->groups[kind];
    for (uint64_t back = 1; groups && back <= groups->count; back++) {
        size_t at = (groups->count - back) % GROUPS_KEPT;
        if (back == GROUPS_KEPT || (groups->ring[at].lanes >> lane & 1 && pending-- == 0))
            return groups->ring[at].time;
    }
    return 0;
}

unsigned order_groups_since(const struct warp_order *warp, unsigned lane, enum group_kind kind, uint32_t time)
{
    unsigned count = 0;
    while (count < GROUPS_KEPT && order_group_time(warp, lane, kind, count + 1) >= time)
        count++;
    return count;
}
