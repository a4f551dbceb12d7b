/* A growing string. A zeroed one is empty. Running out of memory is remembered, so that callers append
 * freely and look once, at the end. */
#pragma once

#include <stdarg.h>

#include "base/bits.h"

struct text {
    char *data;
    size_t length, capacity;
    bool failed;
};

void text_append(struct text *text, const char *bytes, size_t length);
void text_puts(struct text *text, const char *string);
PRINTF_LIKE(2) void text_printf(struct text *text, const char *format, ...);
void text_vprintf(struct text *text, const char *format, va_list arguments);

/* Appends a user's string with control characters spelt out, so that it cannot steer a terminal. */
void text_puts_escaped(struct text *text, const char *string);

/* Appends the set bits of a mask as "0-3, 7". */
void text_put_ranges(struct text *text, uint64_t mask);

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* Appends `before`, then "1 load" or "2 loads". */
void text_put_count(struct text *text, const char *before, uint64_t count, const char *noun);

/* The contents so far; never NULL. */
const char *text_string(const struct text *text);

/* Hands the contents over, for the caller to free(), and empties the text. NULL if memory ran out. */
char *text_take(struct text *text);

void text_free(struct text *text);

/* Whether a byte of UTF-8 is other than the first of its character. */
static inline bool continues_character(int byte)
{
    return (byte & 0xc0) == 0x80;
}
