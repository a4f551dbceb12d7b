#include "verify/tiles/suite.h"

#include <inttypes.h>

#include "base/file.h"
#include "verify/common/command_line.h"

/* Larger than any kernel's, so each gets its own. */
enum { WHOLE_HEAD = 1 << 20 };

static bool nth_of(const struct sizing *list, size_t count, size_t n, struct sizing *sizing)
{
    if (n < count)
        *sizing = list[n];
    return n < count;
}

/* docs/verify.md says what each of these shapes is for. */
static bool default_sizing(const struct kernel *kernel, size_t n, struct sizing *sizing)
{
    static const struct sizing products[] = {
        {.shape = {5, 3, 7, .batch = 1}},          {.shape = {333, 555, 421, .batch = 1}},
        {.shape = {130, 267, 777, .batch = 3}},    {.shape = {2100, 2203, 136, .batch = 1}},
        {.shape = {2048, 2048, 2048, .batch = 1}},
    };
    static const struct sizing attentions[] = {
        {.shape = {5, 3, 7, .batch = 1}},
        {.shape = {333, 777, WHOLE_HEAD, .batch = 1, .heads = 2, .kv_heads = 2}},
        {.shape = {555, 267, 80, .batch = 2, .heads = 2, .kv_heads = 1}},
        {.shape = {17, 141, WHOLE_HEAD, .batch = 3, .heads = 48, .kv_heads = 8}},
        {.shape = {1024, 1024, WHOLE_HEAD, .batch = 1}},
    };
    return result_is_attention(kernel->result) ? nth_of(attentions, ARRAY_SIZE(attentions), n, sizing)
                                               : nth_of(products, ARRAY_SIZE(products), n, sizing);
}

/* These are cut to the kernel. On a chip with room for one cluster, that cluster takes tile after tile. */
static bool gate_sizing(const struct kernel *kernel, size_t n, struct sizing *sizing)
{
    const size_t down = kernel->tile_m * kernel->cluster_m, across = kernel->tile_n * kernel->cluster_n;
    const size_t deep = kernel->tile_k, stages = kernel->stages, one = kernel->cluster_m * kernel->cluster_n;
    const struct sizing products[] = {
        {{5, 3, 7, .batch = 1}, one},
        {{2 * down + 3, across + 11, 0, .batch = 1}, one},
        {{2 * down + 1, across + 8, deep, .batch = 1}, one},
        {{down + 3, across + 11, stages * deep + 5, .batch = 1}, one},
        {{down, 2 * across, (2 * stages + 1) * deep, .batch = 1}, one},
        {{kernel->tile_m / 2 + 1, 40, 2 * deep + 7, .batch = 3}, 2 * one},
        {.shape = {150 * kernel->tile_m + 5, 24, deep + 8, .batch = 1}},
    };
    const struct sizing attentions[] = {
        {{5, 3, 7, .batch = 1}, one},
        {{1, stages * across + 5, deep, .batch = 1, .heads = 4, .kv_heads = 1}, one},
        {{2 * down + across + 3, across, deep, .batch = 1}, one},
        {{down + 3, (2 * stages + 1) * across - 7, 5 * deep / 8, .batch = 2}, one},
        {{2 * down, 2 * down, deep, .batch = 1, .heads = 2, .kv_heads = 2}, 2 * one},
        {.shape = {9, across + 8, deep, .batch = 3, .heads = 48, .kv_heads = 8}},
    };
    return result_is_attention(kernel->result) ? nth_of(attentions, ARRAY_SIZE(attentions), n, sizing)
                                               : nth_of(products, ARRAY_SIZE(products), n, sizing);
}

static tcemu_status check_memory(struct shape shape, const struct plan *plan, struct findings *findings)
{
    double needed = problem_bytes(shape, plan->takes_sample);
    double present = (double)host_memory_bytes();
    if (needed <= present)
        return TCEMU_OK;
    return report(findings, FINDING_OUT_OF_MEMORY, NULL,
                  "the shape %s needs about %.0f GiB of memory, and this machine has %.0f",
                  name_shape(shape).text, needed / 0x1p30, present / 0x1p30);
}

/* The shards take the cases in turn. */
static tcemu_status add_case(struct suite *suite, struct verify_case added, const struct plan *plan,
                             struct findings *findings)
{
    struct text name = {0};
    case_put_name(&name, &added);
    suite->fingerprint = hash_bytes(suite->fingerprint, text_string(&name), name.length + 1);
    added.index = suite->total++;
    bool is_ours = added.index % plan->shards + 1 == plan->shard;
    bool have_memory = !name.failed && (!is_ours || VEC_PUSH(&suite->cases, added));
    text_free(&name);
    return have_memory ? check_memory(added.shape, plan, findings) : report_out_of_memory(findings);
}

/* Each kernel's nth shape. In the gate, every kind of data has schedules of its own. */
static tcemu_status add_shape(struct suite *suite, size_t n, const struct plan *plan, const struct cli *cli)
{
    tcemu_status status = TCEMU_OK;
    for (size_t kind = 0; kind < plan->patterns.count; kind++) {
        const uint64_t first = cli->context->options.schedule + (plan->is_gate ? kind * plan->schedules : 0);
        VEC_FOR_EACH (kernel, &plan->kernels) {
            struct sizing sizing;
            if (!plan_nth_sizing(plan, plan->is_gate ? gate_sizing : default_sizing, *kernel, n, &sizing))
                continue;
            for (uint64_t i = 0; i < plan->schedules && status == TCEMU_OK; i++) {
                struct verify_case added = {
                    *kernel, sizing.shape, plan->patterns.items[kind],
                    .emulation = {first + i, cli_value(cli, "sms") ? cli->context->sms : sizing.sms}};
                status = add_case(suite, added, plan, cli->findings);
            }
        }
    }
    return status;
}

/* Of the emulator's settings that can change a verdict, in any order. The cases have the architecture and the
 * schedule. */
static uint64_t hash_settings(const struct cli *cli)
{
    uint64_t sum = 0;
    VEC_FOR_EACH (setting, &cli->settings) {
        const char *name = setting->name;
        if (strcmp(name, "threads") != 0 && strcmp(name, "arch") != 0 && strcmp(name, "schedule") != 0)
            sum += hash_bytes(hash_bytes(HASH_START, name, strlen(name) + 1), setting->value,
                              strlen(setting->value));
    }
    return sum;
}

tcemu_status suite_list(struct suite *suite, const struct plan *plan, const struct cli *cli)
{
    *suite = (struct suite){.fingerprint =
                                hash_bytes(HASH_START + hash_settings(cli), &plan->seed, sizeof plan->seed)};
    for (size_t n = 0;; n++) {
        const size_t before = suite->total;
        tcemu_status status = add_shape(suite, n, plan, cli);
        if (status != TCEMU_OK || suite->total == before)
            return status;
    }
}

void suite_free(struct suite *suite)
{
    VEC_FREE(&suite->cases);
}

void case_put_name(struct text *text, const struct verify_case *which)
{
    text_printf(text, "%s, %s, %s", which->kernel->name, name_shape(which->shape).text, which->pattern->name);
    if (which->emulation.schedule)
        text_printf(text, ", schedule %" PRIu64, which->emulation.schedule);
}

void case_put_command(struct text *text, const struct verify_case *which, const struct cli *cli)
{
    const struct shape shape = which->shape;
    text_printf(text, "tcemu verify %s --shape %zux%zux%zu", which->kernel->name, shape.m, shape.n, shape.k);
    if (shape.batch > 1)
        text_printf(text, " --batch %zu", shape.batch);
    if (shape.heads > 1)
        text_printf(text, " --heads %zu/%zu", shape.heads, shape.kv_heads);
    if (shape.heads)
        text_printf(text, " --mask %s", mask_names[shape.mask]);
    text_printf(text, " --data %s", which->pattern->name);
    if (which->emulation.schedule)
        text_printf(text, " --schedule %" PRIu64, which->emulation.schedule);
    if (which->emulation.sms)
        text_printf(text, " --sms %zu", which->emulation.sms);
    put_given_options(text, cli, " seed program no-gpu gpu-runner gpu-timeout" CHECKING_OPTIONS);
}
