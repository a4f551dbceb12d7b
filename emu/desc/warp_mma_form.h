/* The forms of mma.sync and wmma, and which lane and register hold which element of their matrices. */
#pragma once

#include "base/text.h"
#include "desc/fragment.h"
#include "num/warp_mma.h"

enum fragment { FRAGMENT_A, FRAGMENT_B, FRAGMENT_C, FRAGMENT_D, FRAGMENT_KINDS };
enum { FRAGMENT_MAX_REGISTERS = 8 };

struct warp_mma_form {
    struct warp_mma_arithmetic arithmetic;
    bool a_by_columns, b_by_rows; /* it departs from .row.col */
    bool ordered;                 /* .sp::ordered_metadata */
    unsigned selector;            /* which lanes give the sparsity metadata */
};

/* A wmma.load or wmma.store. */
struct wmma_move {
    struct warp_mma_form form; /* of a wmma.mma that has such a fragment */
    enum fragment fragment;
    bool by_columns; /* in memory */
};

/* NULL if ptxas takes this form; else the rule that it breaks. */
const char *warp_mma_problem(const struct warp_mma_form *form);

/* These go through the forms in a fixed order. They return how many come before `index`, which is all of them
 * if there is no such form. */
size_t warp_mma_find_form(size_t index, struct warp_mma_form *form);
size_t wmma_find_move(size_t index, struct wmma_move *move);

/* Describes a move. Returns NULL, or the rule that it breaks. */
const char *wmma_move_of(enum fragment fragment, enum type type, unsigned m, unsigned n, unsigned k,
                         bool by_columns, struct wmma_move *move);

/* These append a name as ptxas takes it. `space` is empty, or such as ".global". */
void warp_mma_put_name(struct text *text, const struct warp_mma_form *form);
void wmma_put_move_name(struct text *text, const struct wmma_move *move, const char *space);

static inline enum type fragment_type(const struct warp_mma_form *form, enum fragment fragment)
{
    const struct warp_mma_arithmetic *types = &form->arithmetic;
    return (enum type[]){types->a, types->b, types->c, types->d}[fragment];
}

/* The rows and columns of a matrix. A sparse A has only those that are stored; where an instruction is four
 * products, A, C and D have their rows one after another, and B their columns. */
struct fragment_cell fragment_extent(const struct warp_mma_form *form, enum fragment fragment);

static inline unsigned elements_per_register(enum type type)
{
    return MAX(32 / type_bits(type), 1);
}

/* The registers that hold different elements. */
unsigned fragment_distinct_registers(const struct warp_mma_form *form, enum fragment fragment);

/* Those of the operand: an f16 wmma has eight for A and for B, and repeats the others to fill them. */
unsigned fragment_registers(const struct warp_mma_form *form, enum fragment fragment);

/* `element` counts through a lane's distinct registers, from the low bits of the first. */
struct fragment_cell fragment_cell(const struct warp_mma_form *form, enum fragment fragment, unsigned lane,
                                   unsigned element);

/* Where the sparsity metadata is for one group of a row of A: two stored elements, or one of tf32, or two
 * pairs of 4-bit ones. */
struct metadata_nibble warp_mma_metadata_nibble(const struct warp_mma_form *form, unsigned row,
                                                unsigned group);
