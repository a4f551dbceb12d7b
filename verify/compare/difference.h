/* The GPU's version of an output against the emulator's, tile by tile. */
#pragma once

#include "base/finding.h"
#include "verify/compare/bad_tile.h"
#include "verify/compare/output.h"

struct differing_tile {
    struct bad_tile bad;
    struct area extent; /* the least that holds the elements that differ */
    size_t written;     /* elements */
    tcemu_dim block;    /* that wrote the first that differs, if the output has writers */
    uint64_t ulps;      /* the most that two numbers are apart */
    size_t nans;        /* elements in which a side has no number */
};

/* A zeroed one is empty. */
struct difference {
    struct tiles compared; /* those that the emulator wrote in */
    size_t elements;
    size_t inexact;      /* elements whose bits differ, within their bounds */
    double widest_bound; /* of those */
    VEC(struct differing_tile) differing;
};

/* Compares one more tile. False when out of memory. */
bool difference_add(struct difference *self, const struct output *output, struct tile tile);
void difference_free(struct difference *self);

/* Adds a mismatch with a note for each of the first tiles that differ. `name` says of what. */
void difference_report(const struct difference *self, const struct output *output, const char *name,
                       struct findings *findings);

/* The list of tiles that differ. */
json_t *difference_json(const struct difference *self, const struct output *output);
