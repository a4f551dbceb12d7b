/* tcemu replay */
#include <stdio.h>

#include "base/file.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/companion.h"
#include "cli/prompt.h"
#include "cli/replay_options.h"
#include "trace/replay.h"

static void print_summary(FILE *to, const char *path, const tcemu_replay_summary *summary,
                          tcemu_status status)
{
    struct text text = {0};
    text_puts_escaped(&text, path);
    text_put_count(&text, ": ", summary->ctas, "CTA");
    text_put_count(&text, " of ", summary->threads, "thread");
    text_put_count(&text, ", ", summary->operations, "operation");
    if (summary->tma_loads)
        text_put_count(&text, ", ", summary->tma_loads, "TMA load");
    if (summary->mmas)
        text_put_count(&text, ", ", summary->mmas, "MMA");
    if (summary->tma_stores)
        text_put_count(&text, ", ", summary->tma_stores, "TMA store");
    text_puts(&text, "\n  ");
    replay_put_verdict(&text, summary, status);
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
    progress_end();
    tcemu_status printed = print_values(cli, trace);
    if (status != TCEMU_BAD_INPUT)
        print_summary(cli_value(cli, "print") ? stderr : stdout, path, tcemu_get_replay_summary(trace),
                      status);
    tcemu_free_trace(trace);
    return status != TCEMU_OK ? status : printed;
}

static tcemu_status protect_traces(struct cli *cli)
{
    static const char *const outputs[] = {"record", "json", "sarif", "html", "ptx", "timeline"};
    for (size_t i = 0; i < ARRAY_SIZE(outputs); i++) {
        const char *output = cli_value(cli, outputs[i]);
        for (char **path = cli->operands; output && *path; path++) {
            if (file_is_same(output, *path)) {
                cli->skips_json = true;
                return cli_usage_error(cli, "--%s would overwrite the trace %s", outputs[i], *path);
            }
        }
    }
    return TCEMU_OK;
}

static int run_replay(struct cli *cli)
{
    if (cli->operand_count == 0) {
        cli->skips_json = true; /* in `replay --json my.trace`, the trace is not meant for the report */
        return cli_usage_error(cli, "replay needs a trace file");
    }
    if (protect_traces(cli) != TCEMU_OK)
        return TCEMU_BAD_INPUT;
    if (cli->operand_count > 1 && cli_value(cli, "record"))
        return cli_usage_error(cli, "--record takes one trace");
    if (cli_value(cli, "step") || cli_value(cli, "command"))
        return debug_at_prompt(cli);
    if (cli_value(cli, "gpu"))
        return hand_over_to_verify(cli);
    static const char *const gpu_options[] = {"each-mma", "write-expect", "ptx"};
    for (size_t i = 0; i < ARRAY_SIZE(gpu_options); i++)
        if (cli_value(cli, gpu_options[i]))
            return cli_usage_error(cli, "--%s needs --gpu", gpu_options[i]);
    tcemu_status first_failure = TCEMU_OK;
    interrupt_catch();
    cli->context->options.keeps_going = progress_tick;
    for (char **path = cli->operands; *path && !interrupt_is_caught(); path++) {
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
