/* Sixteen lanes. */
#include "num/mma_paths.h"

#ifdef __x86_64__
#define LANES 16
#define ROWS_AT_ONCE 4
#define TARGET __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,fma,f16c,popcnt")))
#include "num/vector/lanes.h"

#define X86(instruction) _mm512_##instruction
#define x86_ints __m512i
#define x86_few_ints __m256i
#define in_every_16_bytes _mm512_broadcast_i32x4
#include "num/vector/x86.h"

VECTOR bool any(ints lanes)
{
    return _mm512_movepi16_mask((__m512i)lanes) != 0;
}

/* The first processors with AVX-512 lack BITALG, so it is left out of TARGET and written by hand. */
VECTOR shorts count_ones(halfwords x)
{
    if (!__builtin_cpu_supports("avx512bitalg"))
        return count_ones_by_table(x);
    __asm__ volatile("vpopcntw %0, %0" : "+v"(x));
    return (shorts)x;
}

VECTOR doubles whole_parts(doubles x)
{
    return _mm512_roundscale_pd(x, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
}

VECTOR shorts splice(words lower, words upper)
{
    return (shorts)_mm512_mask_blend_epi16(0xaaaaaaaa, (__m512i)lower, (__m512i)upper);
}

VECTOR few_ints half_of(ints x, unsigned half)
{
    return (few_ints)(half ? _mm512_extracti64x4_epi64((__m512i)x, 1) : _mm512_castsi512_si256((__m512i)x));
}

VECTOR ints join(few_ints first, few_ints second)
{
    return (ints)_mm512_inserti64x4(_mm512_castsi256_si512((__m256i)first), (__m256i)second, 1);
}

VECTOR longs interleave(words lower, words upper, unsigned half)
{
    const ints from = (ints){0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23} + (half ? LANES / 2 : 0);
    return (longs)_mm512_permutex2var_epi32((__m512i)lower, (__m512i)from, (__m512i)upper);
}

VECTOR floats widen_f16(words halves)
{
    return _mm512_cvtph_ps(_mm512_cvtepi32_epi16((__m512i)halves));
}

VECTOR words load_8_bits(const uint8_t *from)
{
    return (words)_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)from));
}

VECTOR __m512i load_every_fourth_row(const uint8_t *from, size_t stride)
{
    __m256i first = _mm256_loadu2_m128i((const void *)(from + 4 * stride), (const void *)from),
            second =
                _mm256_loadu2_m128i((const void *)(from + 12 * stride), (const void *)(from + 8 * stride));
    return (__m512i)join((few_ints)first, (few_ints)second);
}

#include "num/vector/tile.h"

static bool is_usable(void)
{
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl");
}

const struct mma_path mma_avx512 = {"AVX-512", LANES, is_usable, compute_columns};
#endif
