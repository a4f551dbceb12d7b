#include "verify/common/child.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/interrupt.h"

enum stream { INPUT, OUTPUT, ERRORS, REPORT, STREAMS };

static const int descriptor_in_child[STREAMS] = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, 9};

/* Its descriptor is above the child's, so that setting those up cannot overwrite it. -1 on failure. */
static int create_file(void)
{
    int file = memfd_create("tcemu-verify", MFD_CLOEXEC);
    if (file < 0)
        return -1;
    int moved = fcntl(file, F_DUPFD_CLOEXEC, descriptor_in_child[REPORT] + 1);
    close(file);
    return moved;
}

static bool write_input(int file, const struct child *child)
{
    for (size_t i = 0; i < child->input_parts; i++) {
        struct part part = child->input[i];
        for (size_t done = 0; done < part.size;) {
            ssize_t written = write(file, (const char *)part.bytes + done, part.size - done);
            if (written < 0)
                return false;
            done += (size_t)written;
        }
    }
    return lseek(file, 0, SEEK_SET) == 0;
}

static bool read_back(int file, struct text *text)
{
    char chunk[65536];
    ssize_t size;
    while (!text->failed && (size = pread(file, chunk, sizeof chunk, (off_t)text->length)) != 0) {
        if (size < 0)
            return false;
        text_append(text, chunk, (size_t)size);
    }
    return !text->failed;
}

/* Sets errno on failure. */
static bool spawn_and_wait(struct child *child, const int *files)
{
    posix_spawn_file_actions_t actions;
    int error = posix_spawn_file_actions_init(&actions), status;
    for (int stream = 0; stream < STREAMS && !error; stream++)
        if (stream != ERRORS || child->captures_errors)
            error = posix_spawn_file_actions_adddup2(&actions, files[stream], descriptor_in_child[stream]);
    pid_t process = 0;
    if (!error)
        error = posix_spawnp(&process, child->argv[0], &actions, NULL, (char *const *)child->argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    errno = error;
    if (error)
        return false;
    interrupt_pass_to(process);
    const bool has_ended = TEMP_FAILURE_RETRY(waitpid(process, &status, 0)) >= 0;
    interrupt_pass_to(0);
    if (!has_ended)
        return false;
    child->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    child->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return true;
}

tcemu_status child_run(struct child *child, struct findings *findings)
{
    int files[STREAMS], created = 0;
    while (created < STREAMS && (files[created] = create_file()) >= 0)
        created++;
    fflush(stdout); /* our lines come before the child's errors */
    bool ran = created == STREAMS && write_input(files[INPUT], child) && spawn_and_wait(child, files) &&
               read_back(files[OUTPUT], &child->output) && read_back(files[ERRORS], &child->errors) &&
               read_back(files[REPORT], &child->report);
    tcemu_status status = TCEMU_OK;
    if (!ran)
        status =
            report(findings, FINDING_FILE_ERROR, NULL, "cannot run %s: %s", child->argv[0], strerror(errno));
    while (created > 0)
        close(files[--created]);
    return status;
}

void child_free(struct child *child)
{
    text_free(&child->output);
    text_free(&child->errors);
    text_free(&child->report);
}
