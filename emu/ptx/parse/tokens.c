/* The parser's view of the token stream, and its errors. */
#include <stdio.h>

#include "ptx/parse/parser.h"

enum { MAX_DEPTH = 200, LONGEST_QUOTE = 40 };

struct place token_place(const struct parser *parser, const struct token *token)
{
    return (struct place){.file = parser->file,
                          .line_start = token->line_start,
                          .line = token->line,
                          .column = (unsigned)(token->text - token->line_start) + 1};
}

void give_up(struct parser *parser)
{
    longjmp(parser->on_error, 1);
}

void fail_with(struct parser *parser, enum finding_id id, const struct token *token, const char *format, ...)
{
    struct place place = token_place(parser, token);
    va_list arguments;
    va_start(arguments, format);
    vreport(parser->findings, id, &place, format, arguments);
    va_end(arguments);
    give_up(parser);
}

void fail_expecting(struct parser *parser, const char *what)
{
    const struct token *token = &parser->token;
    if (token->kind == TOKEN_END)
        fail(parser, token, "expected %s, but the PTX ends here", what);
    if (token->text[0] & 0x80)
        fail(parser, token, "expected %s, not the byte 0x%02x", what, (uint8_t)token->text[0]);
    fail(parser, token, "expected %s, not `%.*s`", what, (int)MIN(token->length, (size_t)LONGEST_QUOTE),
         token->text);
}

void need_memory(struct parser *parser, bool got_it)
{
    if (!got_it) {
        report_out_of_memory(parser->findings);
        give_up(parser);
    }
}

void *new_array(struct parser *parser, struct arena *arena, size_t count, size_t size)
{
    void *memory = arena_alloc(arena, count, size);
    need_memory(parser, memory);
    return memory;
}

const char *token_string(struct parser *parser, const struct token *token)
{
    return memcpy(new_array(parser, &parser->module->arena, token->length + 1, 1), token->text,
                  token->length);
}

struct token advance(struct parser *parser)
{
    struct token token = parser->token;
    parser->token = lexer_next(&parser->lexer);
    if (parser->token.kind == TOKEN_INVALID)
        fail(parser, &parser->token, "this %s never ends",
             parser->token.text[0] == '"' ? "string" : "comment");
    return token;
}

bool at(const struct parser *parser, const char *text)
{
    return token_is(&parser->token, text);
}

bool consume(struct parser *parser, const char *text)
{
    if (!at(parser, text))
        return false;
    advance(parser);
    return true;
}

void demand(struct parser *parser, const char *text)
{
    if (consume(parser, text))
        return;
    char quoted[LONGEST_QUOTE];
    snprintf(quoted, sizeof quoted, "`%s`", text);
    fail_expecting(parser, quoted);
}

struct token demand_kind(struct parser *parser, enum token_kind kind, const char *what)
{
    if (parser->token.kind != kind)
        fail_expecting(parser, what);
    return advance(parser);
}

void skip_statement(struct parser *parser)
{
    while (parser->token.kind != TOKEN_END && !at(parser, ";"))
        advance(parser);
    demand(parser, ";");
}

/* The caller decrements parser->depth when it is done. */
void nest(struct parser *parser)
{
    if (++parser->depth > MAX_DEPTH)
        fail(parser, &parser->token, "this is nested more than %d deep", MAX_DEPTH);
}
