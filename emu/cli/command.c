#include "cli/command.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"
#include "base/suggest.h"
#include "cli/output.h"

enum { HELP_COLUMN = 25 };

static const struct shared_option {
    unsigned group;
    struct cli_option option;
    const char *setting; /* its name for tcemu_set_option, or NULL */
    const char *flag_value;
} shared_options[] = {
    {OPTION_ARCH, {"arch", "ARCH", "sm_90a or sm_100a (default: as the input needs)"}, .setting = "arch"},
    {OPTIONS_EXECUTION, {"no-check", NULL, "report only what stops the kernel"}, "check", "no"},
    {OPTIONS_EXECUTION,
     {"pedantic", NULL, "also report what the ISA forbids but working kernels do"},
     "pedantic",
     "yes"},
    {OPTIONS_EXECUTION, {"werror", NULL, "exit with status 1 after a warning too"}, "werror", "yes"},
    {OPTIONS_EXECUTION,
     {"suppress", "ID[@FILE[:LINE]]", "leave these findings out; may be repeated"},
     .setting = "suppress"},
    {OPTIONS_EXECUTION,
     {"suppressions", "FILE", "leave out the findings that a file lists"},
     .setting = "suppressions"},
    {OPTIONS_EXECUTION,
     {"schedule", "SEED", "interleave warps in another legal order"},
     .setting = "schedule"},
    {OPTIONS_GRID, {"threads", "N", "host threads (default: one for each processor)"}, .setting = "threads"},
    {OPTIONS_GRID, {"sms", "N", "multiprocessors (default: 132; 148 for sm_100a)"}, .setting = "sms"},
    {OPTIONS_GRID, {"max-steps", "N", "stop a cluster after N instructions"}, .setting = "max-steps"},
    {OPTIONS_GRID,
     {"sample", "N", "emulate only N clusters of each launch, and so only their tiles"},
     .setting = "sample"},
    {OPTIONS_LAUNCH_CHOICE,
     {"kernel", "TEXT", "check only kernels with this in their names"},
     .setting = "kernel"},
    {OPTIONS_LAUNCH_CHOICE,
     {"launches", "N[-[M]]", "check only these launches, counted from 1"},
     .setting = "launches"},
    {OPTIONS_LAUNCH_CHOICE,
     {"once", NULL, "do not check a launch that repeats an earlier one"},
     "once",
     "yes"},
    {OPTION_ALLOW_FILES,
     {"allow-files", "FOLDER", "let a trace name files there, as well as in its own"},
     .setting = "allow-files"},
    {OPTIONS_TIMING, {"timing", NULL, "estimate the cycles, and say where they go"}, "timing", "yes"},
    {OPTIONS_TIMING,
     {"profile", "CHIP", "time for h100, h200, b200, or the chip in a file"},
     .setting = "profile"},
    {OPTIONS_TIMING, {"cold-l2", NULL, "time as if the L2 cache had been flushed"}, "cold-l2", "yes"},
    {OPTIONS_TIMING, {"timeline", "FILE", "write a timeline that opens in Perfetto"}, "timeline", "yes"},
    {OPTION_JSON, {"json", "FILE", "write the report as JSON"}, .setting = NULL},
    {OPTION_JUNIT, {"junit", "FILE", "write the cases as JUnit XML, for a CI server"}, .setting = NULL},
    {OPTION_HTML, {"html", "FILE", "write the report as a web page"}, .setting = NULL},
    {OPTION_SARIF, {"sarif", "FILE", "write the findings as SARIF, for code review"}, .setting = NULL},
    {OPTION_RECORD, {"record", "FILE", "write what one cluster does as a trace"}, .setting = "record"},
    {OPTIONS_RECORD_CHOICE, {"record-launch", "N", "record the Nth launch"}, .setting = "record-launch"},
    {OPTIONS_RECORD_CHOICE,
     {"record-block", "X,Y,Z", "record this block's cluster"},
     .setting = "record-block"},
};

/* The command's own options, then its shared ones. NULL after the last. */
static const struct cli_option *nth_option(const struct command *command, size_t n)
{
    for (const struct cli_option *option = command->options; option && option->name; option++)
        if (n-- == 0)
            return option;
    for (size_t i = 0; i < ARRAY_SIZE(shared_options); i++)
        if (command->shared_options & shared_options[i].group && n-- == 0)
            return &shared_options[i].option;
    return NULL;
}

static void print_command_help(const struct command *command)
{
    printf("usage: tcemu %s [options] %s\n\n%c%s.\n", command->name, command->operands,
           toupper((unsigned char)command->summary[0]), command->summary + 1);
    if (command->details)
        printf("\n%s", command->details);
    if (nth_option(command, 0))
        printf("\noptions:\n");
    const struct cli_option *option;
    for (size_t n = 0; (option = nth_option(command, n)) != NULL; n++) {
        int width = printf("  --%s %s", option->name, option->argument ? option->argument : "");
        if (width >= HELP_COLUMN)
            width = printf("\n") - 1;
        printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
    }
}

static void print_overview(FILE *to, const struct command *const *commands)
{
    fputs("usage: tcemu COMMAND [options] ...\n\n", to);
    for (; *commands; commands++)
        fprintf(to, "  %-8s %s\n", (*commands)->name, (*commands)->summary);
    fputs("\n`tcemu COMMAND --help` says more.\n"
          "Exit status: 0 clean; 1 an error finding or a mismatch; 2 bad usage or unreadable input;\n"
          "3 something is not modelled; 77 a GPU is required and there is none.\n",
          to);
}

tcemu_status cli_usage_error(struct cli *cli, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tcemu_status status = vreport(cli->findings, FINDING_BAD_INPUT, NULL, format, arguments);
    va_end(arguments);
    report_help(cli->findings, "see `tcemu %s --help`", cli->argv[1]);
    cli->misused = true;
    return status;
}

const char *cli_value(const struct cli *cli, const char *name)
{
    const char *value = NULL;
    VEC_FOR_EACH (given, &cli->given)
        if (strcmp(given->name, name) == 0)
            value = given->value;
    return value;
}

tcemu_status cli_number(struct cli *cli, const char *name, uint64_t least, uint64_t most, uint64_t *value)
{
    const char *text = cli_value(cli, name);
    if (text && (!parse_integer(text, strlen(text), 10, value) || *value < least || *value > most))
        return cli_usage_error(cli, "--%s is a whole number from %" PRIu64 " to %" PRIu64 ", not `%s`", name,
                               least, most, text);
    return TCEMU_OK;
}

/* A file of suppressions is handed on as its lines, since it may be a pipe, or a child be in another folder.
 */
static tcemu_status apply_setting(struct cli *cli, struct cli_setting setting)
{
    const struct suppressions *suppressions = &cli->context->options.suppressions;
    size_t known = suppressions->list.count;
    tcemu_status status = tcemu_set_option(cli->context, setting.name, setting.value);
    bool kept =
        strncmp(setting.name, "suppress", strlen("suppress")) == 0 || VEC_PUSH(&cli->settings, setting);
    for (size_t i = known; kept && i < suppressions->list.count; i++)
        kept = VEC_PUSH(&cli->settings,
                        (struct cli_setting){"suppress", .value = suppressions->list.items[i].text});
    return kept ? status : report_out_of_memory(cli->findings);
}

static tcemu_status apply_option(struct cli *cli, const struct cli_option *option, const char *value)
{
    if (!VEC_PUSH(&cli->given, (struct cli_setting){option->name, .value = value}))
        return report_out_of_memory(cli->findings);
    for (const struct shared_option *shared = shared_options;
         shared < shared_options + ARRAY_SIZE(shared_options); shared++)
        if (option == &shared->option && shared->setting)
            return apply_setting(cli, (struct cli_setting){shared->setting,
                                                           shared->flag_value ? shared->flag_value : value,
                                                           option->argument ? NULL : option->name});
    return TCEMU_OK;
}

/* Reads the option at **cursor, and its value. getopt_long would take abbreviations, which a later option
 * could make ambiguous, and would take a negative number for an option. */
static tcemu_status parse_option(struct cli *cli, const struct command *command, char ***cursor)
{
    const char *word = **cursor, *name = word + strspn(word, "-");
    size_t length = strcspn(name, "=");
    struct suggestion suggestion = suggestion_for(name, length);
    const struct cli_option *option;
    for (size_t n = 0; (option = nth_option(command, n)) != NULL; n++) {
        if (strlen(option->name) == length && strncmp(option->name, name, length) == 0)
            break;
        suggestion_offer(&suggestion, option->name, strlen(option->name));
    }
    if (!option) {
        tcemu_status status = cli_usage_error(cli, "%s has no option `%s`", command->name, word);
        if (suggestion.best)
            report_help(cli->findings, "did you mean `--%s`?", suggestion.best);
        return status;
    }
    if (!option->argument)
        return name[length] ? cli_usage_error(cli, "--%s takes no value", option->name)
                            : apply_option(cli, option, "");
    const char *value = name[length] ? name + length + 1 : *++*cursor;
    if (!value)
        return cli_usage_error(cli, "--%s needs a value: --%s %s", option->name, option->name,
                               option->argument);
    return apply_option(cli, option, value);
}

static bool is_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static int parse_and_run(struct cli *cli, const struct command *command)
{
    bool in_options = !command->takes_any_options;
    for (char **cursor = cli->argv + 2; *cursor; cursor++) {
        const char *word = *cursor;
        if (!in_options || word[0] != '-' || !word[1] || isdigit((unsigned char)word[1])) {
            cli->operands[cli->operand_count++] = *cursor;
            in_options &= !command->stops_at_operand;
        } else if (strcmp(word, "--") == 0) {
            in_options = false;
        } else if (is_help(word)) {
            print_command_help(command);
            return TCEMU_OK;
        } else {
            tcemu_status status = parse_option(cli, command, &cursor);
            cli->misused = status != TCEMU_OK;
            if (cli->misused)
                return status;
        }
    }
    /* The page shows the timeline. */
    if (cli->context->options.timing && cli_value(cli, "html"))
        apply_setting(cli, (struct cli_setting){"timeline", .value = "yes"});
    cli->sums_up = command->shared_options & OPTIONS_EXECUTION;
    return command->run(cli);
}

static int dispatch(struct cli *cli, const struct command *const *commands)
{
    const char *name = cli->argv[1];
    if (!name || is_help(name) || strcmp(name, "help") == 0) {
        print_overview(name ? stdout : stderr, commands);
        return name ? TCEMU_OK : TCEMU_BAD_INPUT;
    }
    if (strcmp(name, "--version") == 0) {
        printf("tcemu %s\n", tcemu_version());
        return TCEMU_OK;
    }
    struct suggestion suggestion = suggestion_for(name, strlen(name));
    for (; *commands; commands++) {
        if (strcmp((*commands)->name, name) == 0)
            return parse_and_run(cli, *commands);
        suggestion_offer(&suggestion, (*commands)->name, strlen((*commands)->name));
    }
    tcemu_status status = report(cli->findings, FINDING_BAD_INPUT, NULL, "`%s` is not a tcemu command", name);
    report_help(cli->findings, "see `tcemu --help`");
    suggestion_help(&suggestion, cli->findings);
    return status;
}

int cli_main(const struct command *const *commands, int argc, char **argv)
{
    struct cli cli = {.context = tcemu_create(),
                      .argv = argv,
                      .operands = calloc((size_t)argc, sizeof(char *)),
                      .members = json_object()};
    int status = TCEMU_BAD_INPUT;
    if (cli.context && cli.operands && cli.members) {
        cli.findings = &cli.context->findings;
        status = cli_finish(&cli, dispatch(&cli, commands));
    } else {
        fputs("tcemu: error: the host is out of memory\n", stderr);
    }
    VEC_FREE(&cli.given);
    VEC_FREE(&cli.settings);
    json_decref(cli.members);
    free(cli.operands);
    tcemu_destroy(cli.context);
    return status;
}
