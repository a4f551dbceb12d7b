/* Scopes and the names declared in them. */
#include <ctype.h>

#include "base/number.h"
#include "ptx/parse/parser.h"

enum { MAX_REGISTERS = 1 << 22 };

void open_scope(struct parser *parser)
{
    nest(parser);
    struct name_scope *scope = new_array(parser, &parser->scratch, 1, sizeof *scope);
    scope->parent = parser->scope;
    need_memory(parser, VEC_PUSH(&parser->scopes, scope));
    parser->scope = scope;
}

void close_scope(struct parser *parser)
{
    parser->scope = parser->scope->parent;
    parser->depth--;
}

struct symbol *declare_name(struct parser *parser, const struct token *name, struct symbol symbol)
{
    bool is_range = symbol.kind == SYMBOL_REGISTER && symbol.count != 0;
    struct map *map = is_range ? &parser->scope->ranges : &parser->scope->symbols;
    if (map_get(map, name->text, name->length))
        fail(parser, name, "`%.*s` is declared twice", (int)name->length, name->text);
    struct symbol *kept = new_array(parser, &parser->scratch, 1, sizeof *kept);
    *kept = symbol;
    need_memory(parser, map_put(map, name->text, name->length, kept));
    return kept;
}

static struct symbol *look_up_in_ranges(const struct name_scope *scope, const struct token *name,
                                        uint32_t *index)
{
    for (size_t stem = name->length - 1; stem > 0 && isdigit((unsigned char)name->text[stem]); stem--) {
        struct symbol *range = map_get(&scope->ranges, name->text, stem);
        uint64_t number;
        if (range && parse_integer(name->text + stem, name->length - stem, 10, &number) &&
            number < range->count) {
            *index = (uint32_t)number;
            return range;
        }
    }
    return NULL;
}

struct symbol *look_up(const struct name_scope *scope, const struct token *name, uint32_t *index)
{
    *index = 0;
    for (; scope; scope = scope->parent) {
        struct symbol *symbol = map_get(&scope->symbols, name->text, name->length);
        if (!symbol)
            symbol = look_up_in_ranges(scope, name, index);
        if (symbol)
            return symbol;
    }
    return NULL;
}

void fail_undeclared(struct parser *parser, const struct token *name)
{
    fail(parser, name, "`%.*s` is not declared", (int)name->length, name->text);
}

uint32_t new_registers(struct parser *parser, uint64_t count)
{
    struct function *function = parser->body.function;
    if (count > MAX_REGISTERS - function->register_count)
        fail(parser, &parser->token, "a function may declare at most %d registers", MAX_REGISTERS);
    function->register_count += (uint32_t)count;
    return function->register_count - (uint32_t)count;
}
