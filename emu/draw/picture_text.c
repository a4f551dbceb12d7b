/* A picture for a terminal. It says the same without colour: a wrong cell has a star. */
#include "draw/picture.h"

enum { GAP = 3, MOST_SIDE_BY_SIDE = 4 };

/* As much of a grid as is shown, to be printed a line at a time. */
struct panel {
    const struct grid *grid;
    unsigned rows, columns, margin, cell_width, width;
    bool has_stars;
    unsigned next_row;
    bool is_ruled; /* the rule above that row has been printed */
};

static unsigned column_width(const struct panel *panel, unsigned column)
{
    bool has_rule = column == 0 || panel->grid->column_headings[column].starts_group;
    return 2 * has_rule + 1 + panel->cell_width + panel->has_stars;
}

static struct panel fit(const struct grid *grid, struct picture_limits limits)
{
    const unsigned rows = MIN(grid->rows, limits.rows), margin = grid_margin(grid, rows);
    struct panel panel = {grid, rows, .margin = margin, .cell_width = grid_cell_width(grid, rows),
                          .width = margin};
    for (size_t i = 0; i < (size_t)rows * grid->columns; i++)
        panel.has_stars |= grid->cells[i].paint == PAINT_WRONG;
    while (panel.columns < grid->columns &&
           (panel.columns == 0 || panel.width + column_width(&panel, panel.columns) <= limits.width))
        panel.width += column_width(&panel, panel.columns++);
    return panel;
}

static unsigned panel_width(const struct panel *panel)
{
    return MAX(panel->width, (unsigned)strlen(panel->grid->title));
}

static void put_cell(struct text *text, const struct panel *panel, unsigned column, struct cell cell,
                     bool in_colour)
{
    in_colour &= cell.paint != PAINT_NONE;
    if (column == 0 || panel->grid->column_headings[column].starts_group)
        text_puts(text, " |");
    if (in_colour)
        text_printf(text, "\033[38;5;16;48;5;%um", paint_colours[cell.paint]);
    text_printf(text, " %*s%s", (int)panel->cell_width, cell.label ? cell.label : ".",
                cell.paint == PAINT_WRONG ? "*"
                : panel->has_stars        ? " "
                                          : "");
    text_puts(text, in_colour ? "\033[0m" : "");
}

static void put_dashes(struct text *text, unsigned count)
{
    while (count-- > 0)
        text_puts(text, "-");
}

static void put_rule(struct text *text, const struct panel *panel)
{
    put_dashes(text, panel->margin);
    for (unsigned column = 0; column < panel->columns; column++) {
        bool has_rule = column == 0 || panel->grid->column_headings[column].starts_group;
        text_puts(text, has_rule ? "-+" : "");
        put_dashes(text, column_width(panel, column) - 2 * has_rule);
    }
}

/* Returns how many characters it takes. */
static unsigned put_line(struct text *text, struct panel *panel, unsigned line, bool in_colour)
{
    const struct grid *grid = panel->grid;
    const unsigned row = panel->next_row;
    if (line == 0) {
        text_puts(text, grid->title);
        return (unsigned)strlen(grid->title);
    }
    if (row == panel->rows)
        return 0;
    if (line == 1) {
        text_printf(text, "%*s", (int)panel->margin, grid->corner);
        for (unsigned column = 0; column < panel->columns; column++)
            put_cell(text, panel, column, (struct cell){.label = grid->column_headings[column].label}, false);
    } else if (!panel->is_ruled && (row == 0 || grid->row_headings[row].starts_group)) {
        put_rule(text, panel);
        panel->is_ruled = true;
    } else {
        text_printf(text, "%*s", (int)panel->margin, grid->row_headings[row].label);
        for (unsigned column = 0; column < panel->columns; column++)
            put_cell(text, panel, column, *grid_cell(grid, row, column), in_colour);
        panel->next_row++;
        panel->is_ruled = false;
    }
    return panel->width;
}

static void end_line(struct text *text)
{
    while (text->length > 0 && text->data[text->length - 1] == ' ')
        text->length--;
    text_puts(text, "\n");
}

/* Returns whether anything is left out. */
static bool put_band(struct text *text, struct panel *panels, size_t count, bool in_colour)
{
    bool has_more = true, is_cut = false;
    for (unsigned line = 0; has_more; line++) {
        has_more = false;
        for (struct panel *panel = panels; panel < panels + count; panel++) {
            unsigned taken = put_line(text, panel, line, in_colour);
            text_printf(text, "%*s", (int)(panel_width(panel) + GAP - taken), "");
            has_more |= panel->next_row < panel->rows;
            is_cut |= panel->rows < panel->grid->rows || panel->columns < panel->grid->columns;
        }
        end_line(text);
    }
    return is_cut;
}

void picture_put_text(struct text *text, const struct picture *picture, struct picture_limits limits,
                      bool in_colour)
{
    const struct picture_part *parts = picture->parts.items;
    bool is_cut = false;
    for (size_t i = 0; i < picture->parts.count;) {
        if (i > 0 && (parts[i].grid || parts[i - 1].grid))
            text_puts(text, "\n");
        if (!parts[i].grid) {
            text_puts_escaped(text, parts[i++].line);
            text_puts(text, "\n");
            continue;
        }
        struct panel panels[MOST_SIDE_BY_SIDE];
        panels[0] = fit(parts[i++].grid, limits);
        size_t count = 1, width = panel_width(&panels[0]);
        while (count < MOST_SIDE_BY_SIDE && i < picture->parts.count && parts[i].grid &&
               parts[i].grid->is_beside) {
            panels[count] = fit(parts[i].grid, limits);
            width += GAP + panel_width(&panels[count]);
            if (width > limits.width)
                break;
            count++;
            i++;
        }
        is_cut |= put_band(text, panels, count, in_colour);
    }
    if (is_cut)
        text_printf(text, "\nOnly the start of each grid is shown; %s.\n", limits.advice);
    text->failed |= picture->failed;
}
