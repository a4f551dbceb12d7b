/* What the two halves of the translation share. */
#pragma once

#include "verify/replay/translate.h"

enum { TEMPORARIES = MAX_LIST_ROWS + 2 };

struct emitter {
    struct printer printer; /* prints into `statement` */
    struct translation *translation;
    struct text *ptx;
    const struct step *step;
    size_t step_number;
    uint32_t lanes[TRACE_MAX_CTAS][MAX_CTA_WARPS]; /* that run the step */
    uint64_t *values;                              /* of one operand, for each thread */
    unsigned temporaries;
    struct text statement, afterwards;
};

static inline size_t thread_number(const struct trace *trace, unsigned cta, unsigned warp, unsigned lane)
{
    return ((size_t)cta * trace_warps(trace) + warp) * WARP_LANES + lane;
}

/* Appends an indented line. */
PRINTF_LIKE(2) void emit_line(struct emitter *self, const char *format, ...);

/* Adds rows of poison to the work area and returns their offset. */
size_t add_rows(struct translation *translation, size_t count);

/* Puts `values` into a register, as a constant if the threads that run the step agree. */
void emit_values(struct emitter *self, const char *target, unsigned bits);

void put_register(struct text *text, const struct register_array *array, unsigned index);
void emit_saves(struct emitter *self, const struct register_array *array, unsigned first, unsigned count,
                size_t rows);
void emit_step(struct emitter *self);
