/* The bits of the host's float and double, for code that must vectorise. */
#pragma once

#include "base/bits.h"

#if defined __FAST_MATH__ || defined __NO_SIGNED_ZEROS__ || __FINITE_MATH_ONLY__
#error "results would not be bit-exact: build without -Ofast, -ffast-math and the flags that those imply"
#endif

#define INLINE static inline __attribute__((always_inline))

enum {
    F32_FRACTION_BITS = 23,
    F32_FRACTION = 0x007fffff,
    F32_LEAST_NORMAL = 0x00800000,
    F32_ONE = 0x3f800000,
    F32_INFINITY = 0x7f800000,
    F32_NAN = INT32_MAX,
};

#define F32_SIGN UINT32_C(0x80000000)
#define F32_POWER_OF_TWO(exponent) ((127 + (exponent)) << F32_FRACTION_BITS)

union f32 {
    uint32_t bits;
    float value;
};

union f64 {
    uint64_t bits;
    double value;
};

INLINE int32_t f32_magnitude(uint32_t x)
{
    return (int32_t)(x & ~F32_SIGN);
}

/* NaN gives the limit too. */
INLINE float f32_magnitude_up_to(uint32_t x, int32_t limit)
{
    return (union f32){(uint32_t)MIN(f32_magnitude(x), limit)}.value;
}

/* By masks, because a branch stops the compiler from vectorising. */
INLINE uint32_t choose(bool condition, uint32_t if_true, uint32_t if_false)
{
    return if_false ^ ((if_true ^ if_false) & -(uint32_t)condition);
}
