/* tcemu run: starts a program with the CUDA stand-ins in place, and gathers what they report. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/report.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "cli/commands.h"
#include "cli/companion.h"
#include "cli/spawn.h"
#include "cuda/protocol.h"

/* Takes both texts over. */
static tcemu_status set_variable(struct text *name, struct text *value, struct findings *findings)
{
    bool set = !name->failed && !value->failed && setenv(text_string(name), text_string(value), true) == 0;
    text_free(name);
    text_free(value);
    return set ? TCEMU_OK : report_out_of_memory(findings);
}

/* The program may change its working folder. */
static void put_absolute_path(struct text *text, const char *path)
{
    char *folder = *path == '/' ? NULL : getcwd(NULL, 0);
    if (folder)
        text_printf(text, "%s/", folder);
    text_puts(text, path);
    free(folder);
}

static tcemu_status export_setting(const struct cli_setting *setting, struct findings *findings)
{
    struct text name = {0}, value = {0};
    text_puts(&name, OPTION_VARIABLE_PREFIX);
    for (const char *at = setting->name; *at; at++)
        text_printf(&name, "%c", *at == '-' ? '_' : toupper((unsigned char)*at));
    const char *earlier = getenv(text_string(&name));
    if (strcmp(setting->name, "suppress") == 0 && earlier)
        text_printf(&value, "%s\n", earlier);
    if (strcmp(setting->name, "record") == 0 ||
        (strcmp(setting->name, "profile") == 0 && !profile_is_built_in(setting->value)))
        put_absolute_path(&value, setting->value);
    else
        text_puts(&value, setting->value);
    return set_variable(&name, &value, findings);
}

static tcemu_status export_redirection(struct findings *findings)
{
    char *module = companion_library("redirect.so", findings);
    tcemu_status status = TCEMU_BAD_INPUT;
    if (module && strchr(module, ':')) {
        report(findings, FINDING_FILE_ERROR, NULL, "the loader cannot take %s, whose path has a colon",
               module);
        report_help(findings, "move tcemu to another folder");
    } else if (module) {
        struct text name = {0}, modules = {0};
        const char *others = getenv("LD_AUDIT");
        text_puts(&name, "LD_AUDIT");
        text_printf(&modules, others && *others ? "%s:%s" : "%s", module, others);
        status = set_variable(&name, &modules, findings);
    }
    free(module);
    return status;
}

static tcemu_status create_journal(struct text *path, struct findings *findings)
{
    const char *folder = getenv("TMPDIR");
    folder = folder && access(folder, W_OK) == 0 ? folder : P_tmpdir;
    put_absolute_path(path, folder);
    text_puts(path, "/tcemu-journal-XXXXXX");
    int file = path->failed ? -1 : mkstemp(path->data);
    if (file < 0)
        return report(findings, FINDING_FILE_ERROR, NULL, "cannot make a file in %s: %s", folder,
                      strerror(errno));
    close(file);
    return setenv(JOURNAL_VARIABLE, path->data, true) == 0 ? TCEMU_OK : report_out_of_memory(findings);
}

static bool journal_is_held(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool is_held = file >= 0 && flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (file >= 0)
        close(file);
    return is_held;
}

/* What the program has left running is waited for while it uses CUDA. Anything else may be about to, or may
 * be a server that never ends, so it gets only a moment. False if a signal ends the wait. */
static bool await_orphans(const char *journal_path, const struct children *earlier, bool quiet)
{
    enum { PAUSE_MILLISECONDS = 20, PATIENT_PAUSES = 100 };
    for (unsigned idle_pauses = 0, busy_pauses = 0; idle_pauses < PATIENT_PAUSES;) {
        bool is_held = journal_is_held(journal_path);
        if (!is_held && !has_orphans(earlier))
            break;
        idle_pauses = is_held ? 0 : idle_pauses + 1;
        if (is_held && ++busy_pauses == PATIENT_PAUSES && !quiet)
            fputs("tcemu: waiting for a process that the program left running, which uses CUDA\n", stderr);
        if (!pause_for_children(PAUSE_MILLISECONDS))
            return false;
    }
    return true;
}

/* False if it cannot be started. */
static bool run_program(struct cli *cli, const char *journal_path, int *status, struct findings *findings)
{
    const bool quiet = cli_value(cli, "quiet");
    struct children earlier = {0};
    adopt_orphans(&earlier);
    const bool started = spawn_and_wait(cli->operands, status, findings);
    if (started && *status == 0 && !interrupt_is_caught() && !await_orphans(journal_path, &earlier, quiet))
        interrupt_report(findings);
    if (started && has_orphans(&earlier) && !quiet)
        fputs("tcemu: the program has left processes running, and what they go on to launch is not checked\n",
              stderr);
    VEC_FREE(&earlier.ids);
    return started;
}

static void absorb_journal(tcemu_context *context, const char *path, struct findings *findings)
{
    struct text journal = {0};
    file_read(path, &journal, findings);
    for (size_t at = 0; at < journal.length; at += strlen(journal.data + at) + 1)
        report_absorb(context, journal.data + at);
    struct stat file;
    if ((journal.length && journal.data[journal.length - 1]) ||
        (stat(path, &file) == 0 && file.st_mode & S_IXUSR)) {
        report(findings, FINDING_FILE_ERROR, NULL,
               "some launches or findings are lost: they could not be written to %s", path);
        report_help(findings, "make room on that disk, or set TMPDIR");
    }
    text_free(&journal);
}

/* Changes whenever a file is written or replaced. */
static uint64_t file_version(const char *path)
{
    struct stat file;
    if (!path || stat(path, &file) != 0)
        return 0;
    if (!S_ISREG(file.st_mode))
        return UINT64_MAX;
    return hash_bytes(file.st_ino, &file.st_mtim, sizeof file.st_mtim);
}

static void sum_up_choice(struct cli *cli, struct findings *findings)
{
    if (!cli_value(cli, "kernel") && !cli_value(cli, "launches") && !cli_value(cli, "once"))
        return;
    size_t counts[TREATMENTS] = {0}, total = cli->context->launches.count;
    VEC_FOR_EACH (launch, &cli->context->launches)
        counts[launch->treatment]++;
    if (counts[LAUNCH_CHOSEN] == 0 && (cli_value(cli, "kernel") || cli_value(cli, "launches"))) {
        report(findings, FINDING_BAD_INPUT, NULL,
               "--kernel and --launches leave no launch to check, out of %zu", total);
        report_help(findings, "--json lists the launches, with the names that --kernel is looked for in");
    } else if (!cli_value(cli, "quiet")) {
        fprintf(
            stderr,
            "tcemu: %zu of %zu launch%s chosen; %zu ran unchecked, and %zu had a known result and did not run\n",
            counts[LAUNCH_CHOSEN], total, total == 1 ? "" : "es", counts[LAUNCH_UNCHECKED],
            counts[LAUNCH_SKIPPED]);
    }
}

static int run_and_report(struct cli *cli, const char *journal_path)
{
    const char *recording = cli_value(cli, "record");
    uint64_t old_recording = file_version(recording);
    struct findings own = {0}; /* they follow the program's */
    bool quiet = cli_value(cli, "quiet");
    int program_status;
    if (!run_program(cli, journal_path, &program_status, &own)) {
        findings_merge(cli->findings, &own);
        findings_free(&own);
        return TCEMU_BAD_INPUT;
    }
    if (recording && old_recording != UINT64_MAX && file_version(recording) == old_recording) {
        report(&own, FINDING_NOTHING_RECORDED, NULL, "no launch was recorded in %s", recording);
        report_help(&own, "choose one with --record-launch");
    }

    absorb_journal(cli->context, journal_path, &own);
    sum_up_choice(cli, &own);
    cli->told = findings_count(cli->findings);
    findings_merge(cli->findings, &own);
    findings_free(&own);
    if (quiet) {
        cli->told = findings_count(cli->findings);
        cli->sums_up = false;
    }
    json_object_set_new(cli->members, "program_status", json_integer(program_status));
    tcemu_status status = tcemu_verdict(cli->context);
    if (!status && !program_status && cli->context->launches.count == 0 && !quiet)
        fputs("tcemu: the program launched no kernel, so nothing was checked\n", stderr);
    return status ? (int)status : program_status;
}

static int run(struct cli *cli)
{
    if (cli->operand_count == 0)
        return cli_usage_error(cli, "run needs a program: tcemu run -- PROGRAM [ARGS]");
    if (*CUDA_ABSENT) {
        report(cli->findings, FINDING_BAD_INPUT, NULL,
               "this tcemu cannot run CUDA programs: it was built without the CUDA Toolkit (%s)",
               CUDA_ABSENT);
        report_help(cli->findings,
                    "install the toolkit, which needs no GPU, and run ./configure and make again");
        return TCEMU_BAD_INPUT;
    }
    export_redirection(cli->findings);
    VEC_FOR_EACH (setting, &cli->settings)
        export_setting(setting, cli->findings);
    if ((cli_value(cli, "quiet") ? setenv(QUIET_VARIABLE, "yes", true) : unsetenv(QUIET_VARIABLE)) != 0)
        report_out_of_memory(cli->findings);

    struct text journal_path = {0};
    int status = findings_status(cli->findings);
    status = status ? status : (int)create_journal(&journal_path, cli->findings);
    if (status == TCEMU_OK) {
        status = run_and_report(cli, journal_path.data);
        unlink(journal_path.data);
        text_puts(&journal_path, TALLY_SUFFIX);
        unlink(journal_path.data);
    }
    text_free(&journal_path);
    return status;
}

const struct command run_command = {
    .name = "run",
    .operands = "-- PROGRAM [ARGS]",
    .summary = "run a CUDA program with no GPU",
    .details =
        "The program needs PTX in it and the shared CUDA runtime:\n"
        "    nvcc -arch=sm_90a -cudart shared -lineinfo gemm.cu -o gemm\n"
        "    tcemu run -- ./gemm\n"
        "It keeps standard input and output; findings go to standard error. The exit status is 1 for an\n"
        "error finding, 2 for bad input, 3 for something not modelled, and otherwise the program's own.\n",
    .shared_options = OPTION_ARCH | OPTION_JSON | OPTION_HTML | OPTION_SARIF | OPTIONS_EXECUTION |
                      OPTIONS_GRID | OPTION_RECORD | OPTIONS_RECORD_CHOICE | OPTIONS_LAUNCH_CHOICE |
                      OPTIONS_TIMING,
    .options =
        (const struct cli_option[]){
            {"quiet", NULL, "leave the findings to --json, --sarif and the exit status"},
            {0},
        },
    .stops_at_operand = true,
    .run = run,
};
