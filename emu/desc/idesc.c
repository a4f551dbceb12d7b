#include "desc/idesc.h"

#define NAMES(...)                 \
    .names = (const char *const[]) \
    {                              \
        __VA_ARGS__, NULL          \
    }
#define FLAG(name, meaning, bit)                             \
    {                                                        \
        name, meaning, bit, 1, .unit = 1, NAMES("no", "yes") \
    }
#define MAJOR(name, meaning, bit)                          \
    {                                                      \
        name, meaning, bit, 1, .unit = 1, NAMES("K", "MN") \
    }

/* clang-format off */
#define SELECTOR {"selector", "column of the sparsity metadata", 0, 2, .unit = 1}
#define SPARSE FLAG("sparse", "A is sparse", 2)
#define SATURATE FLAG("saturate", "clamp the sum to 32 bits", 3)
#define D_TYPE(...) {"d_type", "accumulator type", 4, 2, .unit = 1, NAMES(__VA_ARGS__)}
#define INPUT_TYPES(b_bits, ...) \
    {"a_type", "element type of A", 7, 3, .unit = 1, NAMES(__VA_ARGS__)}, \
    {"b_type", "element type of B", 10, b_bits, .unit = 1, NAMES(__VA_ARGS__)}
#define NEGATIONS FLAG("negate_a", "multiply A by -1", 13), FLAG("negate_b", "multiply B by -1", 14)
#define MAJORS MAJOR("a_major", "major order of A", 15), MAJOR("b_major", "major order of B", 16)
#define N {"n", "columns of D", 17, 6, .unit = 8}
#define PLAIN_SHAPE N, {"m", "rows of D", 24, 5, .unit = 16}, \
    {"max_shift", "largest column shift of a .ws that reuses B", 30, 2, .unit = 1, NAMES("none", "8", "16", "32")}
#define B_SCALE_ID {"b_scale_id", "byte of a cell at which the scales of B start", 4, 2, .unit = 1}
#define SCALED_SHAPE(...) N, {"scale_type", "type of the scale factors", 23, 1, .unit = 1, NAMES(__VA_ARGS__)}, \
    {"m", "rows of D", 27, 2, .unit = 128}, \
    {"a_scale_id", "byte of a cell at which the scales of A start", 29, 2, .unit = 1}
#define NARROW_TYPES INPUT_TYPES(3, "e4m3", "e5m2", "", "e2m3", "e3m2", "e2m1")
#define PACKED(...) SPARSE, B_SCALE_ID, INPUT_TYPES(2, "", "e2m1"), NEGATIONS, MAJORS, SCALED_SHAPE(__VA_ARGS__), \
    FLAG("k96", "K is 96, on sm_103a", 31)

#define FORMAT(kind, ...) {"idesc." kind, sizeof(uint32_t), (const struct field[]){__VA_ARGS__}, \
    .field_count = ARRAY_SIZE(((const struct field[]){__VA_ARGS__}))}

/* PTX ISA 9.1, tables 42 to 44. */
const struct format idesc_formats[MMA_KIND_COUNT] = {
    FORMAT("f16", SELECTOR, SPARSE, D_TYPE("f16", "f32"), INPUT_TYPES(3, "f16", "bf16"), NEGATIONS, MAJORS, PLAIN_SHAPE),
    FORMAT("tf32", SELECTOR, SPARSE, D_TYPE("", "f32"), INPUT_TYPES(3, "", "", "tf32"), NEGATIONS, MAJORS, PLAIN_SHAPE),
    FORMAT("f8f6f4", SELECTOR, SPARSE, D_TYPE("f16", "f32"), NARROW_TYPES, NEGATIONS, MAJORS, PLAIN_SHAPE),
    FORMAT("i8", SELECTOR, SPARSE, SATURATE, D_TYPE("", "", "s32"), INPUT_TYPES(3, "u8", "s8"), MAJORS, PLAIN_SHAPE),
    FORMAT("mxf8f6f4", SPARSE, B_SCALE_ID, NARROW_TYPES, NEGATIONS, MAJORS, SCALED_SHAPE("", "ue8m0")),
    FORMAT("mxf4", PACKED("", "ue8m0")),
    FORMAT("mxf4nvf4", PACKED("ue4m3", "ue8m0")),
};
/* clang-format on */

/* NULL if the kind has no such field. */
static const struct field *field_named(enum mma_kind kind, const char *name)
{
    const struct format *format = &idesc_formats[kind];
    for (size_t i = 0; i < format->field_count; i++)
        if (strcmp(format->fields[i].name, name) == 0)
            return &format->fields[i];
    return NULL;
}

static unsigned get(enum mma_kind kind, uint32_t bits, const char *name)
{
    const struct field *field = field_named(kind, name);
    return field ? (unsigned)field_get(field, &bits) : 0;
}

static enum type get_type(enum mma_kind kind, uint32_t bits, const char *name)
{
    const struct field *field = field_named(kind, name);
    const char *type = field ? field_value_name(field, field_get(field, &bits)) : NULL;
    return type ? type_from_name(type, strlen(type)) : TYPE_NONE;
}

struct idesc idesc_decode(const struct tcgen05_form *form, uint32_t bits)
{
    enum mma_kind kind = form->kind;
    return (struct idesc){
        .arithmetic = {.arch = ARCH_SM100A,
                       .a = get_type(kind, bits, "a_type"),
                       .b = get_type(kind, bits, "b_type"),
                       .d = mma_is_scaled(kind) ? TYPE_F32 : get_type(kind, bits, "d_type"),
                       .negate_a = get(kind, bits, "negate_a"),
                       .negate_b = get(kind, bits, "negate_b"),
                       .saturate = get(kind, bits, "saturate"),
                       .scale_count = form->scale_count,
                       .scale = get_type(kind, bits, "scale_type"),
                       .d_shift = form->d_shift},
        .m = get(kind, bits, "m"),
        .n = get(kind, bits, "n"),
        .transpose_a = get(kind, bits, "a_major"),
        .transpose_b = get(kind, bits, "b_major"),
        .sparse = get(kind, bits, "sparse"),
        .selector = get(kind, bits, "selector"),
        .max_shift = get(kind, bits, "max_shift") ? 4U << get(kind, bits, "max_shift") : 0,
        .a_scale_id = get(kind, bits, "a_scale_id"),
        .b_scale_id = get(kind, bits, "b_scale_id"),
    };
}

uint32_t idesc_blank(enum mma_kind kind)
{
    uint32_t bits = 0;
    for (size_t i = 0; i < idesc_formats[kind].field_count; i++) {
        const struct field *field = &idesc_formats[kind].fields[i];
        for (uint64_t code = 0; field->names && !*field->names[code]; code++)
            field_put(field, &bits, code + 1);
    }
    return bits;
}

/* An instruction descriptor under examination. */
struct trial {
    const struct tcgen05_form *form;
    uint32_t bits;
    struct idesc idesc;
    struct text *problem;
};

/* Starts the problem's text with the field and its value. Always false. */
static bool blame(const struct trial *trial, const struct field *field, const char *rule)
{
    char value[32];
    field_print(field, &trial->bits, value, sizeof value);
    field_put_title(trial->problem, field);
    text_printf(trial->problem, " is %s; %s", value, rule);
    return false;
}

#define REQUIRE(condition, name, rule)                                       \
    do {                                                                     \
        if (!(condition))                                                    \
            return blame(trial, field_named(trial->form->kind, name), rule); \
    } while (0)

static bool has_legal_codes(const struct trial *trial)
{
    const struct format *format = &idesc_formats[trial->form->kind];
    for (const struct field *field = format->fields; field < format->fields + format->field_count; field++) {
        if (field->names && !field_value_name(field, field_get(field, &trial->bits))) {
            blame(trial, field, "");
            text_printf(trial->problem, "kind::%s takes ", mma_kind_names[trial->form->kind]);
            field_put_names(trial->problem, field, true);
            return false;
        }
    }
    uint32_t stray = trial->bits;
    format_clear_fields(format, &stray);
    if (stray) {
        text_puts(trial->problem, is_power_of_two(stray) ? "bit " : "bits ");
        text_put_ranges(trial->problem, stray);
        text_printf(trial->problem, " must be 0 for kind::%s", mma_kind_names[trial->form->kind]);
    }
    return !stray;
}

static bool has_legal_types(const struct trial *trial)
{
    const struct tcgen05_form *form = trial->form;
    const struct idesc *idesc = &trial->idesc;
    const struct mma_arithmetic *types = &idesc->arithmetic;
    REQUIRE(form->kind != MMA_F16 || types->a == types->b, "b_type",
            "kind::f16 needs the type of A there too");
    REQUIRE(types->a != TYPE_BF16 || types->d == TYPE_F32, "d_type", "with bf16 inputs it must be f32");
    REQUIRE(types->scale != TYPE_UE4M3 || form->scale_count == 4, "scale_type",
            "with .block32 or .scale_vec::2X it must be ue8m0");
    const char *ids = form->scale_count == 4 ? "with four scales to a row it must be 0"
                                             : "with two scales to a row it must be 0 or 2";
    REQUIRE(!form->scale_count || idesc->a_scale_id % form->scale_count == 0, "a_scale_id", ids);
    REQUIRE(!form->scale_count || idesc->b_scale_id % form->scale_count == 0, "b_scale_id", ids);
    REQUIRE(!get(form->kind, trial->bits, "k96"), "k96", "only sm_103a has that, so it must be no");
    return true;
}

static bool has_legal_layouts(const struct trial *trial)
{
    const struct tcgen05_form *form = trial->form;
    const struct idesc *idesc = &trial->idesc;
    REQUIRE(idesc->sparse == form->sparse, "sparse",
            form->sparse ? "with .sp it must be yes" : "without .sp it must be no");
    REQUIRE(!form->sparse || !idesc->selector || mma_element_bytes(form->kind) > 1, "selector",
            "with 8-bit and narrower types it must be 0");
    REQUIRE(!idesc->transpose_a || !form->a_in_tmem, "a_major", "an A in TMEM must be K-major");
    REQUIRE(!idesc->transpose_a || !mma_is_packed(form->kind), "a_major", "the mxf4 kinds must be K-major");
    REQUIRE(!idesc->transpose_b || !mma_is_packed(form->kind), "b_major", "the mxf4 kinds must be K-major");
    return true;
}

/* PTX ISA 9.1, tables 39 and 52. */
static bool has_legal_m(const struct trial *trial)
{
    const struct tcgen05_form *form = trial->form;
    unsigned m = trial->idesc.m;
    if (form->weight_stationary)
        REQUIRE(m == 32 || m == 64 || m == 128, "m", "with .ws it must be 32, 64 or 128");
    else if (form->paired && form->sparse && mma_is_scaled(form->kind))
        REQUIRE(m == 256, "m", "with cta_group::2, .sp and block scaling it must be 256");
    else if (form->paired)
        REQUIRE(m == 128 || m == 256, "m", "with cta_group::2 it must be 128 or 256");
    else if (mma_is_scaled(form->kind))
        REQUIRE(m == 128, "m", "with cta_group::1 and block scaling it must be 128");
    else
        REQUIRE(m == 64 || m == 128, "m", "with cta_group::1 it must be 64 or 128");
    REQUIRE(!form->shift_a || m >= 128, "m", "with .ashift it must be 128 or 256");
    return true;
}

static bool is_multiple(unsigned n, unsigned step)
{
    return n >= step && n <= MMA_MAX_N && n % step == 0;
}

static bool has_legal_n(const struct trial *trial)
{
    const struct tcgen05_form *form = trial->form;
    unsigned n = trial->idesc.n;
    bool narrow_b = trial->idesc.transpose_b && mma_element_bytes(form->kind) == 1;
    if (form->weight_stationary && form->sparse)
        REQUIRE(n == 64 || n == 128, "n", "with .ws.sp it must be 64 or 128");
    else if (form->weight_stationary)
        REQUIRE(n == 64 || n == 128 || n == 256, "n", "with .ws it must be 64, 128 or 256");
    else if (form->paired && (form->kind == MMA_I8 || narrow_b))
        REQUIRE(
            is_multiple(n, 32), "n",
            "with cta_group::2 and kind::i8 or an N-major 8-bit B it must be a multiple of 32 from 32 to 256");
    else if (form->paired)
        REQUIRE(is_multiple(n, 16), "n", "with cta_group::2 it must be a multiple of 16 from 16 to 256");
    else if (narrow_b)
        REQUIRE(is_multiple(n, 16), "n",
                "with an N-major 8-bit B it must be a multiple of 16 from 16 to 256");
    else if (form->kind == MMA_I8)
        REQUIRE(is_multiple(n, n <= 32 ? 8 : 16), "n",
                "with kind::i8 it must be 8, 24 or a multiple of 16 from 16 to 256");
    else
        REQUIRE(is_multiple(n, 8), "n", "it must be a multiple of 8 from 8 to 256");
    return true;
}

bool idesc_is_legal(const struct tcgen05_form *form, uint32_t bits, struct text *problem)
{
    const struct trial trial = {form, bits, idesc_decode(form, bits), problem};
    return has_legal_codes(&trial) && has_legal_types(&trial) && has_legal_layouts(&trial) &&
           has_legal_m(&trial) && has_legal_n(&trial);
}

/* The form that is tried is the most lenient one for that M. */
bool idesc_is_ever_legal(enum mma_kind kind, uint32_t bits, struct text *problem)
{
    unsigned m = get(kind, bits, "m");
    bool per_16 = get_type(kind, bits, "scale_type") == TYPE_UE4M3;
    const struct tcgen05_form form = {.kind = kind,
                                      .paired = m > 128,
                                      .sparse = get(kind, bits, "sparse"),
                                      .weight_stationary = m == 32,
                                      .scale_count = tcgen05_scale_count(kind, per_16 ? 16 : 32)};
    return idesc_is_legal(&form, bits, problem);
}
