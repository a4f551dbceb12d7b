/* The log that CUTLASS prints under CUTLASS_ENABLE_SYNCLOG. Its format is that of cutlass/arch/synclog.hpp in
 * CUTLASS 4.2. Only lane 0 of each warp of the first block logs. A wait is logged before it passes, a copy or
 * MMA before it is issued, and an arrival after it has been made. */
#pragma once

#include "base/finding.h"
#include "base/text.h"

enum { SYNCLOG_SHARED_BYTES = 1 << 18, SYNCLOG_WARPS = 32 };

enum entry_kind {
    ENTRY_OTHER,
    ENTRY_INIT,
    ENTRY_INVALIDATE,
    ENTRY_WAIT, /* also one that only tries: whether it passed is not logged */
    ENTRY_ARRIVE,
    ENTRY_ARRIVE_EXPECT,
    ENTRY_EXPECT,
    ENTRY_LOAD,
    ENTRY_MMA,
    ENTRY_MMA_COMMIT,
    ENTRY_MMA_WAIT,
};

enum entry_field { ENTRY_BARRIER, ENTRY_NUMBER, ENTRY_MAP, ENTRY_TILE, ENTRY_A, ENTRY_B, ENTRY_FIELDS };

struct entry {
    enum entry_kind kind;
    unsigned warp, line;
    const char *text;
    uint64_t fields[ENTRY_FIELDS]; /* the number is a count, a parity or bytes; an A in registers is 0 */
};

/* That of one launch. */
struct synclog {
    const char *file;
    unsigned first_line;
    VEC(struct entry) entries;
    bool is_truncated; /* by CUTLASS, whose buffer was full */
};

struct synclog_reader {
    const char *file, *at;
    unsigned lines_read;
};

/* Reads the next log, passing over the program's other output. At the end, `first_line` is 0. The text must
 * outlive the log, whose entries are for the caller to free. */
tcemu_status synclog_read(struct synclog_reader *reader, struct synclog *log, struct findings *findings);

/* Appends a summary. TCEMU_NOT_MODELLED if the log has nothing that can be checked. */
tcemu_status synclog_check(const struct synclog *log, struct text *summary, struct findings *findings);

static inline struct place entry_place(const struct synclog *log, const struct entry *entry)
{
    return (struct place){log->file, entry->text, entry->line, .column = 1};
}
