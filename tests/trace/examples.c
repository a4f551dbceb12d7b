/* The examples compute what their comments say. A GPU would agree with the emulator on a wrong descriptor
 * too. */
#include <math.h>
#include <stdio.h>

#include "tests/trace/support.h"

static const struct {
    const char *name;
    unsigned m, n, k;
    bool transposed;
} products[] = {
    {"k-major-none", 64, 16, 32, false}, {"k-major-32B", 64, 16, 16, false},
    {"k-major-64B", 64, 16, 32, false},  {"k-major-128B", 64, 16, 64, false},
    {"mn-major-none", 64, 64, 32, true}, {"mn-major-32B", 64, 64, 32, true},
    {"mn-major-64B", 64, 64, 32, true},  {"mn-major-128B", 64, 128, 32, true},
    {"base-offset", 64, 16, 64, false},  {"a-from-registers", 64, 16, 64, false},
    {"multicast", 128, 16, 64, false},   {"gemm", 64, 128, 512, false},
};

static double bf16_at(const uint16_t *matrix, size_t index)
{
    uint32_t bits = (uint32_t)matrix[index] << 16;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static double next_number(char **at)
{
    while (*(*at += strspn(*at, " \n")) == '#')
        *at = strchr(*at, '\n');
    return strtod(*at, at);
}

TEST_ROWS(the_accumulator_is_the_product, ARRAY_SIZE(products))
{
    char path[64], *printed;
    snprintf(path, sizeof path, "traces/%s.trace", products[row].name);
    struct text text = read_source(path);
    struct outcome outcome = replay_text(text.data, NULL, NULL);
    ck_assert_int_eq(tcemu_print_trace_values(outcome.context, outcome.trace, "acc", &printed), TCEMU_OK);
    size_t size, rows = products[row].m, columns = products[row].n, depth = products[row].k;
    const uint16_t *a = tcemu_find_trace_buffer(outcome.trace, "A", 0, &size);
    const uint16_t *b = tcemu_find_trace_buffer(outcome.trace, "B", 0, &size);
    ck_assert_uint_eq(size, 2 * columns * depth);
    char *at = printed;
    double worst = 0;
    for (size_t m = 0; m < rows; m++) {
        for (size_t n = 0; n < columns; n++) {
            double sum = 0;
            for (size_t k = 0; k < depth; k++)
                sum += products[row].transposed ? bf16_at(a, k * rows + m) * bf16_at(b, k * columns + n)
                                                : bf16_at(a, m * depth + k) * bf16_at(b, n * depth + k);
            double error = fabs(next_number(&at) - sum);
            worst = error > worst || isnan(error) ? error : worst;
        }
    }
    ck_assert_double_lt(worst, 1e-4);
    free(printed);
    outcome_free(&outcome);
    text_free(&text);
}

TEST_ROWS(any_schedule_gives_the_expected_results, GOOD_TRACES)
{
    struct text text = read_source(good_traces[row]);
    static const char *const seeds[] = {"0", "1", "2", "3"};
    for (size_t i = 0; i < ARRAY_SIZE(seeds); i++) {
        struct outcome outcome = replay_text(text.data, "schedule", seeds[i]);
        ck_assert_msg(outcome.status == TCEMU_OK, "%.1500s", text_string(&outcome.findings));
        const tcemu_replay_summary *summary = tcemu_get_replay_summary(outcome.trace);
        ck_assert_uint_gt(row < HOPPER_TRACES ? summary->gpu_checks : summary->checks, 0);
        ck_assert_uint_eq(summary->emulator_checks, 0);
        ck_assert_int_eq(tcemu_replay(outcome.context, outcome.trace), TCEMU_OK); /* again, from the start */
        outcome_free(&outcome);
    }
    text_free(&text);
}

TEST(a_schedule_shows_a_race)
{
    unsigned failures = 0;
    for (char seed[] = "1"; seed[0] <= '9'; seed[0]++) {
        struct outcome outcome =
            replay_text(HEADER "shared x u32\nwarp 0: st.shared.b32 [x], 1\nwarp 1: expect x values(1)",
                        "schedule", seed);
        failures += outcome.status == TCEMU_FAULT;
        outcome_free(&outcome);
    }
    ck_assert(failures > 0 && failures < 9);
}
