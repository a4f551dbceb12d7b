/* Eight lanes, for nearly every x86-64 processor. */
#include "num/mma_paths.h"

#ifdef __x86_64__
#define LANES 8
#define ROWS_AT_ONCE 2
/* Every processor with the first two has the others. */
#define TARGET __attribute__((target("avx2,fma,f16c,popcnt")))
#include "num/vector/lanes.h"

#define X86(instruction) _mm256_##instruction
#define x86_ints __m256i
#define x86_few_ints __m128i
#define in_every_16_bytes _mm256_broadcastsi128_si256
#include "num/vector/x86.h"

VECTOR bool any(ints lanes)
{
    return _mm256_movemask_epi8((__m256i)lanes) != 0;
}

VECTOR shorts count_ones(halfwords x)
{
    return count_ones_by_table(x);
}

VECTOR doubles whole_parts(doubles x)
{
    return _mm256_round_pd(x, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
}

VECTOR shorts splice(words lower, words upper)
{
    return (shorts)_mm256_blend_epi16((__m256i)lower, (__m256i)upper, 0xaa);
}

VECTOR few_ints half_of(ints x, unsigned half)
{
    return (few_ints)(half ? _mm256_extracti128_si256((__m256i)x, 1) : _mm256_castsi256_si128((__m256i)x));
}

VECTOR ints join(few_ints first, few_ints second)
{
    return (ints)_mm256_set_m128i((__m128i)second, (__m128i)first);
}

VECTOR longs interleave(words lower, words upper, unsigned half)
{
    const __m256i first = _mm256_unpacklo_epi32((__m256i)lower, (__m256i)upper),
                  second = _mm256_unpackhi_epi32((__m256i)lower, (__m256i)upper);
    return (longs)(half ? _mm256_permute2x128_si256(first, second, 0x31)
                        : _mm256_inserti128_si256(first, _mm256_castsi256_si128(second), 1));
}

VECTOR floats widen_f16(words halves)
{
    return _mm256_cvtph_ps(
        _mm_packus_epi32((__m128i)half_of((ints)halves, 0), (__m128i)half_of((ints)halves, 1)));
}

VECTOR words load_8_bits(const uint8_t *from)
{
    return (words)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)from));
}

VECTOR __m256i load_every_fourth_row(const uint8_t *from, size_t stride)
{
    return _mm256_loadu2_m128i((const void *)(from + 4 * stride), (const void *)from);
}

#include "num/vector/tile.h"

static bool is_usable(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

const struct mma_path mma_avx2 = {"AVX2", LANES, is_usable, compute_columns};
#endif
