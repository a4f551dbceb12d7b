/* The text of a recording, once its run has ended. */
#include "trace/recorder.h"
#include "trace/replay.h"

static void put_string(struct text *text, const char *string)
{
    text_puts(text, "\"");
    for (const unsigned char *at = (const unsigned char *)string; *at; at++) {
        if (*at < ' ' || *at == 0x7f || (at[0] == 0xc2 && at[1] <= 0xa0))
            text_printf(text, "\\x%02x", *at);
        else
            text_printf(text, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
    }
    text_puts(text, "\"");
}

static void put_source_line(struct recorder *recorder, struct text *text, const char *path, unsigned line,
                            unsigned copy)
{
    size_t file = 0;
    while (path && file < recorder->files.count && strcmp(recorder->files.items[file], path) != 0)
        file++;
    if (path && file == recorder->files.count)
        recorder->out_of_memory |= !VEC_PUSH(&recorder->files, path);
    if (path)
        text_printf(text, "  at f%zu:%u", file + 1, line);
    if (path && copy > 1)
        text_printf(text, " copy=%u", copy);
    text_puts(text, "\n");
}

static void put_section(const struct recorder *recorder, struct text *text, unsigned cta, uint32_t warps)
{
    if (recorder->cluster->shape->cta_count > 1)
        text_printf(text, "cta %u ", cta);
    text_puts(text, count_bits(warps) == 1 ? "warp " : "warps ");
    text_put_ranges(text, warps);
    text_puts(text, ":\n");
}

/* Any warp that is not blocked can say why the run stopped. If all are, the last statement was the cause. */
static void put_stop(struct recorder *recorder, struct text *text)
{
    const struct cluster *cluster = recorder->cluster;
    const tcemu_finding *finding = recorder->stop;
    const tcemu_location *where = finding_location(finding);
    for (const struct cta *cta = cluster->ctas; cta < cluster->ctas + cluster->shape->cta_count; cta++) {
        FOR_EACH_BIT (index, cta->live_warps) {
            if (recorded_warp(recorder, &cta->warps[index])->blocked_line)
                continue;
            put_section(recorder, text, cta->rank, 1U << index);
            text_printf(text, "    stop %s ", finding->id);
            put_string(text, finding->message);
            put_source_line(recorder, text, where->file, where->line, 1);
            return;
        }
    }
}

/* Which of the instructions at its source line this is, from 1. Only the rules for mbarriers ask. */
static unsigned copy_of(struct recorder *recorder, const struct line *line)
{
    const struct place place = *line->place;
    unsigned copy = 1;
    if (!(line->effects & (EFFECT_WAITS | EFFECT_SIGNALS)))
        return copy;
    VEC_FOR_EACH (item, &recorder->signallers) {
        const struct place *known = *item;
        if (known->source_line != place.source_line || strcmp(known->source_file, place.source_file) != 0)
            continue;
        if (same_instruction(known, line->place))
            return copy;
        copy++;
    }
    recorder->out_of_memory |= !VEC_PUSH(&recorder->signallers, line->place);
    return copy;
}

static void put_statements(struct recorder *recorder, struct text *text)
{
    const struct line *above = NULL;
    VEC_FOR_EACH (line, &recorder->lines) {
        const struct place *place = line->place;
        if (!line->warps)
            continue;
        if (!above || above->cta != line->cta || above->warps != line->warps)
            put_section(recorder, text, line->cta, line->warps);
        text_printf(text, "    %s", line->text);
        if (place && place->source_file)
            put_source_line(recorder, text, place->source_file, place->source_line, copy_of(recorder, line));
        else
            put_source_line(recorder, text, place ? place->file : NULL, place ? place->line : 0, 1);
        above = line;
    }
    if (recorder->stop)
        put_stop(recorder, text);
}

static void put_declarations(struct recorder *recorder, struct text *text)
{
    const struct cluster *cluster = recorder->cluster;
    const struct cluster_shape *shape = cluster->shape;
    text_printf(text, "\n\narch %s\ncluster %u\nthreads %u\n", arch_devices[shape->arch].arch,
                shape->cta_count, shape->cta_threads);
    if (shape->thread_registers && recorder->has_setmaxnreg)
        text_printf(text, "thread_registers %u\n", shape->thread_registers);
    for (const struct cta *cta = cluster->ctas; cta < cluster->ctas + shape->cta_count; cta++)
        text_printf(text, "block %u = (%u, %u, %u)\n", cta->rank, cta->id.x, cta->id.y, cta->id.z);
    for (size_t i = 0; i < recorder->files.count; i++) {
        text_printf(text, "file f%zu ", i + 1);
        put_string(text, recorder->files.items[i]);
        text_puts(text, "\n");
    }
    text_puts(text, "\n");
    put_memory_declarations(recorder, text);
    VEC_FOR_EACH (array, &recorder->arrays)
        text_printf(text, "registers %s %s[%u]\n", array->name, type_name(array->type), array->count);
    put_staging_declarations(recorder, text);
    text_puts(text, "\n");
}

/* What a replay of the text finds. */
static void replay_text(const struct text *text, struct run_options *options, struct findings *found)
{
    struct trace *trace = NULL;
    struct replay *replay = NULL;
    const struct trace_source source = {"the recording", .text = text_string(text), text->length};
    if (trace_parse(&source, found, &trace) == TCEMU_OK && replay_create(trace, found, &replay) == TCEMU_OK)
        replay_run(replay, options, found);
    replay_destroy(replay);
    trace_free(trace);
}

/* The checker follows values through instructions that a trace leaves out, and flags from cluster to cluster.
 * What it found that way is restated. */
static void put_lost_findings(struct recorder *recorder, struct text *lost, const struct text *recording,
                              const struct findings *found, const struct run_options *options)
{
    struct findings again = {0};
    replay_text(recording,
                &(struct run_options){.check = true,
                                      .pedantic = options->pedantic,
                                      .suppressions = options->suppressions,
                                      .max_steps = UINT64_MAX},
                &again);
    VEC_FOR_EACH (finding, &found->list) {
        const tcemu_location *where = finding_location(finding);
        if (findings_find(&again, finding->id) || strcmp(finding->id, "mismatch") == 0)
            continue;
        text_printf(lost, "found %s ", finding->id);
        put_string(lost, finding->message);
        if (finding->help) {
            text_puts(lost, " help=");
            put_string(lost, finding->help);
        }
        put_source_line(recorder, lost, where->file, where->line, 1);
    }
    findings_free(&again);
}

static void put_all(struct recorder *recorder, struct text *text, const struct text *lost,
                    const struct text *statements)
{
    text_free(text);
    text_puts(text, text_string(&recorder->heading));
    put_declarations(recorder, text);
    text_printf(text, "%s%s", text_string(lost), lost->length ? "\n" : "");
    text_append(text, text_string(statements), statements->length);
    put_memory_contents(recorder, text);
    text->failed |= recorder->heading.failed || lost->failed || statements->failed;
}

void put_recording(struct recorder *recorder, struct text *text, const struct findings *found,
                   const struct run_options *options)
{
    struct text statements = {0}, lost = {0};
    put_statements(recorder, &statements);
    put_all(recorder, text, &lost, &statements);
    if (options->check && findings_count(found))
        put_lost_findings(recorder, &lost, text, found, options);
    if (lost.length)
        put_all(recorder, text, &lost, &statements);
    text_free(&lost);
    text_free(&statements);
}
