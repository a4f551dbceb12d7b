/* Text in columns. */
#pragma once

#include "base/text.h"

enum alignment { ALIGN_LEFT, ALIGN_RIGHT };

/* Appends `cells`, whose lines have their cells separated by tabs, with each column as wide as its widest
 * cell. A cell that starts with < is aligned left in any case. Frees `cells`. */
void table_put(struct text *text, struct text *cells, const char *indent, enum alignment alignment);
