#include "debug/outline.h"

#include <ctype.h>
#include <strings.h>

#include "trace/trace.h"

static bool starts_with_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    return strncasecmp(text, word, length) == 0 && !isalnum((unsigned char)text[length]) &&
           text[length] != '_' && text[length] != '.';
}

bool piece_starts_with(const struct piece *piece, const char *word)
{
    return starts_with_word(piece->text, word);
}

static int kind_of(const char *text)
{
    static const struct {
        const char *word;
        int kind;
    } keywords[] = {{"tcemu-trace", PIECE_VERSION},
                    {"cta", PIECE_SECTION},
                    {"ctas", PIECE_SECTION},
                    {"warp", PIECE_SECTION},
                    {"warps", PIECE_SECTION},
                    {"finally", PIECE_SECTION},
                    {"for", PIECE_LOOP},
                    {"end", PIECE_END}};
    for (size_t i = 0; i < ARRAY_SIZE(keywords); i++)
        if (starts_with_word(text, keywords[i].word))
            return keywords[i].kind;
    return PIECE_PLAIN;
}

static bool starts_comment(const char *at)
{
    return at[0] == '#' || (at[0] == '/' && at[1] == '/');
}

/* In 1'000 the quote only groups digits. */
static bool starts_string(const struct piece *piece, const char *at)
{
    return *at == '"' || (*at == '\'' && (at == piece->text || !isalnum((unsigned char)at[-1])));
}

/* A piece ends with its line or `;`, a heading with its colon, and neither while a bracket is open. */
static const char *read_piece(struct piece *piece)
{
    const char *at = piece->text, *end = at;
    bool is_heading = piece->kind == PIECE_SECTION || piece->kind == PIECE_LOOP;
    for (unsigned depth = 0; *at && (depth || (*at != '\n' && *at != ';'));) {
        char c = *at;
        if (starts_comment(at)) {
            at += strcspn(at, "\n");
            continue;
        }
        if (!depth && at > piece->text && strchr(" =", at[-1]) && strncasecmp(at, "hex(", 4) == 0)
            piece->hex = at;
        at += starts_string(piece, at) ? trace_string_length(at) : 1;
        depth += strchr("([{", c) != NULL;
        depth -= depth && strchr(")]}", c);
        piece->last_line += c == '\n';
        end = isspace((unsigned char)c) ? end : at;
        if (is_heading && !depth && c == ':')
            break;
    }
    piece->length = (size_t)(end - piece->text);
    return at;
}

bool outline_read(struct outline *outline, const char *text)
{
    unsigned line = 1, indent = 0;
    for (const char *at = text; *at;) {
        if (starts_comment(at)) {
            at += strcspn(at, "\n");
        } else if (isspace((unsigned char)*at) || *at == ';') {
            line += *at == '\n';
            indent = *at == '\n' ? (unsigned)strspn(at + 1, " \t") : indent;
            at++;
        } else {
            struct piece piece = {kind_of(at), at, .line = line, .last_line = line, .indent = indent};
            at = read_piece(&piece);
            line = piece.last_line;
            if (!VEC_PUSH(&outline->pieces, piece))
                return false;
        }
    }
    return true;
}

static void end_lines(struct written_outline *written, size_t from, unsigned origin)
{
    for (size_t i = from; i < written->text.length; i++)
        if (written->text.data[i] == '\n')
            written->text.failed |= !VEC_PUSH(&written->origins, origin);
}

/* Only `data` and `write` take their size from the digits. */
static void put_zeroed(struct text *text, const struct piece *piece)
{
    const char *end = piece->text + piece->length, *at = piece->hex + strlen("hex(");
    size_t digits = 0;
    for (; at < end && *at != ')'; at++)
        digits += isxdigit((unsigned char)*at) != 0;
    text_append(text, piece->text, (size_t)(piece->hex - piece->text));
    if (piece_starts_with(piece, "data") || piece_starts_with(piece, "write"))
        text_printf(text, "bytes=%zu ", digits / 2);
    text_puts(text, "zeros");
    if (at < end)
        text_append(text, at + 1, (size_t)(end - at - 1));
}

static void put_piece(struct written_outline *written, const struct piece *piece)
{
    size_t start = written->text.length;
    text_printf(&written->text, "%*s", (int)piece->indent, "");
    if (piece->is_zeroed)
        put_zeroed(&written->text, piece);
    else
        text_append(&written->text, piece->text, piece->length);
    text_puts(&written->text, "\n");
    end_lines(written, start, piece->line);
}

static bool is_same_heading(const struct piece *a, const struct piece *b)
{
    return a && a->length == b->length && memcmp(a->text, b->text, a->length) == 0;
}

/* Headings wait until a piece needs them. */
struct headings {
    VEC(const struct piece *) waiting;
    const struct piece *section; /* the latest that was written, if it still holds */
};

static void put_headings(struct written_outline *written, struct headings *headings)
{
    VEC_FOR_EACH (item, &headings->waiting) {
        const struct piece *heading = *item;
        if (!is_same_heading(headings->section, heading))
            put_piece(written, heading);
        headings->section = heading->kind == PIECE_SECTION ? heading : NULL;
    }
    headings->waiting.count = 0;
}

/* False if the loop's heading was never written. */
static bool close_loop(struct headings *headings)
{
    while (headings->waiting.count)
        if (headings->waiting.items[--headings->waiting.count]->kind == PIECE_LOOP)
            return false;
    headings->section = NULL;
    return true;
}

/* What belongs to no warp needs no section. */
static bool is_memory_content(const struct piece *piece)
{
    return piece_starts_with(piece, "data");
}

void outline_write(const struct outline *outline, const char *comment, struct written_outline *written)
{
    struct headings headings = {0};
    VEC_FOR_EACH (piece, &outline->pieces) {
        bool follows_section =
            headings.waiting.count && (*VEC_LAST(&headings.waiting))->kind == PIECE_SECTION;
        if (piece->kind == PIECE_SECTION || piece->kind == PIECE_LOOP) {
            headings.waiting.count -= piece->kind == PIECE_SECTION && follows_section;
            written->text.failed |= !VEC_PUSH(&headings.waiting, piece);
        } else if (piece->kind == PIECE_END ? close_loop(&headings) : !piece->is_out) {
            if (!(is_memory_content(piece) && follows_section && headings.waiting.count == 1))
                put_headings(written, &headings);
            put_piece(written, piece);
            written->plain_pieces += piece->kind == PIECE_PLAIN;
            text_puts(&written->text, piece->kind == PIECE_VERSION && comment ? comment : "");
        }
    }
    VEC_FREE(&headings.waiting);
}

void written_outline_free(struct written_outline *written)
{
    text_free(&written->text);
    VEC_FREE(&written->origins);
}
