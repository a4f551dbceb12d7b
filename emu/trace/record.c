/* The recorder's statements: their order, and how those of several warps become one. */
#include "base/file.h"
#include "trace/recorder.h"

enum { MERGE_DISTANCE = 128 };

static const unsigned effects_of[OP_KIND_COUNT] = {
    [OP_LOAD] = EFFECT_READS,
    [OP_STORE] = EFFECT_WRITES,
    [OP_ATOMIC] = EFFECT_WRITES,
    [OP_STORE_ASYNC] = EFFECT_ANY,
    [OP_CP_ASYNC] = EFFECT_WRITES,
    [OP_LDMATRIX] = EFFECT_READS,
    [OP_STMATRIX] = EFFECT_WRITES,
    [OP_MBARRIER_INIT] = EFFECT_ANY,
    [OP_MBARRIER_INVAL] = EFFECT_ANY,
    [OP_MBARRIER_ARRIVE] = EFFECT_SIGNALS,
    [OP_MBARRIER_EXPECT_TX] = EFFECT_SIGNALS,
    [OP_MBARRIER_COMPLETE_TX] = EFFECT_SIGNALS,
    [OP_MBARRIER_WAIT] = EFFECT_WAITS,
    [OP_CP_ASYNC_ARRIVE] = EFFECT_SIGNALS,
    [OP_BARRIER_SYNC] = EFFECT_GATHERS,
    [OP_BARRIER_ARRIVE] = EFFECT_GATHERS,
    [OP_BULK_COPY] = EFFECT_WRITES | EFFECT_SIGNALS,
    [OP_BULK_CLEAR] = EFFECT_WRITES,
    [OP_TENSOR_LOAD] = EFFECT_WRITES | EFFECT_SIGNALS,
    [OP_TENSOR_STORE] = EFFECT_WRITES,
    [OP_TENSORMAP_REPLACE] = EFFECT_WRITES,
    [OP_TENSORMAP_COPY] = EFFECT_WRITES,
    [OP_WGMMA] = EFFECT_READS,
    [OP_TMEM_ALLOC] = EFFECT_ANY,
    [OP_TMEM_DEALLOC] = EFFECT_ANY,
    [OP_TMEM_RELINQUISH] = EFFECT_ANY,
    [OP_TMEM_LOAD] = EFFECT_READS,
    [OP_TMEM_STORE] = EFFECT_WRITES,
    [OP_TMEM_COPY] = EFFECT_WRITES,
    [OP_TMEM_SHIFT] = EFFECT_WRITES,
    [OP_TCGEN05_MMA] = EFFECT_WRITES,
    [OP_TCGEN05_COMMIT] = EFFECT_SIGNALS,
    [OP_TRY_CANCEL] = EFFECT_WRITES | EFFECT_SIGNALS,
    [OP_EXIT] = EFFECT_GATHERS,
};

static bool disturbs(const struct line *a, const struct line *b)
{
    return (a->effects & EFFECT_ANY && b->effects) || (a->effects & b->effects & EFFECT_GATHERS) ||
           (a->effects & EFFECT_WRITES && b->effects & (EFFECT_READS | EFFECT_WRITES)) ||
           (a->effects & EFFECT_SIGNALS && b->effects & (EFFECT_WAITS | EFFECT_SIGNALS) &&
            a->mbarrier == b->mbarrier);
}

static bool same_statement(const struct line *a, const struct line *b)
{
    return same_instruction(a->place, b->place) && a->cta == b->cta && strcmp(a->text, b->text) == 0;
}

/* A statement joins an equal one of other warps if nothing between them cares which comes first. The replay
 * runs the warps of a statement in ascending order. */
static bool join_earlier(struct recorder *recorder, const struct line *line)
{
    size_t count = recorder->lines.count;
    for (size_t back = 1; back <= MIN(count, (size_t)MERGE_DISTANCE); back++) {
        struct line *earlier = &recorder->lines.items[count - back];
        if (!earlier->warps)
            continue;
        if (earlier->cta == line->cta && earlier->warps & line->warps)
            return false;
        if (same_statement(earlier, line) &&
            (earlier->warps < line->warps || !(line->effects & EFFECT_WRITES))) {
            earlier->warps |= line->warps;
            return true;
        }
        if (disturbs(earlier, line) || disturbs(line, earlier))
            return false;
    }
    return false;
}

static void append(struct recorder *recorder, struct line line)
{
    recorder->out_of_memory |= !VEC_PUSH(&recorder->lines, line);
}

/* Warps that are blocked at the same statement have had no effect yet, so they can wait for this one. */
static void append_blocking(struct recorder *recorder, const struct warp *warp, struct line line)
{
    struct recorded_warp *first = recorded_warp(recorder, warp) - warp->index;
    for (unsigned i = 0; i < warp->cta->warp_count; i++) {
        struct line *earlier =
            first[i].blocked_line ? &recorder->lines.items[first[i].blocked_line - 1] : NULL;
        if (earlier && same_statement(earlier, &line)) {
            earlier->warps &= ~(1U << i);
            line.warps |= 1U << i;
        }
    }
    append(recorder, line);
    FOR_EACH_BIT (index, line.warps)
        first[index].blocked_line = recorder->lines.count;
}

static struct line line_from(struct recorder *recorder, const struct warp *warp, struct text *text)
{
    const char *kept = arena_string(&recorder->arena, text_string(text), text->length);
    recorder->out_of_memory |= !kept || text->failed;
    text_free(text);
    return (struct line){.text = kept ? kept : "", .cta = warp->cta->rank, .warps = 1U << warp->index};
}

void record_line(struct recorder *recorder, const struct warp *warp, struct text *text, unsigned effects)
{
    struct line line = line_from(recorder, warp, text);
    line.effects = effects;
    if (effects || !join_earlier(recorder, &line))
        append(recorder, line);
}

/* For an operation that waits or signals. */
static uint32_t mbarrier_of(const struct op *op)
{
    switch (op->kind) {
    case OP_BULK_COPY:
        return op->bulk.mbarrier;
    case OP_TENSOR_LOAD:
        return op->tensor.mbarrier;
    case OP_TCGEN05_COMMIT:
        return op->commit.mbarrier;
    case OP_TRY_CANCEL:
        return op->cancel.mbarrier;
    default:
        return op->mbarrier.address;
    }
}

static struct line describe(struct recorder *recorder, const struct warp *warp, const struct op *op)
{
    struct text text = {0};
    put_statement(recorder, &text, warp, op);
    struct line line = line_from(recorder, warp, &text);
    line.place = op->place;
    line.effects = effects_of[op->kind];
    line.mbarrier = shared_offset(mbarrier_of(op));
    return line;
}

static void on_issue(struct observer *observer, const struct warp *warp, const struct op *op)
{
    struct recorder *recorder = (struct recorder *)observer;
    if (recorder->most_lines && recorder->lines.count > recorder->most_lines) {
        *observer = (struct observer){.next = observer->next};
        recorder->gave_up = true;
        return;
    }
    recorder->has_setmaxnreg |= op->kind == OP_SETMAXNREG;
    if (op->kind == OP_TENSOR_LOAD || op->kind == OP_TENSOR_STORE)
        record_tensor_map(recorder, op->tensor.map);
    if (op->kind == OP_MBARRIER_WAIT) {
        /* Most polls fail, so a wait is described only once it has passed or faulted. */
        recorder->polling = warp;
        recorder->poll = *op;
    } else if (op_blocks(op)) {
        append_blocking(recorder, warp, describe(recorder, warp, op));
    } else {
        recorder->pending = describe(recorder, warp, op);
    }
}

static void on_touch(struct observer *observer, const struct warp *warp, const struct op *op, uint32_t lanes,
                     const struct span *span)
{
    (void)op;
    (void)lanes;
    if (span->space == SPACE_GLOBAL)
        record_global_touch((struct recorder *)observer, warp, span->address, span->size, span->access);
}

static void on_complete(struct observer *observer, const struct warp *warp, const struct op *op)
{
    struct recorder *recorder = (struct recorder *)observer;
    if (op->kind == OP_MBARRIER_WAIT && op->mbarrier.passed)
        recorder->pending = describe(recorder, warp, op);
    if (recorder->pending.text && !join_earlier(recorder, &recorder->pending))
        append(recorder, recorder->pending);
    recorder->pending.text = NULL;
    recorder->polling = NULL;
    recorded_warp(recorder, warp)->blocked_line = 0;
    record_global_writes(recorder);
    record_results(recorder, warp, op);
}

static void recorder_free(struct recorder *recorder)
{
    const struct cluster *cluster = recorder->cluster;
    for (size_t i = 0; recorder->warps && i < cluster->shape->cta_count * cluster->ctas->warp_count; i++)
        VEC_FREE(&recorder->warps[i].arrays);
    text_free(&recorder->heading);
    text_free(&recorder->shared_data);
    VEC_FREE(&recorder->files);
    VEC_FREE(&recorder->signallers);
    VEC_FREE(&recorder->lines);
    VEC_FREE(&recorder->arrays);
    VEC_FREE(&recorder->allocations);
    VEC_FREE(&recorder->maps);
    VEC_FREE(&recorder->pages);
    VEC_FREE(&recorder->written);
    map_free(&recorder->page_at);
    arena_free(&recorder->arena);
    free(recorder);
}

struct recorder *recorder_attach(struct cluster *cluster, const char *title)
{
    struct recorder *recorder = calloc(1, sizeof *recorder);
    if (!recorder)
        return NULL;
    recorder->cluster = cluster;
    recorder->warps = arena_alloc(&recorder->arena, cluster->shape->cta_count * cluster->ctas->warp_count,
                                  sizeof *recorder->warps);
    if (!recorder->warps || !name_regions(recorder)) {
        recorder_free(recorder);
        return NULL;
    }
    text_printf(&recorder->heading, "tcemu-trace %d\n# Recorded by tcemu. ", TRACE_VERSION);
    text_puts_escaped(&recorder->heading, title);
    record_shared_contents(recorder);
    recorder->observer = (struct observer){on_issue, on_complete, on_touch, .next = cluster->observers,
                                           .reads_accumulators = true};
    cluster->observers = &recorder->observer;
    return recorder;
}

static void record_deadlock(struct recorder *recorder)
{
    const struct cluster *cluster = recorder->cluster;
    for (const struct cta *cta = cluster->ctas; cta < cluster->ctas + cluster->shape->cta_count; cta++) {
        FOR_EACH_BIT (index, cta->live_warps) {
            const struct warp *warp = &cta->warps[index];
            const struct op *op = &warp->waits_on;
            struct text text = {0};
            if (recorded_warp(recorder, warp)->blocked_line)
                continue;
            if (op->kind == OP_MBARRIER_WAIT) {
                put_statement(recorder, &text, warp, op);
            } else {
                put_guard(&text, op->kind == OP_WARP_SYNC ? op->lanes : warp->alive, warp->alive);
                text_puts(&text, "spin");
            }
            struct line line = line_from(recorder, warp, &text);
            line.place = op->place;
            append_blocking(recorder, warp, line);
        }
        uint32_t producers = 0;
        FOR_EACH_BIT (index, cta->live_warps)
            producers |= (uint32_t)cta->warps[index].waits_to_copy << index;
        append(recorder, (struct line){"would_copy", .cta = cta->rank, .warps = producers});
    }
}

/* A statement that faulted never completed. A finding about something else, such as a trap, is restated. */
static void record_ending(struct recorder *recorder)
{
    const struct findings *findings = &recorder->cluster->findings;
    const tcemu_finding *last =
        findings_count(findings) ? findings_get(findings, findings_count(findings) - 1) : NULL;
    if (recorder->polling)
        recorder->pending = describe(recorder, recorder->polling, &recorder->poll);
    if (recorder->pending.text) {
        append(recorder, recorder->pending);
    } else if (last && strcmp(last->id, "deadlock") == 0) {
        record_deadlock(recorder);
    } else if (recorder->cluster->live_warps) {
        recorder->stop = last && last->status != TCEMU_OK ? last : NULL;
    }
}

void recorder_limit(struct recorder *recorder, size_t statements)
{
    recorder->most_lines = statements;
}

tcemu_status recorder_finish(struct recorder *recorder, const char *path, const struct findings *found,
                             const struct run_options *options, struct findings *findings)
{
    struct observer **link = &recorder->cluster->observers;
    while (*link != &recorder->observer)
        link = &(*link)->next;
    *link = recorder->observer.next;
    if (recorder->gave_up) {
        recorder_free(recorder);
        return TCEMU_OK;
    }

    record_ending(recorder);
    struct text file = {0};
    put_recording(recorder, &file, found, options);
    tcemu_status status = recorder->out_of_memory || file.failed || recorder->shared_data.failed
                              ? report_out_of_memory(findings)
                              : file_write(path, file.data, file.length, findings);
    text_free(&file);
    recorder_free(recorder);
    return status;
}
