/* The operands of a trace: integer expressions that may differ from thread to thread, and registers. */
#pragma once

#include "desc/field.h"

/* clang-format off */
enum expr_kind {
    EXPR_NUMBER, EXPR_CTA, EXPR_WARP, EXPR_LANE,
    EXPR_BY_LANE, /* lanes[lane] */
    EXPR_SHARED,  /* the offset `value` in the thread's own CTA */
    EXPR_MAPA,    /* the shared address `left`, in the CTA of rank `right` */
    EXPR_FIELD,   /* the descriptor `left` with `field` set to `right` */
    EXPR_OR_ELSE, EXPR_AND_ALSO, EXPR_OR, EXPR_XOR, EXPR_AND,
    EXPR_EQUAL, EXPR_UNEQUAL, EXPR_LESS, EXPR_AT_MOST, EXPR_GREATER, EXPR_AT_LEAST,
    EXPR_SHIFT_LEFT, EXPR_SHIFT_RIGHT, EXPR_ADD, EXPR_SUBTRACT, EXPR_MULTIPLY, EXPR_DIVIDE, EXPR_REMAINDER,
    /* Whole operands only. */
    EXPR_REGISTER, /* number `value` of the thread's */
    EXPR_SINK,     /* a result that is discarded */
};
/* clang-format on */

/* What an expression depends on. USES_RANK is the rank that is part of a shared address. */
enum { USES_RANK = 1 << 0, USES_CTA = 1 << 1, USES_WARP = 1 << 2, USES_LANE = 1 << 3 };

struct expr {
    enum expr_kind kind;
    unsigned uses;
    unsigned nodes;
    uint64_t value;
    const struct expr *left, *right;
    const uint64_t *lanes;
    const struct field *field;
    const struct buffer *buffer; /* what it is an address in, if it was made from a name */
    bool in_tmem;                /* it was made from a TMEM address */
};

/* The thread to evaluate for, and the first thing that went wrong. */
struct evaluation {
    unsigned cta, warp, lane;
    const struct expr *failed;
    uint64_t bad_value;
};

/* Arithmetic is signed and has 64 bits; >> is logical. */
uint64_t expr_evaluate(const struct expr *expr, struct evaluation *evaluation);

/* Says why `evaluation` failed. */
tcemu_status expr_report(const struct evaluation *evaluation, struct findings *findings,
                         const struct place *place);
