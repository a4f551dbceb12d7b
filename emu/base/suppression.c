#include "base/suppression.h"

#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>
#include <strings.h>

#include "base/file.h"
#include "base/number.h"
#include "base/suggest.h"

#define HEADING "tcemu-suppressions"
#define BLANKS " \t"

enum { FORMAT = 1 };

static bool id_matches(const char *glob, const char *id)
{
    return fnmatch(glob, id, FNM_CASEFOLD) == 0;
}

static tcemu_status check_id(const char *glob, const struct place *place, struct findings *findings)
{
    struct suggestion suggestion = suggestion_for(glob, strlen(glob));
    const tcemu_finding_kind *kind, *fatal = NULL;
    for (size_t i = 0; (kind = tcemu_get_finding_kind(i)) != NULL; i++) {
        if (id_matches(glob, kind->id) && kind->suppressible)
            return TCEMU_OK;
        fatal = id_matches(glob, kind->id) ? kind : fatal;
        suggestion_offer(&suggestion, kind->id, strlen(kind->id));
    }
    if (fatal) {
        report(findings, FINDING_BAD_INPUT, place,
               "`%s` cannot be suppressed, since nothing can run on after it", fatal->id);
        report_help(findings, "`tcemu explain %s` gives the usual fix", fatal->id);
    } else {
        report(findings, FINDING_BAD_INPUT, place, "cannot suppress `%s`: no finding has that id", glob);
        report_help(findings, "a suppression is ID, ID@FILE or ID@FILE:LINE; `tcemu explain` lists the ids");
        suggestion_help(&suggestion, findings);
    }
    return TCEMU_BAD_INPUT;
}

static char *trim(char *text)
{
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, BLANKS);
}

/* Cuts :LINE off a file's name, or :LINE:COLUMN: as a finding prints it. False if there is no such line. */
static bool cut_line(char *file, unsigned *line)
{
    for (char *colon; (colon = strrchr(file, ':')) != NULL; *colon = '\0') {
        const char *digits = trim(colon + 1);
        uint64_t number;
        if (strpbrk(digits, "/."))
            break; /* the colon is part of the name */
        if (!*digits)
            continue;
        if (!parse_integer(digits, strlen(digits), 10, &number) || number == 0 || number > UINT_MAX)
            return false;
        *line = (unsigned)number;
    }
    return true;
}

static tcemu_status add_one(struct suppressions *suppressions, const char *text, const struct place *place,
                            struct findings *findings)
{
    struct suppression parsed = {.text = text};
    char *id = arena_string(&suppressions->strings, text, strlen(text));
    if (!id)
        return report_out_of_memory(findings);
    char *file = strchr(id, '@');
    if (file) {
        *file++ = '\0';
        if (!cut_line(file, &parsed.line))
            return report(findings, FINDING_BAD_INPUT, place,
                          "in the suppression `%s`, a line number from 1 must follow the colon", text);
        parsed.file = trim(file);
        if (!*parsed.file)
            return report(findings, FINDING_BAD_INPUT, place,
                          "in the suppression `%s`, a file must follow the @", text);
    }
    parsed.id = trim(id);
    if (check_id(parsed.id, place, findings) != TCEMU_OK)
        return TCEMU_BAD_INPUT;
    return VEC_PUSH(&suppressions->list, parsed) ? TCEMU_OK : report_out_of_memory(findings);
}

static tcemu_status check_version(const char *version, const struct place *place, struct findings *findings)
{
    uint64_t number;
    version += strspn(version, BLANKS);
    if (parse_integer(version, strlen(version), 10, &number) && number == FORMAT)
        return TCEMU_OK;
    return report(findings, FINDING_BAD_INPUT, place, "this tcemu reads version %d of suppressions, not `%s`",
                  FORMAT, version);
}

/* A # within a word belongs to a file's name. */
static char *without_comment(char *line)
{
    for (char *at = line; (at = strchr(at, '#')) != NULL; at++) {
        if (at == line || isspace((unsigned char)at[-1])) {
            *at = '\0';
            break;
        }
    }
    return trim(line);
}

static tcemu_status add_line(struct suppressions *suppressions, const char *start, size_t length,
                             const struct place *place, struct findings *findings)
{
    char *line = arena_string(&suppressions->strings, start, length);
    if (!line)
        return report_out_of_memory(findings);
    line = without_comment(line);
    if (strncasecmp(line, HEADING, strlen(HEADING)) == 0)
        return check_version(line + strlen(HEADING), place, findings);
    return *line ? add_one(suppressions, line, place, findings) : TCEMU_OK;
}

/* `path` is NULL for lines that come from no file. */
static tcemu_status add_lines(struct suppressions *suppressions, const char *lines, const char *path,
                              struct findings *findings)
{
    size_t before = suppressions->list.count;
    tcemu_status status = TCEMU_OK;
    for (unsigned number = 1; *lines && status == TCEMU_OK; number++) {
        size_t length = strcspn(lines, "\n");
        const struct place place = {path, lines, number, .column = (unsigned)strspn(lines, BLANKS) + 1};
        status = add_line(suppressions, lines, length, path ? &place : NULL, findings);
        lines += length + (lines[length] != '\0');
    }
    if (status != TCEMU_OK)
        suppressions->list.count = before;
    return status;
}

tcemu_status suppressions_add(struct suppressions *suppressions, const char *lines, struct findings *findings)
{
    size_t before = suppressions->list.count;
    tcemu_status status = add_lines(suppressions, lines, NULL, findings);
    if (status == TCEMU_OK && suppressions->list.count == before)
        return report(findings, FINDING_BAD_INPUT, NULL,
                      "a suppression is ID, ID@FILE or ID@FILE:LINE, not `%s`", lines);
    return status;
}

tcemu_status suppressions_read(struct suppressions *suppressions, const char *path, struct findings *findings)
{
    struct text text = {0};
    tcemu_status status = file_read(path, &text, findings);
    text_normalise(&text);
    if (status == TCEMU_OK && strlen(text_string(&text)) != text.length)
        status = report(findings, FINDING_BAD_INPUT, NULL, "%s is not a text file of suppressions", path);
    if (status == TCEMU_OK)
        status = add_lines(suppressions, text_string(&text), path, findings);
    text_free(&text);
    return status;
}

static const char *without_leading_dots(const char *path)
{
    while (strncmp(path, "./", 2) == 0 || strncmp(path, "../", 3) == 0)
        path = strchr(path, '/') + 1;
    return path;
}

/* What follows the next slash, or NULL. */
static const char *next_tail(const char *path)
{
    const char *slash = strchr(path, '/');
    return slash ? slash + 1 : NULL;
}

/* Compilers record whole paths, which differ from one checkout to the next, so a path's end is enough. */
static bool file_matches(const char *glob, const char *path)
{
    glob = without_leading_dots(glob);
    path = without_leading_dots(path);
    for (const char *tail = *glob == '/' ? glob : NULL; tail; tail = next_tail(tail))
        if (strcmp(tail, path) == 0)
            return true;
    for (const char *tail = path; tail; tail = next_tail(tail))
        if (strcmp(glob, tail) == 0 || fnmatch(glob, tail, 0) == 0)
            return true;
    return false;
}

static bool place_matches(const struct suppression *suppression, const tcemu_location *location)
{
    return location->file && (!suppression->line || suppression->line == location->line) &&
           file_matches(suppression->file, location->file);
}

bool suppressions_match(const struct suppressions *suppressions, const tcemu_finding *finding)
{
    VEC_FOR_EACH (suppression, &suppressions->list) {
        if (id_matches(suppression->id, finding->id) &&
            (!suppression->file || place_matches(suppression, &finding->source) ||
             place_matches(suppression, &finding->where))) {
            const tcemu_finding_kind *kind = tcemu_find_finding_kind(finding->id);
            return kind && kind->suppressible;
        }
    }
    return false;
}

void suppressions_free(struct suppressions *suppressions)
{
    VEC_FREE(&suppressions->list);
    arena_free(&suppressions->strings);
}
