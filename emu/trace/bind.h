/* From a step to the operation of one warp. */
#pragma once

#include "trace/syntax.h"

/* The longest operand. No instruction has more rows that are not registers. */
enum { MAX_LIST_ROWS = TMEM_MAX_REGISTERS };
_Static_assert((int)WGMMA_MAX_D_REGISTERS <= MAX_LIST_ROWS, "an accumulator is a list of rows");

/* What an operation points to. It must last while the warp is blocked. */
struct binding {
    struct row *registers;
    struct row literals[MAX_LIST_ROWS];
    unsigned literal_count;
    struct row *list[MAX_LIST_ROWS]; /* of an indirect operand */
};

/* The lanes that run the step, whether or not they are alive. */
uint32_t step_lanes(const struct step *step, struct evaluation *thread);

/* Whether each lane needs an operation of its own, since they disagree on an operand that is no row. */
bool step_splits(const struct step *step);

/* Fills in all of `op` but its lanes, for the lowest of `lanes` where one value serves them all. */
tcemu_status bind_step(const struct step *step, const struct warp *warp, uint32_t lanes,
                       struct binding *binding, struct op *op);
