#include "base/markup.h"

/* The length of the character at `at` if XML may hold it and it is no control character; else 0. */
static size_t printable_length(const unsigned char *at)
{
    static const uint32_t least[] = {0, 0x20, 0xa0, 0x800, 0x10000};
    size_t length = *at < 0x80 ? 1 : *at < 0xc0 ? 0 : *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : *at < 0xf8 ? 4 : 0;
    uint32_t code = length == 1 ? *at : *at & 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if (!continues_character(at[i]))
            return 0;
        code = code << 6 | (at[i] & 0x3f);
    }
    bool is_excluded = code == 0x7f || (code >= 0xd800 && code < 0xe000) || (code | 1) == 0xffff;
    return code >= least[length] && code <= 0x10ffff && !is_excluded ? length : 0;
}

void text_puts_markup(struct text *text, const char *string)
{
    static const char *const entities[128] = {
        ['&'] = "&amp;",  ['<'] = "&lt;",   ['>'] = "&gt;", ['"'] = "&quot;",
        ['\''] = "&#39;", ['\n'] = "&#10;", ['\t'] = "&#9;"};
    for (const unsigned char *at = (const unsigned char *)string; *at;) {
        size_t length = printable_length(at);
        if (*at < ARRAY_SIZE(entities) && entities[*at])
            text_puts(text, entities[*at]);
        else if (length)
            text_append(text, (const char *)at, length);
        else
            text_printf(text, "\\x%02x", *at);
        at += MAX(length, 1);
    }
}

void text_printf_markup(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    for (const char *at = format; *at;) {
        size_t length = *at == '%' ? 2 + strspn(at + 1, "zl") : strcspn(at, "%");
        if (*at != '%')
            text_append(text, at, length);
        else if (at[1] == 's')
            text_puts_markup(text, va_arg(arguments, const char *));
        else if (at[1] == 'u')
            text_printf(text, "%u", va_arg(arguments, unsigned));
        else if (at[1] == 'z')
            text_printf(text, "%zu", va_arg(arguments, size_t));
        else if (at[1] == 'l')
            text_printf(text, "%lld", va_arg(arguments, long long));
        else if (at[1] == 'g')
            text_printf(text, "%.9g", va_arg(arguments, double));
        else
            text_puts(text, "%");
        at += length;
    }
    va_end(arguments);
}
