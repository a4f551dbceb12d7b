/* Findings that the user does not want to hear of: ID[@FILE[:LINE]]. docs/findings.md has the rules. */
#pragma once

#include "base/finding.h"

struct suppression {
    const char *text;      /* as it was given, without a comment */
    const char *id, *file; /* globs; `file` is NULL for anywhere */
    unsigned line;         /* 0 for any */
};

/* A zeroed list is empty. */
struct suppressions {
    VEC(struct suppression) list;
    struct arena strings;
};

/* These add one suppression for each line, or none at all if a line is wrong. */
tcemu_status suppressions_add(struct suppressions *suppressions, const char *lines,
                              struct findings *findings);
tcemu_status suppressions_read(struct suppressions *suppressions, const char *path,
                               struct findings *findings);

/* Never true of a kind of finding that always stops the kernel. */
bool suppressions_match(const struct suppressions *suppressions, const tcemu_finding *finding);

void suppressions_free(struct suppressions *suppressions);
