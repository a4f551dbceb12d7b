/* A stretch is what a warp executes from one operation that synchronises, or starts asynchronous work, up to
 * the next. The assembler reorders such code, so it is scheduled here as a compiler would: once, for a warp
 * that has its scheduler to itself. */
#pragma once

#include "timing/instruction.h"
#include "timing/profile.h"

/* Of each of an SM's four schedulers. */
enum pipe {
    PIPE_ISSUE,
    PIPE_MULTIPLY,
    PIPE_LOGIC,
    PIPE_UNIFORM,
    PIPE_SPECIAL,
    PIPE_DOUBLE,
    PIPE_MEMORY,
    PIPES
};

/* An instruction as it was executed. */
struct pace {
    const struct instruction *instruction;
    const char *recipe;
};

/* A few dozen cycles of the schedule. Warps compete piece by piece. */
struct piece {
    float cycles, busy[PIPES];
    float idle;                                  /* cycles at its end in which nothing issues */
    float issue_beside_mma, mma_delay;           /* how long it then takes to issue, and holds the MMA up */
    float access_delay;                          /* and is longer by */
    float shared, loads, copies, stores;         /* its shares of the stretch's accesses of each kind */
    bool awaits_own_loads, awaits_earlier_loads; /* from global memory, before it starts */
};

struct stretch {
    size_t count;
    struct piece pieces[];
};

/* NULL when out of memory. */
const struct stretch *stretch_schedule(const struct pace *paces, size_t count, const struct profile *profile,
                                       struct arena *arena);
