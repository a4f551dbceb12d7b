#include <fenv.h>
#include <strings.h>

#include "api/context.h"
#include "base/parallel.h"
#include "desc/tcgen05_form.h"
#include "num/explain.h"

static const tcemu_dot_scaling no_scaling;

static enum type type_named(const char *name)
{
    return name ? type_from_name(name, strlen(name)) : TYPE_NONE;
}

unsigned tcemu_type_bits(const char *type)
{
    return type_bits(type_named(type));
}

static void put_inputs(struct text *text, const struct dot_rule *rule)
{
    for (const enum type *input = rule->inputs; *input; input++)
        text_printf(text, "%s%c", type_name(*input), input[1] ? '|' : ',');
}

/* Every A, B, D that the architecture has with as many scales. */
static void put_forms(struct text *text, const struct mma_arithmetic *arithmetic)
{
    for (const struct dot_rule *rule = dot_rules; rule->accumulator; rule++) {
        if (rule->arch != arithmetic->arch || rule->scale_count != arithmetic->scale_count ||
            rule->scale != arithmetic->scale)
            continue;
        text_puts(text, "  ");
        put_inputs(text, rule);
        put_inputs(text, rule);
        text_puts(text, type_name(rule->accumulator));
    }
}

static tcemu_status refuse_types(tcemu_context *context, const tcemu_dot_form *form,
                                 struct mma_arithmetic arithmetic)
{
    struct text forms = {0};
    put_forms(&forms, &arithmetic);
    report(&context->findings, FINDING_BAD_INPUT, NULL,
           "%s has no instruction that multiplies `%s` by `%s` into `%s`%s", context->device.arch,
           form->a_type, form->b_type, form->d_type, arithmetic.scale_count ? " with these scales" : "");
    for (arithmetic.arch = 0; arithmetic.arch < ARCH_COUNT; arithmetic.arch++)
        if (mma_supports(&arithmetic))
            report_note(&context->findings, NULL, "%s has one", arch_devices[arithmetic.arch].arch);
    report_help(&context->findings, "%s has:%s", context->device.arch, text_string(&forms));
    text_free(&forms);
    return TCEMU_BAD_INPUT;
}

static enum mma_kind usual_kind(const struct mma_arithmetic *arithmetic)
{
    if (arithmetic->scale)
        return arithmetic->a == TYPE_E2M1 && arithmetic->b == TYPE_E2M1 ? MMA_MXF4NVF4 : MMA_MXF8F6F4;
    if (!type_is_float(arithmetic->a))
        return MMA_I8;
    return type_bits(arithmetic->a) == 32 ? MMA_TF32 : type_bits(arithmetic->a) == 16 ? MMA_F16 : MMA_F8F6F4;
}

/* MMA_KIND_COUNT if there is no such kind. */
static enum mma_kind kind_named(const char *name)
{
    enum mma_kind kind = 0;
    while (kind < MMA_KIND_COUNT && strcasecmp(name, mma_kind_names[kind]) != 0)
        kind++;
    return kind;
}

/* Completes `arithmetic`. Returns NULL, or the rule that is broken. */
static const char *read_scaling(const tcemu_dot_scaling *scaling, struct mma_arithmetic *arithmetic)
{
    if (arithmetic->arch != ARCH_SM100A)
        return scaling->kind || scaling->type || scaling->block || scaling->d_shift
                   ? "only sm_100a has kinds, block scales and scale-input-d"
                   : NULL;
    arithmetic->scale = type_named(scaling->type);
    if (scaling->type && arithmetic->scale != TYPE_UE8M0 && arithmetic->scale != TYPE_UE4M3)
        return "scales are ue8m0 or ue4m3";
    enum mma_kind kind = scaling->kind ? kind_named(scaling->kind) : usual_kind(arithmetic);
    if (kind == MMA_KIND_COUNT)
        return "the kinds are f16, tf32, f8f6f4, i8, mxf8f6f4, mxf4 and mxf4nvf4";
    if (mma_is_scaled(kind) != (scaling->type != NULL))
        return scaling->type ? "only the mx kinds have block scales" : "the mx kinds need a type of scale";
    if (!mma_is_scaled(kind) && kind != usual_kind(arithmetic))
        return "that kind does not multiply these types";
    if (scaling->block && (!scaling->type || (scaling->block != 16 && scaling->block != 32)))
        return "a block is 16 or 32 elements, and needs a type of scale";
    unsigned block = scaling->block ? scaling->block : arithmetic->scale == TYPE_UE4M3 ? 16 : 32;
    arithmetic->scale_count = tcgen05_scale_count(kind, block);
    arithmetic->d_shift = scaling->d_shift;
    if (arithmetic->scale == TYPE_UE4M3 && (kind != MMA_MXF4NVF4 || block != 16))
        return "ue4m3 scales go with e2m1 by e2m1, kind::mxf4nvf4 and blocks of 16";
    return tcgen05_form_problem(
        &(struct tcgen05_form){kind, .scale_count = arithmetic->scale_count, .d_shift = scaling->d_shift});
}

static tcemu_status read_form(tcemu_context *context, const tcemu_dot_form *form,
                              const tcemu_dot_scaling *scaling, struct mma_arithmetic *arithmetic)
{
    *arithmetic = (struct mma_arithmetic){context->arch, type_named(form->a_type), type_named(form->b_type),
                                          type_named(form->d_type), .saturate = form->saturate};
    if (!form->a_type || !form->b_type || !form->d_type)
        return report(&context->findings, FINDING_BAD_INPUT, NULL,
                      "a dot product needs the types of a, b and d");
    const char *problem = read_scaling(scaling, arithmetic);
    if (problem)
        return report(&context->findings, FINDING_BAD_INPUT, NULL, "%s", problem);
    if (!mma_supports(arithmetic))
        return refuse_types(context, form, *arithmetic);
    if (form->saturate && arithmetic->a != TYPE_S8 && arithmetic->a != TYPE_U8)
        return report(&context->findings, FINDING_BAD_INPUT, NULL, "only s8 and u8 dot products saturate");
    return TCEMU_OK;
}

static tcemu_status check_scale_count(tcemu_context *context, const struct mma_arithmetic *arithmetic,
                                      size_t products, size_t scales)
{
    if (!arithmetic->scale_count)
        return scales == 0 ? TCEMU_OK
                           : report(&context->findings, FINDING_BAD_INPUT, NULL, "scales need a type");
    unsigned length = dot_length(arithmetic), block = length / arithmetic->scale_count;
    size_t least = divide_up(products, block), most = align_up(MAX(products, 1), length) / block;
    if (scales >= least && scales <= most)
        return TCEMU_OK;
    return report(&context->findings, FINDING_BAD_INPUT, NULL,
                  "a and b each need %zu scale%s, not %zu: they have %zu element%s in blocks of %u", least,
                  plural(least), scales, products, plural(products), block);
}

/* The elements and scales of a or of b in one instruction. */
struct packed {
    uint8_t elements[MMA_K_BYTES], scales[MMA_MAX_SCALES];
};

/* Past the last scale there is only padding, which any scale but NaN leaves at zero. */
static struct packed pack(const struct mma_arithmetic *arithmetic, size_t instruction,
                          const uint32_t *elements, size_t count, const uint32_t *scales, size_t scale_count)
{
    struct packed packed = {0};
    size_t bits = dot_element_bits(arithmetic), first = instruction * dot_length(arithmetic);
    for (size_t k = 0; k < dot_length(arithmetic) && first + k < count; k++) {
        if (bits < 8)
            packed.elements[k * bits / 8] |= (elements[first + k] & low_mask(bits)) << k * bits % 8;
        else
            store_bytes(packed.elements + k * bits / 8, elements[first + k], bits / 8);
    }
    first = instruction * arithmetic->scale_count;
    for (size_t i = 0; i < arithmetic->scale_count && first + i < scale_count; i++)
        packed.scales[i] = (uint8_t)scales[first + i];
    return packed;
}

tcemu_status tcemu_dot_scaled(tcemu_context *context, const tcemu_dot_form *form,
                              const tcemu_dot_scaling *scaling, const uint32_t *a, const uint32_t *b,
                              size_t count, uint32_t c, uint32_t *d, char **explanation)
{
    struct mma_arithmetic arithmetic;
    if (explanation)
        *explanation = NULL;
    if (!scaling)
        scaling = &no_scaling;
    tcemu_status status = read_form(context, form, scaling, &arithmetic);
    if (status == TCEMU_OK)
        status = check_scale_count(context, &arithmetic, count, scaling->count);
    if (status != TCEMU_OK)
        return status;

    struct text text = {0};
    size_t length = dot_length(&arithmetic);
    for (size_t i = 0; i < divide_up(MAX(count, 1), length); i++, arithmetic.d_shift = 0) {
        struct packed row = pack(&arithmetic, i, a, count, scaling->a, scaling->count);
        struct packed column = pack(&arithmetic, i, b, count, scaling->b, scaling->count);
        struct dot_operands operands = {row.elements, column.elements, c, row.scales, column.scales};
        struct dot_working working;
        c = explanation ? dot_explain(&text, &arithmetic, &operands, i * length)
                        : dot_product(&arithmetic, &operands, &working);
    }
    *d = c;
    if (!explanation)
        return TCEMU_OK;
    *explanation = text_take(&text);
    return *explanation ? TCEMU_OK : report_out_of_memory(&context->findings);
}

tcemu_status tcemu_dot(tcemu_context *context, const tcemu_dot_form *form, const uint32_t *a,
                       const uint32_t *b, size_t count, uint32_t c, uint32_t *d, char **explanation)
{
    return tcemu_dot_scaled(context, form, NULL, a, b, count, c, d, explanation);
}

enum { TILE = 64 };

struct matmul {
    struct mma_arithmetic arithmetic;
    size_t m, n, row_bytes;
    const uint8_t *a, *b;
    uint32_t *d;
};

/* What one instruction reads of some rows, padded with zeros. */
static void take_step(uint8_t step[TILE][MMA_K_BYTES], const uint8_t *rows, size_t count, size_t row_bytes,
                      size_t at)
{
    memset(step, 0, TILE * sizeof *step);
    for (size_t row = 0; row < count; row++)
        memcpy(step[row], rows + row * row_bytes + at, MIN((size_t)MMA_K_BYTES, row_bytes - at));
}

static void multiply_tile(void *user, size_t index, struct parallel_worker *worker)
{
    (void)worker;
    const struct matmul *whole = user;
    const size_t across = divide_up(whole->n, TILE), top = index / across * TILE,
                 left = index % across * TILE, rows = MIN((size_t)TILE, whole->m - top),
                 columns = MIN((size_t)TILE, whole->n - left);
    uint8_t a[TILE][MMA_K_BYTES], b[TILE][MMA_K_BYTES];
    uint32_t d[TILE * TILE] = {0};
    const struct mma_tile tile = {(unsigned)align_up(rows, 8), (unsigned)align_up(columns, 8), *a, *b, .d = d,
                                  .accumulate = true};
    for (size_t at = 0; at < whole->row_bytes; at += MMA_K_BYTES) {
        take_step(a, whole->a + top * whole->row_bytes, rows, whole->row_bytes, at);
        take_step(b, whole->b + left * whole->row_bytes, columns, whole->row_bytes, at);
        mma_compute(&whole->arithmetic, &tile);
    }
    for (size_t row = 0; row < rows; row++)
        memcpy(whole->d + (top + row) * whole->n + left, d + row * tile.n, columns * sizeof *d);
}

tcemu_status tcemu_matmul(tcemu_context *context, const tcemu_dot_form *form, size_t m, size_t n, size_t k,
                          const void *a, const void *b, uint32_t *d)
{
    struct matmul whole = {.m = m, .n = n, .a = a, .b = b};
    tcemu_status status = read_form(context, form, &no_scaling, &whole.arithmetic);
    if (status != TCEMU_OK)
        return status;
    if (type_bits(whole.arithmetic.a) < 8 || type_bits(whole.arithmetic.b) < 8)
        return report(&context->findings, FINDING_BAD_INPUT, NULL,
                      "the elements of a matrix must be whole bytes, unlike `%s` by `%s`", form->a_type,
                      form->b_type);
    whole.d = d;
    whole.row_bytes = k * type_bytes(whole.arithmetic.a);

    /* As in a launch: the host program may have changed the rounding mode, or flush subnormals. */
    fenv_t callers_environment;
    fegetenv(&callers_environment);
    fesetenv(FE_DFL_ENV);
    parallel_for(context->options.threads, divide_up(m, TILE) * divide_up(n, TILE), multiply_tile, &whole);
    fesetenv(&callers_environment);
    return TCEMU_OK;
}
