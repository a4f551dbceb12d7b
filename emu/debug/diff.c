#include "debug/diff.h"

#include "debug/statement.h"
#include "debug/table.h"
#include "debug/transcript.h"

enum { MOST_FACTS = 8 };

/* Most telling first: one replay may stop early, or get other data, because of another's operands. */
enum difference_kind { OTHER_OPERANDS, NO_OPERATION, OTHER_DATA, NO_DIFFERENCE };

struct difference {
    enum difference_kind kind;
    uint64_t time;
    size_t warp, number;
    const struct deed *deeds[2]; /* NULL on the side that has none */
};

struct comparison {
    const struct trace *traces[2];
    struct transcript *transcripts[2];
    struct run_options options;
    struct text *text;
    struct findings *findings;
};

static struct difference compare_warp(const struct comparison *comparison, size_t warp)
{
    struct difference found = {.kind = NO_DIFFERENCE};
    for (size_t i = 0;; i++) {
        const struct deed *deeds[2];
        for (size_t side = 0; side < 2; side++) {
            const struct transcript *transcript = comparison->transcripts[side];
            deeds[side] = i < transcript->deeds[warp].count ? &transcript->deeds[warp].items[i] : NULL;
        }
        const struct deed *a = deeds[0], *b = deeds[1];
        if (!a && !b)
            return found;
        struct difference here = {NO_OPERATION, (a ? a : b)->time, warp, i, .deeds = {a, b}};
        if (!a || !b)
            return here;
        here.kind = a->hashes[ASPECT_OPERANDS] != b->hashes[ASPECT_OPERANDS] ? OTHER_OPERANDS : OTHER_DATA;
        if (here.kind == OTHER_OPERANDS)
            return here;
        if (found.kind == NO_DIFFERENCE && memcmp(a->hashes, b->hashes, sizeof a->hashes) != 0)
            found = here;
    }
}

static struct difference first_difference(const struct comparison *comparison)
{
    struct difference first = {.kind = NO_DIFFERENCE};
    for (size_t warp = 0; warp < ARRAY_SIZE(comparison->transcripts[0]->deeds); warp++) {
        struct difference found = compare_warp(comparison, warp);
        if (found.kind < first.kind || (found.kind == first.kind && found.time < first.time))
            first = found;
    }
    return first;
}

/* The value of the fact that starts as `line` does, to the end of its line. NULL if there is none. */
static const char *find_value(const char *facts, const char *line)
{
    size_t label = strcspn(line, "\t") + 1;
    for (; *facts; facts += strcspn(facts, "\n") + 1)
        if (strncmp(facts, line, label) == 0)
            return facts + label;
    return NULL;
}

static void put_changed_facts(struct text *text, const char *first, const char *second)
{
    struct text cells = {0};
    unsigned count = 0;
    text_puts(&cells, "\tfirst\tsecond\n");
    for (const char *line = first; *line; line += strcspn(line, "\n") + 1) {
        const char *own = line + strcspn(line, "\t") + 1, *other = find_value(second, line);
        size_t length = strcspn(own, "\n");
        if (!other || strncmp(own, other, length + 1) == 0)
            continue;
        if (count++ < MOST_FACTS)
            text_printf(&cells, "%.*s\t%.*s\n", (int)(own + length - line), line, (int)strcspn(other, "\n"),
                        other);
    }
    table_put(text, &cells, "  ", ALIGN_LEFT);
    if (count > MOST_FACTS)
        text_printf(text, "  and %u more\n", count - MOST_FACTS);
}

/* Keeps the facts of the deeds at those times. False after a finding. */
static bool transcribe_both(const struct comparison *comparison, const uint64_t times[2],
                            struct transcript *transcripts[2])
{
    for (size_t side = 0; side < 2; side++) {
        transcripts[side] = transcribe(comparison->traces[side], comparison->traces[0], times[side],
                                       &comparison->options, comparison->findings);
        if (!transcripts[side])
            return false;
    }
    return true;
}

static tcemu_status put_operands(const struct comparison *comparison, const struct difference *difference)
{
    const uint64_t times[2] = {difference->deeds[0]->time, difference->deeds[1]->time};
    struct transcript *again[2] = {NULL, NULL};
    tcemu_status status = TCEMU_FAULT;
    if (transcribe_both(comparison, times, again))
        put_changed_facts(comparison->text, text_string(&again[0]->facts), text_string(&again[1]->facts));
    else
        status = findings_status(comparison->findings);
    transcript_free(again[0]);
    transcript_free(again[1]);
    return status;
}

static void put_side(const struct comparison *comparison, const struct difference *difference, size_t side)
{
    struct text *text = comparison->text;
    const struct deed *deed = difference->deeds[side];
    text_puts(text, "  ");
    text_puts_escaped(text, comparison->traces[side]->name);
    if (!deed) {
        text_puts(text, comparison->transcripts[side]->finished
                            ? " has no more for this warp\n"
                            : " does not get there; `tcemu replay` says why\n");
        return;
    }
    text_puts(text, ", ");
    put_step_place(text, comparison->traces[side], deed->step);
    text_puts(text, ":\n    ");
    put_step(text, deed->step);
    text_puts(text, "\n");
}

static tcemu_status put_difference(const struct comparison *comparison, const struct difference *difference)
{
    struct text *text = comparison->text;
    const struct deed *a = difference->deeds[0], *b = difference->deeds[1];
    text_printf(text, "%s differ in operation %zu of ",
                difference->kind == OTHER_DATA ? "the operations are the same, but their data first"
                                               : "the traces first",
                difference->number + 1);
    put_warps(text, comparison->traces[0], 1U << difference->warp / MAX_CTA_WARPS,
              1U << difference->warp % MAX_CTA_WARPS);
    text_puts(text, "\n");
    put_side(comparison, difference, 0);
    put_side(comparison, difference, 1);
    if (!a || !b)
        return TCEMU_FAULT;
    if (difference->kind == OTHER_OPERANDS)
        return put_operands(comparison, difference);
    text_puts(text, a->hashes[ASPECT_INPUTS] != b->hashes[ASPECT_INPUTS]
                        ? "  it takes other values from global memory or registers\n"
                        : "  it has other results\n");
    return TCEMU_FAULT;
}

static tcemu_status put_verdict(const struct comparison *comparison)
{
    struct difference difference = first_difference(comparison);
    if (difference.kind != NO_DIFFERENCE)
        return put_difference(comparison, &difference);
    text_put_count(comparison->text, "the traces have the same ", comparison->transcripts[0]->total,
                   "operation");
    text_puts(comparison->text, comparison->transcripts[0]->finished && comparison->transcripts[1]->finished
                                    ? ", on the same data\n"
                                    : ", on the same data, up to a fault or hang\n");
    return TCEMU_OK;
}

tcemu_status diff_traces(const struct trace *first, const struct trace *second,
                         const struct run_options *options, struct text *text, struct findings *findings)
{
    if (first->arch != second->arch || first->cta_count != second->cta_count) {
        text_printf(text,
                    "the traces differ in their chip or cluster: %s with %u in a cluster, and %s with %u\n",
                    arch_devices[first->arch].arch, first->cta_count, arch_devices[second->arch].arch,
                    second->cta_count);
        return TCEMU_FAULT;
    }
    struct comparison comparison = {{first, second},
                                    .options = {.max_steps = UINT64_MAX, .keeps_going = options->keeps_going},
                                    text,
                                    findings};
    const uint64_t never[2] = {UINT64_MAX, UINT64_MAX};
    tcemu_status status = transcribe_both(&comparison, never, comparison.transcripts)
                              ? put_verdict(&comparison)
                              : findings_status(findings);
    transcript_free(comparison.transcripts[0]);
    transcript_free(comparison.transcripts[1]);
    return text->failed ? report_out_of_memory(findings) : status;
}
