/* tcemu reduce */
#include <stdio.h>

#include "base/file.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "cli/commands.h"
#include "debug/reduce.h"

/* How far one of its many replays has got is not worth showing. */
static bool keeps_replaying(const char *subject, uint64_t done, uint64_t total)
{
    (void)subject, (void)done, (void)total;
    return !interrupt_is_caught();
}

static int run_reduce(struct cli *cli)
{
    const char *output = cli_value(cli, "output");
    cli->sums_up = false;
    if (cli->operand_count != 1)
        return cli_usage_error(cli, "reduce takes one trace");
    if (output && file_is_same(output, cli->operands[0]))
        return cli_usage_error(cli, "--output would overwrite the trace %s", output);
    interrupt_catch();
    cli->context->options.keeps_going = keeps_replaying;
    const struct reduction_request request = {cli_value(cli, "keep"), &cli->context->options, progress_tick};
    struct trace *trace;
    struct reduction_result result = {0};
    tcemu_status status = context_load_trace(cli->context, cli->operands[0], &trace);
    if (status == TCEMU_OK)
        status = reduce_trace(trace, &request, &result, cli->findings);
    progress_end();
    if (status == TCEMU_OK && output)
        status = file_write(output, result.text.data, result.text.length, cli->findings);
    else if (status == TCEMU_OK)
        fputs(text_string(&result.text), stdout);
    fflush(stdout);
    if (status == TCEMU_OK)
        fprintf(stderr,
                "tcemu: %zu of %zu statements and declarations keep the finding %s; it took %zu replays\n",
                result.statements_after, result.statements_before, result.id, result.replays);
    if (status == TCEMU_OK && result.is_unfinished)
        status = report(cli->findings, FINDING_INTERRUPTED, NULL,
                        "the cutting was interrupted; the trace that was written is the smallest so far");
    text_free(&result.text);
    trace_free(trace);
    return status;
}

static const struct cli_option options[] = {
    {"output", "FILE", "write the small trace there, not to standard output"},
    {"keep", "ID", "the finding to keep (default: the first error, else the first warning)"},
    {0},
};

const struct command reduce_command = {
    .name = "reduce",
    .operands = "TRACE",
    .summary = "cut a trace down to what its finding needs",
    .details =
        "Statements are left out, and data is replaced with zeros, for as long as the replay gives the\n"
        "same finding and no new one. docs/debugging.md says more.\n",
    .shared_options = OPTION_ARCH | OPTION_ALLOW_FILES | OPTIONS_EXECUTION,
    .options = options,
    .run = run_reduce,
};
