/* Changes to an input that often leave it nearly right, so that they reach past the parser. */
#pragma once

#include "base/random.h"
#include "base/text.h"

/* Makes one change, to a number, word, line or byte. */
void mutate(struct text *text, struct random *random);
