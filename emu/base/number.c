#include "base/number.h"

#include <ctype.h>
#include <string.h>

#define TYPESET_MINUS "\u2212"

static unsigned digit_value(char c)
{
    int lower = tolower((unsigned char)c);
    if (isdigit(lower))
        return (unsigned)(lower - '0');
    return isxdigit(lower) ? (unsigned)(lower - 'a' + 10) : 16;
}

static bool is_separator(char c)
{
    return c == '_' || c == '\'' || c == '`';
}

static bool has_prefix(const char *at, const char *end, char letter)
{
    return end - at > 2 && at[0] == '0' && tolower((unsigned char)at[1]) == letter;
}

bool parse_integer(const char *text, size_t length, unsigned base, uint64_t *value)
{
    const char *at = text, *end = text + length;
    const bool is_typeset =
        length > strlen(TYPESET_MINUS) && memcmp(at, TYPESET_MINUS, strlen(TYPESET_MINUS)) == 0;
    const bool negative = is_typeset || (at < end && *at == '-');
    at += is_typeset ? strlen(TYPESET_MINUS) : at < end && (*at == '-' || *at == '+');
    if (length == strlen("00000000`00000000") && text[length / 2] == '`')
        base = 16; /* as WinDbg writes it */
    for (int letters = 0; letters < 3 && at < end && end[-1] && strchr("uUlL", end[-1]); letters++)
        end--;
    if (has_prefix(at, end, 'x')) {
        base = 16;
        at += 2;
    } else if (base == 10 && has_prefix(at, end, 'b')) {
        base = 2;
        at += 2;
    }
    if (at == end || digit_value(*at) >= base || digit_value(end[-1]) >= base)
        return false;

    uint64_t magnitude = 0;
    for (; at < end; at++) {
        if (is_separator(*at))
            continue;
        unsigned digit = digit_value(*at);
        if (digit >= base || magnitude > (UINT64_MAX - digit) / base)
            return false;
        magnitude = magnitude * base + digit;
    }
    if (negative && magnitude > UINT64_C(1) << 63)
        return false;
    *value = negative ? -magnitude : magnitude;
    return true;
}

/* Sixteen digits could be either; a descriptor that sets none of its top 10 bits is the rarer. */
bool looks_hexadecimal(const char *text, size_t length)
{
    size_t digits = 0, letters = 0;
    for (size_t i = 0; i < length; i++) {
        if (digit_value(text[i]) >= 16 && !is_separator(text[i]))
            return false;
        digits += !is_separator(text[i]);
        letters += isalpha((unsigned char)text[i]) != 0;
    }
    const bool is_in_thousands = length > 4 && is_separator(text[length - 4]);
    return letters || (!is_in_thousands && (digits == 16 || (digits > 1 && text[0] == '0')));
}

bool parse_range(const char *text, uint64_t *first, uint64_t *last)
{
    size_t length = strcspn(text, "-");
    const char *end = text[length] ? text + length + 1 : text;
    uint64_t low, high = UINT64_MAX;
    if (!parse_integer(text, length, 10, &low) || *end == '-' ||
        (*end && !parse_integer(end, strlen(end), 10, &high)) || low == 0 || low > high)
        return false;
    *first = low;
    *last = high;
    return true;
}
