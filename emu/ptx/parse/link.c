/* Modules that follow each other in one text are linked, as nvlink would link them. Each has a scope of its
 * own, and shares the names that it calls .visible, .extern, .weak or .common.
 *
 * The bodies of their functions are passed over until every name is defined. The same means leaves a kernel
 * unparsed until it is wanted, which most kernels of a large program never are. */
#include "ptx/parse/parser.h"

bool links_modules(const char *text)
{
    const char *first = strstr(text, ".address_size");
    return first && strstr(first + 1, ".address_size");
}

/* What an indirect call may reach is known only when every body has been read. */
bool can_defer_kernels(const char *text)
{
    return !strstr(text, ".callprototype") && !strstr(text, ".calltargets");
}

struct symbol *find_linked(struct parser *parser, struct name_scope *module_scope, const struct token *name)
{
    struct symbol *symbol = map_get(&module_scope->symbols, name->text, name->length);
    if (symbol || !parser->has_linkage)
        return symbol;
    symbol = map_get(&parser->linked, name->text, name->length);
    if (symbol)
        need_memory(parser, map_put(&module_scope->symbols, name->text, name->length, symbol));
    return symbol;
}

void share_name(struct parser *parser, const struct token *name, struct symbol *symbol)
{
    if (parser->has_linkage)
        need_memory(parser, map_put(&parser->linked, name->text, name->length, symbol));
}

void skip_block(struct parser *parser)
{
    struct token opening = parser->token;
    if (!at(parser, "{"))
        fail_expecting(parser, "`{`");
    if (!lexer_skip_block(&parser->lexer))
        fail(parser, &opening, "this `{` is never closed");
    advance(parser);
}

void defer_body(struct parser *parser, struct function *function)
{
    function->deferred = new_array(parser, &parser->scratch, 1, sizeof *function->deferred);
    *function->deferred = (struct deferred_body){parser->lexer, parser->token,  parser->scope,
                                                 parser->depth, parser->target, parser->module_number};
    skip_block(parser);
}

void parse_deferred_body(struct parser *parser, struct function *function)
{
    const struct deferred_body *body = function->deferred;
    if (!body)
        return;
    parser->lexer = body->lexer;
    parser->token = body->token;
    parser->scope = body->scope;
    parser->depth = body->depth;
    parser->target = body->target;
    parser->module_number = body->module_number;
    parser->body.function = function;
    function->deferred = NULL;
    parse_body(parser);
    body_free(&parser->body);
    name_source_lines(parser, function);
}
