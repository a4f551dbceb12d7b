#include "check/footprint.h"

enum {
    WORD_BITS = 64,
    LINE_WORDS = 16,
    LINE_BYTES = LINE_WORDS * WORD_BITS,
    PAGE_LINES = 32,
    PAGE_BYTES = PAGE_LINES * LINE_BYTES,
    MOST_UNFILED = 4096,
};

/* The bytes that have one kind of mark. Most lines fill up, and then need no bit for each. */
struct footprint_page {
    uint64_t key;
    struct line {
        const struct place *place; /* NULL if none has the mark */
        uint64_t *words;           /* NULL if none has it, or all have */
    } lines[PAGE_LINES];
};

static uint64_t key_of(enum mark mark, uint64_t address)
{
    return address / PAGE_BYTES * MARKS + mark;
}

/* Ranges are taken a word of bits at a time. */
static uint64_t next_word(uint64_t address)
{
    return (address | (WORD_BITS - 1)) + 1;
}

static uint64_t bits_of(uint64_t address, uint64_t end)
{
    return low_mask((unsigned)(MIN(next_word(address), end) - address)) << address % WORD_BITS;
}

static struct footprint_page *open_page(struct footprint *footprint, uint64_t key)
{
    struct footprint_page *page = footprint->recent;
    if (!page || page->key != key)
        page = map_get(&footprint->by_key, &key, sizeof key);
    if (page)
        return footprint->recent = page;
    page = calloc(1, sizeof *page);
    if (page && VEC_PUSH(&footprint->pages, page)) {
        page->key = key;
        return map_put(&footprint->by_key, &page->key, sizeof key, page) ? page : NULL;
    }
    free(page);
    return NULL;
}

static uint64_t word_of(const struct line *line, size_t word)
{
    return line->words ? line->words[word] : line->place ? UINT64_MAX : 0;
}

/* False when out of memory. */
static bool add_bits(struct line *line, size_t word, uint64_t bits, const struct place *place)
{
    if (!(bits & ~word_of(line, word)))
        return true;
    if (!line->place) {
        line->words = calloc(LINE_WORDS, sizeof *line->words);
        if (!line->words)
            return false;
        line->place = place;
    }
    uint64_t in_all = line->words[word] |= bits;
    for (size_t i = LINE_WORDS; in_all == UINT64_MAX && i-- > 0;)
        in_all &= line->words[i];
    if (in_all == UINT64_MAX) {
        free(line->words);
        line->words = NULL;
    }
    return true;
}

static void file_markings(struct footprint *to, struct footprint *from)
{
    VEC_FOR_EACH (marking, &from->unfiled) {
        for (uint64_t address = marking->start; address < marking->end; address = next_word(address)) {
            struct footprint_page *page = open_page(to, key_of(marking->mark, address));
            to->failed |= !page || !add_bits(&page->lines[address / LINE_BYTES % PAGE_LINES],
                                             address / WORD_BITS % LINE_WORDS, bits_of(address, marking->end),
                                             marking->place);
        }
    }
    from->unfiled.count = 0;
}

void footprint_mark(struct footprint *footprint, enum mark mark, uint64_t address, uint64_t size,
                    const struct place *place)
{
    struct marking *last = footprint->unfiled.count ? VEC_LAST(&footprint->unfiled) : NULL;
    if (last && last->end == address && last->mark == mark && last->place == place) {
        last->end += size;
        return;
    }
    if (footprint->unfiled.count == MOST_UNFILED)
        file_markings(footprint, footprint);
    footprint->failed |=
        !VEC_PUSH(&footprint->unfiled, (struct marking){mark, address, address + size, place});
}

const struct place *footprint_find(const struct footprint *footprint, enum mark mark, uint64_t address,
                                   uint64_t size)
{
    for (uint64_t end = address + size; address < end; address = next_word(address)) {
        uint64_t key = key_of(mark, address);
        const struct footprint_page *page = map_get(&footprint->by_key, &key, sizeof key);
        const struct line *line = page ? &page->lines[address / LINE_BYTES % PAGE_LINES] : NULL;
        if (line && word_of(line, address / WORD_BITS % LINE_WORDS) & bits_of(address, end))
            return line->place;
    }
    return NULL;
}

static bool add_page(struct footprint_page *to, const struct footprint_page *from)
{
    bool added = true;
    for (size_t i = 0; i < PAGE_LINES; i++)
        for (size_t word = 0; from->lines[i].place && word < LINE_WORDS; word++)
            added &= add_bits(&to->lines[i], word, word_of(&from->lines[i], word), from->lines[i].place);
    return added;
}

void footprint_move(struct footprint *to, struct footprint *from)
{
    VEC_FOR_EACH (page, &from->pages) {
        struct footprint_page *known = open_page(to, (*page)->key);
        to->failed |= !known || !add_page(known, *page);
    }
    file_markings(to, from);
    to->failed |= from->failed;
    footprint_free(from);
}

void footprint_free(struct footprint *footprint)
{
    VEC_FOR_EACH (page, &footprint->pages) {
        for (size_t i = 0; i < PAGE_LINES; i++)
            free((*page)->lines[i].words);
        free(*page);
    }
    VEC_FREE(&footprint->pages);
    VEC_FREE(&footprint->unfiled);
    map_free(&footprint->by_key);
    *footprint = (struct footprint){0};
}
