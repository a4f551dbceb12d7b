/* The 32-bit instruction descriptor of tcgen05.mma, and the shapes and types that are legal in it. */
#pragma once

#include "desc/field.h"
#include "desc/tcgen05_form.h"
#include "num/mma.h"

/* Named "idesc.f16" and so on. There are three layouts; kinds that share one differ in their type codes. */
extern const struct format idesc_formats[MMA_KIND_COUNT];

struct idesc {
    struct mma_arithmetic arithmetic; /* a type is TYPE_NONE if the kind has no such code */
    unsigned m, n;                    /* for the pair, with cta_group::2 */
    bool transpose_a, transpose_b;    /* MN-major */
    bool sparse;
    unsigned selector;               /* which column has the sparsity metadata */
    unsigned max_shift;              /* of B's columns, when .ws reuses it */
    unsigned a_scale_id, b_scale_id; /* the byte of a cell at which the scale factors start */
};

struct idesc idesc_decode(const struct tcgen05_form *form, uint32_t bits);

/* What an instruction descriptor holds before any field is set: the types that the kind has no choice of. */
uint32_t idesc_blank(enum mma_kind kind);

/* False if the form does not take these bits. `problem` then gets the field and its legal values. */
bool idesc_is_legal(const struct tcgen05_form *form, uint32_t bits, struct text *problem);

/* The same, for bits whose instruction is not known: legal if any form of the kind takes them. */
bool idesc_is_ever_legal(enum mma_kind kind, uint32_t bits, struct text *problem);
