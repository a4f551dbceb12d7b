#include "verify/tiles/listing.h"

#include <stdio.h>

#include "base/number.h"
#include "verify/tiles/protocol.h"

/* Reads sizes such as 128x256x64 into the targets, which end with NULL. */
static bool parse_sizes(const char *word, size_t *const *targets)
{
    for (; *targets; targets++) {
        size_t length = strcspn(word, "x");
        uint64_t size;
        if (!parse_integer(word, length, 10, &size) || size == 0 || size > INT32_MAX)
            return false;
        **targets = size;
        word += length + (word[length] != '\0');
    }
    return *word == '\0';
}

/* False if it is unknown. */
static bool parse_trait(struct kernel *kernel, const char *word)
{
    const char *value = strchrnul(word, '=');
    value += *value != '\0';
    if (strcmp(word, "a=columns") == 0)
        kernel->a_by_columns = true;
    else if (strcmp(word, "b=rows") == 0)
        kernel->b_by_rows = true;
    else if (strcmp(word, "alpha=any") == 0)
        kernel->takes_alpha = true;
    else if (strcmp(word, "sums=f16") == 0)
        kernel->summation.sums = SUMS_IN_F16;
    else if (strncmp(word, "scales=", strlen("scales=")) == 0)
        return (kernel->scale = element_type_named(value)) != NULL && kernel->scale->block;
    else if (strncmp(word, "promotion=", strlen("promotion=")) == 0)
        return parse_sizes(value, (size_t *[]){&kernel->summation.promotion_k, NULL});
    else
        return strncmp(word, "split=", strlen("split=")) == 0 &&
               parse_sizes(value, (size_t *[]){&kernel->summation.split_k, NULL});
    return true;
}

/* The words after the architecture. */
static bool parse_traits(struct kernel *kernel, const char *rest)
{
    char word[32];
    for (int length = 0; sscanf(rest, "%31s%n", word, &length) == 1; rest += length)
        if (!parse_trait(kernel, word))
            return false;
    return true;
}

/* What verify can ask of the program. A kernel is listed once for each row of its operation. */
static const struct {
    const char *operation, *request, *suffix;
} results[] = {
    [RESULT_PRODUCT] = {"gemm", "gemm", ""},
    [RESULT_SWIGLU_C] = {"swiglu", "swiglu", ""},
    [RESULT_SWIGLU_AB12] = {"swiglu", "swiglu-ab12", ":ab12"},
    [RESULT_ATTENTION] = {"attention", "attention", ""},
    [RESULT_LOG_SUM_EXP] = {"attention", "attention-lse", ":lse"},
};

const char *kernel_request(const struct kernel *kernel)
{
    return results[kernel->result].request;
}

static bool has_oracle(const char *operation, const char *a, const char *b, const char *d)
{
    bool is_known = false;
    for (size_t i = 0; i < ARRAY_SIZE(results); i++)
        is_known |= strcmp(results[i].operation, operation) == 0;
    return is_known && strcmp(a, b) == 0 && element_type_named(a) && element_type_named(d) &&
           strcmp(a, "f32") != 0 && strcmp(a, "s32") != 0 &&
           (strcmp(operation, "attention") != 0 || attention_has_oracle(element_type_named(a)));
}

static tcemu_status add_results(struct catalogue *catalogue, struct kernel kernel, const char *operation)
{
    for (size_t i = 0; i < ARRAY_SIZE(results); i++) {
        kernel.result = i;
        if (i == RESULT_LOG_SUM_EXP)
            kernel.output = element_type_named("f32");
        snprintf(kernel.name, sizeof kernel.name, "%s%.7s", kernel.variant, results[i].suffix);
        if (strcmp(results[i].operation, operation) == 0 && !VEC_PUSH(&catalogue->kernels, kernel))
            return report_out_of_memory(catalogue->cli->findings);
    }
    return TCEMU_OK;
}

static tcemu_status add_kernel(struct catalogue *catalogue, const char *line)
{
    struct findings *findings = catalogue->cli->findings;
    struct kernel kernel = {0};
    char operation[16], a[16], b[16], d[16], tile[32], stages[32], cluster[32];
    char arch[16] = CATALOGUE_DEFAULT_ARCH;
    int traits = (int)strlen(line);
    if (sscanf(line, "%63[A-Za-z0-9_.-] %15s %15s %15s %15s %31s %31s %31s %15s%n", kernel.variant, operation,
               a, b, d, tile, stages, cluster, arch, &traits) < 8 ||
        !parse_sizes(tile, (size_t *[]){&kernel.tile_m, &kernel.tile_n, &kernel.tile_k, NULL}) ||
        !parse_sizes(stages, (size_t *[]){&kernel.stages, NULL}) ||
        !parse_sizes(cluster, (size_t *[]){&kernel.cluster_m, &kernel.cluster_n, NULL}))
        return report(findings, FINDING_BAD_INPUT, NULL, "%s lists `%s`, which describes no kernel",
                      catalogue->program, line);
    if (!has_oracle(operation, a, b, d))
        return report(findings, FINDING_NOT_MODELLED, NULL,
                      "there is no oracle for %s, a %s of %s and %s into %s", kernel.variant, operation, a, b,
                      d);
    if (!parse_traits(&kernel, line + traits))
        return report(findings, FINDING_NOT_MODELLED, NULL, "there is no oracle for %s, which has `%s`",
                      kernel.variant, line + traits + 1);
    tcemu_status status = arch_parse(arch, &kernel.arch, findings, NULL);
    if (status != TCEMU_OK)
        return status;
    kernel.input = element_type_named(a);
    kernel.output = element_type_named(d);
    kernel.takes_alpha |= strcmp(operation, "swiglu") == 0;
    kernel.summation.step = (STEP_BYTES << kernel.input->is_nibble) / kernel.input->bytes;
    if (kernel.arch == ARCH_SM100A && kernel.summation.sums == SUMS_AS_ON_HOPPER)
        kernel.summation.sums = SUMS_IN_F32;
    return add_results(catalogue, kernel, operation);
}

tcemu_status catalogue_parse_list(struct catalogue *catalogue, char *list)
{
    char *rest, *line = list ? strtok_r(list, "\r\n", &rest) : NULL;
    if (!line || strcmp(line, CATALOGUE_HEADING) != 0)
        return report(catalogue->cli->findings, FINDING_BAD_INPUT, NULL,
                      "%s is no catalogue program: its list does not start with `" CATALOGUE_HEADING "`",
                      catalogue->program);
    tcemu_status status = TCEMU_OK;
    while (status == TCEMU_OK && (line = strtok_r(NULL, "\r\n", &rest)) != NULL)
        status = add_kernel(catalogue, line);
    if (status == TCEMU_OK && catalogue->kernels.count == 0)
        return report(catalogue->cli->findings, FINDING_BAD_INPUT, NULL, "%s lists no kernels",
                      catalogue->program);
    return status;
}
