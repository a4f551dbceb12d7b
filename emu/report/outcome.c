#include "report/outcome.h"

#include "base/markup.h"

const char *const outcome_names[OUTCOMES] = {"passed", "failed", "undecided", "skipped"};

const struct witness_pair witness_pairs[WITNESS_PAIRS] = {{"emulator_vs_oracle", "Emulator against oracle"},
                                                          {"gpu_vs_emulator", "GPU against emulator"},
                                                          {"gpu_vs_oracle", "GPU against oracle"}};

enum outcome outcome_of(const json_t *object)
{
    const json_t *status = json_object_get(object, "status");
    if (json_is_string(json_object_get(object, "skipped")))
        return OUTCOME_SKIPPED;
    switch (json_is_integer(status) ? json_integer_value(status) : TCEMU_BAD_INPUT) {
    case TCEMU_OK:
        return OUTCOME_PASSED;
    case TCEMU_BAD_INPUT:
    case TCEMU_NOT_MODELLED:
    case TCEMU_NO_GPU:
        return OUTCOME_UNDECIDED;
    default:
        return OUTCOME_FAILED;
    }
}

int worse_status(int first, int second)
{
    if (first == TCEMU_FAULT || second == TCEMU_FAULT)
        return TCEMU_FAULT;
    return first == TCEMU_OK || second == TCEMU_BAD_INPUT ? second : first;
}

struct tally tally_cases(const json_t *document)
{
    struct tally tally = {0};
    size_t i;
    const json_t *which;
    json_array_foreach (json_object_get(document, "cases"), i, which) {
        tally.cases++;
        tally.with[outcome_of(which)]++;
        tally.tiles += outcome_of(which) == OUTCOME_PASSED ? integer_at(which, "tiles") : 0;
        tally.sampled += json_is_array(json_object_get(which, "sample"));
        tally.on_gpu += json_is_array(json_object_get(which, "gpu_vs_emulator"));
    }
    return tally;
}

void put_verdict(struct text *text, const json_t *document)
{
    static const char *const words[OUTCOMES] = {"Passed", "FAILED", "NO VERDICT", "NO VERDICT"};
    static const char *const troubles[OUTCOMES] = {NULL, "failed", "could not be judged", "skipped"};
    const struct tally tally = tally_cases(document);
    const enum outcome outcome = outcome_of(document);
    if (json_is_true(json_object_get(document, "interrupted")))
        text_puts(text, "Interrupted, so incomplete. ");
    if (outcome == OUTCOME_PASSED && json_is_array(json_object_get(document, "cases")) && tally.cases == 0) {
        text_puts(text, "There were no cases to run.");
    } else if (tally.cases == 0) {
        text_printf(text, "%s: ", words[outcome]);
        text_put_count(text, "", json_array_size(json_object_get(document, "findings")), "finding");
        text_printf(text, ", exit status %lld.", integer_at(document, "status"));
    } else if (outcome == OUTCOME_PASSED && tally.with[OUTCOME_PASSED] == tally.cases) {
        text_put_count(text, "Passed ", tally.cases, "case");
        text_put_count(text, ": ", tally.tiles, "tile");
        if (tally.sampled)
            text_put_count(text, ", only a sample in ", tally.sampled, "case");
        text_puts(text, ".");
    } else {
        text_printf(text, "%s: %zu of ", words[outcome ? outcome : OUTCOME_UNDECIDED],
                    tally.with[OUTCOME_PASSED]);
        text_put_count(text, "", tally.cases, "case");
        text_puts(text, " passed");
        for (enum outcome trouble = OUTCOME_FAILED; trouble < OUTCOMES; trouble++)
            if (tally.with[trouble])
                text_printf(text, ", %zu %s", tally.with[trouble], troubles[trouble]);
        if (integer_at(document, "missing_cases"))
            text_printf(text, "; the missing shards have %lld more", integer_at(document, "missing_cases"));
        else if (tally.with[OUTCOME_PASSED] == tally.cases)
            text_puts(text, ", but see the findings");
        text_puts(text, ".");
    }
}

void put_gpu_coverage(struct text *text, const json_t *document)
{
    const struct tally tally = tally_cases(document);
    const char *gpu = string_at(document, "gpu");
    if (tally.on_gpu == 0) {
        text_puts(text, "Nothing was compared with a GPU.");
        return;
    }
    text_printf(text, "%zu of ", tally.on_gpu);
    text_put_count(text, "", tally.cases, "case");
    text_printf(text, " %s compared with the GPU: %s.", tally.on_gpu == 1 ? "was" : "were",
                gpu ? gpu : "unnamed");
}

size_t case_finding(const json_t *which, size_t n, const struct findings *findings)
{
    const json_t *index = json_array_get(json_object_get(which, "findings"), n);
    return json_is_integer(index) && (size_t)json_integer_value(index) < findings_count(findings)
               ? (size_t)json_integer_value(index)
               : SIZE_MAX;
}

void put_tile_count(struct text *text, const json_t *which, const struct witness_pair *pair)
{
    text_printf(text, "%s: %zu of %lld %stiles differ", pair->title,
                json_array_size(json_object_get(which, pair->key)), integer_at(which, "tiles"),
                json_object_get(which, "sample") ? "sampled " : "");
}

/* Its first error, or else its first finding. */
static const char *main_message(const json_t *which, const struct findings *findings)
{
    const tcemu_finding *chief = NULL;
    for (size_t n = 0; n < case_finding_count(which); n++) {
        const size_t index = case_finding(which, n, findings);
        const tcemu_finding *finding = index == SIZE_MAX ? NULL : findings_get(findings, index);
        if (finding && (!chief || (chief->status == TCEMU_OK && finding->status != TCEMU_OK)))
            chief = finding;
    }
    return chief ? chief->message : NULL;
}

/* Not every case has findings: the gate explains only a kernel's first failure, and a repeat is only counted.
 */
void put_trouble(struct text *text, const json_t *which, const struct findings *findings)
{
    const char *message =
        string_at(which, "skipped") ? string_at(which, "skipped") : main_message(which, findings);
    const struct witness_pair *pair = witness_pairs;
    while (pair < witness_pairs + WITNESS_PAIRS && json_array_size(json_object_get(which, pair->key)) == 0)
        pair++;
    if (message)
        text_puts(text, message);
    else if (pair < witness_pairs + WITNESS_PAIRS)
        put_tile_count(text, which, pair);
    else if (json_array_size(json_object_get(which, "stray_writes")) > 0)
        text_puts(text, "The kernel wrote outside its output");
    else
        text_puts(text, "Its findings repeat those of an earlier case");
}

void put_finding_markup(struct text *text, const tcemu_finding *finding)
{
    char *shown = tcemu_finding_text(finding, false);
    text->failed |= !shown;
    text_puts_markup(text, shown ? shown : "");
    free(shown);
}
