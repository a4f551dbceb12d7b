/* What comes between two wgmmas sees the first one's results. */
#include "tests/ptx/harness.h"

#define FENCED(mma) \
    "wgmma.fence.sync.aligned;" mma "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"

/* Each adds a product of ones over a K of 16. `a` is a descriptor or registers. */
#define MMA(guard, d, a, trans_a)                                                                            \
    FENCED(guard " wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16 {" d "}, " a ", v, 1, 1, 1, " trans_a \
                 "0;")
#define ADD_TO(d) MMA("", d, "v", "0, ")
#define D "d0, d1, d2, d3"
#define E "e0, e1, e2, e3"
#define REGISTERS                                                                                      \
    ".reg .b32 d<4>, e<4>; mov.b32 d0, 0; mov.b32 d1, 0; mov.b32 d2, 0; mov.b32 d3, 0; mov.b32 e0, 0;" \
    "mov.b32 e1, 0; mov.b32 e2, 0; mov.b32 e3, 0; mov.u64 v, ones; shr.u64 v, v, 4; or.b64 v, v, 0x1000080000;"

static const struct {
    const char *then;
    unsigned last; /* d3 in the end */
} sequels[] = {
    {ADD_TO(D), 32},
    {ADD_TO(D) ADD_TO(D) ADD_TO(D), 64},
    {"mov.b32 e0, d3;" ADD_TO(D) "add.f32 d3, d3, e0;", 48},
    {"mov.f32 d3, 5.0;" ADD_TO(D), 21},
    {"setp.eq.u32 p, b, 7;" MMA("@p", D, "v", "0, "), 16},
    {"setp.ne.u32 p, b, 7; @p bra.uni SKIP;" ADD_TO(D) "SKIP:", 16},
    {ADD_TO(E) ADD_TO(E) ADD_TO(D), 32},
    {ADD_TO("d0, d1, d2, e3"), 16},
    {"call.uni other;" ADD_TO(D) "call.uni other;" ADD_TO(D), 48},
    {"mov.u32 x, 0; AGAIN:" ADD_TO(D) "add.u32 x, x, 1; setp.lt.u32 p, x, 3; @p bra.uni AGAIN;", 64},
    {"mov.u32 x, 0; AGAIN:" ADD_TO(D) "add.f32 d3, d3, d3; add.u32 x, x, 1; setp.lt.u32 p, x, 2;"
                                      "@p bra.uni AGAIN;",
     160},
    {"and.b32 x, t, 1; setp.eq.u32 p, x, 0; @p bra EVEN; add.f32 d3, d3, 1.0; bra JOIN;"
     "EVEN: add.f32 d3, d2, 1.0; JOIN:" ADD_TO(D),
     33},
    {"mov.b64 u, {d2, d3};" ADD_TO(D) "mov.b64 {d2, d3}, u;", 16},
    {FENCED("wgmma.mma_async.sync.aligned.m64n16k16.f32.bf16.bf16 {" D ", " E "}, v, v, 1, 1, 1, 0, 0;")
         ADD_TO(D),
     48},
    /* As an f16, a bf16 of one is 1.875. */
    {FENCED(
         "wgmma.mma_async.sync.aligned.m64n16k16.f16.f16.f16 {" D
         "}, v, v, 0, 1, 1, 0, 0;") "{ .reg .b16 low, high; mov.b32 {low, high}, d3; cvt.f32.f16 d3, high; }",
     56},
    /* As two bf16, 16.0f is a 0 and a 16. */
    {MMA("", D, "{" D "}", ""), 16 + 8 * 16},
};

/* Runs `then` after one wgmma into D, and stores d3. */
static const struct outcome *run_sequel(const char *then)
{
    struct text body = {0};
    text_printf(&body,
                "mov.u32 y, ones; mad.lo.u32 x, t, 8, y; mov.u32 z, 0x3f803f80; st.shared.v2.u32 [x], {z, z};"
                "fence.proxy.async; bar.sync 0; { " REGISTERS ADD_TO(D) "%s cvt.rni.u32.f32 r, d3; }",
                then);
    const struct outcome *outcome = run((struct program){
        ".shared .align 128 .b8 ones[2048]; .func other() { .reg .b64 v;" REGISTERS ADD_TO(E) "}",
        text_string(&body), .threads = 256});
    text_free(&body);
    return outcome;
}

static void assert_sequel(const char *then, unsigned last)
{
    const struct outcome *outcome = run_sequel(then);
    ck_assert_str_eq(outcome->findings, "");
    ck_assert_int_eq(outcome->status, TCEMU_OK);
    assert_out(outcome, 256, last);
}

TEST_ROWS(an_accumulator_is_up_to_date_wherever_it_is_used, ARRAY_SIZE(sequels))
{
    assert_sequel(sequels[row].then, sequels[row].last);
}

TEST(a_kernel_may_have_any_number_of_accumulators)
{
    enum { COUNT = 40 };
    struct text then = {0};
    text_printf(&then, ".reg .b32 f<%d>;", 4 * COUNT);
    for (unsigned i = 0; i < 4 * COUNT; i++)
        text_printf(&then, "mov.b32 f%u, 0;", i);
    for (unsigned i = 0; i < 4 * COUNT; i += 4)
        text_printf(&then, ADD_TO("f%u, f%u, f%u, f%u"), i, i + 1, i + 2, i + 3);
    for (unsigned i = 0; i < 4 * COUNT; i++)
        text_printf(&then, "add.f32 d3, d3, f%u;", i);
    assert_sequel(text_string(&then), 16 + 16 * 4 * COUNT);
    text_free(&then);
}

TEST(an_accumulator_is_in_flight_until_a_wait_covers_its_latest_wgmma)
{
    assert_contains(
        run_sequel(
            "wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16 {" D
            "}, v, v, 1, 1, 1, 0, 0; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;")
            ->findings,
        "[registers-in-flight]");
}
