/* Users' text in XML, SVG and HTML. */
#pragma once

#include "base/text.h"

/* Appends a string as the contents of an element or of a quoted attribute. What XML cannot hold (control
 * characters other than newline, and bytes that are not UTF-8) is spelt out. */
void text_puts_markup(struct text *text, const char *string);

/* As text_printf, but every %s is appended by text_puts_markup. The other conversions are %u, %zu, %lld, %g
 * and %%, with no flags or width. */
PRINTF_LIKE(2) void text_printf_markup(struct text *text, const char *format, ...);
