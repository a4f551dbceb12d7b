#include "desc/wgmma_form.h"

unsigned wgmma_k(const struct wgmma_form *form)
{
    return 8 * MMA_K_BYTES / type_bits(form->arithmetic.a) * (form->sparse ? 2 : 1);
}

unsigned wgmma_d_registers(const struct wgmma_form *form)
{
    return form->n / 2 * type_bits(form->arithmetic.d) / 32;
}

bool wgmma_has_scales(const struct wgmma_form *form)
{
    return type_is_float(form->arithmetic.a);
}

bool wgmma_has_transposes(const struct wgmma_form *form)
{
    return type_bits(form->arithmetic.a) == 16;
}

const char *wgmma_form_problem(const struct wgmma_form *form)
{
    const struct mma_arithmetic *arithmetic = &form->arithmetic;
    bool is_float = type_is_float(arithmetic->a);

    if (!mma_supports(arithmetic))
        return "wgmma does not multiply these types into that accumulator";
    if (form->n < 8 || form->n > MMA_MAX_N || form->n % 8 != 0)
        return "N is a multiple of 8 from 8 to 256";
    if (!is_float && form->n > 32 && form->n % 16 != 0)
        return "with integer or b1 operands, an N above 32 is a multiple of 16";
    if (form->sparse && arithmetic->a == TYPE_B1)
        return "b1 has no sparse form";
    if (form->selector > (form->sparse && type_bits(arithmetic->a) > 8 ? 1U : 0U))
        return "the sparsity selector is 0 or 1, and 0 for 8-bit types";
    if (arithmetic->saturate && (is_float || arithmetic->a == TYPE_B1))
        return "only s8 and u8 have .satfinite";
    if ((arithmetic->negate_a || arithmetic->negate_b) && !is_float)
        return "only floating-point operands can be negated";
    if ((form->transpose_a || form->transpose_b) && !wgmma_has_transposes(form))
        return "only f16 and bf16 operands can be transposed";
    if (form->transpose_a && form->a_in_registers)
        return "an A in registers cannot be transposed";
    return NULL;
}

void wgmma_put_name(struct text *text, const struct wgmma_form *form)
{
    const struct mma_arithmetic *arithmetic = &form->arithmetic;
    text_printf(text, "wgmma.mma_async%s.sync.aligned.m%dn%uk%u%s.%s.%s.%s%s", form->sparse ? ".sp" : "",
                WGMMA_M, form->n, wgmma_k(form), arithmetic->saturate ? ".satfinite" : "",
                type_name(arithmetic->d), type_name(arithmetic->a), type_name(arithmetic->b),
                arithmetic->a == TYPE_B1 ? ".and.popc" : "");
}

void wgmma_put_immediates(struct text *text, const struct wgmma_form *form)
{
    if (wgmma_has_scales(form))
        text_printf(text, ", %d, %d", form->arithmetic.negate_a ? -1 : 1, form->arithmetic.negate_b ? -1 : 1);
    if (wgmma_has_transposes(form) && !form->a_in_registers)
        text_printf(text, ", %d", form->transpose_a);
    if (wgmma_has_transposes(form))
        text_printf(text, ", %d", form->transpose_b);
}
