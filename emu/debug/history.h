/* Every move of data in a replay so far, for following a value back to where it came from. */
#pragma once

#include "debug/product.h"

struct event {
    const char *noun; /* "a TMA load" */
    const struct place *place;
    const struct product *product; /* an MMA; else `size` bytes are written at `to` */
    struct spot to, from;          /* the latter is STORE_NONE unless they are a copy */
    uint64_t size;
    bool combines; /* with what was there */
};

struct history {
    struct observer observer;
    struct replay *replay;
    struct arena arena;
    VEC(struct event) events;
    struct span source; /* that the running copy has read */
    bool out_of_memory;
};

/* Runs the trace again, as far as `replay` has got. Free the history even if that fails. */
tcemu_status history_of(const struct replay *replay, struct history *history, struct findings *findings);
void history_free(struct history *history);

/* The last event to write the spot before `before`, which is NULL for now. NULL if there is none. */
const struct event *history_find(const struct history *history, struct spot spot, const struct event *before);

/* Where a copy took the spot's value from. */
static inline struct spot event_source(const struct event *event, struct spot spot)
{
    return spot_after(event->from, 8 * (spot.address - event->to.address) + spot.bit);
}
