#include "ptx/parse/lexer.h"

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_word_character(char c)
{
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
}

static const char *skip_word(const char *at)
{
    while (is_word_character(*at))
        at++;
    return at;
}

static void advance_to(struct lexer *lexer, const char *end)
{
    for (; lexer->at < end; lexer->at++) {
        if (*lexer->at == '\n') {
            lexer->line++;
            lexer->line_start = lexer->at + 1;
        }
    }
}

/* Stops at a comment that never ends. */
static void skip_blanks(struct lexer *lexer)
{
    for (;;) {
        const char *at = lexer->at, *end = NULL;
        if (*at == ' ' || (*at >= '\t' && *at <= '\r'))
            end = at + 1;
        else if (at[0] == '/' && at[1] == '/')
            end = at + strcspn(at, "\n");
        else if (at[0] == '/' && at[1] == '*' && (end = strstr(at + 2, "*/")) != NULL)
            end += 2;
        if (!end)
            return;
        advance_to(lexer, end);
    }
}

static const char *number_end(const char *start)
{
    const char *at = skip_word(start);
    bool decimal = start[0] != '0' || !start[1] || !strchr("xXfFdD", start[1]);
    if (decimal && *at == '.')
        at = skip_word(at + 1);
    if (decimal && (at[-1] == 'e' || at[-1] == 'E') && (*at == '+' || *at == '-'))
        at = skip_word(at + 1);
    return at;
}

/* NULL if the line ends first. */
static const char *string_end(const char *at)
{
    for (at++; *at != '"'; at++) {
        at += at[0] == '\\';
        if (!*at || *at == '\n')
            return NULL;
    }
    return at + 1;
}

static const char *scan(const char *at, enum token_kind *kind)
{
    if (is_digit(*at)) {
        *kind = TOKEN_NUMBER;
        return number_end(at);
    }
    if (is_word_character(*at) || (*at == '%' && is_word_character(at[1]))) {
        *kind = TOKEN_WORD;
        return skip_word(at + 1);
    }
    if (*at == '.' && is_word_character(at[1])) {
        *kind = TOKEN_DIRECTIVE;
        for (at = skip_word(at + 1); at[0] == ':' && at[1] == ':';)
            at = skip_word(at + 2);
        return at;
    }
    if (*at == '"' || (at[0] == '/' && at[1] == '*')) {
        const char *end = *at == '"' ? string_end(at) : NULL;
        *kind = end ? TOKEN_STRING : TOKEN_INVALID;
        return end ? end : at + 1;
    }
    *kind = *at ? TOKEN_PUNCTUATION : TOKEN_END;
    bool is_shift = (*at == '<' || *at == '>') && at[1] == at[0];
    return at + (*at != '\0') + is_shift;
}

struct lexer lexer_start(const char *text)
{
    return (struct lexer){.at = text, .line_start = text, .line = 1};
}

struct token lexer_next(struct lexer *lexer)
{
    skip_blanks(lexer);
    struct token token = {.text = lexer->at, .line_start = lexer->line_start, .line = lexer->line};
    lexer->at = scan(lexer->at, &token.kind);
    token.length = (size_t)(lexer->at - token.text);
    return token;
}

bool lexer_skip_block(struct lexer *lexer)
{
    for (size_t depth = 1; depth > 0;) {
        lexer->at += strcspn(lexer->at, "{}\"/\n");
        skip_blanks(lexer);
        if (!*lexer->at)
            return false;
        depth = *lexer->at == '{' ? depth + 1 : *lexer->at == '}' ? depth - 1 : depth;
        const char *end = *lexer->at == '"' ? string_end(lexer->at) : NULL;
        lexer->at = end ? end : lexer->at + 1;
    }
    return true;
}
