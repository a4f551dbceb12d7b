/* tensormap.replace of every field, on maps of random bits, and tensormap.cp_fenceproxy. */
#include "verify/sweep/rig.h"

enum { MAP_BYTES = TCEMU_TENSOR_MAP_BYTES };

static const struct field {
    const char *name;
    unsigned bits;              /* of the operand; 0 if it is an immediate */
    unsigned variants;          /* ordinals, or values of the immediate; 0 if it has neither */
    uint64_t least, most, unit; /* of a legal value */
    unsigned first_variant;
    bool needs_sm100;
} fields[] = {
    {"global_address", 64, 0, 0, UINT64_C(1) << 53, .unit = 16},
    {"rank", 32, 0, 0, 4, .unit = 1},
    {"box_dim", 32, 5, 1, 256, .unit = 1},
    {"global_dim", 32, 5, 1, UINT32_MAX, .unit = 1},
    {"global_stride", 64, 4, 0, (UINT64_C(1) << 36) - 1, .unit = 16},
    {"element_stride", 32, 5, 1, 8, .unit = 1},
    {"elemtype", .variants = 13},
    {"interleave_layout", .variants = 3},
    {"swizzle_mode", .variants = 4},
    {"fill_mode", .variants = 2},
    {"elemtype", .variants = 3, .first_variant = 13, .needs_sm100 = true},
    {"swizzle_atomicity", .variants = 4, .needs_sm100 = true},
};

/* A map in shared memory is then copied to global memory, as a kernel would. */
struct form {
    const struct field *field;
    unsigned variant;
    bool shared;
};

static size_t find_form(size_t index, struct form *form)
{
    size_t before = 0;
    for (const struct field *field = fields; field < fields + ARRAY_SIZE(fields); field++) {
        for (unsigned i = 0; i < 2 * MAX(field->variants, 1); i++) {
            *form = (struct form){field, field->first_variant + i / 2, i % 2};
            if (before++ == index)
                return index;
        }
    }
    return before;
}

RIG_SEARCH_FUNCTIONS(struct form, find_form)

static bool has_form(enum arch arch, size_t index)
{
    return arch == ARCH_SM100A || !nth_form(index).field->needs_sm100;
}

static void put_form_name(struct text *text, size_t index)
{
    struct form form = nth_form(index);
    text_printf(text, "replace.%s.%s", form.field->name, form.shared ? "shared::cta" : "global");
    if (form.field->variants)
        text_printf(text, " %u", form.variant);
}

static struct rig_shape shape(size_t index)
{
    (void)index;
    return (struct rig_shape){.ctas = 1,
                              .threads = 32,
                              .shared_bytes = MAP_BYTES,
                              .global_bytes = MAP_BYTES,
                              .output_global = true,
                              .output_bytes = 4};
}

static void put_body(struct text *ptx, size_t index)
{
    struct form form = nth_form(index);
    const struct field *field = form.field;
    text_printf(ptx, "mov.b64 %%w0, {%%a0, %%a1};\n@%%first tensormap.replace.tile.%s.%s.b1024.b%u [%s]",
                field->name, form.shared ? "shared::cta" : "global", MAX(field->bits, 32),
                form.shared ? "%shared" : "%global");
    if (field->variants)
        text_printf(ptx, ", %u", form.variant);
    text_puts(ptx, field->bits == 64 ? ", %w0;\n" : field->bits == 32 ? ", %a0;\n" : ";\n");
    if (form.shared)
        text_puts(ptx,
                  "bar.warp.sync -1;\n"
                  "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned "
                  "[%global], [%shared], 128;\n");
}

/* One case in four has a value that the field cannot hold. */
static void prepare(struct slab *slab, const struct sweep_case *sweep_case, struct random *random)
{
    const struct field *field = nth_form(sweep_case->form).field;
    uint64_t legal = (field->least + random_next(random) % (field->most - field->least + 1)) * field->unit;
    store_bytes(slab->arguments, sweep_case->number % 4 == 3 ? draw_edgy(random, TYPE_U64) : legal, 8);
    fill_random(random, slab->shared, MAP_BYTES);
    fill_random(random, slab->global, MAP_BYTES);
}

static const struct rig rig = {shape, put_body, prepare};

const struct sweep_part tensormap_part = {.name = "tensormap",
                                          .revision = 1,
                                          .cases = 32,
                                          .batch_cases = 256,
                                          .has_form = has_form,
                                          .form_count = form_count,
                                          .put_form_name = put_form_name,
                                          .rig = &rig};
