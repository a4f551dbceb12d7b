/* Findings: everything that goes wrong, from a typo to a deadlock, as data. */
#pragma once

#include <stdarg.h>
#include <tcemu/context.h>

#include "base/arena.h"
#include "base/bits.h"
#include "base/vec.h"

enum finding_id {
#define FINDING(name, id, severity, status) FINDING_##name,
#include "base/findings.def"
#undef FINDING
};

/* In findings.def, what always stops the kernel or the command comes before this. */
#define FIRST_SUPPRESSIBLE_FINDING FINDING_SWIZZLE_MISMATCH
#define FIRST_PEDANTIC_FINDING FINDING_IMPLIED_LANE

/* A position in an input. Findings copy what they need, so it need not outlive them. */
struct place {
    const char *file;
    const char *line_start; /* into the input, whose line ends at a newline or NUL; may be NULL */
    unsigned line, column;
    const char *source_file; /* what the input was compiled from, or NULL */
    unsigned source_line;
    const char *caller_file; /* where that was inlined into the kernel, or NULL */
    unsigned caller_line;
    bool hides_source;    /* its file is named, but not read */
    uint64_t instruction; /* the same for a trace's statements that stand for one instruction; else 0 */
};

static inline bool same_instruction(const struct place *a, const struct place *b)
{
    return a == b || (a && b && a->instruction && a->instruction == b->instruction);
}

/* Where a person is sent first: the source, if that is known. */
static inline const tcemu_location *finding_location(const tcemu_finding *finding)
{
    return finding->source.file ? &finding->source : &finding->where;
}

/* A zeroed list is empty. */
struct findings {
    VEC(tcemu_finding) list;
    struct arena strings;
    const struct suppressions *unwanted; /* warnings that match are not added; may be NULL */
    bool skipped_latest;                 /* so its notes and help have nowhere to go */
    bool out_of_memory;                  /* a finding could not be stored */
};

/* Adds a finding and returns its status. `place` may be NULL. */
PRINTF_LIKE(4)
tcemu_status report(struct findings *findings, enum finding_id id, const struct place *place,
                    const char *format, ...);
tcemu_status vreport(struct findings *findings, enum finding_id id, const struct place *place,
                     const char *format, va_list arguments);
tcemu_status report_out_of_memory(struct findings *findings);

/* These add evidence and a fix to the latest finding. */
PRINTF_LIKE(3)
void report_note(struct findings *findings, const struct place *place, const char *format, ...);
PRINTF_LIKE(2) void report_help(struct findings *findings, const char *format, ...);

/* Each layout is NAME=VALUE settings with a space between them. */
void report_layouts(struct findings *findings, const char *written, const char *read);

/* The latest finding, to be amended or taken back. NULL if it was not stored, or has been dropped. */
tcemu_finding *findings_last(struct findings *findings);
void findings_drop_last(struct findings *findings);

size_t findings_count(const struct findings *findings);
const tcemu_finding *findings_get(const struct findings *findings, size_t index);

/* The first with that id, or NULL. */
const tcemu_finding *findings_find(const struct findings *findings, const char *id);
/* The status of the first finding that is not a mere warning. */
tcemu_status findings_status(const struct findings *findings);

/* The same, but for errors after which the kernel went on. */
tcemu_status findings_stop_status(const struct findings *findings);

/* Adds a copy of a finding from another list. */
void findings_copy(struct findings *to, const tcemu_finding *finding);

/* Whether the list has a finding of that kind at that place. */
bool findings_have(const struct findings *findings, enum finding_id id, const struct place *place);
bool findings_have_like(const struct findings *findings, const tcemu_finding *finding);

/* Copies all the findings of another list, but for warnings that are there already. Returns how many. */
size_t findings_merge(struct findings *to, const struct findings *from);

/* Adds those of a later launch or call. One with the id and place of an earlier one adds to its count. */
void findings_fold(struct findings *earlier, const struct findings *later);

/* Leaves the list empty and usable. */
void findings_free(struct findings *findings);
