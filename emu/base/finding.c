#include "base/finding.h"

#include "base/suppression.h"
#include "base/text.h"

/* Generated PTX has lines of half a megabyte. */
enum { LONGEST_QUOTED_LINE = 4096 };

static const tcemu_finding catalogue[] = {
#define FINDING(name, id_text, severity_text, exit_status) \
    [FINDING_##name] = {                                   \
        .id = id_text, .severity = severity_text, .status = exit_status, .message = id_text, .count = 1},
#include "base/findings.def"
#undef FINDING
};

static const char *keep_bytes(struct findings *findings, const char *bytes, size_t length)
{
    const char *copy = arena_string(&findings->strings, bytes, length);
    findings->out_of_memory |= !copy;
    return copy ? copy : "";
}

static const char *keep(struct findings *findings, const char *string)
{
    return string ? keep_bytes(findings, string, strlen(string)) : NULL;
}

static const char *keep_formatted(struct findings *findings, const char *format, va_list arguments)
{
    struct text text = {0};
    text_vprintf(&text, format, arguments);
    findings->out_of_memory |= text.failed;
    const char *kept = keep(findings, text_string(&text));
    text_free(&text);
    return kept;
}

static tcemu_location keep_location(struct findings *findings, tcemu_location location)
{
    location.file = keep(findings, location.file);
    if (location.text) {
        size_t length = strcspn(location.text, "\r\n");
        location.text = keep_bytes(findings, location.text, MIN(length, (size_t)LONGEST_QUOTED_LINE));
    }
    return location;
}

static tcemu_location input_location(const struct place *place)
{
    if (!place)
        return (tcemu_location){0};
    return (tcemu_location){place->file, place->line, place->column, place->line_start};
}

static tcemu_location source_location(const struct place *place)
{
    if (!place)
        return (tcemu_location){0};
    return (tcemu_location){
        .file = place->source_file, .line = place->source_line, .text = place->hides_source ? "" : NULL};
}

static void add(struct findings *findings, tcemu_finding finding)
{
    findings->skipped_latest =
        finding.status == TCEMU_OK && findings->unwanted && suppressions_match(findings->unwanted, &finding);
    if (findings->skipped_latest)
        return;
    finding.where = keep_location(findings, finding.where);
    finding.source = keep_location(findings, finding.source);
    if (!VEC_PUSH(&findings->list, finding))
        findings->out_of_memory = findings->skipped_latest = true;
}

tcemu_finding *findings_last(struct findings *findings)
{
    return findings->list.count == 0 || findings->skipped_latest ? NULL : VEC_LAST(&findings->list);
}

void findings_drop_last(struct findings *findings)
{
    if (findings_last(findings))
        findings->list.count--;
    findings->skipped_latest = true;
    /* A suppressed finding may be built and dropped at each turn of a loop. */
    if (findings->list.count == 0)
        arena_free(&findings->strings);
}

static void add_note(struct findings *findings, tcemu_location where, const char *kept_message)
{
    tcemu_finding *finding = findings_last(findings);
    if (!finding)
        return;
    tcemu_note *notes = arena_alloc(&findings->strings, finding->note_count + 1, sizeof *notes);
    if (!notes) {
        findings->out_of_memory = true;
        return;
    }
    for (size_t i = 0; i < finding->note_count; i++)
        notes[i] = finding->notes[i];
    notes[finding->note_count++] = (tcemu_note){keep_location(findings, where), kept_message};
    finding->notes = notes;
}

tcemu_status vreport(struct findings *findings, enum finding_id id, const struct place *place,
                     const char *format, va_list arguments)
{
    tcemu_finding finding = catalogue[id];
    finding.message = keep_formatted(findings, format, arguments);
    finding.where = input_location(place);
    finding.source = source_location(place);
    add(findings, finding);
    if (place && place->caller_file)
        add_note(findings, (tcemu_location){.file = place->caller_file, .line = place->caller_line},
                 "inlined here");
    return finding.status;
}

tcemu_status report(struct findings *findings, enum finding_id id, const struct place *place,
                    const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tcemu_status status = vreport(findings, id, place, format, arguments);
    va_end(arguments);
    return status;
}

tcemu_status report_out_of_memory(struct findings *findings)
{
    return report(findings, FINDING_OUT_OF_MEMORY, NULL, "the host is out of memory");
}

void report_note(struct findings *findings, const struct place *place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = keep_formatted(findings, format, arguments);
    va_end(arguments);
    add_note(findings, place && place->source_file ? source_location(place) : input_location(place), message);
}

void report_help(struct findings *findings, const char *format, ...)
{
    tcemu_finding *finding = findings_last(findings);
    if (!finding)
        return;
    va_list arguments;
    va_start(arguments, format);
    finding->help = keep_formatted(findings, format, arguments);
    va_end(arguments);
}

void report_layouts(struct findings *findings, const char *written, const char *read)
{
    tcemu_finding *finding = findings_last(findings);
    if (!finding)
        return;
    finding->written_layout = keep(findings, written);
    finding->read_layout = keep(findings, read);
}

size_t findings_count(const struct findings *findings)
{
    return findings->list.count + findings->out_of_memory;
}

const tcemu_finding *findings_get(const struct findings *findings, size_t index)
{
    if (index < findings->list.count)
        return &findings->list.items[index];
    return index < findings_count(findings) ? &catalogue[FINDING_OUT_OF_MEMORY] : NULL;
}

const tcemu_finding *findings_find(const struct findings *findings, const char *id)
{
    for (size_t i = 0; i < findings_count(findings); i++)
        if (strcmp(findings_get(findings, i)->id, id) == 0)
            return findings_get(findings, i);
    return NULL;
}

tcemu_status findings_status(const struct findings *findings)
{
    for (size_t i = 0; i < findings_count(findings); i++)
        if (findings_get(findings, i)->status != TCEMU_OK)
            return findings_get(findings, i)->status;
    return TCEMU_OK;
}

tcemu_status findings_stop_status(const struct findings *findings)
{
    for (size_t i = 0; i < findings_count(findings); i++)
        if (findings_get(findings, i)->status != TCEMU_OK && !findings_get(findings, i)->went_on)
            return findings_get(findings, i)->status;
    return TCEMU_OK;
}

void findings_copy(struct findings *to, const tcemu_finding *finding)
{
    tcemu_finding copy = *finding;
    copy.id = keep(to, finding->id);
    copy.severity = keep(to, finding->severity);
    copy.message = keep(to, finding->message);
    copy.help = keep(to, finding->help);
    copy.written_layout = keep(to, finding->written_layout);
    copy.read_layout = keep(to, finding->read_layout);
    copy.notes = NULL;
    copy.note_count = 0;
    add(to, copy);
    for (size_t i = 0; i < finding->note_count; i++)
        add_note(to, finding->notes[i].where, keep(to, finding->notes[i].message));
}

static bool same_string(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "") == 0;
}

static bool same_location(const tcemu_location *a, const tcemu_location *b)
{
    return a->line == b->line && a->column == b->column && same_string(a->file, b->file);
}

/* The copies of an unrolled loop are one place. */
bool findings_have_like(const struct findings *findings, const tcemu_finding *like)
{
    VEC_FOR_EACH (finding, &findings->list)
        if (strcmp(finding->id, like->id) == 0 &&
            (like->source.file ? same_location(&finding->source, &like->source)
                               : same_location(&finding->where, &like->where)))
            return true;
    return false;
}

bool findings_have(const struct findings *findings, enum finding_id id, const struct place *place)
{
    return findings_have_like(findings, &(tcemu_finding){catalogue[id].id, .where = input_location(place),
                                                         .source = source_location(place)});
}

size_t findings_merge(struct findings *to, const struct findings *from)
{
    size_t before = findings_count(to);
    for (size_t i = 0; i < findings_count(from); i++) {
        const tcemu_finding *finding = findings_get(from, i);
        if (finding->status != TCEMU_OK || !findings_have_like(to, finding))
            findings_copy(to, finding);
    }
    to->skipped_latest &= findings_count(to) == before;
    return findings_count(to) - before;
}

/* Findings that have no line are told apart by their words. */
static bool same_cause(const tcemu_finding *a, const tcemu_finding *b)
{
    return same_location(&a->where, &b->where) && same_location(&a->source, &b->source) &&
           same_string(a->id, b->id) && (a->where.line || same_string(a->message, b->message));
}

void findings_fold(struct findings *earlier, const struct findings *later)
{
    for (size_t i = 0; i < findings_count(later); i++) {
        const tcemu_finding *finding = findings_get(later, i);
        /* One instruction may be wrong twice, say in A and in B: the second repeats the second. */
        size_t rank = 0, at = 0;
        for (size_t before = 0; before < i; before++)
            rank += same_cause(findings_get(later, before), finding);
        while (at < earlier->list.count && !(same_cause(&earlier->list.items[at], finding) && rank-- == 0))
            at++;
        if (at < earlier->list.count)
            earlier->list.items[at].count += finding->count;
        else
            findings_copy(earlier, finding);
    }
}

void findings_free(struct findings *findings)
{
    VEC_FREE(&findings->list);
    arena_free(&findings->strings);
    findings->out_of_memory = false;
}
