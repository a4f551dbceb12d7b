/* replay --gpu, with the emulator's PTX executor in the GPU's place. */
#include "tests/trace/support.h"
#include "verify/replay/write_back.h"

struct bench {
    tcemu_context *context;
    struct device *device;
    struct comparison comparison;
};

static tcemu_status launch(struct bench *bench, const char *text)
{
    *bench = (struct bench){.context = tcemu_create()};
    bench->comparison = (struct comparison){.source = {.name = "t", .text = text, .size = strlen(text)},
                                            .findings = &bench->context->findings};
    ck_assert_int_eq(device_open_emulator(bench->context, &bench->device), TCEMU_OK);
    tcemu_status status = comparison_rehearse(&bench->comparison, &bench->context->options);
    return status == TCEMU_OK ? comparison_launch(&bench->comparison, bench->device) : status;
}

static const char *first_message(const struct bench *bench)
{
    return tcemu_finding_count(bench->context) ? tcemu_get_finding(bench->context, 0)->message : "";
}

static void bench_free(struct bench *bench)
{
    comparison_free(&bench->comparison);
    device_close(bench->device);
    tcemu_destroy(bench->context);
}

TEST_ROWS(the_kernel_does_what_the_trace_does, GOOD_TRACES)
{
    struct bench bench;
    struct text text = read_source(good_traces[row]);
    ck_assert_msg(launch(&bench, text.data) == TCEMU_OK, "%s", first_message(&bench));
    ck_assert_msg(comparison_judge(&bench.comparison) == TCEMU_OK, "%s", first_message(&bench));
    bench_free(&bench);
    text_free(&text);
}

static const char small[] =
    "tcemu-trace 1\r\n"
    "global x u32[32]  # mine\r\nshared s u32[32]\r\nshared_end 0x800\r\nregisters r u32\r\n"
    "warp 0:\r\n set r = 1\r\n expect r fill(1)\r\n st.shared.b32 [s[lane]], lane\r\n"
    " ld.shared.b32 r, [s[lane]]\r\n st.global.b32 [x[lane]], r";

enum { IN_GLOBAL, IN_SHARED, IN_UNNAMED_SHARED, IN_REGISTERS, AT_EXPECT, PLACES };

TEST_ROWS(one_changed_bit_is_named, PLACES)
{
    static const char *const messages[PLACES] = {
        "x[2] is 2, but the GPU has 3", "s[2] is 2, but the GPU has 3",
        "shared[1536] is 0xff, but the GPU has 0xfe", "r[0] of warp 0, lane 1 is 1, but the GPU has 0",
        "r[0] of warp 0, lane 0 is 1, but the GPU has 0"};
    struct bench bench;
    ck_assert_int_eq(launch(&bench, small), TCEMU_OK);
    const struct translation *translation = &bench.comparison.translation;
    uint8_t *work = (uint8_t *)translation->work.data;
    uint8_t *const bytes[PLACES] = {bench.comparison.global[0] + 8, translation_shared(translation, 0, 0x408),
                                    translation_shared(translation, 0, 0x600),
                                    work + translation->final_rows + 8, work + translation->step_rows[1]};
    *bytes[row] ^= 1;
    ck_assert_int_eq(comparison_judge(&bench.comparison), TCEMU_FAULT);
    ck_assert_str_eq(first_message(&bench), messages[row]);
    bench_free(&bench);
}

static void write_results(struct text *text, bool flip)
{
    struct bench bench;
    size_t at = remove_results(text);
    ck_assert_int_eq(launch(&bench, text->data), TCEMU_OK);
    bench.comparison.global[0][0] ^= flip;
    comparison_judge(&bench.comparison);
    insert_results(text, at, &bench.comparison, "a card");
    bench_free(&bench);
}

TEST(results_are_the_devices_and_leave_the_text_alone)
{
    struct text text = {0};
    text_puts(&text, small);
    write_results(&text, false);
    text_puts(&text, "# after\r\n");
    char *once = strdup(text.data);
    write_results(&text, false);
    ck_assert_str_eq(text.data, once);
    ck_assert_mem_eq(text.data, small, strlen(small));
    assert_contains(text.data, "from=gpu\r\n# END results from the GPU\r\n# after\r\n");
    struct outcome outcome = replay_text(text.data, NULL, NULL);
    ck_assert_int_eq(outcome.status, TCEMU_OK);
    ck_assert_uint_eq(tcemu_get_replay_summary(outcome.trace)->gpu_checks, 3);
    outcome_free(&outcome);

    write_results(&text, true);
    outcome = replay_text(text.data, NULL, NULL);
    assert_contains(text_string(&outcome.findings), "x[0] is 0, but the GPU gave 1");
    outcome_free(&outcome);
    free(once);
    text_free(&text);
}

TEST(an_address_that_cannot_move_is_refused)
{
    struct bench bench;
    ck_assert_int_eq(launch(&bench, HEADER "global x u32 at=0x1000\nwarp 0: st.global.b32 [0x1000], 1"),
                     TCEMU_NOT_MODELLED);
    bench_free(&bench);
}
