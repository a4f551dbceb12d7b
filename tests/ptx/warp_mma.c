/* Misuses of mma.sync, wmma and the video instructions, and how far poison spreads through an mma.sync. The
 * sweep's records hold their results. */
#include "tests/ptx/harness.h"

#define MMA "mma.sync.aligned.m16n8k8.row.col"

static const struct {
    const char *body, *finding;
} misuses[] = {
    {MMA ".f16.f16.f16.f16 {x, y}, {x}, {z}, {x, y};", "A has the wrong number of registers"},
    {MMA ".f16.f16.f16.f32 {x, y}, {x, y}, {z}, {x, y, z, r};", "C and D must have one type"},
    {MMA ".f16.bf16.bf16.f16 {x, y}, {x, y}, {z}, {x, y};", "does not multiply these types"},
    {"mma.sync.aligned.m16n8k8.col.row.f16.f16.f16.f16 {x, y}, {x, y}, {z}, {x, y};",
     "the layouts are .row.col"},
    {"mma.sync.aligned.m16n8k0.row.col.f16.f16.f16.f16 {x, y}, {x, y}, {z}, {x, y};",
     "do not have that shape"},
    {"mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {x, y}, {x, y}, {z, z}, {x, y}, z, 4;",
     "selector"},
    {"mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {u, v}, {x}, {u}, {u, v};", "too narrow"},
    {"setp.lt.u32 p, t, 20; @p exit; " MMA ".f16.f16.f16.f16 {x, y}, {t, t}, {t}, {t, t};",
     "[wrong-threads]"},
    {"wmma.load.a.sync.aligned.col.m8n8k32.s4 {x}, [out];", "A is .row"},
    {"wmma.load.a.sync.aligned.row.m8n8k32.s4 {x}, [out], t;", "one address and one stride"},
    {"wmma.store.d.sync.aligned.row.m8n8k32.s32 [out], {t, t}, 16384;", "[out-of-range]"},
    {"vadd.u32.u32.u32 x, y.h2, z;", "a selector that this instruction does not take"},
    {"vadd4.u32.u32.u32 x, y.h10, z, z;", "a selector that this instruction does not take"},
    {"vadd.u32.u32.u32 x.b1, y, z;", "fourth operand"},
    {"vadd.u32.u32.u32 x, -y, z;", "only vmad"},
    {"vadd.u32.u32.u32 x, y.q, z;", "a selector such as"},
};

TEST_ROWS(a_misuse_is_named, ARRAY_SIZE(misuses))
{
    assert_contains(run((struct program){.body = misuses[row].body})->findings, misuses[row].finding);
}

#define LOAD_F16 \
    "{ .reg .b32 a<8>; wmma.load.a.sync.aligned.row.m16n16k16.f16 {a0, a1, a2, a3, a4, a5, a6, a7}, "
#define LOAD_S8 "{ wmma.load.a.sync.aligned.row.m16n16k16.s8 {x, y}, "

/* By the ISA, both start and stride are multiples of 32 bytes for f16 and of 8 for s8. By CUDA's programming
 * guide, the start is one of 32 and the stride of 16. */
static const struct {
    const char *body, *finding;
} storages[] = {
    {LOAD_F16 "[out+32], 24; }", NULL},
    {LOAD_S8 "[out+8], 24; }", NULL},
    {LOAD_F16 "[out+16], 16; }", "0, which is not a multiple of 32 [wmma-storage]"},
    {LOAD_F16 "[out], 20; }", "a stride of 20 elements, which is not a multiple of 8 [wmma-storage]"},
    {LOAD_F16 "[out], 8; }", "a stride of 8 elements, which is less than 16 [wmma-storage]"},
    {LOAD_S8 "[out+4], 16; }", "4, which is not a multiple of 8 [wmma-storage]"},
    {LOAD_F16 "[out], 17; }", "[misaligned]"},
};

TEST_ROWS(a_wmma_matrix_is_stored_as_the_isa_or_the_guide_says, ARRAY_SIZE(storages))
{
    const struct outcome *outcome = run((struct program){.body = storages[row].body});
    if (storages[row].finding)
        assert_contains(outcome->findings, storages[row].finding);
    else
        ck_assert_str_eq(outcome->findings, "");
}

/* x is unwritten in lane 5 alone: there it is part of row 1 of A, of column 1 of B, or of C[1][2..3]. */
#define IN_LANE_5 "setp.ne.u32 p, t, 5; mov.u32 x, 0; @!p ld.shared.u32 x, [junk];"
#define FROM_LANE(lane, from) "setp.eq.u32 p, t, " #lane "; @p st.global.u32 [out], " #from "; exit;"
#define FLOATS(a, b, c) \
    IN_LANE_5 MMA ".f32.f16.f16.f32 {y, z, r, i}, {" #a ", 0}, {" #b "}, {" #c ", 0, 0, 0};"
#define INTEGERS(b) IN_LANE_5 "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {y, z}, {x}, {" #b "}, {0, 0};"

static const struct {
    const char *body;
    bool is_spoilt;
} spreads[] = {
    {FLOATS(x, 0, 0) FROM_LANE(7, z), true},   {FLOATS(x, 0, 0) FROM_LANE(8, z), false},
    {FLOATS(x, 0, 0) FROM_LANE(7, r), false},  {FLOATS(0, x, 0) FROM_LANE(28, i), true},
    {FLOATS(0, x, 0) FROM_LANE(28, r), false}, {FLOATS(0, 0, x) FROM_LANE(5, y), true},
    {FLOATS(0, 0, x) FROM_LANE(5, z), false},  {FLOATS(0, 0, x) FROM_LANE(4, y), false},
    {INTEGERS(1) FROM_LANE(4, y), true},       {INTEGERS(0) FROM_LANE(4, y), false},
};

TEST_ROWS(poison_spoils_only_what_depends_on_it, ARRAY_SIZE(spreads))
{
    const struct outcome *outcome =
        run((struct program){".shared .align 16 .b8 junk[16];", .body = spreads[row].body});
    if (spreads[row].is_spoilt)
        assert_contains(outcome->findings, "[uninitialised]");
    else
        ck_assert_str_eq(outcome->findings, "");
}

TEST(a_constant_accumulator_has_the_accumulators_type)
{
    const struct outcome *outcome = run_clean(
        (struct program){.body = "mov.u32 x, 0x3c003c00;" MMA
                                 ".f32.f16.f16.f32 {r, y, z, z}, {x, x}, {x}, {0.5, 0.0, 0.0, 0.0};"});
    assert_out(outcome, 32, 0x41080000); /* 8.5 */
}

TEST(a_source_may_be_a_register_plus_a_constant)
{
    const struct outcome *outcome =
        run_clean((struct program){.body = "mov.b64 {x, y}, out+5; mad.lo.u32 r, t+1, 10, x-2;"});
    assert_out(outcome, 32, 10 * i + 13);
}
