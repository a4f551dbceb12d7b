#include "base/number_typo.h"

#include <string.h>

#include "base/number.h"
#include "base/text.h"

enum { LONGEST_NUMBER = 96 };

/* Whether a digit could follow the first `length` bytes of a word. */
static bool begins_a_number(const char *word, size_t length, unsigned base)
{
    char longer[LONGEST_NUMBER + 1];
    uint64_t value;
    memcpy(longer, word, length);
    longer[length] = '0';
    return parse_integer(longer, length + 1, base, &value) || parse_integer(word, length, base, &value);
}

static void note_place(struct findings *findings, const char *text, const char *at, size_t bytes)
{
    unsigned line = 1, column = 1;
    for (; text < at; text++) {
        line += *text == '\n';
        column = *text == '\n' ? 1 : column + !continues_character(*text);
    }
    report_note(findings, NULL, "it goes wrong at `%.*s`, in line %u, column %u", (int)bytes, at, line,
                column);
}

static void suggest_digits(struct findings *findings, const char *word, size_t length, unsigned base)
{
    static const char letters[] = "oOlI", digits[] = "0011";
    char mended[LONGEST_NUMBER];
    uint64_t value;
    memcpy(mended, word, length);
    for (size_t i = 0; i < length; i++) {
        const char *letter = strchr(letters, word[i]);
        if (!letter || (word[i] == 'l' && strspn(word + i, "uUlL") >= length - i))
            continue;
        mended[i] = digits[letter - letters];
    }
    if (parse_integer(mended, length, base, &value))
        report_note(findings, NULL, "did you mean `%.*s`?", (int)length, mended);
}

void note_number_typo(struct findings *findings, const char *text, const char *word, size_t length,
                      unsigned base)
{
    if (length > LONGEST_NUMBER)
        return;
    for (size_t start = 0, end; start < length; start = end) {
        for (end = start + 1; end < length && continues_character(word[end]);)
            end++;
        if (!begins_a_number(word, end, base) || end == length) {
            note_place(findings, text, word + start, end - start);
            break;
        }
    }
    suggest_digits(findings, word, length, base);
}
