/* Times a kernel beside its baseline, on the same operands. */
#pragma once

#include "base/random.h"
#include "verify/catalogue/baseline.h"

enum { OURS, THEIRS, CONTENDERS };

struct track {
    int64_t rounds, seconds;
    cudaEvent_t start, stop;
    char *flush; /* four times as large as the L2 cache */
    size_t flush_bytes;
    struct random random;
};

struct track track_open(int64_t rounds, int64_t seconds);
void track_close(struct track *track);

/* A new buffer on the device, with verify's random data. */
char *random_operand(struct track *track, tck_type type, int64_t elements);

struct race {
    const char *name;
    void (*launch)(const void *problem);
    const void *problem;
    struct baseline *baseline; /* or NULL */

    /* A row that both write, to see that they solved the same problem. It has no columns if there is none. */
    const char *rows[CONTENDERS];
    int64_t columns;
    tck_type type;
};

/* Prints the case's line, and frees the baseline. */
void race_run(const struct race *race, const struct track *track);
