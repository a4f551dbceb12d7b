/* Each probe is timed on the GPU. Then the model runs it, and one parameter is set so that the two agree. */
#include "verify/calibrate/command.h"

#include <math.h>
#include <stdio.h>

#include "api/report.h"
#include "verify/calibrate/trial.h"

/* The probe whose clock is the chip's. */
#define CLOCK_PROBE "mma.cycles_per_column"

static tcemu_status measure_probes(struct cli *cli)
{
    struct device *gpu;
    tcemu_status status = device_open_gpu_of(ARCH_SM90A, cli->findings, &gpu);
    if (status != TCEMU_OK)
        return status;
    json_t *all = json_object();
    json_object_update_new(cli->members, json_pack("{so si so}", "gpu", json_any_string(gpu->name), "sms",
                                                   (int)gpu->sms, "probes", all));
    for (const struct probe *probe = probes; probe < probes + probe_count && status == TCEMU_OK; probe++)
        if (json_object_set_new(all, probe->parameter, probe_measure(gpu, probe, gpu->sms)) != 0)
            status = gpu->status != TCEMU_OK ? gpu->status : report_out_of_memory(cli->findings);
    device_close(gpu);
    return status;
}

/* Their parameters keep the base profile's values. */
static void drop_changed_probes(json_t *measured, struct text *names)
{
    for (const struct probe *probe = probes; probe < probes + probe_count; probe++) {
        const json_t *then = json_object_get(json_object_get(measured, probe->parameter), "fingerprint");
        json_t *now = probe_fingerprint(probe);
        if (then && !json_equal(then, now)) {
            json_object_del(measured, probe->parameter);
            text_printf(names, "#     %s\n", probe->parameter);
        }
        json_decref(now);
    }
}

static tcemu_status load_probes(struct cli *cli, const char *path)
{
    json_t *saved = report_load(path, cli->findings);
    if (!saved)
        return TCEMU_BAD_INPUT;
    const bool is_whole = json_is_object(json_object_get(saved, "probes")) && integer_at(saved, "sms") > 0 &&
                          integer_at(saved, "sms") <= 1024;
    for (const char *const *key = (const char *const[]){"gpu", "sms", "probes", NULL}; *key; key++)
        json_object_set(cli->members, *key, json_object_get(saved, *key));
    json_decref(saved);
    return is_whole ? TCEMU_OK
                    : report(cli->findings, FINDING_BAD_INPUT, &(struct place){.file = path},
                             "this is not a report of `tcemu bench --calibrate`");
}

/* `excesses` gets a member for each probe. */
static tcemu_status fit_profile(struct cli *cli, const json_t *measured, json_t *excesses)
{
    tcemu_context *context = cli->context;
    context->sms = (unsigned)integer_at(cli->members, "sms");
    context->options.check = false;
    tcemu_status status = tcemu_set_option(context, "profile", default_profile_name(ARCH_SM90A));
    const json_int_t megahertz = integer_at(json_object_get(measured, CLOCK_PROBE), "megahertz");
    if (megahertz > 0)
        context->profile.chip.megahertz = (double)megahertz;
    /* The first probe's start is part of every other's, and itself waits for constants. So it is fitted
     * again. */
    for (size_t i = 0; i < probe_count && status == TCEMU_OK; i++) {
        const bool moves_start = strcmp(probes[i].parameter, "block.constant_miss") == 0;
        for (unsigned turn = 0; turn < (moves_start ? 4 : 1) && status == TCEMU_OK; turn++) {
            const struct probe *probe = &probes[turn % 2 ? 0 : i];
            double excess = 0;
            if (json_object_get(measured, probe->parameter))
                status = probe_fit(context, probe, json_object_get(measured, probe->parameter), &excess);
            json_object_set_new(excesses, probe->parameter, json_real(excess));
        }
    }
    return status;
}

static void print_profile(struct cli *cli, const json_t *measured)
{
    struct text name = {0};
    text_puts_escaped(&name, text_at(cli->members, "gpu"));
    printf("tcemu-profile %d\nbase = %s\nname = %s\nstanding = calibrated on that GPU\n", PROFILE_FORMAT,
           default_profile_name(ARCH_SM90A), text_string(&name));
    text_free(&name);
    const char *earlier = "";
    for (const struct parameter *it = profile_parameters; it < profile_parameters + profile_parameter_count;
         it++) {
        if (!json_object_get(measured, it->name) && strcmp(it->name, "chip.megahertz") != 0)
            continue;
        if (strncmp(earlier, it->name, strcspn(it->name, ".") + 1) != 0)
            putchar('\n');
        const int width = printf("%s = %g", it->name, *parameter_in(&cli->context->profile, it));
        printf(*it->meaning ? "%*s # %s\n" : "\n", MAX(38 - width, 0), "", it->meaning);
        earlier = it->name;
    }
}

static void print_misfits(json_t *excesses)
{
    enum { LEAST_PERCENT = 5 };
    const char *parameter,
        *heading = "\n# With its best value, the model still differs from these microbenchmarks.\n";
    json_t *excess;
    json_object_foreach (excesses, parameter, excess) {
        const double percent = 100 * json_number_value(excess);
        if (fabs(percent) >= LEAST_PERCENT) {
            printf("%s#     %s: %+.0f%%\n", heading, parameter, percent);
            heading = "";
        }
    }
}

int calibrate(struct cli *cli)
{
    if (cli->operand_count > 1)
        return cli_usage_error(cli, "--calibrate takes at most one report, whose measurements it uses again");
    tcemu_status status = cli->operand_count ? load_probes(cli, cli->operands[0]) : measure_probes(cli);
    json_t *measured = json_object_get(cli->members, "probes"), *excesses = json_object();
    struct text changed = {0};
    drop_changed_probes(measured, &changed);
    if (status == TCEMU_OK)
        status = fit_profile(cli, measured, excesses);
    if (status == TCEMU_OK) {
        print_profile(cli, measured);
        print_misfits(excesses);
    }
    if (status == TCEMU_OK && changed.length)
        printf("\n# These microbenchmarks have changed since they were measured, and were left out.\n%s",
               text_string(&changed));
    text_free(&changed);
    json_decref(excesses);
    return status;
}
