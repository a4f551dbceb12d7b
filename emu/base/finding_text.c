/* A finding as a compiler would print it. */
#include <stdio.h>
#include <tcemu/context.h>

#include "base/text.h"

enum { EXCERPT_COLUMNS = 140 };

struct printer {
    struct text text;
    bool colour;
};

static void put_styled(struct printer *printer, const char *style, const char *string)
{
    if (printer->colour)
        text_printf(&printer->text, "\033[%sm", style);
    text_puts_escaped(&printer->text, string);
    if (printer->colour)
        text_puts(&printer->text, "\033[0m");
}

static void put_heading(struct printer *printer, const tcemu_location *where, const char *style,
                        const char *label)
{
    if (where->file) {
        put_styled(printer, "1", where->file);
        if (where->line)
            text_printf(&printer->text, ":%u", where->line);
        if (where->line && where->column)
            text_printf(&printer->text, ":%u", where->column);
        text_puts(&printer->text, ": ");
    }
    put_styled(printer, style, label);
    text_puts(&printer->text, ": ");
}

/* Shows the line, or the part of a long one around the column, with a caret below. */
static void put_excerpt(struct printer *printer, const tcemu_location *where)
{
    if (!where->text || !where->text[0])
        return;
    size_t length = strlen(where->text), caret = MIN(where->column ? where->column - 1 : 0, length);
    size_t start = caret > EXCERPT_COLUMNS - 20 ? caret - EXCERPT_COLUMNS / 2 : 0;
    char part[EXCERPT_COLUMNS + 1];
    struct text *text = &printer->text;

    text_printf(text, "%5u | %s", where->line, start ? "..." : "");
    size_t shown_from = text->length - (start ? 3 : 0);
    snprintf(part, sizeof part, "%.*s", (int)(caret - start), where->text + start);
    text_puts_escaped(text, part);
    int indent = (int)(text->length - shown_from);
    snprintf(part, sizeof part - (caret - start), "%s", where->text + caret);
    text_puts_escaped(text, part);
    text_puts(text, length - start > EXCERPT_COLUMNS ? "...\n" : "\n");
    if (where->column) {
        text_printf(text, "      | %*s", indent, "");
        put_styled(printer, "1;32", "^");
        text_puts(text, "\n");
    }
}

static void put_remark(struct printer *printer, const tcemu_location *where, const char *label,
                       const char *message)
{
    if (!where->file)
        text_puts(&printer->text, "  ");
    put_heading(printer, where, "1;36", label);
    text_puts_escaped(&printer->text, message);
    text_puts(&printer->text, "\n");
}

char *tcemu_finding_text(const tcemu_finding *finding, bool colour)
{
    struct printer printer = {.colour = colour};
    const tcemu_location *main_location = finding->source.file ? &finding->source : &finding->where;

    if (!main_location->file)
        text_puts(&printer.text, "tcemu: ");
    put_heading(&printer, main_location, finding->status == TCEMU_OK ? "1;35" : "1;31", finding->severity);
    put_styled(&printer, "1", finding->message);
    text_printf(&printer.text, " [%s]\n", finding->id);
    if (finding->source.file && finding->where.file)
        put_remark(&printer, &finding->where, "note", "at this instruction");
    put_excerpt(&printer, &finding->where);
    for (size_t i = 0; i < finding->note_count; i++)
        put_remark(&printer, &finding->notes[i].where, "note", finding->notes[i].message);
    if (finding->help)
        put_remark(&printer, &(tcemu_location){0}, "help", finding->help);
    return text_take(&printer.text);
}
