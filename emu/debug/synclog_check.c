/* The rules for a synclog. They rest on each warp's own order, and on a load being logged before any MMA that
 * rightly reads it and after any that read the last. As elsewhere, only the first error is reported. */
#include <inttypes.h>

#include "debug/synclog_pipeline.h"
#include "debug/table.h"

enum {
    K_STEP_BYTES = 32,   /* what one wgmma takes from a row */
    LEAST_ROW_STEP = 128 /* a start address that moves by less stays in its row */
};

struct audit {
    const struct synclog *log;
    struct logged_pipeline *pipeline;
    struct findings *findings;
    struct logged_warp {
        const struct entry *wait, *mma;
        uint64_t groups, groups_done;
        uint64_t loads_then[2]; /* of the tiles that `mma` read */
    } warps[SYNCLOG_WARPS];
    uint64_t operands, operands_checked;
    bool has_warned;
};

PRINTF_LIKE(4)
static tcemu_status blame(struct audit *audit, enum finding_id id, const struct entry *entry,
                          const char *format, ...)
{
    struct place place = entry_place(audit->log, entry);
    va_list arguments;
    va_start(arguments, format);
    tcemu_status status = vreport(audit->findings, id, &place, format, arguments);
    va_end(arguments);
    return status;
}

static void point_at(struct audit *audit, const struct entry *entry, const char *remark)
{
    if (!entry)
        return;
    struct place place = entry_place(audit->log, entry);
    report_note(audit->findings, &place, "%s", remark);
}

static unsigned parity_of(const struct entry *wait)
{
    return wait->fields[ENTRY_NUMBER] & 1;
}

static tcemu_status check_load(struct audit *audit, const struct entry *load)
{
    struct logged_tile *tile = tile_at(audit->pipeline, load->fields[ENTRY_TILE]);
    const struct entry *wait = audit->warps[load->warp].wait, *earlier = tile->wait_before_load;
    tile->loads++;
    tile->load = load;
    tile->wait_before_load = wait;
    memset(tile->readers, 0, sizeof tile->readers);
    if (!tile->empty || !earlier || !wait || parity_of(earlier) != parity_of(wait))
        return TCEMU_OK;
    blame(audit, FINDING_MBARRIER_PARITY, wait,
          "warp %u waits for parity %u of the mbarrier at %u twice running, so this passes at once",
          wait->warp, parity_of(wait), tile->empty->address);
    point_at(audit, earlier, "it waited here before the previous load");
    point_at(audit, load, "so this may overwrite a tile that is still being read");
    report_help(audit->findings, "flip the producer's phase each time that it has been through all stages");
    return TCEMU_FAULT;
}

static tcemu_status check_arrival(struct audit *audit, const struct entry *arrival)
{
    const struct logged_barrier *barrier = barrier_of(audit->pipeline, arrival);
    VEC_FOR_EACH (item, &audit->pipeline->tiles) {
        struct logged_tile *tile = *item;
        if (tile->empty != barrier || !tile->readers[arrival->warp].mma)
            continue;
        tile->readers[arrival->warp].release = arrival;
        if (tile->readers[arrival->warp].group < audit->warps[arrival->warp].groups_done)
            continue;
        blame(audit, FINDING_EARLY_RELEASE, arrival,
              "warp %u releases the tile at %u before wgmma has finished reading it", arrival->warp,
              tile->start);
        point_at(audit, tile->readers[arrival->warp].mma,
                 "this MMA reads it, and no warpgroup_wait has covered it");
        point_at(audit, tile->wait_before_load,
                 "each load of the tile follows a wait for that mbarrier, as here");
        report_help(audit->findings, "release a stage only after the warpgroup_wait that covers its MMAs");
        return TCEMU_FAULT;
    }
    return TCEMU_OK;
}

static tcemu_status report_unawaited(struct audit *audit, const struct entry *mma,
                                     const struct logged_tile *tile, char operand,
                                     const struct entry *wrong_wait, uint64_t phase)
{
    if (wrong_wait) {
        blame(
            audit, FINDING_MBARRIER_PARITY, wrong_wait,
            "warp %u waits for parity %u of the mbarrier at %u, but the tile at %u comes with phase %" PRIu64,
            mma->warp, parity_of(wrong_wait), tile->full->address, tile->start, phase);
        point_at(audit, mma, "this MMA reads the tile");
    } else {
        blame(audit, FINDING_MISSING_WAIT, mma,
              "warp %u reads %c from the tile at %u with no wait for phase %" PRIu64 " of the mbarrier at %u",
              mma->warp, operand, tile->start, phase, tile->full->address);
    }
    point_at(audit, phase < tile->loads ? tile->load : NULL, "this loads the tile");
    report_help(audit->findings, "wait for parity %u first, or read the stage that was waited for",
                (unsigned)(phase & 1));
    return TCEMU_FAULT;
}

/* The nth load of a tile comes with the nth phase if the barrier has been armed as often. A warp that never
 * waits for the barrier may hear of the load from another. */
static bool can_follow(const struct logged_tile *tile, unsigned warp)
{
    const struct logged_barrier *full = tile ? tile->full : NULL;
    return full && full->inits <= 1 && (full->waiters >> warp & 1 || !full->waiters) &&
           (full->armed == tile->loads || full->armed == tile->loads * full->count);
}

static tcemu_status check_operand(struct audit *audit, const struct entry *mma, enum entry_field field)
{
    struct logged_tile *tile = tile_at(audit->pipeline, mma->fields[field]);
    char operand = field == ENTRY_A ? 'A' : 'B';
    audit->operands++;
    if (!tile || !can_follow(tile, mma->warp))
        return TCEMU_OK;
    const struct entry **unused = tile->full->warps[mma->warp].unused,
                       *release = tile->readers[mma->warp].release;
    uint64_t *awaited = &tile->full->warps[mma->warp].loads_awaited;
    if (!tile->loads) /* threads may have filled it, unless the warp has waited for TMA */
        return unused[1] ? report_unawaited(audit, mma, tile, operand, unused[1], 0) : TCEMU_OK;
    unsigned parity = (tile->loads - 1) & 1;
    if (*awaited != tile->loads && !unused[parity])
        return report_unawaited(audit, mma, tile, operand, unused[!parity], tile->loads - 1);
    if (release && unused[parity])
        return report_unawaited(audit, mma, tile, operand, unused[parity], tile->loads);
    if (release) {
        blame(audit, FINDING_EARLY_RELEASE, mma,
              "warp %u reads %c from the tile at %u after it has released it", mma->warp, operand,
              tile->start);
        point_at(audit, release, "it released it here");
        report_help(audit->findings, "check the stage in the descriptor of %c", operand);
        return TCEMU_FAULT;
    }
    *awaited = tile->loads;
    unused[parity] = NULL;
    tile->readers[mma->warp].mma = mma;
    tile->readers[mma->warp].group = audit->warps[mma->warp].groups;
    audit->operands_checked++;
    return TCEMU_OK;
}

static bool is_in_row(int64_t step)
{
    return step > 0 && step < LEAST_ROW_STEP;
}

/* B may move by less than a step of K, along N where it is transposed; A cannot, as it has 64 rows. */
static tcemu_status check_steps(struct audit *audit, const struct entry *mma, const struct entry *previous,
                                bool has_same_data)
{
    int64_t a = (int64_t)(mma->fields[ENTRY_A] - previous->fields[ENTRY_A]);
    int64_t b = (int64_t)(mma->fields[ENTRY_B] - previous->fields[ENTRY_B]);
    bool is_short = (is_in_row(a) && a % K_STEP_BYTES) || (is_in_row(b) && b % K_STEP_BYTES && a);
    bool is_wrong = is_short || (is_in_row(a) && !b) || (!a && !b && has_same_data);
    bool is_odd = !a && is_in_row(b) && !audit->has_warned;
    if (!is_wrong && !is_odd)
        return TCEMU_OK;
    audit->has_warned |= is_odd;
    tcemu_status status =
        blame(audit, is_wrong ? FINDING_DESCRIPTOR_STEP : FINDING_SUSPECT_LAYOUT, mma,
              "from warp %u's previous MMA, A moves by %" PRId64 " bytes and B by %" PRId64, mma->warp, a, b);
    point_at(audit, previous, "the previous MMA");
    report_help(audit->findings,
                "a step along a swizzled row moves both by %d bytes, which is %d in a descriptor",
                K_STEP_BYTES, K_STEP_BYTES / 16);
    return status;
}

static tcemu_status check_mma(struct audit *audit, const struct entry *mma)
{
    struct logged_warp *warp = &audit->warps[mma->warp];
    const struct entry *previous = warp->mma;
    bool has_same_data = true;
    tcemu_status status = TCEMU_OK;
    for (enum entry_field field = ENTRY_A; field <= ENTRY_B; field++) {
        const struct logged_tile *tile = tile_at(audit->pipeline, mma->fields[field]);
        has_same_data &= tile && tile->loads && tile->loads == warp->loads_then[field - ENTRY_A];
        warp->loads_then[field - ENTRY_A] = tile ? tile->loads : 0;
        if (status == TCEMU_OK && mma->fields[field])
            status = check_operand(audit, mma, field);
    }
    warp->mma = mma;
    if (status == TCEMU_OK && previous && previous->fields[ENTRY_A] && mma->fields[ENTRY_A])
        status = check_steps(audit, mma, previous, has_same_data);
    return status;
}

static tcemu_status check_barrier_use(struct audit *audit, const struct entry *entry)
{
    struct logged_barrier *barrier = barrier_of(audit->pipeline, entry);
    if (barrier->invalidation && entry->kind != ENTRY_INIT && entry->kind != ENTRY_ARRIVE) {
        blame(audit, FINDING_MBARRIER_UNINITIALISED, entry, "warp %u uses the mbarrier at %u after its end",
              entry->warp, barrier->address);
        point_at(audit, barrier->invalidation, "this invalidates it");
        return TCEMU_FAULT;
    }
    if (entry->kind == ENTRY_INIT || entry->kind == ENTRY_INVALIDATE)
        barrier->invalidation = entry->kind == ENTRY_INIT ? NULL : entry;
    if (entry->kind == ENTRY_WAIT)
        audit->warps[entry->warp].wait = barrier->warps[entry->warp].unused[parity_of(entry)] = entry;
    barrier->armed += entry->kind == ENTRY_ARRIVE_EXPECT;
    if (entry->kind == ENTRY_LOAD)
        return check_load(audit, entry);
    return entry->kind == ENTRY_ARRIVE && barrier->frees_tiles ? check_arrival(audit, entry) : TCEMU_OK;
}

static tcemu_status check_entry(struct audit *audit, const struct entry *entry)
{
    struct logged_warp *warp = &audit->warps[entry->warp];
    warp->groups += entry->kind == ENTRY_MMA_COMMIT;
    if (entry->kind == ENTRY_MMA_WAIT && entry->fields[ENTRY_NUMBER] < warp->groups)
        warp->groups_done = MAX(warp->groups_done, warp->groups - entry->fields[ENTRY_NUMBER]);
    if (entry->kind == ENTRY_MMA)
        return check_mma(audit, entry);
    return entry_has_barrier(entry) ? check_barrier_use(audit, entry) : TCEMU_OK;
}

static void put_barriers(struct text *summary, const struct logged_pipeline *pipeline)
{
    struct text cells = {0};
    for (size_t i = 0; i < ARRAY_SIZE(pipeline->barriers); i++) {
        const struct logged_barrier *barrier = pipeline->barriers[i];
        if (!barrier)
            continue;
        text_puts(&cells, cells.length ? "" : "mbarrier\tcount\tarrivals\twaits\tloads\t<taken to be\n");
        text_printf(&cells, "%u\t", barrier->address);
        if (barrier->inits)
            text_printf(&cells, "%" PRIu64, barrier->count);
        text_printf(&cells, "%s\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "%s\n", barrier->inits ? "" : "?",
                    barrier->arrivals, barrier->waits, barrier->loads,
                    barrier->loads         ? "\t<full"
                    : barrier->frees_tiles ? "\t<empty"
                                           : "");
    }
    table_put(summary, &cells, "  ", ALIGN_RIGHT);
}

static void put_summary(struct text *summary, const struct audit *audit, tcemu_status status)
{
    text_puts_escaped(summary, audit->log->file);
    text_printf(summary, ":%u", audit->log->first_line);
    text_put_count(summary, ": a log of ", audit->log->entries.count, "event");
    text_put_count(summary, ", with ", audit->pipeline->tiles.count, "TMA destination");
    text_puts(summary, "\n");
    put_barriers(summary, audit->pipeline);
    if (status != TCEMU_OK) {
        text_puts(summary, status == TCEMU_NOT_MODELLED ? "  no verdict\n" : "  failed\n");
        return;
    }
    text_printf(summary, "  ok as far as the log shows: %" PRIu64, audit->operands_checked);
    text_put_count(summary, " of ", audit->operands, "wgmma operand");
    text_puts(summary, " could be followed to a load and a wait\n");
}

tcemu_status synclog_check(const struct synclog *log, struct text *summary, struct findings *findings)
{
    struct audit audit = {log, pipeline_infer(log), .findings = findings};
    struct place start = {log->file, .line = log->first_line};
    if (!audit.pipeline)
        return report_out_of_memory(findings);
    if (log->is_truncated)
        report(findings, FINDING_CHECK_INCOMPLETE, &start,
               "CUTLASS's buffer was full, so the log ends early");
    tcemu_status status = TCEMU_OK;
    for (size_t i = 0; i < log->entries.count && status == TCEMU_OK; i++)
        status = check_entry(&audit, &log->entries.items[i]);
    if (status == TCEMU_OK && !audit.operands_checked) {
        status = report(findings, FINDING_NOT_MODELLED, &start,
                        "this log has no wgmma that can be followed to a TMA load");
        report_help(findings, "`tcemu run` checks any kernel in full; CUTLASS does not log tcgen05");
    }
    put_summary(summary, &audit, status);
    pipeline_free(audit.pipeline);
    return summary->failed ? report_out_of_memory(findings) : status;
}
