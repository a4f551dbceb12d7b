/* Commands that a report tells the user to run. */
#pragma once

#include "base/text.h"
#include "cli/command.h"

/* Those that bear on any verdict. */
#define CHECKING_OPTIONS " no-check pedantic werror suppress suppressions max-steps sample "

/* Appends a space and the word, quoted if a shell needs that. */
void put_shell_word(struct text *text, const char *word);

/* Appends the options that were given and are among `names`, each of which has a space before and after it.
 */
void put_given_options(struct text *text, const struct cli *cli, const char *names);
