/* Every form of mma.sync and wmma.mma, one instruction in each case. */
#include <inttypes.h>

#include "desc/warp_mma_form.h"
#include "verify/sweep/parts/fragment_registers.h"
#include "verify/sweep/parts/wgmma_operands.h"

RIG_SEARCH_FUNCTIONS(struct warp_mma_form, warp_mma_find_form)

static void put_form_name(struct text *text, size_t index)
{
    struct warp_mma_form form = nth_form(index);
    warp_mma_put_name(text, &form);
    if (form.selector)
        text_printf(text, " selector-%u", form.selector);
}

/* The rig's registers are D, C, B and A, then the metadata. */
static unsigned first_word(const struct warp_mma_form *form, int fragment)
{
    unsigned words = 0;
    for (int before = FRAGMENT_D; before > fragment; before--)
        words += fragment_words(form, (enum fragment)before);
    return words;
}

enum { METADATA = FRAGMENT_A - 1 };

static struct rig_shape shape(size_t index)
{
    struct warp_mma_form form = nth_form(index);
    return (struct rig_shape){.ctas = 1,
                              .threads = FRAGMENT_LANES,
                              .registers = first_word(&form, METADATA) + 1,
                              .output_registers = fragment_words(&form, FRAGMENT_D),
                              .output_bytes = MIN(type_bytes(form.arithmetic.d), 4)};
}

static void put_body(struct text *ptx, size_t index)
{
    struct warp_mma_form form = nth_form(index);
    put_doubles(ptx, form.arithmetic.d, first_word(&form, METADATA));
    warp_mma_put_name(ptx, &form);
    for (unsigned i = 0; i < FRAGMENT_KINDS; i++) {
        enum fragment fragment = (FRAGMENT_D + i) % FRAGMENT_KINDS;
        text_puts(ptx, i ? ", " : " ");
        put_fragment(ptx, &form, fragment, first_word(&form, (int)fragment));
    }
    if (form.arithmetic.sparse)
        text_printf(ptx, ", %%r%u, %u", first_word(&form, METADATA), form.selector);
    text_puts(ptx, ";\n");
    put_words_of_doubles(ptx, form.arithmetic.d, fragment_words(&form, FRAGMENT_D));
}

static struct wgmma_data draw_data(struct random *random, const struct warp_mma_arithmetic *types)
{
    return draw_wgmma_data(random, &(struct mma_arithmetic){.a = types->a, types->b, types->d});
}

/* Repeated registers get values of their own, which shows which of them are read. */
static void fill_fragment(struct random *random, struct slab *slab, const struct warp_mma_form *form,
                          enum fragment fragment, const struct wgmma_data *data)
{
    enum type type = fragment_type(form, fragment);
    const struct spread *spread = fragment == FRAGMENT_A   ? &data->a
                                  : fragment == FRAGMENT_B ? &data->b
                                                           : &data->d;
    uint32_t *words = slab_register(slab, first_word(form, (int)fragment));
    size_t count = (size_t)fragment_words(form, fragment) * FRAGMENT_LANES;
    if (type != TYPE_F64) {
        fill_wgmma_operand(random, (uint8_t *)words, count * sizeof *words,
                           type_bits(type) < 8 ? TYPE_B1 : type, spread, data->extreme);
        return;
    }
    struct spread wider = *spread;
    wider.fraction_bits *= spread->fraction_bits == 32 ? 2 : 1;
    for (size_t i = 0; i < count / 2; i++) {
        uint64_t value = draw_float(random, type, &wider);
        words[i / FRAGMENT_LANES * FRAGMENT_LANES + i] = (uint32_t)value;
        words[i / FRAGMENT_LANES * FRAGMENT_LANES + i + FRAGMENT_LANES] = (uint32_t)(value >> 32);
    }
}

/* Without .sp::ordered_metadata, the two indices of a group may also descend. */
static uint32_t draw_any_order(struct random *random, const struct warp_mma_form *form)
{
    uint32_t metadata = draw_metadata(random, form->arithmetic.a);
    if (form->ordered || form->arithmetic.a == TYPE_TF32)
        return metadata;
    uint32_t swapped = ((uint32_t)random_next(random) & 0x11111111) * 15;
    return (metadata & ~swapped) | (((metadata & 0x33333333) << 2 | (metadata >> 2 & 0x33333333)) & swapped);
}

static void prepare(struct slab *slab, const struct sweep_case *sweep_case, struct random *random)
{
    struct warp_mma_form form = nth_form(sweep_case->form);
    struct wgmma_data data = draw_data(random, &form.arithmetic);
    for (enum fragment fragment = FRAGMENT_A; fragment <= FRAGMENT_C; fragment++)
        fill_fragment(random, slab, &form, fragment, &data);
    for (unsigned lane = 0; form.arithmetic.sparse && lane < FRAGMENT_LANES; lane++)
        slab_register(slab, first_word(&form, METADATA))[lane] = draw_any_order(random, &form);
}

static const struct rig rig = {shape, put_body, prepare};

static void put_element(struct text *text, const struct slab *slab, const struct warp_mma_form *form,
                        enum fragment fragment, struct fragment_cell wanted)
{
    enum type type = fragment_type(form, fragment);
    unsigned bits = type_bits(type),
             elements = fragment_distinct_registers(form, fragment) * elements_per_register(type);
    for (unsigned i = 0; i < elements * FRAGMENT_LANES; i++) {
        unsigned lane = i % FRAGMENT_LANES, bit = i / FRAGMENT_LANES * bits;
        struct fragment_cell cell = fragment_cell(form, fragment, lane, i / FRAGMENT_LANES);
        if (cell.row != wanted.row || cell.column != wanted.column)
            continue;
        const uint32_t *word = &slab_register(slab, first_word(form, (int)fragment) + bit / 32)[lane];
        uint64_t value =
            bits == 64 ? *word | (uint64_t)word[FRAGMENT_LANES] << 32 : *word >> bit % 32 & low_mask(bits);
        text_printf(text, " %0*" PRIx64, (int)divide_up(bits, 4), value);
    }
}

static void describe(struct text *text, const struct sweep_case *sweep_case, size_t output)
{
    struct slab slab;
    if (!slab_create(&slab, &rig, sweep_case))
        return;
    struct warp_mma_form form = nth_form(sweep_case->form);
    const struct warp_mma_arithmetic *types = &form.arithmetic;
    unsigned packed = 4 / slab.shape.output_bytes, lane = output / packed % FRAGMENT_LANES;
    unsigned part = (unsigned)(output / packed / FRAGMENT_LANES * packed + output % packed);
    struct fragment_cell cell =
        fragment_cell(&form, FRAGMENT_D, lane, types->d == TYPE_F64 ? part / 2 : part);
    text_printf(text, "data aimed at %s\nD[%u][%u] is of a | b | c =",
                draw_data(&(struct random){sweep_case->seed}, types).aim, cell.row, cell.column);
    for (unsigned k = 0; k < fragment_extent(&form, FRAGMENT_A).column; k++)
        put_element(text, &slab, &form, FRAGMENT_A, (struct fragment_cell){cell.row, k});
    text_puts(text, " |");
    for (unsigned k = 0; k < types->k; k++)
        put_element(text, &slab, &form, FRAGMENT_B,
                    (struct fragment_cell){k, cell.row / types->m * types->n + cell.column});
    text_puts(text, " |");
    put_element(text, &slab, &form, FRAGMENT_C, cell);
    text_puts(text, types->sparse ? "\nmetadata of that row's four lanes:" : "");
    for (unsigned i = 0; types->sparse && i < 4; i++)
        text_printf(text, " %08" PRIx32,
                    slab_register(&slab, first_word(&form, METADATA))[cell.row % 8 * 4 + i]);
    text_puts(text, "\n");
    slab_free(&slab);
}

const struct sweep_part warp_mma_part = {.name = "mma.sync",
                                         .revision = 1,
                                         .cases = 128,
                                         .batch_cases = 2048,
                                         .form_count = form_count,
                                         .put_form_name = put_form_name,
                                         .rig = &rig,
                                         .describe = describe};
