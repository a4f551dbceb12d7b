/* tcemu replay */
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/companion.h"
#include "cli/replay_options.h"

static void put_count(struct text *text, const char *before, uint64_t count, const char *noun)
{
    text_printf(text, "%s%" PRIu64 " %s%s", before, count, noun, count == 1 ? "" : "s");
}

static void put_verdict(struct text *text, const tcemu_replay_summary *summary, tcemu_status status)
{
    if (summary->mismatches) {
        text_printf(text, "  failed: %" PRIu64, summary->mismatches);
        put_count(text, " of ", summary->checks, "expected result");
        text_puts(text, summary->mismatches == 1 ? " differs" : " differ");
    } else if (status != TCEMU_OK) {
        text_puts(text, status == TCEMU_NOT_MODELLED ? "  no verdict" : "  failed");
    } else if (summary->checks == 0) {
        text_puts(text, "  ok: it ran to its end; it has no expect lines, so no value was checked");
    } else {
        put_count(text, "  ok: ", summary->checks, "expected result");
        text_printf(text, " match%s bit for bit", summary->checks == 1 ? "es" : "");
        if (summary->gpu_checks)
            text_printf(text, "; %" PRIu64 " recorded on a GPU", summary->gpu_checks);
        if (summary->emulator_checks)
            text_printf(text, "; %" PRIu64 " recorded in the emulator", summary->emulator_checks);
    }
}

static void print_summary(FILE *to, const char *path, const tcemu_replay_summary *summary,
                          tcemu_status status)
{
    struct text text = {0};
    text_puts_escaped(&text, path);
    put_count(&text, ": ", summary->ctas, "CTA");
    put_count(&text, " of ", summary->threads, "thread");
    put_count(&text, ", ", summary->operations, "operation");
    if (summary->tma_loads)
        put_count(&text, ", ", summary->tma_loads, "TMA load");
    if (summary->mmas)
        put_count(&text, ", ", summary->mmas, "MMA");
    if (summary->tma_stores)
        put_count(&text, ", ", summary->tma_stores, "TMA store");
    text_puts(&text, "\n");
    put_verdict(&text, summary, status);
    fprintf(to, "%s\n", text_string(&text));
    text_free(&text);
}

static tcemu_status print_values(struct cli *cli, const tcemu_trace *trace)
{
    VEC_FOR_EACH (option, &cli->given) {
        char *values;
        if (strcmp(option->name, "print") != 0)
            continue;
        tcemu_status status = tcemu_print_trace_values(cli->context, trace, option->value, &values);
        if (status != TCEMU_OK)
            return status;
        fputs(values, stdout);
        free(values);
    }
    return TCEMU_OK;
}

/* With --print, standard output has nothing but values, for other programs to read. */
static tcemu_status replay_file(struct cli *cli, const char *path)
{
    tcemu_trace *trace;
    tcemu_status status = tcemu_load_trace(cli->context, path, &trace);
    if (status != TCEMU_OK)
        return status;
    status = tcemu_replay(cli->context, trace);
    tcemu_status printed = print_values(cli, trace);
    if (status != TCEMU_BAD_INPUT)
        print_summary(cli_value(cli, "print") ? stderr : stdout, path, tcemu_get_replay_summary(trace),
                      status);
    tcemu_free_trace(trace);
    return status != TCEMU_OK ? status : printed;
}

static bool same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static tcemu_status protect_traces(struct cli *cli)
{
    static const char *const outputs[] = {"record", "json", "sarif", "ptx"};
    for (size_t i = 0; i < ARRAY_SIZE(outputs); i++) {
        const char *output = cli_value(cli, outputs[i]);
        for (char **path = cli->operands; output && *path; path++) {
            if (same_file(output, *path)) {
                cli->wrote_json = true;
                return cli_usage_error(cli, "--%s would overwrite the trace %s", outputs[i], *path);
            }
        }
    }
    return TCEMU_OK;
}

static int run_replay(struct cli *cli)
{
    if (cli->operand_count == 0) {
        cli->wrote_json = true; /* in `replay --json my.trace`, the trace is not meant for the report */
        return cli_usage_error(cli, "replay needs a trace file");
    }
    if (protect_traces(cli) != TCEMU_OK)
        return TCEMU_BAD_INPUT;
    if (cli->operand_count > 1 && cli_value(cli, "record"))
        return cli_usage_error(cli, "--record takes one trace");
    if (cli_value(cli, "gpu"))
        return hand_over_to_verify(cli);
    if (cli_value(cli, "write-expect") || cli_value(cli, "ptx"))
        return cli_usage_error(cli, "--%s needs --gpu", cli_value(cli, "ptx") ? "ptx" : "write-expect");
    tcemu_status first_failure = TCEMU_OK;
    for (char **path = cli->operands; *path; path++) {
        tcemu_status status = replay_file(cli, *path);
        first_failure = first_failure != TCEMU_OK ? first_failure : status;
    }
    return first_failure;
}

const struct command replay_command = {
    .name = "replay",
    .operands = "TRACE...",
    .summary = "replay a trace of TMA, mbarrier and tensor-core instructions",
    .details =
        "A trace is text that you write, or record with `tcemu run --record`. Its expect lines are checked\n"
        "bit for bit. `-` is standard input. docs/traces.md defines the format.\n",
    .shared_options = REPLAY_SHARED_OPTIONS,
    .options = replay_options,
    .run = run_replay,
};
