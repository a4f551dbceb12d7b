#include "verify/bench/cycles.h"

#include <stdio.h>

#include "api/report.h"
#include "base/interrupt.h"
#include "verify/capture/collection.h"
#include "verify/device/gpu_side.h"

enum { MOST_ROUNDS = 1000 };

static void print_launch(size_t number, json_t *launch)
{
    const char *kernel = "";
    json_int_t cycles = 0, sm_cycles = 0, least = 0, mean = 0, most = 0, megahertz = 0;
    json_unpack(launch, "{ss sI sI s{sI sI sI} sI}", "kernel", &kernel, "cycles", &cycles, "sm_cycles",
                &sm_cycles, "cta_cycles", "min", &least, "mean", &mean, "max", &most, "megahertz",
                &megahertz);
    struct text name = {0};
    text_puts_escaped(&name, kernel);
    printf("%6zu %10lld %10lld %10lld %10lld %10lld %5lld  %s\n", number, cycles, sm_cycles, least, mean,
           most, megahertz, text_string(&name));
    text_free(&name);
}

static tcemu_status gather(struct cli *cli, const struct paths *paths)
{
    json_t *launches = json_array();
    printf("%6s %10s %10s %10s %10s %10s %5s  %s\n", "launch", "cycles", "busiest SM", "CTA min", "mean",
           "max", "MHz", "kernel");
    for (size_t i = 0; i < paths->list.count; i++) {
        json_t *report_of_one = json_load_file(paths->list.items[i], 0, NULL);
        json_t *launch = json_array_get(json_object_get(report_of_one, "launches"), 0);
        if (launch) {
            print_launch(i + 1, launch);
            json_array_append(launches, launch);
            json_object_set(cli->members, "gpu", json_object_get(report_of_one, "gpu"));
        } else if (report_of_one || !interrupt_is_caught()) {
            json_t *why = json_array_get(json_object_get(report_of_one, "findings"), 0);
            const char *message = json_string_value(json_object_get(why, "message"));
            report(cli->findings, FINDING_GPU_ERROR, NULL, "launch %zu was not measured: %s", i + 1,
                   message ? message : "it is a graph, or the program ended in it");
        }
        json_decref(report_of_one);
    }
    json_object_set_new(cli->members, "launches", launches);
    return findings_status(cli->findings);
}

int measure_cycles(struct cli *cli)
{
    if (!cli->operand_count)
        return cli_usage_error(cli, "a program is missing: tcemu bench --cycles -- PROGRAM [ARGS]");
    struct collection collection = {0};
    struct paths paths = {0};
    uint64_t rounds = DEFAULT_ROUNDS;
    int program_status = 0;
    tcemu_status status = cli_number(cli, "rounds", 1, MOST_ROUNDS, &rounds);
    if (status == TCEMU_OK)
        status = gpu_side_require(cli);
    if (status == TCEMU_OK)
        status = collection_open(&collection, NULL, cli);
    if (status == TCEMU_OK)
        status = collection_set_rounds(rounds, cli->findings);
    if (status == TCEMU_OK)
        status = collection_run_program(&collection, cli, &paths, &program_status);
    if (status == TCEMU_OK)
        status = gather(cli, &paths);
    paths_free(&paths);
    collection_close(&collection);
    return status != TCEMU_OK ? (int)status : program_status;
}
