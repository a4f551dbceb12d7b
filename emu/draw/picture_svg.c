/* A picture as SVG that stands alone or within HTML. A cell's detail is its tooltip. */
#include "base/markup.h"
#include "draw/picture.h"

/* In pixels. A character of a 13-pixel monospace font is a little narrower than CHARACTER. */
enum { CHARACTER = 8, LINE = 20, BASELINE = 14, PADDING = 8, GAP = 24, WIDEST_BAND = 1400 };

struct canvas {
    struct text body;
    unsigned width, height;
};

struct frame {
    unsigned left, top; /* of the first cell */
    unsigned cell_width, rows;
};

static unsigned text_width(const char *string)
{
    return CHARACTER * (unsigned)strlen(string);
}

static void put_label(struct canvas *canvas, unsigned x, unsigned top, const char *class, const char *label)
{
    text_printf_markup(&canvas->body, "<text x=\"%u\" y=\"%u\" class=\"%s\">%s</text>", x, top + BASELINE,
                       class, label);
}

static void put_line(struct canvas *canvas, unsigned left, unsigned top, const char *class, const char *line)
{
    put_label(canvas, left, top, class, line);
    text_puts(&canvas->body, "\n");
    canvas->width = MAX(canvas->width, left + text_width(line));
    canvas->height = MAX(canvas->height, top + LINE);
}

static void put_cell(struct canvas *canvas, const struct frame *frame, unsigned row, unsigned column,
                     const struct cell *cell)
{
    const unsigned x = frame->left + column * frame->cell_width, y = frame->top + row * LINE;
    text_printf(&canvas->body, "<g><rect x=\"%u\" y=\"%u\" width=\"%u\" height=\"%u\" class=\"p%u\"/>", x, y,
                frame->cell_width, LINE, cell->paint);
    if (cell->label)
        put_label(canvas, x + frame->cell_width / 2, y, cell->paint == PAINT_WRONG ? "mid bold" : "mid",
                  cell->label);
    if (cell->detail)
        text_printf_markup(&canvas->body, "<title>%s</title>", cell->detail);
    text_puts(&canvas->body, "</g>\n");
}

static void put_rules(struct canvas *canvas, const struct grid *grid, const struct frame *frame)
{
    const unsigned width = grid->columns * frame->cell_width, height = frame->rows * LINE;
    text_puts(&canvas->body, "<path class=\"rules\" d=\"");
    for (unsigned row = 0; row <= frame->rows; row++)
        if (row == 0 || row == frame->rows || grid->row_headings[row].starts_group)
            text_printf(&canvas->body, "M%u %uh%u", frame->left, frame->top + row * LINE, width);
    for (unsigned column = 0; column <= grid->columns; column++)
        if (column == 0 || column == grid->columns || grid->column_headings[column].starts_group)
            text_printf(&canvas->body, "M%u %uv%u", frame->left + column * frame->cell_width, frame->top,
                        height);
    text_puts(&canvas->body, "\"/>\n");
}

static struct frame frame_at(const struct grid *grid, unsigned left, unsigned top, unsigned most_rows)
{
    const unsigned rows = MIN(grid->rows, most_rows);
    return (struct frame){left + CHARACTER * grid_margin(grid, rows) + PADDING, top + 2 * LINE,
                          CHARACTER * grid_cell_width(grid, rows) + PADDING, rows};
}

static unsigned right_edge(const struct grid *grid, unsigned left, struct picture_limits limits)
{
    const struct frame frame = frame_at(grid, left, 0, limits.rows);
    return MAX(frame.left + grid->columns * frame.cell_width, left + text_width(grid->title));
}

static void put_grid(struct canvas *canvas, const struct grid *grid, unsigned left, unsigned top,
                     struct picture_limits limits)
{
    const struct frame frame = frame_at(grid, left, top, limits.rows);
    put_line(canvas, left, top, "bold", grid->title);
    put_label(canvas, frame.left - PADDING, top + LINE, "end dim", grid->corner);
    for (unsigned column = 0; column < grid->columns; column++)
        put_label(canvas, frame.left + column * frame.cell_width + frame.cell_width / 2, top + LINE,
                  "mid dim", grid->column_headings[column].label);
    for (unsigned row = 0; row < frame.rows; row++) {
        put_label(canvas, frame.left - PADDING, frame.top + row * LINE, "end dim",
                  grid->row_headings[row].label);
        for (unsigned column = 0; column < grid->columns; column++)
            put_cell(canvas, &frame, row, column, grid_cell(grid, row, column));
    }
    put_rules(canvas, grid, &frame);
    canvas->width = MAX(canvas->width, right_edge(grid, left, limits));
    canvas->height = MAX(canvas->height, frame.top + frame.rows * LINE + LINE / 2);
}

/* Terminals number a cube of 6 x 6 x 6 colours from 16. */
static unsigned rgb_of(unsigned colour)
{
    static const unsigned levels[] = {0x00, 0x5f, 0x87, 0xaf, 0xd7, 0xff};
    const unsigned index = colour - 16;
    return levels[index / 36] << 16 | levels[index / 6 % 6] << 8 | levels[index % 6];
}

static void put_style(struct text *text)
{
    text_puts(text, "<style>.layout text{font:13px ui-monospace,'DejaVu Sans Mono',Menlo,Consolas,monospace;"
                    "fill:#111;white-space:pre}.layout .mid{text-anchor:middle}.layout .end{text-anchor:end}"
                    ".layout .bold{font-weight:bold}.layout .dim{fill:#555}.layout g rect{stroke:#ddd}"
                    ".layout .rules{stroke:#333;fill:none}");
    for (unsigned paint = 0; paint < PAINTS; paint++)
        text_printf(text, ".layout .p%u{fill:#%06x}", paint, rgb_of(paint_colours[paint]));
    text_puts(text, "</style>\n");
}

void picture_put_svg(struct text *text, const struct picture *picture, struct picture_limits limits)
{
    struct canvas canvas = {.height = PADDING};
    unsigned left = PADDING, top = 0;
    bool is_cut = false;
    VEC_FOR_EACH (part, &picture->parts) {
        const struct grid *grid = part->grid;
        if (!grid) {
            put_line(&canvas, PADDING, canvas.height, "line", part->line);
            continue;
        }
        if (!grid->is_beside || right_edge(grid, left, limits) > WIDEST_BAND) {
            left = PADDING;
            top = canvas.height + LINE / 2;
        }
        put_grid(&canvas, grid, left, top, limits);
        left = right_edge(grid, left, limits) + GAP;
        is_cut |= grid->rows > limits.rows;
    }
    if (is_cut) {
        struct text line = {0};
        text_printf(&line, "Only the first %u rows are drawn; %s.", limits.rows, limits.advice);
        put_line(&canvas, PADDING, canvas.height, "dim", text_string(&line));
        text_free(&line);
    }
    const unsigned width = canvas.width + PADDING, height = canvas.height + PADDING;
    text_printf(text,
                "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"layout\" width=\"%u\" height=\"%u\" "
                "viewBox=\"0 0 %u %u\">\n",
                width, height, width, height);
    put_style(text);
    text_printf(text, "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n%s</svg>\n",
                text_string(&canvas.body));
    text->failed |= canvas.body.failed || picture->failed;
    text_free(&canvas.body);
}
