/* The map of a case's tiles. A bad tile links to the picture of its elements, which the page's style then
 * shows. */
#include <ctype.h>

#include "base/markup.h"
#include "report/forms.h"
#include "report/outcome.h"

enum { MOST_OPENING_TILES = 64, MOST_TOOLTIPS = 256, MOST_GRID_LINES = 4096, LARGEST_SIDE = 1 << 24 };

/* In pixels. */
enum {
    MAP_SIDE = 340,
    SMALLEST_TILE = 5,
    LARGEST_TILE = 28,
    MASK_WIDTH = 384,
    MASK_HEIGHT = 300,
    LARGEST_ELEMENT = 24
};

struct pair {
    size_t row, column;
};

static struct pair pair_of(const json_t *pair)
{
    return (struct pair){(size_t)json_integer_value(json_array_get(pair, 0)),
                         (size_t)json_integer_value(json_array_get(pair, 1))};
}

static struct pair pair_at(const json_t *object, const char *key)
{
    return pair_of(json_object_get(object, key));
}

static bool is_drawable(struct pair size)
{
    return size.row > 0 && size.row <= LARGEST_SIDE && size.column > 0 && size.column <= LARGEST_SIDE;
}

static size_t scale_for(size_t count, size_t room, size_t least, size_t most)
{
    return MAX(least, MIN(most, room / count));
}

/* Opens a picture whose units are cells, each of `scale` pixels. */
static void open_picture(struct text *page, const char *class, struct pair size, struct pair scale)
{
    text_printf(
        page,
        "<div class=\"scroll\"><svg class=\"%s\" width=\"%zu\" height=\"%zu\" viewBox=\"0 0 %zu %zu\" "
        "preserveAspectRatio=\"none\" shape-rendering=\"crispEdges\"><rect class=\"fine\" width=\"%zu\" height=\"%zu\"/>\n",
        class, size.column * scale.column, size.row * scale.row, size.column, size.row, size.column,
        size.row);
}

/* Between small cells, lines would look like cells that agree. */
static void close_picture(struct text *page, struct pair size, struct pair scale)
{
    const size_t most = MIN(scale.row, scale.column) >= SMALLEST_TILE ? MOST_GRID_LINES : 0;
    text_puts(page, "<path class=\"lines\" vector-effect=\"non-scaling-stroke\" d=\"");
    for (size_t row = 1; row < MIN(size.row, most); row++)
        text_printf(page, "M0 %zuh%zu", row, size.column);
    for (size_t column = 1; column < MIN(size.column, most); column++)
        text_printf(page, "M%zu 0v%zu", column, size.row);
    text_puts(page, "\"/></svg></div>\n");
}

struct mask {
    const char *digits;
    struct pair size, origin;
};

static bool is_bad(const struct mask *mask, size_t row, size_t column)
{
    const size_t bit = row * mask->size.column + column;
    const int digit = tolower((unsigned char)mask->digits[bit / 4]);
    return (unsigned)(isdigit(digit) ? digit - '0' : digit - 'a' + 10) >> (3 - bit % 4) & 1;
}

static bool repeats_row(const struct mask *mask, size_t first, size_t row)
{
    for (size_t column = 0; column < mask->size.column; column++)
        if (is_bad(mask, first, column) != is_bad(mask, row, column))
            return false;
    return true;
}

/* The bad elements as rectangles. The first have tooltips, and the rest make one path, which is much shorter.
 */
static void put_bad_elements(struct text *page, const struct mask *mask)
{
    struct text path = {0};
    size_t count = 0;
    for (size_t top = 0, bottom = 0; top < mask->size.row; top = bottom) {
        while (bottom < mask->size.row && repeats_row(mask, top, bottom))
            bottom++;
        for (size_t left = 0, right; left < mask->size.column; left = right + 1) {
            for (right = left; right < mask->size.column && is_bad(mask, top, right);)
                right++;
            if (right > left && count++ < MOST_TOOLTIPS)
                text_printf(
                    page,
                    "<rect class=\"bad\" x=\"%zu\" y=\"%zu\" width=\"%zu\" height=\"%zu\"><title>rows %zu-%zu, columns %zu-%zu</title></rect>\n",
                    left, top, right - left, bottom - top, mask->origin.row + top,
                    mask->origin.row + bottom - 1, mask->origin.column + left,
                    mask->origin.column + right - 1);
            else if (right > left)
                text_printf(&path, "M%zu %zuh%zuv%zuH%zuz", left, top, right - left, bottom - top, left);
        }
    }
    if (path.length)
        text_printf(page, "<path class=\"bad\" d=\"%s\"/>", text_string(&path));
    page->failed |= path.failed;
    text_free(&path);
}

static void put_mask(struct text *page, const json_t *tile)
{
    const struct mask mask = {text_at(tile, "mask"), pair_at(tile, "size"), pair_at(tile, "origin")};
    if (!is_drawable(mask.size) || 4 * strlen(mask.digits) < mask.size.row * mask.size.column) {
        text_puts(page, "<p class=\"note\">The report has only the first bad element of this tile.</p>\n");
        return;
    }
    const struct pair scale = {scale_for(mask.size.row, MASK_HEIGHT, 1, LARGEST_ELEMENT),
                               scale_for(mask.size.column, MASK_WIDTH, 2, LARGEST_ELEMENT)};
    open_picture(page, "elements", mask.size, scale);
    put_bad_elements(page, &mask);
    close_picture(page, mask.size, scale);
}

static void put_number(struct text *page, const json_t *object, const char *key)
{
    const json_t *number = json_object_get(object, key);
    if (json_is_number(number))
        text_printf(page, "%.9g", json_number_value(number));
    else
        text_puts(page, "not finite");
}

static void put_allowed(struct text *page, const json_t *oracle)
{
    const json_t *least = json_object_get(oracle, "least");
    const bool is_range = !json_equal(least, json_object_get(oracle, "most"));
    if (!is_range && json_equal(least, json_object_get(oracle, "exact")))
        return;
    text_printf(page, " <span class=\"note\">%s ", is_range ? "allows" : "rounds to");
    put_number(page, oracle, "least");
    if (is_range) {
        text_puts(page, " to ");
        put_number(page, oracle, "most");
    }
    text_puts(page, "</span>");
}

static const struct witness {
    const char *key, *title;
} witnesses[] = {{"gpu", "GPU"}, {"emulator", "Emulator"}, {"oracle", "Oracle"}};

static void put_values(struct text *page, const json_t *element, struct pair at)
{
    text_printf(page, "<tr><td>[%zu][%zu]</td>", at.row, at.column);
    for (size_t i = 0; i < ARRAY_SIZE(witnesses); i++) {
        const json_t *value = json_object_get(element, witnesses[i].key);
        if (!value)
            continue;
        text_puts(page, "<td>");
        put_number(page, value, json_object_get(value, "bits") ? "value" : "exact");
        if (json_object_get(value, "bits")) {
            text_printf_markup(page, " <span class=\"note\">%s</span>", text_at(value, "bits"));
        } else {
            put_allowed(page, value);
        }
        text_puts(page, "</td>");
    }
    text_puts(page, "</tr>\n");
}

static void put_elements(struct text *page, const json_t *tile)
{
    const json_t *elements = json_object_get(tile, "elements"), *element;
    size_t i;
    text_puts(page, "<div class=\"values\"><table><tr><th>First bad</th>");
    for (i = 0; i < ARRAY_SIZE(witnesses); i++)
        if (json_object_get(tile, witnesses[i].key))
            text_printf(page, "<th>%s</th>", witnesses[i].title);
    text_puts(page, "</tr>\n");
    if (json_array_size(elements) == 0)
        put_values(page, tile, pair_at(tile, "first"));
    json_array_foreach (elements, i, element)
        put_values(page, element, pair_at(element, "at"));
    text_puts(page, "</table></div>\n");
}

static void put_tile_name(struct text *page, const json_t *tile)
{
    const struct pair at = pair_at(tile, "tile"), size = pair_at(tile, "size"),
                      origin = pair_at(tile, "origin");
    text_printf(page, "Tile (%zu,%zu), rows %zu-%zu, columns %zu-%zu: %lld of %zu elements", at.row,
                at.column, origin.row, origin.row + size.row - 1, origin.column,
                origin.column + size.column - 1, integer_at(tile, "count"), size.row * size.column);
}

/* The tiles that a sample leaves out are grey. */
static void put_sample(struct text *page, const json_t *sample, struct pair grid)
{
    size_t i;
    const json_t *tile;
    text_printf(page, "<rect class=\"unseen\" width=\"%zu\" height=\"%zu\"/><path class=\"fine\" d=\"",
                grid.column, grid.row);
    json_array_foreach (sample, i, tile)
        text_printf(page, "M%zu %zuh1v1h-1z", pair_of(tile).column, pair_of(tile).row);
    text_puts(page, "\"/>\n");
}

static void put_map(struct text *page, const json_t *which, const json_t *tiles, const char *id)
{
    const struct pair grid = pair_at(which, "tile_grid");
    if (!is_drawable(grid))
        return;
    const struct pair scale = {scale_for(grid.row, MAP_SIDE, SMALLEST_TILE, LARGEST_TILE),
                               scale_for(grid.column, MAP_SIDE, SMALLEST_TILE, LARGEST_TILE)};
    size_t i;
    const json_t *tile;
    open_picture(page, "map", grid, scale);
    if (json_is_array(json_object_get(which, "sample")))
        put_sample(page, json_object_get(which, "sample"), grid);
    json_array_foreach (tiles, i, tile) {
        const struct pair at = pair_at(tile, "tile");
        text_printf(page, i < MOST_OPENING_TILES ? "<a href=\"#%s-%zu\">" : "<a>", id, i);
        text_printf(page, "<rect class=\"bad\" x=\"%zu\" y=\"%zu\" width=\"1\" height=\"1\"><title>",
                    at.column, at.row);
        put_tile_name(page, tile);
        text_puts(page, "</title></rect></a>\n");
    }
    close_picture(page, grid, scale);
}

static void put_comparison(struct text *page, const json_t *which, const json_t *tiles, const char *id)
{
    text_puts(page, "<div class=\"comparison\">");
    put_map(page, which, tiles, id);
    text_puts(page, "<div class=\"tiles\">");
    for (size_t i = 0; i < json_array_size(tiles) && i < MOST_OPENING_TILES; i++) {
        const json_t *tile = json_array_get(tiles, i);
        text_printf(page, "<section class=\"tile\" id=\"%s-%zu\"><h4>", id, i);
        put_tile_name(page, tile);
        text_puts(page, "</h4>");
        html_put_members(page, tile, " tile count first origin size mask elements gpu emulator oracle ");
        text_puts(page, "<div class=\"tile-body\">");
        put_mask(page, tile);
        put_elements(page, tile);
        text_puts(page, "</div></section>\n");
    }
    text_puts(page, "</div></div>\n");
}

void html_put_tile_maps(struct text *page, const json_t *which, size_t case_number)
{
    for (size_t i = 0; i < WITNESS_PAIRS; i++) {
        const json_t *tiles = json_object_get(which, witness_pairs[i].key);
        const size_t bad = json_array_size(tiles);
        char id[sizeof "tile-18446744073709551615-18446744073709551615"];
        if (!json_is_array(tiles))
            continue;
        text_puts(page, "<h3>");
        put_tile_count(page, which, &witness_pairs[i]);
        text_puts(page, "</h3>\n");
        if (bad > MOST_OPENING_TILES)
            text_printf(page,
                        "<p class=\"note\">Click one of the first %d red tiles to see its elements.</p>\n",
                        MOST_OPENING_TILES);
        else if (bad > 1)
            text_puts(page, "<p class=\"note\">Click a red tile to see its elements.</p>\n");
        snprintf(id, sizeof id, "tile-%zu-%zu", case_number, i);
        if (bad > 0)
            put_comparison(page, which, tiles, id);
    }
}
