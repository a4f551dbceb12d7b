/* The tensor core's dot product, d = c + a . b, on its own. */
#ifndef TCEMU_DOT_H
#define TCEMU_DOT_H

#include <tcemu/context.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Types have their PTX names, such as "bf16", "e4m3", "s8" or "f32". */
typedef struct tcemu_dot_form {
    const char *a_type, *b_type, *d_type;
    bool saturate; /* .satfinite, for s8 and u8 */
} tcemu_dot_form;

/* The width of a type, or 0 if there is no such type. */
unsigned tcemu_type_bits(const char *type);

/* Computes what the context's architecture would. Each word holds the bits of one element; those above its
 * width are ignored. The products are shared out, in order, over as many instructions as they need, the last
 * padded with zeros; each instruction's result is the next one's c.
 *
 * If `explanation` is not NULL, it receives text for the caller to free() that shows what each term lost. */
tcemu_status tcemu_dot(tcemu_context *context, const tcemu_dot_form *form, const uint32_t *a,
                       const uint32_t *b, size_t count, uint32_t c, uint32_t *d, char **explanation);

#ifdef __cplusplus
}
#endif

#endif
