#include "cuda/driver/call.h"

#include <ctype.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "api/context.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "cuda/driver/context.h"
#include "cuda/driver/journal.h"
#include "cuda/protocol.h"

struct gpu gpu;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local unsigned depth;
static _Thread_local const char *outermost_name;
static _Thread_local bool has_own_default_stream;

static void keep_output(void *user UNUSED, const char *text, size_t size)
{
    text_append(&gpu.output, text, size);
}

static void apply_option_variable(const char *variable)
{
    char name[64] = "";
    size_t length = strcspn(variable, "=");
    for (size_t i = 0; i < MIN(length, sizeof name - 1); i++)
        name[i] = (char)(variable[i] == '_' ? '-' : tolower((unsigned char)variable[i]));
    if (variable[length] && tcemu_set_option(gpu.emulator, name, variable + length + 1) != TCEMU_OK)
        stop_program();
}

static void begin_fork(void)
{
    call_begin("fork");
}

static void end_fork_in_child(void)
{
    gpu.is_forked = gpu.initialised;
    text_free(&gpu.output);
    call_end();
}

/* Runs as the library is loaded, before the program can change its environment or start threads. */
__attribute__((constructor)) static void create_device(void)
{
    gpu.emulator = tcemu_create();
    if (!gpu.emulator || !journal_open() || pthread_atfork(begin_fork, call_end, end_fork_in_child) != 0) {
        fputs("tcemu: error: the host is out of memory\n", stderr);
        _exit(TCEMU_BAD_INPUT);
    }
    gpu.device = tcemu_get_device(gpu.emulator);
    gpu.findings = &gpu.emulator->findings;
    gpu.emulator->options.keeps_going = progress_tick;
    tcemu_set_output(gpu.emulator, keep_output, NULL);
    for (char **variable = environ; variable && *variable; variable++)
        if (strncmp(*variable, OPTION_VARIABLE_PREFIX, strlen(OPTION_VARIABLE_PREFIX)) == 0)
            apply_option_variable(*variable + strlen(OPTION_VARIABLE_PREFIX));
}

__attribute__((destructor)) static void show_last_output(void)
{
    if (pthread_mutex_trylock(&lock) == 0) {
        wait_for_device();
        pthread_mutex_unlock(&lock);
    }
}

void call_begin(const char *name)
{
    if (depth++ == 0) {
        pthread_mutex_lock(&lock);
        outermost_name = name;
    }
}

void call_publish(void)
{
    if (gpu.has_launched || findings_count(gpu.findings) > 0)
        journal_publish(gpu.emulator);
    gpu.has_launched = false;
}

void call_end(void)
{
    if (--depth > 0)
        return;
    call_publish();
    pthread_mutex_unlock(&lock);
}

void call_program(CUhostFn function, void *user)
{
    unsigned own_depth = depth;
    const char *name = outermost_name;
    depth = 1;
    call_end();
    function(user);
    call_begin(name);
    depth = own_depth;
}

bool call_is_per_thread(void)
{
    return has_own_default_stream;
}

void call_set_per_thread(bool is_per_thread)
{
    has_own_default_stream = is_per_thread;
}

CUresult call_enter(const char *name, enum needs needs)
{
    call_begin(name);
    if (needs >= NEEDS_INIT && !gpu.initialised)
        return refuse(CUDA_ERROR_NOT_INITIALIZED, "cuInit has not been called");
    if (needs >= NEEDS_INIT && gpu.is_forked)
        return refuse(CUDA_ERROR_NOT_INITIALIZED,
                      "this process was forked after its parent's first CUDA call");
    if (needs < NEEDS_CONTEXT)
        return CUDA_SUCCESS;
    TRY(context_check_current());
    if (gpu.fault != CUDA_SUCCESS)
        wait_for_device();
    return gpu.fault;
}

void call_leave(const CUresult *admission UNUSED)
{
    call_end();
}

const char *call_name(void)
{
    return outermost_name;
}

CUresult refuse(CUresult error, const char *format, ...)
{
    struct text reason = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&reason, format, arguments);
    va_end(arguments);
    report(gpu.findings, FINDING_API_ERROR, NULL, "%s fails: %s", call_name(), text_string(&reason));
    text_free(&reason);
    return error;
}

CUresult report_refused_launch(CUresult result)
{
    if (result != CUDA_SUCCESS && gpu.fault == CUDA_SUCCESS && findings_status(gpu.findings) == TCEMU_OK)
        report(gpu.findings, FINDING_INVALID_LAUNCH, NULL, "%s is refused, so its kernel does not run",
               call_name());
    return result;
}

void stop_program(void)
{
    tcemu_status status = findings_status(gpu.findings);
    wait_for_device();
    fflush(stdout);
    journal_publish(gpu.emulator);
    interrupt_release();
    _exit((int)status);
}

void not_modelled(const char *what)
{
    call_begin(what);
    report(gpu.findings, FINDING_NOT_MODELLED, NULL, "%s is not modelled", what);
    stop_program();
}

void wait_for_device(void)
{
    gpu.latest_kernel_holder = NULL;
    if (gpu.output.failed)
        report_out_of_memory(gpu.findings);
    if (gpu.output.length > 0)
        fwrite(gpu.output.data, 1, gpu.output.length, stdout);
    text_free(&gpu.output);
}
