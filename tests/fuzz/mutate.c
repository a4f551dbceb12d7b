#include "tests/fuzz/mutate.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct span {
    size_t start, end;
};

static size_t any_place(const struct text *text, struct random *random)
{
    return random_below(random, (uint32_t)text->length);
}

static bool in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '%';
}

static bool in_line(char c)
{
    return c != '\n';
}

static struct span span_around(const struct text *text, size_t at, bool (*belongs)(char))
{
    struct span span = {at, at};
    while (span.start > 0 && belongs(text->data[span.start - 1]))
        span.start--;
    while (span.end < text->length && belongs(text->data[span.end]))
        span.end++;
    return span;
}

/* The next word from a random place on that is, or is not, a number. Empty if there is none. */
static struct span any_word(const struct text *text, struct random *random, bool is_number)
{
    size_t at = any_place(text, random);
    for (; at < text->length; at++) {
        const struct span word = span_around(text, at, in_word);
        if (word.start < word.end && is_number == (isdigit((unsigned char)text->data[word.start]) != 0))
            return word;
        at = word.end;
    }
    return (struct span){text->length, text->length};
}

static struct span any_line(const struct text *text, struct random *random)
{
    struct span line = span_around(text, any_place(text, random), in_line);
    line.end += line.end < text->length;
    return line;
}

/* The bytes may be the text's own. */
static void replace(struct text *text, struct span span, const char *bytes, size_t size)
{
    struct text changed = {0};
    text_append(&changed, text->data, span.start);
    text_append(&changed, bytes, size);
    text_append(&changed, text->data + span.end, text->length - span.end);
    text_free(text);
    *text = changed;
}

static void replace_by_span(struct text *text, struct span span, struct span other)
{
    replace(text, span, text->data + other.start, other.end - other.start);
}

/* Near the old one, or near a power of two. */
static uint64_t awkward_number(uint64_t old, struct random *random)
{
    static const unsigned widths[] = {15, 16, 24, 31, 32, 63};
    const uint64_t nudge = (uint64_t)random_below(random, 3) - 1,
                   small = UINT64_C(1) << random_below(random, 11),
                   large = UINT64_C(1) << widths[random_below(random, ARRAY_SIZE(widths))];
    const uint64_t choices[] = {old + nudge,
                                old * 2,
                                old / 2,
                                old + small,
                                old ^ UINT64_C(1) << random_below(random, 64),
                                small + nudge,
                                large + nudge,
                                -small,
                                0};
    return choices[random_below(random, ARRAY_SIZE(choices))];
}

static void change_number(struct text *text, struct random *random)
{
    const struct span span = any_word(text, random, true);
    const char *old = text->data + span.start;
    const uint64_t number = awkward_number(strtoull(old, NULL, 0), random);
    char digits[32];
    if (strncmp(old, "0x", 2) == 0)
        snprintf(digits, sizeof digits, "0x%" PRIx64, number);
    else
        snprintf(digits, sizeof digits, "%" PRId64, (int64_t)number);
    replace(text, span, digits, strlen(digits));
}

static void change_word(struct text *text, struct random *random)
{
    const struct span word = any_word(text, random, false);
    replace_by_span(text, word, any_word(text, random, random_below(random, 8) == 0));
}

static void delete_line(struct text *text, struct random *random)
{
    replace(text, any_line(text, random), "", 0);
}

static void copy_line(struct text *text, struct random *random)
{
    const size_t to = any_line(text, random).start;
    replace_by_span(text, (struct span){to, to}, any_line(text, random));
}

static void change_byte(struct text *text, struct random *random)
{
    const size_t at = any_place(text, random);
    text->data[at] = (char)random_next(random);
}

/* As in the header of a binary file. */
static void change_field(struct text *text, struct random *random)
{
    const size_t size = (size_t)2 << random_below(random, 3), at = any_place(text, random) / size * size;
    if (at + size <= text->length)
        store_bytes(text->data + at, awkward_number(load_bytes(text->data + at, size), random), size);
}

static void cut_short(struct text *text, struct random *random)
{
    replace(text, (struct span){any_place(text, random), text->length}, "", 0);
}

typedef void mutation(struct text *text, struct random *random);

void mutate(struct text *text, struct random *random)
{
    static mutation *const of_text[] = {change_number, change_number, change_number, change_number,
                                        change_number, change_word,   change_word,   delete_line,
                                        copy_line,     copy_line,     change_byte,   cut_short};
    static mutation *const of_binary[] = {change_field, change_field,  change_field, change_byte,
                                          change_byte,  change_number, cut_short};
    if (text->length == 0)
        return;
    if (isprint((unsigned char)text->data[0]) && strlen(text->data) > text->length / 2)
        of_text[random_below(random, ARRAY_SIZE(of_text))](text, random);
    else
        of_binary[random_below(random, ARRAY_SIZE(of_binary))](text, random);
}
