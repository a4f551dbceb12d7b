#include "cuda/driver/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "api/context.h"
#include "base/terminal.h"
#include "base/text.h"
#include "cuda/protocol.h"

static char *journal_path; /* NULL when the stand-ins are used without `tcemu run` */
static bool quiet;
static struct findings told; /* a mistake in a loop is one mistake */

bool journal_open(void)
{
    const char *path = getenv(JOURNAL_VARIABLE);
    journal_path = path ? strdup(path) : NULL;
    quiet = path && getenv(QUIET_VARIABLE);
    int held = path ? open(path, O_RDONLY | O_CLOEXEC) : -1; /* until the process ends */
    if (held >= 0)
        flock(held, LOCK_SH);
    return journal_path || !path;
}

/* The file is opened each time, since a program may close descriptors that it does not know. One appending
 * write keeps the records of different processes apart. */
static bool append_record(const tcemu_context *emulator)
{
    char *json = tcemu_report_json(emulator);
    int file = json ? open(journal_path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    bool written = false;
    if (file >= 0) {
        size_t size = strlen(json) + 1;
        errno = ENOSPC; /* what a short write means */
        written = write(file, json, size) == (ssize_t)size;
        close(file);
    }
    free(json);
    return written;
}

uint64_t journal_count_launch(void)
{
    struct text path = {0};
    text_printf(&path, "%s" TALLY_SUFFIX, journal_path ? journal_path : "");
    int file = journal_path && access(journal_path, W_OK) == 0
                   ? open(text_string(&path), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600)
                   : -1;
    text_free(&path);
    if (file < 0)
        return 0;
    off_t end = write(file, "", 1) == 1 ? lseek(file, 0, SEEK_CUR) : 0;
    close(file);
    return (uint64_t)MAX(end, 0);
}

void journal_publish(tcemu_context *emulator)
{
    struct findings *findings = &emulator->findings;
    bool lost = journal_path && !append_record(emulator);
    if (lost && errno == ENOENT) {
        report(findings, FINDING_FILE_ERROR, NULL,
               "this process has outlived `tcemu run`, or cannot see its %s", journal_path);
        report_help(findings, "have the program wait for its children, and share $TMPDIR with them");
    } else if (lost) {
        report(findings, FINDING_FILE_ERROR, NULL, "cannot write %s, through which `tcemu run` hears: %s",
               journal_path, strerror(errno));
    }
    size_t first_new = findings_count(&told);
    findings_fold(&told, findings);
    for (size_t i = first_new; i < findings_count(&told) && (lost || !quiet); i++)
        terminal_show(stderr, findings_get(&told, i));
    fflush(stderr);
    if (lost) {
        chmod(journal_path, S_IRWXU);
        _exit(TCEMU_BAD_INPUT);
    }
    tcemu_clear_report(emulator);
}
