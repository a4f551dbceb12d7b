/* What the text of a trace means, and what is said about text that means nothing. */
#include "tests/trace/support.h"
#include "trace/syntax.h"

#define TILE "global A bf16[64,64]\ntensormap m A box=[64,64]\nshared t bf16[64,64]\nmbarrier full count=1\n"
#define MMA TILE "registers acc f32[4]\nwarps 0-3:\n wgmma.mma_async."
#define STORE(value, wanted) \
    "global x s64\nwarp 0: @lanes(0) st.global.b64 [x], " value "\nfinally: expect x values(" wanted ")"

/* Each of these has an expect line, with values worked out by hand or published. */
static const char *const holds[] = {
    STORE("1 + 2 * 3 << 1", "14"),
    STORE("(0 - 1) % 3 + -7 / 2", "-2"),
    STORE("6 & 3 | 8 ^ 1", "11"),
    STORE("(1 < 2) + (2 <= 1) + !0 + (~0 == -1) + (3 != 3 || 1 && 2)", "4"),
    STORE("0x10ULL + 1_000 + 0b11 + 1'0", "1029"),
    STORE("desc(start=0x400, lbo=16, sbo=1024, swizzle=128B)", "0x4000004000010040"),
    "shared s u32[4,8] at=0x800\n" STORE("s[2,3]", "0x84c"),
    "cluster 3\nshared s bytes=4\n" STORE("mapa(s, 2)", "0x2000400"),
    /* The first outputs of SplitMix64 for the seed 1234567, from its reference implementation. */
    "global x u64[2] random(seed=1234567)\nfinally: expect x values(6457827717110365317, 3203168211198807973)",
    /* The top 24 of those bits, as a signed fraction: 0x599ed0 / 2^23. */
    "global x f32[1] random(1234567)\nfinally: expect x values(0x3f333da0)",
    "global x s8[2] integers(min=-10, max=89, seed=1234567)\nfinally: expect x values(25, 7)",
    /* FNV-1a of "a" and of "foobar", from its test suite. */
    "global x bytes=1 hex(61)\nfinally: expect x hash(0xaf63dc4c8601ec8c)",
    "global x bytes=12 hex(666f6f626172\n 66 6f 6f 62 61 72)\nfinally: expect x hash(0x85944171f73967e8, 0x85944171f73967e8)",
    "global x bf16[4] values(1, -2.5e0, 0x1234, 1.00390625f)\nfinally: expect x hex(803f 20c0 3412 803f)",
    "global x e4m3[3] iota(start=-1, step=3)\nfinally: expect x hex(b8 40 4a)",
    "global x f16[4]\ndata x[1] values(1)\nfinally: expect x hex(ffff 003c)\n expect x[2] poison",
    "registers r u32[2]\nwarps 1, 3: set r[1] = warp\nwarp 3: expect r[1] fill(3)\n expect r[0] poison",
    "registers r u32\nwarps 0-1: set r = iota()\nwarp 1: expect r iota(32)",
    "global x u32[4] zeros\nwarp 0:\nfor i in range(3, 0, -2):\n for j in range(i): red.global.add.u32 [x[i]], 1; end\nend\n"
    "for i in range(0):\n st.global.b32 [x[9]], 1\nend\nfinally: expect x values(0, 32, 0, 96)",
    "cluster 2\nshared s u32\ncta 1 warp 0: st.shared.b32 [s], 5\nfinally: expect mapa(s, 1) values(5)\n expect mapa(s, 0) poison",
    "global x u32 zeros\nwarps 0-1: @(lane < 3 && warp) red.global.add.u32 [x], 1\nfinally: expect x values(3)",
    /* The order of the file decides a race. */
    "global x u32\nwarp 1: st.global.b32 [x], 1\nwarp 0: st.global.b32 [x], 2\nfinally: expect x values(2)",
    /* A wait is tried again, and `full` needs only the one arrival of lane 0. */
    "global x u32\nmbarrier full count=1\nwarp 0: mbarrier.try_wait.parity full, 0; st.global.b32 [x], 2\n"
    "warp 1: st.global.b32 [x], 1; mbarrier.arrive full\nfinally: expect x values(2)",
    "GLOBAL x U32 // comment\r\n\tWarp\t0 :\r\n\tST.Global.B32 [ x ] , 0X1F ;\r\nFINALLY:\rEXPECT x VALUES(31)",
};

TEST_ROWS(expectations_hold, ARRAY_SIZE(holds))
{
    struct text text = {0};
    text_printf(&text, "\xef\xbb\xbf" HEADER "%s", holds[row]);
    struct outcome outcome = replay_text(text.data, NULL, NULL);
    ck_assert_msg(outcome.status == TCEMU_OK, "%s", text_string(&outcome.findings));
    ck_assert_uint_gt(tcemu_get_replay_summary(outcome.trace)->checks, 0);
    outcome_free(&outcome);
    text_free(&text);
}

static const struct {
    const char *text;
    tcemu_status status;
    const char *said, *also;
} refusals[] = {
    {"", 2, "t:1:1: error: this is not a trace", ""},
    {"tcemu-trace 2\nnew words", 2, "t:1:13:", "needs a newer tcemu"},
    {HEADER "arch sm_120a", 3, "t:2:6:", "not modelled"},
    {HEADER "warp 0: multimem.st x", 3, "t:2:9:", "multimem is not modelled"},
    {HEADER "gloabl A bytes=4", 2, "t:2:1:", "did you mean `global`?"},
    {HEADER "global A bf61[4]", 2, "t:2:10:", "did you mean `bf16`?"},
    {HEADER "global A f32[4] randon(seed=1)", 2, "t:2:17:", "did you mean `random`?"},
    {HEADER "global A f32[4] random(sead=1)", 2, "t:2:24:", "did you mean `seed`?"},
    {HEADER "global A", 2, "needs a size", ""},
    {HEADER "global A f32[4] values(1, 2)", 2, "there are 2 elements here, for a place that has 4", ""},
    {HEADER "global A u8[1] values(256)", 2, "`256` is not a value of type u8", ""},
    {HEADER "global A bytes=2 hex(123)", 2, "t:2:24:", "two hexadecimal digits"},
    {HEADER "global A f32[4] npy(\"a.npy\")", 2, "has no folder", ""},
    {HEADER "global A bytes=8 at=16\nglobal B bytes=8 at=20", 2, "overlaps `A`", ""},
    {HEADER "global A bytes=8\nshared A bytes=8", 2, "already declared, on line 2", ""},
    {HEADER "global A f32[1000000,1000000]", 2, "t:2:22:", "this dimension is from 1 to"},
    {HEADER "shared s bytes=300000", 2, "not within shared memory", ""},
    {HEADER "global A bf16[64,128]\ntensormap m A box=[128,8] swizzle=128B", 2,
     "more than the 128B swizzle spans", ""},
    {HEADER "global A bf16[64,64]\ntensormap m A box=[64,8] swizle=128B", 2, "did you mean `swizzle`?", ""},
    {HEADER TILE "mbarrier.arrive full", 2, "needs a section", ""},
    {HEADER TILE "warp 0: mbarrier.arive full", 2, "t:6:18:", "did you mean `arrive`?"},
    {HEADER TILE "warp 0: mbarrier.arrive ful", 2, "t:6:25:", "did you mean `full`?"},
    {HEADER TILE "warp 0: mbarrier.arrive full[1]", 2, "runs from 0 to 0", ""},
    {HEADER TILE "warp 0: mbarrier.arrive A", 2, "`A` is in global memory", ""},
    {HEADER TILE "warp 0: mbarrier.try_wait full, 0", 2, "lacks .parity", ""},
    {HEADER TILE "warp 0: mbarrier.try_wait.parity full", 2, "expected a parity", ""},
    {HEADER TILE "warp 0: mbarrier.expect_tx full, -1", 2, "a byte count cannot be -1", ""},
    {HEADER TILE "warp 0: cp.async.bulk.tensor.2d t, m, {0}, full", 2, "takes 2 for the coordinates, not 1",
     ""},
    {HEADER MMA "m64n8k32.f32.bf16.bf16 acc, 0, 0, 0", 2, "the shape for these types is m64n8k16", ""},
    {HEADER MMA "m64n16k16.f32.bf16.bf16 acc, 0, 0, 0", 2, "takes 8 for the accumulator, not 4", ""},
    {HEADER MMA "m64n8k16.f16.bf16.bf16 acc, 0, 0, 0", 2, "does not multiply these types", ""},
    {HEADER MMA "m64n8k16.f32.bf16.bf16 acc, 0, desc(start=t + 8), 0", 2, "a multiple of 16", ""},
    {HEADER MMA "m64n8k16.f32.bf16.bf16 acc, 0, desc(start=t + warp), 0", 2, "a multiple of 16", ""},
    {HEADER MMA "m64n8k16.f32.bf16.bf16 acc, 0, desc(swizzle=16B), 0", 2, "none, 128B, 64B or 32B", ""},
    {HEADER MMA "m64n8k16.f32.bf16.bf16 acc, 0, lane, 0", 2, "the same in all lanes", ""},
    {HEADER MMA "m64n8k16.f32.bf16.bf16 acc, 0, 0, 0, 0, 1", 2, "scale-a is 1 or -1", ""},
    {HEADER "warp 0: bar.sync 1 / warp", 2, "division by zero", ""},
    {HEADER "warp 32:", 2, "there is no warp 32", ""},
    {HEADER "cta 1 warp 0:", 2, "there is no CTA 1", ""},
    {HEADER "warp 0:\nfor k in range(2):\n bar.sync 0\n", 2, "t:3:5:", "has no `end`"},
    {HEADER "for k in range(2000000000):\nend", 2, "too long to unroll", ""},
    {HEADER "let a = 1 +", 2, "before the end of the trace", ""},
    {HEADER "let a = 99999999999999999999", 2, "not an integer of at most 64 bits", ""},
    {HEADER "let a = -------------------------------------------------------------------1", 2,
     "nested more than", ""},
    {HEADER "let a = \033[2J", 2, "not `\\x1b`", ""},
    /* These parse, and fail when they run. */
    {HEADER "global C f32[2,2] iota()\nfinally: expect C values(0, 1, 2, 3.5)", 1,
     "C[1,1] is 3 (0x40400000), but the trace expects 3.5", "1 of these 4"},
    {HEADER "global C f32[2]\nfinally: expect C zeros", 1, "poison: never written", ""},
    {HEADER "global C u8[2,1] fill(97)\nfinally: expect C hash(0xaf63dc4c8601ec8c, 1)", 1, "from C[1,0] on",
     ""},
    {HEADER "registers r u32[2]\nwarps 0-1: set r = warp * lane / 9\n expect r zeros", 1,
     "r[0] of warp 1, lane 9 is 1", ""},
    {HEADER "global x u32[4]\nwarp 0: st.global.b32 [x[lane]], 0", 1, "[out-of-range]", "lane 4"},
    {HEADER "file k \"k.cu\"\nwarp 0: bar.sync 0, 64 at k:12", 1, "k.cu:12: error: deadlock", "t:3:9: note"},
    {HEADER "for i in range(1):\nwarp 0: stop trap \"for; end # \"\nend", 1, "error: for; end #  [trap]", ""},
    {HEADER "warp 0: stop trap \"why\"", 1, "error: why [trap]", ""},
};

TEST_ROWS(mistakes_are_named, ARRAY_SIZE(refusals))
{
    struct outcome outcome = replay_text(refusals[row].text, NULL, NULL);
    assert_contains(text_string(&outcome.findings), refusals[row].said);
    assert_contains(text_string(&outcome.findings), refusals[row].also);
    ck_assert_int_eq(outcome.status, refusals[row].status);
    ck_assert_uint_eq(tcemu_finding_count(outcome.context), 1);
    outcome_free(&outcome);
}

TEST(every_operation_has_a_statement)
{
    for (enum op_kind kind = 0; kind < OP_KIND_COUNT; kind++)
        ck_assert_msg(syntax_of(&(struct op){.kind = kind}), "operation %d has no statement", kind);
}

TEST(every_statement_is_exercised)
{
    bool seen[128] = {0};
    for (size_t i = 0; i < GOOD_TRACES; i++) {
        struct text text = read_source(good_traces[i]);
        struct findings findings = {0};
        struct trace *trace;
        struct trace_source source = {.name = "t", .text = text.data, .size = text.length};
        ck_assert_int_eq(trace_parse(&source, &findings, &trace), TCEMU_OK);
        VEC_FOR_EACH (step, &trace->steps)
            if ((*step)->kind == STEP_OP)
                seen[(*step)->syntax - syntax_table] = true;
        trace_free(trace);
        text_free(&text);
    }
    for (size_t i = 0; syntax_table[i].parts; i++)
        ck_assert_msg(seen[i], "no trace uses row %zu", i);
}

/* Under the sanitizers this also shows that no error leaks or reads past the text. */
TEST(a_damaged_trace_gets_a_finding_or_runs)
{
    struct text whole = read_source("tests/trace/every-statement.trace");
    size_t statements = (size_t)(strstr(whole.data, "# BEGIN results") - whole.data);
    whole.data[statements] = '\0';
    for (size_t at = 0; at < statements; at += 7) {
        char kept = whole.data[at];
        whole.data[at] = "\0[(9,x"[at % 6];
        struct outcome outcome = replay_text(whole.data, NULL, NULL);
        ck_assert((outcome.status == TCEMU_OK) == (tcemu_finding_count(outcome.context) == 0));
        outcome_free(&outcome);
        whole.data[at] = kept;
    }
    text_free(&whole);
}
