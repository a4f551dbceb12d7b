/* Tensor memory, the rules of tcgen05, and cluster launch control. The sweep's oracle covers the layouts of
 * MMAs. */
#include "tests/ptx/harness.h"

#define SM100 .target = "sm_100a"
#define SHARED ".shared .align 1024 .b8 tile[16384]; .shared .align 16 .b32 slot[4]; .shared .b64 bar;"
#define ALLOC(group, columns) \
    "tcgen05.alloc.cta_group::" #group ".sync.aligned.shared::cta.b32 [slot], " #columns ";"
#define FREE(group, address, columns) \
    "tcgen05.dealloc.cta_group::" #group ".sync.aligned.b32 " #address ", " #columns ";"
#define LOAD(address) "tcgen05.ld.sync.aligned.32x32b.x1.b32 {r}, [" #address "];"
#define WARP(n) "shr.u32 z, t, 5; setp.eq.u32 p, z, " #n "; @p "
#define ONE "setp.eq.u32 p, t, 0; @p "
#define TILE "0x400000100040"
#define MMA(d, b, idesc) ONE "tcgen05.mma.cta_group::1.kind::f16 [" #d "], " TILE ", " b ", " #idesc ", 0;"

/* Fills lane l, column c of the first 8 columns with 256 * l + c. */
#define NUMBER_CELLS                                                                                           \
    WARP(0)                                                                                                    \
    ALLOC(1, 32)                                                                                               \
    "bar.sync 0; and.b32 y, t, 96; shl.b32 y, y, 16; shl.b32 x, t, 8; mov.u32 z, y;"                           \
    "FILL: tcgen05.st.sync.aligned.32x32b.x1.b32 [z], {x}; add.u32 x, x, 1; add.u32 z, z, 1; and.b32 r, z, 8;" \
    "setp.eq.u32 q, r, 0; @q bra FILL; tcgen05.wait::st.sync.aligned;"
#define DONE "tcgen05.wait::ld.sync.aligned; bar.sync 0;" WARP(0) FREE(1, 0, 32)
#define READING(instruction) NUMBER_CELLS "tcgen05.ld.sync.aligned." instruction ";" DONE

/* What threads 0, 1, 6, 17 and 63 get, read off the layouts in CUTLASS's copy_traits_sm100.hpp. */
static const struct {
    const char *body;
    uint32_t cells[5];
} loads[] = {
    {READING("32x32b.x2.b32 {x, r}, [y+2]"), {0x003, 0x103, 0x603, 0x1103, 0x3f03}},
    {READING("16x64b.x2.b32 {x, r}, [y]"), {0x002, 0x802, 0x103, 0xc02, 0x2f03}},
    {READING("16x128b.x1.b32 {x, r}, [y]"), {0x800, 0x801, 0x902, 0xc01, 0x2f03}},
    {READING("16x256b.x1.b32 {x, r, z, z}, [y+0x100000]"), {0x1001, 0x1003, 0x1105, 0x1403, 0x3707}},
    {READING("16x32bx2.x1.b32 {r}, [y+1], 4"), {0x001, 0x101, 0x601, 0x105, 0x2f05}},
    {READING("16x32bx2.x1.pack::16b.b32 {r}, [y], 2"),
     {0x10000, 0x1010100, 0x6010600, 0x1030102, 0x2f032f02}},
    {READING("32x32b.x1.b32 {r}, [5]"), {0x005, 0x105, 0x605, 0x1105, 0x3f05}},
};

TEST_ROWS(a_load_gives_each_thread_its_cell, ARRAY_SIZE(loads))
{
    static const unsigned threads[] = {0, 1, 6, 17, 63};
    const struct outcome *outcome =
        run_clean((struct program){SHARED, loads[row].body, .threads = 128, SM100});
    for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
        ck_assert_uint_eq(outcome->out[threads[i]], loads[row].cells[i]);
}

#define SYNC "tcgen05.fence::before_thread_sync; bar.sync 0; tcgen05.fence::after_thread_sync;"
#define WAIT "W: mbarrier.try_wait.parity.shared.b64 q, [bar], 0; @!q bra W;"

TEST(a_shift_moves_lanes_down_within_each_quarter)
{
    const struct outcome *outcome = run_clean((struct program){
        SHARED,
        ONE "mbarrier.init.shared.b64 [bar], 1;" NUMBER_CELLS SYNC ONE "tcgen05.shift.cta_group::1.down [0];"
            "@p tcgen05.commit.cta_group::1.mbarrier::arrive::one.b64 [bar];" WAIT LOAD(y + 7) DONE,
        .threads = 128, SM100});
    assert_out(outcome, 128, 256 * (i % 32 == 31 ? i : i + 1) + 7);
}

TEST(an_allocation_waits_for_room_and_takes_the_lowest)
{
    const struct outcome *outcome = run_clean((struct program){
        SHARED,
        "setp.lt.u32 p, t, 32; @!p bra OTHER;" ALLOC(1, 256)
            ALLOC(1, 256) "bar.arrive 1, 64;" ALLOC(1, 128) "ld.shared.u32 r, [slot];" FREE(1, 256, 128)
                FREE(1, 0, 256) "bra END;"
                                "OTHER: bar.sync 1, 64;" FREE(1, 256, 256) "END:",
        .threads = 64, SM100});
    assert_out(outcome, 32, 256);
}

static const struct {
    const char *id, *detail, *body;
    unsigned threads, cluster;
} faults[] = {
    {"tmem-allocation", "not 96", ALLOC(1, 96), 32, 0},
    {"tmem-allocation", "follows a smaller one", ALLOC(1, 32) ALLOC(1, 64), 32, 0},
    {"tmem-allocation", "gave that up here",
     "tcgen05.relinquish_alloc_permit.cta_group::1.sync.aligned;" ALLOC(1, 32), 32, 0},
    {"tmem-allocation", "columns 0-63 were allocated here", ALLOC(1, 64) FREE(1, 0, 32), 32, 0},
    {"tmem-allocation", "already freed", ALLOC(1, 64) FREE(1, 0, 64) FREE(1, 0, 64), 32, 0},
    {"tmem-allocation", "different columns", "shl.b32 x, 32, b;" ALLOC(2, x), 32, 2},
    {"deadlock", "for 32 columns of TMEM, of which 0 are free", ALLOC(1, 512) ALLOC(1, 32), 32, 0},
    {"deadlock", "for a warp of rank 1 to execute tcgen05.alloc", "setp.eq.u32 p, b, 0; @p " ALLOC(2, 32), 32,
     2},
    {"tmem-leak", "64 columns", ALLOC(1, 64), 32, 0},
    {"tmem-unallocated", "column 32, where nothing", ALLOC(1, 32) LOAD(32), 32, 0},
    {"tmem-unallocated", "column 3 was freed here", ALLOC(1, 32) FREE(1, 0, 32) LOAD(3), 32, 0},
    {"tmem-unallocated", "D in TMEM columns 0-63, of which only some", ALLOC(1, 32) MMA(0, TILE, 0x08100010),
     32, 0},
    {"out-of-range", "the last is 511", ALLOC(1, 512) LOAD(512), 32, 0},
    {"out-of-range", "of B", ALLOC(1, 32) MMA(0, "0x400000103000", 0x08020010), 32, 0},
    {"tmem-lane", "lanes 32-63, but warp 0 reaches only lanes 0-31", ALLOC(1, 32) LOAD(0x200000), 32, 0},
    {"tmem-lane", "(layout D) it must be 0", ALLOC(1, 32) MMA(0x100000, TILE, 0x08020010), 32, 0},
    {"wrong-threads", "only 1 executes it", ALLOC(1, 32) ONE LOAD(0), 32, 0},
    {"wrong-threads", "same address in every lane", ALLOC(1, 32) LOAD(t), 32, 0},
    {"cta-group", "the cluster has 1", ALLOC(2, 32), 32, 0},
    {"cta-group", "the first has cta_group::2", ALLOC(2, 32) MMA(0, TILE, 0x08020010), 32, 2},
    {"invalid-descriptor", "`m` (bits 24-28) is 256; with cta_group::1 it must be 64 or 128",
     MMA(0, TILE, 0x10020010), 32, 0},
    {"invalid-descriptor", "with bf16 inputs it must be f32", MMA(0, TILE, 0x08020480), 32, 0},
    {"invalid-descriptor", "of B, 0x0000000000100040, `version`", MMA(0, "0x100040", 0x08020010), 32, 0},
    {"invalid-descriptor", "only MN-major tf32", MMA(0, "0x2000400000100040", 0x08020010), 32, 0},
};

TEST_ROWS(a_broken_rule_is_a_finding, ARRAY_SIZE(faults))
{
    const struct outcome *outcome =
        run((struct program){SHARED, faults[row].body, faults[row].threads, faults[row].cluster,
                             faults[row].cluster, .dynamic_shared = 16384, SM100});
    assert_contains(outcome->findings, faults[row].detail);
    assert_contains(outcome->findings, faults[row].id);
    ck_assert_int_eq(outcome->status, TCEMU_FAULT);
}

TEST(an_assumption_is_one_warning_however_many_blocks_rely_on_it)
{
    const struct outcome *outcome = run((struct program){
        SHARED,
        ONE "mbarrier.init.shared.b64 [bar], 1;" ALLOC(1, 32)
            MMA(0, "0x4002400000100048",
                0x08020010) "@p tcgen05.commit.cta_group::1.mbarrier::arrive::one.b64 [bar]; bar.sync 0;" WAIT
                FREE(1, 0, 32),
        .blocks = 5, .option = "check", .value = "no", .dynamic_shared = 16384, SM100});
    ck_assert_msg(outcome->status == TCEMU_OK, "%s", outcome->findings);
    const char *warning = strstr(outcome->findings, "[assumed]");
    ck_assert_msg(warning && !strstr(warning + 1, "[assumed]"), "%s", outcome->findings);
}

#define SPARSE(metadata)                                                             \
    "mov.u32 x, " #metadata "; tcgen05.st.sync.aligned.32x32b.x1.b32 [16], {x};" ONE \
    "tcgen05.mma.sp.cta_group::1.kind::f16 [0], " TILE ", " TILE ", [16], 0x08020014, 0;"
#define COLLECTING(use, a) \
    ONE "tcgen05.mma.cta_group::1.kind::f16.collector::a::" use " [0], " a ", " TILE ", 0x08020010, 0;"

static const struct {
    const char *body, *assumed;
} unsettled[] = {
    {SPARSE(0x44444444), NULL},
    {SPARSE(0x44454444), "nibble"},
    {SPARSE(0), "nibble"},
    {"setp.eq.u32 p, t, 0; @p st.bulk [tile], 16384, 0;" SPARSE(0), NULL},
    {COLLECTING("fill", TILE) COLLECTING("lastuse", TILE), NULL},
    {COLLECTING("use", TILE), "collector"},
    {COLLECTING("fill", TILE) COLLECTING("lastuse", "0x400000100080"), "collector"},
    {MMA(0, "0x80400000100040", 0x08020010), "bits 53-60"},
    {ONE "tcgen05.mma.cta_group::1.kind::f16 [0], [4], " TILE ", 0x08020010, 0;", "overlaps D"},
    {"tcgen05.st.sync.aligned.16x32bx2.x2.b32 [0], 1, {t, t};", "overlap"},
};

TEST_ROWS(what_no_source_settles_is_marked, ARRAY_SIZE(unsettled))
{
    const struct outcome *outcome = run((struct program){SHARED, unsettled[row].body, .dynamic_shared = 16384,
                                                         .option = "check", .value = "no", SM100});
    ck_assert_int_eq(outcome->status, TCEMU_OK);
    if (unsettled[row].assumed)
        assert_contains(outcome->findings, unsettled[row].assumed);
    else
        ck_assert_str_eq(outcome->findings, "");
}

TEST(under_another_schedule_blocks_that_may_share_an_sm_do_not_get_column_0)
{
    const char *body = ALLOC(1, 32) "bar.sync 0; ld.shared.u32 r, [slot];" FREE(1, r, 32);
    ck_assert_uint_eq(
        run_clean((struct program){SHARED, body, .blocks = 200, .option = "schedule", .value = "1", SM100})
            ->out[0],
        480);
    ck_assert_uint_eq(run_clean((struct program){SHARED, body, .blocks = 200, .dynamic_shared = 150000,
                                                 .option = "schedule", .value = "1", SM100})
                          ->out[0],
                      0);
}

static const struct {
    const char *target, *body, *said;
    tcemu_status status;
} refusals[] = {
    {"sm_90a", ALLOC(1, 32), "needs .target sm_100a", TCEMU_BAD_INPUT},
    {"sm_100", ALLOC(1, 32), "needs .target sm_100a", TCEMU_BAD_INPUT},
    {"sm_100a", "wgmma.fence.sync.aligned;", "needs .target sm_90a", TCEMU_BAD_INPUT},
    {"sm_120a", "", "the target sm_120a is not modelled", TCEMU_NOT_MODELLED},
    {"sm_100a", "tcgen05.ld.sync.aligned.16x128b.x1.b32 {r}, [x];", "wrong number of registers",
     TCEMU_BAD_INPUT},
    {"sm_100a", "tcgen05.mma.cta_group::2.kind::f16 [x], u, v, y, {x, x, x, x}, p;", "8 with cta_group::2",
     TCEMU_BAD_INPUT},
    {"sm_100a", "tcgen05.mma.cta_group::1.kind::i8 [x], u, v, y, p, 2;", "scale-input-d", TCEMU_BAD_INPUT},
    {"sm_100a", "tcgen05.mma.cta_group::1.kind::mxf4nvf4.block_scale [x], u, v, y, [x], [x], p;",
     "needs .block16", TCEMU_BAD_INPUT},
    {"sm_100a", "tcgen05.mam.cta_group::1.kind::f16 [x], u, v, y, p;", "did you mean `mma`", TCEMU_BAD_INPUT},
    {"sm_100a", "tcgen05.ld.red.sync.aligned.32x32b.x2.min.u32 {x, y}, z, [x];", "not modelled",
     TCEMU_NOT_MODELLED},
};

TEST_ROWS(what_the_target_lacks_is_refused, ARRAY_SIZE(refusals))
{
    const struct outcome *outcome =
        run((struct program){SHARED, refusals[row].body, .target = refusals[row].target});
    assert_contains(outcome->findings, refusals[row].said);
    ck_assert_int_eq(outcome->status, refusals[row].status);
}

TEST(a_fixed_architecture_refuses_code_for_the_other)
{
    assert_contains(run((struct program){"", "", .option = "arch", .value = "sm_90a", SM100})->findings,
                    "does not run on sm_90a; use --arch sm_100a");
}

/* Each block stores its own index for every block whose work it does, with 1 added. */
TEST(running_clusters_share_out_those_that_have_not_started)
{
    const struct outcome *outcome = run_clean((struct program){
        SHARED,
        "{ .reg .b128 response; mov.u32 x, b; mov.u32 y, 0; mov.u32 z, %cluster_ctarank; mbarrier.init.shared.b64 [bar], 1;"
        "NEXT: mad.wide.u32 u, x, 4, out; add.u32 r, b, 1; red.global.add.u32 [u], r;"
        "mbarrier.arrive.expect_tx.shared.b64 _, [bar], 16; barrier.cluster.arrive; barrier.cluster.wait; setp.eq.u32 p, z, 0;"
        "@p clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.multicast::cluster::all.b128 [slot], [bar];"
        "W: mbarrier.try_wait.parity.shared.b64 q, [bar], y; @!q bra W; xor.b32 y, y, 1; ld.shared.b128 response, [slot];"
        "clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 p, response; fence.proxy.async;"
        "@p clusterlaunchcontrol.query_cancel.get_first_ctaid.v4.b32.b128 {x, _, _, _}, response;"
        "add.u32 x, x, z; @p bra NEXT; exit; }",
        .threads = 1, .blocks = 40, .cluster = 2, .dynamic_shared = 200000, .option = "sms", .value = "6",
        SM100});
    assert_out(outcome, 40, i % 6 + 1);
}
