/* Instruction names. The words after the first may come in any order, as they may in PTX. */
#include <strings.h>

#include "base/number.h"
#include "trace/parser.h"

/* Steps through "a|b|c", or through the words of a name. False after the last. */
static bool next_piece(struct word *piece, const char *end, char separator)
{
    const char *start = piece->text + piece->length + 1;
    if (start > end)
        return false;
    const char *stop = memchr(start, separator, (size_t)(end - start));
    piece->start.at = piece->text = start;
    piece->length = (size_t)((stop ? stop : end) - start);
    return true;
}

static struct word first_piece(struct word whole, char separator)
{
    const char *stop = memchr(whole.text, separator, whole.length);
    whole.length = stop ? (size_t)(stop - whole.text) : whole.length;
    return whole;
}

#define FOR_EACH_PIECE(piece, whole, separator)                                   \
    for (struct word piece = first_piece(whole, separator), *more = &piece; more; \
         more = next_piece(&piece, (whole).text + (whole).length, separator) ? more : NULL)

static struct word as_word(const char *text)
{
    return (struct word){.text = text, .length = strlen(text)};
}

/* A spelling that ends with * stands for any word that starts like it. */
static bool is_spelt(struct word word, const char *spellings)
{
    struct word all = as_word(spellings);
    FOR_EACH_PIECE (spelling, all, '|') {
        bool open = spelling.text[spelling.length - 1] == '*';
        if ((open ? word.length >= spelling.length : word.length == spelling.length) &&
            strncasecmp(word.text, spelling.text, spelling.length - open) == 0)
            return true;
    }
    return false;
}

static bool read_shape(struct word word, struct name_match *match, unsigned *n)
{
    unsigned *sizes[] = {&match->m, n, &match->k};
    const char *at = word.text;
    for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
        uint64_t size;
        if ((*at | 0x20) != "mnk"[i])
            return false;
        size_t digits = strspn(++at, "0123456789");
        if (digits > 6 || !parse_integer(at, digits, 10, &size))
            return false;
        *sizes[i] = (unsigned)size;
        at += digits;
    }
    return at == word.text + word.length;
}

static bool take(const struct part *part, struct word word, struct op *op, struct name_match *match)
{
    if (part->kind == PART_SHAPE)
        return read_shape(word, match,
                          op->kind == OP_WGMMA ? &op->wgmma.form.n : &op->warp_mma.form.arithmetic.n);
    if (part->kind == PART_TYPE) {
        enum type type = type_from_name(word.text, word.length);
        member_set(op, part->member, 0, type);
        return type != TYPE_NONE;
    }
    for (const struct choice *choice = part->choices; choice && choice->words; choice++) {
        if (is_spelt(word, choice->words)) {
            member_set(op, part->member, 0, choice->value);
            return true;
        }
    }
    if (!part->words || !is_spelt(word, part->words))
        return false;
    if (part->kind == PART_FLAG)
        member_set(op, part->member, 0, part->value);
    return true;
}

static bool is_needed(const struct part *part)
{
    return part->kind == PART_WORD || part->kind == PART_TYPE || part->kind == PART_SHAPE || part->required;
}

struct name_match match_name(const struct syntax *syntax, struct word name, struct op *op)
{
    struct name_match match = {0};
    if (!is_spelt(first_piece(name, '.'), syntax->parts->words))
        return match;
    memset(op, 0, sizeof *op);
    op->kind = syntax->kind;
    const struct part *part;
    for (part = syntax->parts; part->kind; part++)
        if (part->kind == PART_CHOICE || part->kind == PART_FIXED || part->kind == PART_DEFAULT)
            member_set(op, part->member, 0, part->value);

    uint32_t taken = 0;
    match.score = 1000;
    FOR_EACH_PIECE (word, name, '.') {
        for (part = syntax->parts; part->kind; part++)
            if (!(taken >> (part - syntax->parts) & 1) && take(part, word, op, &match))
                break;
        if (part->kind) {
            taken |= 1U << (part - syntax->parts);
            match.score += 16;
        } else if (!match.stray.text) {
            match.stray = word;
        }
    }
    for (part = syntax->parts; part->kind; part++) {
        uint32_t bit = 1U << (part - syntax->parts);
        bool announced = taken & bit >> 1 && part[-1].kind == PART_PREFIX;
        if ((is_needed(part) || announced) && !(taken & bit)) {
            match.missing = match.missing ? match.missing : part;
            match.score--;
        }
    }
    match.complete = !match.stray.text && !match.missing;
    return match;
}

/* As "f16" and "kind" are of "kind::f16". */
static bool is_half_of(const struct suggestion *suggestion, struct word spelling)
{
    const char *colons = memmem(spelling.text, spelling.length, "::", 2);
    size_t length = suggestion->typed_length;
    if (!colons)
        return false;
    const char *half = colons == spelling.text + length ? spelling.text : colons + 2;
    return (half == spelling.text || half + length == spelling.text + spelling.length) &&
           strncasecmp(half, suggestion->typed, length) == 0;
}

static void offer_spellings(struct suggestion *suggestion, const char *spellings)
{
    struct word all = as_word(spellings);
    FOR_EACH_PIECE (spelling, all, '|') {
        if (suggestion->best_distance && is_half_of(suggestion, spelling))
            *suggestion = (struct suggestion){suggestion->typed, suggestion->typed_length, spelling.text,
                                              spelling.length, 0};
        else if (spelling.length != suggestion->typed_length ||
                 strncasecmp(spelling.text, suggestion->typed, spelling.length) != 0)
            suggestion_offer(suggestion, spelling.text, spelling.length);
    }
}

static void offer_parts(struct suggestion *suggestion, const struct syntax *syntax)
{
    for (const struct part *part = syntax->parts + 1; part->kind; part++) {
        if (part->words)
            offer_spellings(suggestion, part->words);
        for (const struct choice *choice = part->choices; choice && choice->words; choice++)
            offer_spellings(suggestion, choice->words);
        for (enum type type = TYPE_B1; part->kind == PART_TYPE && type < TYPE_COUNT; type++)
            offer_spellings(suggestion, type_name(type));
    }
}

static _Noreturn void fail_missing(struct parser *parser, struct word name, const struct part *part)
{
    struct text *wanted = &parser->scratch;
    text_free(wanted);
    if (part->words)
        text_printf(wanted, ".%.*s", (int)strcspn(part->words, "|"), part->words);
    else if (!part->choices)
        text_puts(wanted, part->kind == PART_TYPE ? "a type" : "a shape, such as .m64n64k16");
    for (const struct choice *choice = part->choices; choice && choice->words; choice++)
        text_printf(wanted, "%s.%.*s",
                    choice == part->choices ? ""
                    : choice[1].words       ? ", "
                                            : " or ",
                    (int)strcspn(choice->words, "|"), choice->words);
    fail(parser, name.start, "`%.*s` lacks %s", (int)name.length, name.text, text_string(wanted));
}

void fail_name(struct parser *parser, struct word name)
{
    if (strncasecmp(name.text, "wmma.load", 9) == 0 || strncasecmp(name.text, "wmma.store", 10) == 0)
        fail(parser, name.start,
             "a trace moves a wmma's fragments with ldmatrix, ld and st, as the GPU does");
    struct word first = first_piece(name, '.');
    if (is_spelt(first, "multimem"))
        reject_trace(parser, FINDING_NOT_MODELLED, first.start, "multimem is not modelled");

    struct suggestion keywords = suggestion_for(first.text, first.length);
    offer_keywords(&keywords);
    struct name_match best = {0};
    struct op op;
    for (const struct syntax *syntax = syntax_table; syntax->parts; syntax++) {
        struct name_match match = match_name(syntax, name, &op);
        best = match.score > best.score ? match : best;
        offer_spellings(&keywords, syntax->parts->words);
    }
    if (!best.score)
        fail_unknown(parser, first, "a statement of a trace", &keywords);
    if (!best.stray.text)
        fail_missing(parser, name, best.missing);
    struct suggestion suggestion = suggestion_for(best.stray.text, best.stray.length);
    for (const struct syntax *syntax = syntax_table; syntax->parts; syntax++)
        if (match_name(syntax, name, &op).score)
            offer_parts(&suggestion, syntax);
    fail_unknown(parser, best.stray, "a modifier of this instruction", &suggestion);
}
