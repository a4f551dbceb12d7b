/* Descriptors and TMEM addresses, written by their fields. */
#include "desc/idesc.h"
#include "desc/matrix.h"
#include "desc/zero_columns.h"
#include "trace/parser.h"

static bool names_a_value(const struct field *field, struct word word)
{
    for (const char *const *name = field->names; *name; name++)
        if (strlen(*name) == word.length && memcmp(*name, word.text, word.length) == 0)
            return true;
    return false;
}

/* In a_major=K, the K is not that of `let K = 64`. */
const char *accept_value_name(struct parser *parser, const struct field *field)
{
    if (!field->names)
        return NULL;
    struct word word = read_word(parser, ".");
    if (word.length && (names_a_value(field, word) || !(find_symbol(parser, word) || is_reserved(word))))
        return keep_word(parser, word);
    parser->cursor = word.start;
    return NULL;
}

static const struct field *parse_field_name(struct parser *parser, const struct format *format,
                                            const char *what)
{
    struct word name = expect_name(parser, what);
    struct suggestion suggestion = suggestion_for(name.text, name.length);
    for (const struct field *field = format->fields; field < format->fields + format->field_count; field++) {
        if (word_is(name, field->name))
            return field;
        suggestion_offer(&suggestion, field->name, strlen(field->name));
    }
    text_free(&parser->scratch);
    text_printf(&parser->scratch, "%s; there are ", what);
    for (size_t i = 0; i < format->field_count; i++)
        text_printf(&parser->scratch, "%s%s", i ? ", " : "", format->fields[i].name);
    fail_unknown(parser, name, text_string(&parser->scratch), &suggestion);
}

/* value = value name | expression */
static const struct expr *parse_field_value(struct parser *parser, const struct format *format,
                                            const struct field *field, const struct expr *before)
{
    struct cursor at = here(parser);
    struct place place = place_at(parser, at);
    const char *value_name = accept_value_name(parser, field);
    uint64_t bits = 0;
    if (value_name)
        require(parser, format_assign(format, &bits, field->name, value_name, parser->findings, &place));
    const struct expr *value = value_name ? new_number(parser, field_get(field, &bits)) : parse_expr(parser);
    if (value->buffer && value->buffer->space == SPACE_GLOBAL && field->style == STYLE_ADDRESS)
        fail(parser, at, "`%s` is in global memory; a descriptor reads shared memory", value->buffer->name);
    return join_exprs(parser, at,
                      (struct expr){.kind = EXPR_FIELD, .left = before, .right = value, .field = field});
}

/* fields = (name "=" value [","])* */
static const struct expr *parse_fields(struct parser *parser, const struct format *format, uint64_t blank,
                                       const char *what)
{
    const struct expr *bits = new_number(parser, blank);
    for (; is_name_character(peek(parser)); accept_mark(parser, ",")) {
        const struct field *field = parse_field_name(parser, format, what);
        expect_mark(parser, "=");
        bits = parse_field_value(parser, format, field, bits);
    }
    return bits;
}

const struct expr *parse_descriptor(struct parser *parser)
{
    enum arch arch = parser->trace->arch;
    return parse_fields(parser, &matrix_formats[arch], matrix_blank(arch), "a descriptor field");
}

/* ["kind" ("::" | "=")] kind "," fields */
const struct expr *parse_idesc(struct parser *parser)
{
    if (accept_keyword(parser, "kind") && !accept_mark(parser, "::"))
        expect_mark(parser, "=");
    for (enum mma_kind kind = 0; kind < MMA_KIND_COUNT; kind++) {
        if (accept_keyword(parser, mma_kind_names[kind])) {
            accept_mark(parser, ",");
            return parse_fields(parser, &idesc_formats[kind], idesc_blank(kind),
                                "a field of this kind's instruction descriptor");
        }
    }
    fail_expected(parser, "the MMA's kind (f16, tf32, f8f6f4, i8, mxf8f6f4, mxf4 or mxf4nvf4)");
}

const struct expr *parse_zero_columns(struct parser *parser)
{
    return parse_fields(parser, &zero_columns_format, 0, "a field of a zero-column mask");
}

/* lane "," column | fields */
const struct expr *parse_tmem_address(struct parser *parser)
{
    const struct format *format = &tmem_address_format;
    struct expr address;
    if (is_setting_next(parser)) {
        address = *parse_fields(parser, format, 0, "a field of a TMEM address");
    } else {
        const struct field *column = &format->fields[0], *lane = &format->fields[1];
        const struct expr *in_lane = parse_field_value(parser, format, lane, new_number(parser, 0));
        if (!accept_mark(parser, ","))
            fail_expected(parser, "`,` and a column after the lane");
        address = *parse_field_value(parser, format, column, in_lane);
    }
    address.in_tmem = true;
    return new_expr(parser, address);
}
