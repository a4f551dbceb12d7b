/* Four lanes, with no intrinsics: compilers turn this into NEON on Arm, and SSE2 on x86-64. */
#include <fenv.h>
#include <math.h>

#define LANES 4
#define ROWS_AT_ONCE 2
#define TARGET
#include "num/vector/lanes.h"

/* The default environment also ends any flushing of subnormal inputs. */
#define WITH_ROUNDING_TOWARD_ZERO(statement) \
    do {                                     \
        fenv_t callers;                      \
        fegetenv(&callers);                  \
        fesetenv(FE_DFL_ENV);                \
        fesetround(FE_TOWARDZERO);           \
        statement;                           \
        fesetenv(&callers);                  \
    } while (0)

/* Compilers recognise these loops. */
#define LANEWISE(type, name, pick)                            \
    VECTOR type name(type a, type b)                          \
    {                                                         \
        type picked = a;                                      \
        for (unsigned i = 0; i < sizeof a / sizeof a[0]; i++) \
            picked[i] = pick(a[i], b[i]);                     \
        return picked;                                        \
    }
LANEWISE(ints, max_ints, MAX)
LANEWISE(ints, min_ints, MIN)
LANEWISE(shorts, max_shorts, MAX)
LANEWISE(shorts, min_shorts, MIN)
LANEWISE(bytes, max_bytes, MAX)

VECTOR bool any(ints lanes)
{
    return ((longs)lanes)[0] | ((longs)lanes)[1];
}

VECTOR halfwords subtract_down_to_0(halfwords a, halfwords b)
{
    return (a - b) & (halfwords)(a > b);
}

VECTOR doubles in_register(doubles x)
{
    return x;
}

VECTOR shorts count_ones(halfwords x)
{
    x -= x >> 1 & 0x5555;
    x = (x & 0x3333) + (x >> 2 & 0x3333);
    return (shorts)(((x + (x >> 4)) & 0x0f0f) * 0x0101 >> 8);
}

VECTOR floats multiply_add_floats(floats a, floats b, floats c)
{
    return a * b + c;
}

VECTOR doubles multiply_add(doubles a, doubles b, doubles c)
{
#ifdef FP_FAST_FMA
    return (doubles){fma(a[0], b[0], c[0]), fma(a[1], b[1], c[1])};
#else
    return a * b + c;
#endif
}

VECTOR doubles whole_parts(doubles x)
{
    return (doubles){trunc(x[0]), trunc(x[1])};
}

VECTOR shorts splice(words lower, words upper)
{
    return (shorts)((lower & 0xffff) | (upper & 0xffff0000));
}

VECTOR shorts multiply_byte_pairs(halfwords unsigned_pairs, words signed_pairs)
{
    return (shorts)(unsigned_pairs & 0xff) * ((shorts)((halfwords)signed_pairs << 8) >> 8) +
           (shorts)(unsigned_pairs >> 8) * ((shorts)signed_pairs >> 8);
}

VECTOR floats widen_f16(words halves)
{
    ints magnitude = (ints)halves & 0x7fff;
    ints normal = ((magnitude << 13) + ((127 - 15) << 23)) | ((magnitude >= 0x7c00) & F32_INFINITY);
    ints subnormal = (ints)(CONVERT(magnitude, floats) * 0x1p-24F);
    return (floats)((words)blend(magnitude < 0x400, subnormal, normal) | (halves & 0x8000) << 16);
}

/* The rounding mode is no help: it is toward zero. A NaN becomes infinite, which no caller minds. */
VECTOR words narrow_to_f16(floats x)
{
    ints magnitude = (ints)x & INT32_MAX, field = magnitude >> 23;
    ints significand = blend(field > 127 - 15, magnitude - ((127 - 15) << 23),
                             (magnitude & F32_FRACTION) | F32_LEAST_NORMAL);
    ints dropped = min_ints(max_ints(126 - field, splat(13)), splat(25));
    ints rounded = (significand + (1 << (dropped - 1)) - 1 + (significand >> dropped & 1)) >> dropped;
    return (words)min_ints(rounded, splat(0x7c00)) | ((words)x >> 16 & 0x8000);
}

VECTOR few_ints half_of(ints x, unsigned half)
{
    return (few_ints){x[2 * half], x[2 * half + 1]};
}

VECTOR ints join(few_ints first, few_ints second)
{
    return (ints){first[0], first[1], second[0], second[1]};
}

VECTOR longs interleave(words lower, words upper, unsigned half)
{
    return (longs)(words){lower[2 * half], upper[2 * half], lower[2 * half + 1], upper[2 * half + 1]};
}

VECTOR doubles widen_floats(few_floats x)
{
    return CONVERT(x, doubles);
}

VECTOR doubles widen_ints(few_ints x)
{
    return CONVERT(x, doubles);
}

VECTOR words load_elements_apart(const uint8_t *from, size_t size, size_t stride)
{
    words loaded = {0};
    UNROLLED
    for (unsigned i = 0; i < LANES; i++)
        loaded[i] = (uint32_t)load_bytes(from + i * stride, size);
    return loaded;
}

VECTOR words load_8_bits(const uint8_t *from)
{
    return load_elements_apart(from, 1, 1);
}

VECTOR void transpose_words(const uint8_t *from, size_t stride, words columns[4])
{
    for (size_t w = 0; w < 4; w++)
        columns[w] = load_elements_apart(from + 4 * w, 4, stride);
}

#include "num/vector/tile.h"

static bool is_usable(void)
{
    return true;
}

const struct mma_path mma_portable = {"portable", LANES, is_usable, compute_columns};
