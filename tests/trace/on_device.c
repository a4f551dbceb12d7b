/* replay --gpu, with the emulator's PTX executor in the GPU's place. */
#include <unistd.h>

#include "tests/trace/support.h"
#include "verify/replay/write_back.h"

struct bench {
    tcemu_context *context;
    struct device *device;
    struct comparison comparison;
};

/* `recording` may be NULL. */
static tcemu_status launch_recorded(struct bench *bench, const char *text, const char *recording)
{
    *bench = (struct bench){.context = tcemu_create()};
    bench->comparison = (struct comparison){.source = {.name = "t", .text = text, .size = strlen(text)},
                                            .findings = &bench->context->findings};
    tcemu_status status = comparison_rehearse(&bench->comparison, &bench->context->options);
    if (status != TCEMU_OK)
        return status;
    if (recording)
        ck_assert_int_eq(tcemu_set_option(bench->context, "record", recording), TCEMU_OK);
    context_use_arch(bench->context, bench->comparison.written->arch);
    ck_assert_int_eq(device_open_emulator(bench->context, &bench->device), TCEMU_OK);
    return comparison_launch(&bench->comparison, bench->device);
}

static tcemu_status launch(struct bench *bench, const char *text)
{
    return launch_recorded(bench, text, NULL);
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

TEST_ROWS(the_kernel_does_what_the_trace_does, DEVICE_TRACES)
{
    struct bench bench;
    struct text text = read_source(good_traces[row]);
    ck_assert_msg(launch(&bench, text.data) == TCEMU_OK, "%s", first_message(&bench));
    ck_assert_msg(comparison_judge(&bench.comparison) == TCEMU_OK, "%s", first_message(&bench));
    bench_free(&bench);
    text_free(&text);
}

TEST_ROWS(a_blackwell_kernel_survives_recording, MMA_TRACES - HOPPER_TRACES)
{
    struct bench bench;
    char path[] = "recording-XXXXXX";
    close(mkstemp(path));
    struct text text = read_source(good_traces[HOPPER_TRACES + row]);
    ck_assert_msg(launch_recorded(&bench, text.data, path) == TCEMU_OK, "%s", first_message(&bench));
    struct text recording = take_file(path);
    struct outcome replay = replay_text(recording.data, NULL, NULL);
    ck_assert_msg(replay.status == TCEMU_OK, "%.1500s", text_string(&replay.findings));
    const tcemu_replay_summary *summary = tcemu_get_replay_summary(replay.trace);
    ck_assert_uint_eq(summary->mmas, bench.comparison.rehearsal->summary.mmas);
    ck_assert_uint_ge(summary->emulator_checks, QUARTERS);
    outcome_free(&replay);
    bench_free(&bench);
    text_free(&recording);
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
