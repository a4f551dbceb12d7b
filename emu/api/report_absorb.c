/* Reads back a JSON report, from a file or from a child process. */
#include "api/report.h"
#include "base/file.h"

static tcemu_location read_location(const json_t *object)
{
    return (tcemu_location){string_at(object, "file"), (unsigned)integer_at(object, "line"),
                            (unsigned)integer_at(object, "column"), string_at(object, "text")};
}

/* NULL if there is no such layout. */
static const char *read_layout(const json_t *finding, const char *side, struct text *settings)
{
    const char *name;
    json_t *value, *layout = json_object_get(json_object_get(finding, "layouts"), side);
    json_object_foreach (layout, name, value) {
        text_printf(settings, settings->length ? " %s=" : "%s=", name);
        if (json_is_string(value))
            text_puts(settings, json_string_value(value));
        else
            text_printf(settings, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    }
    return settings->data;
}

static void read_finding(const json_t *object, struct findings *findings)
{
    const json_t *instruction = json_object_get(object, "instruction");
    const json_t *list = json_object_get(object, "notes");
    size_t note_count = json_array_size(list);
    tcemu_note *notes = calloc(note_count + 1, sizeof *notes);
    if (!notes) {
        report_out_of_memory(findings);
        return;
    }
    for (size_t i = 0; i < note_count; i++)
        notes[i] =
            (tcemu_note){read_location(json_array_get(list, i)), text_at(json_array_get(list, i), "message")};
    struct text written = {0}, read = {0};
    const tcemu_finding finding = {
        .id = text_at(object, "id"),
        .severity = text_at(object, "severity"),
        .status = (tcemu_status)integer_at(object, "status"),
        .message = text_at(object, "message"),
        .where = read_location(instruction ? instruction : object),
        .source = read_location(instruction ? object : NULL),
        .notes = notes,
        .note_count = note_count,
        .help = *text_at(object, "help") ? string_at(object, "help") : NULL,
        .went_on = json_is_true(json_object_get(object, "went_on")),
        .count = (unsigned)integer_at(object, "count"),
        .written_layout = read_layout(object, "written", &written),
        .read_layout = read_layout(object, "read", &read),
    };
    findings_copy(findings, &finding);
    text_free(&written);
    text_free(&read);
    free(notes);
}

static tcemu_dim read_dim(const json_t *object, const char *key)
{
    int sizes[3] = {0};
    json_unpack(json_object_get(object, key), "[iii]", &sizes[0], &sizes[1], &sizes[2]);
    return (tcemu_dim){(unsigned)sizes[0], (unsigned)sizes[1], (unsigned)sizes[2]};
}

static void read_launch(const json_t *object, tcemu_context *context)
{
    const char *kernel = text_at(object, "kernel");
    enum treatment treatment = TREATMENTS - 1;
    while (treatment != LAUNCH_CHOSEN && strcmp(text_at(object, "left_out"), treatment_names[treatment]) != 0)
        treatment--;
    const struct launch_record launch = {arena_string(&context->launch_names, kernel, strlen(kernel)),
                                         {.grid = read_dim(object, "grid"),
                                          .block = read_dim(object, "block"),
                                          .cluster = read_dim(object, "cluster")},
                                         treatment,
                                         json_object_get(object, "cycles") ? (json_t *)object : NULL};
    if (launch.kernel && VEC_PUSH(&context->launches, launch))
        json_incref(launch.timing);
    else
        report_out_of_memory(&context->findings);
}

static json_t *parse_report(const char *path, const char *text, size_t length, struct findings *findings)
{
    json_error_t error;
    json_t *document = json_loadb(text, length, 0, &error);
    const json_int_t format = integer_at(document, "format");
    const struct place place = {.file = path};
    if (!document)
        report(findings, FINDING_BAD_INPUT,
               &(struct place){path, .line = MAX(error.line, 0), .column = MAX(error.column, 0)},
               "this is not a whole JSON report: %s", length ? error.text : "the file is empty");
    else if (format > REPORT_FORMAT)
        report(findings, FINDING_BAD_INPUT, &place,
               "this report has format %lld, and this tcemu reads only %d", format, REPORT_FORMAT);
    else if (format < 1 || !json_is_array(json_object_get(document, "findings")))
        report(findings, FINDING_BAD_INPUT, &place,
               "this is JSON, but not a report that tcemu wrote with --json");
    else
        return document;
    json_decref(document);
    return NULL;
}

json_t *report_load(const char *path, struct findings *findings)
{
    struct text text = {0};
    json_t *document = NULL;
    if (file_read(path, &text, findings) == TCEMU_OK) {
        text_normalise(&text);
        document = parse_report(path, text_string(&text), text.length, findings);
    }
    text_free(&text);
    return document;
}

void report_read_findings(const json_t *document, struct findings *findings)
{
    const json_t *list = json_object_get(document, "findings");
    for (size_t i = 0; i < json_array_size(list); i++)
        read_finding(json_array_get(list, i), findings);
}

struct report_outcome report_absorb(tcemu_context *context, const char *text)
{
    json_t *root = json_loads(text, 0, NULL);
    const json_t *launches = json_object_get(root, "launches");
    struct findings heard = {0};
    for (size_t i = 0; i < json_array_size(launches); i++)
        read_launch(json_array_get(launches, i), context);
    report_read_findings(root, &heard);
    findings_fold(&context->findings, &heard);
    const struct report_outcome outcome = {findings_status(&heard), findings_stop_status(&heard),
                                           findings_count(&heard) > 0,
                                           (int)integer_at(root, "program_status")};
    findings_free(&heard);
    json_decref(root);
    return outcome;
}

tcemu_status tcemu_add_report(tcemu_context *context, const char *json)
{
    json_t *document = parse_report("report", json, strlen(json), &context->findings);
    if (!document)
        return TCEMU_BAD_INPUT;
    json_decref(document);
    report_absorb(context, json);
    return TCEMU_OK;
}
