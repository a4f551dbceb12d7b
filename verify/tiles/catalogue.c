#include "verify/tiles/catalogue.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "api/report.h"
#include "base/interrupt.h"
#include "cli/companion.h"
#include "verify/common/child.h"
#include "verify/device/gpu_side.h"
#include "verify/tiles/listing.h"
#include "verify/tiles/protocol.h"

enum { MOST_ERROR_LINES = 20 };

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
        else if (strcmp(setting->name, "timeline") == 0) /* it comes back in the report */
            add_word(words, "--timeline=/dev/null");
        else if (strcmp(setting->name, "arch") != 0)
            add_word(words, "--%s=%s", setting->name, setting->value);
    }
    /* What an fp8 kernel loses without promotion is what it was chosen for, and is in the oracle's bound. */
    if (run.kernel && !run.kernel->summation.promotion_k)
        add_word(words, "--suppress=accumulation-error");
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
    if (interrupt_is_caught())
        return interrupt_report(findings);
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

/* In the emulator, because that works on a machine with no CUDA runtime. */
static tcemu_status read_list(struct catalogue *catalogue)
{
    struct words words = begin_command(catalogue, (struct run){.side = EMULATOR}, "list");
    struct child child = {0};
    tcemu_status status = run_command(catalogue, EMULATOR, &words, &child);
    if (status == TCEMU_OK)
        status = check_ending(catalogue, EMULATOR, &child, FINDING_BAD_INPUT, catalogue->program);
    if (status == TCEMU_OK)
        status = catalogue_parse_list(catalogue, child.output.data);
    child_free(&child);
    return status;
}

tcemu_status catalogue_open(struct catalogue *catalogue, struct cli *cli)
{
    *catalogue = (struct catalogue){.cli = cli};
    if (gpu_side_timeout(cli, &catalogue->gpu_seconds) != TCEMU_OK)
        return TCEMU_BAD_INPUT;
    if (CUDA_ABSENT[0]) {
        tcemu_status status = report(cli->findings, FINDING_BAD_INPUT, NULL,
                                     "this tcemu was built without its kernels: %s", CUDA_ABSENT);
        report_help(cli->findings,
                    "install the CUDA Toolkit, 12.0 or later, and run ./configure and make again; "
                    "no GPU is needed");
        return status;
    }
    const char *program = cli_value(cli, "program");
    if (cli_value(cli, "gpu-runner"))
        gpu_side_put_script(&catalogue->gpu_script, cli);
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
                             const struct part *input, size_t input_parts)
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

static struct part part_of(const struct matrix *matrix)
{
    return (struct part){matrix->bytes, matrix->size};
}

tcemu_status catalogue_multiply(struct catalogue *catalogue, struct run run, struct shape shape, double alpha,
                                const struct operand_image *a, const struct operand_image *b)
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
    struct words words = begin_command(catalogue, run, kernel_request(run.kernel));
    add_numbers(&words, numbers, shape.batch == 1 && alpha == 1 ? GEMM_BATCH : GEMM_ARGUMENTS);
    if (alpha != 1)
        add_word(&words, "%a", alpha);
    const struct part input[] = {
        {a->bytes.data, a->bytes.length}, {b->bytes.data, b->bytes.length}, part_of(run.output)};
    return exchange(catalogue, run, &words, input, ARRAY_SIZE(input));
}

tcemu_status catalogue_attend(struct catalogue *catalogue, struct run run, const struct attention *attention)
{
    const uint64_t numbers[] = {attention->q.leading,
                                run.kernel->result == RESULT_ATTENTION ? run.output->leading
                                                                       : attention->shape.k,
                                run.output->margin, run.side == GPU ? catalogue->gpu_seconds : 0};
    struct words words = begin_command(catalogue, run, kernel_request(run.kernel));
    add_shape(&words, attention->shape);
    add_numbers(&words, numbers, ARRAY_SIZE(numbers));
    add_word(&words, "%a", attention->scale);
    const struct part input[] = {part_of(&attention->q), part_of(&attention->k), part_of(&attention->v),
                                 part_of(run.output)};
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
