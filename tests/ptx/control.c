/* Divergence, calls and printf. Expected values are worked out in C beside each test. */
#include "tests/ptx/harness.h"

static uint32_t collatz_steps(uint32_t n)
{
    uint32_t steps = 0;
    for (; n != 1; steps++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    return steps;
}

TEST(lanes_leave_a_loop_at_different_times)
{
    const struct outcome *outcome = run_clean((struct program){
        .threads = 100,
        .body =
            "add.u32 x, t, 1;"
            "AGAIN: setp.eq.u32 p, x, 1; @p bra DONE; add.u32 r, r, 1; and.b32 y, x, 1; setp.eq.u32 q, y, 1; @q bra ODD;"
            "shr.u32 x, x, 1; bra AGAIN; ODD: mad.lo.u32 x, x, 3, 1; bra AGAIN; DONE:"});
    assert_out(outcome, 101, i < 100 ? collatz_steps(i + 1) : 0);
}

TEST(lanes_rejoin_after_a_block_that_is_placed_later)
{
    const struct outcome *outcome = run_clean(
        (struct program){.body = "setp.lt.u32 p, t, 5; @p bra COLD; JOIN: activemask.b32 r; bra END;"
                                 "COLD: activemask.b32 x; bra JOIN; END: @p xor.b32 r, r, x;"});
    assert_out(outcome, 32, i < 5 ? ~0x1fU : ~0U);
}

TEST(a_value_that_lives_across_a_loop_keeps_its_row)
{
    const struct outcome *outcome = run_clean((struct program){
        .body =
            "{ .reg .b32 a<4>; mov.u32 x, 0; bra TEST; BODY: add.u32 a1, x, 1; mul.lo.u32 a2, a1, a1; add.u32 r, r, a2;"
            "add.u32 r, r, a0; mov.u32 x, a1; TEST: setp.eq.u32 p, x, 0; @p mov.u32 a0, t; setp.lt.u32 p, x, 3; @p bra BODY; }"});
    assert_out(outcome, 32, 1 + 4 + 9 + 3 * i);
}

TEST(an_indexed_branch_goes_where_each_lane_says)
{
    const struct outcome *outcome =
        run_clean((struct program){.body = "rem.u32 x, t, 3; LIST: .branchtargets A,\nB, C; brx.idx x, LIST;"
                                           "A: add.u32 r, r, 100; B: add.u32 r, r, 10; C: add.u32 r, r, 1;"});
    assert_out(outcome, 32, i % 3 == 0 ? 111 : i % 3 == 1 ? 11 : 1);
}

TEST(labels_and_registers_belong_to_their_scope)
{
    const struct outcome *outcome = run_clean((struct program){
        .body =
            "mov.u32 x, 7; { .reg .b32 x; mov.u32 x, 0; L: add.u32 x, x, 1; setp.lt.u32 p, x, 3; @p bra L; add.u32 r, r, x; }"
            "{ bra L; trap; L: add.u32 r, r, x; }"});
    assert_out(outcome, 32, 10);
}

static uint32_t fibonacci(uint32_t n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

TEST(recursion_diverges_and_returns)
{
    const struct outcome *outcome = run_clean((struct program){
        .declarations =
            ".func (.param .b32 result) fib(.param .b32 n) { .reg .b32 a, b, c; .reg .pred p; .local .b32 saved;"
            "ld.param.b32 a, [n]; st.param.b32 [result], a; setp.lt.u32 p, a, 2; @p ret; st.local.b32 [saved], a;"
            "{ .param .b32 in, back; sub.u32 a, a, 1; st.param.b32 [in], a; call (back), fib, (in); ld.param.b32 b, [back];"
            "ld.local.b32 a, [saved]; sub.u32 a, a, 2; st.param.b32 [in], a; call (back), fib, (in); ld.param.b32 c, [back]; }"
            "add.u32 b, b, c; st.param.b32 [result], b; ret; }",
        .body =
            "{ .param .b32 in, back; rem.u32 x, t, 12; st.param.b32 [in+0], x; call.uni (back),\nfib,\n(\nin\n); ld.param.b32 r, [back]; }"});
    assert_out(outcome, 32, fibonacci(i % 12));
}

TEST(an_indirect_call_takes_registers)
{
    const struct outcome *outcome = run_clean((struct program){
        .declarations = ".func (.reg .b32 d) twice(.reg .b32 a) { add.u32 d, a, a; }"
                        ".func (.reg .b32 d) square(.reg .b32 a) { mul.lo.u32 d, a, a; ret; }"
                        ".global .u64 table[] = {twice, square};",
        .body = "and.b32 x, t, 1; mov.u64 v, table; mad.wide.u32 v, x, 8, v; ld.global.u64 v, [v];"
                "P: .callprototype (.reg .b32 _) _ (.reg .b32 _); call (r), v, (t), P;"});
    assert_out(outcome, 32, i % 2 ? i * i : 2 * i);
}

TEST(printf_formats_as_c_does_and_in_grid_order)
{
    const struct outcome *outcome = run_clean((struct program){
        .declarations =
            ".extern .func (.param .b32 n) vprintf(.param .b64 f, .param .b64 a);"
            /* "%d|%5.2f|%s|%llx%%\n" and "hi" */
            ".global .b8 format[20] = {37,100,124,37,53,46,50,102,124,37,115,124,37,108,108,120,37,37,10};"
            ".global .b8 word[3] = {104, 105};",
        .body =
            "{ .local .align 8 .b8 packed[32]; .param .b64 f, a; .param .b32 n; sub.s32 x, i, 1;"
            "st.local.u32 [packed], x; st.local.f64 [packed+8], 2.5; cvta.global.u64 v, word; st.local.u64 [packed+16], v;"
            "st.local.u64 [packed+24], 0xabcdef0123; cvta.global.u64 v, format; st.param.b64 [f], v;"
            "cvta.local.u64 v, packed; st.param.b64 [a], v; call (n), vprintf, (f, a); ld.param.b32 r, [n]; }",
        .threads = 1,
        .blocks = 3});
    ck_assert_str_eq(outcome->printed,
                     "-1| 2.50|hi|abcdef0123%\n0| 2.50|hi|abcdef0123%\n1| 2.50|hi|abcdef0123%\n");
    assert_out(outcome, 3, 4);
}
