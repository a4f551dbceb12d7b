/* The checker's compact records, against plain ones. */
#include "base/random.h"
#include "check/footprint.h"
#include "check/history.h"
#include "tests/support/suite.h"

TEST_ROWS(a_footprint_has_the_bytes_that_were_marked, 4)
{
    enum { BASE = 0x12345, BYTES = 100000, CLUSTERS = 3 };
    static const struct {
        unsigned count, longest;
    } markings[] = {{10, 8}, {9000, 4}, {40, 5000}, {6000, 40}};
    static bool marked[MARKS][BYTES];
    static const struct place place;
    struct random random = {(uint64_t)row};
    struct footprint whole = {0};
    memset(marked, 0, sizeof marked);
    for (unsigned cluster = 0; cluster < CLUSTERS; cluster++) {
        struct footprint part = {0};
        for (uint32_t i = 0, end = 0; i < markings[row].count; i++) {
            const enum mark mark = random_below(&random, 8) ? MARK_WRITTEN : MARK_READ;
            const uint32_t size = 1 + random_below(&random, markings[row].longest);
            const uint32_t start = i % 2 && end + size < BYTES ? end : random_below(&random, BYTES - size);
            footprint_mark(&part, mark, BASE + start, size, &place);
            memset(&marked[mark][start], true, size);
            end = start + size;
        }
        footprint_move(&whole, &part);
    }
    for (enum mark mark = 0; mark < MARKS; mark++)
        for (uint64_t at = 0; at < BYTES; at++)
            if ((footprint_find(&whole, mark, BASE + at, 1) == &place) != marked[mark][at])
                ck_abort_msg("mark %d of byte %u is wrong", mark, (unsigned)at);
    ck_assert(!whole.failed);
    footprint_free(&whole);
}

static void assert_same(const struct history *shared, const struct history *own)
{
    const size_t count = own ? own->count : 0;
    bool is_same = (shared ? shared->count : 0) == count;
    for (size_t i = 0; is_same && shared && i < count; i++)
        is_same = shared->records[i].time == own->records[i].time &&
                  shared->records[i].parts == own->records[i].parts;
    if (!is_same)
        ck_abort_msg("the histories differ");
}

TEST(pieces_that_share_a_history_have_what_their_own_would)
{
    enum { PIECES = 24, ACCESSES = 5000 };
    struct arena arena = {0};
    struct histories histories = {.arena = &arena};
    struct history *shared[PIECES] = {0}, *own[PIECES] = {0};
    struct random random = {1};
    bool has_shared = false;
    for (uint32_t time = 1; time <= ACCESSES; time++) {
        struct addition addition = {
            .record = {.time = time,
                       .lanes = ALL_LANES,
                       .parts = random_below(&random, 2) ? UINT16_MAX
                                                         : (uint16_t)(1 + random_below(&random, UINT16_MAX)),
                       .warp = random_below(&random, 12) & 0x3ff,
                       .writes = random_below(&random, 8) == 0}};
        const uint32_t first = random_below(&random, PIECES),
                       end = first + 1 + random_below(&random, PIECES - first);
        for (uint32_t i = first; i < end; i++)
            ck_assert(history_add_alike(&histories, &shared[i], &addition) &&
                      history_add(&histories, &own[i], &addition.record));
        if (time % 50 == 0) {
            history_drop(&histories, &shared[first]);
            history_drop(&histories, &own[first]);
        }
        for (size_t i = 0; i < PIECES; i++)
            assert_same(shared[i], own[i]);
        has_shared |= shared[first] && shared[first]->users > 1;
    }
    ck_assert(has_shared);
    arena_free(&arena);
}
