/* The accesses to a piece of memory that later ones must be ordered after. */
#pragma once

#include "check/order.h"

struct record {
    const struct place *place;
    uint32_t time, lanes; /* for CHANNEL_PHASE, the time is the mbarrier's */
    uint16_t parts;       /* the bytes of a chunk, or the halves of a quarter of tensor memory */
    uint16_t warp : 10;   /* in the cluster */
    uint16_t kind : 6;    /* of operation */
    uint16_t barrier;     /* for CHANNEL_PHASE, its index */
    uint16_t channel : 4; /* in which it finishes */
    /* Each lane in turn has `lane_bytes` from `first_byte` on. If that is 0, they all have all the parts. */
    uint16_t first_byte : 4, lane_bytes : 5;
    bool writes : 1;
    bool is_strong : 1;    /* atomic or volatile */
    bool is_duplicate : 1; /* an unordered store put the same bytes there */
};

_Static_assert(OP_KIND_COUNT <= 64 && CHANNEL_PHASE < 16, "a record has room for every kind and channel");

/* A zeroed one is empty. */
struct history {
    struct record *records;
    uint16_t count, capacity;
};

#define FOR_EACH_RECORD(item, history)                   \
    for (const struct record *item = (history)->records; \
         item && item < (history)->records + (history)->count; item++)

/* The lanes that had one of the bytes. */
uint32_t record_lanes_at(const struct record *record, unsigned byte);

bool history_merge(struct history *history, struct arena *arena, const struct record *added);

/* Adds a record that has been checked against the others, and forgets those that it stands in for. False when
 * out of memory. Copies and MMAs, which take whole chunks, have a short way. */
static inline bool history_add(struct history *history, struct arena *arena, const struct record *added)
{
    if (added->parts == UINT16_MAX && added->writes && !added->is_strong && history->capacity) {
        history->records[0] = *added;
        history->count = 1;
        return true;
    }
    bool is_new_reader = !added->writes && history->count < history->capacity;
    FOR_EACH_RECORD (old, history)
        is_new_reader &= old->writes || old->warp != added->warp;
    if (!is_new_reader)
        return history_merge(history, arena, added);
    history->records[history->count++] = *added;
    return true;
}

bool history_has_write(const struct history *history);
