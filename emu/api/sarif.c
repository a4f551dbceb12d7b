/* The findings as a SARIF 2.1.0 log, for code review. Section numbers are those of the OASIS standard. */
#include <unistd.h>

#include "api/report.h"
#include "base/text.h"

#define SCHEMA "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
#define WORKING_FOLDER "SRCROOT"

static json_t *take_string(struct text *text)
{
    json_t *string = text->failed ? NULL : json_any_string(text_string(text));
    text_free(text);
    return string;
}

/* Braces mark placeholders (3.11.5), and [text](target) is a link (3.11.6). */
static void put_plain(struct text *text, const char *string)
{
    for (const char *at = string; *at; at++) {
        if (at[0] == ']' && at[1] == '(')
            text_puts(text, "\\");
        if (*at == '{' || *at == '}')
            text_append(text, at, 1);
        text_append(text, at, 1);
    }
}

/* The strings end with NULL. */
static json_t *message_json(const char *const *strings)
{
    struct text text = {0};
    for (; *strings; strings++)
        put_plain(&text, *strings);
    return json_pack("{so}", "text", take_string(&text));
}

#define MESSAGE(...) message_json((const char *const[]){__VA_ARGS__, NULL})

static const char *level(const char *severity)
{
    return strcmp(severity, "pedantic") == 0 ? "note" : severity;
}

static json_t *rule_json(const tcemu_finding_kind *kind)
{
    return json_pack(
        "{ss so so so s{ss}}", "id", kind->id, "shortDescription", MESSAGE(kind->summary), "fullDescription",
        MESSAGE(kind->meaning), "help",
        MESSAGE(kind->meaning, "\n\nFix: ", kind->fix, kind->on_gpu ? "\n\nOn a GPU: " : NULL, kind->on_gpu),
        "defaultConfiguration", "level", level(kind->severity));
}

/* Appends the steps of a path, each after a slash, with "." and ".." worked out. */
static void put_steps(struct text *to, const char *path)
{
    for (size_t length; *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        bool is_dots = length <= 2 && strspn(path, ".") == length;
        char *last = to->data ? strrchr(to->data, '/') : NULL;
        if (!is_dots) {
            text_printf(to, "/%.*s", (int)length, path);
        } else if (length == 2 && last) {
            *last = '\0';
            to->length = (size_t)(last - to->data);
        }
    }
}

/* All but the unreserved characters of RFC 3986 are escaped. */
static json_t *uri_json(const char *scheme, const char *path, const char *ending)
{
    struct text uri = {0};
    text_puts(&uri, scheme);
    for (const unsigned char *at = (const unsigned char *)path; *at; at++) {
        bool is_plain = (*at >= '0' && *at <= '9') || ((*at | 0x20) >= 'a' && (*at | 0x20) <= 'z') ||
                        strchr("-._~/", *at);
        text_printf(&uri, is_plain ? "%c" : "%%%02X", *at);
    }
    text_puts(&uri, ending);
    return take_string(&uri);
}

/* What follows the folder in a path, or NULL if the path is elsewhere. */
static const char *within(const char *folder, const char *path)
{
    size_t length = strlen(folder);
    return path && strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

/* `folder` is the working folder, with no slash at its end; NULL if it is gone. */
static json_t *artifact_json(const char *file, const char *folder)
{
    if (!folder)
        return json_pack("{so}", "uri", uri_json(*file == '/' ? "file://" : "", file, ""));
    struct text path = {0};
    put_steps(&path, *file == '/' ? "" : folder);
    put_steps(&path, file);
    /* The compiler may have reached the working folder through a link. */
    char *resolved = realpath(file, NULL);
    const char *inner = within(folder, path.data) ? within(folder, path.data) : within(folder, resolved);
    json_t *artifact = inner
                           ? json_pack("{so ss}", "uri", uri_json("", inner, ""), "uriBaseId", WORKING_FOLDER)
                           : json_pack("{so}", "uri", uri_json("file://", text_string(&path), ""));
    free(resolved);
    text_free(&path);
    return artifact;
}

/* Columns count bytes in a finding, and characters here. */
static json_int_t character_column(const tcemu_location *where)
{
    json_int_t column = where->column;
    for (size_t i = 0; where->text && where->text[i] && i + 1 < where->column; i++)
        column -= continues_character(where->text[i]);
    return column;
}

static json_t *location_json(const tcemu_location *where, const char *folder)
{
    json_t *physical = json_pack("{so}", "artifactLocation", artifact_json(where->file, folder));
    if (where->line)
        json_object_set_new(physical, "region",
                            json_pack("{sI so*}", "startLine", (json_int_t)where->line, "startColumn",
                                      where->column ? json_integer(character_column(where)) : NULL));
    return json_pack("{so}", "physicalLocation", physical);
}

static void add_related(json_t *related, const tcemu_location *where, const char *message, const char *folder)
{
    json_t *location = location_json(where, folder);
    json_object_set_new(location, "id", json_integer((json_int_t)json_array_size(related) + 1));
    json_object_set_new(location, "message", MESSAGE(message));
    json_array_append_new(related, location);
}

static void put_remark(struct text *text, const char *label, const char *remark)
{
    text_printf(text, "\n%s: ", label);
    put_plain(text, remark);
}

static json_t *result_json(const tcemu_finding *finding, const char *folder)
{
    const tcemu_location *main_location = finding_location(finding);
    json_t *related = json_array();
    struct text message = {0};
    put_plain(&message, finding->message);
    if (finding->source.file && finding->where.file)
        add_related(related, &finding->where, "at this instruction", folder);
    for (size_t i = 0; i < finding->note_count; i++) {
        const tcemu_note *note = &finding->notes[i];
        if (note->where.file)
            add_related(related, &note->where, note->message, folder);
        else
            put_remark(&message, "note", note->message);
    }
    if (finding->help)
        put_remark(&message, "help", finding->help);
    return json_pack("{ss ss s{so} s[o*] so sI s{sb}}", "ruleId", finding->id, "level",
                     level(finding->severity), "message", "text", take_string(&message), "locations",
                     main_location->file ? location_json(main_location, folder) : NULL, "relatedLocations",
                     related, "occurrenceCount", (json_int_t)finding->count, "properties", "went_on",
                     finding->went_on);
}

char *tcemu_report_sarif(const tcemu_context *context)
{
    char *folder = getcwd(NULL, 0);
    if (folder && strcmp(folder, "/") == 0)
        *folder = '\0';
    json_t *rules = json_array(), *results = json_array();
    const tcemu_finding_kind *kind;
    for (size_t i = 0; (kind = tcemu_get_finding_kind(i)) != NULL; i++)
        json_array_append_new(rules, rule_json(kind));
    bool has_verdict = true;
    for (size_t i = 0; i < tcemu_finding_count(context); i++) {
        const tcemu_finding *finding = tcemu_get_finding(context, i);
        json_array_append_new(results, result_json(finding, folder));
        has_verdict &= finding->status == TCEMU_OK || finding->status == TCEMU_FAULT;
    }
    json_t *bases =
        folder ? json_pack("{s{so}}", WORKING_FOLDER, "uri", uri_json("file://", folder, "/")) : NULL;
    json_t *run =
        json_pack("{s{s{ss ss so}} s[{sb}] so* ss sO}", "tool", "driver", "name", "tcemu", "version",
                  tcemu_version(), "rules", rules, "invocations", "executionSuccessful", has_verdict,
                  "originalUriBaseIds", bases, "columnKind", "unicodeCodePoints", "results", results);
    json_t *root = json_pack("{ss ss s[o]}", "$schema", SCHEMA, "version", "2.1.0", "runs", run);
    bool is_whole = json_array_size(results) == tcemu_finding_count(context);
    char *text = is_whole ? json_dumps(root, JSON_INDENT(1)) : NULL;
    json_decref(results);
    json_decref(root);
    free(folder);
    return text;
}
