#include "base/file.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static tcemu_status report_errno(struct findings *findings, const char *verb, const char *path)
{
    char buffer[128];
    return report(findings, FINDING_FILE_ERROR, NULL, "cannot %s %s: %s", verb, path,
                  strerror_r(errno, buffer, sizeof buffer));
}

/* A stream may never end. */
enum { MOST_STREAMED_GIB = 1 };

uint64_t host_memory_bytes(void)
{
    const long pages = sysconf(_SC_PHYS_PAGES);
    return pages > 0 ? (uint64_t)pages * (uint64_t)sysconf(_SC_PAGESIZE) : UINT64_MAX;
}

static tcemu_status read_all(FILE *file, const char *path, struct text *contents, struct findings *findings)
{
    struct stat facts;
    const bool is_stream = fstat(fileno(file), &facts) != 0 || !S_ISREG(facts.st_mode);
    if (!is_stream && (uint64_t)facts.st_size > host_memory_bytes())
        return report(findings, FINDING_OUT_OF_MEMORY, NULL, "%s is larger than this machine's memory", path);
    char chunk[16384];
    for (size_t size = sizeof chunk, total = 0; size == sizeof chunk && !contents->failed; total += size) {
        if (is_stream && total > (size_t)MOST_STREAMED_GIB << 30) {
            report(findings, FINDING_FILE_ERROR, NULL, "%s has not ended after %d GiB", path,
                   MOST_STREAMED_GIB);
            report_help(findings, "if it does end, save it in a file");
            return TCEMU_BAD_INPUT;
        }
        size = fread(chunk, 1, sizeof chunk, file);
        text_append(contents, chunk, size);
    }
    if (ferror(file))
        return report_errno(findings, "read", path);
    return contents->failed ? report_out_of_memory(findings) : TCEMU_OK;
}

tcemu_status file_read(const char *path, struct text *contents, struct findings *findings)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rbe");
    if (!file)
        return report_errno(findings, "read", path);
    tcemu_status status = read_all(file, path, contents, findings);
    if (file != stdin)
        fclose(file);
    return status;
}

static bool write_and_close(FILE *file, const void *bytes, size_t size)
{
    if (!file)
        return false;
    bool written = size == 0 || fwrite(bytes, 1, size, file) == size;
    return fclose(file) == 0 && written;
}

static bool replace_file(const char *path, const struct stat *old, const void *bytes, size_t size)
{
    char *temporary;
    if (asprintf(&temporary, "%s.%ld.part", path, (long)gettid()) < 0)
        return false;
    unlink(temporary); /* what a kill has left, or a link that someone has laid */
    bool replaced = write_and_close(fopen(temporary, "wbxe"), bytes, size) &&
                    (!old || chmod(temporary, old->st_mode & 0777) == 0) && rename(temporary, path) == 0;
    int cause = errno;
    if (!replaced)
        unlink(temporary);
    free(temporary);
    errno = cause;
    return replaced;
}

static bool names_a_descriptor(const char *path)
{
    static const char *const patterns[] = {"/dev/stdout", "/dev/stderr", "/dev/fd/*", "/proc/*/fd/*"};
    for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
        if (fnmatch(patterns[i], path, FNM_PATHNAME) == 0)
            return true;
    return false;
}

tcemu_status file_write(const char *path, const void *bytes, size_t size, struct findings *findings)
{
    struct stat old;
    bool exists = stat(path, &old) == 0, written;
    if (exists && (!S_ISREG(old.st_mode) || names_a_descriptor(path))) {
        /* A pipe, a device or /dev/stdout is written to, not replaced. */
        written = write_and_close(fopen(path, "abe"), bytes, size);
    } else {
        char *link_target = realpath(path, NULL);
        written = replace_file(link_target ? link_target : path, exists ? &old : NULL, bytes, size);
        free(link_target);
    }
    return written ? TCEMU_OK : report_errno(findings, "write", path);
}

bool file_is_same(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static void append_utf8(struct text *text, uint32_t code)
{
    static const uint8_t lead_bits[] = {0x00, 0xc0, 0xe0, 0xf0};
    unsigned following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    char bytes[4] = {(char)(lead_bits[following] | code >> 6 * following)};
    for (unsigned i = 1; i <= following; i++)
        bytes[i] = (char)(0x80 | (code >> 6 * (following - i) & 0x3f));
    text_append(text, bytes, following + 1);
}

static void convert_utf16(struct text *text, bool big_endian)
{
    const uint8_t *bytes = (const uint8_t *)text->data;
    struct text converted = {0};
    uint32_t high_surrogate = 0;
    for (size_t i = 0; i + 1 < text->length; i += 2) {
        uint32_t unit = (uint32_t)bytes[i + !big_endian] << 8 | bytes[i + big_endian];
        if (unit >> 10 == 0x36)
            high_surrogate = unit & 0x3ff;
        else
            append_utf8(&converted,
                        unit >> 10 == 0x37 ? 0x10000 + (high_surrogate << 10 | (unit & 0x3ff)) : unit);
    }
    text_free(text);
    *text = converted;
}

static bool has_at(const struct text *text, size_t offset, const char *bytes)
{
    size_t length = strlen(bytes);
    return text->length - offset >= length && memcmp(text->data + offset, bytes, length) == 0;
}

void text_normalise(struct text *text)
{
    if (has_at(text, 0, "\xff\xfe") || has_at(text, 0, "\xfe\xff"))
        convert_utf16(text, has_at(text, 0, "\xfe"));
    /* A module can be megabytes long, and hardly ever needs any change. */
    if (!text->data || !(has_at(text, 0, "\xef") || memchr(text->data, '\r', text->length) ||
                         memchr(text->data, '\xc2', text->length)))
        return;
    size_t kept = 0;
    for (size_t i = has_at(text, 0, "\xef\xbb\xbf") ? 3 : 0; i < text->length; i++) {
        char c = text->data[i];
        bool no_break_space = c == '\xc2' && has_at(text, i, "\xc2\xa0");
        i += no_break_space || (c == '\r' && has_at(text, i, "\r\n"));
        text->data[kept++] = (char)(no_break_space ? ' ' : c == '\r' ? '\n' : c);
    }
    text->length = kept;
    text->data[kept] = '\0';
}
