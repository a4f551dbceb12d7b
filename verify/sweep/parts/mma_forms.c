#include "verify/sweep/parts/mma_forms.h"

#include <pthread.h>

#include "verify/sweep/values.h"

#define NARROW_FLOATS                                        \
    {TYPE_E4M3, TYPE_E5M2, TYPE_E2M3, TYPE_E3M2, TYPE_E2M1}, \
    {                                                        \
        0, 1, 3, 4, 5                                        \
    }

/* clang-format off */
static const struct mma_kind_row kinds[] = {
    {"f16",      {TYPE_F16},         {0},    TYPE_F16, .k = 16},
    {"f16",      {TYPE_F16},         {0},    TYPE_F32, .k = 16},
    {"f16",      {TYPE_BF16},        {1},    TYPE_F32, .k = 16},
    {"tf32",     {TYPE_TF32},        {2},    TYPE_F32, .k = 8},
    {"f8f6f4",   NARROW_FLOATS,              TYPE_F16, .k = 32},
    {"f8f6f4",   NARROW_FLOATS,              TYPE_F32, .k = 32},
    {"i8",       {TYPE_U8, TYPE_S8}, {0, 1}, TYPE_S32, .k = 32},
    {"mxf8f6f4", NARROW_FLOATS,              TYPE_F32, .k = 32, 1, TYPE_UE8M0},
    {"mxf4",     {TYPE_E2M1},        {1},    TYPE_F32, .k = 64, 2, TYPE_UE8M0},
    {"mxf4nvf4", {TYPE_E2M1},        {1},    TYPE_F32, .k = 64, 2, TYPE_UE8M0},
    {"mxf4nvf4", {TYPE_E2M1},        {1},    TYPE_F32, .k = 64, 4, TYPE_UE8M0},
    {"mxf4nvf4", {TYPE_E2M1},        {1},    TYPE_F32, .k = 64, 4, TYPE_UE4M3},
};
/* clang-format on */

static const struct {
    unsigned ctas, m;
    bool stationary;
} heights[] = {{1, 128, false}, {1, 64, false}, {2, 256, false}, {2, 128, false},
               {1, 128, true},  {1, 64, true},  {1, 32, true}};

static const char *const variant_names[MMA_VARIANTS] = {
    [MMA_PLAIN] = "",
    [MMA_MASKED] = " masked",
    [MMA_INPUT_SCALE] = " input-scale",
    [MMA_SHIFTS_A] = "",
    [MMA_COLLECTS] = " collector",
    [MMA_BASE_OFFSET] = " base-offset",
    [MMA_DIRTY_HALVES] = " dirty-halves",
    [MMA_UNALIGNED] = " unaligned",
    [MMA_NARROW_TRANSPOSED] = " transposed",
    [MMA_ODD_ISSUER] = " odd-issuer",
    [MMA_ODD_METADATA] = " odd-metadata",
};

enum {
    MOST_INPUTS = ARRAY_SIZE(kinds[0].inputs),
    /* Each has a form or none: A's source, sparsity, the height, two types, the kind and the variant. */
    COMBINATIONS = ARRAY_SIZE(heights) * 2 * 2 * MOST_INPUTS * MOST_INPUTS * ARRAY_SIZE(kinds) * MMA_VARIANTS,
};

static bool has_shape(const struct mma_form *form)
{
    if (!form->kind->scale_count)
        return true;
    return !form->stationary && (form->m == 128 * form->ctas || (form->m == 128 && !form->sparse));
}

static bool has_variant(const struct mma_form *form)
{
    bool scaled = form->kind->scale_count, ordinary = !scaled && !form->stationary;
    bool narrow = !mma_is_nibbled(form) && type_bits(form->a) < 8;
    const bool applies[MMA_VARIANTS] = {
        [MMA_PLAIN] = true,
        [MMA_MASKED] = !scaled,
        [MMA_INPUT_SCALE] = ordinary && type_bits(form->a) >= 16,
        [MMA_SHIFTS_A] = ordinary && form->a_in_tmem && form->m >= 128,
        [MMA_COLLECTS] = true,
        [MMA_BASE_OFFSET] = !form->a_in_tmem,
        [MMA_DIRTY_HALVES] = form->d == TYPE_F16 && !form->a_in_tmem && !form->sparse,
        [MMA_UNALIGNED] = !form->a_in_tmem,
        [MMA_NARROW_TRANSPOSED] = narrow && !form->a_in_tmem,
        [MMA_ODD_ISSUER] = form->ctas == 2 && form->a == TYPE_BF16,
        [MMA_ODD_METADATA] = form->sparse && form->a == TYPE_BF16,
    };
    /* Only plain forms have every mix of types. */
    bool every_type = form->variant == MMA_NARROW_TRANSPOSED;
    return applies[form->variant] &&
           (form->variant == MMA_PLAIN || (form->a == form->b && (every_type || form->a_index == 0)));
}

static unsigned draw_n(struct random *random, const struct mma_form *form)
{
    if (form->stationary)
        return 64U << random_below(random, form->sparse ? 2 : 3);
    unsigned step = 8 * form->ctas, n = step * (1 + random_below(random, 256 / step));
    bool coarse =
        form->variant == MMA_NARROW_TRANSPOSED || (form->d == TYPE_S32 && (form->ctas == 2 || n > 32));
    return coarse ? (unsigned)align_up(n, 2 * step) : n;
}

static unsigned take_digit(size_t *number, size_t base)
{
    unsigned digit = (unsigned)(*number % base);
    *number /= base;
    return digit;
}

/* Every N with everything else would be too many forms, so each combination has one of its own. */
static struct mma_form combine(size_t combination)
{
    struct random random = {combination};
    struct mma_form form = {.a_in_tmem = take_digit(&combination, 2)};
    form.sparse = take_digit(&combination, 2);
    unsigned height = take_digit(&combination, ARRAY_SIZE(heights));
    form.b_index = take_digit(&combination, MOST_INPUTS);
    form.a_index = take_digit(&combination, MOST_INPUTS);
    form.kind = &kinds[take_digit(&combination, ARRAY_SIZE(kinds))];
    form.variant = take_digit(&combination, MMA_VARIANTS);
    form.a = form.kind->inputs[form.a_index];
    form.b = form.kind->inputs[form.b_index];
    form.d = form.kind->d;
    form.ctas = heights[height].ctas;
    form.stationary = heights[height].stationary;
    form.m = heights[height].m;
    form.n = draw_n(&random, &form);
    form.k = form.kind->k << form.sparse;
    form.input_scale = form.variant == MMA_INPUT_SCALE ? random_below(&random, 16) : 0;
    form.collector = random_below(&random, 4);
    return form;
}

static struct {
    pthread_once_t once;
    size_t count;
    uint32_t combinations[COMBINATIONS];
} list = {.once = PTHREAD_ONCE_INIT};

static void fill_list(void)
{
    for (uint32_t i = 0; i < COMBINATIONS; i++) {
        struct mma_form form = combine(i);
        if (form.a != TYPE_NONE && form.b != TYPE_NONE && has_shape(&form) && has_variant(&form))
            list.combinations[list.count++] = i;
    }
}

size_t mma_form_count(void)
{
    pthread_once(&list.once, fill_list);
    return list.count;
}

struct mma_form mma_form_at(size_t index)
{
    pthread_once(&list.once, fill_list);
    return combine(list.combinations[index]);
}

void mma_put_instruction(struct text *text, const struct mma_form *form)
{
    text_printf(text, "mma%s%s.cta_group::%u.kind::%s", form->stationary ? ".ws" : "",
                form->sparse ? ".sp" : "", form->ctas, form->kind->name);
    if (form->kind->scale_count)
        text_printf(text, ".block_scale.scale_vec::%uX", form->kind->scale_count);
    text_puts(text, form->variant == MMA_SHIFTS_A ? ".ashift" : "");
}

void mma_put_form_name(struct text *text, size_t index)
{
    struct mma_form form = mma_form_at(index);
    mma_put_instruction(text, &form);
    text_printf(text, " m%un%uk%u.%s.%s.%s", form.m, form.n, form.k, type_name(form.d), type_name(form.a),
                type_name(form.b));
    if (form.kind->scale_count)
        text_printf(text, ".%s", type_name(form.kind->scale));
    text_printf(text, " %s%s", form.a_in_tmem ? "ts" : "ss", variant_names[form.variant]);
    if (form.variant == MMA_INPUT_SCALE)
        text_printf(text, "-%u", form.input_scale);
}
