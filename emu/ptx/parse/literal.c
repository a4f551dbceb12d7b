/* Numbers and constant expressions. */
#include <inttypes.h>
#include <locale.h>

#include "base/number.h"
#include "ptx/parse/parser.h"

static bool has_prefix(const struct token *token, const char *letters)
{
    return token->length > 2 && token->text[0] == '0' && strchr(letters, token->text[1]);
}

static bool is_float(const struct token *token)
{
    if (token->kind != TOKEN_NUMBER || has_prefix(token, "xX"))
        return false;
    return has_prefix(token, "fFdD") || memchr(token->text, '.', token->length) ||
           memchr(token->text, 'e', token->length) || memchr(token->text, 'E', token->length);
}

static uint64_t integer_value(struct parser *parser, const struct token *token)
{
    uint64_t value;
    bool octal = token->text[0] == '0' && !has_prefix(token, "xXbB");
    if (!parse_integer(token->text, token->length, octal ? 8 : 10, &value))
        fail(parser, token, "`%.*s` is not an integer of at most 64 bits", (int)token->length, token->text);
    return value;
}

/* unary: integer | WARP_SZ | ( expression ) | one of + - ~ ! then unary */
static uint64_t parse_unary(struct parser *parser)
{
    uint64_t value;
    nest(parser);
    if (consume(parser, "(")) {
        value = (uint64_t)parse_integer_expression(parser);
        demand(parser, ")");
    } else if (parser->token.kind == TOKEN_PUNCTUATION && strchr("+-~!", parser->token.text[0])) {
        char sign = advance(parser).text[0];
        value = parse_unary(parser);
        value = sign == '-' ? -value : sign == '~' ? ~value : sign == '!' ? !value : value;
    } else if (consume(parser, "WARP_SZ")) {
        value = WARP_LANES;
    } else {
        struct token token = demand_kind(parser, TOKEN_NUMBER, "a number");
        value = integer_value(parser, &token);
    }
    parser->depth--;
    return value;
}

static int precedence(const struct token *token)
{
    static const struct {
        const char *text;
        int precedence;
    } operators[] = {{"|", 1}, {"^", 2}, {"&", 3}, {"<<", 4}, {">>", 4},
                     {"+", 5}, {"-", 5}, {"*", 6}, {"/", 6},  {"%", 6}};
    for (size_t i = 0; i < ARRAY_SIZE(operators); i++)
        if (token_is(token, operators[i].text))
            return operators[i].precedence;
    return 0;
}

static uint64_t apply(struct parser *parser, const struct token *sign, uint64_t a, uint64_t b)
{
    switch (sign->text[0]) {
    case '|':
        return a | b;
    case '^':
        return a ^ b;
    case '&':
        return a & b;
    case '<':
        return a << (b & 63);
    case '>':
        return (uint64_t)((int64_t)a >> (b & 63));
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '*':
        return a * b;
    default:
        if (b == 0)
            fail(parser, sign, "a constant is divided by zero");
        if (sign->text[0] == '%')
            return a % b;
        return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
    }
}

static uint64_t parse_binary(struct parser *parser, int lowest)
{
    uint64_t value = parse_unary(parser);
    while (precedence(&parser->token) >= lowest) {
        struct token sign = advance(parser);
        value = apply(parser, &sign, value, parse_binary(parser, precedence(&sign) + 1));
    }
    return value;
}

int64_t parse_integer_expression(struct parser *parser)
{
    return (int64_t)parse_binary(parser, 1);
}

uint64_t parse_number(struct parser *parser, const char *what, uint64_t most)
{
    struct token first = parser->token;
    uint64_t value = parse_binary(parser, 1);
    if (value > most)
        fail(parser, &first, "%s must be from 0 to %" PRIu64, what, most);
    return value;
}

/* The program that hosts the library may have set a locale with a decimal comma. */
static double decimal_value(struct parser *parser, const struct token *token)
{
    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", NULL);
    need_memory(parser, plain);
    char *end;
    double value = strtod_l(token->text, &end, plain);
    freelocale(plain);
    if (end != token->text + token->length)
        fail(parser, token, "`%.*s` is not a number", (int)token->length, token->text);
    return value;
}

static uint64_t float_bits(struct parser *parser, const struct token *token, unsigned bits)
{
    unsigned written = has_prefix(token, "fF") ? 32 : 64;
    uint64_t raw = 0;
    double wide;
    float narrow;
    if (!has_prefix(token, "fFdD")) {
        wide = decimal_value(parser, token);
        memcpy(&raw, &wide, sizeof wide);
    } else if (token->length != 2 + written / 4 || !parse_integer(token->text + 2, written / 4, 16, &raw)) {
        fail(parser, token, "`%.2s` must be followed by %u hexadecimal digits", token->text, written / 4);
    }
    if (written == bits)
        return raw;
    memcpy(&wide, &raw, sizeof wide);
    memcpy(&narrow, &raw, sizeof narrow);
    return bits == 32 ? load_bytes(&(float){(float)wide}, 4) : load_bytes(&(double){narrow}, 8);
}

uint64_t parse_literal(struct parser *parser, enum type type)
{
    struct lexer ahead = parser->lexer;
    bool negative = at(parser, "-");
    struct token number = negative ? lexer_next(&ahead) : parser->token;
    if (!is_float(&number))
        return parse_binary(parser, 1);
    if (type_table[type].kind == KIND_UNSIGNED || type_is_signed(type))
        fail(parser, &number, "a floating-point constant cannot be a %s", type_name(type));
    consume(parser, "-");
    advance(parser);
    /* mov.b64 may pack two f32 literals. */
    unsigned bits = type_bits(type) == 64 && (type == TYPE_F64 || !has_prefix(&number, "fF")) ? 64 : 32;
    return float_bits(parser, &number, bits) ^ (uint64_t)negative << (bits - 1);
}
