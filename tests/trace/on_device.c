/* replay --gpu, with the emulator's PTX executor in the GPU's place. */
#include <unistd.h>

#include "tests/trace/support.h"
#include "verify/replay/write_back.h"

struct bench {
    tcemu_context *context;
    struct device *device;
    struct comparison comparison;
};

/* The last two may be NULL. Given `hardware`, each MMA is compared. */
static tcemu_status launch_as(struct bench *bench, const char *text, const char *recording,
                              const struct multiplier *hardware)
{
    *bench = (struct bench){.context = tcemu_create()};
    bench->comparison = (struct comparison){.source = {.name = "t", .text = text, .size = strlen(text)},
                                            .findings = &bench->context->findings,
                                            .each_mma = hardware != NULL};
    tcemu_status status = comparison_rehearse(&bench->comparison, &bench->context->options);
    if (status != TCEMU_OK)
        return status;
    if (recording)
        ck_assert_int_eq(tcemu_set_option(bench->context, "record", recording), TCEMU_OK);
    bench->context->options.multiplier = hardware;
    context_use_arch(bench->context, bench->comparison.trace->arch);
    ck_assert_int_eq(device_open_emulator(bench->context, &bench->device), TCEMU_OK);
    return comparison_launch(&bench->comparison, bench->device);
}

static tcemu_status launch(struct bench *bench, const char *text)
{
    return launch_as(bench, text, NULL, NULL);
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
    ck_assert_msg(launch_as(&bench, text.data, path, NULL) == TCEMU_OK, "%s", first_message(&bench));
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

/* What needs more than its names moved: plain addresses, a map with one in its data, the system's KiB,
 * try_cancel. */
TEST_ROWS(any_trace_runs, 4)
{
    struct text cancels = read_source("tests/trace/try-cancel.trace");
    const char *const traces[] = {
        HEADER "global x u32 at=0x1000\nglobal y u32 at=0x9000\n"
               "warp 0: @(lane < 2) st.global.b32 [0x1000 + 0x8000 * lane], lane + 1",
        HEADER
        "global x u32[4] at=0x1000 iota(start=5)\ntensormap m address=0x1000 type=u32 rank=1 dim=4 box=4\n"
        "shared s u32[4]\nmbarrier b count=1\nwarp 0: mbarrier.arrive.expect_tx b, 16\n"
        "cp.async.bulk.tensor.1d s, m, {0}, b; mbarrier.try_wait.parity b, 0; expect s iota(start=5)",
        HEADER "uses_reserved_shared\nshared s u32 fill(3)\nwarp 0: st.shared.b32 [0x120], 1", cancels.data};
    struct bench bench;
    ck_assert_msg(launch(&bench, traces[row]) == TCEMU_OK, "%s", first_message(&bench));
    ck_assert_msg(comparison_judge(&bench.comparison) == TCEMU_OK, "%s", first_message(&bench));
    ck_assert_uint_eq(tcemu_finding_count(bench.context), 0);
    bench_free(&bench);
    text_free(&cancels);
}

/* A device that leaves out one of the MMAs that it is given. */
static void skip_one(void *user, const struct warp *warp, const struct op *op,
                     const struct mma_arithmetic *arithmetic, const struct mma_tile *tile)
{
    (void)warp, (void)op;
    int *until_fault = user;
    if ((*until_fault)-- != 0)
        mma_compute(arithmetic, tile);
}

TEST_ROWS(the_first_mma_that_differs_is_named, 4)
{
    static const char two_tiles[] = HEADER
        "shared a bf16[64,16] random(seed=1)\nglobal out f32[128]\nregisters d f32[4]\n"
        "let tile = desc(start=a, lbo=128, sbo=256)\n"
        "warps 0-3:\nfor t in range(2):\nfor k in range(3):\nwgmma.fence\nfor i in range(2):\n"
        "wgmma.mma_async.m64n8k16.f32.bf16.bf16 d, tile, tile, k + i > 0\nend\n"
        "wgmma.commit_group\nend\nwgmma.wait_group 0\nst.global.f32 [out + 4 * (32 * warp + lane)], d[0]\nend";
    static const struct {
        int skipped;
        const char *message;
    } faults[] = {{-1, NULL},
                  {1, "after MMA 1 of K step 0"},
                  {4, "after MMA 0 of K step 2"},
                  {9, "after MMA 1 of K step 1"}};
    int until_fault = faults[row].skipped;
    struct bench bench;
    ck_assert_msg(launch_as(&bench, two_tiles, NULL, &(struct multiplier){skip_one, &until_fault}) ==
                      TCEMU_OK,
                  "%s", first_message(&bench));
    ck_assert_int_eq(comparison_judge(&bench.comparison), faults[row].message ? TCEMU_FAULT : TCEMU_OK);
    ck_assert_uint_eq(bench.comparison.mmas, 12);
    if (faults[row].message)
        assert_contains(first_message(&bench), faults[row].message);
    bench_free(&bench);
}
