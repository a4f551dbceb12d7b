/* What sm_100a adds to a warp's loads, stores, reductions and matrix moves. */
#include <stdio.h>

#include "tests/ptx/harness.h"

#define SM100 .target = "sm_100a"
#define WORDS ".global .align 32 .u32 g[8] = {1, 2, 3, 4, 5, 6, 7, 8};"

static const struct {
    const char *body;
    uint32_t expected;
} values[] = {
    {"ld.global.nc.L2::evict_first.v8.b32 {x, _, _, _, _, y, _, r}, [g]; mad.lo.u32 r, r, y, x;", 49},
    {"ld.v4.b64 {u, _, _, v}, [g]; st.global.v4.b64 [g], {v, v, u, u}; ld.u32 r, [g+28];", 2},
    {"st.global.L1::no_allocate.v8.f32 [g], {b, b, b, b, b, b, 0f40000000, b}; ld.u32 r, [g+24];",
     0x40000000},
    {"st.global.v8.b32 [g], {_, _, 30, _, 50, _, _, _}; ld.v4.u32 {_, x, y, z}, [g]; mad.lo.u32 r, x, y, z;",
     64},
    {"st.async.release.gpu.global.u32 [g], 9; ld.u32 r, [g];", 9},
    {"red.async.release.sys.global.add.u32 [g+4], t; ld.u32 r, [g+4];", 2 + 31 * 16},
    /* 1, -6, 0.5 and 3 in e2m1, as CUTLASS packs and unpacks them */
    {"{ .reg .b8 c<4>; cvt.rn.satfinite.e2m1x2.f32 c0, 0f3F800000, 0fC2C80000; cvt.rn.satfinite.e2m1x2.f32 c1, 0.5, 3.0;"
     "mov.b32 r, {c0, c1, 0, c0}; }",
     0x2f00152f},
    {"{ .reg .b8 c<4>; mov.b32 {c0, c1, c2, c3}, 0x002f1500; cvt.rn.f16x2.e2m1x2 r, c2; }", 0x3c00c600},
    {"cvt.rs.satfinite.e4m3x4.f32 r, {1.0625, -1.0625, 500.0, 0.0}, 0x0001ffff;", 0x39b87e00},
    {"mov.b64 u, {0f3F800000, 0f40000000}; fma.rn.f32x2 v, u, u, u; mov.b64 {_, r}, v;", 0x40c00000},
    {"{ .reg .b16 h; mov.b16 h, 0x4000; fma.rn.f32.bf16 r, h, h, 1.0; }", 0x40a00000},
    {"max.f32 r, 1.0, -4.0, 2.0;", 0x40000000},
    {"max.abs.f32 r, 1.0, -4.0, 2.0;", 0x40800000},
/* Lane t has 8 - t, but lane 31 has NaN. */
#define LANES "sub.s32 x, 8, t; cvt.rn.f32.s32 x, x; setp.eq.u32 p, t, 31; @p mov.u32 x, -1;"
    {LANES "redux.sync.max.f32 r, x, -1;", 0x41000000},
    {LANES "redux.sync.min.f32 r, x, -1;", 0xc1b00000},
    {LANES "redux.sync.max.abs.f32 r, x, -1;", 0x41b00000},
    {LANES "redux.sync.min.abs.f32 r, x, -1;", 0},
    {LANES "redux.sync.min.NaN.f32 r, x, -1;", 0x7fffffff},
    {"shl.b32 x, t, 31; redux.sync.min.f32 r, x, -1;", 0x80000000},
    {"shl.b32 y, 1, t; mov.u32 x, -1; redux.sync.max.f32 r, x, y;", 0x7fffffff},
    {"shl.b32 y, 1, t; mov.f32 x, -2.0; redux.sync.max.abs.f32 r, x, y;", 0x40000000},
};

TEST_ROWS(every_lane_computes, ARRAY_SIZE(values))
{
    const struct outcome *outcome = run_clean((struct program){WORDS, values[row].body, SM100});
    assert_out(outcome, 32, values[row].expected);
}

static const struct {
    const char *target, *body, *finding;
} faults[] = {
    {"sm_100a", "ld.global.v4.b64 {u, v, _, _}, [out+16];", "[misaligned]"},
    {"sm_100a", "{ .local .align 32 .b8 l[32]; cvta.local.u64 v, l; st.v4.b64 [v], {u, u, u, u}; }",
     "only on global memory"},
    {"sm_100a", "add.f32x2 x, u, v;", "needs one of 64 bits"},
    {"sm_100a", "add.f32.f16 x, y, z;", "needs one of 16 bits"},
    {"sm_100a", "max.f16x2 x, y, z, z;", "only f32 takes a third source"},
    {"sm_100a", "cvt.rs.satfinite.e4m3x4.f32 x, {y, y}, z;", "a vector of four"},
    {"sm_100a", "ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8 {x}, [y];", "two registers for each matrix"},
    {"sm_100a", "cvt.rs.satfinite.e5m2x4.f32 x, {y, y, y, y}, z;", "[assumed]"},
    {"sm_90a", "max.f32 x, y, z, z;", "needs .target sm_100a"},
    {"sm_90a", "add.f32x2 u, u, v;", "needs .target sm_100a"},
    {"sm_90a", "ld.global.v4.b64 {u, v, _, _}, [out];", "needs .target sm_100a"},
    {"sm_100", "redux.sync.max.f32 x, y, -1;", "needs .target sm_100a"},
};

TEST_ROWS(a_wrong_use_is_a_finding, ARRAY_SIZE(faults))
{
    const struct outcome *outcome =
        run((struct program){.body = faults[row].body, .target = faults[row].target});
    assert_contains(outcome->findings, faults[row].finding);
}

/* Lane t addresses row 31 - t, whose bytes are 16 * (t % 16) + column, with the top bit flipped if t > 15. */
#define ROWS                                                                                         \
    ".reg .b32 d<4>; mov.u32 y, rows; xor.b32 x, t, 31; mad.lo.u32 y, x, 16, y; and.b32 x, t, 15;"   \
    "mad.lo.u32 d0, x, 0x10101010, 0x03020100; setp.gt.u32 p, t, 15; @p xor.b32 d0, d0, 0x80808080;" \
    "add.u32 d1, d0, 0x04040404; add.u32 d2, d1, 0x04040404; add.u32 d3, d2, 0x04040404;"            \
    "st.shared.v4.b32 [y], {d0, d1, d2, d3}; bar.warp.sync -1;"

/* What lanes 0, 6 and 31 get, read off CUTLASS's copy traits. */
static const struct {
    const char *instruction;
    uint32_t words[3];
} matrices[] = {
    {"ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8 {r, x}, [y]", {0x30201000, 0xb1a19181, 0xf7e7d7c7}},
    {"ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8 {x, r}, [y]", {0x38281808, 0xb9a99989, 0xffefdfcf}},
    {"ldmatrix.sync.aligned.m16n16.x2.trans.shared.b8 {x, x, r, z}, [y]",
     {0xb0a09080, 0x31211101, 0x77675747}},
    /* Elements 0, 1, 2, 3 ... of a row are the nibbles 0, t, 1, t ... */
    {"ldmatrix.sync.aligned.m8n16.x1.shared.b8x16.b4x16_p64 {r}, [y]", {0x00010000, 0x01050104, 0x07070706}},
    {"ldmatrix.sync.aligned.m8n16.x4.shared.b8x16.b4x16_p64 {x, r, z, z}, [y]",
     {0x08010800, 0x09050904, 0x0f070f06}},
    {"ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8x16.b4x16_p64 {x, r}, [y]",
     {0x04040404, 0x0b0a0908, 0x0f0e0d0c}},
    /* The bytes 00 01 02, 16 17 18 and 79 7a 7b, cut into 6 bits each. */
    {"ldmatrix.sync.aligned.m8n16.x1.shared.b8x16.b6x16_p32 {r}, [y]", {0x00200400, 0x06011c16, 0x1e372939}},
    /* Then lane t reads the third word of row t % 8 of the second matrix. */
    {"mad.lo.u32 x, t, 0x04040404, 0x03020100; stmatrix.sync.aligned.m16n8.x2.trans.shared.b8 [y], {d0, x};"
     "and.b32 x, t, 7; sub.u32 x, 23, x; mov.u32 y, rows; mad.lo.u32 y, x, 16, y; ld.shared.u32 r, [y+8]",
     {0x32221202, 0x3e2e1e0e, 0x3f2f1f0f}},
};

TEST_ROWS(byte_matrices_have_the_layouts_of_cutlass, ARRAY_SIZE(matrices))
{
    char body[1024];
    snprintf(body, sizeof body, "%s %s;", ROWS, matrices[row].instruction);
    const struct outcome *outcome =
        run_clean((struct program){".shared .align 16 .b8 rows[512];", body, SM100});
    const unsigned lanes[] = {0, 6, 31};
    for (size_t i = 0; i < ARRAY_SIZE(lanes); i++)
        ck_assert_msg(outcome->out[lanes[i]] == matrices[row].words[i], "lane %u has %08x", lanes[i],
                      outcome->out[lanes[i]]);
}
