/* Expressions about a trace that has been parsed already. */
#include "trace/parser.h"

static const struct expr *parse_whole_expression(struct parser *parser)
{
    jmp_buf on_error;
    parser->on_error = &on_error;
    if (setjmp(on_error) != 0) {
        parser->on_error = NULL;
        return NULL;
    }
    require_memory(parser, parser->cursor.at != NULL);
    VEC_FOR_EACH (symbol, &parser->trace->symbols)
        require_memory(parser, map_put(&parser->names, (*symbol)->name, strlen((*symbol)->name), *symbol) &&
                                   VEC_PUSH(&parser->symbols, *symbol));
    const struct expr *expr = parse_expr(parser);
    if (peek(parser))
        fail_expected(parser, "the end of the expression");
    parser->on_error = NULL;
    return expr;
}

const struct expr *trace_parse_expression(struct trace *trace, const char *text, size_t length,
                                          struct findings *findings)
{
    const char *kept = arena_string(&trace->arena, text, length);
    struct parser parser = {.trace = trace, .findings = findings, .cursor = {kept, kept, .line = 1}};
    const struct expr *expr = parse_whole_expression(&parser);
    if (!expr && findings_last(findings))
        findings_last(findings)->where = (tcemu_location){0};
    text_free(&parser.scratch);
    map_free(&parser.names);
    VEC_FREE(&parser.symbols);
    return expr;
}

bool trace_declares(const struct trace *trace, const char *name, size_t length)
{
    VEC_FOR_EACH (symbol, &trace->symbols)
        if (strncmp((*symbol)->name, name, length) == 0 && !(*symbol)->name[length])
            return true;
    return false;
}

const char *trace_name(const struct trace *trace, size_t index)
{
    return index < trace->symbols.count ? trace->symbols.items[index]->name : NULL;
}
