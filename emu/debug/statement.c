#include "debug/statement.h"

#include "machine/describe.h"

enum { LONGEST_LINE = 240 };

static void put_start_of_line(struct text *text, const char *line, size_t length)
{
    char shown[LONGEST_LINE + 1] = "";
    size_t kept = MIN(length, (size_t)LONGEST_LINE);
    while (kept && continues_character(line[kept]))
        kept--;
    for (size_t i = 0; i < kept; i++)
        shown[i] = (char)(line[i] == '\t' ? ' ' : line[i]);
    text_puts_escaped(text, shown);
    text_puts(text, kept < length ? " ..." : "");
}

void put_trace_line(struct text *text, const char *line)
{
    line += strspn(line, " \t");
    put_start_of_line(text, line, strcspn(line, "\n"));
}

void put_step(struct text *text, const struct step *step)
{
    const char *line = step->place.line_start + strspn(step->place.line_start, " \t");
    size_t length = strcspn(line, "\n");
    const char *source = step->place.source_file ? memmem(line, length, "  at ", strlen("  at ")) : NULL;
    put_start_of_line(text, line, source ? (size_t)(source - line) : length);
}

void put_warps(struct text *text, const struct trace *trace, uint32_t ctas, uint32_t warps)
{
    if (trace->cta_count > 1) {
        describe_set(text, "CTA", ctas);
        text_puts(text, ", ");
    }
    describe_set(text, "warp", warps);
}

void put_step_place(struct text *text, const struct trace *trace, const struct step *step)
{
    size_t pass = 0, passes = 0;
    for (size_t i = trace->prologue_steps; i < trace->steps.count; i++) {
        const struct step *other = trace->steps.items[i];
        passes += other->place.line == step->place.line && other->place.column == step->place.column;
        pass = other == step ? passes : pass;
    }
    text_printf(text, "line %u", step->place.line);
    if (passes > 1)
        text_printf(text, " (pass %zu of %zu)", pass, passes);
    if (step->place.source_file) {
        const char *slash = strrchr(step->place.source_file, '/');
        text_puts(text, ", from ");
        text_puts_escaped(text, slash ? slash + 1 : step->place.source_file);
        text_printf(text, ":%u", step->place.source_line);
    }
}
