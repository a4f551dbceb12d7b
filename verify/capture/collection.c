#include "verify/capture/collection.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

#include "base/file.h"
#include "base/interrupt.h"
#include "base/number.h"
#include "cli/companion.h"
#include "cli/spawn.h"
#include "verify/capture/capture.h"
#include "verify/capture/protocol.h"
#include "verify/device/gpu_side.h"

#define MODULE_VARIABLE "TCEMU_CAPTURE_MODULE"

enum { DEFAULT_RUNS = 3, MOST_RUNS = 10000 };

tcemu_status launch_choice_read(struct launch_choice *self, struct cli *cli)
{
    *self = (struct launch_choice){cli_value(cli, "kernel"), 1, UINT64_MAX};
    const char *range = cli_value(cli, "launches");
    if (!range || parse_range(range, &self->first, &self->last))
        return TCEMU_OK;
    return cli_usage_error(cli, "--launches is N, FIRST-LAST or FIRST-, counted from 1; not `%s`", range);
}

static bool set_text(const char *variable, const char *value)
{
    return (value ? setenv(variable, value, true) : unsetenv(variable)) == 0;
}

static bool set_number(const char *variable, uint64_t value)
{
    char digits[sizeof "18446744073709551615"];
    snprintf(digits, sizeof digits, "%" PRIu64, value);
    return set_text(variable, digits);
}

static tcemu_status export_options(struct cli *cli)
{
    struct launch_choice choice;
    uint64_t runs = DEFAULT_RUNS, seconds = 0;
    if (launch_choice_read(&choice, cli) != TCEMU_OK ||
        cli_number(cli, "runs", 1, MOST_RUNS, &runs) != TCEMU_OK ||
        gpu_side_timeout(cli, &seconds) != TCEMU_OK)
        return TCEMU_BAD_INPUT;
    const char *given = cli_value(cli, "ptx");
    char *ptx = given ? realpath(given, NULL) : NULL;
    if (given && !ptx)
        return report(cli->findings, FINDING_FILE_ERROR, NULL, "cannot read %s: %s", given, strerror(errno));
    bool set = set_text(PTX_VARIABLE, ptx) && set_text(KERNEL_VARIABLE, choice.kernel) &&
               set_number(FIRST_VARIABLE, choice.first) && set_number(LAST_VARIABLE, choice.last) &&
               set_number(RUNS_VARIABLE, runs) && set_number(SECONDS_VARIABLE, seconds);
    free(ptx);
    return set ? TCEMU_OK : report_out_of_memory(cli->findings);
}

static tcemu_status export_module(struct findings *findings)
{
    if (CUDA_ABSENT[0]) {
        report(findings, FINDING_BAD_INPUT, NULL,
               "this tcemu cannot capture launches: it was built without the CUDA Toolkit (%s)", CUDA_ABSENT);
        report_help(findings, "capture them with another build, and check them here with --load");
        return TCEMU_BAD_INPUT;
    }
    char *module = companion_library("capture.so", findings);
    tcemu_status status = module ? TCEMU_OK : TCEMU_BAD_INPUT;
    if (module && strchr(module, ':'))
        status = report(findings, FINDING_FILE_ERROR, NULL,
                        "the loader cannot take %s, whose path has a colon", module);
    else if (module && !set_text(MODULE_VARIABLE, module))
        status = report_out_of_memory(findings);
    free(module);
    return status;
}

static tcemu_status export_folder(const struct collection *self, struct findings *findings)
{
    struct text tally = {0};
    text_printf(&tally, "%s/tally", self->scratch.path);
    bool set = !tally.failed && set_text(TALLY_VARIABLE, tally.data) &&
               set_text(FOLDER_VARIABLE, collection_folder(self));
    tcemu_status status = set ? file_write(tally.data, "", 0, findings) : report_out_of_memory(findings);
    text_free(&tally);
    return status;
}

tcemu_status collection_open(struct collection *self, const char *save_in, struct cli *cli)
{
    /* The module is added last, so that it has the driver that any other has chosen, and the runner has no
     * shim. */
    *self = (struct collection){0};
    gpu_side_put_runner(&self->script, cli);
    text_puts(&self->script,
              "/bin/sh -c 'LD_AUDIT=${LD_AUDIT:+$LD_AUDIT:}$" MODULE_VARIABLE " exec \"$@\"' tcemu \"$@\"");
    tcemu_status status = self->script.failed ? report_out_of_memory(cli->findings) : export_options(cli);
    if (status == TCEMU_OK)
        status = export_module(cli->findings);
    if (status == TCEMU_OK)
        status = folder_open_temporary(&self->scratch, cli->findings);
    if (status == TCEMU_OK && save_in)
        status = folder_open_for_saving(&self->saved, save_in, cli->findings);
    return status == TCEMU_OK ? export_folder(self, cli->findings) : status;
}

void collection_close(struct collection *self)
{
    folder_close(&self->scratch);
    folder_close(&self->saved);
    text_free(&self->script);
}

tcemu_status collection_set_rounds(uint64_t rounds, struct findings *findings)
{
    return set_number(ROUNDS_VARIABLE, rounds) ? TCEMU_OK : report_out_of_memory(findings);
}

tcemu_status collection_list(const struct collection *self, struct paths *paths, uint64_t *launches,
                             struct findings *findings)
{
    struct text tally = {0};
    tcemu_status status = file_read(getenv(TALLY_VARIABLE), &tally, findings);
    *launches = tally.length;
    for (size_t i = 0; i < tally.length && status == TCEMU_OK; i++) {
        if (tally.data[i] != TALLY_CHOSEN)
            continue;
        struct text path = {0};
        capture_put_path(&path, collection_folder(self), i + 1);
        if (path.failed || !VEC_PUSH(&paths->list, path.data)) {
            text_free(&path);
            status = report_out_of_memory(findings);
        }
    }
    text_free(&tally);
    return status;
}

static tcemu_status spawn_program(const struct collection *self, struct cli *cli, int *exit_status)
{
    char *const shell[] = {(char *)"sh", (char *)"-c", self->script.data, (char *)"tcemu"};
    char **argv = calloc(ARRAY_SIZE(shell) + cli->operand_count + 1, sizeof *argv);
    if (!argv)
        return report_out_of_memory(cli->findings);
    memcpy(argv, shell, sizeof shell);
    memcpy(argv + ARRAY_SIZE(shell), cli->operands, cli->operand_count * sizeof *argv);
    sigset_t signals;
    sigprocmask(SIG_BLOCK, NULL, &signals);
    const bool started = spawn_and_wait(argv, exit_status, cli->findings);
    sigprocmask(SIG_SETMASK, &signals, NULL); /* it leaves them blocked, and what follows may be long */
    free(argv);
    json_object_set_new(cli->members, "program_status", json_integer(*exit_status));
    return started ? TCEMU_OK : TCEMU_BAD_INPUT;
}

tcemu_status collection_run_program(const struct collection *self, struct cli *cli, struct paths *paths,
                                    int *exit_status)
{
    uint64_t launches = 0;
    tcemu_status status = spawn_program(self, cli, exit_status);
    if (status == TCEMU_OK)
        status = collection_list(self, paths, &launches, cli->findings);
    if (status != TCEMU_OK || launches || interrupt_is_caught())
        return status;
    status = report(cli->findings, FINDING_BAD_INPUT, NULL, "%s ended with status %d, and no launch was seen",
                    cli->operands[0], *exit_status);
    if (*exit_status == 0)
        report_help(cli->findings,
                    "it and any runner must pass the environment on, and share $TMPDIR with tcemu");
    return status;
}
