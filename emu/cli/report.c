/* tcemu report. */
#include <sys/stat.h>

#include "base/file.h"
#include "base/terminal.h"
#include "cli/commands.h"
#include "report/join.h"
#include "report/outcome.h"

static bool holds_shard(const char *path)
{
    struct stat file;
    struct findings ignored = {0};
    json_t *document = stat(path, &file) == 0 && S_ISREG(file.st_mode) ? report_load(path, &ignored) : NULL;
    const bool is_shard = json_object_get(document, "shard");
    json_decref(document);
    findings_free(&ignored);
    return is_shard;
}

/* In `tcemu report --json shard-*.json`, the first shard is not meant for the output. */
static tcemu_status protect_inputs(struct cli *cli)
{
    static const char *const outputs[] = {"json", "junit", "html"};
    for (size_t i = 0; i < ARRAY_SIZE(outputs); i++) {
        const char *output = cli_value(cli, outputs[i]);
        bool is_input = output && holds_shard(output);
        for (char **path = cli->operands; output && *path; path++)
            is_input |= file_is_same(output, *path);
        if (is_input)
            return cli_usage_error(cli, "--%s would overwrite the report %s", outputs[i], output);
    }
    return cli->operand_count ? TCEMU_OK : cli_usage_error(cli, "give the JSON reports to read");
}

/* The problems with the files become findings of the joined report, after all that the cases refer to. */
static bool add_problems(struct cli *cli, json_t *joined)
{
    json_t *own = report_document(cli->context);
    const int status = worse_status((int)integer_at(joined, "status"), findings_status(cli->findings));
    const bool is_added =
        json_array_extend(json_object_get(joined, "findings"), json_object_get(own, "findings")) == 0 &&
        json_object_set_new(joined, "status", json_integer(status)) == 0;
    json_decref(own);
    return is_added;
}

/* Takes the text over. */
static void print_line(struct text *line)
{
    struct text shown = {0};
    text_puts_escaped(&shown, text_string(line));
    puts(text_string(&shown));
    text_free(&shown);
    text_free(line);
}

/* Returns the command that repeats the first of them, or NULL. */
static const char *print_cases(const json_t *joined, enum outcome outcome)
{
    const char *command = NULL;
    const json_t *which;
    size_t i;
    json_array_foreach (json_object_get(joined, "cases"), i, which) {
        struct text line = {0};
        if (outcome_of(which) != outcome)
            continue;
        text_printf(&line, "%-9s  %s", outcome_names[outcome], text_at(which, "name"));
        print_line(&line);
        command = command ? command : string_at(which, "command");
    }
    return command;
}

static void print_summary(const json_t *joined)
{
    struct text line = {0};
    const char *failed = print_cases(joined, OUTCOME_FAILED),
               *undecided = print_cases(joined, OUTCOME_UNDECIDED);
    const size_t parts = json_array_size(json_object_get(joined, "parts"));
    if (parts > 1)
        printf("Joined %zu reports.\n", parts);
    put_verdict(&line, joined);
    print_line(&line);
    if (json_array_size(json_object_get(joined, "cases")) > 0) {
        put_gpu_coverage(&line, joined);
        print_line(&line);
    }
    if (failed || undecided) {
        text_printf(&line, "To repeat the first: %s", failed ? failed : undecided);
        print_line(&line);
    }
}

static void show_findings(struct cli *cli, const json_t *joined)
{
    struct findings findings = {0};
    report_read_findings(joined, &findings);
    const size_t count = findings_count(&findings);
    cli->told = findings_count(cli->findings);
    for (size_t i = cli_value(cli, "quiet") ? count - MIN(cli->told, count) : 0; i < count; i++)
        terminal_show(stderr, findings_get(&findings, i));
    findings_free(&findings);
}

static int run_report(struct cli *cli)
{
    if (protect_inputs(cli) != TCEMU_OK) {
        cli->skips_json = true;
        return TCEMU_BAD_INPUT;
    }
    json_t *joined = reports_join(cli->operands, cli->operand_count, cli->findings);
    if (!joined || !add_problems(cli, joined) || json_object_update(cli->members, joined) != 0) {
        json_decref(joined);
        return report_out_of_memory(cli->findings);
    }
    show_findings(cli, joined);
    print_summary(joined);
    const int status = (int)integer_at(joined, "status");
    json_decref(joined);
    return status;
}

const struct command report_command = {
    .name = "report",
    .operands = "REPORT.json...",
    .summary = "join JSON reports into one summary, exit status, JUnit file or web page",
    .details =
        "It takes what --json wrote for any command, or the shards of `tcemu verify --shard I/N`. The exit status\n"
        "is 1 if any has a fault, and otherwise 2 if a shard is missing, repeated or from another plan.\n\n"
        "  tcemu report shard-*.json --junit gate.xml --html gate.html\n",
    .shared_options = OPTION_JSON | OPTION_JUNIT | OPTION_HTML,
    .options = (const struct cli_option[]){{"quiet", NULL, "do not print the reports' findings"}, {0}},
    .run = run_report,
};
