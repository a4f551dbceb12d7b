/* The JSON report. docs/findings.md describes it; members may be added, never changed. */
#include "api/report.h"

enum { REPORT_FORMAT = 1 };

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

static json_t *finding_json(const tcemu_finding *finding)
{
    json_t *notes = json_array();
    for (const tcemu_note *note = finding->notes; note && note < finding->notes + finding->note_count; note++)
        json_array_append_new(
            notes, with_location(json_pack("{so}", "message", json_any_string(note->message)), &note->where));
    json_t *object = json_pack("{ss ss si sb sI so}", "id", finding->id, "severity", finding->severity,
                               "status", (int)finding->status, "went_on", finding->went_on, "count",
                               (json_int_t)finding->count, "message", json_any_string(finding->message));
    with_location(object, finding->source.file ? &finding->source : &finding->where);
    if (finding->source.file)
        json_object_set_new(object, "instruction", with_location(json_object(), &finding->where));
    json_object_set_new(object, "notes", notes);
    json_object_set_new(object, "help", json_any_string(finding->help ? finding->help : ""));
    return object;
}

static json_t *dim_json(tcemu_dim dim)
{
    return json_pack("[III]", (json_int_t)dim.x, (json_int_t)dim.y, (json_int_t)dim.z);
}

char *tcemu_report_json(const tcemu_context *context)
{
    json_t *launches = json_array(), *findings = json_array();
    VEC_FOR_EACH (launch, &context->launches)
        json_array_append_new(launches, json_pack("{so so so so}", "kernel", json_any_string(launch->kernel),
                                                  "grid", dim_json(launch->config.grid), "block",
                                                  dim_json(launch->config.block), "cluster",
                                                  dim_json(launch->config.cluster)));
    for (size_t i = 0; i < tcemu_finding_count(context); i++)
        json_array_append_new(findings, finding_json(tcemu_get_finding(context, i)));
    json_t *root =
        json_pack("{si so so}", "format", REPORT_FORMAT, "launches", launches, "findings", findings);
    char *text = json_dumps(root, JSON_INDENT(1));
    json_decref(root);
    return text;
}
