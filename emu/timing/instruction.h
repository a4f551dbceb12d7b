/* What the timing model knows of an instruction. Whoever executes a program describes its instructions so. */
#pragma once

#include "machine/registers.h"

/* The kinds of machine instruction, each with a letter. */
enum ingredient {
    WORK_FLOAT = 'f',    /* fma, add and mul */
    WORK_ADD = 'i',      /* integer additions and moves, for which the assembler picks a free pipe */
    WORK_MULTIPLY = 'm', /* of integers */
    WORK_LOGIC = 'a',    /* also comparisons, selections, maxima and narrowing conversions */
    WORK_GUARD = 'p',    /* a comparison that decides whether an instruction executes */
    WORK_UNIFORM = 'u',  /* integer work that is done once for all lanes */
    WORK_SPECIAL = 's',  /* ex2, rcp and the like */
    WORK_DOUBLE = 'd',
    WORK_SHUFFLE = 'h',
    WORK_CONSTANT = 'k',  /* a read of a parameter, a constant or a special register */
    WORK_OPERATION = 'o', /* a copy, an MMA or the like, whose operands should be in uniform registers */
    WORK_COPY = 'C',      /* cp.async */
    WORK_BRANCH = 'b',
    WORK_JOINING = 'y', /* what a branch costs more if it might split the warp */

    /* The rest are known only when the instruction executes. */
    WORK_JUMP = 'j',       /* a branch that is taken */
    WORK_DIVERGENCE = 'v', /* one that only some lanes take */
    WORK_SHARED_LOAD = 'l',
    WORK_SHARED_STORE = 'L',
    WORK_CACHED_LOAD = 'c', /* from global memory, found in L1 */
    WORK_GLOBAL_LOAD = 'g',
    WORK_GLOBAL_STORE = 'G',
    WORK_MBARRIER_INIT = 'n',
};

/* The lines of constants in which the driver leaves these, in ptxas's code. Parameters come after them. */
enum driver_line { NO_DRIVER_LINE, LINE_OF_SIZES, LINE_OF_CLUSTER, LINE_OF_PARAMETERS_ADDRESS, DRIVER_LINES };

struct instruction {
    /* The work that the assembler is expected to make of it, each letter waiting for the one before. Empty if
     * it should vanish. */
    const char *recipe;
    const struct register_uses *uses; /* NULL for none */
    const struct place *place;
    enum driver_line driver_line; /* that it reads */
    bool reads_global_load;       /* a source may still be on its way from global memory */
    bool needs_register;          /* its result is neither a constant nor the same in all lanes */
    bool falls_through;           /* a branch that the assembler will turn round */
};
