/* A finding as a compiler would print it. */
#include <strings.h>
#include <sys/stat.h>

#include "base/file.h"

enum { EXCERPT_COLUMNS = 140, LARGEST_SOURCE = 16 << 20 };

struct printer {
    struct text text;
    bool colour;
    tcemu_location quoted; /* the latest source line */
    struct text source;    /* all of its file */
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

static size_t character_start(const char *line, size_t at)
{
    while (at > 0 && continues_character(line[at]))
        at--;
    return at;
}

/* Returns how many columns the part takes. */
static int put_part(struct text *text, const char *line, size_t from, size_t to)
{
    struct text part = {0};
    size_t shown_from = text->length;
    text_append(&part, line + from, to - from);
    text_puts_escaped(text, text_string(&part));
    text_free(&part);
    int columns = 0;
    for (size_t i = shown_from; i < text->length; i++)
        columns += !continues_character(text->data[i]);
    return columns;
}

/* Shows the line, or the part of a long one around the column, with a caret below. */
static void put_excerpt(struct printer *printer, const tcemu_location *where)
{
    const char *line = where->text;
    size_t length = line ? strcspn(line, "\n") : 0;
    if (length == 0)
        return;
    size_t caret = character_start(line, MIN(where->column ? where->column - 1 : 0, length));
    size_t start = caret > EXCERPT_COLUMNS - 20 ? character_start(line, caret - EXCERPT_COLUMNS / 2) : 0;
    size_t end = MAX(character_start(line, MIN(start + EXCERPT_COLUMNS, length)), caret);
    struct text *text = &printer->text;

    size_t margin_from = text->length;
    text_printf(text, "%5u", where->line);
    int margin = (int)(text->length - margin_from);
    text_puts(text, start ? " | ..." : " | ");
    int indent = (start ? 3 : 0) + put_part(text, line, start, caret);
    put_part(text, line, caret, end);
    text_puts(text, end < length ? "...\n" : "\n");
    if (where->column) {
        text_printf(text, "%*s | %*s", margin, "", indent, "");
        put_styled(printer, "1;32", "^");
        text_puts(text, "\n");
    }
}

/* The path comes from PTX, a capture or a report, so it may name anything: a pipe, a device, or a private
 * key. */
static bool is_source_name(const char *path)
{
    static const char *const suffixes[] = {"c",   "cc",   "cpp",  "cxx",   "cu",  "cuh", "h",    "hh",
                                           "hpp", "hxx",  "inc",  "inl",   "ipp", "tpp", "def",  "py",
                                           "ptx", "mlir", "ttir", "ttgir", "jl",  "rs",  "trace"};
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < ARRAY_SIZE(suffixes); i++)
        if (strcasecmp(dot + 1, suffixes[i]) == 0)
            return true;
    return false;
}

static void read_source(const char *path, struct text *source)
{
    struct findings ignored = {0};
    struct stat file;
    text_free(source);
    if (is_source_name(path) && stat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_size > 0 &&
        file.st_size <= LARGEST_SOURCE)
        file_read(path, source, &ignored);
    text_normalise(source);
    findings_free(&ignored);
}

/* A place in the PTX or trace brings its text; one in the source does not. A line is not quoted twice
 * running. */
static void put_source_line(struct printer *printer, const tcemu_location *where)
{
    if (!where->file || !where->line || where->text)
        return;
    if (!printer->quoted.file || strcmp(printer->quoted.file, where->file) != 0)
        read_source(where->file, &printer->source);
    else if (printer->quoted.line == where->line)
        return;
    const char *line = text_string(&printer->source);
    for (unsigned number = 1; number < where->line && *line; number++) {
        line += strcspn(line, "\n");
        line += *line == '\n';
    }
    printer->quoted = (tcemu_location){where->file, where->line, .text = line};
    put_excerpt(printer, &printer->quoted);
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
    const tcemu_location *main_location = finding_location(finding);

    if (!main_location->file)
        text_puts(&printer.text, "tcemu: ");
    put_heading(&printer, main_location, finding->status == TCEMU_OK ? "1;35" : "1;31", finding->severity);
    put_styled(&printer, "1", finding->message);
    text_printf(&printer.text, " [%s]\n", finding->id);
    put_source_line(&printer, &finding->source);
    if (finding->source.file && finding->where.file)
        put_remark(&printer, &finding->where, "note", "at this instruction");
    put_excerpt(&printer, &finding->where);
    for (size_t i = 0; i < finding->note_count; i++) {
        put_remark(&printer, &finding->notes[i].where, "note", finding->notes[i].message);
        put_source_line(&printer, &finding->notes[i].where);
    }
    if (finding->help)
        put_remark(&printer, &(tcemu_location){0}, "help", finding->help);
    text_free(&printer.source);
    return text_take(&printer.text);
}
