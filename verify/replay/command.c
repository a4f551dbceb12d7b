/* tcemu replay --gpu */
#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "cli/replay_options.h"
#include "verify/commands.h"
#include "verify/replay/halving.h"
#include "verify/replay/write_back.h"

struct job {
    struct cli *cli;
    struct device **device; /* kept from one trace to the next of the same architecture */
    const char *path;
    struct text text;
    size_t results_at;
    struct comparison comparison;
};

static tcemu_status save_ptx(struct job *job, const char *path)
{
    struct findings *findings = job->cli->findings;
    struct text ptx = {0};
    tcemu_status status = comparison_put_ptx(&job->comparison, &ptx);
    if (status == TCEMU_OK)
        status = file_write(path, ptx.data, ptx.length, findings);
    text_free(&ptx);
    return status;
}

static void print_outcome(const struct job *job, bool wrote)
{
    const struct comparison *comparison = &job->comparison;
    struct text text = {0};
    text_puts_escaped(&text, job->path);
    text_printf(&text, ": the emulator and the %s %s\n", (*job->device)->name,
                comparison->differences ? "differ" : "agree bit for bit");
    text_printf(&text,
                "  compared %" PRIu64 " bytes of registers, %" PRIu64 " of shared and %" PRIu64
                " of global memory\n",
                comparison->register_bytes, comparison->shared_bytes, comparison->global_bytes);
    if (comparison->mmas)
        text_printf(&text, "  compared the accumulator after each of %" PRIu64 " wgmmas\n", comparison->mmas);
    text_puts(&text, wrote ? "  wrote the GPU's results into the trace\n" : "");
    fputs(text_string(&text), stdout);
    fflush(stdout); /* the next trace may take a while to assemble */
    text_free(&text);
}

static tcemu_status write_back(struct job *job)
{
    insert_results(&job->text, job->results_at, &job->comparison, (*job->device)->name);
    if (job->text.failed)
        return report_out_of_memory(job->cli->findings);
    return file_write(job->path, job->text.data, job->text.length, job->cli->findings);
}

static tcemu_status open_device(struct job *job, enum arch arch)
{
    if (*job->device && (*job->device)->arch == arch)
        return TCEMU_OK;
    device_close(*job->device);
    *job->device = NULL;
    return device_open_gpu_of(arch, job->cli->findings, job->device);
}

static tcemu_status run_job(struct job *job)
{
    struct cli *cli = job->cli;
    struct comparison *comparison = &job->comparison;
    tcemu_status status = comparison_rehearse(comparison, &cli->context->options);
    if (status == TCEMU_OK && cli_value(cli, "ptx"))
        status = save_ptx(job, cli_value(cli, "ptx"));
    if (status == TCEMU_OK)
        status = open_device(job, comparison->trace->arch);
    if (status != TCEMU_OK)
        return status;
    device_reset(*job->device);
    status = comparison_launch(comparison, *job->device);
    if (status != TCEMU_OK)
        return status;
    status = comparison_judge(comparison);
    if (status != TCEMU_OK && status != TCEMU_FAULT)
        return status;
    if (comparison->differences && comparison->additions.count)
        find_first_addition(comparison, *job->device);
    bool writes = cli_value(cli, "write-expect");
    tcemu_status written = writes ? write_back(job) : TCEMU_OK;
    print_outcome(job, writes && written == TCEMU_OK);
    if (written != TCEMU_OK)
        return written;
    return comparison->verdict != TCEMU_OK ? comparison->verdict : status;
}

static tcemu_status replay_file(struct cli *cli, struct device **device, const char *path)
{
    struct job job = {.cli = cli, .device = device, .path = path};
    char *folder = trace_folder(path);
    tcemu_status status = file_read(path, &job.text, cli->findings);
    if (cli_value(cli, "write-expect") && job.text.length) {
        if (memchr(job.text.data, 0, job.text.length))
            text_normalise(&job.text); /* UTF-16 */
        job.results_at = remove_results(&job.text);
    }
    job.comparison =
        (struct comparison){.source = {.name = path,
                                       .folder = folder,
                                       .allowed_folder = cli->context->options.allowed_folder,
                                       .text = text_string(&job.text),
                                       .size = job.text.length,
                                       .arch = cli->context->arch_is_fixed ? &cli->context->arch : NULL},
                            .findings = cli->findings,
                            .each_mma = cli_value(cli, "each-mma")};
    if (status == TCEMU_OK)
        status = run_job(&job);
    comparison_free(&job.comparison);
    text_free(&job.text);
    free(folder);
    return status;
}

static int run_gpu_replay(struct cli *cli)
{
    if (cli_value(cli, "print"))
        return cli_usage_error(cli, "--print is for a replay without --gpu");
    if (cli->operand_count > 1 && cli_value(cli, "ptx"))
        return cli_usage_error(cli, "--ptx takes one trace");
    for (char **path = cli->operands; *path; path++)
        if (strcmp(*path, "-") == 0 && cli_value(cli, "write-expect"))
            return cli_usage_error(cli, "--write-expect needs a file to write to, not standard input");
    struct device *device = NULL;
    tcemu_status first_failure = TCEMU_OK;
    interrupt_catch();
    cli->context->options.keeps_going = progress_tick;
    for (char **path = cli->operands; *path && !interrupt_is_caught(); path++) {
        tcemu_status status = replay_file(cli, &device, *path);
        first_failure = first_failure != TCEMU_OK ? first_failure : status;
        if (status == TCEMU_NO_GPU || (device && device->lost))
            break;
    }
    device_close(device);
    return first_failure;
}

const struct command gpu_replay_command = {
    .name = "replay",
    .operands = "--gpu TRACE...",
    .summary = "run a trace on the GPU and compare it with the emulator's replay",
    .shared_options = REPLAY_SHARED_OPTIONS,
    .options = replay_options,
    .run = run_gpu_replay,
};
