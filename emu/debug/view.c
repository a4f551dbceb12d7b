#include "debug/view.h"

#include <inttypes.h>

#include "debug/table.h"

enum { SCREEN_ROWS = 16, SCREEN_COLUMNS = 8, MOST_VALUES = 1 << 22 };

/* range = [number] [":" [number]] */
static tcemu_status take_range(struct debugger *debugger, const char **words, struct view *view,
                               unsigned axis)
{
    uint64_t size = view->shape.dims[axis], *first = &view->first[axis], *end = &view->end[axis];
    if (**words != ':' && take_number(debugger, words, ":,]", first) != TCEMU_OK)
        return TCEMU_BAD_INPUT;
    *end = *first + 1;
    if (take_mark(words, ":")) {
        *end = size;
        if (**words != ',' && **words != ']' && take_number(debugger, words, ",]", end) != TCEMU_OK)
            return TCEMU_BAD_INPUT;
    }
    if (*first < *end && *end <= size)
        return TCEMU_OK;
    return complain(debugger, "index %u of %s is within 0:%" PRIu64 ", which %" PRId64 ":%" PRId64 " is not",
                    axis + 1, view->name, size, (int64_t)*first, (int64_t)*end);
}

tcemu_status take_ranges(struct debugger *debugger, const char **words, struct view *view)
{
    unsigned axis = 0, rank = view->shape.rank;
    while (take_mark(words, "[")) {
        do {
            if (axis == rank)
                return complain(debugger, "%s has only %u %s", view->name, rank,
                                rank == 1 ? "index" : "indices");
            if (take_range(debugger, words, view, axis++) != TCEMU_OK)
                return TCEMU_BAD_INPUT;
        } while (take_mark(words, ","));
        if (!take_mark(words, "]"))
            return complain(debugger, "expected `]` after the indices of %s", view->name);
    }
    for (; axis < rank; axis++) {
        uint64_t screenful = axis + 1 == rank ? SCREEN_COLUMNS : axis + 2 == rank ? SCREEN_ROWS : 1;
        view->end[axis] = MIN(view->shape.dims[axis], rank == 1 ? SCREEN_ROWS : screenful);
    }
    uint64_t values = 1;
    for (axis = 0; axis < rank && values <= MOST_VALUES; axis++)
        values *= view->end[axis] - view->first[axis];
    return values <= MOST_VALUES ? TCEMU_OK
                                 : complain(debugger, "that is over %d values; give ranges", MOST_VALUES);
}

void view_put_name(struct text *text, const struct view *view)
{
    text_puts(text, view->name);
    for (unsigned axis = 0; axis < view->shape.rank; axis++) {
        text_printf(text, "%c%" PRIu64, axis ? ',' : '[', view->first[axis]);
        if (view->end[axis] > view->first[axis] + 1)
            text_printf(text, ":%" PRIu64, view->end[axis]);
    }
    text_puts(text, "]");
}

static void put_heading(struct text *text, const struct view *view)
{
    view_put_name(text, view);
    text_printf(text, " of %s", type_name(view->shape.type));
    for (unsigned axis = 0; axis < view->shape.rank; axis++)
        text_printf(text, "%c%" PRIu64, axis ? ',' : '[', view->shape.dims[axis]);
    text_printf(text, "]%s%s\n", view->layout ? ", " : "", view->layout ? view->layout : "");
}

static bool next_row(const struct view *view, uint64_t *indices)
{
    for (unsigned axis = view->shape.rank - 1; axis-- > 0; indices[axis] = view->first[axis])
        if (++indices[axis] < view->end[axis])
            return true;
    return false;
}

void view_put_values(struct text *text, const struct view *view)
{
    unsigned last = view->shape.rank - 1;
    uint64_t indices[MAX_RANK];
    struct text cells = {0};
    memcpy(indices, view->first, sizeof indices);
    put_heading(text, view);
    for (uint64_t column = view->first[last]; column < view->end[last]; column++)
        text_printf(&cells, "\t[%" PRIu64 "]", column);
    text_puts(&cells, view->annotate ? "\t<from\n" : "\n");
    do {
        for (unsigned axis = 0; axis < last; axis++)
            text_printf(&cells, "%c%" PRIu64 "%s", axis ? ',' : '[', indices[axis],
                        axis + 1 == last ? "]" : "");
        for (indices[last] = view->first[last]; indices[last] < view->end[last]; indices[last]++) {
            text_puts(&cells, "\t");
            spot_put_value(&cells, view->replay, view->locate(view, indices), view->shape.type);
        }
        if (view->annotate) {
            text_puts(&cells, "\t<");
            view->annotate(view, &cells, indices);
        }
        text_puts(&cells, "\n");
    } while (next_row(view, indices));
    table_put(text, &cells, "  ", ALIGN_RIGHT);
}
