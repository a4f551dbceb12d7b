#include "verify/tiles/catalogue.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "api/report.h"
#include "base/number.h"
#include "cli/companion.h"
#include "verify/tiles/child.h"
#include "verify/tiles/protocol.h"

enum { DEFAULT_GPU_SECONDS = 60, MOST_ERROR_LINES = 20 };

static const char *const side_phrases[SIDES] = {"in the emulator", "on the GPU"};

/* A command line under construction. It owns its words. */
struct words {
    VEC(char *) list;
    bool failed;
};

PRINTF_LIKE(2) static void add_word(struct words *words, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *word;
    if (vasprintf(&word, format, arguments) < 0)
        word = NULL;
    va_end(arguments);
    if (!word || !VEC_PUSH(&words->list, word)) {
        words->failed = true;
        free(word);
    }
}

static void add_emulator(struct words *words, const struct catalogue *catalogue, struct run run)
{
    add_word(words, "%s", catalogue->tcemu);
    add_word(words, "run");
    add_word(words, "--quiet");
    add_word(words, "--json=" CHILD_REPORT_PATH);
    add_word(words, "--arch=%s", arch_devices[run.kernel ? run.kernel->arch : ARCH_SM90A].arch);
    VEC_FOR_EACH (setting, &catalogue->cli->settings) {
        if (setting->flag)
            add_word(words, "--%s", setting->flag);
        else if (strcmp(setting->name, "arch") != 0)
            add_word(words, "--%s=%s", setting->name, setting->value);
    }
    if (run.emulation.schedule)
        add_word(words, "--schedule=%" PRIu64, run.emulation.schedule);
    if (run.emulation.sms)
        add_word(words, "--sms=%zu", run.emulation.sms);
    add_word(words, "--");
}

/* Up to the request's numbers. The run need not have a kernel. */
static struct words begin_command(const struct catalogue *catalogue, struct run run, const char *request)
{
    struct words words = {0};
    if (run.side == EMULATOR) {
        add_emulator(&words, catalogue, run);
    } else if (catalogue->gpu_script.length) {
        const char *const shell[] = {"sh", "-c", text_string(&catalogue->gpu_script), "--gpu-runner"};
        for (size_t i = 0; i < ARRAY_SIZE(shell); i++)
            add_word(&words, "%s", shell[i]);
    }
    add_word(&words, "%s", catalogue->program);
    add_word(&words, "%s", request);
    if (run.kernel)
        add_word(&words, "%s", run.kernel->variant);
    return words;
}

static void add_numbers(struct words *words, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        add_word(words, "%" PRIu64, numbers[i]);
}

static void add_shape(struct words *words, struct shape shape)
{
    const uint64_t numbers[] = {shape.m,     shape.n,        shape.k,   shape.batch,
                                shape.heads, shape.kv_heads, shape.mask};
    add_numbers(words, numbers, shape.heads ? (size_t)TIME_ATTENTION_ARGUMENTS : TIME_ARGUMENTS);
}

/* Frees the words. */
static tcemu_status run_command(struct catalogue *catalogue, enum side side, struct words *words,
                                struct child *child)
{
    bool complete = !words->failed && VEC_PUSH(&words->list, NULL);
    child->argv = (const char *const *)words->list.items;
    child->captures_errors = side == GPU;
    struct findings *findings = catalogue->cli->findings;
    tcemu_status status = complete ? child_run(child, findings) : report_out_of_memory(findings);
    child->argv = NULL;
    VEC_FOR_EACH (word, &words->list)
        free(*word);
    VEC_FREE(&words->list);
    return status;
}

static void note_lines(struct findings *findings, const char *text)
{
    for (int lines = 0; lines < MOST_ERROR_LINES && *(text += strspn(text, "\r\n")); lines++) {
        int length = (int)strcspn(text, "\r\n");
        report_note(findings, NULL, "%.*s", length, text);
        text += length;
    }
}

/* Turns the end of a child into a status. `id` is for a failure that the emulator has not explained. */
static tcemu_status check_ending(struct catalogue *catalogue, enum side side, const struct child *child,
                                 enum finding_id id, const char *subject)
{
    struct findings *findings = catalogue->cli->findings;
    struct report_outcome outcome = {0};
    if (side == EMULATOR)
        outcome = report_absorb(catalogue->cli->context, text_string(&child->report));
    if (outcome.stop_status != TCEMU_OK)
        return outcome.status;
    catalogue->objected =
        outcome.has_findings && child->exit_status == TCEMU_FAULT && outcome.program_status == 0;
    if (child->exit_status == 0 || catalogue->objected)
        return TCEMU_OK;
    tcemu_status status = child->signal ? report(findings, id, NULL, "%s was killed %s: %s", subject,
                                                 side_phrases[side], strsignal(child->signal))
                                        : report(findings, id, NULL, "%s failed %s, with exit status %d",
                                                 subject, side_phrases[side], child->exit_status);
    note_lines(findings, text_string(&child->errors));
    return status;
}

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

/* Reads the words after the architecture. False if one is unknown. */
static bool parse_traits(struct kernel *kernel, const char *rest)
{
    char word[32];
    for (int length = 0; sscanf(rest, "%31s%n", word, &length) == 1; rest += length) {
        char *value = strchr(word, '=');
        if (!value)
            return false;
        *value++ = '\0';
        size_t *turn = strcmp(word, "promotion") == 0 ? &kernel->summation.promotion_k
                       : strcmp(word, "split") == 0   ? &kernel->summation.split_k
                                                      : NULL;
        if (strcmp(word, "a") == 0 && strcmp(value, "columns") == 0)
            kernel->a_by_columns = true;
        else if (strcmp(word, "b") == 0 && strcmp(value, "rows") == 0)
            kernel->b_by_rows = true;
        else if (!turn || !parse_sizes(value, (size_t *[]){turn, NULL}))
            return false;
    }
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
    return add_results(catalogue, kernel, operation);
}

static tcemu_status parse_list(struct catalogue *catalogue, char *list)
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

/* In the emulator, because that works on a machine with no CUDA runtime. */
static tcemu_status read_list(struct catalogue *catalogue)
{
    struct words words = begin_command(catalogue, (struct run){.side = EMULATOR}, "list");
    struct child child = {0};
    tcemu_status status = run_command(catalogue, EMULATOR, &words, &child);
    if (status == TCEMU_OK)
        status = check_ending(catalogue, EMULATOR, &child, FINDING_BAD_INPUT, catalogue->program);
    if (status == TCEMU_OK)
        status = parse_list(catalogue, child.output.data);
    child_free(&child);
    return status;
}

tcemu_status catalogue_open(struct catalogue *catalogue, struct cli *cli)
{
    *catalogue = (struct catalogue){.cli = cli, .gpu_seconds = DEFAULT_GPU_SECONDS};
    if (cli_number(cli, "gpu-timeout", 0, 1000000, &catalogue->gpu_seconds) != TCEMU_OK)
        return TCEMU_BAD_INPUT;
    if (CUDA_ABSENT[0]) {
        tcemu_status status = report(cli->findings, FINDING_BAD_INPUT, NULL,
                                     "this tcemu was built without its kernels: %s", CUDA_ABSENT);
        report_help(cli->findings,
                    "install the CUDA Toolkit, 12.0 or later, and run ./configure and make again; "
                    "no GPU is needed");
        return status;
    }
    const char *program = cli_value(cli, "program"), *runner = cli_value(cli, "gpu-runner");
    if (runner)
        text_printf(&catalogue->gpu_script, "%s \"$@\"", runner);
    catalogue->tcemu = companion_program("tcemu", cli->findings);
    catalogue->program = program ? strdup(program) : companion_program("tcemu-catalogue", cli->findings);
    if ((program && !catalogue->program) || catalogue->gpu_script.failed)
        return report_out_of_memory(cli->findings);
    return catalogue->tcemu && catalogue->program ? read_list(catalogue) : TCEMU_BAD_INPUT;
}

void catalogue_close(struct catalogue *catalogue)
{
    free(catalogue->tcemu);
    free(catalogue->program);
    text_free(&catalogue->gpu_script);
    VEC_FREE(&catalogue->kernels);
}

tcemu_status catalogue_find_gpu(struct catalogue *catalogue)
{
    struct words words = begin_command(catalogue, (struct run){.side = GPU}, "device");
    struct child child = {0};
    tcemu_status status = run_command(catalogue, GPU, &words, &child);
    if (status == TCEMU_OK && child.exit_status == TCEMU_NO_GPU)
        status = TCEMU_NO_GPU;
    else if (status == TCEMU_OK)
        status = check_ending(catalogue, GPU, &child, FINDING_BAD_INPUT, catalogue->program);

    /* The first line, made safe for a terminal and for JSON. */
    const char *answer = text_string(status == TCEMU_OK ? &child.output : &child.errors);
    snprintf(catalogue->gpu, sizeof catalogue->gpu, "%.*s", (int)strcspn(answer, "\r\n"), answer);
    for (char *at = catalogue->gpu; *at; at++)
        if (!isprint((unsigned char)*at))
            *at = '?';
    char arch[16] = CATALOGUE_DEFAULT_ARCH;
    sscanf(answer + strcspn(answer, "\r\n"), "%15s", arch);
    if (status == TCEMU_OK)
        status = arch_parse(arch, &catalogue->gpu_arch, catalogue->cli->findings, NULL);
    child_free(&child);
    return status;
}

/* The input ends with the output as it is beforehand. */
static tcemu_status exchange(struct catalogue *catalogue, struct run run, struct words *words,
                             const struct span *input, size_t input_parts)
{
    const char *name = run.kernel->name;
    struct child child = {.input = input, .input_parts = input_parts};
    enum finding_id failure = run.side == GPU ? FINDING_GPU_ERROR : FINDING_BAD_INPUT;
    tcemu_status status = run_command(catalogue, run.side, words, &child);
    if (status == TCEMU_OK)
        status = check_ending(catalogue, run.side, &child, failure, name);
    if (status == TCEMU_OK && child.output.length != run.output->size)
        status = report(catalogue->cli->findings, failure, NULL, "%s gave %zu bytes of output %s, not %zu",
                        name, child.output.length, side_phrases[run.side], run.output->size);
    if (status == TCEMU_OK)
        memcpy(run.output->bytes, child.output.data, run.output->size);
    /* A runner such as compute-sanitizer, or the kernel's printf, may have had something to say. */
    if (status == TCEMU_OK)
        fputs(text_string(&child.errors), stderr);
    child_free(&child);
    return status;
}

static struct span span_of(const struct matrix *matrix)
{
    return (struct span){matrix->bytes, matrix->size};
}

tcemu_status catalogue_multiply(struct catalogue *catalogue, struct run run, struct shape shape,
                                const struct matrix *a, const struct matrix *b)
{
    const uint64_t numbers[GEMM_ARGUMENTS] = {
        [GEMM_M] = shape.m,
        [GEMM_N] = shape.n,
        [GEMM_K] = shape.k,
        [GEMM_LEADING_A] = a->leading,
        [GEMM_LEADING_B] = b->leading,
        [GEMM_LEADING_D] = run.output->leading,
        [GEMM_MARGIN] = run.output->margin,
        [GEMM_SECONDS] = run.side == GPU ? catalogue->gpu_seconds : 0,
        [GEMM_BATCH] = shape.batch,
    };
    struct words words = begin_command(catalogue, run, results[run.kernel->result].request);
    add_numbers(&words, numbers, shape.batch == 1 ? GEMM_BATCH : GEMM_ARGUMENTS);
    const struct span input[] = {span_of(a), span_of(b), span_of(run.output)};
    return exchange(catalogue, run, &words, input, ARRAY_SIZE(input));
}

tcemu_status catalogue_attend(struct catalogue *catalogue, struct run run, const struct attention *attention)
{
    const uint64_t numbers[] = {attention->q.leading,
                                run.kernel->result == RESULT_ATTENTION ? run.output->leading
                                                                       : attention->shape.k,
                                run.output->margin, run.side == GPU ? catalogue->gpu_seconds : 0};
    struct words words = begin_command(catalogue, run, results[run.kernel->result].request);
    add_shape(&words, attention->shape);
    add_numbers(&words, numbers, ARRAY_SIZE(numbers));
    add_word(&words, "%a", attention->scale);
    const struct span input[] = {span_of(&attention->q), span_of(&attention->k), span_of(&attention->v),
                                 span_of(run.output)};
    return exchange(catalogue, run, &words, input, ARRAY_SIZE(input));
}

tcemu_status catalogue_time(struct catalogue *catalogue, const struct timing_case *cases, size_t count,
                            uint64_t rounds, struct text *lines)
{
    struct words words = begin_command(catalogue, (struct run){.side = GPU}, "time");
    add_word(&words, "%" PRIu64, rounds);
    add_word(&words, "%" PRIu64, catalogue->gpu_seconds);
    for (const struct timing_case *at = cases; at < cases + count; at++) {
        add_word(&words, "%s", at->kernel->variant);
        add_shape(&words, at->shape);
    }
    struct child child = {0};
    tcemu_status status = run_command(catalogue, GPU, &words, &child);
    if (status == TCEMU_OK)
        status = check_ending(catalogue, GPU, &child, FINDING_GPU_ERROR, "timing");
    if (status == TCEMU_OK)
        fputs(text_string(&child.errors), stderr);
    text_puts(lines, text_string(&child.output));
    child_free(&child);
    return status;
}
