/* What is wrong with a number that parse_integer refused. */
#pragma once

#include "base/finding.h"

/* Adds notes to the last finding: where in `text` its `word` goes wrong, and what may have been meant. */
void note_number_typo(struct findings *findings, const char *text, const char *word, size_t length,
                      unsigned base);
