/* "synclog at 49: NAME line=702 time=187 thread=32,0,0 block=0,0,0 FIELD=VALUE..." */
#include <inttypes.h>

#include "base/number.h"
#include "debug/synclog.h"

enum { PREFIX_WORDS = 10 };

/* `words` is what an event takes in CUTLASS's buffer after the prefix, by which a missing line shows. */
static const struct event_form {
    const char *name;
    unsigned words;
    enum entry_kind kind;
    const char *fields[ENTRY_FIELDS];
} forms[] = {
/* clang-format off */
#define PLAIN(name, words) {name, words, ENTRY_OTHER, {NULL}}
    {"cluster_barrier_init", 2, ENTRY_INIT, {"smem_addr", "arrive_count"}},
    {"cluster_barrier_invalidate", 1, ENTRY_INVALIDATE, {"smem_addr"}},
    {"cluster_barrier_wait", 2, ENTRY_WAIT, {"smem_addr", "phase"}},
    {"cluster_barrier_try_wait", 2, ENTRY_WAIT, {"smem_addr", "phase"}},
    {"cluster_barrier_test_wait", 3, ENTRY_WAIT, {"smem_addr", "phase"}},
    {"cluster_barrier_arrive", 1, ENTRY_ARRIVE, {"smem_addr"}},
    {"cluster_barrier_arrive_cluster", 3, ENTRY_ARRIVE, {"smem_addr"}},
    {"cluster_transaction_barrier_arrive_and_expect_tx", 2, ENTRY_ARRIVE_EXPECT, {"smem_addr", "transaction_bytes"}},
    {"cluster_transaction_barrier_expect_transaction", 2, ENTRY_EXPECT, {"smem_addr", "transaction_bytes"}},
    {"tma_load", 4, ENTRY_LOAD, {"smem_int_mbar", [ENTRY_MAP] = "gmem_int_desc", "smem_int_ptr"}},
    {"wgmma_smem_smem", 4, ENTRY_MMA, {[ENTRY_A] = "desc_a_smem_int_ptr", "desc_b_smem_int_ptr"}},
    {"wgmma_reg_smem", 2, ENTRY_MMA, {[ENTRY_B] = "desc_b_smem_int_ptr"}},
    {"warpgroup_commit_batch", 0, ENTRY_MMA_COMMIT, {NULL}},
    {"warpgroup_wait", 1, ENTRY_MMA_WAIT, {[ENTRY_NUMBER] = "n"}},
    PLAIN("warpgroup_arrive", 0), PLAIN("syncthreads", 0), PLAIN("syncwarp", 0),
    PLAIN("named_barrier_arrive", 2), PLAIN("named_barrier_arrive_and_wait", 2),
    PLAIN("cluster_transaction_barrier_arrive_and_expect_tx_cluster", 4),
    PLAIN("cluster_transaction_barrier_complete_transaction", 4),
    PLAIN("fence_barrier_init", 0), PLAIN("fence_view_async_shared", 0),
    PLAIN("cp_async", 5), PLAIN("cp_async_zfill", 5), PLAIN("cp_async_nan", 4), PLAIN("cp_async_fence", 0),
    PLAIN("cp_async_wait", 1), PLAIN("cp_async_wait_all", 0), PLAIN("cpasync_barrier_arrive", 1),
    PLAIN("tma_store", 3), PLAIN("tma_store_arrive", 0), PLAIN("tma_store_wait", 1),
#undef PLAIN
    /* clang-format on */
};

struct log_line {
    struct place place;
    const char *start, *end;
};

/* What follows the mark, or NULL. */
static const char *after(const struct log_line *line, const char *mark)
{
    const char *found = memmem(line->start, (size_t)(line->end - line->start), mark, strlen(mark));
    return found ? found + strlen(mark) : NULL;
}

static bool read_field(const struct log_line *line, const char *name, uint64_t *value)
{
    size_t length = strlen(name);
    for (const char *at = line->start; at < line->end; at += strspn(at, " \t")) {
        if (strncmp(at, name, length) == 0 && at[length] == '=')
            return parse_integer(at + length + 1, strcspn(at + length + 1, ", \t\n"), 10, value);
        at += strcspn(at, " \t\n");
    }
    return false;
}

static const struct event_form *find_form(const char *name, size_t length)
{
    for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
        if (strlen(forms[i].name) == length && strncmp(forms[i].name, name, length) == 0)
            return &forms[i];
    return NULL;
}

static tcemu_status read_fields(const struct log_line *line, const struct event_form *form,
                                struct entry *entry, struct findings *findings)
{
    uint64_t thread, is_on;
    if (!read_field(line, "thread", &thread) || thread / 32 >= SYNCLOG_WARPS)
        return report(findings, FINDING_SYNTAX, &line->place, "expected thread=X,Y,Z with X below 1024");
    *entry = (struct entry){form->kind, (unsigned)thread / 32, line->place.line, .text = line->start};
    for (enum entry_field field = 0; field < ENTRY_FIELDS; field++) {
        const char *name = form->fields[field];
        uint64_t *value = &entry->fields[field];
        if (name && !read_field(line, name, value))
            return report(findings, FINDING_SYNTAX, &line->place, "%s needs %s=NUMBER", form->name, name);
        if (field == ENTRY_NUMBER || field == ENTRY_MAP)
            continue;
        *value &= low_mask(24); /* above is the block's rank */
        if (*value >= SYNCLOG_SHARED_BYTES)
            return report(findings, FINDING_SYNTAX, &line->place, "%s is not in shared memory", name);
    }
    if (read_field(line, "pred", &is_on) && !is_on)
        entry->kind = ENTRY_OTHER;
    return TCEMU_OK;
}

static tcemu_status report_loss(struct findings *findings, const struct place *place, const char *what)
{
    report(findings, FINDING_BAD_INPUT, place, "%s", what);
    report_help(findings,
                "a GPU drops printf output that overflows its buffer; raise cudaLimitPrintfFifoSize "
                "with cudaDeviceSetLimit");
    return TCEMU_BAD_INPUT;
}

static tcemu_status read_entry(const struct log_line *line, const char *at, uint64_t *position,
                               struct synclog *log, struct findings *findings)
{
    uint64_t stated;
    size_t digits = strspn(at, "0123456789");
    if (at[digits] != ':' || !parse_integer(at, digits, 10, &stated))
        return report(findings, FINDING_SYNTAX, &line->place,
                      "expected a number and a colon after `synclog at`");
    if (stated != *position) {
        report_loss(findings, &line->place, "the log has lost lines before this one");
        report_note(findings, NULL, "in the format of CUTLASS 4.2, the next event would be at %" PRIu64,
                    *position);
        return TCEMU_BAD_INPUT;
    }
    const char *name = at + digits + 1 + strspn(at + digits + 1, " \t");
    size_t length = strcspn(name, " \t\n");
    const struct event_form *form = find_form(name, length);
    if (!form)
        return report(findings, FINDING_NOT_MODELLED, &line->place, "`%.*s` is not an event of CUTLASS 4.2",
                      (int)MIN(length, 80U), name);
    struct entry entry = {0};
    *position += PREFIX_WORDS + form->words;
    tcemu_status status = read_fields(line, form, &entry, findings);
    return status != TCEMU_OK || VEC_PUSH(&log->entries, entry) ? status : report_out_of_memory(findings);
}

static bool next_line(struct synclog_reader *reader, struct log_line *line)
{
    const char *start = reader->at, *end = start + strcspn(start, "\n");
    if (!*start)
        return false;
    reader->at = end + (*end != '\0');
    *line = (struct log_line){{reader->file, start, ++reader->lines_read, .column = 1}, start, end};
    return true;
}

tcemu_status synclog_read(struct synclog_reader *reader, struct synclog *log, struct findings *findings)
{
    struct log_line line = {0};
    uint64_t position = 1;
    *log = (struct synclog){.file = reader->file};
    while (next_line(reader, &line)) {
        const char *event = after(&line, "synclog at ");
        bool starts = after(&line, "synclog start"), ends = after(&line, "synclog end");
        if (starts && log->first_line)
            break;
        if (starts)
            log->first_line = line.place.line;
        else if ((event || ends) && !log->first_line)
            return report_loss(findings, &line.place, "the log has lost its start");
        if (ends)
            return TCEMU_OK;
        log->is_truncated |= after(&line, "synclog was truncated") != NULL;
        tcemu_status status = event ? read_entry(&line, event, &position, log, findings) : TCEMU_OK;
        if (status != TCEMU_OK)
            return status;
    }
    return log->first_line ? report_loss(findings, &line.place, "the log is cut off: it has no `synclog end`")
                           : TCEMU_OK;
}
