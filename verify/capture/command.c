#include "verify/capture/command.h"

#include <dlfcn.h>
#include <stdio.h>

#include "api/report.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "verify/capture/collection.h"
#include "verify/capture/inquiry.h"
#include "verify/capture/ledger.h"
#include "verify/device/gpu_side.h"

struct job {
    struct cli *cli;
    struct launch_choice choice;
    struct text ptx; /* of --ptx */
    bool used_ptx;
    struct collection collection;
    struct paths paths;
    struct inquiry inquiry;
    struct ledger ledger;
    int program_status;
};

static const struct cli_option own_options[] = {CAPTURE_OPTIONS};

static bool has_program(const struct cli *cli)
{
    char **word = cli->argv;
    while (*word && *word != cli->operands[0])
        word++;
    return strcmp(word[-1], "--") == 0;
}

bool asks_for_captures(const struct cli *cli)
{
    for (size_t i = 0; i < ARRAY_SIZE(own_options); i++)
        if (cli_value(cli, own_options[i].name))
            return true;
    return has_program(cli);
}

static tcemu_status check_usage(struct cli *cli)
{
    static const char *const for_catalogue[] = {"list", "gate",      "shape", "batch", "heads",   "mask",
                                                "data", "schedules", "shard", "seed",  "program", "arch"};
    static const char *const for_program[] = {"save", "runs", "gpu-timeout"};
    const bool loads = cli_value(cli, "load");
    if (loads && cli->operand_count)
        return cli_usage_error(cli, "--load takes the place of a program; to name several paths, repeat it");
    if (!loads && !(cli->operand_count && has_program(cli)))
        return cli_usage_error(cli, "a program is missing: tcemu verify [options] -- PROGRAM [ARGS]");
    if (!loads && cli_value(cli, "no-gpu"))
        return cli_usage_error(cli, "a program is verified against a GPU; with none, use `tcemu run`");
    for (size_t i = 0; i < ARRAY_SIZE(for_catalogue); i++)
        if (cli_value(cli, for_catalogue[i]))
            return cli_usage_error(cli, "--%s is for the catalogue's kernels, not for captured launches",
                                   for_catalogue[i]);
    for (size_t i = 0; loads && i < ARRAY_SIZE(for_program); i++)
        if (cli_value(cli, for_program[i]))
            return cli_usage_error(cli, "--%s is for running a program, not for --load", for_program[i]);
    return TCEMU_OK;
}

static tcemu_status read_options(struct job *job)
{
    struct cli *cli = job->cli;
    const char *name = cli_value(cli, "type"), *ptx = cli_value(cli, "ptx");
    enum type type = job->inquiry.type = name ? type_from_name(name, strlen(name)) : TYPE_NONE;
    bool is_scale = type == TYPE_UE8M0 || type == TYPE_UE4M3;
    if (name && (type_bits(type) < 8 || type_bits(type) > 64 || type_table[type].element != type || is_scale))
        return cli_usage_error(cli, "--type is one such as f32, bf16, e4m3 or s32, not `%s`", name);
    tcemu_status status = launch_choice_read(&job->choice, cli);
    if (status == TCEMU_OK && ptx)
        status = file_read(ptx, &job->ptx, cli->findings);
    text_normalise(&job->ptx);
    return status;
}

static tcemu_status require_gpu(struct cli *cli)
{
    tcemu_status status = gpu_side_require(cli);
    if (status == TCEMU_NO_GPU)
        report_help(cli->findings, "`tcemu run` needs no GPU, and nor does `tcemu verify --load`");
    return status;
}

static tcemu_status capture_program(struct job *job)
{
    struct cli *cli = job->cli;
    tcemu_status status = require_gpu(cli);
    if (status == TCEMU_OK)
        status = collection_open(&job->collection, cli_value(cli, "save"), cli);
    if (status == TCEMU_OK)
        status = collection_run_program(&job->collection, cli, &job->paths, &job->program_status);
    if (status != TCEMU_OK || !interrupt_is_caught())
        return status;
    status = interrupt_report(cli->findings);
    if (cli_value(cli, "save") && job->paths.list.count)
        report_help(cli->findings, "--load checks the launches that were saved so far");
    return status;
}

static tcemu_status find_saved(struct job *job)
{
    struct cli *cli = job->cli;
    tcemu_status status = cli_value(cli, "require-gpu") ? require_gpu(cli) : TCEMU_OK;
    VEC_FOR_EACH (given, &cli->given) {
        if (status != TCEMU_OK || strcmp(given->name, "load") != 0)
            continue;
        size_t earlier = job->paths.list.count;
        status = paths_add_captures(&job->paths, given->value, cli->findings);
        if (status == TCEMU_OK && job->paths.list.count == earlier)
            status = report(cli->findings, FINDING_BAD_INPUT, NULL,
                            "%s has no file that ends in " CAPTURE_SUFFIX, given->value);
    }
    return status == TCEMU_OK ? folder_open_temporary(&job->collection.scratch, cli->findings) : status;
}

static bool has_kernel(const char *ptx, const char *kernel)
{
    size_t length = strlen(kernel);
    for (const char *at = strstr(ptx, ".entry"); at; at = strstr(at, ".entry")) {
        at += strlen(".entry");
        at += strspn(at, " \t\n");
        if (strncmp(at, kernel, length) == 0 && strchr("( \t\n", at[length]))
            return true;
    }
    return false;
}

static bool has_no_ptx(const struct capture *capture)
{
    return capture->outcome == OUTCOME_NOT_CAPTURED &&
           strcmp(text_at(json_array_get(capture->findings, 0), "id"), "no-ptx") == 0;
}

static bool passes_over(struct job *job, const struct capture *capture)
{
    const struct launch_choice *choice = &job->choice;
    if (capture->number < choice->first || capture->number > choice->last ||
        (choice->kernel && !strstr(capture->kernel, choice->kernel)))
        return true;
    bool is_skipped = cli_value(job->cli, "skip-no-ptx") && has_no_ptx(capture);
    job->ledger.skipped += is_skipped;
    return is_skipped;
}

static tcemu_status check_capture(struct job *job, const char *path)
{
    struct cli *cli = job->cli;
    struct capture capture;
    tcemu_status status = capture_read(&capture, path, cli->findings);
    if (status == TCEMU_OK && passes_over(job, &capture)) {
        capture_free(&capture);
        return TCEMU_OK;
    }
    if (status == TCEMU_OK) {
        if (has_kernel(text_string(&job->ptx), capture.kernel)) {
            capture.origin = cli_value(cli, "ptx");
            capture.ptx = job->ptx.data;
            job->used_ptx = true;
        }
        json_object_set_new(cli->members, "gpu", json_any_string(capture.gpu));
        job->ledger.saved_path = cli_value(cli, "load") || cli_value(cli, "save") ? path : NULL;
        status = inquiry_hear(&job->inquiry, &capture);
    }
    ledger_count_launch(&job->ledger, status);
    capture_free(&capture);
    return status;
}

/* A fault if any launch has one, else the status of the first that does not pass. */
static tcemu_status check_captures(struct job *job)
{
    struct cli *cli = job->cli;
    job->inquiry.folder = collection_folder(&job->collection);
    job->inquiry.keeps_folder = cli_value(cli, "save");
    tcemu_status verdict = TCEMU_OK;
    VEC_FOR_EACH (path, &job->paths.list) {
        if (interrupt_is_caught()) {
            ledger_count_launch(&job->ledger, TCEMU_NOT_MODELLED);
            verdict = verdict == TCEMU_OK ? TCEMU_NOT_MODELLED : verdict;
            continue;
        }
        progress_show((size_t)(path - job->paths.list.items), job->ledger.failed + job->ledger.undecided,
                      job->paths.list.count, "emulating launches");
        tcemu_status status = check_capture(job, *path);
        progress_erase();
        verdict = verdict == TCEMU_OK || status == TCEMU_FAULT ? status : verdict;
    }
    if (job->ledger.passed == 0 && verdict == TCEMU_OK)
        return report(cli->findings, FINDING_BAD_INPUT, NULL, "%s leave no launch to check",
                      job->ledger.skipped ? "the kernels without PTX" : "--kernel and --launches");
    if (job->ledger.skipped)
        json_object_set_new(cli->members, "skipped_launches", json_integer((json_int_t)job->ledger.skipped));
    ledger_sum_up(&job->ledger);
    if (!cli_value(cli, "ptx") || job->used_ptx)
        return verdict;
    report(cli->findings, FINDING_BAD_INPUT, NULL, "%s has none of the kernels that were launched",
           cli_value(cli, "ptx"));
    return verdict == TCEMU_OK ? TCEMU_BAD_INPUT : verdict;
}

int verify_captures(struct cli *cli)
{
    struct job job = {cli, .ledger = {cli, .cases = json_array()}};
    job.inquiry = (struct inquiry){cli, .on_account = ledger_add_account, .user = &job.ledger};
    json_object_update_new(cli->members,
                           json_pack("{sn s[] sO}", "gpu", "kernels", "cases", job.ledger.cases));
    dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_GLOBAL); /* for its demangler, if it is there */
    tcemu_status status = check_usage(cli);
    if (status == TCEMU_OK)
        status = read_options(&job);
    if (status == TCEMU_OK)
        status = cli_value(cli, "load") ? find_saved(&job) : capture_program(&job);
    if (status == TCEMU_OK)
        status = check_captures(&job);
    if (status == TCEMU_OK && job.program_status)
        printf("But the program ended with status %d.\n", job.program_status);
    json_decref(job.ledger.cases);
    paths_free(&job.paths);
    collection_close(&job.collection);
    text_free(&job.ptx);
    return status != TCEMU_OK ? (int)status : job.program_status;
}
