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

/* Pieces that copies and MMAs have treated alike, which is most of them, share one. NULL is empty. */
struct history {
    union {
        uint64_t checked_by;  /* the number of an operation that need not look at it again */
        struct history *next; /* while it is spare */
    };
    uint32_t users;
    uint16_t count;
    uint8_t size_class;
    struct record records[];
};

enum { HISTORY_SIZE_CLASSES = 15 };

/* Where histories come from, and go back to. */
struct histories {
    struct arena *arena;
    struct history *spare[HISTORY_SIZE_CLASSES];
};

#define FOR_EACH_RECORD(item, history)                                      \
    for (const struct record *item = (history) ? (history)->records : NULL; \
         item && item < (history)->records + (history)->count; item++)

/* The lanes that had one of the bytes. */
uint32_t record_lanes_at(const struct record *record, unsigned byte);

/* Adds a record that has been checked against the others, and forgets those that it stands in for. False when
 * out of memory. */
bool history_add(struct histories *histories, struct history **history, const struct record *added);

/* Makes it empty. */
static inline void history_drop(struct histories *histories, struct history **history)
{
    struct history *old = *history;
    *history = NULL;
    if (old && --old->users == 0) {
        old->next = histories->spare[old->size_class];
        histories->spare[old->size_class] = old;
    }
}

/* One record on its way to many pieces. */
struct addition {
    struct record record;
    struct history *before, *after; /* of the latest piece */
};

static inline bool stands_in_for_all(const struct record *record)
{
    return record->parts == UINT16_MAX && record->writes && !record->is_strong;
}

/* Like history_add, but a piece that ends up like the one before shares its history. */
static inline bool history_add_alike(struct histories *histories, struct history **history,
                                     struct addition *addition)
{
    if (addition->after && (*history == addition->before || stands_in_for_all(&addition->record))) {
        addition->after->users++;
        history_drop(histories, history);
        *history = addition->after;
        return true;
    }
    addition->before = *history;
    bool added = history_add(histories, history, &addition->record);
    addition->after = added ? *history : NULL;
    return added;
}

/* For when the caller has itself given `after` to `count` pieces that had `before`. */
static inline void history_count_moves(struct histories *histories, struct history *before,
                                       struct history *after, uint32_t count)
{
    if (count == 0)
        return;
    after->users += count;
    if (before)
        before->users -= count - 1;
    history_drop(histories, &before);
}

/* True only the first time that an operation asks about a history. */
static inline bool history_is_new_to(struct history *history, uint64_t operation)
{
    if (!history || history->checked_by == operation)
        return false;
    history->checked_by = operation;
    return true;
}

bool history_has_write(const struct history *history);
