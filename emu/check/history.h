/* The accesses to a piece of memory that later ones must be ordered after. */
#pragma once

#include "check/order.h"

struct record {
    const struct place *place;
    uint32_t time, lanes; /* for CHANNEL_PHASE, the time is the mbarrier's */
    uint16_t parts;       /* the bytes of a chunk, or the halves of a quarter of tensor memory */
    uint16_t warp;        /* in the cluster */
    uint16_t barrier;     /* for CHANNEL_PHASE, its index */
    uint8_t kind;         /* of operation */
    uint8_t channel;      /* in which it finishes */
    /* Each lane in turn has `lane_bytes` from `first_byte` on. If that is 0, they all have all the parts. */
    uint8_t first_byte, lane_bytes;
    bool writes;
    bool is_strong;    /* atomic or volatile */
    bool is_duplicate; /* an unordered store put the same bytes there */
};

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

/* Adds a record that has been checked against the others, and forgets those that it stands in for. False when
 * out of memory. */
bool history_add(struct history *history, struct arena *arena, const struct record *added);

bool history_has_write(const struct history *history);
