/* A picture is lines of text and grids of labelled cells, for a terminal or SVG to show. A zeroed one is
 * empty. Running out of memory is remembered, as in a text. */
#pragma once

#include "base/arena.h"
#include "base/text.h"
#include "base/vec.h"

enum paint {
    PAINT_NONE,
    PAINT_RIGHT,
    PAINT_WRONG,
    PAINT_FIRST_HUE,
    HUES = 8,
    PAINTS = PAINT_FIRST_HUE + HUES
};

static inline enum paint hue(unsigned number)
{
    return PAINT_FIRST_HUE + number % HUES;
}

/* Of the 256 colours of a terminal, so that both forms look alike. */
extern const uint8_t paint_colours[PAINTS];

struct cell {
    const char *label, *detail; /* either may be NULL */
    enum paint paint;
};

struct heading {
    const char *label;
    bool starts_group; /* a rule goes before its row or column */
};

struct grid {
    const char *title, *corner;
    unsigned rows, columns;
    struct heading *row_headings, *column_headings;
    struct cell *cells;
    bool is_beside; /* it goes to the right of the grid before, if there is room */
};

struct picture {
    VEC(struct picture_part) parts;
    struct arena arena;
    bool failed;
};

struct picture_part {
    const char *line;
    struct grid *grid; /* NULL for a line */
};

/* A string that lasts as long as the picture. */
PRINTF_LIKE(2) const char *picture_string(struct picture *picture, const char *format, ...);

/* "8-15", or "8" for a count of 1. */
const char *picture_range(struct picture *picture, unsigned first, unsigned count);

PRINTF_LIKE(2) void picture_say(struct picture *picture, const char *format, ...);

/* Adds a blank grid of the given size and titles. NULL when out of memory. */
struct grid *picture_add_grid(struct picture *picture, struct grid outline);

void picture_free(struct picture *picture);

static inline struct cell *grid_cell(const struct grid *grid, unsigned row, unsigned column)
{
    return &grid->cells[(size_t)row * grid->columns + column];
}

/* In characters: the column of row headings, and each of the others. */
unsigned grid_margin(const struct grid *grid, unsigned rows);
unsigned grid_cell_width(const struct grid *grid, unsigned rows);

/* What is beyond these is left out, and a line says so. */
struct picture_limits {
    unsigned rows, width; /* of a grid; the width is in characters, and only for text */
    const char *advice;   /* how to see the rest */
};

void picture_put_text(struct text *text, const struct picture *picture, struct picture_limits limits,
                      bool in_colour);
void picture_put_svg(struct text *text, const struct picture *picture, struct picture_limits limits);
