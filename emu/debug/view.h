/* Some values of a replay as an array, and the part of it that a command asks for. */
#pragma once

#include "debug/session.h"

struct view {
    const char *name;
    const char *layout; /* what the indices mean; may be NULL */
    struct shape shape;
    struct spot (*locate)(const struct view *view, const uint64_t *indices);
    /* If set, appends a last cell to a row. */
    void (*annotate)(const struct view *view, struct text *cells, const uint64_t *indices);
    const void *subject;
    const struct replay *replay;
    unsigned cta;
    uint64_t first[MAX_RANK], end[MAX_RANK];
};

/* Reads "[3, 0:8]" if that is next. An axis that is left out is cut to a screenful. */
tcemu_status take_ranges(struct debugger *debugger, const char **words, struct view *view);

/* Appends "A[0:8,0:16]". */
void view_put_name(struct text *text, const struct view *view);

void view_put_values(struct text *text, const struct view *view);
