/* The scalar instructions that sm_100a adds, against the host's floating-point unit and a search through each
 * format's values. Neither shares any arithmetic with the emulator. */
#include <fenv.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "tests/scalar/bench.h"
#include "verify/scalar/inputs.h"

enum { F32_NAN = INT32_MAX, INPUTS = 1 << 12 };

/* From the OCP microscaling specification and IEEE 754. `top` is the code of the largest number. */
struct encoding {
    const char *name;
    int exponent_bits, fraction_bits;
    uint32_t top, from_nan;
    unsigned slot_bits;
};

enum { E2M1, E2M3, E3M2, E4M3, E5M2, NARROW_FORMATS, F16 = NARROW_FORMATS, BF16 };

static const struct encoding formats[] = {
    {"e2m1", 2, 1, 0x7, 0x7, 4},        {"e2m3", 2, 3, 0x1f, 0x1f, 8}, {"e3m2", 3, 2, 0x1f, 0x1f, 8},
    {"e4m3", 4, 3, 0x7e, 0x7f, 8},      {"e5m2", 5, 2, 0x7b, 0x7f, 8}, {"f16", 5, 10, 0x7bff, 0x7fff, 16},
    {"bf16", 8, 7, 0x7f7f, 0x7fff, 16},
};

static uint32_t sign_of(const struct encoding *format)
{
    return 1U << (format->exponent_bits + format->fraction_bits);
}

/* The code after `top` is given the value that it would have as a number. */
static double size_of(const struct encoding *format, uint32_t code)
{
    int field = (int)(code >> format->fraction_bits), bias = (1 << (format->exponent_bits - 1)) - 1;
    double fraction = ldexp(code & ((1U << format->fraction_bits) - 1), -format->fraction_bits);
    return field ? ldexp(1 + fraction, field - bias) : ldexp(fraction, 1 - bias);
}

static double value_of(const struct encoding *format, uint64_t bits)
{
    uint32_t code = bits & (sign_of(format) - 1);
    double size = code <= format->top ? size_of(format, code) : code == format->top + 1 ? INFINITY : NAN;
    return bits & sign_of(format) ? -size : size;
}

static float f32_of(uint64_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static uint64_t bits_of(float value)
{
    return isnan(value) ? F32_NAN : load_bytes(&value, sizeof value);
}

/* Nearest, with ties to even, if `dither` is negative; else stochastic, with that fraction of a step. */
static uint64_t encode(const struct encoding *format, double value, double dither, bool relu, bool finite)
{
    if (isnan(value))
        return format->from_nan;
    uint32_t code = 0;
    for (uint32_t step = sign_of(format) / 2; step; step /= 2)
        if (code + step <= format->top && size_of(format, code + step) <= fabs(value))
            code += step;
    double part = (fabs(value) - size_of(format, code)) / (size_of(format, code + 1) - size_of(format, code));
    code += dither >= 0 ? part >= 1 - dither : part > 0.5 || (part == 0.5 && code % 2);
    code = finite ? MIN(code, format->top) : code;
    return !signbit(value) ? code : relu ? 0 : code | sign_of(format);
}

static uint64_t nearest(const struct encoding *format, double value, bool relu)
{
    return encode(format, value, -1, relu, true);
}

static void check(struct bench *bench, const uint64_t *sources, unsigned count, uint64_t expected)
{
    uint64_t result = bench_apply(bench, sources, count) & low_mask(type_bits(insn_type(&bench->insn, 0)));
    if (result != expected)
        ck_abort_msg("%s of %" PRIx64 " ... %" PRIx64 " is %" PRIx64 ", not %" PRIx64, bench->spelling.text,
                     sources[0], sources[count - 1], result, expected);
}

/* The bench lasts until the next call. */
PRINTF_LIKE(1) static struct bench *instruction(const char *format, ...)
{
    static char spelling[64];
    static struct bench bench;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(spelling, sizeof spelling, format, arguments);
    va_end(arguments);
    bench_set_up(&bench, spelling, SCALAR_MAX_SOURCES);
    return &bench;
}

static const char *const relus[] = {"", ".relu"};

/* Every tie of these formats is a bf16, so each bf16 and its neighbours cover all the roundings. */
TEST_ROWS(f32_narrows_to_the_nearest_value, 2 * NARROW_FORMATS)
{
    const struct encoding *to = &formats[row / 2];
    struct bench *bench = instruction("cvt.rn.satfinite%s.%sx2.f32", relus[row % 2], to->name);
    for (uint32_t top = 0; top < 1 << 16; top++) {
        uint32_t a = top << 16, b = top % 2 ? (a ^ 1 << 16) + 1 : a - 1;
        check(bench, SOURCES(a, b),
              nearest(to, f32_of(a), row % 2) << to->slot_bits | nearest(to, f32_of(b), row % 2));
    }
}

TEST_ROWS(every_f16_and_bf16_narrows_to_the_nearest_value, 2 * NARROW_FORMATS)
{
    const struct encoding *to = &formats[row / 2], *from = &formats[F16 + row % 2];
    struct bench *bench = instruction("cvt.rn.satfinite.%sx2.%sx2", to->name, from->name);
    for (uint32_t a = 0, b = 0xffff; a < b; a++, b--)
        check(bench, SOURCES(a << 16 | b),
              nearest(to, value_of(from, a), false) << to->slot_bits | nearest(to, value_of(from, b), false));
}

TEST_ROWS(every_sub_byte_pair_widens_exactly, 2 * E4M3)
{
    const struct encoding *from = &formats[row / 2];
    struct bench *bench = instruction("cvt.rn%s.f16x2.%sx2", relus[row % 2], from->name);
    for (uint32_t a = 0; a < 2 * sign_of(from); a++)
        for (uint32_t b = 0; b < 2 * sign_of(from); b++)
            check(bench, SOURCES(a << from->slot_bits | b),
                  nearest(&formats[F16], value_of(from, a), row % 2) << 16 |
                      nearest(&formats[F16], value_of(from, b), row % 2));
}

static uint64_t power_of_two(double value, bool up, bool finite)
{
    if (isnan(value))
        return 0xff;
    int exponent = 128;
    if (isfinite(value) && frexp(fabs(value), &exponent) <= (up ? 0.5 : 1))
        exponent--;
    return value == 0 ? 0 : (uint64_t)fmin(fmax(exponent + 127, 0), finite ? 0xfe : 0xff);
}

TEST_ROWS(scales_are_powers_of_two, 4)
{
    bool up = row % 2, finite = row / 2;
    const char *rounding = up ? "rp" : "rz", *saturation = finite ? ".satfinite" : "";
    struct bench *bench = instruction("cvt.%s%s.ue8m0x2.f32", rounding, saturation);
    for (uint32_t top = 0; top < 1 << 16; top++)
        check(bench, SOURCES(top << 16, top << 16 | 1),
              power_of_two(f32_of(top << 16), up, finite) << 8 |
                  power_of_two(f32_of(top << 16 | 1), up, finite));
    bench = instruction("cvt.%s%s.ue8m0x2.bf16x2", rounding, saturation);
    for (uint32_t a = 0, b = 0xffff; a < b; a++, b--)
        check(bench, SOURCES(a << 16 | b),
              power_of_two(f32_of(a << 16), up, finite) << 8 | power_of_two(f32_of(b << 16), up, finite));
}

static double scale_of(uint32_t code)
{
    return code == 0xff ? NAN : ldexp(1, (int)code - 127);
}

TEST(every_scale_widens_exactly)
{
    struct bench *bench = instruction("cvt.rn.bf16x2.ue8m0x2");
    for (uint32_t a = 0, b = 0xff; a < 0x100; a++, b--)
        check(bench, SOURCES(a << 8 | b),
              nearest(&formats[BF16], scale_of(a), false) << 16 |
                  nearest(&formats[BF16], scale_of(b), false));
}

static uint64_t sixty_fourths(double value, bool relu)
{
    return isnan(value) ? 127 : (uint8_t)(int)fmin(fmax(nearbyint(64 * value), relu ? 0 : -128), 127);
}

TEST_ROWS(fixed_point_is_scaled_once_and_rounded_once, 2)
{
    struct bench *bench = instruction("cvt.rn.satfinite%s.scaled::n2::ue8m0.s2f6x2.f32", relus[row]);
    for (uint32_t top = 0; top < 1 << 16; top++) {
        uint32_t a = top << 16, b = a + 1, near = ((top >> 7) + top % 9 - 1) & 0xff, any = top % 256;
        check(bench, SOURCES(a, b, near << 8 | any),
              sixty_fourths(f32_of(a) / scale_of(near), row) << 8 |
                  sixty_fourths(f32_of(b) / scale_of(any), row));
    }
    bench = instruction("cvt.rn.satfinite%s.s2f6x2.bf16x2", relus[row]);
    for (uint32_t a = 0, b = 0xffff; a < b; a++, b--)
        check(bench, SOURCES(a << 16 | b),
              sixty_fourths(f32_of(a << 16), row) << 8 | sixty_fourths(f32_of(b << 16), row));
    bench = instruction("cvt.rn%s.scaled::n2::ue8m0.bf16x2.s2f6x2", row ? ".satfinite.relu" : "");
    for (uint32_t both = 0; both < 1 << 16; both++) {
        double upper = (int8_t)(both >> 8) / 64.0 * scale_of(both & 0xff);
        double lower = (int8_t)both / 64.0 * scale_of(both >> 8);
        check(bench, SOURCES(both, (both << 8 | both >> 8) & 0xffff),
              encode(&formats[BF16], upper, -1, row, row) << 16 |
                  encode(&formats[BF16], lower, -1, row, row));
    }
}

static double f32_in(const uint64_t *sources, unsigned index, unsigned half)
{
    return f32_of(sources[index] >> 32 * half);
}

static const struct encoding *format_in(const struct scalar_form *form)
{
    const struct encoding *format = &formats[BF16];
    while (!strstr(form->spelling, format->name))
        format--;
    return format;
}

/* Which random bits a value has, the most significant first; see docs/scalars.md. */
static double dither_of(const struct encoding *to, unsigned value, uint64_t random)
{
    static const int first_of_four[] = {16, 31, 0, 15}, first_for_e2m1[] = {31, 15, 23, 7};
    int count = to == &formats[E2M1] ? 8 : to == &formats[F16] ? 13 : 16, step = -1;
    int bit = to >= &formats[F16] ? (value ? 0 : 16) + count - 1 : first_for_e2m1[value];
    if (to->slot_bits == 8) {
        bit = first_of_four[value];
        step = value % 2 ? -1 : 1;
    }
    double dither = 0;
    for (int place = 1; place <= count; place++, bit += step)
        dither += ldexp((double)(random >> bit & 1), -place);
    return dither;
}

static uint64_t stochastic(const struct scalar_form *form, const uint64_t *sources)
{
    const struct encoding *to = format_in(form);
    unsigned count = form->source_count - 1;
    uint64_t result = 0;
    for (unsigned i = 0; i < count; i++)
        result = result << to->slot_bits | encode(to, f32_in(sources, i, 0), dither_of(to, i, sources[count]),
                                                  scalar_form_has(form, "relu"),
                                                  scalar_form_has(form, "satfinite"));
    return result;
}

static float flushed(const struct scalar_form *form, float value)
{
    return scalar_form_has(form, "ftz") && fpclassify(value) == FP_SUBNORMAL ? copysignf(0, value) : value;
}

static float on_the_host(const struct scalar_form *form, const float *in)
{
    int mode = scalar_form_has(form, "rz")   ? FE_TOWARDZERO
               : scalar_form_has(form, "rm") ? FE_DOWNWARD
               : scalar_form_has(form, "rp") ? FE_UPWARD
                                             : FE_TONEAREST;
    /* Volatile, so that the arithmetic stays between the two changes of mode. */
    volatile float a = in[0], b = in[1], c = in[2], result;
    fesetround(mode);
    if (scalar_form_has(form, "fma"))
        result = fmaf(a, b, c);
    else
        result = scalar_form_has(form, "mul") ? a * b : scalar_form_has(form, "add") ? a + b : a - b;
    fesetround(FE_TONEAREST);
    return result;
}

/* False if it cannot tell: with .ftz, a result of the least normal size depends on bits that the host drops.
 */
static bool arithmetic(const struct scalar_form *form, const uint64_t *sources, uint64_t *expected)
{
    *expected = 0;
    for (unsigned half = 0; half < (form->result == TYPE_F32X2 ? 2 : 1); half++) {
        float in[3] = {0};
        for (unsigned i = 0; i < form->source_count; i++)
            in[i] = type_bits(form->sources[i].type) == 16 ? (float)value_of(format_in(form), sources[i])
                                                           : flushed(form, (float)f32_in(sources, i, half));
        float result = on_the_host(form, in);
        if (scalar_form_has(form, "ftz") && fabsf(result) == 0x1p-126F)
            return false;
        if (scalar_form_has(form, "sat"))
            result = result > 0 ? fminf(result, 1) : 0;
        *expected |= bits_of(flushed(form, result)) << 32 * half;
    }
    return true;
}

static uint64_t extreme_of_three(const struct scalar_form *form, const uint64_t *sources)
{
    float best = NAN, direction = scalar_form_has(form, "max") ? 1 : -1;
    for (unsigned i = 0; i < 3; i++) {
        float value = flushed(form, f32_of(sources[i]));
        value = direction * (scalar_form_has(form, "abs") ? fabsf(value) : value);
        if (isnan(value) && scalar_form_has(form, "NaN"))
            return F32_NAN;
        if (isnan(best) || value > best || (value == best && !signbit(value)))
            best = value;
    }
    return bits_of(direction * best);
}

static uint64_t finite_tf32(const struct scalar_form *form, float value)
{
    static const struct encoding tf32 = {"tf32", 8, 10, 0x3fbff, 0x3ffff, 19};
    return encode(&tf32, value, scalar_form_has(form, "rz") ? 0 : -1, scalar_form_has(form, "relu"), true)
           << 13;
}

/* The conversions that this leaves out are exhausted above. */
TEST(the_catalogues_other_forms_equal_the_hosts)
{
    size_t compared = 0;
    for (size_t index = scalar_form_count(ARCH_SM90A); index < scalar_form_count(ARCH_SM100A); index++) {
        const struct scalar_form *form = scalar_form_at(index);
        bool is_stochastic = scalar_form_has(form, "rs"), is_tf32 = scalar_form_has(form, "tf32");
        if (scalar_form_has(form, "cvt") && !is_stochastic && !is_tf32)
            continue;
        struct bench *bench = instruction("%s", form->spelling);
        for (size_t input = 0; input < form->input_count; input += form->input_count / INPUTS + 1) {
            uint64_t sources[SCALAR_MAX_SOURCES], expected;
            scalar_input(form, &(struct sweep_case){.number = 1}, input, sources);
            if (is_stochastic || is_tf32)
                expected = is_tf32 ? finite_tf32(form, f32_of(sources[0])) : stochastic(form, sources);
            else if (scalar_form_has(form, "min") || scalar_form_has(form, "max"))
                expected = extreme_of_three(form, sources);
            else if (!arithmetic(form, sources, &expected))
                continue;
            check(bench, sources, form->source_count, expected);
            compared++;
        }
    }
    ck_assert_uint_gt(compared, 100 * INPUTS / 2);
}
