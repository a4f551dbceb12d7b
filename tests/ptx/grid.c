/* Many clusters: the order of their atomics, and waits between them. */
#include "tests/ptx/harness.h"

static const char *const thread_counts[] = {"1", "2", "7"};

TEST_ROWS(atomics_resolve_in_grid_order, ARRAY_SIZE(thread_counts))
{
    const struct outcome *outcome = run_clean((struct program){
        .declarations = ".global .u32 counter;",
        .body =
            "rem.u32 y, b, 5; mul.lo.u32 y, y, 300; DELAY: sub.s32 y, y, 1; setp.gt.s32 p, y, 0; @p bra DELAY;"
            "atom.global.add.u32 r, [counter], 1;",
        .blocks = 300,
        .option = "threads",
        .value = thread_counts[row]});
    assert_out(outcome, 300 * 32, i);
}

#define GRID_BARRIER                                                                                       \
    .declarations = ".global .u32 arrived;",                                                               \
    .body = "setp.eq.u32 p, t, 0; @p red.release.gpu.global.add.u32 [arrived], 1; mov.u32 y, %nctaid.x;\n" \
            "WAIT: ld.acquire.gpu.global.u32 r, [arrived]; setp.lt.u32 p, r, y; @p bra WAIT;"

/* Each block multiplies ones over a K of 16, and adds four of its results to the same four words. */
TEST_ROWS(blocks_multiply_side_by_side, ARRAY_SIZE(thread_counts))
{
    const struct outcome *outcome = run_clean((struct program){
        ".shared .align 128 .b8 ones[2048]; .shared .align 16 .u32 sums[128];",
        "mov.u32 y, ones; mad.lo.u32 x, t, 16, y; mov.u32 z, 0x3f803f80; st.shared.v4.u32 [x], {z, z, z, z};"
        "fence.proxy.async; bar.sync 0; mov.u64 v, ones; shr.u64 v, v, 4; or.b64 v, v, 0x1000080000;"
        "wgmma.fence.sync.aligned;"
        "wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16 {r, x, y, z}, v, v, 0, 1, 1, 0, 0;"
        "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; cvt.rni.u32.f32 r, r;"
        "mov.u32 y, sums; mad.lo.u32 x, t, 4, y; st.shared.u32 [x], r; fence.proxy.async; bar.sync 0;"
        "setp.eq.u32 p, t, 0; @p cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [out+16384], [sums], 16;"
        "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;",
        .threads = 128, .blocks = 32, .option = "threads", .value = thread_counts[row]});
    assert_out(outcome, 32 * 128 + 5, i < 32 * 128 ? 16 : i < 32 * 128 + 4 ? 32 * 16 : 0);
}

TEST_ROWS(resident_blocks_can_wait_for_each_other, ARRAY_SIZE(thread_counts))
{
    const struct outcome *outcome = run_clean(
        (struct program){GRID_BARRIER, .blocks = 40, .option = "threads", .value = thread_counts[row]});
    assert_out(outcome, 40 * 32, 40);
}

TEST(blocks_that_do_not_fit_the_chip_cannot)
{
    const struct outcome *outcome = run(
        (struct program){GRID_BARRIER, .blocks = 5, .dynamic_shared = 200000, .option = "sms", .value = "4"});
    ck_assert_int_eq(outcome->status, TCEMU_FAULT);
    assert_contains(outcome->findings, "test.ptx:7:");
    assert_contains(outcome->findings, "[deadlock]");
    assert_contains(outcome->findings, "1 more blocks cannot start");
}

TEST(a_block_may_wait_for_a_later_one_while_it_counts)
{
    const struct outcome *outcome = run_clean((struct program){
        .declarations = ".global .u32 turn = 9;",
        .body = "WAIT: add.u32 z, z, 1; ld.volatile.global.u32 r, [turn]; setp.ne.u32 p, r, b; @p bra WAIT;"
                "sub.u32 x, b, 1; st.volatile.global.u32 [turn], x;",
        .threads = 1,
        .blocks = 10});
    assert_out(outcome, 10, i);
}

TEST(a_block_may_change_memory_while_it_waits_for_a_later_one)
{
    const struct outcome *outcome = run_clean((struct program){
        .declarations = ".global .u32 flag, spins;",
        .body =
            "setp.eq.u32 p, b, 1; @p st.volatile.global.u32 [flag], 5;"
            "WAIT: red.global.add.u32 [spins], 1; ld.volatile.global.u32 r, [flag]; setp.eq.u32 p, r, 0; @p bra WAIT;",
        .threads = 1,
        .blocks = 2,
        .option = "max-steps",
        .value = "1000000"});
    assert_out(outcome, 2, 5);
}

TEST(a_wait_on_global_memory_may_time_out)
{
    const struct outcome *outcome = run_clean((struct program){
        .body =
            "WAIT: ld.volatile.global.u32 x, [out+400]; add.u32 r, r, 1; setp.lt.u32 p, r, 300000; @p bra WAIT;",
        .threads = 1});
    assert_out(outcome, 1, 300000);
}

TEST(blocks_that_count_their_tries_share_one_limit)
{
    const struct outcome *outcome = run((struct program){
        .body = "WAIT: ld.volatile.global.u32 x, [out]; add.u32 r, r, 1; setp.eq.u32 p, x, 0; @p bra WAIT;",
        .blocks = 100,
        .option = "max-steps",
        .value = "2000000"});
    assert_contains(outcome->findings, "was given 100000 instructions");
}

TEST_ROWS(the_first_faulty_block_is_the_one_reported, ARRAY_SIZE(thread_counts))
{
    const struct outcome *outcome = run((struct program){
        .body =
            "setp.eq.u32 p, b, 3; selp.u32 y, 50000, 0, p; DELAY: sub.s32 y, y, 1; setp.gt.s32 p, y, 0; @p bra DELAY;"
            "setp.ge.u32 p, b, 3; @p trap;",
        .blocks = 50,
        .option = "threads",
        .value = thread_counts[row]});
    assert_contains(outcome->findings, "in block (3,0,0)");
    ck_assert_ptr_null(strstr(strstr(outcome->findings, "[trap]") + 1, "[trap]"));
}

static const struct {
    struct program program;
    const char *reason;
} refused[] = {
    {{.body = "", .threads = 1025}, "larger than (1024,1024,64)"},
    {{.body = "", .blocks = 3, .cluster = 2}, "not a multiple of the cluster"},
    {{.body = "", .blocks = 32, .cluster = 32}, "more than 16 blocks"},
    {{.body = "", .dynamic_shared = 232449}, "limit of 232448"},
};

TEST_ROWS(a_launch_that_the_gpu_refuses_is_refused, ARRAY_SIZE(refused))
{
    const struct outcome *outcome = run(refused[row].program);
    ck_assert_int_eq(outcome->status, TCEMU_BAD_INPUT);
    assert_contains(outcome->findings, refused[row].reason);
    assert_contains(outcome->findings, "[invalid-launch]");
}
