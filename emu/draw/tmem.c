/* Pictures of tensor memory. Rows are lanes, and columns count from the instruction's address. */
#include "desc/tmem.h"

#include "desc/idesc.h"
#include "draw/instruction.h"

enum { HALF_QUARTER = QUARTER_LANES / 2 };

/* Each row stands for `span` lanes, and each column for one. */
static const struct grid *add_grid(struct picture *picture, struct grid outline, unsigned span)
{
    const struct grid *grid = picture_add_grid(picture, outline);
    for (unsigned row = 0; grid && row < grid->rows; row++)
        grid->row_headings[row] = (struct heading){picture_range(picture, row * span, span),
                                                   row * span % (span > 1 ? QUARTER_LANES : 8) == 0};
    for (unsigned column = 0; grid && column < grid->columns; column++)
        grid->column_headings[column] = (struct heading){picture_range(picture, column, 1), column % 8 == 0};
    return grid;
}

tcemu_status draw_tmem_move(struct instruction *instruction)
{
    struct picture *picture = instruction->picture;
    const int shape = take_choice(instruction, tmem_shape_names);
    if (shape < 0)
        return reject_instruction(instruction,
                                  "give its shape: 32x32b, 16x64b, 16x128b, 16x256b or 16x32bx2");
    const bool is_packed =
        take_choice(instruction, (const char *const[]){"pack::16b", "unpack::16b", NULL}) >= 0;
    const unsigned repeats = take_repeats(instruction), registers = repeats * tmem_shape_registers(shape),
                   parts = 1 + is_packed, columns = repeats * tmem_shape_columns(shape) * parts,
                   offset = setting_or(instruction->values[0], shape == SHAPE_16X32BX2 ? columns : 0);
    if (registers > TMEM_MAX_REGISTERS)
        return reject_instruction(instruction, "that is %u registers, and the most is %d", registers,
                                  TMEM_MAX_REGISTERS);
    if (shape != SHAPE_16X32BX2 && instruction->values[0].is_given)
        return reject_instruction(instruction, "only 16x32bx2 has an offset");

    picture_say(
        picture,
        "Warp w reaches lanes 32 * (w %% 4) and the 31 after it. Lanes and columns count from the address.");
    if (shape == SHAPE_16X32BX2)
        picture_say(picture, "Threads 16-31 start %u columns on; offset= sets that.", offset);
    const struct grid *grid =
        add_grid(picture,
                 (struct grid){is_packed ? "Low halves of cells, as thread:register.half"
                                         : "Cells, as thread:register",
                               "lane\\column", shape == SHAPE_32X32B ? QUARTER_LANES : QUARTER_LANES / 2,
                               .columns = offset + columns},
                 1);
    for (unsigned thread = 0; grid && thread < WARP_THREADS; thread++) {
        for (unsigned i = 0; i < registers * parts; i++) {
            const struct tmem_cell at = tmem_register_cell(shape, thread, i / parts);
            struct cell *cell = grid_cell(
                grid, at.lane, at.column * parts + i % parts + (thread < WARP_THREADS / 2 ? 0 : offset));
            if (cell->label)
                cell->label = picture_string(picture, "%s+", cell->label);
            else
                *cell = (struct cell){
                    picture_string(picture, is_packed ? "%u:%u.%u" : "%u:%u", thread, i / parts, i % parts),
                    .paint = hue(thread)};
        }
    }
    return TCEMU_OK;
}

/* A shape's name is one modifier, or two with its multicast. */
static const struct tmem_copy_info *take_copy_shape(struct instruction *instruction)
{
    for (const struct tmem_copy_info *shape = tmem_copy_shapes; shape < tmem_copy_shapes + COPY_SHAPE_COUNT;
         shape++) {
        const size_t length = strcspn(shape->name, ".");
        struct instruction rest = *instruction;
        if (take_modifier(&rest, picture_string(rest.picture, "%.*s", (int)length, shape->name)) &&
            (!shape->name[length] || take_modifier(&rest, shape->name + length + 1))) {
            *instruction = rest;
            return shape;
        }
    }
    return NULL;
}

tcemu_status draw_tmem_copy(struct instruction *instruction)
{
    enum { CELL_BYTES = 4 };
    struct picture *picture = instruction->picture;
    const struct tmem_copy_info *shape = take_copy_shape(instruction);
    if (!shape)
        return reject_instruction(instruction, "give its shape: 128x256b, 128x128b, 64x128b.warpx2::02_13, "
                                               "64x128b.warpx2::01_23, 32x128b.warpx4 or 4x256b");
    const unsigned lanes = shape->rows < QUARTER_LANES ? 1 : QUARTER_LANES;
    picture_say(picture,
                "The source is read as a K-major operand with type=u8 mn=%u k=%u. A row goes to a lane.",
                shape->rows, shape->row_bytes);
    const struct grid *grid = add_grid(picture,
                                       (struct grid){"Cells, as rows:bytes of the source", "lane\\column",
                                                     QUARTERS, .columns = shape->row_bytes / CELL_BYTES},
                                       QUARTER_LANES);
    for (unsigned quarter = 0; grid && quarter < QUARTERS; quarter++) {
        const unsigned first = shape->first_rows[quarter];
        grid->row_headings[quarter] =
            (struct heading){.label = picture_range(picture, quarter * QUARTER_LANES, lanes)};
        for (unsigned column = 0; column < grid->columns; column++)
            *grid_cell(grid, quarter, column) =
                (struct cell){picture_string(picture, "%s:%s", picture_range(picture, first, lanes),
                                             picture_range(picture, column * CELL_BYTES, CELL_BYTES)),
                              .paint = hue(first / lanes)};
    }
    return TCEMU_OK;
}

static tcemu_status check_mma(struct instruction *instruction, const struct tcgen05_form *form, unsigned m,
                              unsigned n)
{
    static const struct {
        const char *a_and_b, *d;
    } types[MMA_KIND_COUNT] = {[MMA_F16] = {"f16", "f32"},
                               [MMA_TF32] = {"tf32", "f32"},
                               [MMA_F8F6F4] = {"e4m3", "f32"},
                               [MMA_I8] = {"s8", "s32"}};
    if (tcgen05_form_problem(form))
        return reject_instruction(instruction, "%s", tcgen05_form_problem(form));
    const char *const settings[][2] = {{"m", picture_range(instruction->picture, m, 1)},
                                       {"n", picture_range(instruction->picture, n, 1)},
                                       {"sparse", form->sparse ? "1" : NULL},
                                       {"scale_type", form->scale_count ? "ue8m0" : NULL},
                                       {"a_type", types[form->kind].a_and_b},
                                       {"b_type", types[form->kind].a_and_b},
                                       {"d_type", types[form->kind].d}};
    uint32_t bits = idesc_blank(form->kind);
    for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
        if (settings[i][1] && format_assign(&idesc_formats[form->kind], &bits, settings[i][0], settings[i][1],
                                            instruction->findings, NULL) != TCEMU_OK)
            return TCEMU_BAD_INPUT;
    struct text problem = {0};
    tcemu_status status = idesc_is_legal(form, bits, &problem)
                              ? TCEMU_OK
                              : reject_instruction(instruction, "%s", text_string(&problem));
    text_free(&problem);
    return status;
}

static struct tcgen05_form take_mma_form(struct instruction *instruction)
{
    struct tcgen05_form form = {.paired = take_modifier(instruction, "cta_group::2"),
                                .sparse = take_modifier(instruction, "sp"),
                                .weight_stationary = take_modifier(instruction, "ws")};
    for (enum mma_kind kind = 0; kind < MMA_KIND_COUNT; kind++)
        if (take_modifier(instruction,
                          picture_string(instruction->picture, "kind::%s", mma_kind_names[kind])))
            form.kind = kind;
    static const char *const vectors[] = {"scale_vec::1X", "scale_vec::2X", "scale_vec::4X", NULL};
    if (!mma_is_scaled(form.kind))
        return form;
    take_modifier(instruction, "block_scale");
    const int vector = take_choice(instruction, vectors);
    const bool per_16 = take_modifier(instruction, "block16") ||
                        (!take_modifier(instruction, "block32") && form.kind == MMA_MXF4NVF4);
    form.scale_count = vector >= 0 ? 1U << vector : tcgen05_scale_count(form.kind, per_16 ? 16 : 32);
    return form;
}

/* Those of `count` rows of A or columns of B. Where D's layout cuts N into parts, B's scales are cut alike.
 */
static void draw_scales(struct picture *picture, const struct tmem_layout *layout, bool of_b, unsigned count)
{
    const struct grid *grid = add_grid(
        picture,
        (struct grid){of_b ? "Scales of B" : "Scales of A", "lane\\column", TMEM_LANES / HALF_QUARTER,
                      (unsigned)divide_up(count, QUARTER_LANES), .is_beside = of_b},
        HALF_QUARTER);
    for (unsigned quarter = 0; grid && quarter < QUARTERS; quarter++) {
        for (unsigned index = 0; index < count; index += HALF_QUARTER) {
            const struct tmem_cell at = tmem_scale_cell(quarter, index);
            const unsigned first = index + (of_b ? tmem_part(layout, quarter) * count : 0);
            *grid_cell(grid, at.lane / HALF_QUARTER, at.column) =
                (struct cell){picture_string(picture, "%c=%s", of_b ? 'n' : 'm',
                                             picture_range(picture, first, MIN(count - index, HALF_QUARTER))),
                              .paint = hue(first / HALF_QUARTER)};
        }
    }
}

static void draw_scaling(struct picture *picture, const struct tcgen05_form *form,
                         const struct tmem_layout *layout, unsigned columns)
{
    picture_say(
        picture,
        "A cell has the %u scale%s of one m or n, from the byte that a_scale_id or b_scale_id names. Each "
        "quarter of the lanes has a copy.",
        form->scale_count, plural(form->scale_count));
    if (form->paired)
        picture_say(picture, "In the odd block, add %u to m.", layout->rows);
    draw_scales(picture, layout, false, layout->rows);
    draw_scales(picture, layout, true, columns);
}

static void draw_metadata(struct picture *picture, const struct tcgen05_form *form,
                          const struct tmem_layout *layout)
{
    enum { NIBBLE_BITS = 4, CELL_NIBBLES = 8 };
    const unsigned groups = mma_element_bytes(form->kind) == 1 ? 2 * CELL_NIBBLES : CELL_NIBBLES,
                   group_size = mma_is_packed(form->kind) ? 8
                                : form->kind == MMA_TF32  ? 2
                                                          : 4;
    picture_say(
        picture,
        "Four bits of metadata choose among %u elements of a row. The other quarters of the lanes have "
        "their rows of D likewise.",
        group_size);
    const struct grid *grid = add_grid(
        picture,
        (struct grid){"Metadata, as m:k", "lane\\column.bit", layout->quarter_rows, .columns = groups}, 1);
    for (unsigned row = 0; grid && row < grid->rows; row++) {
        for (unsigned group = 0; group < groups; group++) {
            const struct tmem_nibble at = tmem_metadata_nibble(form->kind, row, group);
            const unsigned nibble = at.cell.column * CELL_NIBBLES + at.first_bit / NIBBLE_BITS;
            grid->column_headings[nibble].label =
                picture_string(picture, "%u.%u", at.cell.column, at.first_bit);
            *grid_cell(grid, at.cell.lane, nibble) = (struct cell){
                picture_string(picture, "%u:%s", row, picture_range(picture, group * group_size, group_size)),
                .paint = hue(row)};
        }
    }
}

tcemu_status draw_tmem_mma(struct instruction *instruction)
{
    struct picture *picture = instruction->picture;
    const struct tcgen05_form form = take_mma_form(instruction);
    const unsigned m = instruction->values[0].number, n = instruction->values[1].number;
    if (!m || !n)
        return reject_instruction(instruction, "give its shape, such as m=128 n=256");
    if (check_mma(instruction, &form, m, n) != TCEMU_OK)
        return TCEMU_BAD_INPUT;

    const struct tmem_layout layout = tmem_layout_of(&form, m);
    const unsigned columns = n / layout.parts;
    picture_say(picture, "Layout %c of the ISA. D has a lane for each row m, and a cell for each element.",
                layout.letter);
    picture_say(picture,
                "An A in TMEM has each row's 32 bytes in %d columns of every lane that has that row of D.",
                TMEM_A_COLUMNS);
    if (layout.quarter_rows < QUARTER_LANES)
        picture_say(picture, "An address with lane 16 uses the other halves.");
    for (unsigned rank = 0; rank <= form.paired; rank++) {
        const struct grid *grid =
            add_grid(picture,
                     (struct grid){!form.paired ? "D"
                                   : rank       ? "D in the odd block"
                                                : "D in the even block",
                                   "lane\\column", TMEM_LANES / HALF_QUARTER, 1, .is_beside = rank},
                     HALF_QUARTER);
        for (unsigned row = 0; grid && row < grid->rows; row++) {
            const unsigned quarter = row / 2, lane = row % 2 * HALF_QUARTER,
                           first = rank * layout.rows + tmem_first_row(&layout, quarter) + lane;
            grid->column_headings[0].label = picture_range(picture, 0, columns);
            if (lane < layout.quarter_rows)
                *grid_cell(grid, row, 0) = (struct cell){
                    picture_string(picture, "m=%s n=%s", picture_range(picture, first, HALF_QUARTER),
                                   picture_range(picture, tmem_part(&layout, quarter) * columns, columns)),
                    .paint = hue(first / HALF_QUARTER)};
        }
    }
    if (form.scale_count)
        draw_scaling(picture, &form, &layout, columns);
    if (form.sparse)
        draw_metadata(picture, &form, &layout);
    return TCEMU_OK;
}
