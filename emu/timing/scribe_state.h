/* What the scribe's two halves share: scribe.c keeps paths and streams, and deeds.c says what each operation
 * does. */
#pragma once

#include "timing/scribe.h"

#define NO_GATE UINT32_MAX

/* One warp's. */
struct pen {
    VEC(struct pace) path;
    struct deed next;                     /* only the accesses of its stretch, so far */
    uint64_t read_address, write_address; /* the first of each in global memory */
    const struct place *polled;
    size_t polled_at; /* the length of the path at the first try */
    uint32_t cluster_gate;
    uint64_t constant_lines[CONSTANT_CACHES]; /* that it has used */
};

struct mbarrier_gates {
    uint32_t address, open, current;
};

struct scribe {
    struct observer observer;
    struct cluster *cluster;
    struct repertoire *repertoire;
    const struct profile *profile;
    struct script *script;
    struct pen *pens;
    struct map actions;
    bool has_instructions, failed;

    VEC(uint32_t) gates; /* of the deed to come */
    bool signals_peer;
    VEC(struct mbarrier_gates) mbarriers;
    uint32_t (*named_gates)[NAMED_BARRIERS];
    uint32_t cluster_gate;
    uint64_t cluster_phase; /* one more than that gate's */
    struct l1_line *l1;
};

static inline struct pen *pen_of(const struct scribe *self, const struct warp *warp)
{
    return &self->pens[warp->cta->rank * warp->cta->warp_count + warp->index];
}

/* Ends the warp's stretch with a deed, whose gates are `self->gates`. */
void scribe_write(struct scribe *self, const struct warp *warp, const struct op *op, struct deed deed,
                  uint64_t tma_address);

/* Says what the instruction that is executing turns out to be. */
void scribe_name_work(struct scribe *self, const struct warp *warp, const char *recipe);

/* Forgets what the warp did since it last tried the same, and returns whether it had. */
bool scribe_fold_poll(struct scribe *self, const struct warp *warp, const struct op *op);

void scribe_note_extent(struct scribe *self, struct extent extent);

/* For loads, stores and the like. False if the operation is of another kind. */
bool scribe_tally_access(struct scribe *self, const struct warp *warp, const struct op *op);

void deeds_on_issue(struct observer *observer, const struct warp *warp, const struct op *op);
void deeds_on_complete(struct observer *observer, const struct warp *warp, const struct op *op);
void deeds_on_signal(struct observer *observer, const struct warp *warp, const struct op *op,
                     const struct mbarrier_event *event);
