#include "draw/picture.h"

const uint8_t paint_colours[PAINTS] = {231, 194, 210, 153, 223, 157, 183, 229, 159, 225, 187};

static const char *keep(struct picture *picture, const char *format, va_list arguments)
{
    struct text text = {0};
    text_vprintf(&text, format, arguments);
    const char *kept = text.failed ? NULL : arena_string(&picture->arena, text_string(&text), text.length);
    text_free(&text);
    picture->failed |= !kept;
    return kept ? kept : "";
}

const char *picture_string(struct picture *picture, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *string = keep(picture, format, arguments);
    va_end(arguments);
    return string;
}

const char *picture_range(struct picture *picture, unsigned first, unsigned count)
{
    return picture_string(picture, count > 1 ? "%u-%u" : "%u", first, first + count - 1);
}

void picture_say(struct picture *picture, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const struct picture_part part = {.line = keep(picture, format, arguments)};
    va_end(arguments);
    picture->failed |= !VEC_PUSH(&picture->parts, part);
}

struct grid *picture_add_grid(struct picture *picture, struct grid outline)
{
    struct arena *arena = &picture->arena;
    outline.row_headings = arena_alloc(arena, outline.rows, sizeof(struct heading));
    outline.column_headings = arena_alloc(arena, outline.columns, sizeof(struct heading));
    outline.cells = arena_alloc(arena, (size_t)outline.rows * outline.columns, sizeof(struct cell));
    struct grid *grid = arena_copy(arena, &outline, 1, sizeof outline);
    if (grid && outline.row_headings && outline.column_headings && outline.cells &&
        VEC_PUSH(&picture->parts, (struct picture_part){.grid = grid}))
        return grid;
    picture->failed = true;
    return NULL;
}

void picture_free(struct picture *picture)
{
    VEC_FREE(&picture->parts);
    arena_free(&picture->arena);
}

static unsigned at_least(unsigned width, const char *label)
{
    return MAX(width, label ? (unsigned)strlen(label) : 0);
}

unsigned grid_margin(const struct grid *grid, unsigned rows)
{
    unsigned width = at_least(0, grid->corner);
    for (unsigned row = 0; row < rows; row++)
        width = at_least(width, grid->row_headings[row].label);
    return width;
}

unsigned grid_cell_width(const struct grid *grid, unsigned rows)
{
    unsigned width = 1;
    for (unsigned column = 0; column < grid->columns; column++) {
        width = at_least(width, grid->column_headings[column].label);
        for (unsigned row = 0; row < rows; row++)
            width = at_least(width, grid_cell(grid, row, column)->label);
    }
    return width;
}
