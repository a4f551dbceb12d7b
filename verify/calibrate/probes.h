/* The microbenchmarks of `tcemu bench --calibrate`. Each is a loop whose time hangs on one parameter that the
 * probes before it have not settled. */
#pragma once

#include <tcemu.h>

#include "base/text.h"

enum probe_flag {
    PROBE_COLD = 1 << 0, /* each launch gets data that L2 does not have */
    PROBE_IN_TIME =
        1 << 1, /* it waits for units with clocks of their own, so it is scaled to chip.megahertz */
    PROBE_WHOLE_CHIP = 1 << 2, /* a block for each SM */
    PROBE_WAVES = 1 << 3,      /* four for each */
    PROBE_PAIRED = 1 << 4,     /* a cluster of two */
    PROBE_PERIOD = 1 << 5,     /* timed from one launch's start to the next one's */
    PROBE_SOME_SMS = 1 << 6,   /* a block for every third SM */
};

/* The tensor of the probes has rows of this many bytes. A block has a box's height of it to itself. */
enum { PROBE_PITCH = 1024, PROBE_SHARED_BYTES = 200 * 1024, PROBE_SPARE_MAPS = 17 };

struct probe { /* NOLINT(clang-analyzer-optin.performance.Padding): in the order that reads well as a table */
    const char *parameter;
    unsigned threads, rounds;
    /* A round is the body, that many times over. In copy i, `#` stands for i % 8 and `^` for (i + 3) % 8.
     * `~N` is a list of N accumulator registers. */
    unsigned copies;
    const char *body;
    const char *before, *after; /* in each round */
    const char *other;          /* the whole round of the warps from 4 on, if they do something else */
    unsigned flags;
    unsigned box_bytes, box_rows;
};

extern const struct probe probes[];
extern const size_t probe_count;

/* The kernel is `probe`. It takes a tensor map, the address of its tensor, zero, the number of rounds and
 * spare copies of the map. */
void probe_put_ptx(struct text *ptx, const struct probe *probe);
