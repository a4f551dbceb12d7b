/* For the programs and the CUDA stand-ins; the library itself never prints. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <tcemu/context.h>
#include <unistd.h>

/* Whether it is a terminal, and NO_COLOR is not set. */
static inline bool terminal_has_colour(FILE *to)
{
    const char *no_color = getenv("NO_COLOR");
    return isatty(fileno(to)) && !(no_color && *no_color);
}

static inline void terminal_show(FILE *to, const tcemu_finding *finding)
{
    char *text = tcemu_finding_text(finding, terminal_has_colour(to));
    fputs(text ? text : "tcemu: error: the host is out of memory\n", to);
    free(text);
}
