#include "verify/common/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"

enum { BAR_WIDTH = 20, USUAL_COLUMNS = 80 };

#define ERASE_LINE "\r\033[K"

/* 0 if there is no terminal that can erase a line. */
static int terminal_columns(void)
{
    const char *kind = getenv("TERM");
    struct winsize size;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || (kind && strcmp(kind, "dumb") == 0))
        return 0;
    return size.ws_col ? size.ws_col : USUAL_COLUMNS;
}

void progress_show(size_t done, size_t failed, size_t total, const char *doing)
{
    const int columns = terminal_columns();
    if (columns == 0)
        return;
    struct text line = {0};
    for (size_t i = 0; i < BAR_WIDTH; i++)
        text_puts(&line, i < done * BAR_WIDTH / total ? "#" : ".");
    text_printf(&line, "] %zu/%zu", done, total);
    if (failed)
        text_printf(&line, ", %zu failed", failed);
    text_printf(&line, "  %s", doing);
    /* A line that wrapped could not be erased. */
    fprintf(stderr, ERASE_LINE "[%.*s", MAX(columns - 2, 0), text_string(&line));
    text_free(&line);
}

void progress_erase(void)
{
    if (terminal_columns())
        fputs(ERASE_LINE, stderr);
}
