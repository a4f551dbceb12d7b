/* What the text of a trace means, and what is said about text that means nothing. */
#include "tests/trace/support.h"
#include "trace/syntax.h"

#define TILE "global A bf16[64,64]\ntensormap m A box=[64,64]\nshared t bf16[64,64]\nmbarrier full count=1\n"
#define MMA TILE "registers acc f32[4]\nwarps 0-3:\n wgmma.mma_async."
#define TCGEN05 \
    HEADER "shared t bytes=4096\ntmem d f32[8]\nregisters r f32[8]\nlet a = desc(start=t)\nwarp 0: tcgen05."
#define STORE(value, wanted) \
    "global x s64\nwarp 0: @lanes(0) st.global.b64 [x], " value "\nfinally: expect x values(" wanted ")"

/* Each of these has an expect line, with values worked out by hand or published. */
static const char *const holds[] = {
    STORE("1 + 2 * 3 << 1", "14"),
    STORE("(0 - 1) % 3 + -7 / 2", "-2"),
    STORE("6 & 3 | 8 ^ 1", "11"),
    STORE("(1 < 2) + (2 <= 1) + !0 + (~0 == -1) + (3 != 3 || 1 && 2)", "4"),
    STORE("0x10ULL + 1_000 + 0b11 + 1'0", "1029"),
    STORE("({0x00010040, 0x40000040})", "0x4000004000010040"),
    STORE("({-1, -1073741760 + lane})", "0xc0000040ffffffff"),
    STORE("40000040`00010040", "0x4000004000010040"),
    STORE("desc(start=0x400, lbo=16, sbo=1024, swizzle=128B)", "0x4000004000010040"),
    /* The bits of the PTX ISA's tables of descriptors. The instruction that follows decides the chip. */
    STORE("desc(start=0x400, sbo=1024, swizzle=128B_atom32B)",
          "0x2000404000000040") "\nwarp 0: tcgen05.wait::ld",
    "let a = desc(swizzle=128B)\narch sm_100a\n" STORE("a", "0x4000400000000000"),
    "file f \"tcgen05.alloc\" # tcgen05.ld\n" STORE("desc(swizzle=64B)", "0x8000000000000000"),
    "let K = 64\n" STORE(
        "idesc(f16, a_type=bf16, b_type=bf16, d_type=f32, a_major=K, b_major=MN, m=128, n=K)", "0x08110490"),
    STORE("idesc(kind::mxf4, m=256, n=8, a_scale_id=2)", "0x50820480"),
    STORE("zero_columns(enable=yes, skip=3, use=4, start1=5, first2=skip, shift=2)", "0x0203028400000500"),
    "tmem v f32[8]\ntmem y e2m1[64]\ntmem z b8[5] at=64\ntmem w u32\n" STORE(
        "tmem(96, 1) + y + w + tmem(column=2)", "0x60004d"),
    /* The encodings of the OCP's microscaling formats. */
    "global x e2m1[4] values(0.5, -6, 2.5, 1.5)\nfinally: expect x hex(f1 34)",
    "global x e2m3[4] values(0.125, 7.5, -1, 0)\nfinally: expect x hex(c1 87 02)",
    "global x e3m2[2,4] fill(28)\ndata x[1] values(0.25, 0, 0, -0)\nfinally: expect x hex(dff77d 040080)",
    "global x ue8m0[7] iota()\ndata x[5] values(0.25, nan)\nfinally: expect x hex(00 7f 80 80 81 7d ff)",
    "global x ue4m3[2] iota(-1, 449)\nfinally: expect x hex(38 7e)",
    "global x s4[2,8] iota(-2)\nfinally: expect x hex(fe 10)\n expect x[1, 2] values(-8, -7)",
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
    /* Looking ahead, for a loop's end or for the chip, passes over strings and no more. */
    "global x u32\nwarp 0:\nfor i in range(1):\n @0 stop trap 'waiting for data'\n st.global.b32 [x], 1'000; end\nfinally: expect x values(1000)",
    "file f 'tcgen05.wait::ld'\n" STORE("desc(swizzle=64B)", "0x8000000000000000"),
    STORE("desc(swizzle=128B)", "0x4000400000000000") "\nfile f \"a\"; warp 0: tcgen05.wait::ld",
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
    {HEADER "global A bfloat16[4]", 2, "t:2:10:", "is not a type, such as f32, bf16"},
    {HEADER "global A f32[4] randon(seed=1)", 2, "t:2:17:", "did you mean `random`?"},
    {HEADER "global A f32[4] random(sead=1)", 2, "t:2:24:", "did you mean `seed`?"},
    {HEADER "registers r f32[1]\nwarp 0: set r = fil(1)", 2, "t:3:17:", "did you mean `fill`?"},
    {HEADER "warp 0: @lanse(0) exit", 2, "t:2:10:", "did you mean `lanes`?"},
    {HEADER "global A bf16[64,64]\ntensormap m A bxo=[64,8]", 2, "t:3:15:", "did you mean `box`?"},
    {HEADER "let d = {0, 0x100000000}", 2, "t:2:13:", "has 32 bits"},
    {HEADER "global A", 2, "needs a size", ""},
    {HEADER "freed at=0x1000", 2, "t:2:", "needs an address and a size"},
    {HEADER "freed at=0x1000 size=4", 2, "`size` is not a setting here", "at= and bytes="},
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
    /* Each is refused in its first pass, which would otherwise go on to the mistake. */
    {HEADER "for i in range(2000):\nfor j in range(1000):\nmistake\nend\nend", 2,
     "t:3:5:", "too long to unroll"},
    {HEADER
     "warp 0:\nfor i in range(1000):\nfor j in range(0, -2000, -2):\nexit\nexit\n@lanes(0) exit\nmistake\nend\nend",
     2, "t:7:11:", "more than 2000000 statements"},
    /* What the first pass does in these says nothing of the others. */
    {HEADER "for i in range(3000):\nlet n = 3000 * (i == 0)\nfor j in range(n):\nend\nend\nmistake", 2,
     "t:7:1:", "not a statement"},
    {HEADER "warp 0:\nfor i in range(1000000):\n@(i == 0) exit\n@(i == 0) exit\n@(i == 0) exit\nmistake\nend",
     2, "t:7:1:", "not a statement"},
    {HEADER "let a = 1 +", 2, "before the end of the trace", ""},
    {HEADER "let a = 99999999999999999999", 2, "not an integer of at most 64 bits", ""},
    {HEADER "let a = -------------------------------------------------------------------1", 2,
     "nested more than", ""},
    {HEADER "let a = \033[2J", 2, "not `\\x1b`", ""},
    {HEADER "warp 0: wgmma.fence\ntcgen05.wait::ld", 2,
     "t:3:1: error: this line needs sm_100a, but the trace is for sm_90a", "t:2:9: note"},
    {HEADER "arch sm_100a\nwarp 0: wgmma.commit_group", 2, "t:3:9: error: this line needs sm_90a",
     "t:2:6: note"},
    {HEADER "arch sm_90a\nshared s u64\nwarp 0: st.bulk s, 8", 2, "t:4:9: error: this line needs sm_100a",
     ""},
    {HEADER "global x u8[8,128]\ntensormap m x box=[128,8] atomicity=32B", 2, "needs swizzle=128B", ""},
    {HEADER "global x e2m1[8,128]\ntensormap m x box=[128,8]", 2, "sm_90a", "[invalid-tensor-map]"},
    {HEADER "global x e2m1[4,3]", 2, "the last dimension is a multiple of 2", ""},
    {HEADER "global x e2m1[4] values(1, 2, 3)", 2, "do not fill whole bytes", ""},
    {HEADER "global x e2m3[4]\nlet a = x[1]", 2, "does not start a byte", ""},
    {HEADER "global x e2m1[2] fill(nan)", 2, "not a value of type e2m1", ""},
    {HEADER "global x ue8m0[2] fill(127)", 2, "write a power of two, or bits", ""},
    {HEADER "global x ue4m3[2] fill(-1)", 2, "not a value of type ue4m3", ""},
    {HEADER "tmem a f32[16]\ntmem b f32[500]", 2, "columns 16 to 515", ""},
    {HEADER "tmem a f32[16]\nfinally: expect a zeros", 2, "through registers", ""},
    {HEADER "let i = idesc(m=128)", 2, "expected the MMA's kind", ""},
    {HEADER "let i = idesc(i8, a_type=f16)", 2, "it is u8 or s8", ""},
    {HEADER "let i = idesc(mxf4, d_type=f32)", 2, "`d_type` is not a field", "scale_type"},
    {TCGEN05 "mma.f16 [d], a, a, 0, 0", 2, "did you mean `kind::f16`?", ""},
    {TCGEN05 "wait", 2, "did you mean `wait::ld`?", ""},
    {TCGEN05 "mma.kind::f16 [d], d + 8, a, 0, 0", 2, "is then written in [ ]", ""},
    {TCGEN05 "mma.kind::f16 [t], a, a, 0, 0", 2, "the address of D must be in TMEM", ""},
    {TCGEN05 "mma.cta_group::2.kind::f16 [d], a, a, 0, {0, 0, 0, 0}, 0", 2, "takes 8 for disable-output-lane",
     ""},
    {TCGEN05 "mma.kind::i8 [d], a, a, 0, 0, 1", 2, "have scale-input-d", ""},
    {TCGEN05 "mma.kind::mxf4.block16 [d], a, a, 0, [d], [d], 0", 2, "takes .block32", ""},
    {TCGEN05 "cp.128x256b.b8x16 [d], a", 2, "lacks .b4x16_p64 or .b6x16_p32", ""},
    {TCGEN05 "ld.16x256b.x64 r, [d]", 2, "more than 128 registers", ""},
    {TCGEN05 "ld.32x32b.x8 r, [tmem(lane, 0)]", 2, "the same in all lanes", ""},
    {TCGEN05 "ld.32x32b.x8 r, [d[4]]", 2, "takes no index", ""},
    /* These parse, and fail when they run. */
    {HEADER "global C f32[2,2] iota()\nfinally: expect C values(0, 1, 2, 3.5)", 1,
     "C[1,1] is 3 (0x40400000), but the trace expects 3.5", "1 of these 4"},
    {HEADER "global C e2m3[2,4] fill(1)\nfinally: expect C[1] values(1, 1, 1.5, 1)", 1,
     "C[1,2] is 1 (0x08), but the trace expects 1.5 (0x0c)", "1 of these 4"},
    {TCGEN05 "alloc t, 32", 1, "[tmem-leak]", ""},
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

TEST(the_option_arch_must_agree_with_the_trace)
{
    static const char *const texts[] = {HEADER "arch sm_100a", HEADER "warp 0:\n    tcgen05.wait::st"};
    for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
        struct outcome refused = replay_text(texts[i], "arch", "sm_90a"),
                       taken = replay_text(texts[i], "arch", "sm_100a");
        assert_contains(text_string(&refused.findings), i ? "t:3:5:" : "t:2:6:");
        assert_contains(text_string(&refused.findings), "needs sm_100a, but --arch asks for sm_90a");
        ck_assert_int_eq(refused.status, TCEMU_BAD_INPUT);
        ck_assert_int_eq(taken.status, TCEMU_OK);
        outcome_free(&refused);
        outcome_free(&taken);
    }
}

TEST(every_narrow_value_prints_as_it_reads)
{
    static const enum type types[] = {TYPE_E2M1, TYPE_E2M3, TYPE_E3M2, TYPE_UE4M3, TYPE_UE8M0, TYPE_S4};
    for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
        struct text text = {0};
        char *printed;
        text_printf(&text, HEADER "global x %s[256] values(", type_name(types[i]));
        for (unsigned bits = 0; bits < 256; bits++)
            text_printf(&text, "0x%x ", bits % (1U << type_bits(types[i])));
        text_puts(&text, ")\n");
        struct outcome first = replay_text(text.data, NULL, NULL);
        ck_assert_int_eq(tcemu_print_trace_values(first.context, first.trace, "x", &printed), TCEMU_OK);
        assert_contains(printed, " 4 ");
        text_printf(&text, "finally: expect x bytes=%u values(%s)", 32 * type_bits(types[i]), printed);
        struct outcome second = replay_text(text.data, NULL, NULL);
        ck_assert_msg(second.status == TCEMU_OK, "%s", text_string(&second.findings));
        outcome_free(&first);
        outcome_free(&second);
        free(printed);
        text_free(&text);
    }
}

TEST(every_operation_has_a_statement)
{
    for (enum op_kind kind = 0; kind < OP_KIND_COUNT; kind++)
        ck_assert_msg(syntax_of(&(struct op){.kind = kind}), "operation %d has no statement", kind);
}

TEST(every_statement_is_exercised)
{
    bool seen[128] = {0};
    static const char *const others[] = {"tests/insns/forms.trace", "tests/trace/wmma.trace"};
    for (size_t i = 0; i < GOOD_TRACES + ARRAY_SIZE(others); i++) {
        struct text text = read_source(i < GOOD_TRACES ? good_traces[i] : others[i - GOOD_TRACES]);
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
TEST_ROWS(a_damaged_trace_gets_a_finding_or_runs, 2)
{
    struct text whole =
        read_source(row ? "tests/trace/every-tcgen05.trace" : "tests/trace/every-statement.trace");
    size_t statements = row ? whole.length : (size_t)(strstr(whole.data, "# BEGIN results") - whole.data);
    whole.data[statements] = '\0';
    for (size_t at = 0; at < statements; at += row ? 17 : 7) {
        char kept = whole.data[at];
        whole.data[at] = "\0[(9,x"[at % 6];
        struct outcome outcome = replay_text(whole.data, NULL, NULL);
        size_t errors = 0;
        for (size_t i = 0; i < tcemu_finding_count(outcome.context); i++)
            errors += tcemu_get_finding(outcome.context, i)->status != TCEMU_OK;
        ck_assert((outcome.status == TCEMU_OK) == (errors == 0));
        outcome_free(&outcome);
        whole.data[at] = kept;
    }
    text_free(&whole);
}
