#include "base/progress.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/text.h"

enum { BAR_WIDTH = 20, USUAL_COLUMNS = 80, TICK_COLUMNS = 14 };
enum { FIRST_TICK_MILLISECONDS = 500, TICK_MILLISECONDS = 200 };

#define ERASE "\033[K"
/* The cursor stays where it is, and the text does not wrap, so that ERASE takes all of it away. */
#define ASIDE(text) "\0337\033[?7l" ERASE text "\033[?7h\0338"

static struct {
    pthread_mutex_t lock;
    _Atomic uint64_t next_at;
    const char *subject;
    uint64_t started_at, most_done;
    bool is_shown;
} ticker = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool bar_is_shown;

/* 0 if there is no terminal to draw on. */
static int terminal_columns(void)
{
    const char *kind = getenv("TERM");
    struct winsize size;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || (kind && strcmp(kind, "dumb") == 0) ||
        tcgetpgrp(STDERR_FILENO) != getpgrp())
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
    fprintf(stderr, "\r" ERASE "[%.*s", MAX(columns - 2 - TICK_COLUMNS, 0), text_string(&line));
    text_free(&line);
    bar_is_shown = true;
}

void progress_erase(void)
{
    if (bar_is_shown || (interrupt_is_caught() && terminal_columns())) /* which has echoed ^C */
        fputs("\r" ERASE, stderr);
    bar_is_shown = false;
}

static void show_tick(const char *subject, uint64_t done, uint64_t total, uint64_t elapsed)
{
    struct text name = {0};
    text_puts_escaped(&name, subject);
    fprintf(stderr, ASIDE("  %2u%%, %" PRIu64 " s: %s"),
            (unsigned)(100.0 * (double)done / (double)MAX(total, 1U)), elapsed / 1000, text_string(&name));
    text_free(&name);
}

bool progress_tick(const char *subject, uint64_t done, uint64_t total)
{
    const uint64_t now = clock_milliseconds();
    if (now >= ticker.next_at && pthread_mutex_trylock(&ticker.lock) == 0) {
        const bool is_first = ticker.next_at == 0;
        ticker.next_at = now + (is_first ? FIRST_TICK_MILLISECONDS : TICK_MILLISECONDS);
        ticker.started_at = is_first ? now : ticker.started_at;
        ticker.most_done = is_first || subject != ticker.subject ? done : MAX(ticker.most_done, done);
        ticker.subject = subject;
        if (!is_first && terminal_columns()) {
            show_tick(subject, ticker.most_done, total, now - ticker.started_at);
            ticker.is_shown = true;
        }
        pthread_mutex_unlock(&ticker.lock);
    }
    return !interrupt_is_caught();
}

void progress_end(void)
{
    if (ticker.is_shown)
        fputs(ERASE, stderr);
    if (interrupt_is_caught())
        progress_erase();
    ticker.is_shown = false;
    ticker.next_at = 0;
}
