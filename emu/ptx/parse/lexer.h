/* PTX text as tokens. */
#pragma once

#include "base/finding.h"

enum token_kind {
    TOKEN_END,
    TOKEN_WORD,      /* add, %r1, $L__BB0_1 */
    TOKEN_DIRECTIVE, /* .reg, .shared::cta, .2d: with its dot */
    TOKEN_NUMBER,
    TOKEN_STRING, /* with its quotes */
    TOKEN_PUNCTUATION,
    TOKEN_INVALID, /* an unfinished string or comment */
};

struct token {
    enum token_kind kind;
    const char *text;
    size_t length;
    const char *line_start;
    unsigned line;
};

struct lexer {
    const char *at; /* in text that ends with a NUL */
    const char *line_start;
    unsigned line;
};

struct lexer lexer_start(const char *text);
struct token lexer_next(struct lexer *lexer);

/* After a `{`: passes over all up to its `}`, without making tokens. False if there is none. */
bool lexer_skip_block(struct lexer *lexer);

static inline bool token_is(const struct token *token, const char *text)
{
    return token->text[0] == text[0] && strncmp(token->text, text, token->length) == 0 &&
           !text[token->length];
}
