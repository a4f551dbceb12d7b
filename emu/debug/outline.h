/* A trace's text as pieces that can be left out one by one. Whether what remains is a trace is for the parser
 * to say. */
#pragma once

#include "base/text.h"
#include "base/vec.h"

struct piece {
    /* Sections and loops are written only if something in them is. */
    enum { PIECE_VERSION, PIECE_SECTION, PIECE_LOOP, PIECE_END, PIECE_PLAIN } kind;
    const char *text; /* without its indentation and final comment */
    size_t length;
    unsigned line, last_line;
    unsigned indent;
    const char *hex; /* where hex(...) starts in it, or NULL */
    bool is_out, is_zeroed;
};

struct outline {
    VEC(struct piece) pieces;
};

/* In either case, and as a whole word. */
bool piece_starts_with(const struct piece *piece, const char *word);

/* The text must outlive the outline. False when out of memory. */
bool outline_read(struct outline *outline, const char *text);

/* A line of what was written, and the line of the original that it came from. */
struct written_outline {
    struct text text;
    VEC(unsigned) origins; /* of line 1, 2, ... */
    size_t plain_pieces;
};

/* `comment` is NULL, or lines that follow the version. */
void outline_write(const struct outline *outline, const char *comment, struct written_outline *written);
void written_outline_free(struct written_outline *written);
