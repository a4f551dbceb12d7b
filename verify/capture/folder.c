#include "verify/capture/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "verify/capture/capture.h"

/* Captures can be gigabytes, and neither Ctrl-C nor a kill must leave them behind. */
static bool start_cleaner(struct folder *self)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    char *const argv[] = {(char *)"sh", (char *)"-c", (char *)"read -r _; rm -rf -- \"$0\"", self->path,
                          NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP); /* out of the terminal's reach */
    int error = posix_spawn(&self->cleaner, "/bin/sh", &actions, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[0]);
    self->leash = ends[1];
    if (error)
        close(self->leash);
    errno = error;
    return error == 0;
}

tcemu_status folder_open_temporary(struct folder *self, struct findings *findings)
{
    const char *parent = getenv("TMPDIR");
    parent = parent && access(parent, W_OK) == 0 ? parent : P_tmpdir;
    struct text name = {0};
    text_printf(&name, "%s/tcemu-captures-XXXXXX", parent);
    *self = (struct folder){.path = !name.failed && mkdtemp(name.data) ? realpath(name.data, NULL) : NULL};
    text_free(&name);
    if (self->path && start_cleaner(self))
        return TCEMU_OK;
    tcemu_status status =
        report(findings, FINDING_FILE_ERROR, NULL, "cannot make a folder in %s: %s", parent, strerror(errno));
    if (self->path)
        rmdir(self->path);
    return status;
}

tcemu_status folder_open_for_saving(struct folder *self, const char *path, struct findings *findings)
{
    struct text inside = {0};
    text_printf(&inside, "%s/.", path);
    bool is_usable =
        (mkdir(path, ACCESSPERMS) == 0 || errno == EEXIST) && access(text_string(&inside), W_OK) == 0;
    *self = (struct folder){.path = is_usable ? realpath(path, NULL) : NULL};
    text_free(&inside);
    if (!self->path)
        return report(findings, FINDING_FILE_ERROR, NULL, "cannot save captures in %s: %s", path,
                      strerror(errno));
    struct paths earlier = {0};
    tcemu_status status = paths_add_captures(&earlier, path, findings);
    if (earlier.list.count) {
        status = report(findings, FINDING_FILE_ERROR, NULL, "%s has captures already", path);
        report_help(findings, "check them with --load, or name another folder");
    }
    paths_free(&earlier);
    return status;
}

void folder_close(struct folder *self)
{
    if (self->cleaner) {
        close(self->leash);
        TEMP_FAILURE_RETRY(waitpid(self->cleaner, NULL, 0));
    }
    free(self->path);
    *self = (struct folder){0};
}

static int is_capture(const struct dirent *entry)
{
    return fnmatch("*" CAPTURE_SUFFIX, entry->d_name, FNM_PERIOD) == 0;
}

/* `name` may be NULL. */
static bool add_path(struct paths *self, const char *path, const char *name)
{
    struct text whole = {0};
    text_puts(&whole, path);
    if (name)
        text_printf(&whole, "%s%s", path[strlen(path) - 1] == '/' ? "" : "/", name);
    char *taken = text_take(&whole);
    if (taken && VEC_PUSH(&self->list, taken))
        return true;
    free(taken);
    return false;
}

tcemu_status paths_add_captures(struct paths *self, const char *path, struct findings *findings)
{
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_capture, versionsort);
    if (count < 0 && errno != ENOTDIR)
        return report(findings, FINDING_FILE_ERROR, NULL, "cannot read %s: %s", path, strerror(errno));
    bool has_memory = count >= 0 || add_path(self, path, NULL);
    for (int i = 0; i < count; i++) {
        has_memory &= add_path(self, path, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return has_memory ? TCEMU_OK : report_out_of_memory(findings);
}

void paths_free(struct paths *self)
{
    VEC_FOR_EACH (path, &self->list)
        free(*path);
    VEC_FREE(&self->list);
}
