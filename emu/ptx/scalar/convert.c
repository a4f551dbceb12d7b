/* cvt and cvt.pack: PTX ISA 9.7.9.21 and 9.7.9.22. Results are extended to 64 bits, because the register may
 * be wider than the type. */
#include "machine/describe.h"
#include "ptx/scalar/lane.h"
#include "ptx/warp.h"

static enum type source_type(const struct lane *x)
{
    return type_table[insn_type(x->insn, 1)].element;
}

/* .ftz applies to whichever side is f32. Against the ISA, ptxas drops it when the result is f16. */
static struct float_mode mode_for(const struct lane *x, enum type type)
{
    return (struct float_mode){type, x->mode.rounding,
                               x->mode.flush && type == TYPE_F32 && x->type != TYPE_F16};
}

static uint64_t extended(const struct lane *x, uint64_t result)
{
    return (uint64_t)integer_of(x->type, result);
}

SCALAR(integer_to_integer)
{
    int128 value = integer_of(source_type(x), x->a);
    return extended(x, has(x->insn, MOD_SAT) ? clamp_to(x->type, value) : (uint64_t)value);
}

SCALAR(float_to_integer)
{
    struct real value = real_round(float_unpack(mode_for(x, source_type(x)), x->a), 0, x->mode.rounding);
    if (value.class == REAL_NAN)
        return source_type(x) == TYPE_F64 || x->bits == 64 ? extended(x, UINT64_C(1) << (x->bits - 1)) : 0;
    if (value.class == REAL_ZERO)
        return 0;
    bool huge = value.class == REAL_INFINITE || real_log2(value) >= 64;
    int128 magnitude = huge ? (int128)1 << 64 : (int128)(value.significand << value.exponent);
    return clamp_to(x->type, value.negative ? -magnitude : magnitude);
}

static uint64_t finish_float(const struct lane *x, struct real value)
{
    uint64_t result = float_pack(mode_for(x, x->type), value);
    if (has(x->insn, MOD_SATFINITE) && value.class != REAL_NAN)
        result = float_clamp_finite(x->type, result);
    if (has(x->insn, MOD_RELU))
        result = float_relu(x->type, result);
    return has(x->insn, MOD_SAT) ? float_saturate(x->type, result) : result;
}

SCALAR(integer_to_float)
{
    int128 value = integer_of(source_type(x), x->a);
    return finish_float(x, real_from_integer(value < 0, (uint64_t)(value < 0 ? -value : value), 0));
}

/* A NaN keeps its sign and the top of its payload, and becomes quiet. */
static uint64_t carry_nan(enum type to, enum type from, uint64_t nan)
{
    unsigned from_bits = type_table[from].fraction_bits, to_bits = type_table[to].fraction_bits;
    uint64_t payload = (nan << (64 - from_bits) | UINT64_C(1) << 63) >> (64 - to_bits);
    return (nan & float_sign_bit(from) ? float_sign_bit(to) : 0) | float_infinity(to) | payload;
}

/* As cuda_fp8.h does it on the host: the sign is dropped first, and nothing is less than 2^-127. */
static uint64_t to_power_of_two(const struct lane *x, struct real value)
{
    enum { NOT_A_NUMBER = 0xff };
    if (value.class == REAL_NAN || value.class == REAL_ZERO)
        return value.class == REAL_NAN ? NOT_A_NUMBER : 0;
    int code = NOT_A_NUMBER;
    value.negative = false;
    if (value.class == REAL_FINITE)
        code = real_log2(real_round(value, real_log2(value), x->mode.rounding)) + float_bias(TYPE_UE8M0);
    return (uint64_t)MIN(MAX(code, 0), NOT_A_NUMBER - has(x->insn, MOD_SATFINITE));
}

static uint64_t convert_element(const struct lane *x, uint64_t bits)
{
    enum type from = source_type(x);
    struct real value = float_unpack(mode_for(x, from), bits);
    if (x->type == TYPE_UE8M0)
        return to_power_of_two(x, value);
    if (value.class == REAL_NAN && !has(x->insn, MOD_SAT) && (from == TYPE_F64 || x->type == TYPE_F64))
        return carry_nan(x->type, from, mode_for(x, from).flush ? float_nan(from) : bits);
    if (which_of(x->insn, MOD_RNI, MOD_RPI, -1) >= 0)
        value = real_round(value, 0, x->mode.rounding);
    return finish_float(x, value);
}

SCALAR(float_to_float)
{
    return convert_element(x, x->a);
}

/* With nothing to round, flush or clamp, these are a move or a shift, and a NaN keeps its bits. */
SCALAR(move_or_convert)
{
    if (which_of(x->insn, MOD_RNI, MOD_SAT, -1) >= 0)
        return convert_element(x, x->a);
    return (x->a << (x->bits - type_bits(source_type(x)))) & low_mask(x->bits);
}

/* ptxas spells .rna out in integer arithmetic, which cuts a NaN short instead of replacing it. */
SCALAR(round_away_to_tf32)
{
    uint64_t last_place = UINT64_C(1) << float_padding(TYPE_TF32);
    bool is_number = real_unpack(TYPE_F32, x->a).class <= REAL_FINITE;
    uint64_t result = (uint32_t)(x->a + (is_number ? last_place / 2 : 0)) & -last_place;
    return has(x->insn, MOD_SATFINITE) && real_unpack(TYPE_TF32, result).class > REAL_FINITE
               ? result - last_place
               : result;
}

static uint64_t join_halves(const struct lane *x, uint64_t upper, uint64_t lower)
{
    return upper << type_bits(insn_type(x->insn, 0)) / 2 | lower;
}

static uint64_t upper_half_of_source(const struct lane *x)
{
    return x->a >> type_bits(insn_type(x->insn, 1)) / 2;
}

SCALAR(two_floats_to_pair)
{
    return join_halves(x, convert_element(x, x->a), convert_element(x, x->b));
}

SCALAR(pair_to_pair)
{
    return join_halves(x, convert_element(x, upper_half_of_source(x)), convert_element(x, x->a));
}

/* The low `count` bits of `random` line up with the first bits that are cut off. */
static uint64_t dithered(const struct lane *x, uint64_t bits, uint64_t random, unsigned count)
{
    uint32_t dither = (uint32_t)(random << (32 - count));
    return finish_float(x, real_round_stochastic(real_unpack(TYPE_F32, bits), x->type, dither));
}

SCALAR(stochastic_pair)
{
    unsigned count = type_table[TYPE_F32].fraction_bits - type_table[x->type].fraction_bits;
    return join_halves(x, dithered(x, x->a, x->c >> 16, count), dithered(x, x->b, x->c, count));
}

static uint64_t reversed_16(uint64_t bits)
{
    uint64_t result = 0;
    FOR_EACH_BIT (bit, (uint16_t)bits)
        result |= 0x8000U >> bit;
    return result;
}

/* The ISA says which 16 random bits go to each two values. FlashInfer found on sm_100a that for e4m3 both use
 * all 16, the first in reverse. For e2m1 each value has a byte. */
static uint64_t four_dithered(struct lane *x)
{
    const uint64_t values[] = {x->a, x->b, x->c, x->d}, random = x->e;
    const uint64_t bytes[] = {random >> 24, random >> 8, random >> 16, random};
    const uint64_t halves[] = {reversed_16(random >> 16), random >> 16, reversed_16(random), random};
    uint64_t result = 0;
    for (size_t i = 0; i < ARRAY_SIZE(values); i++)
        result = x->type == TYPE_E2M1 ? result << 4 | dithered(x, values[i], bytes[i], 8)
                                      : result << 8 | dithered(x, values[i], halves[i], 16);
    return result;
}

static void stochastic_four(struct exec *exec, const struct insn *insn)
{
    enum type type = insn_type(insn, 0);
    if (type != TYPE_E4M3X4)
        warp_assume(exec->warp->machine, &(struct op){.place = &insn->place, .lanes = exec->lanes},
                    type == TYPE_E2M1X4
                        ? "the four values are rounded with bytes 3, 1, 2 and 0 of the random bits"
                        : "this type uses its random bits as e4m3x4 does");
    run_lanes(exec, insn, four_dithered);
}

static const char *prepare_four(struct insn *insn)
{
    return insn->operands[1].count == 4 ? NULL : "it converts a vector of four values";
}

/* s2f6 is a signed byte that counts 64ths. Its conversions may end with two ue8m0 scales. */
enum { FIXED_POINT = 6, UNSCALED = 0x7f7f };

static uint64_t scales_of(const struct lane *x, uint64_t last_source)
{
    return has(x->insn, MOD_SCALED) ? last_source : UNSCALED;
}

/* Assumed: the lower limit is -2, which the ISA calls the format's negative maximum. */
static uint64_t to_fixed(const struct lane *x, uint64_t bits, uint64_t scale)
{
    struct real value = real_divide(real_unpack(source_type(x), bits), real_unpack(TYPE_UE8M0, scale));
    value = real_round(value, -FIXED_POINT, ROUND_NEAREST_EVEN);
    if (value.class == REAL_NAN)
        return INT8_MAX;
    if (value.class == REAL_ZERO || (value.negative && has(x->insn, MOD_RELU)))
        return 0;
    bool huge = value.class == REAL_INFINITE || real_log2(value) > 0;
    int128 steps = huge ? -INT8_MIN : (int128)(value.significand << (value.exponent + FIXED_POINT));
    return (uint8_t)clamp_to(TYPE_S8, value.negative ? -steps : steps);
}

static uint64_t from_fixed(const struct lane *x, uint64_t bits, uint64_t scale)
{
    int64_t steps = sign_extend(bits, 8);
    struct real value = real_from_integer(steps < 0, (uint64_t)(steps < 0 ? -steps : steps), -FIXED_POINT);
    return finish_float(x, real_multiply(value, real_unpack(TYPE_UE8M0, scale)));
}

SCALAR(two_floats_to_fixed)
{
    uint64_t scales = scales_of(x, x->c);
    return join_halves(x, to_fixed(x, x->a, scales >> 8), to_fixed(x, x->b, scales));
}

SCALAR(pair_to_fixed)
{
    uint64_t scales = scales_of(x, x->b);
    return join_halves(x, to_fixed(x, upper_half_of_source(x), scales >> 8), to_fixed(x, x->a, scales));
}

SCALAR(fixed_to_pair)
{
    uint64_t scales = scales_of(x, x->b);
    return join_halves(x, from_fixed(x, upper_half_of_source(x), scales >> 8), from_fixed(x, x->a, scales));
}

SCALAR(pack)
{
    uint64_t high = clamp_to(x->type, (int32_t)x->a) & low_mask(x->bits);
    uint64_t low = clamp_to(x->type, (int32_t)x->b) & low_mask(x->bits);
    return (uint32_t)((x->c << x->bits | high) << x->bits | low);
}

#define ANY_INTEGER "u8|s8|" INTEGERS
#define TO_INTEGER "rni|rzi|rmi|rpi"
#define SUB_BYTE_PAIRS "e2m1x2|e2m3x2|e3m2x2"
#define SCALED ".scaled::n2::ue8m0"
#define ISA_9_1_ROW(syntax, operands, handler)                                              \
    {                                                                                       \
        syntax, operands, handler, .flags = FORM_SM100 | FORM_ARCH_SPECIFIC | FORM_ISA_9_1, \
                                   choose_fast_handler                                      \
    }

const struct form convert_forms[] = {
    ROW("cvt." ANY_INTEGER "." ANY_INTEGER, "ds", integer_to_integer),
    /* .sat is only for a destination that cannot hold every source. */
    ROW("cvt.sat.u8|u16|u32|u64.s8|" SIGNED, "ds", integer_to_integer),
    ROW("cvt.sat.u8." UNSIGNED, "ds", integer_to_integer),
    ROW("cvt.sat.s8.u8|" INTEGERS, "ds", integer_to_integer),
    ROW("cvt.sat.u16.u32|u64", "ds", integer_to_integer),
    ROW("cvt.sat.s16.s32|s64|" UNSIGNED, "ds", integer_to_integer),
    ROW("cvt.sat.s32.u32|s64|u64", "ds", integer_to_integer),
    ROW("cvt.sat.u32|s64.u64", "ds", integer_to_integer),

    ROW("cvt." TO_INTEGER ".[ftz].[sat]." ANY_INTEGER ".f32", "ds", float_to_integer),
    ROW("cvt." TO_INTEGER ".[sat]." ANY_INTEGER ".f16|f64", "ds", float_to_integer),
    ROW("cvt." TO_INTEGER "." ANY_INTEGER ".bf16", "ds", float_to_integer),

    ROW("cvt." ROUNDING ".[ftz].[sat].f32." ANY_INTEGER, "ds", integer_to_float),
    ROW("cvt." ROUNDING ".[sat].f16|f64." ANY_INTEGER, "ds", integer_to_float),
    ROW("cvt." ROUNDING ".bf16." ANY_INTEGER, "ds", integer_to_float),

    ROW("cvt.[" TO_INTEGER "].[sat].f64.f64", "ds", move_or_convert),
    ROW("cvt.[" TO_INTEGER "].[ftz].[sat].f32.f32", "ds", move_or_convert),
    ROW("cvt.[" TO_INTEGER "].[sat].f16.f16", "ds", float_to_float),
    ROW("cvt.[" TO_INTEGER "].bf16.bf16", "ds", float_to_float),
    ROW("cvt.[ftz].[sat].f64.f32", "ds", float_to_float),
    ROW("cvt.[sat].f64.f16", "ds", float_to_float),
    ROW("cvt.[ftz].[sat].f32.f16", "ds", float_to_float),
    ROW("cvt.[" ROUNDING "].f64|f16.bf16", "ds", float_to_float),
    ROW("cvt.[" ROUNDING "].[ftz].f32.bf16", "ds", move_or_convert),
    ROW("cvt.[" ROUNDING "].bf16.f16", "ds", float_to_float),
    ROW("cvt." ROUNDING ".[ftz].[sat].f32.f64", "ds", float_to_float),
    ROW("cvt." ROUNDING ".[sat].f16.f64", "ds", float_to_float),
    ROW("cvt." ROUNDING ".bf16.f64", "ds", float_to_float),
    ROW("cvt." ROUNDING ".[ftz].[sat].f16.f32", "ds", float_to_float),
    ROW("cvt." ROUNDING ".[ftz].bf16.f32", "ds", float_to_float),
    ROW("cvt.rn|rz.relu.[satfinite].f16|bf16.f32", "ds", float_to_float),
    ROW("cvt.rn|rz.satfinite.f16|bf16.f32", "ds", float_to_float),
    ROW("cvt.rn|rz.[relu].tf32.f32", "ds", float_to_float),
    ROW("cvt.rna.[satfinite].tf32.f32", "ds", round_away_to_tf32),

    ROW("cvt.rn|rz.[relu].[satfinite].f16x2|bf16x2.f32", "dss", two_floats_to_pair),
    ROW("cvt.rn.satfinite.[relu].e4m3x2|e5m2x2.f32", "dss", two_floats_to_pair),
    ROW("cvt.rn.satfinite.[relu].e4m3x2|e5m2x2.f16x2", "ds", pair_to_pair),
    ROW("cvt.rn.[relu].f16x2.e4m3x2|e5m2x2", "ds", pair_to_pair),

    ROW("cvt.pack.sat.u16|s16.s32", "dss", pack),
    ROW("cvt.pack.sat.u2|s2|u4|s4|u8|s8.s32.b32", "dsss", pack),

    SM100_ROW("cvt.rn|rz.satfinite.[relu].tf32.f32", "ds", float_to_float),
    SM100A_ROW("cvt.rn.satfinite.[relu]." SUB_BYTE_PAIRS ".f32", "dss", two_floats_to_pair),
    SM100A_ROW("cvt.rn.[relu].f16x2." SUB_BYTE_PAIRS, "ds", pair_to_pair),
    SM100A_ROW("cvt.rz|rp.[satfinite].ue8m0x2.f32", "dss", two_floats_to_pair),
    SM100A_ROW("cvt.rz|rp.[satfinite].ue8m0x2.bf16x2", "ds", pair_to_pair),
    SM100A_ROW("cvt.rn.bf16x2.ue8m0x2", "ds", pair_to_pair),
    SM100A_ROW("cvt.rs.[relu].[satfinite].f16x2|bf16x2.f32", "dsss", stochastic_pair),
    {"cvt.rs.[relu].satfinite.e2m1x4|e2m3x4|e3m2x4|e4m3x4|e5m2x4.f32", "dSs", stochastic_four,
     .flags = FORM_SM100 | FORM_ARCH_SPECIFIC, prepare_four},

    ISA_9_1_ROW("cvt.rn.satfinite.[relu]." SUB_BYTE_PAIRS ".f16x2|bf16x2", "ds", pair_to_pair),
    ISA_9_1_ROW("cvt.rn.satfinite.[relu].e4m3x2|e5m2x2.bf16x2", "ds", pair_to_pair),
    ISA_9_1_ROW("cvt.rn.satfinite.[relu].s2f6x2.f32", "dss", two_floats_to_fixed),
    ISA_9_1_ROW("cvt.rn.satfinite.[relu]" SCALED ".s2f6x2.f32", "dsss", two_floats_to_fixed),
    ISA_9_1_ROW("cvt.rn.satfinite.[relu].s2f6x2.bf16x2", "ds", pair_to_fixed),
    ISA_9_1_ROW("cvt.rn.satfinite.[relu]" SCALED ".s2f6x2.bf16x2", "dss", pair_to_fixed),
    ISA_9_1_ROW("cvt.rn.[satfinite].[relu].bf16x2.s2f6x2", "ds", fixed_to_pair),
    ISA_9_1_ROW("cvt.rn.[satfinite].[relu]" SCALED ".bf16x2.s2f6x2", "dss", fixed_to_pair),
    {0},
};
