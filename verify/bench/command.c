/* tcemu bench: the catalogue's kernels against the vendor's. */
#include <inttypes.h>
#include <stdio.h>

#include "base/interrupt.h"
#include "verify/bench/cycles.h"
#include "verify/bench/figures.h"
#include "verify/calibrate/command.h"
#include "verify/commands.h"
#include "verify/tiles/plan.h"

enum { MOST_ROUNDS = 100000 };

/* Cubes, and the feed-forward layers of common language models. Attention gets 16,384 tokens of 2,048
 * elements, as is customary. */
static bool default_sizing(const struct kernel *kernel, size_t n, struct sizing *sizing)
{
    enum { TOKENS = 16384, HIDDEN = 2048 };
    static const struct {
        enum result result;
        size_t m, n, k;
    } sizes[] = {
        {RESULT_PRODUCT, 2048, 2048, 2048},       {RESULT_PRODUCT, 4096, 4096, 4096},
        {RESULT_PRODUCT, 8192, 8192, 8192},       {RESULT_PRODUCT, 4096, 14336, 4096},
        {RESULT_PRODUCT, 4096, 4096, 14336},      {RESULT_SWIGLU_C, 4096, 28672, 4096},
        {RESULT_SWIGLU_C, 8192, 22016, 4096},     {RESULT_ATTENTION, 2048, 2048, HIDDEN},
        {RESULT_ATTENTION, 4096, 4096, HIDDEN},   {RESULT_ATTENTION, 8192, 8192, HIDDEN},
        {RESULT_ATTENTION, 16384, 16384, HIDDEN},
    };
    for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
        if (sizes[i].result != kernel->result || n-- > 0)
            continue;
        const size_t heads = HIDDEN / kernel->tile_k,
                     batch = kernel->result == RESULT_ATTENTION ? TOKENS / sizes[i].m : 1;
        *sizing =
            (struct sizing){.shape = {sizes[i].m, sizes[i].n, sizes[i].k, batch, heads, .kv_heads = heads}};
        return true;
    }
    return false;
}

struct bench {
    struct cli *cli;
    struct plan plan;
    struct catalogue catalogue;
    uint64_t rounds;
    VEC(struct timing_case) cases;
};

static tcemu_status require_gpu(struct bench *bench)
{
    struct catalogue *catalogue = &bench->catalogue;
    tcemu_status status = catalogue_find_gpu(catalogue);
    if (status == TCEMU_NO_GPU)
        return report(bench->cli->findings, FINDING_NO_GPU, NULL, "a GPU is required, but %s",
                      catalogue->gpu);
    if (status == TCEMU_OK && !plan_narrow(&bench->plan, catalogue->gpu_arch))
        return report(bench->cli->findings, FINDING_NO_GPU, NULL, "the %s runs none of these kernels",
                      catalogue->gpu);
    return status;
}

/* False when out of memory. */
static bool add_cases(struct bench *bench, const struct kernel *kernel)
{
    struct sizing sizing;
    for (size_t n = 0; plan_nth_sizing(&bench->plan, default_sizing, kernel, n, &sizing); n++)
        if (!VEC_PUSH(&bench->cases, ((struct timing_case){kernel, sizing.shape})))
            return false;
    return true;
}

static tcemu_status time_cases(struct bench *bench)
{
    struct findings *findings = bench->cli->findings;
    VEC_FOR_EACH (kernel, &bench->plan.kernels)
        if ((*kernel)->result != RESULT_SWIGLU_AB12 && (*kernel)->result != RESULT_LOG_SUM_EXP &&
            !add_cases(bench, *kernel))
            return report_out_of_memory(findings);
    const struct timing_case *cases = bench->cases.items;
    size_t count = bench->cases.count, printed = 0;
    if (count == 0)
        return cli_usage_error(bench->cli,
                               "kernels are timed without their second output; leave out `:ab12` or `:lse`");

    printf("GPU: %s\nMedians of %" PRIu64
           " launches on random data, with the L2 cache flushed. A ratio above 1 beats the baseline.\n\n",
           bench->catalogue.gpu, bench->rounds);
    struct text lines = {0};
    tcemu_status status = catalogue_time(&bench->catalogue, cases, count, bench->rounds, &lines);
    tcemu_status verdict = print_figures(cases, count, lines.data, &printed, findings);
    text_free(&lines);
    if (interrupt_is_caught())
        return verdict;
    if (verdict == TCEMU_OK && printed < count)
        verdict = report(findings, FINDING_GPU_ERROR, NULL, "the timings end before %s, %s",
                         cases[printed].kernel->name, name_shape(cases[printed].shape).text);
    return status != TCEMU_OK ? status : verdict;
}

static int run_bench(struct cli *cli)
{
    if (cli_value(cli, "calibrate"))
        return calibrate(cli);
    interrupt_catch();
    if (cli_value(cli, "cycles"))
        return measure_cycles(cli);
    struct bench bench = {.cli = cli, .rounds = DEFAULT_ROUNDS};
    tcemu_status status = plan_read_options(&bench.plan, cli);
    if (status == TCEMU_OK)
        status = cli_number(cli, "rounds", 1, MOST_ROUNDS, &bench.rounds);
    if (status == TCEMU_OK)
        status = catalogue_open(&bench.catalogue, cli);
    if (status == TCEMU_OK)
        status = plan_choose_kernels(&bench.plan, &bench.catalogue);
    if (status == TCEMU_OK)
        status = require_gpu(&bench);
    if (status == TCEMU_OK)
        status = time_cases(&bench);
    VEC_FREE(&bench.cases);
    catalogue_close(&bench.catalogue);
    plan_free(&bench.plan);
    return status;
}

const struct command bench_command = {
    .name = "bench",
    .operands = "[KERNEL...]",
    .summary = "time the kernels on the GPU, beside cuBLAS and cuDNN",
    .details =
        "Each kernel takes turns with cuBLAS, cuBLASLt or cuDNN, in one process and on the same operands.\n"
        "KERNEL is a name or a pattern; the default is all that the GPU runs. With no GPU the status is 77.\n\n"
        "  tcemu bench 'gemm_e4m3*'\n"
        "  tcemu bench --shape 4096 --batch 4 --heads 32/8 --mask causal attention_bf16_bf16_h128\n"
        "  tcemu bench --shape 512x512x4096 --batch 32 '*batched'\n"
        "  tcemu bench --cycles -- ./gemm\n"
        "  tcemu bench --calibrate > mine.profile\n",
    .shared_options = OPTION_JSON,
    .options =
        (const struct cli_option[]){
            {"shape", "MxNxK", "a problem size, or queries x keys x head size; may be repeated"},
            {"batch", "N", "products or sequences of each shape in one call"},
            {"heads", "N[/KV]", "attention heads, and how many of K and V they share"},
            {"mask", "KIND", "none, causal or top-left; may be repeated (default: the first two)"},
            {"rounds", "N", "launches to take the median of (default: 31)"},
            {"gpu-runner", "COMMAND", "start the GPU side through a shell command, such as 'srun --gpus=1'"},
            {"gpu-timeout", "SECONDS", "give up on a kernel that runs this long (default: 60)"},
            {"program", "FILE", "take the kernels from another build of tcemu-catalogue"},
            {"calibrate", NULL, "print a profile of this GPU for --timing, from microbenchmarks"},
            {"cycles", NULL, "count the cycles of each launch of the PROGRAM that follows `--`"},
            {0},
        },
    .run = run_bench,
};
