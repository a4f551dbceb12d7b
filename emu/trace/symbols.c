/* The names that a trace declares, and their scope. */
#include "trace/parser.h"

struct symbol *find_symbol(const struct parser *parser, struct word word)
{
    struct symbol *symbol = map_get(&parser->names, word.text, word.length);
    return symbol && symbol->line ? symbol : NULL;
}

/* A symbol that has gone out of scope stays in the map, with no line, and is used again. */
struct symbol *declare_symbol(struct parser *parser, struct word word)
{
    if (is_reserved(word))
        fail(parser, word.start, "`%.*s` has a meaning of its own; choose another name", (int)word.length,
             word.text);
    struct symbol *symbol = map_get(&parser->names, word.text, word.length);
    if (symbol && symbol->line)
        fail(parser, word.start, "`%s` is already declared, on line %u", symbol->name, symbol->line);
    if (!symbol) {
        symbol = parser_alloc(parser, 1, sizeof *symbol);
        symbol->name = keep_word(parser, word);
        require_memory(parser, map_put(&parser->names, symbol->name, word.length, symbol));
    }
    *symbol = (struct symbol){.name = symbol->name, .line = word.start.line, .is_in_loop = parser->loops > 0};
    require_memory(parser, VEC_PUSH(&parser->symbols, symbol));
    return symbol;
}

void forget_symbols(struct parser *parser, size_t kept)
{
    while (parser->symbols.count > kept)
        parser->symbols.items[--parser->symbols.count]->line = 0;
}
