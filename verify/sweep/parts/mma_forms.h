/* The forms of the part "mma": an instruction, with the types and the shape of its instruction descriptor. */
#pragma once

#include "base/text.h"
#include "num/type.h"

struct mma_kind_row {
    const char *name;
    enum type inputs[5]; /* the types that A and B may each have */
    uint8_t codes[5];    /* theirs in an instruction descriptor */
    enum type d;
    unsigned k;           /* of a dense form */
    unsigned scale_count; /* the N of scale_vec::NX, or 0 */
    enum type scale;
};

/* What a form has besides the operands that it must. */
enum mma_variant {
    MMA_PLAIN,
    MMA_MASKED,       /* disable-output-lane, or with .ws a zero-column mask */
    MMA_INPUT_SCALE,  /* scale-input-d */
    MMA_SHIFTS_A,     /* .ashift */
    MMA_COLLECTS,     /* the instruction twice: it fills a collector buffer, then uses it */
    MMA_BASE_OFFSET,  /* in its matrix descriptors */
    MMA_DIRTY_HALVES, /* the cells of an f16 D have noise in their upper halves */
    /* No source says that a GPU runs these without a fault. */
    MMA_UNALIGNED,         /* any start and strides */
    MMA_NARROW_TRANSPOSED, /* MN-major fp4 and fp6 */
    MMA_ODD_ISSUER,        /* the odd CTA of the pair issues it */
    MMA_ODD_METADATA,      /* the metadata starts in an odd column */
    MMA_VARIANTS,
    MMA_FIRST_RISKY = MMA_UNALIGNED,
};

struct mma_form {
    const struct mma_kind_row *kind;
    unsigned a_index, b_index; /* in the kind's lists */
    enum type a, b, d;
    unsigned ctas;   /* the cta_group */
    bool stationary; /* .ws */
    unsigned m, n, k;
    bool sparse, a_in_tmem;
    enum mma_variant variant;
    unsigned input_scale, collector; /* the s of 2^-s, and the buffer that .ws uses */
};

size_t mma_form_count(void);
struct mma_form mma_form_at(size_t index);

/* Appends the instruction's name, but for a collector. */
void mma_put_instruction(struct text *text, const struct mma_form *form);
void mma_put_form_name(struct text *text, size_t index);

/* Whether two elements share each byte, with no padding. */
static inline bool mma_is_nibbled(const struct mma_form *form)
{
    return form->kind->k == 64;
}
