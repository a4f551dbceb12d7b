#include "cuda/driver/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/uio.h>

#include "api/context.h"
#include "base/terminal.h"
#include "cuda/protocol.h"

static char *journal_path;  /* NULL when the stand-ins are used without `tcemu run` */
static VEC(uint64_t) shown; /* hashes of findings */

bool journal_open(void)
{
    const char *path = getenv(JOURNAL_VARIABLE);
    journal_path = path ? strdup(path) : NULL;
    return journal_path || !path;
}

/* A mistake in a loop is one mistake. */
static bool is_new(const tcemu_finding *finding)
{
    uint64_t hash = hash_bytes(HASH_START, finding->message, strlen(finding->message));
    hash = hash_bytes(hash, &finding->where.line, sizeof finding->where.line);
    VEC_FOR_EACH (earlier, &shown)
        if (*earlier == hash)
            return false;
    (void)VEC_PUSH(&shown, hash);
    return true;
}

static void drop_repeats(struct findings *findings)
{
    struct findings fresh = {0};
    for (size_t i = 0; i < findings_count(findings); i++)
        if (is_new(findings_get(findings, i)))
            findings_copy(&fresh, findings_get(findings, i));
    findings_free(findings);
    *findings = fresh;
}

/* The file is opened each time, since a program may close descriptors that it does not know. One appending
 * write keeps the records of different processes apart. */
static bool append_record(const tcemu_context *emulator)
{
    char status = (char)('0' + findings_status(&emulator->findings)), *json = tcemu_report_json(emulator);
    int file = json ? open(journal_path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    bool written = false;
    if (file >= 0) {
        const struct iovec parts[] = {{&status, 1}, {json, strlen(json) + 1}};
        errno = ENOSPC; /* what a short write means */
        written = writev(file, parts, ARRAY_SIZE(parts)) == (ssize_t)(1 + parts[1].iov_len);
        close(file);
    }
    free(json);
    return written;
}

void journal_publish(tcemu_context *emulator)
{
    struct findings *findings = &emulator->findings;
    drop_repeats(findings);
    bool lost = journal_path && !append_record(emulator);
    if (lost)
        report(findings, FINDING_FILE_ERROR, NULL, "cannot write %s, through which `tcemu run` hears: %s",
               journal_path, strerror(errno));
    for (size_t i = 0; i < findings_count(findings); i++)
        terminal_show(stderr, findings_get(findings, i));
    fflush(stderr);
    if (lost)
        _exit(TCEMU_BAD_INPUT);
    tcemu_clear_report(emulator);
}
