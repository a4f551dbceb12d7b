/* The instructions that compilers emit most, as loops over all 32 lanes that the host's compiler vectorises.
 * Each is tested, bit for bit, against the plain definition in its row. They need the default floating-point
 * environment. */
#include <math.h>

#include "ptx/scalar/lane.h"

#ifdef __x86_64__
#define VECTOR_TARGET __attribute__((target("avx2,fma")))
#define HAS_VECTOR_TARGET() (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#else
#define VECTOR_TARGET
#define HAS_VECTOR_TARGET() true
#endif

#define INLINE static inline __attribute__((always_inline))

/* A source that the instruction lacks is read from its last one, and not used. */
INLINE const uint64_t *lanes_of(const struct exec *exec, const struct insn *insn, unsigned index)
{
    return source(exec, insn, MIN(index, insn->operand_count - 1))->lane;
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
        for (unsigned lane = 0; lane < WARP_LANES; lane++) {                           \
            __attribute__((unused)) uint64_t a = as[lane], b = bs[lane], c = cs[lane]; \
            uint64_t r = (uint64_t)(value);                                            \
            result.lane[lane] = r;                                                     \
            doubts |= (doubtful);                                                      \
        }                                                                              \
        if (doubts)                                                                    \
            insn->form->execute(exec, insn);                                           \
        else                                                                           \
            write_result(exec, insn, 0, &result);                                      \
    }

enum { F32_NAN = INT32_MAX, F32_INFINITY = 0x7f800000, F32_LEAST_NORMAL = 0x00800000 };

union f32 {
    uint32_t bits;
    float value;
};

union f64 {
    uint64_t bits;
    double value;
};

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
    return s32(x) & INT32_MAX;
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

INLINE uint32_t to_bf16(uint64_t x)
{
    return is_nan(x) ? 0x7fff : (u32(x) + 0x7fff + (u32(x) >> 16 & 1)) >> 16;
}

/* Adding a power of two whose last place is the f16's makes the host do the rounding, subnormals included. */
INLINE uint32_t to_f16(uint64_t x)
{
    int32_t size = MIN(magnitude(x), 0x47800000), binade = MAX(size & F32_INFINITY, 0x38800000);
    uint32_t rounder = u32(binade) + (13 << 23), sum = (union f32){.value = f32(size) + f32(rounder)}.bits;
    uint32_t result = (u32(binade - 0x38800000) >> 13) + (sum - rounder);
    return (result | (u32(x) >> 16 & 0x8000) | (is_nan(x) ? 0x7fff : 0)) & (is_nan(x) ? 0x7fff : 0xffff);
}

INLINE uint32_t from_f16(uint64_t x)
{
    uint32_t fields = (u32(x) & 0x7fff) << 13, special = s32(fields) >= 0x0f800000 ? F32_INFINITY : 0;
    return canonical((union f32){.value = f32(fields) * 0x1p112F}.bits | special | (u32(x) & 0x8000) << 16);
}

#define COMPARE(x, y)                                                              \
    (((orderings >> LESS) & ((x) < (y))) | ((orderings >> EQUAL) & ((x) == (y))) | \
     ((orderings >> GREATER) & ((x) > (y))))
#define COMPARE_FLOATS(x, y) (COMPARE(x, y) | ((orderings >> UNORDERED) & isunordered(x, y)))

#define EXACT(name, syntax, value) ENTRY(name, syntax, 1, value, 0)
#define SETP(name, syntax, value) ENTRY(name, "setp.*." syntax, 2, value, 0)
/* The host's NaN payloads are not the GPU's. */
#define DOUBLE(name, syntax, value) ENTRY(name, syntax, 1, from_f64(value), isnan(f64(r)) != 0)
/* Whether a result that rounds up to the least normal is flushed depends on bits that the host has dropped.
 */
#define FLUSHED(name, syntax, value) \
    ENTRY(name, syntax, 1, flush(from_f32(value)), magnitude(r) == F32_LEAST_NORMAL)

#define ENTRY(name, syntax, first_source, value, doubtful) HANDLER(name, first_source, value, doubtful)
#include "ptx/scalar/fast.def"
#undef ENTRY

static const struct {
    const char *syntax;
    execute_fn *execute;
} fast_handlers[] = {
#define ENTRY(name, syntax, first_source, value, doubtful) {syntax, name},
#include "ptx/scalar/fast.def"
#undef ENTRY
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
        if (memcmp(syntax, spelling, 2) == 0 && matches(syntax, spelling)) {
            insn->execute = fast_handlers[i].execute;
            break;
        }
    }
    return NULL;
}
