/* Pictures of fragments: which thread and register hold each element of a matrix. */
#include <ctype.h>

#include "desc/fragment.h"
#include "desc/warp_mma_form.h"
#include "desc/wgmma_form.h"
#include "draw/instruction.h"

enum { WARPGROUP_THREADS = 128, SIDE = 8, REGISTER_BITS = 32 };

/* Each column stands for `span` elements, and rules come every `group` columns and every eight rows. */
static const struct grid *add_grid(struct picture *picture, struct grid outline, unsigned span,
                                   unsigned group)
{
    const struct grid *grid = picture_add_grid(picture, outline);
    for (unsigned row = 0; grid && row < grid->rows; row++)
        grid->row_headings[row] = (struct heading){picture_range(picture, row, 1), row % SIDE == 0};
    for (unsigned column = 0; grid && column < grid->columns; column++)
        grid->column_headings[column] =
            (struct heading){picture_range(picture, column * span, span), column % group == 0};
    return grid;
}

/* `index` counts the values of a thread, of which a register has `parts`. */
static struct cell held_by(struct picture *picture, unsigned thread, unsigned index, unsigned parts)
{
    const unsigned number = index / parts, part = index % parts;
    return (struct cell){
        picture_string(picture, parts > 1 ? "%u:%u.%u" : "%u:%u", thread, number, part),
        picture_string(picture,
                       parts > 1 ? "warp %u, lane %u, register %u, part %u" : "warp %u, lane %u, register %u",
                       thread / WARP_THREADS, thread % WARP_THREADS, number, part),
        hue(thread)};
}

static void put_warpgroup(struct picture *picture, const struct grid *grid,
                          struct fragment_cell (*cell_of)(unsigned lane, unsigned index), unsigned parts)
{
    for (unsigned thread = 0; grid && thread < WARPGROUP_THREADS; thread++) {
        for (unsigned index = 0; index < grid->rows * grid->columns / WARPGROUP_THREADS; index++) {
            const struct fragment_cell cell = cell_of(thread % WARP_THREADS, index);
            *grid_cell(grid, thread / WARP_THREADS * FRAGMENT_ROWS + cell.row, cell.column) =
                held_by(picture, thread, index, parts);
        }
    }
}

static void add_metadata(struct picture *picture, const struct wgmma_form *form)
{
    const unsigned bits = type_bits(form->arithmetic.a), span = bits == 32 ? 2 : 4;
    const struct grid *grid = add_grid(
        picture,
        (struct grid){"Metadata, as thread:nibble", "m\\k", WGMMA_M, .columns = wgmma_k(form) / span}, span,
        4);
    for (unsigned row = 0; grid && row < grid->rows; row++) {
        for (unsigned group = 0; group < grid->columns; group++) {
            const struct metadata_nibble at =
                metadata_nibble(bits, form->selector, row % FRAGMENT_ROWS, group);
            const unsigned thread = row / FRAGMENT_ROWS * WARP_THREADS + at.lane;
            *grid_cell(grid, row, group) =
                (struct cell){picture_string(picture, "%u:%u", thread, at.nibble), .paint = hue(thread)};
        }
    }
}

/* Takes "m64n32k16". False if there is none. */
static bool take_shape(struct instruction *instruction, unsigned long sizes[3])
{
    for (size_t i = 0; i < instruction->count; i++) {
        const char *at = instruction->modifiers[i];
        size_t found = 0;
        for (char *end; found < 3 && tolower((unsigned char)*at) == "mnk"[found]; at = end)
            sizes[found++] = strtoul(at + 1, &end, 10);
        if (found == 3 && !*at)
            return take_modifier(instruction, instruction->modifiers[i]);
    }
    return false;
}

static enum type take_type(struct instruction *instruction)
{
    for (size_t i = 0; i < instruction->count; i++) {
        const enum type type = type_from_name(instruction->modifiers[i], strlen(instruction->modifiers[i]));
        if (type != TYPE_NONE && take_modifier(instruction, instruction->modifiers[i]))
            return type;
    }
    return TYPE_NONE;
}

tcemu_status draw_wgmma(struct instruction *instruction)
{
    struct picture *picture = instruction->picture;
    struct wgmma_form form = {.sparse = take_modifier(instruction, "sp"),
                              .selector = setting_or(instruction->values[0], 0)};
    unsigned long sizes[3] = {0};
    const bool has_shape = take_shape(instruction, sizes);
    form.n = MIN(sizes[1], UINT16_MAX);
    form.arithmetic.d = take_type(instruction);
    form.arithmetic.a = take_type(instruction);
    form.arithmetic.b = take_type(instruction);
    if (!has_shape || form.arithmetic.b == TYPE_NONE)
        return reject_instruction(instruction,
                                  "give its shape and types, as in wgmma.m64n16k16.f32.bf16.bf16");
    if (wgmma_form_problem(&form))
        return reject_instruction(instruction, "%s", wgmma_form_problem(&form));
    if (sizes[0] != WGMMA_M || sizes[2] != wgmma_k(&form))
        return reject_instruction(instruction, "with these types its shape is m%dn%uk%u", WGMMA_M, form.n,
                                  wgmma_k(&form));

    const unsigned d_parts = REGISTER_BITS / type_bits(form.arithmetic.d),
                   a_parts = REGISTER_BITS / type_bits(form.arithmetic.a);
    picture_say(picture, "Warp w has rows 16w to 16w + 15. Threads count through the warpgroup.");
    picture_say(picture, "Within a register, the first element has the lowest bits.%s",
                form.sparse ? " For A, k counts the elements that are stored." : "");
    const struct grid *d =
        add_grid(picture,
                 (struct grid){d_parts > 1 ? "D, as thread:register.half" : "D, as thread:register", "m\\n",
                               WGMMA_M, .columns = form.n},
                 1, SIDE);
    put_warpgroup(picture, d, d_fragment_cell, d_parts);
    const struct grid *a = add_grid(picture,
                                    (struct grid){"An A in registers, as thread:register", "m\\k", WGMMA_M,
                                                  .columns = 8 * MMA_K_BYTES / REGISTER_BITS},
                                    a_parts, 4);
    put_warpgroup(picture, a, a_fragment_cell, 1);
    if (form.sparse)
        add_metadata(picture, &form);
    return TCEMU_OK;
}

/* Where a register has more than two elements, a column of the picture stands for them all. */
static void add_fragment(struct picture *picture, const struct warp_mma_form *form, enum fragment fragment)
{
    static const char *const axes[] = {"m\\k", "n\\k", "m\\n", "m\\n"};
    const bool is_b = fragment == FRAGMENT_B;
    const struct fragment_cell extent = fragment_extent(form, fragment);
    const unsigned each = elements_per_register(fragment_type(form, fragment)), span = each > 2 ? each : 1;
    const char *title =
        picture_string(picture, "%c, as lane:register%s", 'A' + fragment, each == 2 ? ".half" : "");
    const struct grid *grid = add_grid(picture,
                                       (struct grid){title, axes[fragment], is_b ? extent.column : extent.row,
                                                     .columns = (is_b ? extent.row : extent.column) / span},
                                       span, fragment < FRAGMENT_C ? 4 * each / span : SIDE);
    for (unsigned index = 0; grid && index < fragment_distinct_registers(form, fragment) * each / span;
         index++) {
        for (unsigned lane = 0; lane < WARP_THREADS; lane++) {
            const struct fragment_cell cell = fragment_cell(form, fragment, lane, index * span);
            *grid_cell(grid, is_b ? cell.column : cell.row, (is_b ? cell.row : cell.column) / span) =
                held_by(picture, lane, index, each / span);
        }
    }
}

static void add_warp_metadata(struct picture *picture, const struct warp_mma_form *form)
{
    const unsigned bits = type_bits(form->arithmetic.a), span = bits == 32 ? 2 : bits == 4 ? 8 : 4;
    const struct grid *grid = add_grid(picture,
                                       (struct grid){"Metadata, as lane:nibble", "m\\k", FRAGMENT_ROWS,
                                                     .columns = form->arithmetic.k / span},
                                       span, 4);
    for (unsigned i = 0; grid && i < grid->rows * grid->columns; i++) {
        const struct metadata_nibble at =
            warp_mma_metadata_nibble(form, i / grid->columns, i % grid->columns);
        *grid_cell(grid, i / grid->columns, i % grid->columns) =
            (struct cell){picture_string(picture, "%u:%u", at.lane, at.nibble), .paint = hue(at.lane)};
    }
}

/* The layouts, and the types that follow from the others, may be left out. */
static bool take_warp_mma_form(struct instruction *instruction, struct warp_mma_form *form)
{
    static const char *const layouts[] = {"row", "col", NULL}, *const sparsities[] = {
                                                                   "sp", "sp::ordered_metadata", NULL};
    static const char *const no_matter[] = {"mma", "xor", "rn", "rz", "rm", "rp", NULL};
    struct warp_mma_arithmetic *types = &form->arithmetic;
    unsigned long sizes[3] = {0};
    const bool has_shape = take_shape(instruction, sizes);
    *types = (struct warp_mma_arithmetic){.m = MIN(sizes[0], UINT16_MAX),
                                          MIN(sizes[1], UINT16_MAX),
                                          MIN(sizes[2], UINT16_MAX),
                                          .is_wmma = tolower((unsigned char)instruction->name[0]) == 'w',
                                          .sparse = take_choice(instruction, sparsities) >= 0};
    form->a_by_columns = take_choice(instruction, layouts) == 1;
    form->b_by_rows = take_choice(instruction, layouts) == 0;
    types->d = take_type(instruction);
    types->a = take_type(instruction);
    types->b = take_type(instruction);
    types->c = take_type(instruction);
    if (types->is_wmma && types->b == TYPE_NONE && types->a != TYPE_NONE) {
        types->c = types->a;
        types->a = types->b = TYPE_F16;
    }
    types->c = types->c == TYPE_NONE ? types->d : types->c;
    while (take_choice(instruction, no_matter) >= 0)
        continue;
    return has_shape && types->b != TYPE_NONE;
}

tcemu_status draw_warp_mma(struct instruction *instruction)
{
    struct picture *picture = instruction->picture;
    struct warp_mma_form form = {.selector = setting_or(instruction->values[0], 0)};
    if (!take_warp_mma_form(instruction, &form))
        return reject_instruction(instruction, "give its shape and types, as in %s",
                                  form.arithmetic.is_wmma ? "wmma.mma.m16n16k16.f32.f32"
                                                          : "mma.m16n8k16.f32.bf16.bf16");
    if (warp_mma_problem(&form))
        return reject_instruction(instruction, "%s", warp_mma_problem(&form));
    picture_say(picture, "Within a register, the first element has the lowest bits.%s",
                form.arithmetic.sparse ? " For A, k counts the elements that are stored." : "");
    if (warp_mma_products(&form.arithmetic) > 1)
        picture_say(picture,
                    "The warp computes four products. Product p has lines 8p to 8p + 7 of each picture.");
    if (form.arithmetic.is_wmma)
        picture_say(picture,
                    "The ISA leaves these layouts open. They are an H100's, for .row and .col alike.");
    for (enum fragment fragment = FRAGMENT_A; fragment <= FRAGMENT_D; fragment++)
        if (fragment != FRAGMENT_C || form.arithmetic.c != form.arithmetic.d)
            add_fragment(picture, &form, fragment);
    if (form.arithmetic.sparse)
        add_warp_metadata(picture, &form);
    return TCEMU_OK;
}

static struct fragment_cell cell_of_8x8_plain(unsigned lane, unsigned half)
{
    return cell_of_8x8(lane, half, false);
}

static struct fragment_cell cell_of_8x8_transposed(unsigned lane, unsigned half)
{
    return cell_of_8x8(lane, half, true);
}

/* In the order of move_shapes. A shape that has no function for a direction does not take it. */
static const char *const move_shape_names[] = {"m8n8", "m8n16", "m16n16", "m16n8", NULL};
static const struct move_shape {
    unsigned rows, columns;
    const char *instructions; /* the first letters of those that have it */
    struct fragment_cell (*cell_of[2])(unsigned lane, unsigned index); /* without and with .trans */
} move_shapes[] = {{8, 8, "ls", {cell_of_8x8_plain, cell_of_8x8_transposed}},
                   {8, 16, "l", {cell_of_8x16, NULL}},
                   {16, 16, "l", {NULL, cell_of_16x16_transposed}},
                   {8, 16, "s", {NULL, cell_of_16x8_transposed}}};

tcemu_status draw_matrix_move(struct instruction *instruction)
{
    struct picture *picture = instruction->picture;
    const int choice = take_choice(instruction, move_shape_names);
    const struct move_shape *shape = &move_shapes[MAX(choice, 0)];
    const bool transposed = take_modifier(instruction, "trans");
    const unsigned matrices = take_repeats(instruction), values = shape->rows * shape->columns / WARP_THREADS;
    if (!strchr(shape->instructions, tolower((unsigned char)instruction->name[0])))
        return reject_instruction(instruction, "it has no shape %s", move_shape_names[choice]);
    if (!shape->cell_of[transposed])
        return reject_instruction(instruction, "that shape %s .trans", transposed ? "has no" : "needs");
    if (matrices * shape->rows > WARP_THREADS)
        return reject_instruction(instruction, "it moves at most %u matrices", WARP_THREADS / shape->rows);

    picture_say(
        picture,
        "Row r is the 16 bytes at the address that lane r gives. Part 0 of a register is its lowest.");
    const struct grid *grid = add_grid(picture,
                                       (struct grid){"Elements, as lane:register.part", "row",
                                                     matrices * shape->rows, .columns = shape->columns},
                                       1, shape->columns);
    for (unsigned index = 0; grid && index < matrices * values; index++) {
        for (unsigned lane = 0; lane < WARP_THREADS; lane++) {
            const struct fragment_cell cell = shape->cell_of[transposed](lane, index % values);
            *grid_cell(grid, index / values * shape->rows + cell.row, cell.column) =
                held_by(picture, lane, index, shape->columns / 4);
        }
    }
    return TCEMU_OK;
}
