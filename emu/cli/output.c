#include "cli/output.h"

#include <errno.h>
#include <inttypes.h>

#include "base/file.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "base/terminal.h"
#include "report/forms.h"

/* Takes the text over. */
static tcemu_status write_text(struct cli *cli, const char *option, char *text)
{
    tcemu_status status = text ? file_write(cli_value(cli, option), text, strlen(text), cli->findings)
                               : report_out_of_memory(cli->findings);
    free(text);
    return status;
}

/* The forms that are made from the JSON report. */
static const struct form {
    const char *option;
    char *(*render)(const json_t *report);
} forms[] = {
    {"json", report_text}, {"junit", report_junit}, {"html", report_html}, {"timeline", report_timeline}};

static tcemu_status write_form(struct cli *cli, const struct form *form, int status)
{
    bool is_wanted = form->render == report_text ? !cli->skips_json : !cli->misused;
    if (!cli_value(cli, form->option) || !is_wanted)
        return TCEMU_OK;
    json_t *document = report_document(cli->context);
    bool is_whole = json_object_set_new(document, "status", json_integer(status)) == 0 &&
                    json_object_update(document, cli->members) == 0;
    char *text = is_whole ? form->render(document) : NULL;
    json_decref(document);
    return write_text(cli, form->option, text);
}

static int first_failure(int earlier, tcemu_status later)
{
    return earlier ? earlier : (int)later;
}

static int write_outputs(struct cli *cli, int status)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        status = first_failure(status, report(cli->findings, FINDING_FILE_ERROR, NULL,
                                              "cannot write the output: %s", strerror(errno)));
    /* In `replay --sarif my.trace`, the trace is not meant for the log. */
    if (cli_value(cli, "sarif") && !cli->misused)
        status = first_failure(status, write_text(cli, "sarif", tcemu_report_sarif(cli->context)));
    for (const struct form *form = forms; form < forms + ARRAY_SIZE(forms); form++)
        status = first_failure(status, write_form(cli, form, status));
    return status;
}

static void print_summary(const struct cli *cli)
{
    static const struct {
        const char *severity, *noun;
    } groups[] = {{"error", "error"}, {"warning", "warning"}, {"pedantic", "pedantic finding"}};
    const char *separator = "tcemu: ";
    uint64_t repeats = 0;
    for (size_t group = 0; group < ARRAY_SIZE(groups); group++) {
        size_t count = 0;
        for (size_t i = 0; i < findings_count(cli->findings); i++) {
            const tcemu_finding *finding = findings_get(cli->findings, i);
            if (strcmp(finding->severity, groups[group].severity) == 0) {
                count++;
                repeats += finding->count - 1;
            }
        }
        if (count) {
            fprintf(stderr, "%s%zu %s%s", separator, count, groups[group].noun, plural(count));
            separator = ", ";
        }
    }
    if (repeats)
        fprintf(stderr, " (and %" PRIu64 " repeat%s)", repeats, plural(repeats));
    if (tcemu_verdict(cli->context) != findings_status(cli->findings))
        fputs(", which --werror makes a failure", stderr);
    fputs("; `tcemu explain ID` says more\n", stderr);
}

/* A fault that was found stands. All else, the status of a program that was killed too, is no verdict. */
static int mark_incomplete(struct cli *cli, int status)
{
    progress_erase();
    const tcemu_status no_verdict = interrupt_report(cli->findings);
    json_object_set_new(cli->members, "interrupted", json_true());
    return status == TCEMU_FAULT || findings_status(cli->findings) == TCEMU_FAULT ? TCEMU_FAULT : no_verdict;
}

static void print_timing(struct cli *cli)
{
    json_t *document = report_document(cli->context);
    char *text = report_timing(document);
    fputs(text ? text : "", stderr);
    free(text);
    json_decref(document);
}

int cli_finish(struct cli *cli, int status)
{
    if (status == TCEMU_OK && cli->context->options.werror)
        status = tcemu_verdict(cli->context);
    if (interrupt_is_caught())
        status = mark_incomplete(cli, status);
    status = write_outputs(cli, status);
    for (size_t i = cli->told; i < findings_count(cli->findings); i++)
        terminal_show(stderr, findings_get(cli->findings, i));
    if (cli->sums_up && !cli->misused && cli->context->options.timing)
        print_timing(cli);
    if (cli->sums_up && !cli->misused && findings_count(cli->findings) > 0)
        print_summary(cli);
    interrupt_release(); /* a shell leaves a loop only if the signal has ended the command */
    return status;
}
