/* The forms of tcgen05.mma: everything about one that is fixed when it is assembled. The rest is in its
 * instruction descriptor. */
#pragma once

#include "base/text.h"

enum mma_kind { MMA_F16, MMA_TF32, MMA_F8F6F4, MMA_I8, MMA_MXF8F6F4, MMA_MXF4, MMA_MXF4NVF4, MMA_KIND_COUNT };

/* "f16" and so on, ending with NULL. */
extern const char *const mma_kind_names[MMA_KIND_COUNT + 1];

struct tcgen05_form {
    enum mma_kind kind;
    bool paired; /* cta_group::2 */
    bool sparse;
    bool weight_stationary; /* .ws */
    bool a_in_tmem;
    bool shift_a;         /* .ashift */
    unsigned scale_count; /* the N of scale_vec::NX; 0 unless the kind is block-scaled */
    unsigned d_shift;     /* scale-input-d */
};

static inline bool mma_is_scaled(enum mma_kind kind)
{
    return kind >= MMA_MXF8F6F4;
}

/* Whether two elements share a byte. */
static inline bool mma_is_packed(enum mma_kind kind)
{
    return kind >= MMA_MXF4;
}

/* The bytes that an element takes along K, padding included; a packed pair counts as one element. */
static inline unsigned mma_element_bytes(enum mma_kind kind)
{
    return kind == MMA_TF32 ? 4 : kind == MMA_F16 ? 2 : 1;
}

/* The scale count that .block16 or .block32 stands for, or that a kind has by default if `block` is 0. */
unsigned tcgen05_scale_count(enum mma_kind kind, unsigned block);

/* NULL if the hardware has this form; else the rule that it breaks. */
const char *tcgen05_form_problem(const struct tcgen05_form *form);
