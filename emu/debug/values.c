/* `print` and `origin`: buffers, registers and tensor memory by the trace's names. */
#include <inttypes.h>

#include "debug/origins.h"
#include "debug/view.h"

static struct spot in_buffer(const struct view *view, const uint64_t *indices)
{
    const struct buffer *buffer = view->subject;
    uint64_t bits = 0, rank = buffer->space == SPACE_GLOBAL ? 0 : shared_address(view->cta, 0);
    for (unsigned axis = 0; axis < view->shape.rank; axis++)
        bits += indices[axis] * view->shape.strides[axis];
    return spot_after(memory_spot(buffer->space, rank + buffer->address), bits);
}

static struct spot in_tmem(const struct view *view, const uint64_t *indices)
{
    const struct tmem_area *area = view->subject;
    return spot_after(tmem_spot(view->cta, (unsigned)indices[0], area->first_column),
                      indices[1] * type_bits(view->shape.type));
}

static struct spot in_thread(const struct view *view, unsigned warp, unsigned lane, uint64_t element)
{
    const struct register_array *array = view->subject;
    const struct player *player = &view->replay->players[view->cta * trace_warps(view->replay->trace) + warp];
    uint64_t bit = element * type_bits(view->shape.type), width = type_bits(array->type);
    return spot_after(
        register_spot(view->replay, &player->binding.registers[array->first + bit / width], lane),
        bit % width);
}

static struct spot in_registers(const struct view *view, const uint64_t *indices)
{
    return in_thread(view, (unsigned)indices[0] / WARP_LANES, indices[0] % WARP_LANES, indices[1]);
}

/* Each warp that holds it has the next 16 rows. */
static struct spot in_accumulator(const struct view *view, const uint64_t *indices)
{
    const struct register_array *array = view->subject;
    uint32_t warps = array->result_warps;
    struct fragment_holder holder = d_fragment_holder(indices[0] % FRAGMENT_ROWS, (unsigned)indices[1]);
    for (uint64_t i = 0; i < indices[0] / FRAGMENT_ROWS; i++)
        warps &= warps - 1;
    return in_thread(view, lowest_bit(warps), holder.lane, holder.index);
}

static struct shape rows_of_bits(enum type type, uint64_t rows, uint64_t bits)
{
    return (struct shape){type, 2, .dims = {rows, bits / type_bits(type)}};
}

static void view_buffer(struct view *view, const struct buffer *buffer, enum type type)
{
    struct shape *shape = &view->shape;
    *shape = buffer_shape(view->replay->trace, buffer);
    if (type) {
        unsigned last = shape->rank - 1;
        shape->dims[last] = shape->dims[last] * shape->strides[last] / type_bits(type);
        shape->strides[last] = type_bits(type);
        shape->type = type;
    }
    view->subject = buffer;
    view->locate = in_buffer;
    view->layout = buffer->space == SPACE_GLOBAL ? NULL : "in the order of memory, swizzled or not";
}

static void view_registers(struct view *view, const struct register_array *array, enum type type)
{
    uint64_t bits = (uint64_t)array->count * type_bits(array->type);
    bool is_matrix = array->is_accumulator && array->result_warps && !type && array->count % 2 == 0 &&
                     bits / type_bits(type_table[array->type].element) % 4 == 0;
    type = type ? type : type_table[array->type].element;
    view->subject = array;
    view->locate = is_matrix ? in_accumulator : in_registers;
    view->layout = is_matrix ? "by row and column of D" : "by thread and element";
    view->shape =
        is_matrix ? rows_of_bits(type, (uint64_t)FRAGMENT_ROWS * count_bits(array->result_warps), 2 * bits)
                  : rows_of_bits(type, view->replay->trace->cta_threads,
                                 type_bits(array->type) % type_bits(type) ? 0 : bits);
}

static void view_tmem(struct view *view, const struct tmem_area *area, enum type type)
{
    view->subject = area;
    view->locate = in_tmem;
    view->layout = "by TMEM lane and element";
    view->shape =
        rows_of_bits(type ? type : type_table[area->type].element, TMEM_LANES, 32UL * area->columns);
}

/* False if it names no values. */
static bool view_named(struct view *view, enum type type)
{
    static const struct tmem_area whole = {"tmem", TYPE_B32, 0, TMEM_COLUMNS};
    const struct trace *trace = view->replay->trace;
    const struct buffer *buffer = trace_find_buffer(trace, view->name);
    const struct register_array *array = trace_find_array(trace, view->name);
    const struct tmem_area *area = trace_find_area(trace, view->name);
    if (buffer)
        view_buffer(view, buffer, type);
    else if (array)
        view_registers(view, array, type);
    else if (area || (trace->arch == ARCH_SM100A && strcmp(view->name, whole.name) == 0))
        view_tmem(view, area ? area : &whole, type);
    return view->locate != NULL;
}

/* ["as" type] ["cta" number], in either order */
static tcemu_status read_qualifiers(struct debugger *debugger, const char *words, struct view *view,
                                    enum type *type)
{
    for (uint64_t cta;;) {
        if (take_word(&words, "as")) {
            size_t length = name_length(words);
            *type = type_table[type_from_name(words, length)].element;
            if (!*type || type_bits(*type) > 64 || type_bits(*type) < 4)
                return complain(debugger, "`%.*s` is not a type such as f32, bf16, e4m3 or b32", (int)length,
                                words);
            words += length + strspn(words + length, " \t");
        } else if (take_word(&words, "cta")) {
            if (take_number(debugger, &words, "", &cta) != TCEMU_OK)
                return TCEMU_BAD_INPUT;
            if (cta >= debugger->trace->cta_count)
                return complain(debugger, "the last CTA is %u", debugger->trace->cta_count - 1);
            view->cta = (unsigned)cta;
        } else {
            return expect_no_more(debugger, words);
        }
    }
}

static struct view view_for(struct debugger *debugger, const char *words)
{
    const char *name = arena_string(&debugger->trace->arena, words, name_length(words));
    return (struct view){name ? name : "", .replay = debugger->replay,
                         .cta = current_warp(debugger)->cta->rank};
}

/* The type comes last but decides the shape, so the ranges are passed over at first. */
static const char *after_ranges(const char *words)
{
    words += name_length(words);
    words += strspn(words, " \t");
    while (*words == '[') {
        words += 1 + strcspn(words + 1, "]");
        words += *words != '\0';
    }
    return words + strspn(words, " \t");
}

static tcemu_status read_view(struct debugger *debugger, const char *words, struct view *view)
{
    enum type type = TYPE_NONE;
    *view = view_for(debugger, words);
    tcemu_status status = read_qualifiers(debugger, after_ranges(words), view, &type);
    if (status != TCEMU_OK)
        return status;
    if (!view_named(view, type)) {
        trace_report_unknown_name(debugger->trace, view->name, debugger->complaints);
        return TCEMU_BAD_INPUT;
    }
    if (!view->shape.dims[view->shape.rank - 1])
        return complain(debugger, "%s cannot be read as %s", view->name, type_name(view->shape.type));
    take_mark(&words, view->name);
    return take_ranges(debugger, &words, view);
}

tcemu_status print_values(struct debugger *debugger, const char *words)
{
    struct view view = view_for(debugger, words);
    const char *rest = after_ranges(words);
    if (view_named(&view, TYPE_NONE) && (!*rest || name_length(rest))) {
        tcemu_status status = read_view(debugger, words, &view);
        if (status == TCEMU_OK)
            view_put_values(debugger->out, &view);
        return status;
    }
    uint64_t value;
    if (take_number(debugger, &words, "", &value) != TCEMU_OK || expect_no_more(debugger, words) != TCEMU_OK)
        return TCEMU_BAD_INPUT;
    text_printf(debugger->out, "%" PRId64 " = 0x%" PRIx64 "\n", (int64_t)value, value);
    return TCEMU_OK;
}

tcemu_status show_origin(struct debugger *debugger, const char *words)
{
    struct view view;
    if (!*words)
        return complain(debugger, "origin needs an element, such as C[3,5]");
    tcemu_status status = read_view(debugger, words, &view);
    if (status != TCEMU_OK)
        return status;
    for (unsigned axis = 0; axis < view.shape.rank; axis++)
        if (view.end[axis] > view.first[axis] + 1)
            return complain(debugger, "origin takes one element, and those of %s have %u %s", view.name,
                            view.shape.rank, view.shape.rank == 1 ? "index" : "indices");
    struct history history;
    struct spot spot = view.locate(&view, view.first);
    status = history_of(debugger->replay, &history, debugger->complaints);
    if (status == TCEMU_OK) {
        view_put_name(debugger->out, &view);
        text_puts(debugger->out, " = ");
        spot_put_value(debugger->out, debugger->replay, spot, view.shape.type);
        text_puts(debugger->out, "\n");
        explain_element(debugger->out, &history, spot);
    }
    history_free(&history);
    return status;
}
