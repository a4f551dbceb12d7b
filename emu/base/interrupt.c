#include "base/interrupt.h"

#include <errno.h>
#include <stdatomic.h>

#include "base/clock.h"

/* `timeout` signals a process and then its group, which must not count as twice. */
enum { ECHO_MILLISECONDS = 1000 };

static const int signals[] = {SIGINT, SIGTERM};

static struct sigaction earlier[ARRAY_SIZE(signals)];
static bool is_catching;
static atomic_int caught, waited_child;
static _Atomic uint64_t caught_at;

static void on_signal(int signal_number, siginfo_t *received, void *unused)
{
    (void)unused;
    const int interrupted_errno = errno;
    const pid_t child = waited_child;
    if (child && received->si_code != SI_KERNEL) /* what comes from the terminal has reached it too */
        kill(child, signal_number);
    if (!caught) {
        caught_at = clock_milliseconds();
        caught = signal_number;
    } else if (clock_milliseconds() - caught_at >= ECHO_MILLISECONDS) {
        signal(signal_number, SIG_DFL);
        raise(signal_number);
    }
    errno = interrupted_errno;
}

void interrupt_catch(void)
{
    const struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
    for (size_t i = 0; !is_catching && i < ARRAY_SIZE(signals); i++)
        if (sigaction(signals[i], NULL, &earlier[i]) == 0 && earlier[i].sa_handler != SIG_IGN)
            sigaction(signals[i], &action, NULL);
    is_catching = true;
}

void interrupt_release(void)
{
    for (size_t i = 0; is_catching && i < ARRAY_SIZE(signals); i++)
        sigaction(signals[i], &earlier[i], NULL);
    is_catching = false;
    const int signal_number = atomic_exchange(&caught, 0);
    if (!signal_number)
        return;
    sigset_t just_that;
    sigemptyset(&just_that);
    sigaddset(&just_that, signal_number);
    pthread_sigmask(SIG_UNBLOCK, &just_that, NULL);
    raise(signal_number);
}

bool interrupt_is_caught(void)
{
    return caught != 0;
}

void interrupt_note(int signal_number)
{
    struct sigaction action;
    for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
        if (signals[i] == signal_number && !caught && sigaction(signal_number, NULL, &action) == 0 &&
            action.sa_handler != SIG_IGN) {
            caught_at = clock_milliseconds();
            caught = signal_number;
        }
    }
}

void interrupt_pass_to(pid_t child)
{
    waited_child = child;
    if (child && caught)
        kill(child, caught);
}

tcemu_status interrupt_report(struct findings *findings)
{
    const tcemu_finding *known = findings_find(findings, "interrupted");
    return known ? known->status : report(findings, FINDING_INTERRUPTED, NULL, "the run was interrupted");
}
