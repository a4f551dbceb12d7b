/* A recording replays to the results and the findings of its run. */
#include <unistd.h>

#include "tests/trace/support.h"
#include "trace/trace.h"

static struct text record_replay(const char *text, struct outcome *outcome)
{
    char path[] = "recording-XXXXXX";
    close(mkstemp(path));
    *outcome = replay_text(text, "record", path);
    return take_file(path);
}

static void assert_same_findings(const tcemu_context *run, const tcemu_context *replay)
{
    ck_assert_uint_eq(tcemu_finding_count(replay), tcemu_finding_count(run));
    for (size_t i = 0; i < tcemu_finding_count(run); i++) {
        const tcemu_finding *original = tcemu_get_finding(run, i), *replayed = tcemu_get_finding(replay, i);
        ck_assert_str_eq(replayed->id, original->id);
        ck_assert_str_eq(replayed->message, original->message);
        ck_assert_uint_eq(replayed->source.line,
                          original->source.file ? original->source.line : original->where.line);
        for (size_t note = 0; note < MIN(original->note_count, replayed->note_count); note++)
            ck_assert_str_eq(replayed->notes[note].message, original->notes[note].message);
        ck_assert_uint_le(original->note_count - replayed->note_count,
                          1); /* a launch adds its kernel's name */
    }
}

static void assert_same_shared_memory(const char *text, const struct outcome *run,
                                      const struct outcome *replay)
{
    struct findings findings = {0};
    struct trace *trace;
    struct trace_source source = {.name = "t", .text = text, .size = strlen(text)};
    ck_assert_int_eq(trace_parse(&source, &findings, &trace), TCEMU_OK);
    VEC_FOR_EACH (item, &trace->buffers) {
        for (unsigned cta = 0; (*item)->space == SPACE_SHARED && cta < trace->cta_count; cta++) {
            size_t size;
            const void *original = tcemu_find_trace_buffer(run->trace, (*item)->name, cta, &size);
            const void *replayed = tcemu_find_trace_buffer(replay->trace, (*item)->name, cta, &size);
            ck_assert_msg(memcmp(original, replayed, size) == 0, "%s differs", (*item)->name);
        }
    }
    trace_free(trace);
}

static void assert_round_trip(const char *text, bool multiplies)
{
    struct outcome run;
    struct text recording = record_replay(text, &run);
    struct outcome replay = replay_text(recording.data, NULL, NULL);
    ck_assert_msg(replay.status == run.status, "%.1500s", text_string(&replay.findings));
    assert_same_findings(run.context, replay.context);
    assert_same_shared_memory(text, &run, &replay);
    const tcemu_replay_summary *original = tcemu_get_replay_summary(run.trace),
                               *replayed = tcemu_get_replay_summary(replay.trace);
    ck_assert_uint_eq(replayed->mmas, original->mmas);
    ck_assert(!multiplies || replayed->emulator_checks >= WARPGROUP_WARPS);
    outcome_free(&run);
    outcome_free(&replay);
    text_free(&recording);
}

TEST_ROWS(examples_survive_recording, GOOD_TRACES)
{
    struct text text = read_source(good_traces[row]);
    assert_round_trip(text.data, row < MMA_TRACES);
    text_free(&text);
}

#define ALLOCATED HEADER "shared s bytes=4096\nwarp 0: tcgen05.alloc s, 32\n"

static const char *const failures[] = {
    HEADER "mbarrier full count=2\nwarps 0-2: mbarrier.try_wait.parity full, 0\nwarp 3: mbarrier.arrive full",
    HEADER "warp 0: bar.sync 1, 128\nwarp 1: fence.gpu\nwarp 3: spin\nwarp 2: @lanes(3) spin",
    HEADER "shared s bytes=8\nwarp 0: mbarrier.try_wait.parity s, 0",
    HEADER "global x u32[4]\nwarp 2: st.global.b32 [x[lane * lane]], 0",
    HEADER "warp 0: ld.global.b32 _, [16]",
    HEADER "warp 0: st.shared.b32 [0x120], 1",
    HEADER
    "cluster 2\nblock 1 = (7, 8, 9)\nshared s bytes=8\ncta 1 warp 0: st.shared::cluster.b32 [mapa(s, 2)], 0",
    HEADER
    "registers d f32[4]\nwarps 0-2: wgmma.mma_async.m64n8k8.f32.tf32.tf32 d, 0, 0, 0\nwarp 3: fence.cta",
    HEADER
    "registers d f32[4]\nwarps 0-3: wgmma.mma_async.m64n8k8.f32.tf32.tf32 d, 64, 1 << 47 | 64, 0, -1, 1",
    HEADER "warp 0: bar.sync 0\nwarp 1: stop trap \"a \\\"quoted\\\" word\\x0a\"",
    HEADER "cluster 2\nmbarrier full count=1\nwarp 0: mbarrier.try_wait.parity full & 0xfeffffff, 1",
    ALLOCATED "tcgen05.relinquish_alloc_permit",
    ALLOCATED "tcgen05.alloc s, 32\n tcgen05.ld.32x32b.x2 _, [63]",
    ALLOCATED "tcgen05.st.16x64b.x1 [tmem(48, 0)], lane",
    ALLOCATED "tcgen05.commit.cta_group::2 s",
    ALLOCATED "tcgen05.cp.4x256b [0], desc(start=s, version=0, swizzle=3) | 1 << 60",
    ALLOCATED
    "tcgen05.mma.kind::i8 [0], desc(start=s), desc(start=s), idesc(i8, m=64, n=8, d_type=0) | 64, 0",
    HEADER "shared s bytes=4\nwarps 0-2: tcgen05.alloc s, 256\n bar.sync 0",
    HEADER "cluster 2\nshared s bytes=4\ncta 1 warp 0: tcgen05.alloc.cta_group::2 s, 32",
};

TEST_ROWS(findings_survive_recording, ARRAY_SIZE(failures))
{
    struct outcome run = replay_text(failures[row], NULL, NULL);
    ck_assert_msg(run.status == TCEMU_FAULT, "%s", text_string(&run.findings));
    outcome_free(&run);
    assert_round_trip(failures[row], false);
}

#define AROUND HEADER "global x u32[64] at=0x10000\nglobal y u32[4] at=0x20000\nfreed at=0x30000 bytes=64\n"
#define SECOND_ROW(stride)                                                            \
    "tensormap m address=x rank=2 type=u32 dim=[4,2] stride=[" stride "] box=[4,2]\n" \
    "shared t bytes=128\nmbarrier full count=1\nwarp 0: cp.async.bulk.tensor.2d t, m, {0, 0}, full"

static const struct {
    const char *text, *explanation;
} strays[] = {
    {AROUND "warp 0: st.global.b32 [y - 4], 0", "offset -4 of an allocation of 16 bytes"},
    {AROUND "warp 0: st.global.b32 [x - 256], 0", "offset -256 of an allocation of 256 bytes"},
    {AROUND "warp 0: ld.global.b32 _, [y + 12 - 4 * lane]", "offset -4 of an allocation of 16 bytes"},
    {AROUND "warp 0: st.global.b32 [y + 16], 0", "offset 16 of an allocation of 16 bytes"},
    {AROUND "warp 0: st.global.b32 [0x30008], 0", "offset 8 of an allocation of 64 bytes that was freed"},
    {AROUND SECOND_ROW("0xfff0"), "offset -16 of an allocation of 16 bytes"},
    {AROUND SECOND_ROW("0x10010"), "offset 16 of an allocation of 16 bytes"},
    {AROUND SECOND_ROW("0x20010"), "offset 16 of an allocation of 64 bytes that was freed"},
    {AROUND "tensormap m address=y-16 rank=2 type=u32 dim=[4,2] stride=[16] box=[4,2]\n"
            "shared t bytes=128\nmbarrier full count=1\nwarp 0: cp.async.bulk.tensor.2d t, m, {0, 0}, full",
     "offset -16 of an allocation of 16 bytes"},
};

TEST_ROWS(a_stray_address_is_explained_in_the_replay_too, ARRAY_SIZE(strays))
{
    struct outcome run = replay_text(strays[row].text, NULL, NULL);
    assert_contains(text_string(&run.findings), strays[row].explanation);
    outcome_free(&run);
    assert_round_trip(strays[row].text, false);
}

TEST(bytes_that_someone_else_changes_are_recorded_again)
{
    const char *text =
        HEADER "global x u32[4] iota()\nshared s u32[2,4]\nmbarrier full count=1\nwarp 0:\n"
               "cp.async.bulk s[0], x, 16, full\nwrite x[1] values(9)\ncp.async.bulk s[1], x, 16, full\n"
               "red.global.add.u32 [x], 1\nld.global.b32 _, [x]";
    struct outcome run;
    struct text recording = record_replay(text, &run);
    assert_contains(recording.data, "write g1 hex(00000000090000000200000003000000)");
    ck_assert_ptr_null(strstr(strstr(recording.data, "write g1") + 1, "write g1"));
    assert_round_trip(text, false);
    outcome_free(&run);
    text_free(&recording);
}

TEST(reserved_shared_memory_stays_usable)
{
    const char *text = HEADER "uses_reserved_shared\nwarp 0: st.shared.b32 [0x120], 1";
    struct outcome run = replay_text(text, NULL, NULL);
    ck_assert_int_eq(run.status, TCEMU_OK);
    outcome_free(&run);
    assert_round_trip(text, false);
}

TEST(a_big_tensor_makes_a_small_file)
{
    struct outcome run;
    struct text recording =
        record_replay(HEADER "global A bf16[4096,4096]\ntensormap m A box=[64,8] swizzle=128B\n"
                             "shared t bytes=1024\nmbarrier full count=1\n"
                             "warp 0: cp.async.bulk.tensor.2d t, m, {64, 4000}, full",
                      &run);
    ck_assert_uint_lt(recording.length, 4096);
    assert_contains(recording.data, "dim=[4096,4096] stride=[8192] box=[64,8]");
    outcome_free(&run);
    text_free(&recording);
}

TEST(a_recording_reads_like_a_written_trace)
{
    struct outcome run;
    struct text text = read_source("traces/a-from-registers.trace"),
                recording = record_replay(text.data, &run);
    assert_contains(recording.data, "warps 0-3:\n    wgmma.fence");
    assert_contains(recording.data, "    wgmma.mma_async.m64n16k16.f32.bf16.bf16 acc1, frag2, "
                                    "desc(start=b_tile + 32, sbo=1024, swizzle=128B), 1  at f1:");
    ck_assert_ptr_null(strstr(recording.data, " set ")); /* ldmatrix provides A */
    outcome_free(&run);
    text_free(&recording);
    text_free(&text);
}

TEST(a_recording_shows_blackwell_operands_by_their_fields)
{
    struct outcome run;
    struct text text = read_source("tests/trace/every-tcgen05.trace"),
                recording = record_replay(text.data, &run);
    assert_contains(
        recording.data,
        "tcgen05.mma.kind::f16 [tmem(0, 0)], [tmem(0, 48)], desc(start=ones, lbo=128, sbo=256), "
        "idesc(f16, d_type=f32, a_type=bf16, b_type=bf16, n=8, m=128), {0x0, 0x0, 0x0, 0xffffffff}, 1, 2  at");
    assert_contains(recording.data, ", 0, zero_columns(enable=yes, use=3)  at");
    outcome_free(&run);
    text_free(&recording);
    text_free(&text);
}

TEST(a_recording_does_not_run_out_of_registers)
{
    const char *text =
        HEADER "shared s u32\nregisters r b32[256]\nwarp 0: tcgen05.alloc s, 128\n"
               "for i in range(64):\n set r[i] = i + lane\n tcgen05.st.32x32b.x128 [0], r[i : i + 128]\n"
               " tcgen05.wait::st\n tcgen05.ld.32x32b.x128 r[i + 1 : i + 129], [0]\n tcgen05.wait::ld\nend\n"
               "tcgen05.dealloc 0, 128";
    struct outcome run = replay_text(text, NULL, NULL);
    ck_assert_int_eq(run.status, TCEMU_OK);
    outcome_free(&run);
    assert_round_trip(text, true);
}

static const char polling_kernel[] = ".version 8.0\n.target sm_90a\n.address_size 64\n"
                                     ".entry k() {\n"
                                     "  .shared .align 8 .b64 _ZN2ns5readyE;\n"
                                     "  .reg .pred p;\n"
                                     "  .reg .b32 thread;\n"
                                     "  mov.u32 thread, %tid.x;\n"
                                     "  setp.eq.u32 p, thread, 0;\n"
                                     "  @p mbarrier.init.shared.b64 [_ZN2ns5readyE], 65;\n"
                                     "  bar.sync 0;\n"
                                     "  mbarrier.arrive.shared.b64 _, [_ZN2ns5readyE];\n"
                                     "again:\n"
                                     "  mbarrier.try_wait.parity.shared.b64 p, [_ZN2ns5readyE], 0;\n"
                                     "  @!p bra again;\n"
                                     "}\n";

TEST(a_kernel_that_hangs_is_recorded_with_one_failed_poll)
{
    char path[] = "recording-XXXXXX";
    close(mkstemp(path));
    tcemu_context *context = tcemu_create();
    tcemu_module *module;
    tcemu_set_option(context, "record", path);
    ck_assert_int_eq(tcemu_load_ptx(context, "k.ptx", polling_kernel, strlen(polling_kernel), &module),
                     TCEMU_OK);
    tcemu_launch_config config = {.grid = {1, 1, 1}, .block = {64, 1, 1}};
    ck_assert_int_eq(tcemu_launch(context, tcemu_find_kernel(module, "k"), &config, NULL), TCEMU_FAULT);
    struct text recording = take_file(path);
    assert_contains(recording.data, "mbarrier.try_wait.parity ready, 0  at f1:14");
    ck_assert_ptr_null(strstr(strstr(recording.data, "try_wait") + 1, "try_wait"));
    struct outcome replay = replay_text(recording.data, NULL, NULL);
    assert_same_findings(context, replay.context);
    outcome_free(&replay);
    text_free(&recording);
    tcemu_destroy(context);
}
