/* The JSON report, as it is written and as it passes from one process of tcemu to another. */
#pragma once

#include <jansson.h>

#include "api/context.h"

enum { REPORT_FORMAT = 1 };

/* The context's launches and findings, and the text of a report. Both are NULL when out of memory. */
json_t *report_document(const tcemu_context *context);
char *report_text(const json_t *document);

/* JSON must be UTF-8, which a file's name or a line of input need not be. NULL becomes null. */
json_t *json_any_string(const char *bytes);

/* A member that is missing, or of another type, gives NULL, "" and 0. */
static inline const char *string_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static inline const char *text_at(const json_t *object, const char *key)
{
    const char *string = string_at(object, key);
    return string ? string : "";
}

static inline json_int_t integer_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

/* Reads a report from a file. NULL, with a finding, if it cannot be read or is no report. */
json_t *report_load(const char *path, struct findings *findings);

/* Adds a report's findings to a list, one for one. */
void report_read_findings(const json_t *document, struct findings *findings);

/* What a report says of the run behind it. */
struct report_outcome {
    tcemu_status status, stop_status; /* as findings_status and findings_stop_status give them */
    bool has_findings;
    int program_status;
};

/* Adds a report's launches to the context's, and folds its findings in. What is no report adds nothing. */
struct report_outcome report_absorb(tcemu_context *context, const char *text);
