/* Numbers a cluster's MMAs as a kernel's author would. A K step is the MMAs up to a commit. */
#pragma once

#include "trace/trace.h"

/* All count from 0. */
struct k_position {
    uint64_t serial; /* of the step, among all those of its issuer */
    uint64_t step;   /* within its tile */
    unsigned mma;    /* within its step */
};

/* A zeroed one has seen nothing. */
struct k_counter {
    struct k_issuer {
        struct k_position latest;
        uint64_t steps;
        bool in_step, has_stored;
    } issuers[TRACE_MAX_CTAS][MAX_CTA_WARPS];
};

/* For every operation, as it is issued. */
void k_counter_see(struct k_counter *self, const struct warp *warp, const struct op *op);

/* The warp that stands for those that issue an MMA together. */
static inline unsigned mma_issuer(const struct warp *warp, const struct op *mma)
{
    return mma->kind == OP_WGMMA ? warp->index - warp->index % WARPGROUP_WARPS : warp->index;
}

/* Of an MMA that is being executed. */
static inline struct k_position k_position_of(const struct k_counter *self, const struct warp *warp,
                                              const struct op *mma)
{
    return self->issuers[warp->cta->rank][mma_issuer(warp, mma)].latest;
}
