/* The words of a command. */
#include <ctype.h>
#include <strings.h>

#include "debug/session.h"

static void skip(const char **words, size_t length)
{
    *words += length;
    *words += strspn(*words, " \t");
}

size_t name_length(const char *words)
{
    size_t length = 0;
    while (isalnum((unsigned char)words[length]) || words[length] == '_' || words[length] == '$')
        length++;
    return length;
}

bool take_word(const char **words, const char *word)
{
    return name_length(*words) == strlen(word) && take_mark(words, word);
}

bool take_mark(const char **words, const char *mark)
{
    if (strncasecmp(*words, mark, strlen(mark)) != 0)
        return false;
    skip(words, strlen(mark));
    return true;
}

tcemu_status expect_no_more(struct debugger *debugger, const char *words)
{
    return *words ? complain(debugger, "expected the end of the command, not `%s`", words) : TCEMU_OK;
}

static bool is_operator(char c)
{
    return c && strchr("+-*/%&|^<>", c);
}

size_t expression_length(const char *words, const char *ends)
{
    size_t length = 0;
    for (unsigned depth = 0; words[length]; length++) {
        char c = words[length];
        size_t blanks = strspn(words + length, " \t");
        bool joins =
            blanks && (is_operator(words[length + blanks]) || (length && is_operator(words[length - 1])));
        if (!depth && (strchr(ends, c) || (blanks && !joins)))
            break;
        length += blanks ? blanks - 1 : 0;
        depth += c == '(' || c == '[';
        depth -= depth && (c == ')' || c == ']');
    }
    return length;
}

tcemu_status take_expression(struct debugger *debugger, const char **words, const char *ends,
                             const struct expr **expr)
{
    size_t length = expression_length(*words, ends);
    *expr = length ? trace_parse_expression(debugger->trace, *words, length, debugger->complaints) : NULL;
    if (!length)
        complain(debugger, "expected a number%s%s%s", **words ? " before `" : "", *words, **words ? "`" : "");
    skip(words, length);
    return *expr ? TCEMU_OK : TCEMU_BAD_INPUT;
}

tcemu_status evaluate(struct debugger *debugger, const struct expr *expr, uint64_t *value)
{
    const struct warp *warp = current_warp(debugger);
    struct evaluation thread = {.cta = warp->cta->rank, .warp = warp->index};
    *value = expr_evaluate(expr, &thread);
    return thread.failed ? expr_report(&thread, debugger->complaints, NULL) : TCEMU_OK;
}

tcemu_status take_number(struct debugger *debugger, const char **words, const char *ends, uint64_t *value)
{
    const struct expr *expr;
    *value = 0;
    tcemu_status status = take_expression(debugger, words, ends, &expr);
    return status == TCEMU_OK ? evaluate(debugger, expr, value) : status;
}
