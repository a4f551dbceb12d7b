/* Sums in f64, which holds every term and every sum exactly, and in which IEEE arithmetic treats infinities
 * and NaN as the tensor core does. They need MXCSR to round toward zero. x86-64 only. */
#pragma once

#include "num/avx2_operands.h"

/* Above every finite term, block scales included. */
enum { MOST_WIDE_EXPONENT = 300 };

/* 2^(window - largest), for four outputs. */
AVX2_INLINE __m256d wide_per_unit(const struct dot_rule *rule, __m128i largest)
{
    largest = _mm_max_epi32(largest, _mm_set1_epi32(rule->exponent_floor));
    largest = _mm_min_epi32(largest, _mm_set1_epi32(MOST_WIDE_EXPONENT));
    __m128i field = _mm_sub_epi32(_mm_set1_epi32(1023 + rule->window), largest);
    return _mm256_castsi256_pd(_mm256_slli_epi64(_mm256_cvtepi32_epi64(field), 52));
}

AVX2_INLINE __m256d whole_units(__m256d x, __m256d per_unit)
{
    return _mm256_round_pd(_mm256_mul_pd(x, per_unit), _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
}

AVX2_INLINE __m256d from_units(__m256d units, __m256d per_unit)
{
    __m256i unit = _mm256_sub_epi64(_mm256_set1_epi64x(INT64_C(2046) << 52), _mm256_castpd_si256(per_unit));
    return _mm256_mul_pd(units, _mm256_castsi256_pd(unit));
}

/* Toward zero, but with overflow to infinity. Subnormals are built by hand because MXCSR flushes them. */
AVX2_INLINE __m128i truncate_to_f32(__m256d sum)
{
    __m256d magnitude = _mm256_andnot_pd(_mm256_set1_pd(-0.0), sum);
    __m256d overflow = _mm256_cmp_pd(magnitude, _mm256_set1_pd(0x1p128), _CMP_GE_OQ);
    __m256d tiny = _mm256_cmp_pd(magnitude, _mm256_set1_pd(0x1p-126), _CMP_LT_OQ);
    __m256d steps = _mm256_mul_pd(_mm256_and_pd(tiny, magnitude), _mm256_set1_pd(0x1p149));
    sum = _mm256_blendv_pd(sum, _mm256_mul_pd(sum, _mm256_set1_pd(__builtin_inf())), overflow);
    return _mm_or_si128(_mm_castps_si128(_mm256_cvtpd_ps(sum)), _mm256_cvttpd_epi32(steps));
}

/* `sum` was rounded toward zero. Marking an inexact one odd makes a second rounding, to f16, correct. */
AVX2_INLINE __m256i round_to_f16(__m256 sum, __m256i exact)
{
    __m256i odd = _mm256_or_si256(bits_of(sum), _mm256_andnot_si256(exact, splat(1)));
    __m256i half =
        _mm256_cvtepu16_epi32(_mm256_cvtps_ph(_mm256_castsi256_ps(odd), _MM_FROUND_TO_NEAREST_INT));
    return _mm256_andnot_si256(_mm256_cmpeq_epi32(half, splat(0x8000)), half);
}

/* Eight outputs from their sums. */
AVX2_INLINE __m256i round_wide(const struct dot_rule *rule, __m256d low, __m256d high)
{
    __m256i result = _mm256_set_m128i(truncate_to_f32(high), truncate_to_f32(low)), nan = splat(INT32_MAX);
    __m256 sum = _mm256_castsi256_ps(result);
    if (rule->accumulator == TYPE_F16) {
        __m256d low_rest = _mm256_sub_pd(low, _mm256_cvtps_pd(_mm256_castps256_ps128(sum)));
        __m256d high_rest = _mm256_sub_pd(high, _mm256_cvtps_pd(_mm256_extractf128_ps(sum, 1)));
        __m256 rest = _mm256_set_m128(_mm256_cvtpd_ps(high_rest), _mm256_cvtpd_ps(low_rest));
        result = round_to_f16(sum, bits_of(_mm256_cmp_ps(rest, _mm256_setzero_ps(), _CMP_EQ_UQ)));
        nan = splat(INT16_MAX);
    }
    result = _mm256_and_si256(result, splat(-(1 << rule->cleared_bits)));
    result = _mm256_andnot_si256(_mm256_cmpeq_epi32(result, splat(INT32_MIN)), result);
    return _mm256_blendv_epi8(result, nan, bits_of(_mm256_cmp_ps(sum, sum, _CMP_UNORD_Q)));
}
