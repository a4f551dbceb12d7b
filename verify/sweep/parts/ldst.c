/* tcgen05.ld and tcgen05.st, in every shape and length. */
#include "verify/sweep/rig.h"

enum { MOST_REGISTERS = 128, SPARE_COLUMNS = 16 };

static const struct access_shape {
    const char *name;
    unsigned lanes;
    unsigned registers, columns; /* of .x1 */
    bool is_split;               /* half the threads go to other columns */
} shapes[] = {{"32x32b", 32, 1, 1, false},
              {"16x64b", 16, 1, 2, false},
              {"16x128b", 16, 2, 4, false},
              {"16x256b", 16, 4, 8, false},
              {"16x32bx2", 16, 1, 1, true}};

/* What is unusual about a form. These come in one length only. */
enum twist {
    USUAL,
    DIRTY_HALVES, /* an unpacking store finds noise in the upper halves of its cells */
    QUARTER_ZERO, /* every warp names the lanes of the first, as DeepGEMM does */
    TWISTS
};

static const char *const twist_names[TWISTS] = {"", " dirty-halves", " quarter-0"};

struct form {
    const struct access_shape *shape;
    unsigned repeats;
    bool stores, packs;
    enum twist twist;
};

static bool is_possible(const struct form *form)
{
    return form->repeats * form->shape->registers <= MOST_REGISTERS &&
           (form->twist == USUAL || form->repeats == 4) &&
           (form->twist != DIRTY_HALVES || (form->stores && form->packs));
}

static size_t find_form(size_t index, struct form *form)
{
    size_t before = 0;
    for (unsigned i = 0; i < TWISTS * ARRAY_SIZE(shapes) * 32; i++) {
        *form = (struct form){.shape = &shapes[i / 32 % ARRAY_SIZE(shapes)],
                              .repeats = 1U << i % 8,
                              .stores = i / 16 % 2,
                              .packs = i / 8 % 2,
                              .twist = i / 32 / ARRAY_SIZE(shapes)};
        if (is_possible(form) && before++ == index)
            return index;
    }
    return before;
}

RIG_SEARCH_FUNCTIONS(struct form, find_form)

static void put_instruction(struct text *text, const struct form *form)
{
    text_printf(text, "tcgen05.%s.sync.aligned.%s.x%u%s.b32", form->stores ? "st" : "ld", form->shape->name,
                form->repeats,
                !form->packs   ? ""
                : form->stores ? ".unpack::16b"
                               : ".pack::16b");
}

static void put_form_name(struct text *text, size_t index)
{
    struct form form = nth_form(index);
    put_instruction(text, &form);
    text_puts(text, twist_names[form.twist]);
}

static unsigned half_columns(const struct form *form)
{
    return form->repeats * form->shape->columns << form->packs;
}

/* immHalfSplitoff. It leaves a gap where there is room. */
static unsigned split_offset(const struct form *form)
{
    return !form->shape->is_split ? 0 : MIN(half_columns(form) + 6, RIG_MAX_COLUMNS - half_columns(form));
}

static unsigned spanned_columns(const struct form *form)
{
    return split_offset(form) + half_columns(form);
}

static struct rig_shape shape(size_t index)
{
    struct form form = nth_form(index);
    unsigned registers = form.repeats * form.shape->registers;
    return (struct rig_shape){
        .ctas = 1,
        .threads = RIG_LANES,
        .registers = registers,
        .cta_group = 1,
        .tmem_columns = MIN((unsigned)align_up(spanned_columns(&form), 4) + SPARE_COLUMNS, RIG_MAX_COLUMNS),
        .output_registers = registers,
        .output_bytes = 4};
}

static void put_address(struct text *ptx, const struct form *form)
{
    text_puts(ptx, "[%t1]");
    if (form->shape->is_split)
        text_printf(ptx, ", %u", split_offset(form));
}

static void put_registers(struct text *ptx, const struct form *form)
{
    for (unsigned i = 0; i < form->repeats * form->shape->registers; i++)
        text_printf(ptx, "%s%%r%u", i ? ", " : "{", i);
    text_puts(ptx, "}");
}

static void put_body(struct text *ptx, size_t index)
{
    struct form form = nth_form(index);
    text_printf(ptx, "add.u32 %%t1, %s, %%a0;\n", form.twist == QUARTER_ZERO ? "%tmem" : "%quarter");
    put_instruction(ptx, &form);
    text_puts(ptx, " ");
    (form.stores ? put_address : put_registers)(ptx, &form);
    text_puts(ptx, ", ");
    (form.stores ? put_registers : put_address)(ptx, &form);
    text_printf(ptx, ";\ntcgen05.wait::%s.sync.aligned;\n", form.stores ? "st" : "ld");
}

static void prepare(struct slab *slab, const struct sweep_case *sweep_case, struct random *random)
{
    struct form form = nth_form(sweep_case->form);
    uint32_t lane = form.shape->lanes == 16 ? 16 * random_below(random, 2) : 0;
    uint32_t column = random_below(random, slab->shape.tmem_columns - spanned_columns(&form) + 1);
    slab->arguments[0] = lane << 16 | (column >> form.packs << form.packs);
    fill_random(random, (uint8_t *)slab->registers, sizeof(uint32_t) * slab->shape.registers * RIG_LANES);
    slab_fill_memories(slab, random);
    if (form.stores && form.packs && form.twist != DIRTY_HALVES)
        for (unsigned i = 0; i < slab->shape.tmem_columns * RIG_LANES; i++)
            slab->tmem[i] &= 0xffff;
}

static const struct rig rig = {shape, put_body, prepare};

const struct sweep_part ldst_part = {.name = "ldst",
                                     .revision = 1,
                                     .cases = 8,
                                     .batch_cases = 64,
                                     .has_form = sweep_on_sm100a,
                                     .form_count = form_count,
                                     .put_form_name = put_form_name,
                                     .rig = &rig};
