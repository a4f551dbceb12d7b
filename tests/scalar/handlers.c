/* The scalar handlers, called directly on rows of registers. */
#include <inttypes.h>

#include "ptx/spelling.h"
#include "tests/support/suite.h"
#include "verify/scalar/bounds.h"
#include "verify/scalar/inputs.h"

enum { MOST_OPERANDS = 2 + SCALAR_MAX_SOURCES };

/* One instruction whose operand i is register i. */
struct bench {
    struct spelling spelling;
    struct operand operands[MOST_OPERANDS];
    struct insn insn;
    struct row registers[MOST_OPERANDS], carry;
    struct exec exec;
    unsigned first_source;
};

static void set_up(struct bench *bench, const char *spelling)
{
    *bench = (struct bench){.spelling.text = spelling};
    struct spelling_match match = spelling_match(&bench->spelling);
    if (match.verdict != SPELLING_MODELLED)
        ck_abort_msg("%s has no row", spelling);
    bench->first_source = match.form->operands[0] == 'p' ? 2 : 1;
    for (unsigned i = 0; i < MOST_OPERANDS; i++)
        bench->operands[i] = (struct operand){.row = i, .is_sink = i == 1 && bench->first_source == 2};
    bench->insn = (struct insn){match.form->execute, bench->operands,
                                (unsigned)strlen(match.form->operands) + bench->first_source - 1,
                                .form = match.form, .spelling = &bench->spelling};
    bench->exec = (struct exec){{bench->registers}, ALL_LANES, .carry = &bench->carry};
    match.form->prepare(&bench->insn);
}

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
    ck_assert_uint_gt(scalar_form_count(), 0);
    for (size_t i = 0; i < scalar_form_count(); i++) {
        const struct scalar_form *form = scalar_form_at(i);
        set_up(&bench, form->spelling);
        if (bench.insn.form != form->row)
            ck_abort_msg("two rows accept %s", form->spelling);
        if (bench.insn.execute != form->row->execute)
            compare_with_plain(&bench, form);
    }
}

/* Runs an instruction in lane 0, and keeps the carry for the next. */
static uint64_t run(const char *spelling, const uint64_t sources[SCALAR_MAX_SOURCES], bool *carry)
{
    struct bench bench;
    set_up(&bench, spelling);
    for (unsigned i = 0; i < SCALAR_MAX_SOURCES; i++)
        bench.registers[bench.first_source + i].lane[0] = sources[i];
    bench.carry.lane[0] = *carry;
    bench.exec.lanes = 1;
    bench.insn.execute(&bench.exec, &bench.insn);
    *carry = bench.carry.lane[0] & 1;
    return bench.registers[0].lane[0];
}

#define RUN(spelling, ...) run(spelling, (uint64_t[SCALAR_MAX_SOURCES]){__VA_ARGS__}, &carry)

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
    ck_assert_uint_eq(run(corners[row].spelling, corners[row].sources, &carry) & low_mask(corners[row].bits),
                      corners[row].result);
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

/* ptxas 13.0 refuses each of these for sm_90a. */
static const char *const refused[] = {
    "add.sat.u32",     "add.rz.f16",      "mul.wide.s64", "mad.f32",           "div.f32",
    "min.xorsign.f32", "setp.lo.s32",     "setp.lt.b32",  "setp.eq.ftz.f64",   "cvt.f16.f32",
    "cvt.rn.f64.f32",  "cvt.sat.s32.s16", "cvt.s32.f32",  "cvt.rn.e4m3x2.f32", "cvt.rn.satfinite.tf32.f32",
    "ex2.approx.bf16", "sub.s16x2",
};

TEST_ROWS(rows_refuse_what_ptxas_refuses, ARRAY_SIZE(refused))
{
    ck_assert_int_ne(spelling_match(&(struct spelling){.text = refused[row]}).verdict, SPELLING_MODELLED);
}
