#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/vec.h"

static bool make_room(struct text *text, size_t more)
{
    if (!vec_reserve(&text->data, &text->capacity, text->length + more + 1, 1))
        text->failed = true;
    return !text->failed;
}

void text_append(struct text *text, const char *bytes, size_t length)
{
    if (!make_room(text, length))
        return;
    if (length)
        memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void text_puts(struct text *text, const char *string)
{
    text_append(text, string, strlen(string));
}

void text_vprintf(struct text *text, const char *format, va_list arguments)
{
    va_list measuring;
    va_copy(measuring, arguments);
    int length = vsnprintf(NULL, 0, format, measuring);
    va_end(measuring);
    if (length < 0 || !make_room(text, (size_t)length))
        return;
    vsnprintf(text->data + text->length, (size_t)length + 1, format, arguments);
    text->length += (size_t)length;
}

void text_printf(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(text, format, arguments);
    va_end(arguments);
}

void text_puts_escaped(struct text *text, const char *string)
{
    for (const unsigned char *at = (const unsigned char *)string; *at; at++) {
        bool c1_control = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
        if (c1_control)
            text_printf(text, "\\u%04x", *++at);
        else if (*at == '\t')
            text_puts(text, " ");
        else if (*at < 0x20 || *at == 0x7f)
            text_printf(text, "\\x%02x", *at);
        else
            text_append(text, (const char *)at, 1);
    }
}

void text_put_ranges(struct text *text, uint64_t mask)
{
    for (const char *separator = ""; mask; separator = ", ") {
        unsigned first = lowest_bit(mask), last = first;
        while (last < 63 && mask >> (last + 1) & 1)
            last++;
        text_printf(text, "%s%u", separator, first);
        if (last > first)
            text_printf(text, "-%u", last);
        mask &= ~low_mask(last + 1);
    }
}

void text_put_count(struct text *text, const char *before, uint64_t count, const char *noun)
{
    text_printf(text, "%s%" PRIu64 " %s%s", before, count, noun, plural(count));
}

const char *text_string(const struct text *text)
{
    return text->data ? text->data : "";
}

char *text_take(struct text *text)
{
    text_append(text, "", 0);
    char *contents = NULL;
    if (!text->failed) {
        contents = text->data;
        text->data = NULL;
    }
    text_free(text);
    return contents;
}

void text_free(struct text *text)
{
    free(text->data);
    *text = (struct text){0};
}
