#include "verify/tiles/plan.h"

#include <ctype.h>
#include <fnmatch.h>
#include <strings.h>
#include <unistd.h>

#include "base/number.h"
#include "base/suggest.h"

/* Up to this K, sums of the integer pattern are sure to be exact. */
enum { LARGEST_SIZE = 1 << 20 };

enum { MOST_SCHEDULES = 1000 };

/* Skips whatever people put between two sizes. NULL if there is nothing of the kind. */
static const char *skip_separator(const char *text)
{
    static const char *const separators[] = {"x", "X", "*", ",", "\u00d7"};
    const char *after_spaces = text + strspn(text, " \t");
    for (size_t i = 0; i < ARRAY_SIZE(separators); i++)
        if (strncmp(after_spaces, separators[i], strlen(separators[i])) == 0)
            return after_spaces + strlen(separators[i]);
    return after_spaces > text ? after_spaces : NULL;
}

/* MxNxK, or one size for a cube. Only K may be zero. */
static bool parse_shape(const char *text, struct shape *shape)
{
    size_t *const sizes[] = {&shape->m, &shape->n, &shape->k};
    for (size_t i = 0; text && i < ARRAY_SIZE(sizes); i++) {
        text += strspn(text, " \t");
        char *end;
        *sizes[i] = strtoull(text, &end, 10);
        if (!isdigit((unsigned char)*text) || (*sizes[i] == 0 && sizes[i] != &shape->k) ||
            *sizes[i] > LARGEST_SIZE)
            return false;
        bool at_end = end[strspn(end, " \t\r\n")] == '\0';
        if (i == 0 && (at_end || strcmp(end, "^3") == 0)) {
            shape->k = shape->n = shape->m;
            return true;
        }
        if (at_end)
            return i == ARRAY_SIZE(sizes) - 1;
        text = skip_separator(end);
    }
    return false;
}

static tcemu_status add_shape(struct plan *plan, const char *text, struct cli *cli)
{
    struct shape shape = {.batch = 1};
    if (!parse_shape(text, &shape))
        return cli_usage_error(cli, "--shape is MxNxK, such as 512x256x64, with sizes from 1 to %d; not `%s`",
                               LARGEST_SIZE, text);
    return VEC_PUSH(&plan->shapes, shape) ? TCEMU_OK : report_out_of_memory(cli->findings);
}

static tcemu_status read_shapes(struct plan *plan, struct cli *cli)
{
    VEC_FOR_EACH (given, &cli->given) {
        tcemu_status status =
            strcmp(given->name, "shape") == 0 ? add_shape(plan, given->value, cli) : TCEMU_OK;
        if (status != TCEMU_OK)
            return status;
    }
    return TCEMU_OK;
}

/* Sets a bit of `chosen` for each of the names that the option is given, and leaves it alone if that is none.
 */
static tcemu_status read_choices(struct cli *cli, const char *option, const char *const *names, size_t count,
                                 uint32_t *chosen)
{
    if (cli_value(cli, option))
        *chosen = 0;
    VEC_FOR_EACH (given, &cli->given) {
        if (strcmp(given->name, option) != 0)
            continue;
        size_t i = 0;
        while (i < count && strcasecmp(names[i], given->value) != 0)
            i++;
        if (i < count) {
            *chosen |= UINT32_C(1) << i;
            continue;
        }
        struct text list = {0};
        for (i = 0; i < count; i++)
            text_printf(&list, "%s%s", i == 0 ? "" : i + 1 < count ? ", " : " or ", names[i]);
        tcemu_status status =
            cli_usage_error(cli, "--%s is %s, not `%s`", option, text_string(&list), given->value);
        text_free(&list);
        return status;
    }
    return TCEMU_OK;
}

/* The gate takes every kind of data and every mask; otherwise the default is the first two of each. */
static tcemu_status read_kinds(struct plan *plan, struct cli *cli)
{
    const char *pattern_names[PATTERNS];
    for (size_t i = 0; i < PATTERNS; i++)
        pattern_names[i] = patterns[i].name;
    uint32_t kinds = low_mask(plan->is_gate ? PATTERNS : 2), masks = low_mask(plan->is_gate ? MASKS : 2);
    if (read_choices(cli, "data", pattern_names, PATTERNS, &kinds) != TCEMU_OK ||
        read_choices(cli, "mask", mask_names, MASKS, &masks) != TCEMU_OK)
        return TCEMU_BAD_INPUT;
    bool have_memory = true;
    FOR_EACH_BIT (kind, kinds)
        have_memory = have_memory && VEC_PUSH(&plan->patterns, &patterns[kind]);
    FOR_EACH_BIT (mask, masks)
        have_memory = have_memory && VEC_PUSH(&plan->masks, mask);
    return have_memory ? TCEMU_OK : report_out_of_memory(cli->findings);
}

/* Two counts with a slash between them. One alone stands for both. */
static bool parse_fraction(const char *text, uint64_t *above, uint64_t *below)
{
    const size_t length = strcspn(text, "/");
    const char *second = text[length] ? text + length + 1 : text;
    return parse_integer(text, length, 10, above) && parse_integer(second, strlen(second), 10, below) &&
           MIN(*above, *below) >= 1 && MAX(*above, *below) <= LARGEST_SIZE;
}

static tcemu_status read_fractions(struct plan *plan, struct cli *cli)
{
    const char *heads = cli_value(cli, "heads"), *shard = cli_value(cli, "shard");
    if (heads && (!parse_fraction(heads, &plan->heads, &plan->kv_heads) || plan->heads % plan->kv_heads != 0))
        return cli_usage_error(
            cli, "--heads is a count such as 8, or 8/2 if they share 2 of K and V in equal groups; not `%s`",
            heads);
    if (shard && (!strchr(shard, '/') || !parse_fraction(shard, &plan->shard, &plan->shards) ||
                  plan->shard > plan->shards))
        return cli_usage_error(cli, "--shard is I/N, with I from 1 to N, such as 3/8; not `%s`", shard);
    return TCEMU_OK;
}

tcemu_status plan_read_options(struct plan *plan, struct cli *cli)
{
    *plan = (struct plan){.seed = 1,
                          .schedules = 1,
                          .shard = 1,
                          .shards = 1,
                          .is_gate = cli_value(cli, "gate") != NULL,
                          .takes_sample = cli_value(cli, "sample") != NULL};
    for (char **word = cli->argv; *word; word++)
        if (strcmp(*word, "--") == 0)
            return cli_usage_error(cli,
                                   "this command takes kernels of the catalogue, not a program after `--`");
    if (cli_value(cli, "no-gpu") && cli_value(cli, "require-gpu"))
        return cli_usage_error(cli, "--no-gpu and --require-gpu contradict each other");
    tcemu_status status = cli_number(cli, "seed", 0, INT64_MAX, &plan->seed);
    if (status == TCEMU_OK)
        status = cli_number(cli, "batch", 1, LARGEST_SIZE, &plan->batch);
    if (status == TCEMU_OK)
        status = cli_number(cli, "schedules", 1, MOST_SCHEDULES, &plan->schedules);
    if (status == TCEMU_OK)
        status = read_fractions(plan, cli);
    if (status == TCEMU_OK)
        status = read_shapes(plan, cli);
    return status == TCEMU_OK ? read_kinds(plan, cli) : status;
}

static bool matches(const char *operand, const struct kernel *kernel)
{
    return fnmatch(operand, kernel->name, FNM_CASEFOLD) == 0;
}

static tcemu_status check_operand(const char *operand, const struct catalogue *catalogue)
{
    struct suggestion suggestion = suggestion_for(operand, strlen(operand));
    VEC_FOR_EACH (kernel, &catalogue->kernels) {
        if (matches(operand, kernel))
            return TCEMU_OK;
        suggestion_offer(&suggestion, kernel->name, strlen(kernel->name));
    }
    struct findings *findings = catalogue->cli->findings;
    tcemu_status status = report(findings, FINDING_BAD_INPUT, NULL, "no kernel matches `%s`", operand);
    report_help(findings, "`tcemu verify --list` shows the kernels; a pattern such as 'gemm*' names several");
    suggestion_help(&suggestion, findings);
    if (strchr(operand, '/') || access(operand, X_OK) == 0 ||
        strncmp(operand, "python", strlen("python")) == 0)
        report_help(findings, "a program goes after `--`: tcemu verify -- %s", operand);
    return status;
}

tcemu_status plan_choose_kernels(struct plan *plan, const struct catalogue *catalogue)
{
    const struct cli *cli = catalogue->cli;
    for (char **operand = cli->operands; *operand; operand++)
        if (check_operand(*operand, catalogue) != TCEMU_OK)
            return TCEMU_BAD_INPUT;
    VEC_FOR_EACH (kernel, &catalogue->kernels) {
        bool wanted = cli->operand_count == 0;
        for (char **operand = cli->operands; *operand; operand++)
            wanted |= matches(*operand, kernel);
        if (wanted && !VEC_PUSH(&plan->kernels, kernel))
            return report_out_of_memory(cli->findings);
    }
    const tcemu_context *context = cli->context;
    if (!context->arch_is_fixed || plan_narrow(plan, context->arch)) {
        plan->left_out = 0;
        return TCEMU_OK;
    }
    tcemu_status status = report(cli->findings, FINDING_BAD_INPUT, NULL, "none of %s kernels is for %s",
                                 cli->operand_count ? "these" : "the catalogue's", context->device.arch);
    report_help(cli->findings,
                "`tcemu verify --list` shows the kernels; those for sm_100a are built by CUDA 12.8 or later");
    return status;
}

bool plan_narrow(struct plan *plan, enum arch arch)
{
    size_t kept = 0;
    VEC_FOR_EACH (kernel, &plan->kernels)
        if ((*kernel)->arch == arch)
            plan->kernels.items[kept++] = *kernel;
    if (kept == 0)
        return false;
    plan->left_out = plan->kernels.count - kept;
    plan->kernels.count = kept;
    return true;
}

bool plan_nth_sizing(const struct plan *plan, sizings *defaults, const struct kernel *kernel, size_t n,
                     struct sizing *sizing)
{
    const size_t masks = result_is_attention(kernel->result) ? plan->masks.count : 1;
    if (n / masks < plan->shapes.count)
        *sizing = (struct sizing){.shape = plan->shapes.items[n / masks]};
    else if (plan->shapes.count || !defaults(kernel, n / masks, sizing))
        return false;
    struct shape shape = sizing->shape;
    shape.mask = plan->masks.items[n % masks];
    if (plan->batch)
        shape.batch = plan->batch;
    if (plan->heads) {
        shape.heads = plan->heads;
        shape.kv_heads = plan->kv_heads;
    }
    sizing->shape = shape_for(kernel, shape);
    return true;
}

void plan_free(struct plan *plan)
{
    VEC_FREE(&plan->masks);
    VEC_FREE(&plan->shapes);
    VEC_FREE(&plan->patterns);
    VEC_FREE(&plan->kernels);
}
