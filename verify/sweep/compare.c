#include "verify/sweep/compare.h"

#include <inttypes.h>

#include "api/context.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/parallel.h"
#include "base/progress.h"

enum verdict {
    UNTRIED, /* the GPU did not run it, or the sweep was interrupted */
    STOPPED, /* the emulator could not run it */
    REHEARSED,
    SAME,
    DIFFERENT
};

struct outcome {
    enum verdict verdict;
    size_t outputs;
    char *assumptions; /* a line for each that the emulator made, or NULL */
};

struct comparison {
    const struct agenda *agenda;
    const struct comparison_options *options;
    struct outcome *outcomes; /* one for each entry */
    struct text *modules;     /* one for each batch, if they are to be saved */
    bool outlasts_interrupt;  /* that came before it, and was meant for the GPU's half */
};

/* What an emulator of its own made of a batch. */
struct emulation {
    struct batch batch;
    tcemu_status status;
    struct sweep_case *cases;
    struct findings findings;
    struct text ptx; /* the last module */
};

static struct emulation emulate(const struct agenda *agenda, struct batch batch)
{
    struct emulation run = {.batch = batch};
    tcemu_context *context = tcemu_create();
    if (!context) {
        run.status = report_out_of_memory(&run.findings);
        return run;
    }
    /* Cases do on purpose what the checks warn of, such as reading operands that overlap. */
    const char *const settings[][2] = {
        {"arch", arch_devices[agenda->arch].arch}, {"threads", "1"}, {"check", "no"}};
    for (size_t i = 0; i < ARRAY_SIZE(settings) && run.status == TCEMU_OK; i++)
        run.status = tcemu_set_option(context, settings[i][0], settings[i][1]);
    struct device *emulator = NULL;
    if (run.status == TCEMU_OK)
        run.status = device_open_emulator(context, &emulator);
    if (run.status == TCEMU_OK) {
        emulator->ptx_copy = &run.ptx;
        run.status = agenda_run(agenda, batch, emulator, &run.cases);
    }
    for (size_t i = 0; i < tcemu_finding_count(context); i++)
        findings_copy(&run.findings, tcemu_get_finding(context, i));
    device_close(emulator);
    tcemu_destroy(context);
    return run;
}

static void emulation_free(struct emulation *run)
{
    agenda_free_cases(run->cases, run->batch.count);
    findings_free(&run->findings);
    text_free(&run->ptx);
}

static struct text list_assumptions(const struct emulation *run)
{
    struct text lines = {0};
    for (size_t i = 0; i < findings_count(&run->findings); i++) {
        const tcemu_finding *finding = findings_get(&run->findings, i);
        if (strcmp(finding->id, "assumed") == 0 && !strstr(text_string(&lines), finding->message))
            text_printf(&lines, "%s\n", finding->message);
    }
    return lines;
}

static struct outcome judge(const struct entry *entry, const struct sweep_case *emulated)
{
    const struct text *outputs = &emulated->outputs;
    bool same = outputs->length == entry->size &&
                (entry->bytes ? memcmp(text_string(outputs), entry->bytes, entry->size) == 0
                              : hash_bytes(HASH_START, outputs->data, outputs->length) == entry->digest);
    return (struct outcome){.verdict = !entry->measured ? REHEARSED
                                       : same           ? SAME
                                                        : DIFFERENT,
                            .outputs = outputs->length / emulated->output_bytes};
}

/* Findings do not say which case of a batch they are from. So a batch that fails is halved, lest one case
 * take the verdict from the others, and the cases of one that rests on an assumption are run one by one. */
static void judge_emulation(const struct comparison *comparison, struct emulation *run)
{
    struct batch batch = run->batch;
    struct text assumptions = list_assumptions(run);
    bool is_clear = run->status == TCEMU_OK && (assumptions.length == 0 || batch.count == 1);
    size_t piece = run->status == TCEMU_OK ? 1 : divide_up(batch.count, 2);
    for (size_t i = 0; is_clear && i < batch.count; i++) {
        struct outcome *outcome = &comparison->outcomes[batch.first + i];
        *outcome = judge(&comparison->agenda->entries.items[batch.first + i], &run->cases[i]);
        outcome->assumptions = assumptions.length ? strdup(assumptions.data) : NULL;
    }
    if (!is_clear && batch.count == 1)
        comparison->outcomes[batch.first].verdict = STOPPED;
    text_free(&assumptions);
    emulation_free(run);
    for (size_t i = 0; !is_clear && batch.count > 1 && i < batch.count; i += piece) {
        struct emulation smaller =
            emulate(comparison->agenda, (struct batch){batch.first + i, MIN(piece, batch.count - i)});
        judge_emulation(comparison, &smaller);
    }
}

static void judge_nth_batch(void *user, size_t index, struct parallel_worker *worker)
{
    (void)worker;
    const struct comparison *comparison = user;
    const struct agenda *agenda = comparison->agenda;
    struct batch batch = agenda->batches.items[index];
    if (!agenda->rehearsal && !agenda->entries.items[batch.first + batch.count - 1].measured)
        return;
    if (!progress_tick("the sweep", index, agenda->batches.count) && !comparison->outlasts_interrupt)
        return;
    struct emulation run = emulate(agenda, batch);
    if (comparison->modules) {
        comparison->modules[index] = run.ptx;
        run.ptx = (struct text){0};
    }
    judge_emulation(comparison, &run);
}

/* Each is named after its part and its batch. */
static void save_modules(const struct comparison *comparison, struct findings *findings)
{
    const struct agenda *agenda = comparison->agenda;
    tcemu_status status = TCEMU_OK;
    for (size_t i = 0; i < agenda->batches.count; i++) {
        struct text path = {0}, *ptx = &comparison->modules[i];
        text_printf(&path, "%s/%s-%zu.ptx", comparison->options->ptx_folder,
                    agenda->entries.items[agenda->batches.items[i].first].part->name, i);
        if (status == TCEMU_OK && (path.failed || ptx->failed))
            status = report_out_of_memory(findings);
        if (status == TCEMU_OK && ptx->length > 0)
            status = file_write(path.data, ptx->data, ptx->length, findings);
        text_free(&path);
        text_free(ptx);
    }
}

/* Returns the first output that differs, as far as that is known. */
static size_t note_outputs(const struct entry *entry, const struct sweep_case *emulated,
                           struct findings *findings)
{
    size_t size = emulated->output_bytes, first = 0, different = 0;
    size_t count = MIN(entry->size, emulated->outputs.length) / size;
    const char *ours = emulated->outputs.data;
    if (entry->size != emulated->outputs.length)
        report_note(findings, NULL, "the GPU gave %zu outputs and the emulator %zu", entry->size / size,
                    emulated->outputs.length / size);
    if (!entry->bytes) {
        report_note(findings, NULL,
                    "the record has only a digest; a run on a GPU shows which outputs differ");
        return 0;
    }
    for (size_t i = 0; i < count; i++)
        if (memcmp(ours + i * size, entry->bytes + i * size, size) != 0 && different++ == 0)
            first = i;
    if (different > 0)
        report_note(findings, NULL,
                    "%zu of %zu outputs differ; output %zu is 0x%0*" PRIx64 " on the GPU and 0x%0*" PRIx64
                    " in the emulator",
                    different, count, first, 2 * (int)size, load_bytes(entry->bytes + first * size, size),
                    2 * (int)size, load_bytes(ours + first * size, size));
    return first;
}

static void report_difference(const struct entry *entry, const struct emulation *run,
                              struct findings *findings)
{
    const struct sweep_case *emulated = run->cases;
    report(findings, FINDING_MISMATCH, NULL, "%s: the emulator and the GPU differ in case %u of `%s`",
           entry->part->name, entry->number, entry->form_name);
    struct text notes = list_assumptions(run);
    sweep_describe(entry->part, &notes, emulated, note_outputs(entry, emulated, findings));
    for (char *rest = notes.data; rest && *rest;)
        report_note(findings, NULL, "%s", strsep(&rest, "\n"));
    text_free(&notes);
}

/* Outputs are not kept, so a bad case is run again, alone. */
static void report_bad_case(const struct agenda *agenda, size_t index, struct findings *findings)
{
    const struct entry *entry = &agenda->entries.items[index];
    struct emulation run = emulate(agenda, (struct batch){index, 1});
    if (run.status == TCEMU_OK && run.cases) {
        report_difference(entry, &run, findings);
    } else {
        for (size_t i = 0; i < findings_count(&run.findings); i++)
            findings_copy(findings, findings_get(&run.findings, i));
        report_note(findings, NULL, "%s: case %u of `%s`",
                    entry->measured ? "the GPU ran this" : "this was rehearsed", entry->number,
                    entry->form_name);
    }
    agenda_help_rerun(agenda, entry, findings);
    emulation_free(&run);
}

/* Takes `lines` apart. False when out of memory. */
static bool tally_assumptions(struct summary *summary, char *lines, enum verdict verdict)
{
    while (lines && *lines) {
        const char *text = strsep(&lines, "\n");
        size_t i = 0;
        while (i < summary->assumptions.count && strcmp(summary->assumptions.items[i].text, text) != 0)
            i++;
        if (i == summary->assumptions.count) {
            struct assumption added = {.text = arena_string(&summary->arena, text, strlen(text))};
            if (!added.text || !VEC_PUSH(&summary->assumptions, added))
                return false;
        }
        summary->assumptions.items[i].cases++;
        summary->assumptions.items[i].different += verdict == DIFFERENT;
    }
    return true;
}

static void tally_case(struct tally *tally, const struct outcome *outcome, bool starts_form)
{
    tally->forms += starts_form;
    tally->cases++;
    tally->outputs += outcome->outputs;
    tally->assumed += outcome->assumptions != NULL;
    tally->different += outcome->verdict == DIFFERENT;
    tally->different_assumed += outcome->verdict == DIFFERENT && outcome->assumptions;
    tally->unjudged += outcome->verdict == UNTRIED || outcome->verdict == STOPPED;
}

/* Cases that rest on an assumption have reports of their own, so that they cannot crowd out the others. */
static void tally_part(const struct comparison *comparison, const struct sweep_part *part,
                       struct tally *tally, struct summary *summary, struct findings *findings)
{
    const struct agenda *agenda = comparison->agenda;
    uint64_t reports[2] = {0};
    for (size_t i = 0; i < agenda->entries.count; i++) {
        const struct entry *entry = &agenda->entries.items[i];
        const struct outcome *outcome = &comparison->outcomes[i];
        if (entry->part != part)
            continue;
        bool starts_form = i == 0 || entry->form_name != entry[-1].form_name;
        tally_case(tally, outcome, starts_form);
        tally_case(&summary->total, outcome, starts_form);
        if (!tally_assumptions(summary, outcome->assumptions, outcome->verdict))
            report_out_of_memory(findings);
        bool is_bad = outcome->verdict == DIFFERENT || outcome->verdict == STOPPED;
        if (is_bad && reports[outcome->assumptions != NULL]++ < comparison->options->max_reports)
            report_bad_case(agenda, i, findings);
    }
}

tcemu_status compare_with_emulator(const struct agenda *agenda, const struct selection *selection,
                                   const struct comparison_options *options, struct summary *summary,
                                   struct findings *findings)
{
    struct comparison comparison = {
        agenda, options, calloc(agenda->entries.count, sizeof *comparison.outcomes),
        options->ptx_folder ? calloc(agenda->batches.count, sizeof(struct text)) : NULL,
        interrupt_is_caught()};
    if (!comparison.outcomes || (options->ptx_folder && !comparison.modules)) {
        free(comparison.outcomes);
        free(comparison.modules);
        return report_out_of_memory(findings);
    }
    parallel_for((unsigned)options->threads, agenda->batches.count, judge_nth_batch, &comparison);
    progress_end();
    if (comparison.modules)
        save_modules(&comparison, findings);
    for (size_t i = 0; i < selection->part_count; i++)
        tally_part(&comparison, selection->parts[i], &summary->parts[i], summary, findings);
    for (size_t i = 0; i < agenda->entries.count; i++)
        free(comparison.outcomes[i].assumptions);
    free(comparison.outcomes);
    free(comparison.modules);
    if (interrupt_is_caught())
        interrupt_report(findings);
    if (summary->total.unjudged > 0 && findings_status(findings) == TCEMU_OK)
        report(findings, FINDING_NOT_MODELLED, NULL, "%" PRIu64 " cases were not compared",
               summary->total.unjudged);
    return summary->total.different > 0 ? TCEMU_FAULT : findings_status(findings);
}
