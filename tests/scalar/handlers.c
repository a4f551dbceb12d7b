/* The scalar handlers, called directly on rows of registers. */
#include <inttypes.h>

#include "ptx/spelling.h"
#include "tests/scalar/bench.h"
#include "verify/scalar/bounds.h"
#include "verify/scalar/inputs.h"

/* With random bits above each value, which a handler must ignore. */
static void load_inputs(struct bench *bench, const struct scalar_form *form, size_t first,
                        struct random *random)
{
    for (unsigned lane = 0; lane < WARP_LANES; lane++) {
        uint64_t sources[SCALAR_MAX_SOURCES];
        scalar_input(form, &(struct sweep_case){.number = 1}, first + lane, sources);
        for (unsigned i = 0; i < form->source_count; i++)
            bench->registers[bench->first_source + i].lane[lane] =
                sources[i] | (random_next(random) & ~low_mask(type_bits(form->sources[i].type)));
    }
}

static void compare_with_plain(struct bench *bench, const struct scalar_form *form)
{
    struct random random = {1};
    for (size_t first = 0; first < form->input_count; first += WARP_LANES) {
        load_inputs(bench, form, first, &random);
        bench->exec.lanes = first % 256 ? ALL_LANES : (uint32_t)random_next(&random) | 1;
        struct row before = bench->registers[0];
        bench->insn.form->execute(&bench->exec, &bench->insn);
        struct row plain = bench->registers[0];
        bench->registers[0] = before;
        bench->insn.execute(&bench->exec, &bench->insn);
        for (unsigned lane = 0; lane < WARP_LANES; lane++)
            if ((plain.lane[lane] ^ bench->registers[0].lane[lane]) & low_mask(type_bits(form->result)))
                ck_abort_msg("%s of %" PRIx64 ", %" PRIx64 " is %" PRIx64 ", but plainly %" PRIx64,
                             form->spelling, bench->registers[bench->first_source].lane[lane],
                             bench->registers[bench->first_source + 1].lane[lane],
                             bench->registers[0].lane[lane], plain.lane[lane]);
    }
}

TEST(fast_handlers_equal_the_plain_ones)
{
    struct bench bench;
    ck_assert_uint_gt(scalar_form_count(ARCH_SM100A), 0);
    for (size_t i = 0; i < scalar_form_count(ARCH_SM100A); i++) {
        const struct scalar_form *form = scalar_form_at(i);
        bench_set_up(&bench, form->spelling, form->source_count);
        if (bench.insn.form != form->row)
            ck_abort_msg("two rows accept %s", form->spelling);
        if (bench.insn.execute != form->row->execute)
            compare_with_plain(&bench, form);
    }
}

#define RUN(spelling, ...) bench_run(spelling, SOURCES(__VA_ARGS__), &carry)

TEST(carry_chains_make_wider_arithmetic)
{
    struct random random = {2};
    bool carry = false;
    for (unsigned i = 0; i < 200; i++) {
        uint64_t a = random_next(&random), b = i % 4 ? random_next(&random) : a + i % 3 - 1;
        uint64_t low = (uint32_t)RUN("add.cc.u32", a, b);
        ck_assert_uint_eq(RUN("addc.u32", a >> 32, b >> 32) << 32 | low, a + b);
        low = (uint32_t)RUN("sub.cc.u32", a, b);
        ck_assert_uint_eq(RUN("subc.u32", a >> 32, b >> 32) << 32 | low, a - b);
        low = (uint32_t)RUN("mad.lo.cc.u32", a, a >> 32, b);
        ck_assert_uint_eq(RUN("madc.hi.u32", a, a >> 32, b >> 32) << 32 | low,
                          (a & UINT32_MAX) * (a >> 32) + b);
    }
}

/* The ISA defines the table as the operation's result on these three constants. */
TEST(lop3_has_every_table)
{
    bool carry = false;
    for (uint64_t table = 0; table < 256; table++)
        ck_assert_uint_eq((uint32_t)RUN("lop3.b32", 0xf0f0f0f0, 0xcccccccc, 0xaaaaaaaa, table),
                          table * 0x01010101);
}

/* What an H100 gave in `tcemu sweep scalar`, on inputs too rare for the recorded sample. */
static const struct {
    const char *spelling;
    uint64_t sources[SCALAR_MAX_SOURCES], result;
    unsigned bits;
} corners[] = {
    {"div.approx.ftz.f32", {0x4f000000, 0x7f7fffff}, 0, 32},
    {"fma.rn.oob.f16", {0xfff7, 0x0400, 0x8001}, 0, 16},
    {"fma.rn.oob.bf16x2", {0x3f7e0001, 0x3f7cfff7, 0x3f80bf00}, 0x3ffd0000, 32},
    {"fns.b32", {0xffffff80, 13, 0x80000000}, 0, 32},
    {"rcp.rn.ftz.f64", {0x7fefffffffffffff}, 0x0004000000000000, 64},
    {"rcp.rm.ftz.f64", {1}, 0x7fefffffffffffff, 64},
    {"rsqrt.approx.f64", {0x8000000000000001}, 0xfff8000000000000, 64},
};

TEST_ROWS(corners_are_the_gpus, ARRAY_SIZE(corners))
{
    bool carry = false;
    uint64_t result = bench_run(corners[row].spelling, corners[row].sources, SCALAR_MAX_SOURCES, &carry);
    ck_assert_uint_eq(result & low_mask(corners[row].bits), corners[row].result);
}

/* The factors by which ptxas 13.0 multiplies instead. The first three are not the unit's reciprocals. */
static const struct {
    const char *spelling;
    uint32_t dividend, divisor, factor;
} by_constant[] = {
    {"div.full.f32", 0x3f800000, 0x38996c7d, 0x4655940f},
    {"div.approx.f32", 0x3f800000, 0x378bfae2, 0x476a172f},
    {"div.full.ftz.f32", 0x3f800000, 0x4fb5355e, 0x2f34d495},
    {"div.full.f32", 0x40800000, 0x7f7fffff, 0x00800001},
    {"div.approx.f32", 0x33800000, 0x00300000, 0x732aaaab},
    {"div.approx.f32", 0x3f800000, 0x7e800001, 0},
};

TEST_ROWS(a_constant_divisor_has_its_exact_reciprocal, ARRAY_SIZE(by_constant))
{
    struct bench bench;
    bench_set_up(&bench, by_constant[row].spelling, 2);
    bench.operands[2].kind = OPERAND_CONSTANT;
    bench.exec.banks[OPERAND_CONSTANT] = bench.registers;
    for (unsigned lane = 0; lane < WARP_LANES; lane++)
        bench.registers[2].lane[lane] = by_constant[row].divisor;
    execute_fn *const handlers[] = {bench.insn.execute, bench.insn.form->execute};
    for (size_t i = 0; i < ARRAY_SIZE(handlers); i++) {
        bench.insn.execute = handlers[i];
        ck_assert_uint_eq((uint32_t)bench_apply(&bench, SOURCES(by_constant[row].dividend)),
                          by_constant[row].factor);
    }
}

TEST(the_bounds_excuse_only_small_errors)
{
    const struct scalar_form *form = scalar_form_at(0);
    for (size_t i = 0; strcmp(form->spelling, "ex2.approx.ftz.f32") != 0; i++)
        form = scalar_form_at(i);
    const uint64_t one_half[] = {0x3f000000}, root_two = 0x3fb504f3, infinity[] = {0x7f800000};
    ck_assert_uint_eq(scalar_excuse_error(form, one_half, root_two + 2), UINT32_MAX);
    ck_assert_uint_eq(scalar_excuse_error(form, one_half, root_two + 4), root_two + 4);
    ck_assert_uint_eq(scalar_excuse_error(form, infinity, 0x7f7fffff), 0x7f7fffff);
}

/* ptxas 13.0 refuses each of these for sm_90a and for sm_100a. */
static const char *const refused[] = {
    "add.sat.u32",       "add.rz.f16",
    "mul.wide.s64",      "mad.f32",
    "div.f32",           "min.xorsign.f32",
    "setp.lo.s32",       "setp.lt.b32",
    "setp.eq.ftz.f64",   "cvt.f16.f32",
    "cvt.rn.f64.f32",    "cvt.sat.s32.s16",
    "cvt.s32.f32",       "cvt.rn.e4m3x2.f32",
    "ex2.approx.bf16",   "sub.s16x2",
    "add.sat.f32x2",     "fma.f32x2",
    "add.ftz.f32.f16",   "cvt.rn.ue8m0x2.f32",
    "cvt.rs.e4m3x4.f32", "cvt.rz.satfinite.e2m1x2.f32",
};

TEST_ROWS(rows_refuse_what_ptxas_refuses, ARRAY_SIZE(refused))
{
    ck_assert_int_ne(spelling_match(&(struct spelling){.text = refused[row]}).verdict, SPELLING_MODELLED);
}
