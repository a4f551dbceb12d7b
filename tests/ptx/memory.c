/* Addresses, variables and moves. */
#include <sys/resource.h>

#include "tests/ptx/harness.h"

static const struct {
    const char *declarations, *body;
    uint32_t expected;
} cases[] = {
    {".const .s8 c[2] = {1, -2};", "ld.const.s8 r, [c+1];", 0xfffffffe},
    {".global .f32 g[2] = {1.5, -0f3F800000};", "ld.global.v2.b32 {_, r}, [g];", 0xbf800000},
    {".global .u32 g = 9; .global .u64 link = generic(g);", "ld.u64 v, [link]; ld.u32 r, [v];", 9},
    {".global .u32 g[4]; .global .u8 low[1] = {0xFF(generic(g)+8)};", "ld.global.u8 r, [low];", 8},
    {".global .u32 g[4] = {5};", "ld.global.u32 r, [ g + 12 ];", 0},
    {".shared .u32 s[4];", "st.u32 [s+8], 6; mov.u32 x, s; add.u32 x, x, 24; ld.shared.u32 r, [x+-16];", 6},
    {".shared .u32 s;", "ld.shared.u32 x, [s]; setp.eq.u32 p, x, 0xffffffff; @p mov.u32 r, 1;", 1},
    {".shared .b8 unused[64], s[3]; .extern .shared .align 16 .b8 dynamic[];",
     "mov.u32 x, s; mov.u32 r, dynamic;", 0x410},
    {".extern .shared .align 16 .b8 dynamic[];", "mov.u32 r, dynamic;", 0x400},
    {".shared .u32 s;",
     "cvta.shared.u64 v, s; isspacep.shared p, v; isspacep.global q, v; selp.u32 r, 2, 0, p; @q mov.u32 r, 0;",
     2},
    {"", "{ .local .u32 l[2]; cvta.local.u64 v, l; st.u32 [v+4], 3; ld.local.u32 r, [l+4]; }", 3},
    {"",
     "mov.b64 v, {0x11112222, 0x33334444}; { .reg .b16 h<4>; mov.b64 {h0, h1, h2, h3}, v; mov.b32 r, {h2, h1}; }",
     0x11114444},
    {".global .align 16 .u32 g[4] = {1, 2, 3, 4};",
     "{ .reg .b128 w; ld.global.b128 w, [g]; mov.b128 {u, v}, w; mov.b64 {_, r}, v; }", 4},
    {".global .align 16 .u32 g[4] = {1, 2, 3, 4};",
     "{ .reg .v4 .u32 w; ld.global.v4.u32 w, [g]; mov.u32 r, w.z; }", 3},
    {"", "mov.pred p, -1; selp.u32 r, (1 << 4) + 3 * 2, 010, p; selp.u32 x, 0, 010, !p; add.u32 r, r, x;",
     22 + 8},
    {".shared .u32 s;",
     "st.shared.u32 [s], 4; atom.shared.cas.b32 x, [s], 5, 9; atom.shared.cas.b32 x, [s], 4, 7; ld.shared.u32 r, [s];",
     7},
    {"", "mov.f32 r, 0d3FF8000000000000;", 0x3fc00000},
    {"", "mov.u32 r, WARP_SZ;", 32},
    {"", "mov.u32 x, %reserved_smem_offset_1; st.shared.u32 [x+284], 5; ld.shared.u32 r, [x+284];", 5},
};

TEST_ROWS(one_thread_computes, ARRAY_SIZE(cases))
{
    const struct outcome *outcome =
        run_clean((struct program){cases[row].declarations, cases[row].body, .threads = 1});
    ck_assert_uint_eq(outcome->out[0], cases[row].expected);
}

TEST(one_generic_access_reaches_three_memories)
{
    const struct outcome *outcome = run_clean((struct program){
        .declarations = ".shared .u32 s[32]; .global .u32 g[32];",
        .body =
            "{ .local .u32 l[32]; rem.u32 x, t, 3; cvta.global.u64 v, g; setp.eq.u32 p, x, 1; setp.eq.u32 q, x, 2;"
            "@p cvta.shared.u64 v, s; @q cvta.local.u64 v, l; mad.wide.u32 v, t, 4, v; st.u32 [v], t;"
            "@p cvta.to.shared.u64 v, v; @q cvta.to.local.u64 v, v; @p ld.shared.u32 r, [v]; @q ld.local.u32 r, [v];"
            "or.pred p, p, q; @!p ld.global.u32 r, [v]; }"});
    assert_out(outcome, 32, i);
}

/* Lane t reads word `first + t % 16 * step + t / 16 * jump`, and lane 29 one word further if it strays. */
static const struct {
    unsigned first, step, jump, strays;
    const char *finding;
} patterns[] = {
    {0, 1, 16, 0, NULL},
    {3, 1, 0, 0, NULL},
    {63, 0, 0, 0, NULL},
    {5, 0, 40, 0, NULL},
    {0, 2, 32, 0, NULL},
    {0, 1, 16, 1, NULL},
    {7, 0, 1, 1, NULL},
    {32, 1, 16, 0, NULL},
    {33, 1, 16, 0, "out-of-range"},
    {63, 0, 1, 0, "out-of-range"},
    {63, 0, 0, 1, "out-of-range"},
};

TEST_ROWS(a_warp_loads_words_in_any_pattern, 2 * ARRAY_SIZE(patterns))
{
    const unsigned first = patterns[row / 2].first, step = patterns[row / 2].step,
                   jump = patterns[row / 2].jump, strays = patterns[row / 2].strays;
    const char *space = row % 2 ? "shared" : "global", *finding = patterns[row / 2].finding;
    struct text declaration = {0}, body = {0};
    text_printf(&declaration, ".%s .u32 words[64];", space);
    text_printf(&body,
                "mov.u64 u, words; mad.wide.u32 v, t, 8, u; mad.lo.u32 x, t, 2, 100; st.%s.u32 [v], x;"
                "add.u32 x, x, 1; st.%s.u32 [v+4], x; bar.sync 0;"
                "and.b32 x, t, 15; mul.lo.u32 x, x, %u; shr.u32 y, t, 4; mad.lo.u32 x, y, %u, x;"
                "setp.eq.u32 p, t, 29; @p add.u32 x, x, %u; mad.wide.u32 v, x, 4, u; ld.%s.u32 r, [v+%u];",
                space, space, step, jump, strays, space, 4 * first);
    const struct outcome *outcome = run(
        (struct program){text_string(&declaration), text_string(&body), .option = "check", .value = "no"});
    if (finding)
        ck_assert_msg(strstr(outcome->findings, finding), "%s", outcome->findings);
    else
        assert_out(outcome, 32, 100 + first + i % 16 * step + i / 16 * jump + (i == 29) * strays);
    text_free(&declaration);
    text_free(&body);
}

TEST(a_move_of_a_vector_reads_all_before_it_writes)
{
    assert_out(run_clean((struct program){.body = "mov.u32 x, 5; mov.v2.u32 {x, r}, {t, x};"}), 32, 5);
}

/* The second may well get the host memory that the first has dirtied. */
TEST(a_variable_of_many_pages_starts_as_zeros)
{
    for (int round = 0; round < 2; round++)
        assert_out(run_clean((struct program){
                       ".global .u32 big[20000];",
                       "mov.u64 v, big; mad.wide.u32 v, i, 4, v; atom.global.exch.b32 r, [v], 7;",
                       .threads = 1000, .blocks = 20}),
                   20000, 0);
}

TEST(a_huge_variable_takes_only_the_memory_that_is_used)
{
    enum { HALF_OF_IT_IN_KB = 1 << 19 };
    struct rusage before, after;
    getrusage(RUSAGE_SELF, &before);
    assert_out(run_clean((struct program){".global .align 4 .b8 huge[1 << 30];",
                                          .body = "ld.global.u32 r, [huge + (1 << 29)];"}),
               32, 0);
    getrusage(RUSAGE_SELF, &after);
    ck_assert_int_lt(after.ru_maxrss - before.ru_maxrss, HALF_OF_IT_IN_KB);
}
