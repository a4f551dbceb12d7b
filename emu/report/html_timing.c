/* The estimates of timed launches on the report's page, each with its timeline. */
#include <math.h>

#include "base/markup.h"
#include "report/forms.h"

enum {
    LABEL_WIDTH = 170,
    PLOT_WIDTH = 1000,
    ROW_HEIGHT = 13,
    AXIS_HEIGHT = 18,
    MOST_TIMED = 50,
    MOST_PICTURES = 8
};

static const char *colour_of(const char *name)
{
    static const char *const colours[][2] = {
        {"work", "#56b4e9"},  {"block", "#56b4e9"}, {"MMAs", "#009e73"},   {"load", "#0072b2"},
        {"store", "#cc79a7"}, {"wgmma", "#c6efce"}, {"tcgen05", "#c6efce"}};
    for (size_t i = 0; i < ARRAY_SIZE(colours); i++)
        if (strncmp(name, colours[i][0], strlen(colours[i][0])) == 0)
            return colours[i][1];
    return "#e69f00";
}

static void put_slices(struct text *page, const json_t *slices, double scale, unsigned y, unsigned height)
{
    double drawn_to = 0;
    for (size_t i = 0; i < json_array_size(slices); i++) {
        const json_t *slice = json_array_get(slices, i);
        const json_int_t from = json_integer_value(json_array_get(slice, 0)),
                         to = json_integer_value(json_array_get(slice, 1));
        const char *name = json_string_value(json_array_get(slice, 2)),
                   *place = json_string_value(json_array_get(slice, 3));
        if (!name || (double)to * scale < drawn_to + 0.5) /* too thin to see */
            continue;
        drawn_to = (double)to * scale;
        text_printf_markup(
            page,
            "<rect x=\"%g\" y=\"%u\" width=\"%g\" height=\"%u\" fill=\"%s\"><title>%s %s: %lld to %lld</title></rect>\n",
            LABEL_WIDTH + round(10 * (double)from * scale) / 10, y,
            ceil(10 * (double)(to - from) * scale) / 10, height, colour_of(name), name, place ? place : "",
            from, to);
    }
}

/* The first SM in full, and a thin line for the blocks of each SM. */
static void put_timeline(struct text *page, const json_t *launch)
{
    const json_t *timeline = json_object_get(launch, "timeline"),
                 *tracks = json_object_get(timeline, "tracks");
    const double cycles = fmax((double)integer_at(launch, "sm_cycles"), 1), scale = PLOT_WIDTH / cycles;
    struct text rows = {0};
    unsigned y = AXIS_HEIGHT;
    for (size_t i = 0, thin = 0; i < json_array_size(tracks); i++) {
        const json_t *track = json_array_get(tracks, i);
        const bool is_thin = strcmp(text_at(track, "group"), "blocks") == 0;
        if (!is_thin && strcmp(text_at(track, "group"), "SM 0") != 0)
            continue;
        y += is_thin && !thin ? ROW_HEIGHT : 0;
        if (!is_thin || !thin++)
            text_printf_markup(&rows, "<text class=\"axis\" y=\"%u\">%s</text>\n", y + 10,
                               is_thin ? "blocks, SM by SM" : text_at(track, "name"));
        put_slices(&rows, json_object_get(track, "slices"), scale, y, is_thin ? 1 : ROW_HEIGHT - 2);
        y += is_thin ? 1 : ROW_HEIGHT;
    }
    text_printf_markup(
        page, "<div class=\"scroll\"><svg role=\"img\" aria-label=\"timeline\" width=\"%u\" height=\"%u\">\n",
        (unsigned)(LABEL_WIDTH + PLOT_WIDTH), y + ROW_HEIGHT);
    const double step = pow(10, ceil(log10(cycles / 15)));
    for (unsigned i = 0; i * step < 0.95 * cycles; i++)
        text_printf_markup(page, "<text class=\"axis\" x=\"%g\" y=\"11\">|%lld</text>",
                           LABEL_WIDTH - 3 + round(i * step * scale), llround(i * step));
    text_printf(page, "%s</svg></div>\n", text_string(&rows));
    text_printf(
        page,
        "<p class=\"note\">Cycles of the first SM. Warps work (blue), wait for the tensor core (pale green) or "
        "wait for something else (orange); point at a bar for its line.%s</p>\n",
        json_is_true(json_object_get(timeline, "cut_short")) ? " The launch is too long to show to its end."
                                                             : "");
    page->failed |= rows.failed;
    text_free(&rows);
}

void html_put_timing(struct text *page, const json_t *document)
{
    const json_t *launches = json_object_get(document, "launches");
    for (size_t first = 0, last, shown = 0; first < json_array_size(launches) && shown < MOST_TIMED;
         first = last + 1) {
        const json_t *launch = json_array_get(launches, first);
        last = timing_last_alike(launches, first);
        if (!json_object_get(launch, "utilisation"))
            continue;
        struct text summary = {0};
        timing_put_launch(&summary, launch, first, last);
        text_puts(page, shown++ ? "" : "<h2>Timing</h2>\n");
        text_printf_markup(page, "<pre>%s</pre>\n", text_string(&summary));
        text_free(&summary);
        if (json_object_get(launch, "timeline") && shown <= MOST_PICTURES)
            put_timeline(page, launch);
    }
}
