/* `desc` and `tile`: the descriptors of an MMA, and the matrices that it sees through them. */
#include <inttypes.h>

#include "debug/origins.h"
#include "debug/statement.h"
#include "debug/table.h"
#include "debug/view.h"
#include "desc/idesc.h"

static struct turn current_turn(const struct debugger *debugger)
{
    const struct player *player = debugger->replay->upcoming;
    const struct step *step = player ? player_step(debugger->replay, player) : NULL;
    return step && step->kind == STEP_OP && op_has_descriptor(&step->op) ? (struct turn){step, player}
                                                                         : debugger->latest_mma;
}

tcemu_status current_mma(struct debugger *debugger, struct turn *turn, struct product *product)
{
    *turn = current_turn(debugger);
    *product = (struct product){0};
    if (!turn->step) {
        complain(debugger, "no MMA is next, and none has run");
        report_help(debugger->complaints, "`break mma` and `continue` go to the first");
        return TCEMU_BAD_INPUT;
    }
    /* Binding reports to the cluster and fills the binding, and neither may show in the replay. */
    const struct warp *warp = turn->player->warp;
    struct findings *findings = &warp->cta->cluster->findings;
    size_t known = findings_count(findings);
    struct binding *binding = calloc(1, sizeof *binding);
    if (!binding)
        return report_out_of_memory(debugger->complaints);
    binding->registers = turn->player->binding.registers;
    struct evaluation thread = {.cta = warp->cta->rank, .warp = warp->index};
    struct op op;
    tcemu_status status = bind_step(turn->step, warp, MAX(step_lanes(turn->step, &thread), 1U), binding, &op);
    if (status == TCEMU_OK)
        product_of(debugger->replay, warp, &op, product);
    if (findings_count(findings) > known) {
        findings_copy(debugger->complaints, findings_last(findings));
        findings_drop_last(findings);
    }
    free(binding);
    return status;
}

static void put_title(struct debugger *debugger, struct turn turn)
{
    const struct replay *replay = debugger->replay;
    bool is_next = replay->upcoming && player_step(replay, replay->upcoming) == turn.step;
    text_printf(debugger->out, "the %s ", is_next ? "next" : "latest");
    syntax_put_name(debugger->out, turn.step->syntax, &turn.step->op, DIALECT_TRACE);
    text_puts(debugger->out, ", at ");
    put_step_place(debugger->out, debugger->trace, turn.step);
    text_puts(debugger->out, "\n");
}

static void put_field(struct text *cells, const struct trace *trace, const struct field *field,
                      const void *bytes)
{
    char value[32];
    field_print(field, bytes, value, sizeof value);
    text_printf(cells, "\t%s", value);
    uint64_t address = field_get(field, bytes);
    struct spot spot = memory_spot(address > UINT32_MAX ? SPACE_GLOBAL : SPACE_SHARED, address);
    const struct buffer *buffer = field->style == STYLE_ADDRESS ? stretch_at(trace, spot).buffer : NULL;
    if (buffer)
        text_printf(cells, " = %s", buffer->name);
    if (buffer && address > buffer->address)
        text_printf(cells, " + %" PRIu64, address - buffer->address);
}

/* A column for each of the values. */
static void put_fields(struct text *cells, const struct trace *trace, const struct format *format,
                       const uint8_t *values, size_t count)
{
    format = format_variant(format, values);
    for (const struct field *field = format->fields; field < format->fields + format->field_count; field++) {
        text_puts(cells, field->name);
        for (size_t i = 0; i < count; i++)
            put_field(cells, trace, field, values + i * format->bytes);
        text_puts(cells, "\n");
    }
}

static tcemu_status show_given(struct debugger *debugger, const char *words)
{
    const struct buffer *map = trace_find_buffer(debugger->trace, words);
    struct text cells = {0};
    uint64_t bits;
    if (map && map->role == BUFFER_TENSOR_MAP)
        put_fields(&cells, debugger->trace, &tensor_map_format, replay_buffer(debugger->replay, map, 0), 1);
    else if (take_number(debugger, &words, "", &bits) == TCEMU_OK &&
             expect_no_more(debugger, words) == TCEMU_OK)
        put_fields(&cells, debugger->trace, &matrix_formats[debugger->trace->arch], (const uint8_t *)&bits,
                   1);
    else
        return TCEMU_BAD_INPUT;
    table_put(debugger->out, &cells, "  ", ALIGN_LEFT);
    return TCEMU_OK;
}

static void put_descriptors(struct debugger *debugger, const struct product *product)
{
    struct text cells = {0}, bits = {0}, majors = {0};
    uint64_t descriptors[2];
    size_t count = 0;
    for (enum matrix_role role = MATRIX_A; role <= MATRIX_B; role++) {
        const struct product_matrix *matrix = &product->matrices[role];
        if (!matrix->has_descriptor)
            continue;
        descriptors[count++] = matrix->descriptor;
        text_printf(&cells, "\t%s", matrix_role_names[role]);
        text_printf(&bits, "\t0x%016" PRIx64, matrix->descriptor);
        text_puts(&majors, matrix->transposed ? "\tMN" : "\tK");
    }
    text_printf(&cells, "\nbits%s\n", text_string(&bits));
    put_fields(&cells, debugger->trace, &matrix_formats[product->arch], (const uint8_t *)descriptors, count);
    if (product->op.kind == OP_WGMMA)
        text_printf(&cells, "major%s\n", text_string(&majors));
    table_put(debugger->out, &cells, "  ", ALIGN_LEFT);
    text_free(&bits);
    text_free(&majors);
}

tcemu_status show_descriptors(struct debugger *debugger, const char *words)
{
    if (*words)
        return show_given(debugger, words);
    struct turn turn;
    struct product product;
    tcemu_status status = current_mma(debugger, &turn, &product);
    if (status != TCEMU_OK)
        return status;
    put_title(debugger, turn);
    put_descriptors(debugger, &product);
    if (product.op.kind == OP_TCGEN05_MMA) {
        const struct tcgen05_op *mma = &product.op.tcgen05;
        text_printf(debugger->out, "  idesc 0x%08x: ", mma->idesc);
        format_put_fields(debugger->out, &idesc_formats[mma->form.kind], &mma->idesc);
        text_puts(debugger->out, "\n");
    }
    return TCEMU_OK;
}

tcemu_status take_role(struct debugger *debugger, const char **words, const struct product *product,
                       enum matrix_role *role)
{
    for (*role = 0; *role < MATRIX_ROLES; ++*role) {
        if (!take_word(words, matrix_role_names[*role]))
            continue;
        if (product->matrices[*role].rows || product->matrices[*role].has_descriptor)
            return TCEMU_OK;
        return complain(debugger, "this instruction has no %s", matrix_role_names[*role]);
    }
    *role = MATRIX_A;
    return complain(debugger, "expected the name of one of the MMA's matrices, such as A or B");
}

struct tile {
    struct product product;
    enum matrix_role role;
    struct history history;
};

static struct spot in_tile(const struct view *view, const uint64_t *indices)
{
    const struct tile *tile = view->subject;
    return product_element(&tile->product, tile->role, (unsigned)indices[0], (unsigned)indices[1]);
}

static void put_origins(const struct view *view, struct text *cells, const uint64_t *indices)
{
    const struct tile *tile = view->subject;
    explain_row(cells, &tile->history, &tile->product, tile->role, (unsigned)indices[0],
                (unsigned)view->first[1], (unsigned)view->end[1]);
}

tcemu_status show_tile(struct debugger *debugger, const char *words)
{
    static const char *const layouts[MATRIX_ROLES] = {"by M and K", "by N and K", "by M and block of K",
                                                      "by N and block of K", "by M and N"};
    struct turn turn;
    struct tile tile = {0};
    if (current_mma(debugger, &turn, &tile.product) != TCEMU_OK)
        return TCEMU_BAD_INPUT;
    if (!tile.product.m)
        return complain(debugger, "the instruction descriptor is illegal, so the matrices have no shape");
    if (take_role(debugger, &words, &tile.product, &tile.role) != TCEMU_OK)
        return TCEMU_BAD_INPUT;
    const struct product_matrix *matrix = &tile.product.matrices[tile.role];
    struct view view = {matrix_role_names[tile.role],
                        layouts[tile.role],
                        {matrix->type, 2, .dims = {matrix->rows, matrix->columns}},
                        in_tile,
                        tile.role == MATRIX_D ? NULL : put_origins,
                        &tile,
                        .replay = debugger->replay};
    tcemu_status status = take_ranges(debugger, &words, &view);
    if (status == TCEMU_OK && *words)
        status = try_fields(debugger, words, &tile.product, tile.role);
    if (status == TCEMU_OK && view.annotate)
        status = history_of(debugger->replay, &tile.history, debugger->complaints);
    if (status == TCEMU_OK) {
        if (!debugger->replay->upcoming ||
            player_step(debugger->replay, debugger->replay->upcoming) != turn.step)
            text_printf(debugger->out, "what is there now, for the MMA that ran at line %u:\n",
                        turn.step->place.line);
        view_put_values(debugger->out, &view);
    }
    history_free(&tile.history);
    return status;
}
