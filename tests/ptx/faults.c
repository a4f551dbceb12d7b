/* A kernel that goes wrong gets a finding at its line, never a host fault or a hang. */
#include <unistd.h>

#include "base/file.h"
#include "tests/ptx/harness.h"

#define BAR ".shared .b64 bar; .shared .align 128 .b8 tile[256];"
#define INIT(count) "setp.eq.u32 p, t, 0; @p mbarrier.init.shared.b64 [bar], " #count "; bar.sync 0;"
#define WAIT "W: mbarrier.try_wait.parity.shared.b64 q, [bar], 0; @!q bra W;"
#define WGMMA(b)                                                                                     \
    "{ .reg .b32 d<4>; wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {d0, d1, d2, d3}, 0x40, " b \
    ", 0, 1, 1, 0, 0; }"

static const struct {
    const char *id, *detail;
    struct program program;
} cases[] = {
    {"out-of-range",
     "offset 262144 of an allocation of 262144 bytes",
     {"", "ld.global.u32 r, [out+262144];", .threads = 1}},
    {"out-of-range",
     "offset 16 of `table`, a variable of 16 bytes",
     {".const .u32 table[4];", "ld.const.u32 r, [table+16];", .threads = 1}},
    {"out-of-range",
     "offset -4 of `second`, a variable of 8 bytes",
     {".global .u32 first[4], second[2];", "st.global.u32 [second-4], r;", .threads = 1}},
    {"out-of-range", "null, freed or host pointer", {"", "mov.u64 v, 0; st.u32 [v], r;", .threads = 1}},
    {"out-of-range",
     "lane 16",
     {".shared .u32 s[16];", "mov.u32 x, s; mad.lo.u32 x, t, 4, x; st.shared.u32 [x], t;", .threads = 32}},
    {"out-of-range",
     "rank 2 in a cluster of 2",
     {BAR, "mapa.shared::cluster.u32 x, bar, 2; ld.shared::cluster.u32 r, [x];", .blocks = 2, .cluster = 2}},
    {"out-of-range", "bytes of stack", {"", "{ .local .u32 l[2]; st.local.u32 [l+8], t; }", .threads = 1}},
    {"out-of-range", "add .shared", {BAR, "mov.u64 v, bar; mbarrier.init.b64 [v], 1;", .threads = 1}},
    {"out-of-range", "of B", {BAR, WGMMA("0x3f00"), .threads = 128, .dynamic_shared = 4096}},
    {"misaligned", "not a multiple of 16", {"", "ld.global.v4.u32 {x, y, z, r}, [out+8];", .threads = 1}},
    {"trap", "lanes 3-31", {"", "setp.gt.u32 p, t, 2; @p trap;", .threads = 32}},
    {"mbarrier-uninitialised", "`bar` (shared 0x400)", {BAR, WAIT, .threads = 1}},
    {"mbarrier-count",
     "2 more arrivals when 1 of its 1",
     {BAR, INIT(1) "mbarrier.arrive.shared.b64 _, [bar], 2;", .threads = 1}},
    {"invalid-operand", "multiple of 32, not 48", {"", "bar.sync 1, 48;", .threads = 64}},
    {"invalid-operand", "no function", {"", "P: .callprototype _ (); call out, (), P;", .threads = 1}},
    {"wrong-threads",
     "only 16 execute it",
     {BAR, "setp.lt.u32 p, t, 16; @p ldmatrix.sync.aligned.m8n8.x1.shared.b16 {r}, [tile];", .threads = 32}},
    {"wrong-threads", "only 64 threads", {BAR, WGMMA("0x40"), .threads = 64, .dynamic_shared = 4096}},
    {"wrong-threads",
     "descriptors of B",
     {BAR, "shr.u32 x, t, 5; mad.wide.u32 v, x, 1, 0x40;" WGMMA("v"), .threads = 128,
      .dynamic_shared = 4096}},
    {"deadlock",
     "warps 0-1 wait for `bar` (shared 0x400) phase 0: 64 of 65 arrivals",
     {BAR, INIT(65) "mbarrier.arrive.shared.b64 _, [bar];" WAIT, .threads = 64}},
    {"deadlock",
     "1 of 1 arrivals, 128 of 256 bytes",
     {BAR,
      INIT(
          1) "@p mbarrier.arrive.expect_tx.shared.b64 _, [bar], 256;"
             "@p cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [tile], [out], 128, [bar];" WAIT,
      .threads = 32}},
    {"deadlock",
     "counts its tries",
     {BAR, INIT(1) "W: add.u32 r, r, 1; mbarrier.try_wait.parity.shared.b64 q, [bar], 0; @!q bra W;",
      .threads = 1, .option = "max-steps", .value = "1000000"}},
    {"deadlock", "64 of 96 threads have arrived", {"", "bar.sync 3, 96;", .threads = 64}},
    {"wrong-threads",
     "not reached by warp 3",
     {BAR, "setp.ge.u32 p, t, 96; @p exit;" WGMMA("0x40"), .threads = 128, .dynamic_shared = 4096}},
    {"deadlock",
     "which took another path",
     {"", "setp.lt.u32 p, t, 4; @p bar.warp.sync -1; bar.sync 0;", .threads = 32}},
    {"deadlock",
     "at the cluster barrier: 1 of 2",
     {"", "setp.eq.u32 p, b, 0; @p barrier.cluster.arrive; barrier.cluster.wait;", .blocks = 2,
      .cluster = 2}},
    {"deadlock", "a loop that nothing can end", {"", "L: xor.b32 r, r, 1; bra L;", .threads = 64}},
    {"deadlock",
     "a loop that nothing can end",
     {"", "L: ld.volatile.global.u32 x, [out]; setp.eq.u32 p, x, 0; @p bra L;", .blocks = 3}},
    {"deadlock",
     "which took another path",
     {"", "setp.lt.u32 p, t, 4; @p barrier.sync 1; @!p barrier.sync 2;", .threads = 32}},
    {"step-limit",
     "--max-steps",
     {"", "L: add.u32 r, r, 1; bra L;", .option = "max-steps", .value = "100000"}},
};

TEST_ROWS(a_fault_is_a_finding, ARRAY_SIZE(cases))
{
    const struct outcome *outcome = run(cases[row].program);
    assert_contains(outcome->findings, cases[row].detail);
    assert_contains(outcome->findings, cases[row].id);
    ck_assert_msg(strncmp(outcome->findings, "test.ptx:6:", 11) == 0, "%s", outcome->findings);
    ck_assert_int_eq(outcome->status, TCEMU_FAULT);
}

TEST(endless_recursion_overflows_the_emulated_stack)
{
    assert_contains(run((struct program){".func f() { call f; }", "call f;", .threads = 1})->findings,
                    "[stack-overflow]");
}

TEST(a_finding_names_the_line_that_the_code_was_inlined_into)
{
    const struct outcome *outcome = run((struct program){
        ".file 1 \"gemm.cu\" .file 2 \"wrappers.h\"",
        ".loc 1 88 5\n.loc 2 10 1, function_name $L0, inlined_at 1 88 5\n.loc 2 3 1, function_name $L1+4, inlined_at 2 10 1\ntrap;",
        .threads = 1});
    assert_contains(outcome->findings, "gemm.cu:88: error:");
    assert_contains(outcome->findings, "test.ptx:9:1: note:");
}

TEST(a_finding_stays_in_an_inlined_function_that_is_no_wrapper)
{
    const struct outcome *outcome = run((struct program){
        ".file 1 \"gemm.cu\"",
        ".loc 1 88 5\n.loc 1 40 1, function_name $L0, inlined_at 1 88 5\nbar.sync 0;\n"
        ".loc 1 41 1, function_name $L0, inlined_at 1 88 5\nbar.sync 0;\n"
        ".loc 1 42 1, function_name $L0, inlined_at 1 88 5\n.loc 1 7 1, function_name $L1, inlined_at 1 42 1\nbar.sync 1, 48;",
        .threads = 64});
    assert_contains(outcome->findings, "gemm.cu:42: error:");
    assert_contains(outcome->findings, "gemm.cu:88: note: inlined here");
}

#define MMA_HPP "/opt/cuda/include/crt/mma.hpp"
#define THREE_BARRIERS_INLINED                                   \
    ".loc 1 88 5\n.loc 2 40 1, inlined_at 1 88 5\nbar.sync 0;\n" \
    ".loc 2 41 1, inlined_at 1 88 5\nbar.sync 0;\n.loc 2 42 1, inlined_at 1 88 5\nbar.sync 1, 48;"
#define CALLED_THROUGH_TWO ".func g() { .loc 2 42 1\nbar.sync 1, 48; }\n.func f() { .loc 2 7 1\ncall g; }"

static const struct {
    const char *declarations, *body, *heading;
} headers[] = {
    {".file 1 \"gemm.cu\" .file 2 \"" MMA_HPP "\"", THREE_BARRIERS_INLINED, "gemm.cu:88: error:"},
    {".file 1 \"/opt/cuda/include/cccl/cub/sort.cuh\" .file 2 \"" MMA_HPP "\"", THREE_BARRIERS_INLINED,
     "mma.hpp:42: error:"},
    {".file 1 \"gemm.cu\" .file 2 \"" MMA_HPP "\"" CALLED_THROUGH_TWO, ".loc 1 88 5\ncall f;",
     "gemm.cu:88: error:"},
    {".file 1 \"gemm.cu\" .file 2 \"own.cuh\"" CALLED_THROUGH_TWO, ".loc 1 88 5\ncall f;",
     "own.cuh:42: error:"},
};

TEST_ROWS(a_finding_leaves_the_toolkits_headers_for_the_programs_line, ARRAY_SIZE(headers))
{
    assert_contains(
        run((struct program){headers[row].declarations, headers[row].body, .threads = 64})->findings,
        headers[row].heading);
}

TEST(overloads_that_other_functions_call_do_not_make_a_wrapper_substantial)
{
    const struct outcome *outcome = run((struct program){
        ".file 1 \"gemm.cu\"\n"
        ".func f() { .loc 1 88 5\n.loc 1 40 1, function_name $L0, inlined_at 1 88 5\nbar.sync 0; }\n"
        ".func g() { .loc 1 88 5\n.loc 1 41 1, function_name $L1, inlined_at 1 88 5\nbar.sync 0; }",
        ".loc 1 88 5\n.loc 1 42 1, function_name $L2, inlined_at 1 88 5\nbar.sync 1, 48;", .threads = 64});
    assert_contains(outcome->findings, "gemm.cu:88: error:");
}

static const char *const unmodelled[] = {
    "tex.1d.v4.s32.s32 {x, y, z, r}, [out, {t}];",
    "multimem.st.relaxed.sys.u32 [out], x;",
    "mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f16.e2m1.e2m1.f16 {x, y}, {x, x, x, x}, {z, z}, {x, y};",
    "mov.u32 r, %envreg3;",
    "call cudaLaunchDevice;",
};

TEST_ROWS(what_is_not_modelled_matters_only_when_it_is_reached, ARRAY_SIZE(unmodelled))
{
    const struct outcome *outcome =
        run((struct program){".extern .func cudaLaunchDevice();", unmodelled[row], .threads = 1});
    ck_assert_int_eq(outcome->status, TCEMU_NOT_MODELLED);
    assert_contains(outcome->findings, "test.ptx:6:");

    struct text skipped = {0};
    text_printf(&skipped, "bra PAST; %s PAST:", unmodelled[row]);
    run_clean((struct program){".extern .func cudaLaunchDevice();", skipped.data, .threads = 1});
    text_free(&skipped);
}

TEST(a_launch_with_no_tensor_core_work_is_recorded_too)
{
    char path[] = "/tmp/tcemu-recording-XXXXXX";
    close(mkstemp(path));
    const struct outcome *outcome =
        run((struct program){.body = "bar.sync 3, 96;", .option = "record", .value = path});
    ck_assert_int_eq(outcome->status, TCEMU_FAULT);
    struct text trace = {0};
    struct findings findings = {0};
    ck_assert_int_eq(file_read(path, &trace, &findings), TCEMU_OK);
    unlink(path);
    assert_contains(text_string(&trace), "bar.sync 3, 96");
    text_free(&trace);
}
