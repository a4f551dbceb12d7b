/* The tensor core's dot product, d = c + a . b, on its own and for whole matrices. */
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

/* What tcgen05.mma, on sm_100a, can add to a dot product. A zeroed one adds nothing. */
typedef struct tcemu_dot_scaling {
    /* Such as "mxf8f6f4". NULL follows the types: scaled e2m1 by e2m1 is then "mxf4nvf4". */
    const char *kind;
    const char *type; /* of the block scales: "ue8m0" or "ue4m3"; NULL if there are none */
    unsigned block;   /* the elements that share a scale; 0 means 32 for ue8m0 and 16 for ue4m3 */
    const uint32_t *a, *b;
    size_t count;     /* of the scales in each of a and b: one for every block */
    unsigned d_shift; /* scale-input-d, 0 to 15: the first instruction takes c * 2^-d_shift */
} tcemu_dot_scaling;

/* The width of a type, or 0 if there is no such type. */
unsigned tcemu_type_bits(const char *type);

/* Computes what the context's architecture would. Each word holds the bits of one element; those above its
 * width are ignored. The products are shared out, in order, over as many instructions as they need, the last
 * padded with zeros; each instruction's result is the next one's c.
 *
 * If `explanation` is not NULL, it receives text for the caller to free() that shows what each term lost. */
tcemu_status tcemu_dot(tcemu_context *context, const tcemu_dot_form *form, const uint32_t *a,
                       const uint32_t *b, size_t count, uint32_t c, uint32_t *d, char **explanation);

/* The same, with block scales or a scaled c. `scaling` may be NULL. */
tcemu_status tcemu_dot_scaled(tcemu_context *context, const tcemu_dot_form *form,
                              const tcemu_dot_scaling *scaling, const uint32_t *a, const uint32_t *b,
                              size_t count, uint32_t c, uint32_t *d, char **explanation);

/* D = A * B^T: the tcemu_dot, from c = 0, of each row of `a` [m][k] with each row of `b` [n][k]. Their
 * elements are packed, and of whole bytes. `d` is [m][n] words. It uses the option `threads`. */
tcemu_status tcemu_matmul(tcemu_context *context, const tcemu_dot_form *form, size_t m, size_t n, size_t k,
                          const void *a, const void *b, uint32_t *d);

#ifdef __cplusplus
}
#endif

#endif
