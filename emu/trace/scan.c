/* Characters, words and errors. */
#include <ctype.h>
#include <strings.h>

#include "trace/parser.h"

struct place place_at(const struct parser *parser, struct cursor cursor)
{
    return (struct place){.file = parser->trace->name,
                          .line_start = cursor.line_start,
                          .line = cursor.line,
                          .column = (unsigned)(cursor.at - cursor.line_start) + 1};
}

void abandon_parse(struct parser *parser, struct cursor at)
{
    parser->error_at = at;
    longjmp(*parser->on_error, 1);
}

void reject_trace(struct parser *parser, enum finding_id id, struct cursor at, const char *format, ...)
{
    struct place place = place_at(parser, at);
    va_list arguments;
    va_start(arguments, format);
    vreport(parser->findings, id, &place, format, arguments);
    va_end(arguments);
    abandon_parse(parser, at);
}

void fail_expected(struct parser *parser, const char *what)
{
    struct cursor at = here(parser);
    if (!*at.at || *at.at == '\n')
        fail(parser, at, "expected %s before the end of the %s", what, *at.at ? "line" : "trace");
    size_t length = read_word(parser, ".").length;
    while (length == 0 || continues_character(at.at[length]))
        length++;
    fail(parser, at, "expected %s, not `%.*s`", what, (int)MIN(length, 40U), at.at);
}

void fail_unknown(struct parser *parser, struct word word, const char *what,
                  const struct suggestion *suggestion)
{
    struct place place = place_at(parser, word.start);
    report(parser->findings, FINDING_SYNTAX, &place, "`%.*s` is not %s", (int)MIN(word.length, 80U),
           word.text, what);
    suggestion_help(suggestion, parser->findings);
    abandon_parse(parser, word.start);
}

void require(struct parser *parser, tcemu_status status)
{
    if (status != TCEMU_OK)
        abandon_parse(parser, parser->cursor);
}

void fail_out_of_memory(struct parser *parser)
{
    report_out_of_memory(parser->findings);
    abandon_parse(parser, parser->cursor);
}

void *parser_alloc(struct parser *parser, uint64_t count, size_t size)
{
    if (count > (MAX_PARSER_BYTES - parser->bytes_allocated) / size)
        reject_trace(parser, FINDING_BAD_INPUT, parser->cursor,
                     "the trace's statements and data exceed %u GiB", (unsigned)(MAX_PARSER_BYTES >> 30));
    parser->bytes_allocated += count * size;
    void *memory = arena_alloc(&parser->trace->arena, MAX(count, 1U), size);
    require_memory(parser, memory != NULL);
    return memory;
}

const char *keep_word(struct parser *parser, struct word word)
{
    return memcpy(parser_alloc(parser, word.length + 1, 1), word.text, word.length);
}

static void next_line(struct cursor *cursor)
{
    cursor->line_start = ++cursor->at;
    cursor->line++;
}

struct cursor here(struct parser *parser)
{
    struct cursor *cursor = &parser->cursor;
    for (;;) {
        char c = *cursor->at;
        if (c == ' ' || c == '\t' || c == '\f')
            cursor->at++;
        else if (c == '#' || (c == '/' && cursor->at[1] == '/'))
            cursor->at += strcspn(cursor->at, "\n");
        else if (c == '\n' && cursor->brackets)
            next_line(cursor);
        else
            return *cursor;
    }
}

char peek(struct parser *parser)
{
    return *here(parser).at;
}

bool accept_mark(struct parser *parser, const char *punctuation)
{
    size_t length = strlen(punctuation);
    if (strncmp(here(parser).at, punctuation, length) != 0)
        return false;
    parser->cursor.at += length;
    if (strchr("([{", *punctuation))
        parser->cursor.brackets++;
    else if (strchr(")]}", *punctuation))
        parser->cursor.brackets--;
    return true;
}

void expect_mark(struct parser *parser, const char *punctuation)
{
    char quoted[] = {'`', *punctuation, '`', '\0'};
    if (!accept_mark(parser, punctuation))
        fail_expected(parser, quoted);
}

bool is_name_character(char c)
{
    return (c > 0 && isalnum((unsigned char)c)) || c == '_' || c == '$';
}

struct word read_word(struct parser *parser, const char *also_allowed)
{
    struct cursor start = here(parser);
    const char *end = start.at;
    while (is_name_character(*end) || (*end && strchr(also_allowed, *end)))
        end++;
    parser->cursor.at = end;
    return (struct word){start.at, (size_t)(end - start.at), start};
}

struct word peek_word(struct parser *parser)
{
    struct word word = read_word(parser, "");
    parser->cursor = word.start;
    return word;
}

struct word expect_name(struct parser *parser, const char *what)
{
    if (!is_name_character(peek(parser)) || isdigit((unsigned char)peek(parser)))
        fail_expected(parser, what);
    return read_word(parser, "");
}

bool word_is(struct word word, const char *keyword)
{
    return strncasecmp(word.text, keyword, word.length) == 0 && !keyword[word.length];
}

bool accept_keyword(struct parser *parser, const char *keyword)
{
    struct word word = peek_word(parser);
    bool found = word_is(word, keyword) && word.text[word.length] != '.';
    if (found)
        parser->cursor.at += word.length;
    return found;
}

bool accept_setting(struct parser *parser, const char *name)
{
    struct cursor start = parser->cursor;
    if (accept_keyword(parser, name) && accept_mark(parser, "="))
        return true;
    parser->cursor = start;
    return false;
}

bool is_setting_next(struct parser *parser)
{
    struct word word = read_word(parser, "");
    bool found = word.length && accept_mark(parser, "=") && *parser->cursor.at != '=';
    parser->cursor = word.start;
    return found;
}

/* string = '"' (character | '\"' | '\\' | '\x' digit digit)* '"' */
const char *read_string(struct parser *parser)
{
    struct cursor start = here(parser);
    char quote = *start.at;
    if (quote != '"' && quote != '\'')
        fail_expected(parser, "text in quotes");
    char *string = parser_alloc(parser, strcspn(start.at, "\n"), 1), *out = string;
    const char *at = start.at + 1;
    for (; *at != quote; at++) {
        if (!*at || *at == '\n')
            fail(parser, start, "this text has no closing quote");
        if (at[0] == '\\' && at[1] == 'x' && isxdigit((unsigned char)at[2]) &&
            isxdigit((unsigned char)at[3])) {
            *out++ = (char)strtol((char[]){at[2], at[3], '\0'}, NULL, 16);
            at += 3;
        } else {
            at += at[0] == '\\' && (at[1] == '\\' || at[1] == quote);
            *out++ = *at;
        }
    }
    parser->cursor.at = at + 1;
    return string;
}

size_t trace_string_length(const char *quote)
{
    const char *at = quote + 1;
    for (; *at && *at != '\n' && *at != *quote; at++)
        at += at[0] == '\\' && (at[1] == '\\' || at[1] == *quote);
    return (size_t)(at - quote) + (*at == *quote);
}

struct word skip_token(struct parser *parser)
{
    const char first = peek(parser);
    struct word word = read_word(parser, isdigit((unsigned char)first) ? "'" : "");
    if (!word.length)
        parser->cursor.at += first == '"' || first == '\'' ? trace_string_length(word.text) : 1;
    return word;
}

bool at_line_end(struct parser *parser)
{
    char c = peek(parser);
    return c == '\n' || c == ';' || c == '\0';
}

void finish_line(struct parser *parser)
{
    if (!at_line_end(parser))
        fail_expected(parser, "the end of the line");
    if (!accept_mark(parser, ";") && peek(parser))
        next_line(&parser->cursor);
}
