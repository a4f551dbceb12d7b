/* The instructions that compilers emit most, as loops over all 32 lanes that the host's compiler vectorises.
 * Each is tested, bit for bit, against the plain definition in its row. They need the default floating-point
 * environment. */
#include <math.h>

#include "base/vector_target.h"
#include "num/sfu.h"
#include "ptx/scalar/lane.h"

/* A source that the instruction lacks is read from its last one, and not used. */
INLINE const uint64_t *lanes_of(const struct exec *exec, const struct insn *insn, unsigned index)
{
    return source(exec, insn, MIN(index, insn->operand_count - 1))->lane;
}

/* A struct's assignment would move 16 bytes at a time, whatever the target. */
VECTOR_TARGET INLINE void put_result(const struct exec *exec, const struct insn *insn,
                                     const struct row *result)
{
    if (exec->lanes != ALL_LANES) {
        write_result(exec, insn, 0, result);
        return;
    }
    four_lanes *to = (four_lanes *)row_of(exec, &insn->operands[0]);
#pragma GCC unroll 8
    for (unsigned i = 0; i < WARP_LANES / 4; i++)
        to[i] = ((const four_lanes *)result)[i];
}

/* `value` is an expression in a, b, c and orderings. If `doubtful` holds of any result r, the plain handler
 * runs instead. */
#define HANDLER(name, first_source, value, doubtful)                                   \
    VECTOR_TARGET static void name(struct exec *exec, const struct insn *insn)         \
    {                                                                                  \
        const uint64_t *as = lanes_of(exec, insn, first_source);                       \
        const uint64_t *bs = lanes_of(exec, insn, (first_source) + 1);                 \
        const uint64_t *cs = lanes_of(exec, insn, (first_source) + 2);                 \
        uint64_t orderings __attribute__((unused)) = insn->prepared, doubts = 0;       \
        struct row result;                                                             \
        _Pragma("GCC unroll 8") for (unsigned lane = 0; lane < WARP_LANES; lane++)     \
        {                                                                              \
            __attribute__((unused)) uint64_t a = as[lane], b = bs[lane], c = cs[lane]; \
            uint64_t r = (uint64_t)(value);                                            \
            result.lane[lane] = r;                                                     \
            doubts |= (doubtful);                                                      \
        }                                                                              \
        if (doubts)                                                                    \
            insn->form->execute(exec, insn);                                           \
        else                                                                           \
            put_result(exec, insn, &result);                                           \
    }

/* The same for f32x2, where a, b, c and r are the halves of the registers. Upper ones are masked with
 * `upper`. */
#define PAIR_HANDLER(name, upper, value, doubtful)                                                 \
    VECTOR_TARGET static void name(struct exec *exec, const struct insn *insn)                     \
    {                                                                                              \
        const uint8_t *as = (const uint8_t *)lanes_of(exec, insn, 1);                              \
        const uint8_t *bs = (const uint8_t *)lanes_of(exec, insn, 2);                              \
        const uint8_t *cs = (const uint8_t *)lanes_of(exec, insn, 3);                              \
        uint32_t doubts = 0;                                                                       \
        union {                                                                                    \
            struct row row;                                                                        \
            uint32_t halves[2 * WARP_LANES];                                                       \
        } result;                                                                                  \
        _Pragma("GCC unroll 8") for (uint32_t i = 0; i < ARRAY_SIZE(result.halves); i++)           \
        {                                                                                          \
            const uint32_t kept = (upper) | (i % 2 - 1);                                           \
            __attribute__((unused)) uint32_t a = word_at(as, i) & kept, b = word_at(bs, i) & kept, \
                                             c = word_at(cs, i) & kept;                            \
            uint32_t r = (value);                                                                  \
            result.halves[i] = r;                                                                  \
            doubts |= (doubtful);                                                                  \
        }                                                                                          \
        if (doubts)                                                                                \
            insn->form->execute(exec, insn);                                                       \
        else                                                                                       \
            put_result(exec, insn, &result.row);                                                   \
    }

INLINE uint32_t word_at(const uint8_t *bytes, size_t index)
{
    uint32_t word;
    memcpy(&word, bytes + index * sizeof word, sizeof word);
    return word;
}

INLINE uint32_t u32(uint64_t x)
{
    return (uint32_t)x;
}

INLINE int32_t s32(uint64_t x)
{
    return (int32_t)x;
}

INLINE float f32(uint64_t x)
{
    return (union f32){u32(x)}.value;
}

INLINE double f64(uint64_t x)
{
    return (union f64){x}.value;
}

INLINE uint32_t bit_field(uint32_t word, int32_t at, int32_t length)
{
    uint32_t inside = u32((at - 32) >> 31), above = u32((length - 32) >> 31) << (length & 31);
    return word >> (at & 31) & inside & ~above;
}

INLINE int32_t magnitude(uint64_t x)
{
    return f32_magnitude(u32(x));
}

INLINE bool is_nan(uint64_t x)
{
    return magnitude(x) > F32_INFINITY;
}

/* Masks, because a branch here stops the compiler from vectorising. */
INLINE uint32_t canonical(uint32_t x)
{
    uint32_t nan = u32((F32_INFINITY - magnitude(x)) >> 31);
    return (x & ~nan) | nan >> 1;
}

INLINE uint32_t from_f32(float x)
{
    return canonical((union f32){.value = x}.bits);
}

INLINE uint64_t from_f64(double x)
{
    return (union f64){.value = x}.bits;
}

INLINE uint32_t flush(uint64_t x)
{
    int32_t subnormal = (magnitude(x) - F32_LEAST_NORMAL) >> 31;
    return u32(x) & ~u32(subnormal & INT32_MAX);
}

INLINE float ftz(uint64_t x)
{
    return f32(flush(x));
}

/* Sorts as the f32 does, with -0 below +0. */
INLINE int32_t rank(uint32_t x)
{
    return s32(x) ^ (s32(x) >> 31 & INT32_MAX);
}

INLINE uint32_t pick_number(uint32_t a, uint32_t b, bool prefer_a)
{
    uint32_t preferred = prefer_a ? a : b, other = prefer_a ? b : a;
    return is_nan(preferred) ? canonical(other) : preferred;
}

INLINE uint32_t min_of(uint32_t a, uint32_t b)
{
    return pick_number(a, b, rank(a) < rank(b));
}

INLINE uint32_t max_of(uint32_t a, uint32_t b)
{
    return pick_number(a, b, rank(a) > rank(b));
}

INLINE uint32_t max_or_nan(uint32_t a, uint32_t b)
{
    uint32_t nan = u32((F32_INFINITY - MAX(magnitude(a), magnitude(b))) >> 31);
    return ((rank(a) > rank(b) ? a : b) & ~nan) | nan >> 1;
}

/* The host rounds to nearest. Taking the larger operand from that sum is exact, and shows if it went up. */
INLINE uint32_t sum_rounded_down(uint32_t a, uint32_t b)
{
    float sum = f32(a) + f32(b);
    uint32_t bits = from_f32(sum), went_up = u32(sum - f32(a) > f32(b)) | u32(sum - f32(b) > f32(a));
    uint32_t zero_sign = magnitude(bits) == 0 ? (a | b) & 0x80000000 : 0;
    return (s32(bits) < 0 ? bits + went_up : bits - went_up) | zero_sign;
}

INLINE uint32_t to_bf16(uint64_t x)
{
    return is_nan(x) ? 0x7fff : (u32(x) + 0x7fff + (u32(x) >> 16 & 1)) >> 16;
}

/* Adding a power of two whose last place is the result's makes the host do the rounding, subnormals included.
 * Nothing comes out above `limit`, and NaN sets every bit but the sign. */
INLINE uint32_t narrowed(uint64_t x, unsigned exponent_bits, unsigned fraction_bits, float limit)
{
    unsigned dropped = 23 - fraction_bits, sign_at = exponent_bits + fraction_bits;
    int32_t least_normal = (129 - (1 << (exponent_bits - 1))) << 23;
    int32_t size = MIN(magnitude(x), s32(from_f32(limit))), binade = MAX(size & F32_INFINITY, least_normal);
    uint32_t rounder = u32(binade) + (dropped << 23),
             sum = (union f32){.value = f32(size) + f32(rounder)}.bits;
    uint32_t result = (u32(binade - least_normal) >> dropped) + (sum - rounder), nan = (1U << sign_at) - 1;
    return (result | u32(x) >> 31 << sign_at | (is_nan(x) ? nan : 0)) & (is_nan(x) ? nan : UINT32_MAX);
}

INLINE uint32_t to_f16(uint64_t x)
{
    return narrowed(x, 5, 10, 0x1p16F);
}

/* The codes from 2 up are normal numbers, half a binade apart. */
INLINE uint32_t e2m1_to_f16(uint64_t x)
{
    int32_t code = s32(x) & 7;
    return u32(code < 2 ? code * 0x3800 : 0x3800 + code * 0x200) | (u32(x) & 8) << 12;
}

INLINE uint32_t from_f16(uint64_t x)
{
    uint32_t fields = (u32(x) & 0x7fff) << 13, special = s32(fields) >= 0x0f800000 ? F32_INFINITY : 0;
    return canonical((union f32){.value = f32(fields) * 0x1p112F}.bits | special | (u32(x) & 0x8000) << 16);
}

/* Read as an f16, its fields give 1/256 of its value. */
INLINE uint32_t e4m3_to_f16(uint64_t x)
{
    float value = f32(from_f16((u32(x) & 0x7f) << 7 | (u32(x) & 0x80) << 8)) * 256;
    return to_f16(from_f32(value) | ((u32(x) & 0x7f) == 0x7f ? F32_NAN : 0));
}

/* Softmax has many powers that underflow, so those are not left to the plain handler. */
INLINE uint32_t power_of_two(uint32_t x)
{
    bool is_tiny = f32(x) < -126;
    uint32_t power = sfu_ex2(choose(is_tiny, from_f32(f32(x) / 2), x));
    return from_f32(f32(power) * f32(choose(is_tiny, power, F32_ONE)));
}

INLINE uint32_t truncated_to_f16(uint32_t x)
{
    const int32_t least_normal = F32_POWER_OF_TWO(-14), infinite = F32_POWER_OF_TWO(16);
    int32_t size = s32(choose(magnitude(x) < infinite, magnitude(x), infinite));
    uint32_t subnormal = u32((int32_t)(f32(choose(size < least_normal, size, least_normal)) * 0x1p24F));
    uint32_t above = choose(size < least_normal, 0, u32(size - least_normal) >> 13);
    return choose(is_nan(x), 0x7fff, (subnormal + above) | (x & F32_SIGN) >> 16);
}

/* A function of the special function unit, on the low half of x. */
#define IN_F16(function, x) truncated_to_f16(function(from_f16(x)))
#define IN_BF16(function, x) (function(u32(x) << 16) >> 16)

INLINE uint32_t turns(uint64_t radians)
{
    return sfu_truncate((double)f32(radians) * SFU_TURNS_PER_RADIAN);
}

INLINE float reciprocal(const struct insn *insn, uint64_t divisor)
{
    return f32(choose(divides_by_constant(insn), from_f32(1 / f32(divisor)), sfu_rcp(u32(divisor))));
}

INLINE bool is_subnormal(uint64_t x)
{
    return u32(magnitude(x) - 1) < F32_FRACTION;
}

INLINE bool is_extreme_divisor(uint64_t x)
{
    return u32(magnitude(x) - F32_LEAST_NORMAL) > F32_POWER_OF_TWO(126) - F32_LEAST_NORMAL;
}

#define COMPARE(x, y)                                                              \
    (((orderings >> LESS) & ((x) < (y))) | ((orderings >> EQUAL) & ((x) == (y))) | \
     ((orderings >> GREATER) & ((x) > (y))))
#define COMPARE_FLOATS(x, y) (COMPARE(x, y) | ((orderings >> UNORDERED) & isunordered(x, y)))

#define EXACT(name, syntax, value) ENTRY(name, syntax, 1, value, 0)
#define UNLESS(name, syntax, value, doubtful) ENTRY(name, syntax, 1, value, doubtful)
#define SETP(name, syntax, value) ENTRY(name, "setp.*." syntax, 2, value, 0)
/* The host's NaN payloads are not the GPU's. */
#define DOUBLE(name, syntax, value) ENTRY(name, syntax, 1, from_f64(value), isnan(f64(r)) != 0)
/* Whether a result that rounds up to the least normal is flushed depends on bits that the host has dropped.
 */
#define FLUSHED(name, syntax, value) \
    ENTRY(name, syntax, 1, flush(from_f32(value)), magnitude(r) == F32_LEAST_NORMAL)

#define EXACT_PAIR(name, syntax, value) PAIR_ENTRY(name, syntax, UINT32_MAX, value, 0)
/* For a few host instructions, working on both halves of a lane is quicker than picking out the lower. */
#define LOWER(name, syntax, value) PAIR_ENTRY(name, syntax, 0, value, 0)
#define FLUSHED_PAIR(name, syntax, value) \
    PAIR_ENTRY(name, syntax, UINT32_MAX, flush(from_f32(value)), magnitude(r) == F32_LEAST_NORMAL)

#define ENTRY(name, syntax, first_source, value, doubtful) HANDLER(name, first_source, value, doubtful)
#define PAIR_ENTRY(name, syntax, upper, value, doubtful) PAIR_HANDLER(name, upper, value, doubtful)
#define OF_THREE(name, syntax, value) HANDLER(name, 1, value, 0)
#include "ptx/scalar/fast.def"
#undef ENTRY
#undef PAIR_ENTRY
#undef OF_THREE

static const struct {
    const char *syntax;
    execute_fn *execute;
    bool needs_three_sources;
} fast_handlers[] = {
#define ENTRY(name, syntax, first_source, value, doubtful) {syntax, name, false},
#define PAIR_ENTRY(name, syntax, upper, value, doubtful) {syntax, name, false},
#define OF_THREE(name, syntax, value) {syntax, name, true},
#include "ptx/scalar/fast.def"
};

static bool group_offers(const char *group, const char *word, size_t length)
{
    for (;; group++) {
        size_t size = strcspn(group, "|].");
        if (*group == '*' || (size == length && memcmp(group, word, length) == 0))
            return true;
        group += size;
        if (*group != '|')
            return false;
    }
}

/* A spelling in another order than the syntax's merely keeps its plain handler. */
static bool matches(const char *syntax, const char *spelling)
{
    while (*syntax) {
        size_t length = strcspn(spelling, ".");
        bool optional = *syntax == '[';
        if (group_offers(syntax + optional, spelling, length))
            spelling += length + (spelling[length] == '.');
        else if (!optional)
            return false;
        syntax += strcspn(syntax, ".");
        syntax += *syntax == '.';
    }
    return *spelling == '\0';
}

const char *choose_fast_handler(struct insn *insn)
{
    bool needs_second = insn->form->operands[0] == 'p' && !insn->operands[1].is_sink;
    if (needs_second || !HAS_VECTOR_TARGET())
        return NULL;
    for (size_t i = 0; i < ARRAY_SIZE(fast_handlers); i++) {
        const char *syntax = fast_handlers[i].syntax, *spelling = insn->spelling->text;
        if (memcmp(syntax, spelling, 2) == 0 && matches(syntax, spelling) &&
            (is_given(insn, 3) || !fast_handlers[i].needs_three_sources)) {
            insn->execute = fast_handlers[i].execute;
            break;
        }
    }
    return NULL;
}
