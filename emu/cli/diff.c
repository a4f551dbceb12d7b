/* tcemu diff */
#include <stdio.h>

#include "base/interrupt.h"
#include "base/progress.h"
#include "cli/commands.h"
#include "debug/diff.h"

static int run_diff(struct cli *cli)
{
    if (cli->operand_count != 2)
        return cli_usage_error(cli, "diff takes two traces");
    interrupt_catch();
    cli->context->options.keeps_going = progress_tick;
    struct trace *first, *second = NULL;
    struct text text = {0};
    tcemu_status status = context_load_trace(cli->context, cli->operands[0], &first);
    if (status == TCEMU_OK)
        status = context_load_trace(cli->context, cli->operands[1], &second);
    if (status == TCEMU_OK)
        status = diff_traces(first, second, &cli->context->options, &text, cli->findings);
    progress_end();
    fputs(text_string(&text), stdout);
    text_free(&text);
    trace_free(first);
    trace_free(second);
    return status;
}

const struct command diff_command = {
    .name = "diff",
    .operands = "TRACE TRACE",
    .summary = "show the first operation in which two traces differ",
    .details =
        "Both are replayed, and each warp is compared with itself by what it does: spelling, loops and the\n"
        "order in which warps take turns do not count. The exit status is 1 if they differ.\n",
    .shared_options = OPTION_ARCH | OPTION_ALLOW_FILES,
    .run = run_diff,
};
