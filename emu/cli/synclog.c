/* tcemu synclog */
#include <stdio.h>

#include "base/file.h"
#include "cli/commands.h"
#include "debug/synclog.h"

/* A fault counts for more than a log with no verdict, such as that of a helper kernel. */
static tcemu_status worse(tcemu_status a, tcemu_status b)
{
    return a == TCEMU_OK || (a == TCEMU_NOT_MODELLED && b != TCEMU_OK) ? b : a;
}

static tcemu_status check_logs(struct cli *cli, struct synclog_reader reader)
{
    tcemu_status verdict = TCEMU_OK, status = TCEMU_OK;
    size_t logs = 0;
    for (bool has_more = true; has_more; logs += has_more) {
        struct synclog log;
        struct text summary = {0};
        status = synclog_read(&reader, &log, cli->findings);
        has_more = status == TCEMU_OK && log.first_line;
        if (has_more)
            verdict = worse(verdict, synclog_check(&log, &summary, cli->findings));
        fputs(text_string(&summary), stdout);
        text_free(&summary);
        VEC_FREE(&log.entries);
    }
    if (status != TCEMU_OK || logs)
        return worse(verdict, status);
    report(cli->findings, FINDING_BAD_INPUT, NULL, "%s has no line `synclog start`", reader.file);
    report_help(cli->findings,
                "build with -DCUTLASS_ENABLE_SYNCLOG and save the standard output; a kernel that "
                "hangs prints nothing, but `tcemu run` says why it does");
    return TCEMU_BAD_INPUT;
}

static tcemu_status check_file(struct cli *cli, const char *path)
{
    struct text text = {0};
    tcemu_status status = file_read(path, &text, cli->findings);
    text_normalise(&text);
    for (size_t i = 0; i < text.length; i++) /* the program's own output may be anything */
        if (!text.data[i])
            text.data[i] = ' ';
    if (status == TCEMU_OK)
        status = check_logs(cli, (struct synclog_reader){path, .at = text_string(&text)});
    text_free(&text);
    return status;
}

static int run_synclog(struct cli *cli)
{
    const char *json = cli_value(cli, "json");
    bool is_log = cli->operand_count == 0; /* as in `synclog --json my.log` */
    for (char **path = cli->operands; json && *path; path++)
        is_log |= file_is_same(json, *path);
    cli->skips_json = is_log;
    if (is_log)
        return cli_usage_error(cli,
                               cli->operand_count ? "--json would overwrite a log" : "synclog needs a file");
    tcemu_status verdict = TCEMU_OK;
    for (char **path = cli->operands; *path; path++)
        verdict = worse(verdict, check_file(cli, *path));
    return verdict;
}

const struct command synclog_command = {
    .name = "synclog",
    .operands = "FILE...",
    .summary = "check the barriers and descriptors in CUTLASS's event log",
    .details = "FILE is the output of a program built with -DCUTLASS_ENABLE_SYNCLOG; `-` is standard input.\n"
               "docs/debugging.md says what such a log can and cannot show.\n",
    .shared_options = OPTION_JSON,
    .run = run_synclog,
};
