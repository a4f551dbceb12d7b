/* Warps, blocks and clusters working together. Each runs round robin and under other schedules. */
#include "tests/ptx/harness.h"

static const char *const seeds[] = {"0", "1", "2", "3"};

static const struct outcome *run_scheduled(int row, struct program program)
{
    program.option = "schedule";
    program.value = seeds[row];
    return run_clean(program);
}

TEST_ROWS(a_barrier_orders_shared_memory_and_ignores_exited_warps, ARRAY_SIZE(seeds))
{
    const struct outcome *outcome = run_scheduled(
        row,
        (struct program){
            .declarations = ".shared .u32 s[80];",
            .body =
                "setp.ge.u32 p, t, 80; @p exit; mov.u32 y, s; mad.lo.u32 x, t, 4, y; st.shared.u32 [x], t; bar.sync 0;"
                "sub.u32 x, 79, t; mad.lo.u32 x, x, 4, y; ld.shared.u32 r, [x];",
            .threads = 160});
    assert_out(outcome, 160, i < 80 ? 79 - i : 0);
}

TEST_ROWS(a_barrier_counts_votes, ARRAY_SIZE(seeds))
{
    const struct outcome *outcome = run_scheduled(
        row,
        (struct program){
            .body =
                "setp.lt.u32 p, t, 37; bar.red.popc.u32 r, 1, !p; barrier.red.and.pred q, 1, 96, p; @q add.u32 r, r, 100;"
                "bar.red.or.pred q, 0, p; @q add.u32 r, r, 1000;",
            .threads = 96});
    assert_out(outcome, 96, 1059);
}

TEST_ROWS(lanes_meet_at_different_instructions, ARRAY_SIZE(seeds))
{
    const struct outcome *outcome = run_scheduled(
        row,
        (struct program){
            .body =
                "setp.lt.u32 p, t, 16; @p bra LOW; add.u32 x, t, 100; shfl.sync.bfly.b32 r, x, 16, 31, -1; barrier.sync 0; bra END;"
                "LOW: shfl.sync.bfly.b32 y, t, 16, 31, -1; mov.u32 r, y; bar.cta.sync 0; END:"});
    assert_out(outcome, 32, i < 16 ? 116 + i : i - 16);
}

TEST(halves_of_a_warp_have_their_own_masks)
{
    const struct outcome *outcome = run_clean((struct program){
        .body =
            "setp.lt.u32 p, t, 16; selp.b32 x, 0xffff, 0xffff0000, p; redux.sync.add.u32 r, t, x; elect.sync y|q, x; @q mov.u32 r, y;"});
    assert_out(outcome, 32, i % 16 == 0 ? i : i < 16 ? 120 : 376);
}

TEST_ROWS(lanes_of_one_warp_take_a_lock_in_turn, ARRAY_SIZE(seeds))
{
    const struct outcome *outcome = run_scheduled(
        row,
        (struct program){
            .declarations = ".global .u32 lock, total;",
            .body =
                "SPIN: atom.acquire.gpu.global.cas.b32 x, [lock], 0, 1; setp.ne.u32 p, x, 0; @p bra SPIN;"
                "ld.global.u32 x, [total]; add.u32 x, x, 1; st.global.u32 [total], x; st.release.gpu.global.u32 [lock], 0;"
                "bar.sync 0; ld.global.u32 r, [total];",
            .threads = 64});
    assert_out(outcome, 64, 64);
}

TEST_ROWS(mbarrier_phases_pace_a_producer_and_a_consumer, ARRAY_SIZE(seeds))
{
    const struct outcome *outcome = run_scheduled(
        row,
        (struct program){
            .declarations = ".shared .b64 full, empty; .shared .u32 slot;",
            .body =
                "setp.eq.u32 p, t, 0; @p mbarrier.init.shared.b64 [full], 1; @p mbarrier.init.shared.b64 [empty], 32; bar.sync 0;"
                "mov.u32 x, 0; setp.ge.u32 q, t, 32; @q bra CONSUME; @!p bra END;"
                "PRODUCE: not.b32 y, x; W0: mbarrier.try_wait.parity.shared.b64 q, [empty], y; @!q bra W0; add.u32 x, x, 1;"
                "st.shared.u32 [slot], x; mbarrier.arrive.shared.b64 _, [full]; setp.lt.u32 q, x, 10; @q bra PRODUCE; bra END;"
                "CONSUME: mbarrier.try_wait.parity.shared.b64 q, [full], x; @!q bra CONSUME; ld.shared.u32 y, [slot]; add.u32 r, r, y;"
                "mbarrier.arrive.shared.b64 _, [empty]; add.u32 x, x, 1; setp.lt.u32 q, x, 10; @q bra CONSUME; END:",
            .threads = 64});
    assert_out(outcome, 64, i < 32 ? 0 : 55);
}

TEST(bytes_may_come_before_they_are_expected)
{
    const struct outcome *outcome = run_clean((struct program){
        .declarations =
            ".shared .b64 bar; .shared .align 16 .u32 tile[4]; .global .align 16 .u32 data[4] = {1, 2, 3, 4};",
        .body =
            "mbarrier.init.shared.b64 [bar], 1;"
            "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [data], 16, [bar];"
            "mbarrier.test_wait.parity.shared.b64 p, [bar], 0; @p trap; mbarrier.arrive.expect_tx.shared.b64 v, [bar], 16;"
            "mbarrier.test_wait.shared.b64 p, [bar], v; @!p trap; ld.shared.u32 r, [tile+8];",
        .threads = 1});
    ck_assert_uint_eq(outcome->out[0], 3);
}

TEST(a_wait_that_gives_up_is_no_deadlock)
{
    const struct outcome *outcome = run_clean((struct program){
        .declarations = ".shared .b64 bar;",
        .body =
            "mbarrier.init.shared.b64 [bar], 1; TRY: mbarrier.try_wait.parity.shared.b64 p, [bar], 0; @p trap;"
            "add.u32 r, r, 1; setp.lt.u32 p, r, 5000; @p bra TRY;"
            "mov.u64 u, %clock64; add.u64 u, u, 100000000; SLEEP: mov.u64 v, %clock64; setp.lt.u64 p, v, u; @p bra SLEEP;",
        .threads = 1});
    ck_assert_uint_eq(outcome->out[0], 5000);
}

TEST(a_lane_that_spins_on_a_plain_load_lets_the_others_run)
{
    const struct outcome *outcome = run_clean((struct program){
        .declarations = ".global .u32 flag;",
        .body =
            "setp.eq.u32 p, t, 0; @p bra SET; SPIN: ld.global.u32 r, [flag]; setp.eq.u32 q, r, 0; @q bra SPIN; bra END;"
            "SET: st.global.u32 [flag], 7; END:"});
    assert_out(outcome, 32, i ? 7 : 0);
}

TEST(delay_loops_are_no_deadlock)
{
    const struct outcome *outcome = run_clean((struct program){
        .body =
            "{ .local .u32 count; cvta.local.u64 v, count; st.volatile.u32 [v], r;"
            "COUNT: ld.volatile.u32 r, [v]; add.u32 r, r, 1; st.volatile.u32 [v], r; setp.lt.u32 p, r, 300000; @p bra COUNT; }"
            "SLEEP: mov.u32 x, %clock; setp.lt.u32 p, x, 9000000; mov.u32 x, %laneid; @p bra SLEEP; add.u32 r, r, x;",
        .threads = 1});
    ck_assert_uint_eq(outcome->out[0], 300000);
}

TEST_ROWS(blocks_of_a_cluster_read_each_other, ARRAY_SIZE(seeds))
{
    const struct outcome *outcome = run_scheduled(
        row,
        (struct program){
            .declarations = ".shared .u32 s;",
            .body =
                "st.shared.u32 [s], b; barrier.cluster.arrive; barrier.cluster.wait; mov.u32 x, %cluster_ctarank; xor.b32 x, x, 3;"
                "mov.u32 y, s; mapa.shared::cluster.u32 z, y, x; ld.shared::cluster.u32 r, [z];"
                "and.b32 y, y, 0xfeffffff; ld.shared::cluster.u32 x, [y]; mad.lo.u32 r, x, 100, r;"
                "barrier.cluster.arrive.aligned; barrier.cluster.wait.aligned;",
            .threads = 64,
            .blocks = 8,
            .cluster = 4});
    assert_out(outcome, 512, (i / 64 ^ 3) + 100 * (i / 64 & ~1U));
}

/* A race by the rules, which the checker reports; but no GPU loses it, so the kernel must end. */
TEST(a_warp_that_only_watches_an_mbarrier_sees_every_phase)
{
    const struct outcome *outcome = run((struct program){
        ".shared .b64 bar; .shared .align 16 .b8 tile[16];",
        "setp.eq.u32 p, t, 0; @p mbarrier.init.shared.b64 [bar], 1; bar.sync 0;"
        "NEXT: @p mbarrier.arrive.expect_tx.shared.b64 _, [bar], 16;"
        "@p cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [out+1024], 16, [bar];"
        "W: mbarrier.try_wait.parity.shared.b64 q, [bar], r; @!q bra W; add.u32 r, r, 1; setp.lt.u32 q, r, 6; @q bra NEXT;",
        .threads = 64});
    assert_contains(outcome->findings, "[mbarrier-lapped]");
    assert_out(outcome, 64, 6);
}
