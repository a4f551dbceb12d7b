/* tcemu verify: the catalogue's kernels before three witnesses. */
#include <inttypes.h>
#include <stdio.h>

#include "base/interrupt.h"
#include "base/progress.h"
#include "verify/capture/command.h"
#include "verify/commands.h"
#include "verify/tiles/explain.h"
#include "verify/tiles/follow_up.h"
#include "verify/tiles/table.h"
#include "verify/tiles/trial_json.h"

struct verification {
    struct cli *cli;
    struct plan plan;
    struct catalogue catalogue;
    bool has_gpu;
    struct suite suite;
    struct table table;
    struct problem problem; /* of the latest case */
    json_t *cases;
    tcemu_status status; /* a fault if any trial had one, else of the first that did not pass */
};

static tcemu_status look_for_gpu(struct verification *run)
{
    struct catalogue *catalogue = &run->catalogue;
    if (cli_value(run->cli, "no-gpu")) {
        snprintf(catalogue->gpu, sizeof catalogue->gpu, "--no-gpu");
        return TCEMU_OK;
    }
    tcemu_status status = catalogue_find_gpu(catalogue);
    if (status == TCEMU_BAD_INPUT)
        report_help(run->cli->findings, "--no-gpu leaves the GPU out");
    if (status == TCEMU_OK && !plan_narrow(&run->plan, catalogue->gpu_arch)) {
        char name[sizeof catalogue->gpu];
        memcpy(name, catalogue->gpu, sizeof name);
        snprintf(catalogue->gpu, sizeof catalogue->gpu, "the %.128s does not run code for %s", name,
                 arch_devices[run->plan.kernels.items[0]->arch].arch);
        status = TCEMU_NO_GPU;
    }
    run->has_gpu = status == TCEMU_OK;
    if (status != TCEMU_NO_GPU)
        return status;
    if (!cli_value(run->cli, "require-gpu"))
        return TCEMU_OK;
    return report(run->cli->findings, FINDING_NO_GPU, NULL, "a GPU is required, but %s", catalogue->gpu);
}

static void show_progress(const struct verification *run, const struct verify_case *next)
{
    struct text name = {0};
    case_put_name(&name, next);
    progress_show(next - run->suite.cases.items, run->table.failed + run->table.undecided,
                  run->suite.cases.count, text_string(&name));
    text_free(&name);
}

struct kernel_record {
    tcemu_status stopped; /* why it once gave no output; it is then skipped, or it would repeat its error */
    bool has_failed;      /* the gate has so many cases that it explains only a kernel's first failure */
    bool was_followed_up;
};

static void try_case(struct verification *run, const struct verify_case *which, struct kernel_record *record)
{
    struct cli *cli = run->cli;
    const size_t first_finding = findings_count(cli->findings);
    struct trial trial = {.which = which,
                          .stopped = interrupt_is_caught() ? TCEMU_NOT_MODELLED : record->stopped};
    if (trial.stopped == TCEMU_OK) {
        show_progress(run, which);
        trial.problem = &run->problem;
        trial.stopped =
            problem_prepare(&run->problem, which->kernel, which->shape, which->pattern, run->plan.seed, cli);
        if (trial.stopped == TCEMU_OK)
            trial_run(&trial, &run->catalogue, run->has_gpu);
        progress_erase();
        table_add(&run->table, &trial);
        if (!run->plan.is_gate || !record->has_failed)
            explain_trial(&trial, cli->findings);
        record->was_followed_up = record->was_followed_up || follow_up_trial(&trial, &run->catalogue);
    }
    json_array_append_new(run->cases, trial_json(&trial, cli, first_finding));
    if (run->status == TCEMU_OK || trial_status(&trial) == TCEMU_FAULT)
        run->status = trial_status(&trial);
    record->stopped = trial.stopped;
    record->has_failed |= trial_status(&trial) == TCEMU_FAULT;
    trial_free(&trial);
}

static tcemu_status run_plan(struct verification *run)
{
    const struct catalogue *catalogue = &run->catalogue;
    tcemu_status status = look_for_gpu(run);
    if (status == TCEMU_OK)
        status = suite_list(&run->suite, &run->plan, run->cli);
    if (status != TCEMU_OK)
        return status;
    struct kernel_record *records = calloc(catalogue->kernels.count, sizeof *records);
    if (!records)
        return report_out_of_memory(run->cli->findings);
    run->table = (struct table){&run->plan, &run->suite, catalogue, .has_gpu = run->has_gpu};
    table_begin(&run->table);
    VEC_FOR_EACH (which, &run->suite.cases)
        try_case(run, which, &records[which->kernel - catalogue->kernels.items]);
    table_end(&run->table);
    free(records);
    return run->status;
}

static json_t *kernels_json(const struct catalogue *catalogue)
{
    json_t *kernels = json_array();
    VEC_FOR_EACH (kernel, &catalogue->kernels)
        json_array_append_new(kernels, json_pack("{ss ss ss ss s[iii] si s[ii]}", "name", kernel->name,
                                                 "arch", arch_devices[kernel->arch].arch, "input",
                                                 kernel->input->name, "output", kernel->output->name, "tile",
                                                 (int)kernel->tile_m, (int)kernel->tile_n,
                                                 (int)kernel->tile_k, "stages", (int)kernel->stages,
                                                 "cluster", (int)kernel->cluster_m, (int)kernel->cluster_n));
    return kernels;
}

static json_t *shard_json(const struct verification *run)
{
    char plan[sizeof "0123456789abcdef"];
    snprintf(plan, sizeof plan, "%016" PRIx64, run->suite.fingerprint);
    return json_pack("{sI sI ss? sI}", "index", (json_int_t)run->plan.shard, "count",
                     (json_int_t)run->plan.shards, "plan", run->table.suite ? plan : NULL, "cases",
                     (json_int_t)run->suite.total);
}

static int verify(struct cli *cli)
{
    interrupt_catch();
    if (asks_for_captures(cli))
        return verify_captures(cli);
    struct verification run = {.cli = cli, .cases = json_array()};
    tcemu_status status = plan_read_options(&run.plan, cli);
    if (status == TCEMU_OK)
        status = catalogue_open(&run.catalogue, cli);
    if (status == TCEMU_OK)
        status = plan_choose_kernels(&run.plan, &run.catalogue);
    if (status == TCEMU_OK && cli_value(cli, "list"))
        print_kernels(&run.plan);
    else if (status == TCEMU_OK)
        status = run_plan(&run);

    json_object_update_new(cli->members, json_pack("{sI ss? so sO}", "seed", (json_int_t)run.plan.seed, "gpu",
                                                   run.has_gpu ? run.catalogue.gpu : NULL, "kernels",
                                                   kernels_json(&run.catalogue), "cases", run.cases));
    if (cli_value(cli, "shard"))
        json_object_set_new(cli->members, "shard", shard_json(&run));
    json_decref(run.cases);
    problem_free(&run.problem);
    suite_free(&run.suite);
    catalogue_close(&run.catalogue);
    plan_free(&run.plan);
    return status;
}

const struct command verify_command = {
    .name = "verify",
    .operands = "[KERNEL... | -- PROGRAM [ARGS]]",
    .summary = "compare a kernel's oracle, emulator and GPU results, tile by tile",
    .details =
        "Each kernel runs in the emulator and, if there is one, on the GPU. The two outputs must have the\n"
        "same bits, and must agree with exact arithmetic. KERNEL is a name or a pattern; the default is all.\n"
        "Only the kernels for --arch run, or else those for the GPU; with neither, all do.\n\n"
        "  tcemu verify\n"
        "  tcemu verify --gate --arch sm_100a\n"
        "  tcemu verify --shape 300x1000x128 --heads 8/2 --mask causal 'attention_bf16*'\n"
        "  tcemu verify --shape 4096x1000x520 --require-gpu 'gemm_bf16_f32*'\n"
        "  tcemu verify --shape 8192 --sample 2 'gemm_bf16_f32*'\n\n"
        "After --, a program of your own runs on the GPU. Each launch is captured and run in the emulator, and\n"
        "what every block wrote is compared.\n\n"
        "  tcemu verify --save captures -- ./gemm 512\n"
        "  tcemu verify --load captures\n",
    .shared_options = OPTION_ARCH | OPTION_JSON | OPTION_HTML | OPTION_SARIF | OPTION_JUNIT |
                      OPTIONS_EXECUTION | OPTIONS_GRID | OPTIONS_TIMING,
    .options =
        (const struct cli_option[]){
            {"list", NULL, "show the kernels and run nothing"},
            {"gate", NULL, "the shapes, data, masks and schedules that expose bugs; `make verify` runs this"},
            {"shape", "MxNxK", "a problem size, or queries x keys x head size; may be repeated"},
            {"batch", "N", "products or sequences of each shape in one call"},
            {"heads", "N[/KV]", "attention heads, and how many of K and V they share"},
            {"mask", "KIND", "none, causal or top-left; may be repeated (default: the first two)"},
            {"data", "KIND",
             "integers, random, positive or sparse; may be repeated (default: the first two)"},
            {"schedules", "N", "run each case with its warps in N different orders (default: 1)"},
            {"shard", "I/N", "run every Nth case, from the Ith"},
            {"quiet", NULL, "show only the cases that do not pass"},
            {"seed", "N", "of the data (default: 1)"},
            {"require-gpu", NULL, "exit with status 77 if there is no GPU"},
            {"no-gpu", NULL, "use the emulator and the oracle only"},
            {"gpu-runner", "COMMAND", "start the GPU side through a shell command, such as 'srun --gpus=1'"},
            {"gpu-timeout", "SECONDS", "give up on a kernel that runs this long on the GPU (default: 60)"},
            {"program", "FILE", "take the kernels from another build of tcemu-catalogue"},
            CAPTURE_OPTIONS,
            {0},
        },
    .run = verify,
};
