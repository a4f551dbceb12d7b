/* JUnit XML, as CI servers read it: a test for each case. What could not be judged is an error, never a pass.
 */
#include "base/markup.h"
#include "report/forms.h"
#include "report/outcome.h"

static const char *const elements[OUTCOMES] = {NULL, "failure", "error", "skipped"};

struct suite {
    struct text tests;
    size_t with[OUTCOMES];
    struct findings findings;
    bool *is_told; /* for each finding: it belongs to a case */
};

/* `details` is markup already. */
static void put_test(struct suite *suite, const char *group, const char *name, enum outcome outcome,
                     const char *message, struct text *details)
{
    struct text *tests = &suite->tests;
    const char *element = elements[outcome] ? elements[outcome] : "system-out";
    suite->with[outcome]++;
    text_printf_markup(tests, "  <testcase classname=\"%s\" name=\"%s\">", group, name);
    if (elements[outcome])
        text_printf_markup(tests, "<%s message=\"%s\">", element, message);
    else if (details->length)
        text_printf(tests, "<%s>", element);
    if (elements[outcome] || details->length)
        text_printf(tests, "%s</%s>", text_string(details), element);
    text_puts(tests, "</testcase>\n");
    tests->failed |= details->failed;
    text_free(details);
}

static void put_case(struct suite *suite, const json_t *which)
{
    struct text details = {0}, trouble = {0};
    put_trouble(&trouble, which, &suite->findings);
    for (size_t n = 0; n < case_finding_count(which); n++) {
        const size_t index = case_finding(which, n, &suite->findings);
        if (index != SIZE_MAX) {
            put_finding_markup(&details, findings_get(&suite->findings, index));
            suite->is_told[index] = true;
        }
    }
    if (string_at(which, "command"))
        text_printf_markup(&details, "To repeat it: %s\n", string_at(which, "command"));
    put_test(suite, text_at(which, "kernel"), text_at(which, "name"), outcome_of(which),
             text_string(&trouble), &details);
    text_free(&trouble);
}

/* One more test has what belongs to no case, so that the file fails whenever the report does. */
static void put_rest(struct suite *suite, const json_t *document)
{
    struct text details = {0}, verdict = {0};
    int status = TCEMU_OK;
    for (size_t i = 0; i < findings_count(&suite->findings); i++) {
        if (!suite->is_told[i]) {
            put_finding_markup(&details, findings_get(&suite->findings, i));
            status = worse_status(status, findings_get(&suite->findings, i)->status);
        }
    }
    enum outcome outcome = OUTCOME_PASSED;
    if (suite->with[OUTCOME_FAILED] + suite->with[OUTCOME_UNDECIDED] == 0)
        outcome = outcome_of(document);
    else if (status != TCEMU_OK)
        outcome = status == TCEMU_FAULT ? OUTCOME_FAILED : OUTCOME_UNDECIDED;
    put_verdict(&verdict, document);
    if (outcome != OUTCOME_PASSED || details.length || !json_object_get(document, "cases"))
        put_test(suite, "tcemu", "the whole run", outcome, text_string(&verdict), &details);
    text_free(&verdict);
}

char *report_junit(const json_t *document)
{
    struct suite suite = {0};
    struct text xml = {0}, coverage = {0};
    report_read_findings(document, &suite.findings);
    suite.is_told = calloc(findings_count(&suite.findings) + 1, sizeof *suite.is_told);
    if (suite.is_told) {
        size_t i;
        const json_t *which;
        json_array_foreach (json_object_get(document, "cases"), i, which)
            put_case(&suite, which);
        put_rest(&suite, document);
    }

    const size_t *with = suite.with;
    put_gpu_coverage(&coverage, document);
    text_printf_markup(
        &xml,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
        " <testsuite name=\"tcemu\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n"
        "  <properties><property name=\"format\" value=\"%u\"/>"
        "<property name=\"gpu\" value=\"%s\"/></properties>\n",
        with[OUTCOME_PASSED] + with[OUTCOME_FAILED] + with[OUTCOME_UNDECIDED] + with[OUTCOME_SKIPPED],
        with[OUTCOME_FAILED], with[OUTCOME_UNDECIDED], with[OUTCOME_SKIPPED], REPORT_FORMAT,
        text_string(&coverage));
    text_printf(&xml, "%s </testsuite>\n</testsuites>\n", text_string(&suite.tests));
    xml.failed |= !suite.is_told || suite.tests.failed || suite.findings.out_of_memory;
    text_free(&coverage);
    text_free(&suite.tests);
    findings_free(&suite.findings);
    free(suite.is_told);
    return text_take(&xml);
}
