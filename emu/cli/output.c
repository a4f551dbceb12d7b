#include "cli/output.h"

#include <errno.h>
#include <inttypes.h>

#include "base/file.h"
#include "base/terminal.h"

static tcemu_status write_report(struct cli *cli, const char *option, char *(*render)(const tcemu_context *))
{
    const char *path = cli_value(cli, option);
    if (!path)
        return TCEMU_OK;
    char *text = render(cli->context);
    tcemu_status status =
        text ? file_write(path, text, strlen(text), cli->findings) : report_out_of_memory(cli->findings);
    free(text);
    return status;
}

static tcemu_status write_outputs(struct cli *cli)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        return report(cli->findings, FINDING_FILE_ERROR, NULL, "cannot write the output: %s",
                      strerror(errno));
    /* In `replay --sarif my.trace`, the trace is not meant for the log. */
    tcemu_status sarif = cli->misused ? TCEMU_OK : write_report(cli, "sarif", tcemu_report_sarif);
    tcemu_status json = cli->wrote_json ? TCEMU_OK : write_report(cli, "json", tcemu_report_json);
    return sarif != TCEMU_OK ? sarif : json;
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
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

int cli_finish(struct cli *cli, int status)
{
    tcemu_status written = write_outputs(cli);
    status = status ? status : (int)written;
    if (status == TCEMU_OK && cli->context->options.werror)
        status = tcemu_verdict(cli->context);
    for (size_t i = cli->told; i < findings_count(cli->findings); i++)
        terminal_show(stderr, findings_get(cli->findings, i));
    if (cli->sums_up && !cli->misused && findings_count(cli->findings) > 0)
        print_summary(cli);
    return status;
}
