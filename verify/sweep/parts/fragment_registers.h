/* The fragments of mma.sync and wmma in the rig's registers. An f64 takes two, and goes through %d. */
#pragma once

#include "desc/warp_mma_form.h"
#include "verify/sweep/rig.h"

enum { FRAGMENT_LANES = 32 };

static inline unsigned fragment_words(const struct warp_mma_form *form, enum fragment fragment)
{
    return fragment_registers(form, fragment) << (fragment_type(form, fragment) == TYPE_F64);
}

static inline void put_fragment(struct text *ptx, const struct warp_mma_form *form, enum fragment fragment,
                                unsigned first_word)
{
    bool is_double = fragment_type(form, fragment) == TYPE_F64;
    for (unsigned i = 0; i < fragment_registers(form, fragment); i++)
        text_printf(ptx, "%s%%%c%u", i ? ", " : "{", is_double ? 'd' : 'r', (first_word >> is_double) + i);
    text_puts(ptx, "}");
}

/* If `type` is f64, these join the first so many words into doubles, and split them again. */
static inline void put_doubles(struct text *ptx, enum type type, unsigned words)
{
    for (unsigned i = 0; type == TYPE_F64 && i < words; i += 2)
        text_printf(ptx, ".reg .f64 %%d%u;\nmov.b64 %%d%u, {%%r%u, %%r%u};\n", i / 2, i / 2, i, i + 1);
}

static inline void put_words_of_doubles(struct text *ptx, enum type type, unsigned words)
{
    for (unsigned i = 0; type == TYPE_F64 && i < words; i += 2)
        text_printf(ptx, "mov.b64 {%%r%u, %%r%u}, %%d%u;\n", i, i + 1, i / 2);
}
