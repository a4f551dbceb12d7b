/* What comes between two wgmmas sees the first one's results. */
#include "tests/ptx/harness.h"

/* Each adds a product of ones over a K of 16. `a` is a descriptor or registers. */
#define MMA(guard, d, a, trans_a)                                                                        \
    "wgmma.fence.sync.aligned;" guard " wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16 {" d "}, " a \
    ", v, 1, 1, 1, " trans_a "0; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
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
    /* As two bf16, 16.0f is a 0 and a 16. */
    {MMA("", D, "{" D "}", ""), 16 + 8 * 16},
};

TEST_ROWS(an_accumulator_is_up_to_date_wherever_it_is_used, ARRAY_SIZE(sequels))
{
    struct text body = {0};
    text_printf(&body,
                "mov.u32 y, ones; mad.lo.u32 x, t, 8, y; mov.u32 z, 0x3f803f80; st.shared.v2.u32 [x], {z, z};"
                "fence.proxy.async; bar.sync 0; { " REGISTERS ADD_TO(D) "%s cvt.rni.u32.f32 r, d3; }",
                sequels[row].then);
    const struct outcome *outcome = run_clean((struct program){
        ".shared .align 128 .b8 ones[2048]; .func other() { .reg .b64 v;" REGISTERS ADD_TO(E) "}",
        text_string(&body), .threads = 256});
    assert_out(outcome, 256, sequels[row].last);
    text_free(&body);
}
