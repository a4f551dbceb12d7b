/* The GPU's version of an output against the emulator's, tile by tile. */
#pragma once

#include "verify/capture/output.h"

struct differing_tile {
    size_t row, column;       /* among the tiles */
    struct area area, extent; /* the second is the least that holds the elements that differ */
    size_t written, count;    /* elements, and those of them that differ */
    size_t first_column;      /* in the extent's first row */
    uint64_t block;           /* that wrote that one */
    uint64_t ulps;            /* the most that two numbers are apart */
    size_t nans;              /* elements in which a side has no number */
};

/* A zeroed one is empty. */
struct difference {
    size_t down, across, tiles; /* the last counts only those that the emulator wrote in */
    size_t elements;
    size_t inexact;      /* elements whose bits differ, within their bounds */
    double widest_bound; /* of those */
    VEC(struct differing_tile) differing;
    uint64_t stray_bytes, first_stray; /* that only the GPU changed */
    bool gpu_varies;                   /* another run left other values than the first, beyond their bounds */
};

/* False when out of memory. Free it either way. */
bool difference_find(struct difference *self, const struct output *output);
void difference_free(struct difference *self);

static inline bool difference_fails(const struct difference *self)
{
    return self->differing.count || self->stray_bytes || self->gpu_varies;
}

static inline uint64_t first_offset(const struct output *output, const struct differing_tile *tile)
{
    return output_offset(output, tile->extent.top, tile->first_column);
}
