#include "cli/spawn.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/text.h"

enum { KILLED = 128 };

static const int passed_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

static void report_failure(const char *program, int error, struct findings *findings)
{
    report(findings, FINDING_FILE_ERROR, NULL, "cannot run %s: %s", program, strerror(error));
    const char *extension = strrchr(program, '.');
    if (extension && strcmp(extension, ".cu") == 0)
        report_help(findings, "build it first: nvcc -arch=sm_90a -cudart shared %s", program);
    else if (error == ENOENT && !strchr(program, '/') && access(program, X_OK) == 0)
        report_help(findings, "it is not on the PATH; write ./%s", program);
}

/* A shell would say this, had it started the program itself. */
static void announce_death(const char *program, int signal_number)
{
    if (signal_number == SIGINT || signal_number == SIGPIPE)
        return;
    struct text name = {0};
    text_puts_escaped(&name, program);
    fprintf(stderr, "tcemu: %s was killed by signal %d (%s)\n", text_string(&name), signal_number,
            strsignal(signal_number));
    text_free(&name);
}

/* Adopted orphans are reaped on the way. */
static bool has_ended(pid_t child, int *status)
{
    pid_t ended;
    do
        ended = waitpid(-1, status, WNOHANG);
    while (ended > 0 && ended != child);
    return ended != 0;
}

static sigset_t awaited_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    for (size_t i = 0; i < ARRAY_SIZE(passed_signals); i++)
        sigaddset(&signals, passed_signals[i]);
    return signals;
}

static int wait_passing_signals(pid_t child, const sigset_t *blocked)
{
    int status = 0;
    while (!has_ended(child, &status)) {
        siginfo_t received;
        if (sigwaitinfo(blocked, &received) <= 0 || received.si_signo == SIGCHLD)
            continue;
        interrupt_note(received.si_signo);
        if (received.si_code != SI_KERNEL) /* what comes from the terminal has reached the child too */
            kill(child, received.si_signo);
    }
    sigset_t pending; /* the child may have been the quicker to hear of it */
    if (sigpending(&pending) == 0 && (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM)))
        interrupt_note(sigismember(&pending, SIGINT) ? SIGINT : SIGTERM);
    return status;
}

bool spawn_and_wait(char *const *argv, int *exit_status, struct findings *findings)
{
    /* The signals stay blocked, so that a second Ctrl-C cannot cost the report. */
    sigset_t blocked = awaited_signals(), original;
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &blocked, &original);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &original);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t child;
    int error = posix_spawnp(&child, argv[0], NULL, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    if (error) {
        report_failure(argv[0], error, findings);
        return false;
    }
    int status = wait_passing_signals(child, &blocked);
    if (WIFSIGNALED(status))
        announce_death(argv[0], WTERMSIG(status));
    *exit_status = WIFSIGNALED(status) ? KILLED + WTERMSIG(status) : WEXITSTATUS(status);
    return true;
}

/* False if Linux was built without this list. */
static bool list_children(struct children *children)
{
    FILE *list = fopen("/proc/thread-self/children", "re");
    if (!list)
        return false;
    char *word = NULL;
    size_t room = 0;
    bool is_whole = true;
    while (is_whole && getdelim(&word, &room, ' ', list) > 0)
        is_whole = VEC_PUSH(&children->ids, (pid_t)strtol(word, NULL, 10));
    free(word);
    fclose(list);
    return is_whole;
}

static bool is_among(const struct children *children, pid_t id)
{
    VEC_FOR_EACH (child, &children->ids)
        if (*child == id)
            return true;
    return false;
}

void adopt_orphans(struct children *earlier)
{
    list_children(earlier);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

bool has_orphans(const struct children *earlier)
{
    if (has_ended(0, NULL)) /* all have */
        return false;
    struct children present = {0};
    bool has_any = !list_children(&present);
    VEC_FOR_EACH (child, &present.ids)
        has_any |= !is_among(earlier, *child);
    VEC_FREE(&present.ids);
    return has_any;
}

bool pause_for_children(long milliseconds)
{
    sigset_t signals = awaited_signals();
    int received = sigtimedwait(&signals, NULL, &(struct timespec){.tv_nsec = milliseconds * 1000000});
    /* A signal that is blocked comes even if it is ignored, as under nohup. */
    struct sigaction action;
    if (received <= 0 || received == SIGCHLD ||
        (sigaction(received, NULL, &action) == 0 && action.sa_handler == SIG_IGN))
        return true;
    interrupt_note(received);
    return false;
}
