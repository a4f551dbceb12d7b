/* tcemu verify: the catalogue's kernels before three witnesses. */
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "verify/commands.h"
#include "verify/tiles/explain.h"
#include "verify/tiles/table.h"

struct verification {
    struct cli *cli;
    struct plan plan;
    struct catalogue catalogue;
    bool has_gpu;
    struct table table;
    json_t *cases;
    tcemu_status status; /* a fault if any trial had one, else of the first that did not pass */
};

static const struct shape default_shapes[] = {
    {5, 3, 7, 1},          /* smaller than any box, and narrower than a 16-byte chunk */
    {333, 555, 421, 1},    /* ragged everywhere, a cluster half outside, K once round the ring and a bit */
    {130, 267, 777, 3},    /* a ragged batch, with K round the ring for 8-bit types too */
    {2100, 2203, 136, 1},  /* more tiles than multiprocessors, so blocks go on in the middle of the ring */
    {2048, 2048, 2048, 1}, /* whole tiles */
};

static tcemu_status settle_shapes(struct plan *plan, struct cli *cli)
{
    size_t defaults = plan->shapes.count ? 0 : ARRAY_SIZE(default_shapes);
    for (size_t i = 0; i < defaults; i++) {
        struct shape shape = default_shapes[i];
        shape.batch = cli_value(cli, "batch") ? plan->batch : shape.batch;
        if (!VEC_PUSH(&plan->shapes, shape))
            return report_out_of_memory(cli->findings);
    }
    double present = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    VEC_FOR_EACH (shape, &plan->shapes)
        if (present > 0 && problem_bytes(*shape) > present)
            return report(cli->findings, FINDING_OUT_OF_MEMORY, NULL,
                          "the shape %s needs about %.0f GiB of memory, and this machine has %.0f",
                          name_shape(*shape).text, problem_bytes(*shape) / 0x1p30, present / 0x1p30);
    return TCEMU_OK;
}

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

/* False if the kernel gave no output. */
static bool try_kernel(struct verification *run, const struct kernel *kernel, const struct problem *problem)
{
    struct trial trial = {.kernel = kernel, .problem = problem};
    trial_run(&trial, &run->catalogue, run->has_gpu);
    table_add(&run->table, &trial);
    explain_trial(&trial, run->cli->findings);
    json_array_append_new(run->cases, trial_json(&trial));
    if (run->status == TCEMU_OK || trial_status(&trial) == TCEMU_FAULT)
        run->status = trial_status(&trial);
    trial_free(&trial);
    return trial.stopped == TCEMU_OK;
}

/* A kernel that stops is dropped from the plan: it would mostly repeat its error. */
static tcemu_status try_problem(struct verification *run, struct shape shape, const struct pattern *pattern)
{
    struct plan *plan = &run->plan;
    struct problem problem = {0};
    tcemu_status status = TCEMU_OK;
    size_t kept = 0;
    for (size_t i = 0; i < plan->kernels.count && status == TCEMU_OK; i++) {
        const struct kernel *kernel = plan->kernels.items[i];
        status = problem_prepare(&problem, kernel, shape, pattern, plan->seed, run->cli);
        if (status == TCEMU_OK && try_kernel(run, kernel, &problem))
            plan->kernels.items[kept++] = kernel;
    }
    plan->kernels.count = kept;
    problem_free(&problem);
    return status;
}

static tcemu_status run_plan(struct verification *run)
{
    tcemu_status status = look_for_gpu(run);
    if (status != TCEMU_OK)
        return status;
    run->table = table_begin(&run->plan, &run->catalogue, run->has_gpu);
    VEC_FOR_EACH (shape, &run->plan.shapes)
        VEC_FOR_EACH (pattern, &run->plan.patterns)
            if (status == TCEMU_OK)
                status = try_problem(run, *shape, *pattern);
    table_end(&run->table, &run->catalogue);
    return run->status != TCEMU_OK ? run->status : status;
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

/* The report that every command writes, with verify's own members added. */
static tcemu_status write_report(const struct verification *run, tcemu_status verdict, const char *path)
{
    const struct catalogue *catalogue = &run->catalogue;
    char *common = tcemu_report_json(run->cli->context);
    json_t *root = common ? json_loads(common, 0, NULL) : NULL;
    json_t *ours = json_pack("{si sI ss? so sO}", "status", (int)verdict, "seed", (json_int_t)run->plan.seed,
                             "gpu", run->has_gpu ? catalogue->gpu : NULL, "kernels", kernels_json(catalogue),
                             "cases", run->cases);
    char *text = json_object_update(root, ours) == 0 ? json_dumps(root, JSON_INDENT(1)) : NULL;
    struct findings *findings = run->cli->findings;
    tcemu_status status =
        text ? file_write(path, text, strlen(text), findings) : report_out_of_memory(findings);
    free(text);
    json_decref(ours);
    json_decref(root);
    free(common);
    return status;
}

static int verify(struct cli *cli)
{
    struct verification run = {.cli = cli, .cases = json_array()};
    tcemu_status status = plan_read_options(&run.plan, cli);
    if (status == TCEMU_OK)
        status = settle_shapes(&run.plan, cli);
    if (status == TCEMU_OK)
        status = catalogue_open(&run.catalogue, cli);
    if (status == TCEMU_OK)
        status = plan_choose_kernels(&run.plan, &run.catalogue);
    if (status == TCEMU_OK && cli_value(cli, "list"))
        print_kernels(&run.plan);
    else if (status == TCEMU_OK)
        status = run_plan(&run);

    if (cli_value(cli, "json")) {
        fflush(stdout);
        tcemu_status written = write_report(&run, status, cli_value(cli, "json"));
        status = status != TCEMU_OK ? status : written;
        cli->wrote_json = true;
    }
    json_decref(run.cases);
    catalogue_close(&run.catalogue);
    plan_free(&run.plan);
    return status;
}

const struct command verify_command = {
    .name = "verify",
    .operands = "[KERNEL...]",
    .summary = "compare a kernel's oracle, emulator and GPU results, tile by tile",
    .details =
        "Each kernel runs in the emulator and, if there is one, on the GPU. The two outputs must have the\n"
        "same bits, and must agree with exact arithmetic. KERNEL is a name or a pattern; the default is all.\n"
        "Only the kernels for --arch run, or else those for the GPU; with neither, all do.\n\n"
        "  tcemu verify\n"
        "  tcemu verify --arch sm_100a\n"
        "  tcemu verify --shape 4096x1000x520 --require-gpu 'gemm_bf16_f32*'\n",
    .shared_options = OPTION_ARCH | OPTION_JSON | OPTIONS_EXECUTION | OPTIONS_GRID,
    .options =
        (const struct cli_option[]){
            {"list", NULL, "show the kernels and run nothing"},
            {"shape", "MxNxK", "a problem size; may be repeated (default: four ragged ones and 2048 cubed)"},
            {"batch", "N", "products of each shape in one call (default: 1, but 3 for one default shape)"},
            {"data", "KIND", "integers or random (default: both)"},
            {"seed", "N", "of the data (default: 1)"},
            {"require-gpu", NULL, "exit with status 77 if there is no GPU"},
            {"no-gpu", NULL, "use the emulator and the oracle only"},
            {"gpu-runner", "COMMAND", "start the GPU side through a shell command, such as 'srun --gpus=1'"},
            {"gpu-timeout", "SECONDS", "give up on a kernel that runs this long on the GPU (default: 60)"},
            {"program", "FILE", "take the kernels from another build of tcemu-catalogue"},
            {0},
        },
    .run = verify,
};
