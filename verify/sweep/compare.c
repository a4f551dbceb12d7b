#include "verify/sweep/compare.h"

#include <inttypes.h>

#include "api/context.h"
#include "base/parallel.h"

enum verdict { UNJUDGED, SAME, DIFFERENT };

struct outcome {
    enum verdict verdict;
    size_t outputs;
};

struct comparison {
    const struct agenda *agenda;
    struct outcome *outcomes; /* one for each entry */
};

/* Runs a batch in an emulator of its own, whose findings are copied to `findings` if it fails. */
static tcemu_status emulate(const struct agenda *agenda, struct batch batch, struct sweep_case **cases,
                            struct findings *findings)
{
    *cases = NULL;
    tcemu_context *context = tcemu_create();
    if (!context)
        return report_out_of_memory(findings);
    struct device *emulator = NULL;
    tcemu_status status = tcemu_set_option(context, "threads", "1");
    /* Cases do on purpose what the checks warn of, such as reading operands that overlap. */
    if (status == TCEMU_OK)
        status = tcemu_set_option(context, "check", "no");
    if (status == TCEMU_OK)
        status = device_open_emulator(context, &emulator);
    if (status == TCEMU_OK)
        status = agenda_run(agenda, batch, emulator, cases);
    for (size_t i = 0; status != TCEMU_OK && i < tcemu_finding_count(context); i++)
        findings_copy(findings, tcemu_get_finding(context, i));
    device_close(emulator);
    tcemu_destroy(context);
    return status;
}

static struct outcome judge(const struct entry *entry, const struct sweep_case *emulated)
{
    const struct text *outputs = &emulated->outputs;
    bool same = outputs->length == entry->size &&
                (entry->bytes ? memcmp(text_string(outputs), entry->bytes, entry->size) == 0
                              : hash_bytes(HASH_START, outputs->data, outputs->length) == entry->digest);
    return (struct outcome){same ? SAME : DIFFERENT, outputs->length / emulated->output_bytes};
}

/* One case that stops the emulator must not take the verdict from the others, so a failed batch is halved. */
static void judge_batch(const struct comparison *comparison, struct batch batch)
{
    const struct entry *entries = comparison->agenda->entries.items;
    struct findings ignored = {0};
    struct sweep_case *cases;
    bool ran = emulate(comparison->agenda, batch, &cases, &ignored) == TCEMU_OK;
    for (size_t i = 0; ran && i < batch.count; i++)
        comparison->outcomes[batch.first + i] = judge(&entries[batch.first + i], &cases[i]);
    agenda_free_cases(cases, batch.count);
    findings_free(&ignored);
    if (!ran && batch.count > 1) {
        size_t half = batch.count / 2;
        judge_batch(comparison, (struct batch){batch.first, half});
        judge_batch(comparison, (struct batch){batch.first + half, batch.count - half});
    }
}

static void judge_nth_batch(void *user, size_t index, struct parallel *loop)
{
    (void)loop;
    const struct comparison *comparison = user;
    struct batch batch = comparison->agenda->batches.items[index];
    if (comparison->agenda->entries.items[batch.first + batch.count - 1].measured)
        judge_batch(comparison, batch);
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

static void report_difference(const struct entry *entry, const struct sweep_case *emulated,
                              struct findings *findings)
{
    report(findings, FINDING_MISMATCH, NULL, "%s: the emulator and the GPU differ in case %u of `%s`",
           entry->part->name, entry->number, entry->form_name);
    struct text operands = {0};
    entry->part->describe(&operands, emulated, note_outputs(entry, emulated, findings));
    for (char *rest = operands.data; rest && *rest;)
        report_note(findings, NULL, "%s", strsep(&rest, "\n"));
    text_free(&operands);
}

/* Outputs are not kept, so a bad case is run again, alone. */
static void report_bad_case(const struct agenda *agenda, size_t index, struct findings *findings)
{
    const struct entry *entry = &agenda->entries.items[index];
    struct sweep_case *emulated;
    if (emulate(agenda, (struct batch){index, 1}, &emulated, findings) == TCEMU_OK && emulated)
        report_difference(entry, emulated, findings);
    else
        report_note(findings, NULL, "the GPU ran this: case %u of `%s`", entry->number, entry->form_name);
    agenda_help_rerun(agenda, entry, findings);
    agenda_free_cases(emulated, 1);
}

static struct tally tally_part(const struct comparison *comparison, const struct sweep_part *part,
                               uint64_t max_reports, struct findings *findings)
{
    const struct agenda *agenda = comparison->agenda;
    struct tally tally = {0};
    uint64_t reports = 0;
    for (size_t i = 0; i < agenda->entries.count; i++) {
        const struct entry *entry = &agenda->entries.items[i];
        struct outcome outcome = comparison->outcomes[i];
        if (entry->part != part)
            continue;
        tally.forms += i == 0 || entry->form_name != entry[-1].form_name;
        tally.cases++;
        tally.outputs += outcome.outputs;
        tally.different += outcome.verdict == DIFFERENT;
        tally.unjudged += outcome.verdict == UNJUDGED;
        if (entry->measured && outcome.verdict != SAME && reports++ < max_reports)
            report_bad_case(agenda, i, findings);
    }
    return tally;
}

tcemu_status compare_with_emulator(const struct agenda *agenda, const struct selection *selection,
                                   unsigned threads, uint64_t max_reports, struct tally *tallies,
                                   struct findings *findings)
{
    struct comparison comparison = {agenda, calloc(agenda->entries.count, sizeof *comparison.outcomes)};
    if (!comparison.outcomes)
        return report_out_of_memory(findings);
    parallel_for(threads, agenda->batches.count, judge_nth_batch, &comparison);
    uint64_t different = 0, unjudged = 0;
    for (size_t i = 0; i < selection->part_count; i++) {
        tallies[i] = tally_part(&comparison, selection->parts[i], max_reports, findings);
        different += tallies[i].different;
        unjudged += tallies[i].unjudged;
    }
    free(comparison.outcomes);
    if (unjudged > 0 && findings_status(findings) == TCEMU_OK)
        report(findings, FINDING_NOT_MODELLED, NULL, "%" PRIu64 " cases were not compared", unjudged);
    return different > 0 ? TCEMU_FAULT : findings_status(findings);
}
