/* From an operation's address to host bytes. Every access of the machine goes through here. */
#pragma once

#include "machine/units.h"

/* The CTA that a shared address names, or NULL if there is none. */
static inline struct cta *addressed_cta(const struct warp *warp, enum space space, uint64_t address)
{
    struct cta *own = warp->cta;
    uint64_t rank = address >> RANK_SHIFT;
    if (space == SPACE_SHARED)
        return rank == own->rank ? own : NULL;
    return rank < own->cluster->shape->cta_count ? &own->cluster->ctas[rank] : NULL;
}

static inline uint8_t *find_shared(const struct warp *warp, struct span span)
{
    const struct cta *cta = addressed_cta(warp, span.space, span.address);
    uint32_t offset = shared_offset((uint32_t)span.address);
    return cta && owns_shared(warp->cta->cluster->shape, offset, span.size) ? cta->shared + offset : NULL;
}

/* Its allocation becomes the first of the recent ones. Two are kept, since most loops read two arrays. */
__attribute__((always_inline)) static inline uint8_t *find_global(struct cluster *cluster, struct span span)
{
    const tcemu_allocation **recent = cluster->recent_allocations, *allocation = recent[0];
    if (!allocation || !allocation_holds(allocation, span.address, span.size)) {
        allocation = recent[1];
        if (!allocation || !allocation_holds(allocation, span.address, span.size))
            allocation = global_at_or_below(cluster->shape->global, span.address);
        if (!allocation || !allocation_holds(allocation, span.address, span.size))
            return NULL;
        recent[1] = recent[0];
        recent[0] = allocation;
    }
    return (uint8_t *)allocation->host + (span.address - allocation->address);
}

/* NULL if it is out of range. */
__attribute__((always_inline)) static inline uint8_t *find_span(const struct warp *warp, struct span span)
{
    return span.space == SPACE_GLOBAL ? find_global(warp->cta->cluster, span) : find_shared(warp, span);
}

/* Addresses that are all in range, and their bytes. */
struct window {
    uint64_t address, size;
    uint8_t *host; /* NULL for none */
};

/* The allocation, or the block's shared memory, that holds a span. */
__attribute__((always_inline)) static inline struct window window_around(const struct warp *warp,
                                                                         struct span span)
{
    const struct cluster *cluster = warp->cta->cluster;
    uint8_t *bytes = find_span(warp, span);
    if (!bytes)
        return (struct window){0};
    const tcemu_allocation *allocation = cluster->recent_allocations[0];
    if (span.space == SPACE_GLOBAL)
        return (struct window){allocation->address, allocation->size, allocation->host};
    uint32_t first = cluster->shape->uses_reserved_shared ? 0 : SHARED_START,
             into = shared_offset((uint32_t)span.address) - first;
    return (struct window){span.address - into, cluster->shape->shared_end - first, bytes - into};
}

void report_bad_span(struct warp *warp, const struct op *op, uint32_t lanes, struct span span);
void announce_span(struct warp *warp, const struct op *op, uint32_t lanes, struct span span);
void announce_lanes(struct warp *warp, const struct op *op, enum access access);

/* Returns NULL after a finding about `lanes`, which is always a TCEMU_FAULT. */
__attribute__((always_inline)) static inline uint8_t *memory_at(struct warp *warp, const struct op *op,
                                                                uint32_t lanes, struct span span)
{
    struct cluster *cluster = warp->cta->cluster;
    uint8_t *bytes = find_span(warp, span);
    if (!bytes || (span.address & (span.alignment - 1)) != 0) {
        report_bad_span(warp, op, lanes, span);
        return NULL;
    }
    if (cluster->observers)
        announce_span(warp, op, lanes, span);
    return bytes;
}
