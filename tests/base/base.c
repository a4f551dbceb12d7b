#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/map.h"
#include "base/number.h"
#include "base/parallel.h"
#include "base/random.h"
#include "tests/support/suite.h"

static const struct {
    const char *text;
    bool valid;
    uint64_t value;
} integers[] = {
    {"0x4000_0040_0001_0040", true, 0x4000004000010040},
    {"0X4000'0040'0001'0040ULL", true, 0x4000004000010040},
    {"4611686293305360448", true, 0x4000004000010040},
    {"-4611686018427387904", true, 0xc000000000000000},
    {"18446744073709551615u", true, UINT64_MAX},
    {"0b101", true, 5},
    {"18446744073709551616", false, 0},
    {"-9223372036854775809", false, 0},
    {"0x", false, 0},
    {"12a", false, 0},
    {"_1", false, 0},
    {"", false, 0},
};

TEST_ROWS(integers_read_as_pasted, ARRAY_SIZE(integers))
{
    uint64_t value = 0;
    ck_assert(parse_integer(integers[row].text, strlen(integers[row].text), 10, &value) ==
              integers[row].valid);
    ck_assert_uint_eq(value, integers[row].value);
}

#define BYTES(literal) literal, sizeof(literal) - 1

static const struct {
    const char *bytes;
    size_t size;
} saved_forms[] = {
    {BYTES("a \xc3\xa9\nb\n")},
    {BYTES("\xef\xbb\xbf"
           "a \xc3\xa9\r\nb\r\n")},
    {BYTES("\xef\xbb\xbf"
           "a \xc3\xa9\nb\n")},
    {BYTES("a\xc2\xa0\xc3\xa9\nb\n")},
    {BYTES("a \xc3\xa9\rb\r")},
    {BYTES("\xff\xfe"
           "a\0 \0\xe9\0\r\0\n\0b\0\n\0")},
    {BYTES("\xfe\xff\0a\0 \0\xe9\0\n\0b\0\n")},
};

TEST_ROWS(text_reads_the_same_however_it_was_saved, ARRAY_SIZE(saved_forms))
{
    struct text text = {0};
    text_append(&text, saved_forms[row].bytes, saved_forms[row].size);
    text_normalise(&text);
    ck_assert_str_eq(text_string(&text), "a \xc3\xa9\nb\n");
    text_free(&text);
}

/* Stored traces depend on both. The values are those published with each algorithm. */
TEST(the_generator_and_the_hash_are_the_standard_ones)
{
    struct random random = {1234567};
    ck_assert_uint_eq(random_next(&random), UINT64_C(6457827717110365317));
    ck_assert_uint_eq(random_next(&random), UINT64_C(3203168211198807973));
    ck_assert_uint_eq(hash_bytes(HASH_START, "foobar", 6), UINT64_C(0x85944171f73967e8));
}

TEST(a_map_keeps_its_entries_as_it_grows)
{
    static unsigned keys[1000];
    struct map map = {0};
    for (unsigned i = 0; i < ARRAY_SIZE(keys); i++) {
        keys[i] = 7 * i;
        ck_assert(map_put(&map, &keys[i], sizeof *keys, &keys[i]));
    }
    for (unsigned key = 0; key < 7000; key++)
        ck_assert_ptr_eq(map_get(&map, &key, sizeof key), key % 7 ? NULL : &keys[key / 7]);
    map_free(&map);
}

TEST(a_finding_shows_its_line_and_cannot_steer_the_terminal)
{
    struct findings findings = {0};
    struct place place = {"a.trace", "\tmov \033[2J x\nnext", .line = 3, .column = 11};
    ck_assert_int_eq(report(&findings, FINDING_SYNTAX, &place, "bad `%s`", "\033[2J"), TCEMU_BAD_INPUT);
    report_help(&findings, "fix it");
    char *text = tcemu_finding_text(findings_get(&findings, 0), false);
    ck_assert_str_eq(text, "a.trace:3:11: error: bad `\\x1b[2J` [syntax]\n"
                           "    3 |  mov \\x1b[2J x\n"
                           "      |              ^\n"
                           "  help: fix it\n");
    free(text);
    findings_free(&findings);
}

TEST(a_failed_write_names_the_file_and_the_cause)
{
    struct findings findings = {0};
    ck_assert_int_eq(file_write("/dev/full", "x", 1, &findings), TCEMU_BAD_INPUT);
    ck_assert_str_eq(findings_get(&findings, 0)->message, "cannot write /dev/full: No space left on device");
    findings_free(&findings);
}

static void take_ticket(void *user, size_t index, struct parallel_worker *worker)
{
    _Atomic size_t *next = user;
    usleep(index % 3 ? 0 : 500);
    parallel_wait_turn(worker, index);
    size_t expected = index;
    atomic_compare_exchange_strong(next, &expected, index + 1);
}

TEST(iterations_get_their_turns_in_order)
{
    _Atomic size_t next = 0;
    parallel_for(4, 60, take_ticket, &next);
    ck_assert_uint_eq(next, 60);
}

enum { SHARING_THREADS = 3, SHARING_ITERATIONS = 2 * SHARING_THREADS - 1 };

struct sharing {
    _Atomic size_t started, running, finished;
    _Atomic bool was_crowded, was_out_of_order;
};

static void share_until_all_start(void *user, size_t index, struct parallel_worker *worker)
{
    struct sharing *sharing = user;
    parallel_allow_extra(worker, SIZE_MAX);
    for (sharing->started++; sharing->started < SHARING_ITERATIONS; parallel_share(worker)) {
        sharing->was_crowded |= ++sharing->running > SHARING_THREADS;
        usleep(500);
        sharing->running--;
    }
    /* The earliest is left to queue behind those that wait for it. */
    for (unsigned i = 0; index == 0 && i < 60; i++, usleep(500))
        parallel_share(worker);
    parallel_wait_turn(worker, index);
    sharing->was_out_of_order |= sharing->finished++ != index;
}

TEST(the_last_iterations_take_turns_on_the_threads)
{
    struct sharing sharing = {0};
    parallel_for(SHARING_THREADS, SHARING_ITERATIONS, share_until_all_start, &sharing);
    ck_assert_uint_eq(sharing.finished, SHARING_ITERATIONS);
    ck_assert(!sharing.was_crowded);
    ck_assert(!sharing.was_out_of_order);
}

static void share_for_a_while(void *user, size_t index, struct parallel_worker *worker)
{
    (void)index;
    struct sharing *sharing = user;
    parallel_allow_extra(worker, 1);
    sharing->was_crowded |= ++sharing->running > SHARING_THREADS + 1;
    for (unsigned i = 0; i < 100; i++, usleep(500))
        parallel_share(worker);
    sharing->running--;
}

TEST(no_more_extra_iterations_start_than_are_allowed)
{
    struct sharing sharing = {0};
    parallel_for(SHARING_THREADS, SHARING_ITERATIONS, share_for_a_while, &sharing);
    ck_assert(!sharing.was_crowded);
}
