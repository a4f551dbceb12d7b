/* Expressions, sets and the names of registers. */
#include <ctype.h>
#include <inttypes.h>

#include "base/number.h"
#include "trace/parser.h"

static const struct {
    const char *name;
    enum expr_kind kind;
    unsigned uses;
} variables[] = {{"cta", EXPR_CTA, USES_CTA}, {"warp", EXPR_WARP, USES_WARP}, {"lane", EXPR_LANE, USES_LANE}};

/* C's operators and precedences. One that starts another comes after it. */
static const struct binary {
    const char *spelling;
    enum expr_kind kind;
    int precedence;
} binaries[] = {
    {"||", EXPR_OR_ELSE, 1},  {"&&", EXPR_AND_ALSO, 2},   {"|", EXPR_OR, 3},
    {"^", EXPR_XOR, 4},       {"&", EXPR_AND, 5},         {"==", EXPR_EQUAL, 6},
    {"!=", EXPR_UNEQUAL, 6},  {"<<", EXPR_SHIFT_LEFT, 8}, {">>", EXPR_SHIFT_RIGHT, 8},
    {"<=", EXPR_AT_MOST, 7},  {">=", EXPR_AT_LEAST, 7},   {"<", EXPR_LESS, 7},
    {">", EXPR_GREATER, 7},   {"+", EXPR_ADD, 9},         {"-", EXPR_SUBTRACT, 9},
    {"*", EXPR_MULTIPLY, 10}, {"/", EXPR_DIVIDE, 10},     {"%", EXPR_REMAINDER, 10},
};

bool is_reserved(struct word word)
{
    for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
        if (word_is(word, variables[i].name))
            return true;
    return word_is(word, "_") || word_is(word, "poison") || word_is(word, "zeros");
}

static _Noreturn void fail_undeclared(struct parser *parser, struct word word)
{
    struct suggestion suggestion = suggestion_for(word.text, word.length);
    VEC_FOR_EACH (symbol, &parser->symbols)
        suggestion_offer(&suggestion, (*symbol)->name, strlen((*symbol)->name));
    for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
        suggestion_offer(&suggestion, variables[i].name, strlen(variables[i].name));
    fail_unknown(parser, word, "declared", &suggestion);
}

const struct expr *new_expr(struct parser *parser, struct expr expr)
{
    expr.nodes = MAX(expr.nodes, 1U);
    return memcpy(parser_alloc(parser, 1, sizeof expr), &expr, sizeof expr);
}

const struct expr *new_number(struct parser *parser, uint64_t value)
{
    return new_expr(parser, (struct expr){.kind = EXPR_NUMBER, .value = value});
}

static uint64_t evaluate_now(struct parser *parser, const struct expr *expr, struct cursor at)
{
    struct evaluation evaluation = {0};
    uint64_t value = expr_evaluate(expr, &evaluation);
    struct place place = place_at(parser, at);
    if (evaluation.failed)
        require(parser, expr_report(&evaluation, parser->findings, &place));
    return value;
}

const struct expr *join_exprs(struct parser *parser, struct cursor at, struct expr expr)
{
    expr.uses = expr.left->uses | expr.right->uses;
    expr.nodes = expr.left->nodes + expr.right->nodes + 1;
    if (expr.nodes > MAX_EXPRESSION_NODES)
        fail(parser, at, "this expression has more than %d terms", MAX_EXPRESSION_NODES);
    if (expr.kind == EXPR_ADD)
        expr.buffer = expr.left->buffer ? expr.left->buffer : expr.right->buffer;
    else if (expr.kind != EXPR_FIELD && expr.kind != EXPR_SHIFT_RIGHT && !expr.right->buffer)
        expr.buffer = expr.left->buffer;
    if (expr.kind == EXPR_ADD || expr.kind == EXPR_OR)
        expr.in_tmem = expr.left->in_tmem || expr.right->in_tmem;
    if (expr.uses & ~USES_RANK)
        return new_expr(parser, expr);
    struct expr folded = {.kind = EXPR_NUMBER,
                          .value = evaluate_now(parser, &expr, at),
                          .buffer = expr.buffer,
                          .in_tmem = expr.in_tmem};
    return new_expr(parser, expr.uses ? expr : folded);
}

static const struct expr *binary(struct parser *parser, struct cursor at, enum expr_kind kind,
                                 const struct expr *left, const struct expr *right)
{
    return join_exprs(parser, at, (struct expr){.kind = kind, .left = left, .right = right});
}

uint64_t constant_of(struct parser *parser, const struct expr *expr, struct cursor at, const char *what)
{
    if (expr->uses & ~USES_RANK)
        fail(parser, at, "%s cannot depend on cta, warp or lane", what);
    return evaluate_now(parser, expr, at);
}

uint64_t parse_constant(struct parser *parser, const char *what, uint64_t least, uint64_t most)
{
    struct cursor at = here(parser);
    if (at_line_end(parser))
        fail_expected(parser, what);
    uint64_t value = constant_of(parser, parse_expr(parser), at, what);
    if (value - least > most - least)
        fail(parser, at, "%s is from %" PRId64 " to %" PRIu64 ", not %" PRId64, what, (int64_t)least, most,
             (int64_t)value);
    return value;
}

static unsigned parse_member(struct parser *parser, const char *what, unsigned limit)
{
    struct cursor at = here(parser);
    uint64_t value = constant_of(parser, parse_primary(parser), at, what);
    if (value >= limit)
        fail(parser, at, "there is no %s %" PRId64 "; the last is %u", what, (int64_t)value, limit - 1);
    return (unsigned)value;
}

/* set = primary ["-" primary] ("," primary ["-" primary])* */
uint32_t parse_set(struct parser *parser, const char *what, unsigned limit)
{
    uint64_t set = 0;
    do {
        struct cursor at = here(parser);
        unsigned first = parse_member(parser, what, limit);
        unsigned last =
            accept_mark(parser, "-") || accept_mark(parser, "–") ? parse_member(parser, what, limit) : first;
        if (last < first)
            fail(parser, at, "the range %u-%u runs backwards", first, last);
        set |= low_mask(last + 1) & ~low_mask(first);
    } while (accept_mark(parser, ","));
    return (uint32_t)set;
}

/* "mapa" "(" expression "," expression ")" */
static const struct expr *parse_mapa(struct parser *parser)
{
    const struct expr *address = parse_expr(parser);
    expect_mark(parser, ",");
    struct cursor at = here(parser);
    return binary(parser, at, EXPR_MAPA, address, parse_expr(parser));
}

/* "by_lane" "(" constant ("," constant)* ")"; lanes that are not listed get 0 */
static const struct expr *parse_by_lane(struct parser *parser)
{
    uint64_t *lanes = parser_alloc(parser, WARP_LANES, sizeof *lanes);
    unsigned count = 0;
    do {
        struct cursor at = here(parser);
        if (count == WARP_LANES)
            fail(parser, at, "a warp has only %d lanes", WARP_LANES);
        lanes[count++] = constant_of(parser, parse_expr(parser), at, "an entry of by_lane");
    } while (accept_mark(parser, ","));
    return new_expr(parser, (struct expr){.kind = EXPR_BY_LANE, .uses = USES_LANE, .lanes = lanes});
}

static const struct {
    const char *name;
    const struct expr *(*parse)(struct parser *parser);
} functions[] = {
    {"desc", parse_descriptor},   {"idesc", parse_idesc}, {"zero_columns", parse_zero_columns},
    {"tmem", parse_tmem_address}, {"mapa", parse_mapa},   {"by_lane", parse_by_lane},
};

static const struct expr *parse_call(struct parser *parser, struct word name)
{
    struct suggestion suggestion = suggestion_for(name.text, name.length);
    for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
        if (word_is(name, functions[i].name)) {
            const struct expr *result = functions[i].parse(parser);
            expect_mark(parser, ")");
            return result;
        }
        suggestion_offer(&suggestion, functions[i].name, strlen(functions[i].name));
    }
    /* What may stand where an expression does, in `set` and in a guard, unless it is this very word. */
    struct suggestion others = suggestion;
    offer_generators(&others);
    suggestion_offer(&others, "lanes", strlen("lanes"));
    suggestion = others.best_distance > 0 ? others : suggestion;
    fail_unknown(parser, name, "a function", &suggestion);
}

/* element = buffer ["[" expression ("," expression)* "]"]; indices left out are 0 */
static const struct expr *parse_element(struct parser *parser, const struct buffer *buffer)
{
    bool shared = buffer->space != SPACE_GLOBAL;
    const struct expr *address = new_expr(parser, (struct expr){.kind = shared ? EXPR_SHARED : EXPR_NUMBER,
                                                                .uses = shared ? USES_RANK : 0,
                                                                .value = buffer->address,
                                                                .buffer = buffer});
    if (!accept_mark(parser, "["))
        return address;
    uint64_t stride = 8 * buffer->size; /* in bits */
    unsigned axis = 0;
    do {
        struct cursor at = here(parser);
        if (axis == buffer->rank)
            fail(parser, at, "`%s` has only %u dimension%s", buffer->name, axis, plural(axis));
        const struct expr *index = parse_expr(parser);
        uint64_t extent = buffer->dims[axis++];
        if (!index->uses && index->value >= extent)
            fail(parser, at, "the index is %" PRId64 ", but that of `%s` runs from 0 to %" PRIu64,
                 (int64_t)index->value, buffer->name, extent - 1);
        stride /= extent;
        if (!index->uses && index->value * stride % 8 != 0)
            fail(parser, at, "element %" PRIu64 " of a row of `%s` does not start a byte", index->value,
                 buffer->name);
        const struct expr *offset =
            binary(parser, at, EXPR_MULTIPLY, new_number(parser, stride % 8 ? stride : stride / 8), index);
        if (stride % 8)
            offset = binary(parser, at, EXPR_DIVIDE, offset, new_number(parser, 8));
        address = binary(parser, at, EXPR_ADD, address, offset);
    } while (accept_mark(parser, ","));
    expect_mark(parser, "]");
    return address;
}

static const struct expr *parse_name(struct parser *parser)
{
    struct word name = read_word(parser, "");
    for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
        if (word_is(name, variables[i].name))
            return new_expr(parser, (struct expr){.kind = variables[i].kind, .uses = variables[i].uses});
    if (accept_mark(parser, "("))
        return parse_call(parser, name);
    const struct symbol *symbol = find_symbol(parser, name);
    if (!symbol)
        fail_undeclared(parser, name);
    if (symbol->buffer)
        return parse_element(parser, symbol->buffer);
    if (!symbol->value)
        fail(parser, name.start, "`%s` names %s; a number or an address is needed here", symbol->name,
             symbol->array ? "registers" : "a file");
    if (symbol->value->in_tmem && peek(parser) == '[')
        fail(parser, here(parser), "a TMEM address takes no index; `%s + 8` is 8 columns further",
             symbol->name);
    parser->loop_names_read += symbol->is_in_loop;
    return symbol->value;
}

static const struct expr *parse_number(struct parser *parser)
{
    struct word word = read_word(parser, "'`.");
    uint64_t value;
    if (!parse_integer(word.text, word.length, 10, &value))
        fail(parser, word.start, "`%.*s` is not an integer of at most 64 bits", (int)MIN(word.length, 80U),
             word.text);
    return new_number(parser, value);
}

/* halves = "{" low "," high "}", as in PTX's mov.b64 */
static const struct expr *parse_halves(struct parser *parser, struct cursor at)
{
    const struct expr *halves[2];
    for (size_t i = 0; i < ARRAY_SIZE(halves); i++) {
        const struct cursor start = here(parser);
        const struct expr *half = parse_expr(parser);
        if (!half->uses && half->value > UINT32_MAX && sign_extend(half->value, 32) != (int64_t)half->value)
            fail(parser, start, "half of a 64-bit number has 32 bits, and 0x%" PRIx64 " has more",
                 half->value);
        halves[i] = binary(parser, at, EXPR_AND, half, new_number(parser, UINT32_MAX));
        expect_mark(parser, i == 0 ? "," : "}");
    }
    return binary(parser, at, EXPR_OR, halves[0],
                  binary(parser, at, EXPR_SHIFT_LEFT, halves[1], new_number(parser, 32)));
}

/* primary = number | name | element | call | halves | "(" expression ")" | ("-" | "+" | "~" | "!") primary */
const struct expr *parse_primary(struct parser *parser)
{
    struct cursor at = here(parser);
    const struct expr *result;
    if (++parser->nesting > MAX_NESTING)
        fail(parser, at, "this is nested more than %d deep", MAX_NESTING);
    if (accept_mark(parser, "(")) {
        result = parse_expr(parser);
        expect_mark(parser, ")");
    } else if (accept_mark(parser, "-") || accept_mark(parser, "−")) {
        result = binary(parser, at, EXPR_SUBTRACT, new_number(parser, 0), parse_primary(parser));
    } else if (accept_mark(parser, "{")) {
        result = parse_halves(parser, at);
    } else if (accept_mark(parser, "+")) {
        result = parse_primary(parser);
    } else if (accept_mark(parser, "~")) {
        result = binary(parser, at, EXPR_XOR, parse_primary(parser), new_number(parser, UINT64_MAX));
    } else if (accept_mark(parser, "!")) {
        result = binary(parser, at, EXPR_EQUAL, new_number(parser, 0), parse_primary(parser));
    } else if (is_name_character(*at.at)) {
        result = isdigit((unsigned char)*at.at) ? parse_number(parser) : parse_name(parser);
    } else {
        fail_expected(parser, "a number or a name");
    }
    parser->nesting--;
    return result;
}

static const struct binary *peek_binary(struct parser *parser)
{
    const char *at = here(parser).at;
    for (const struct binary *row = binaries; row < binaries + ARRAY_SIZE(binaries); row++)
        if (*at == row->spelling[0] && (!row->spelling[1] || at[1] == row->spelling[1]))
            return row;
    return NULL;
}

static const struct expr *parse_above(struct parser *parser, int precedence)
{
    const struct expr *left = parse_primary(parser);
    const struct binary *row;
    while ((row = peek_binary(parser)) != NULL && row->precedence > precedence) {
        struct cursor at = here(parser);
        expect_mark(parser, row->spelling);
        left = binary(parser, at, row->kind, left, parse_above(parser, row->precedence));
    }
    return left;
}

const struct expr *parse_expr(struct parser *parser)
{
    return parse_above(parser, 0);
}

/* registers = name ["[" constant [":" constant] "]"] */
struct register_span accept_registers(struct parser *parser)
{
    const struct symbol *symbol = find_symbol(parser, peek_word(parser));
    if (!symbol || !symbol->array)
        return (struct register_span){0};
    read_word(parser, "");
    struct register_span span = {symbol->array, 0, symbol->array->count};
    if (accept_mark(parser, "[")) {
        unsigned total = span.count;
        span.first = (unsigned)parse_constant(parser, "the register's index", 0, total - 1);
        span.count = 1;
        if (accept_mark(parser, ":"))
            span.count =
                (unsigned)parse_constant(parser, "the end of the slice", span.first + 1, total) - span.first;
        expect_mark(parser, "]");
    }
    return span;
}
