/* tcemu sweep. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/interrupt.h"
#include "base/parallel.h"
#include "base/suggest.h"
#include "verify/commands.h"
#include "verify/sweep/compare.h"
#include "verify/sweep/measure.h"
#include "verify/sweep/record.h"

struct request {
    struct selection selection;
    struct comparison_options comparison;
    uint64_t seed;
};

static tcemu_status select_part(struct cli *cli, const char *name, struct selection *selection)
{
    struct suggestion suggestion = suggestion_for(name, strlen(name));
    for (size_t i = 0; i < selection->part_count; i++)
        if (strcasecmp(selection->parts[i]->name, name) == 0)
            return TCEMU_OK;
    for (size_t i = 0; i < PART_COUNT; i++) {
        if (strcasecmp(sweep_parts[i]->name, name) == 0) {
            selection->parts[selection->part_count++] = sweep_parts[i];
            return TCEMU_OK;
        }
        suggestion_offer(&suggestion, sweep_parts[i]->name, strlen(sweep_parts[i]->name));
    }
    tcemu_status status = cli_usage_error(cli, "the sweep has no part `%s`", name);
    suggestion_help(&suggestion, cli->findings);
    return status;
}

static tcemu_status read_request(struct cli *cli, struct request *request)
{
    *request = (struct request){
        .selection = {.form = cli_value(cli, "form"), .risky = cli_value(cli, "risky") != NULL, .every = 1},
        .seed = 1,
        .comparison = {parallel_processors(), .max_reports = 3, .ptx_folder = cli_value(cli, "ptx")}};
    struct selection *selection = &request->selection;
    const struct {
        const char *name;
        uint64_t least, most, *value;
    } numbers[] = {{"seed", 0, UINT64_MAX, &request->seed},
                   {"cases", 1, 1000000, &selection->cases},
                   {"case", 0, INT32_MAX, &selection->first_case},
                   {"every", 1, INT32_MAX, &selection->every},
                   {"threads", 1, 1024, &request->comparison.threads},
                   {"max-reports", 1, INT32_MAX, &request->comparison.max_reports}};
    tcemu_status status = TCEMU_OK;
    for (size_t i = 0; i < ARRAY_SIZE(numbers) && status == TCEMU_OK; i++)
        status = cli_number(cli, numbers[i].name, numbers[i].least, numbers[i].most, numbers[i].value);
    for (size_t i = 0; i < cli->operand_count && status == TCEMU_OK; i++)
        status = select_part(cli, cli->operands[i], selection);
    for (size_t i = 0; cli->operand_count == 0 && i < PART_COUNT; i++)
        if (!sweep_parts[i]->only_when_named || cli_value(cli, "against") || cli_value(cli, "list"))
            selection->parts[selection->part_count++] = sweep_parts[i];
    if (cli_value(cli, "case") && !selection->cases)
        selection->cases = 1;
    if (status == TCEMU_OK && !cli_value(cli, "save") &&
        (cli_value(cli, "raw") || cli_value(cli, "no-compare")))
        return cli_usage_error(cli, "--raw and --no-compare need --save FILE");
    if (status == TCEMU_OK && cli_value(cli, "rehearse") &&
        (cli_value(cli, "save") || cli_value(cli, "against")))
        return cli_usage_error(cli,
                               "--rehearse uses no GPU's outputs, so it takes neither --save nor --against");
    if (status == TCEMU_OK && cli_value(cli, "ptx") &&
        (cli_value(cli, "list") || cli_value(cli, "no-compare")))
        return cli_usage_error(
            cli, "--ptx saves what the emulator runs, so it takes neither --list nor --no-compare");
    return status;
}

static bool has_part(const struct agenda *agenda, const struct sweep_part *part)
{
    VEC_FOR_EACH (entry, &agenda->entries)
        if (entry->part == part)
            return true;
    return false;
}

/* Comparing nothing must not look like a pass, also for one of several parts that were asked for. */
static tcemu_status require_cases(struct cli *cli, const struct selection *selection,
                                  const struct agenda *agenda)
{
    const char *source = agenda->record ? agenda->record : "the sweep";
    tcemu_status status = TCEMU_OK;
    for (size_t i = 0; cli->operand_count > 0 && i < selection->part_count && status == TCEMU_OK; i++)
        if (!has_part(agenda, selection->parts[i]))
            status = report(cli->findings, FINDING_BAD_INPUT, NULL, "%s has no such case of part `%s` on %s",
                            source, selection->parts[i]->name, arch_devices[agenda->arch].arch);
    if (status == TCEMU_OK && agenda->entries.count == 0)
        status = report(cli->findings, FINDING_BAD_INPUT, NULL, "%s has no such case", source);
    if (status != TCEMU_OK)
        report_help(cli->findings, "--list, with no part and no --form, shows what it has");
    return status;
}

/* That of --arch, or else the GPU's, or else the first that has the parts that were named. */
static enum arch choose_arch(const struct cli *cli, const struct selection *selection)
{
    enum arch arch = cli->context->arch;
    if (cli->context->arch_is_fixed || find_gpu_arch(&arch))
        return arch;
    for (size_t i = 0; cli->operand_count > 0 && i < selection->part_count; i++)
        if (!sweep_has_part(selection->parts[i], ARCH_SM90A))
            return ARCH_SM100A;
    return ARCH_SM90A;
}

static tcemu_status make_agenda(struct cli *cli, const struct request *request, struct agenda *agenda)
{
    const char *record = cli_value(cli, "against");
    agenda->seed = request->seed;
    agenda->rehearsal = cli_value(cli, "rehearse") != NULL;
    if (!record)
        agenda->arch = choose_arch(cli, &request->selection);
    tcemu_status status = record ? record_read(agenda, record, cli->findings)
                                 : agenda_generate(agenda, &request->selection, cli->findings);
    if (status == TCEMU_OK && cli_value(cli, "seed") && agenda->seed != request->seed)
        return cli_usage_error(cli, "%s was made with seed %" PRIu64 ", not %" PRIu64, record, agenda->seed,
                               request->seed);
    if (status == TCEMU_OK && cli->context->arch_is_fixed && agenda->arch != cli->context->arch)
        return cli_usage_error(cli, "%s was made on %s, not %s", record, arch_devices[agenda->arch].arch,
                               cli->context->device.arch);
    if (status == TCEMU_OK)
        status = agenda_select(agenda, &request->selection, cli->findings);
    return status == TCEMU_OK ? require_cases(cli, &request->selection, agenda) : status;
}

static void list_forms(const struct agenda *agenda)
{
    VEC_FOR_EACH (entry, &agenda->entries)
        if (entry == agenda->entries.items || entry->form_name != entry[-1].form_name)
            printf("%-9s %s\n", entry->part->name, entry->form_name);
}

static tcemu_status compare(struct cli *cli, const struct request *request, const struct agenda *agenda)
{
    struct summary summary = {0};
    tcemu_status status =
        compare_with_emulator(agenda, &request->selection, &request->comparison, &summary, cli->findings);
    summary_print(&summary, agenda, &request->selection);
    summary_free(&summary);
    return status;
}

/* What the GPU did measure is saved and compared even after a failure or an interrupt. */
static tcemu_status carry_out(struct cli *cli, const struct request *request, struct agenda *agenda)
{
    const char *folder = request->comparison.ptx_folder;
    interrupt_catch();
    if (folder && mkdir(folder, 0777) != 0 && errno != EEXIST)
        return report(cli->findings, FINDING_FILE_ERROR, NULL, "cannot make the folder %s: %s", folder,
                      strerror(errno));
    if (!agenda->record && !agenda->rehearsal &&
        measure_on_gpu(agenda, (unsigned)request->comparison.threads, cli->findings) != TCEMU_OK &&
        !*agenda->device)
        return findings_status(cli->findings);
    const char *save = cli_value(cli, "save");
    if (save)
        record_write(agenda, save, cli_value(cli, "raw") != NULL, cli->findings);
    return cli_value(cli, "no-compare") ? findings_status(cli->findings) : compare(cli, request, agenda);
}

static int sweep(struct cli *cli)
{
    struct request request;
    struct agenda agenda = {0};
    tcemu_status status = read_request(cli, &request);
    if (status == TCEMU_OK)
        status = make_agenda(cli, &request, &agenda);
    if (status == TCEMU_OK && cli_value(cli, "list"))
        list_forms(&agenda);
    else if (status == TCEMU_OK)
        status = carry_out(cli, &request, &agenda);
    agenda_free(&agenda);
    return (int)status;
}

static const struct cli_option options[] = {
    {"seed", "N", "choose other random cases (default: 1)"},
    {"form", "TEXT", "only the form with this name, or those whose names contain it"},
    {"every", "N", "only one form in N"},
    {"cases", "N", "cases of each form (default: the part's own number)"},
    {"case", "N", "only case N of each form; with --cases, the first of several"},
    {"risky", NULL, "take the forms that may fault a GPU, in place of the others"},
    {"list", NULL, "print the forms and run nothing"},
    {"save", "FILE", "record a digest of the GPU's outputs for each case"},
    {"raw", NULL, "record the outputs themselves too"},
    {"no-compare", NULL, "only record"},
    {"against", "FILE", "compare with a record, and use no GPU"},
    {"rehearse", NULL, "run the cases in the emulator alone, and compare nothing"},
    {"ptx", "FOLDER", "save the PTX of the cases"},
    {"threads", "N", "threads and processes (default: one for each processor)"},
    {"max-reports", "N", "describe this many bad cases of each part (default: 3)"},
    {0},
};

const struct command sweep_command = {
    .name = "sweep",
    .operands = "[PART...]",
    .summary = "run random instructions in the emulator and on the GPU, and compare the bits",
    .details =
        "The parts are wgmma on sm_90a; mma, ldst, tmem and tma100 on sm_100a; and on both mma.sync,\n"
        "wmma, tma, im2col, bulk, tensormap, encoder, warp, atomic, mbarrier, scalar, approx, video and fault.\n"
        "The default is all but the last, whose kernels fault on purpose: keep it and --risky off a shared GPU.\n"
        "The default architecture is the GPU's.\n\n"
        "  tcemu sweep --save h100.sweep\n"
        "  tcemu sweep wgmma --form e4m3 --against h100.sweep\n"
        "  tcemu sweep mma --form mxf4 --rehearse\n",
    .shared_options = OPTION_ARCH | OPTION_JSON,
    .options = options,
    .run = sweep,
};
