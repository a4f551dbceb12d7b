#include "desc/tcgen05_form.h"

enum { MAX_D_SHIFT = 15 };

const char *const mma_kind_names[MMA_KIND_COUNT + 1] = {"f16",      "tf32", "f8f6f4",   "i8",
                                                        "mxf8f6f4", "mxf4", "mxf4nvf4", NULL};

unsigned tcgen05_scale_count(enum mma_kind kind, unsigned block)
{
    if (!mma_is_scaled(kind) || (kind == MMA_MXF4NVF4 && block == 0))
        return 0;
    return (mma_is_packed(kind) ? 64 : 32) / (block ? block : 32);
}

static const char *scaling_problem(const struct tcgen05_form *form)
{
    unsigned count = form->scale_count;
    switch (form->kind) {
    case MMA_MXF8F6F4:
        return count == 1 ? NULL : "kind::mxf8f6f4 takes .block32 or .scale_vec::1X";
    case MMA_MXF4:
        return count == 2 ? NULL : "kind::mxf4 takes .block32 or .scale_vec::2X";
    case MMA_MXF4NVF4:
        return count == 2 || count == 4
                   ? NULL
                   : "kind::mxf4nvf4 needs .block16, .block32, .scale_vec::2X or .scale_vec::4X";
    default:
        return count == 0 ? NULL : "only the mx kinds are block-scaled";
    }
}

const char *tcgen05_form_problem(const struct tcgen05_form *form)
{
    bool plain = !form->weight_stationary && !mma_is_scaled(form->kind);
    if (form->weight_stationary && (form->paired || mma_is_scaled(form->kind)))
        return ".ws goes with cta_group::1 and the kinds f16, tf32, f8f6f4 and i8";
    if (form->shift_a && (!plain || !form->a_in_tmem))
        return ".ashift needs A in TMEM, and neither .ws nor block scaling";
    if (form->d_shift && (!plain || form->kind > MMA_TF32))
        return "only the kinds f16 and tf32, without .ws, have scale-input-d";
    if (form->d_shift > MAX_D_SHIFT)
        return "scale-input-d is 0 to 15";
    return scaling_problem(form);
}
