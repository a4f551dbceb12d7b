#include "check/footprint.h"

enum { WORD_BITS = 64, PAGE_WORDS = 16, PAGE_BYTES = PAGE_WORDS * WORD_BITS, MOST_UNFILED = 4096 };

/* A bit for each byte that has one kind of mark. */
struct footprint_page {
    uint64_t key;
    const struct place *place;
    uint64_t words[PAGE_WORDS];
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

/* Takes the page over, which may be NULL. */
static struct footprint_page *add_page(struct footprint *footprint, struct footprint_page *page)
{
    if (page && VEC_RESERVE(&footprint->pages, footprint->pages.count + 1) &&
        map_put(&footprint->by_key, &page->key, sizeof page->key, page))
        return footprint->pages.items[footprint->pages.count++] = page;
    free(page);
    footprint->failed = true;
    return NULL;
}

static struct footprint_page *open_page(struct footprint *footprint, uint64_t key, const struct place *place)
{
    struct footprint_page *page = footprint->recent;
    if (!page || page->key != key)
        page = map_get(&footprint->by_key, &key, sizeof key);
    if (!page) {
        page = malloc(sizeof *page);
        if (page)
            *page = (struct footprint_page){key, .place = place};
        page = add_page(footprint, page);
    }
    return footprint->recent = page;
}

static void file_markings(struct footprint *to, struct footprint *from)
{
    VEC_FOR_EACH (marking, &from->unfiled) {
        for (uint64_t address = marking->start; address < marking->end; address = next_word(address)) {
            struct footprint_page *page = open_page(to, key_of(marking->mark, address), marking->place);
            if (page)
                page->words[address / WORD_BITS % PAGE_WORDS] |= bits_of(address, marking->end);
        }
    }
    from->unfiled.count = 0;
}

void footprint_mark(struct footprint *footprint, enum mark mark, uint64_t address, uint64_t size,
                    const struct place *place)
{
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
        if (page && page->words[address / WORD_BITS % PAGE_WORDS] & bits_of(address, end))
            return page->place;
    }
    return NULL;
}

void footprint_move(struct footprint *to, struct footprint *from)
{
    VEC_FOR_EACH (page, &from->pages) {
        struct footprint_page *known = map_get(&to->by_key, &(*page)->key, sizeof(*page)->key);
        for (size_t i = 0; known && i < PAGE_WORDS; i++)
            known->words[i] |= (*page)->words[i];
        if (!known) {
            add_page(to, *page);
            *page = NULL;
        }
    }
    file_markings(to, from);
    to->failed |= from->failed;
    footprint_free(from);
}

void footprint_free(struct footprint *footprint)
{
    VEC_FOR_EACH (page, &footprint->pages)
        free(*page);
    VEC_FREE(&footprint->pages);
    VEC_FREE(&footprint->unfiled);
    map_free(&footprint->by_key);
    *footprint = (struct footprint){0};
}
