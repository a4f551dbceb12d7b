#include "debug/reduce.h"

#include <ctype.h>
#include <stdio.h>

#include "base/map.h"
#include "debug/outline.h"
#include "trace/replay.h"

/* How a replay went. */
struct outcome {
    const char *name;
    struct written_outline written;
    struct findings findings;
    const char *stop; /* the id of what ended it, or "" */
    uint64_t wrong_values;
};

struct reducer {
    const struct trace *trace;
    const struct reduction_request *request;
    char *folder;
    struct outline outline;
    struct outcome original;
    const tcemu_finding *finding;
    VEC(struct piece *) live; /* the plain pieces that are not out */
    size_t cuttable, replays;
    bool is_interrupted;
};

static void run_outline(struct reducer *reducer, struct outcome *outcome)
{
    struct trace *trace;
    struct replay *replay;
    *outcome = (struct outcome){reducer->trace->name, .stop = ""};
    outline_write(&reducer->outline, NULL, &outcome->written);
    struct trace_source source = {
        reducer->trace->name,         reducer->folder,       text_string(&outcome->written.text),
        outcome->written.text.length, &reducer->trace->arch, reducer->request->options->allowed_folder};
    if (trace_parse(&source, &outcome->findings, &trace) != TCEMU_OK)
        return;
    if (replay_create(trace, &outcome->findings, &replay) == TCEMU_OK) {
        reducer->replays++;
        replay_run(replay, reducer->request->options, &outcome->findings);
        const tcemu_finding *last = findings_last(&replay->cluster->findings);
        outcome->stop = last && !replay->finished ? last->id : "";
        outcome->wrong_values = replay->wrong_values;
        reducer->is_interrupted = findings_find(&outcome->findings, "interrupted");
        replay_destroy(replay);
    }
    trace_free(trace);
}

static void outcome_free(struct outcome *outcome)
{
    written_outline_free(&outcome->written);
    findings_free(&outcome->findings);
}

/* A line of the trace as it was given; or, negated, of the source that it was recorded from. */
static int64_t origin_of(const struct outcome *outcome, tcemu_location where)
{
    if (where.file && strcmp(where.file, outcome->name) != 0)
        return -(int64_t)where.line;
    return where.line - 1 < outcome->written.origins.count ? outcome->written.origins.items[where.line - 1]
                                                           : 0;
}

/* Counts of steps, phases and operations shrink with the trace. */
static bool same_but_for_numbers(const char *a, const char *b)
{
    for (;; a++, b++) {
        while (isdigit((unsigned char)*a))
            a++;
        while (isdigit((unsigned char)*b))
            b++;
        if (*a != *b || !*a)
            return *a == *b;
    }
}

static bool has_note(const struct outcome *outcome, const tcemu_finding *finding, int64_t line,
                     const char *message)
{
    for (size_t i = 0; i < finding->note_count; i++)
        if (origin_of(outcome, finding->notes[i].where) == line &&
            same_but_for_numbers(finding->notes[i].message, message))
            return true;
    return false;
}

/* With less evidence than this, a race or a hang would soon be one that the cutting has made. */
static bool is_the_finding(const struct reducer *reducer, const struct outcome *outcome,
                           const tcemu_finding *found)
{
    const struct outcome *original = &reducer->original;
    const tcemu_finding *wanted = reducer->finding;
    bool is_same = strcmp(found->id, wanted->id) == 0 &&
                   same_but_for_numbers(found->message, wanted->message) &&
                   origin_of(outcome, found->where) == origin_of(original, wanted->where) &&
                   strcmp(found->help ? found->help : "", wanted->help ? wanted->help : "") == 0;
    for (size_t i = 0; is_same && i < wanted->note_count; i++) {
        int64_t line = origin_of(original, wanted->notes[i].where);
        is_same = !line || has_note(outcome, found, line, wanted->notes[i].message);
    }
    return is_same &&
           (strcmp(wanted->id, "mismatch") != 0 || outcome->wrong_values == original->wrong_values);
}

/* Nothing new may go wrong. */
static bool keeps_finding(struct reducer *reducer)
{
    reducer->is_interrupted |= !reducer->request->keeps_cutting(
        reducer->trace->name, reducer->cuttable - reducer->live.count, reducer->cuttable);
    if (reducer->is_interrupted)
        return false;
    struct outcome outcome;
    run_outline(reducer, &outcome);
    bool keeps = false, adds = *outcome.stop && strcmp(outcome.stop, reducer->original.stop) != 0;
    for (size_t i = 0; i < findings_count(&outcome.findings); i++) {
        const tcemu_finding *found = findings_get(&outcome.findings, i);
        keeps |= is_the_finding(reducer, &outcome, found);
        adds |= !findings_find(&reducer->original.findings, found->id);
    }
    adds |= outcome.wrong_values && !reducer->original.wrong_values;
    outcome_free(&outcome);
    return keeps && !adds;
}

/* Of the live pieces in a range, or of those that `word` starts. */
static bool try_without(struct reducer *reducer, size_t first, size_t end, const char *word, size_t length)
{
    struct piece **live = reducer->live.items;
    for (size_t i = first; i < end; i++)
        live[i]->is_out = strncmp(live[i]->text, word, length) == 0;
    bool keeps = keeps_finding(reducer);
    size_t kept = first;
    for (size_t i = first; i < reducer->live.count; i++) {
        live[i]->is_out &= keeps;
        if (!live[i]->is_out)
            live[kept++] = live[i];
    }
    reducer->live.count = kept;
    return keeps;
}

/* Most findings do not depend on the data, which is most of a recording and may be private. */
static void try_zeros(struct reducer *reducer, size_t first, size_t end)
{
    size_t changed = 0;
    bool *was_changed = calloc(end - first + 1, sizeof *was_changed);
    for (size_t i = first; was_changed && i < end; i++) {
        struct piece *piece = reducer->live.items[i];
        changed += was_changed[i - first] = piece->hex && !piece->is_zeroed;
        piece->is_zeroed = piece->hex != NULL;
    }
    if (changed && !keeps_finding(reducer))
        for (size_t i = first; i < end; i++)
            reducer->live.items[i]->is_zeroed &= !was_changed[i - first];
    free(was_changed);
}

/* Whole kinds of statement often go at once: every `expect`, or every store. */
static void try_kinds(struct reducer *reducer)
{
    struct map tried = {0};
    VEC_FOR_EACH (piece, &reducer->outline.pieces) {
        size_t length = MIN(strcspn(piece->text, " \t\n"), piece->length);
        if (piece->kind == PIECE_PLAIN && !piece->is_out && !map_get(&tried, piece->text, length) &&
            map_put(&tried, piece->text, length, piece))
            try_without(reducer, 0, reducer->live.count, piece->text, length);
    }
    map_free(&tried);
}

/* From the end, since what comes later depends on what came before. */
static bool try_runs(struct reducer *reducer, size_t size, size_t stride)
{
    bool has_cut = false;
    for (size_t end = reducer->live.count; end > 0 && !reducer->is_interrupted;) {
        size_t first = end - MIN(size, end);
        bool is_cut = try_without(reducer, first, end, "", 0);
        end = is_cut ? first : end - MIN(stride, end);
        has_cut |= is_cut;
    }
    return has_cut;
}

enum {
    FEW_PIECES = 200,    /* among which runs are tried at every place */
    LONGEST_SLIDING = 12 /* as a pass of a loop may go only as a whole */
};

static void cut(struct reducer *reducer)
{
    reducer->cuttable = reducer->live.count;
    try_kinds(reducer);
    try_zeros(reducer, 0, reducer->live.count);
    for (bool has_cut = true; has_cut && !reducer->is_interrupted;) {
        has_cut = false;
        for (size_t size = reducer->live.count / 2; size > 1; size /= 2)
            has_cut |= try_runs(reducer, size, size);
        has_cut |= try_runs(reducer, 1, 1);
        for (size_t size = 2; !has_cut && size <= LONGEST_SLIDING && reducer->live.count <= FEW_PIECES;
             size++)
            has_cut = try_runs(reducer, size, 1);
        for (size_t i = 0; i < reducer->live.count; i++)
            try_zeros(reducer, i, i + 1);
    }
}

static const tcemu_finding *first_error_or_warning(const struct findings *findings)
{
    for (size_t i = 0; i < findings_count(findings); i++)
        if (findings_get(findings, i)->status != TCEMU_OK)
            return findings_get(findings, i);
    return findings_count(findings) ? findings_get(findings, 0) : NULL;
}

static tcemu_status choose_finding(struct reducer *reducer, const char *id, struct findings *findings)
{
    const struct findings *found = &reducer->original.findings;
    run_outline(reducer, &reducer->original);
    if (reducer->is_interrupted)
        return report(findings, FINDING_INTERRUPTED, NULL,
                      "the first replay was interrupted, so nothing was cut");
    reducer->finding = id ? findings_find(found, id) : first_error_or_warning(found);
    VEC_FOR_EACH (carried, &reducer->trace->carried)
        if (reducer->finding && strcmp(carried->message, reducer->finding->message) == 0)
            return report(findings, FINDING_BAD_INPUT, &carried->place,
                          "the trace only restates this finding, so there is nothing to cut it down to");
    if (reducer->finding)
        return TCEMU_OK;
    report(findings, FINDING_BAD_INPUT, NULL, "%s has no finding %s%sto keep", reducer->trace->name,
           id ? id : "", id ? " " : "");
    if (findings_count(found))
        report_help(findings, "it has %s", first_error_or_warning(found)->id);
    return TCEMU_BAD_INPUT;
}

/* Without `arch`, a reader would take the chip from the instructions that are left. */
static bool list_pieces(struct reducer *reducer)
{
    VEC_FOR_EACH (piece, &reducer->outline.pieces)
        if (piece->kind == PIECE_PLAIN && !piece_starts_with(piece, "arch") &&
            !VEC_PUSH(&reducer->live, piece))
            return false;
    return true;
}

tcemu_status reduce_trace(const struct trace *trace, const struct reduction_request *request,
                          struct reduction_result *result, struct findings *findings)
{
    struct reducer reducer = {trace, request, .folder = trace_folder(trace->name)};
    tcemu_status status =
        reducer.folder && outline_read(&reducer.outline, trace->text) && list_pieces(&reducer)
            ? choose_finding(&reducer, request->id, findings)
            : report_out_of_memory(findings);
    if (status == TCEMU_OK && reducer.finding) {
        struct written_outline written = {0};
        struct text comment = {0};
        cut(&reducer);
        text_printf(&comment, "# Cut down by `tcemu reduce` to keep the finding %s.\n", reducer.finding->id);
        text_puts(&comment, reducer.is_interrupted ? "# It was interrupted, so more may go.\n" : "");
        outline_write(&reducer.outline, text_string(&comment), &written);
        *result = (struct reduction_result){written.text, reducer.original.written.plain_pieces,
                                            written.plain_pieces, .replays = reducer.replays,
                                            .is_unfinished = reducer.is_interrupted};
        snprintf(result->id, sizeof result->id, "%s", reducer.finding->id);
        status = written.text.failed ? report_out_of_memory(findings) : TCEMU_OK;
        VEC_FREE(&written.origins);
        text_free(&comment);
    }
    outcome_free(&reducer.original);
    VEC_FREE(&reducer.live);
    VEC_FREE(&reducer.outline.pieces);
    free(reducer.folder);
    return status;
}
