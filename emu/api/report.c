/* The JSON report. docs/findings.md describes it; members may be added, never changed. */
#include "api/report.h"

json_t *json_any_string(const char *bytes)
{
    json_t *string = bytes ? json_string(bytes) : json_null();
    if (string || !bytes)
        return string;
    char *ascii = strdup(bytes);
    for (char *at = ascii; at && *at; at++)
        if (*at & 0x80)
            *at = '?';
    string = json_string(ascii);
    free(ascii);
    return string;
}

static json_t *with_location(json_t *object, const tcemu_location *location)
{
    json_object_set_new(object, "file", json_any_string(location->file));
    json_object_set_new(object, "line", json_integer(location->line));
    json_object_set_new(object, "column", json_integer(location->column));
    if (location->text)
        json_object_set_new(object, "text", json_any_string(location->text));
    return object;
}

static json_t *layout_json(const char *settings)
{
    json_t *object = json_object();
    char name[32], value[64];
    for (int length; sscanf(settings, " %31[^=]=%63s%n", name, value, &length) == 2; settings += length) {
        bool is_number = !value[strspn(value, "0123456789")];
        json_object_set_new(object, name,
                            is_number ? json_integer(strtoll(value, NULL, 10)) : json_string(value));
    }
    return object;
}

static json_t *finding_json(const tcemu_finding *finding)
{
    json_t *notes = json_array();
    for (const tcemu_note *note = finding->notes; note && note < finding->notes + finding->note_count; note++)
        json_array_append_new(
            notes, with_location(json_pack("{so}", "message", json_any_string(note->message)), &note->where));
    json_t *object = json_pack("{ss ss si sb sI so}", "id", finding->id, "severity", finding->severity,
                               "status", (int)finding->status, "went_on", finding->went_on, "count",
                               (json_int_t)finding->count, "message", json_any_string(finding->message));
    with_location(object, finding_location(finding));
    if (finding->source.file)
        json_object_set_new(object, "instruction", with_location(json_object(), &finding->where));
    json_object_set_new(object, "notes", notes);
    json_object_set_new(object, "help", json_any_string(finding->help ? finding->help : ""));
    if (finding->written_layout && finding->read_layout)
        json_object_set_new(object, "layouts",
                            json_pack("{so so}", "written", layout_json(finding->written_layout), "read",
                                      layout_json(finding->read_layout)));
    return object;
}

static json_t *dim_json(tcemu_dim dim)
{
    return json_pack("[III]", (json_int_t)dim.x, (json_int_t)dim.y, (json_int_t)dim.z);
}

const char *const treatment_names[TREATMENTS] = {
    [LAUNCH_UNCHECKED] = "unchecked", [LAUNCH_SKIPPED] = "skipped"};

static json_t *launch_json(const struct launch_record *launch)
{
    json_t *object =
        json_pack("{so so so so ss*}", "kernel", json_any_string(launch->kernel), "grid",
                  dim_json(launch->config.grid), "block", dim_json(launch->config.block), "cluster",
                  dim_json(launch->config.cluster), "left_out", treatment_names[launch->treatment]);
    json_object_update_missing(object, launch->timing);
    return object;
}

json_t *report_document(const tcemu_context *context)
{
    json_t *launches = json_array(), *findings = json_array();
    VEC_FOR_EACH (launch, &context->launches)
        json_array_append_new(launches, launch_json(launch));
    for (size_t i = 0; i < tcemu_finding_count(context); i++)
        json_array_append_new(findings, finding_json(tcemu_get_finding(context, i)));
    return json_pack("{si so so}", "format", REPORT_FORMAT, "launches", launches, "findings", findings);
}

char *report_text(const json_t *document)
{
    return json_dumps(document, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
}

char *tcemu_report_json(const tcemu_context *context)
{
    json_t *document = report_document(context);
    char *text = report_text(document);
    json_decref(document);
    return text;
}
