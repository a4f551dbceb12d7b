/* The dot products of a tile with AVX2: a row of A against a panel of B, one output column in each lane.
 *
 * Products of the input types are exact in f32, and so is scaling them by a power of two. So a first pass
 * finds each output's largest exponent, and a second multiplies, scales to units, truncates and adds in
 * int32. The few vectors that f32 and int32 cannot hold (infinities, NaN, the ends of the range) are redone
 * in f64. */
#include "num/mma_paths.h"

#ifdef __x86_64__
#include "num/avx2_operands.h"

#define UNROLLED _Pragma("GCC unroll 8")

enum {
    /* Exceptions are masked, and results that underflow are flushed: they are below every unit in use. */
    MXCSR_TOWARD_ZERO = _MM_MASK_MASK | _MM_ROUND_TOWARD_ZERO | _MM_FLUSH_ZERO_ON,
    /* Between these, a unit is a normal f32 and 2^31 units are finite. */
    LEAST_NARROW_EXPONENT = -100,
    MOST_NARROW_EXPONENT = 120,
    /* The products fit in int32 and c is below 2^26 units, so a sum that wrapped around is beyond this. */
    MOST_NARROW_SUM = INT32_MAX - (1 << 26),
};

struct work {
    /* In memory, because compilers would rather rebuild a vector constant in every iteration. The first six
     * hold biased exponents, in 16-bit lanes. */
    __m256i below_nonzero, least_narrow, most_narrow, floor, least_of_c, window;
    __m256i upper_halves, most_sum, result_bits;
    __m256i reciprocal_sum; /* of the bits of any power of two and of its reciprocal */

    const struct dot_rule *rule;
    bool accumulate, saturate;
    unsigned length;
    const struct decoded_row *a;
    const struct decoded_panel *b;
    const uint8_t *b_index; /* of this row of A; NULL if dense */
};

AVX2_INLINE const struct panel_row *b_row(const struct work *work, bool sparse, size_t k)
{
    return &work->b->rows[sparse ? work->b_index[k] : k];
}

AVX2_INLINE __m256i bits_of(__m256 x)
{
    return _mm256_castps_si256(x);
}

AVX2_INLINE bool any(__m256i lanes)
{
    return _mm256_movemask_epi8(lanes) != 0;
}

AVX2_INLINE __m256i exceeds_int32(const struct work *work, __m256i magnitude)
{
    return _mm256_cmpeq_epi32(_mm256_max_epu32(magnitude, work->most_sum), magnitude);
}

AVX2_INLINE __m256 c_value(bool half, __m256i c)
{
    if (!half)
        return _mm256_castsi256_ps(c);
    c = _mm256_and_si256(c, splat(0xffff));
    return _mm256_cvtph_ps(_mm_packus_epi32(_mm256_castsi256_si128(c), _mm256_extracti128_si256(c, 1)));
}

/* `sum` was rounded toward zero. Marking an inexact one odd makes a second rounding, to f16, correct. */
AVX2_INLINE __m256i round_to_f16(__m256 sum, __m256i exact)
{
    __m256i odd = _mm256_or_si256(bits_of(sum), _mm256_andnot_si256(exact, splat(1)));
    __m256i half =
        _mm256_cvtepu16_epi32(_mm256_cvtps_ph(_mm256_castsi256_ps(odd), _MM_FROUND_TO_NEAREST_INT));
    return _mm256_andnot_si256(_mm256_cmpeq_epi32(half, splat(0x8000)), half);
}

AVX2_INLINE __m256d whole_units(__m256d x, __m256d per_unit)
{
    return _mm256_round_pd(_mm256_mul_pd(x, per_unit), _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
}

/* Four sums in f64, where IEEE arithmetic treats infinities and NaN as the tensor core does. */
AVX2_INLINE __m256d wide_sums(const struct work *work, unsigned column, __m128 c, __m128i largest)
{
    __m128i scale =
        _mm_sub_epi32(_mm_set1_epi32(1023 + work->rule->window), _mm_min_epi32(largest, _mm_set1_epi32(256)));
    __m256d per_unit = _mm256_castsi256_pd(_mm256_slli_epi64(_mm256_cvtepi32_epi64(scale), 52));
    __m256d sum = whole_units(_mm256_cvtps_pd(c), per_unit);
    for (unsigned k = 0; k < work->length; k++) {
        __m128 b = _mm_load_ps((const float *)b_row(work, work->b_index, k)->values + column);
        __m256d product = _mm256_mul_pd(_mm256_set1_pd(work->a->values[k]), _mm256_cvtps_pd(b));
        sum = _mm256_add_pd(sum, whole_units(product, per_unit));
    }
    return _mm256_div_pd(sum, per_unit);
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

AVX2_INLINE __m256i wide_outputs(const struct work *work, unsigned vector, __m256 c, __m256i largest)
{
    unsigned column = vector * VECTOR_LANES;
    largest = _mm256_max_epi32(largest, splat(work->rule->exponent_floor));
    __m256d low = wide_sums(work, column, _mm256_castps256_ps128(c), _mm256_castsi256_si128(largest));
    __m256d high =
        wide_sums(work, column + 4, _mm256_extractf128_ps(c, 1), _mm256_extracti128_si256(largest, 1));
    __m256i result = _mm256_set_m128i(truncate_to_f32(high), truncate_to_f32(low));
    __m256 sum = _mm256_castsi256_ps(result);
    __m256i is_nan = bits_of(_mm256_cmp_ps(sum, sum, _CMP_UNORD_Q));
    if (work->rule->accumulator == TYPE_F16) {
        __m256d low_rest = _mm256_sub_pd(low, _mm256_cvtps_pd(_mm256_castps256_ps128(sum)));
        __m256d high_rest = _mm256_sub_pd(high, _mm256_cvtps_pd(_mm256_extractf128_ps(sum, 1)));
        __m256 rest = _mm256_set_m128(_mm256_cvtpd_ps(high_rest), _mm256_cvtpd_ps(low_rest));
        result = round_to_f16(sum, bits_of(_mm256_cmp_ps(rest, _mm256_setzero_ps(), _CMP_EQ_UQ)));
    }
    result = _mm256_andnot_si256(splat((int32_t)low_mask(work->rule->cleared_bits)), result);
    result = _mm256_andnot_si256(_mm256_cmpeq_epi32(result, splat(INT32_MIN)), result);
    return _mm256_blendv_epi8(result, splat((int32_t)float_nan(work->rule->accumulator)), is_nan);
}

/* Redoes, in f64, those vectors of a row's results that f32 and int32 did not hold. */
AVX2 __attribute__((noinline)) static void repair(const struct work *work, unsigned vectors,
                                                  const __m256i *products, const __m256 *c,
                                                  const __m256i *sums, uint32_t *d)
{
    for (unsigned v = 0; v < vectors; v++) {
        __m256i of_products =
            _mm256_srai_epi32(v % 2 ? products[v / 2] : _mm256_slli_epi32(products[v / 2], 16), 16);
        __m256i of_c = exponents_of(TYPE_F32, bits_of(c[v]));
        __m256i nonzero_c = _mm256_cmpgt_epi32(of_c, splat(EXPONENT_OF_ZERO / 2));
        of_c = _mm256_blendv_epi8(
            of_c, _mm256_max_epi32(of_c, splat(1 - float_bias(work->rule->accumulator))), nonzero_c);
        __m256i largest = _mm256_max_epi32(_mm256_sub_epi32(of_products, splat(F32_BIAS)), of_c);

        __m256i low = _mm256_and_si256(_mm256_cmpgt_epi32(splat(LEAST_NARROW_EXPONENT), largest),
                                       _mm256_cmpgt_epi32(largest, splat(EXPONENT_OF_ZERO / 2)));
        __m256i high = _mm256_cmpgt_epi32(largest, splat(MOST_NARROW_EXPONENT));
        if (any(_mm256_or_si256(_mm256_or_si256(low, high), exceeds_int32(work, _mm256_abs_epi32(sums[v])))))
            _mm256_storeu_si256((void *)(d + v * VECTOR_LANES), wide_outputs(work, v, c[v], largest));
    }
}

/* The largest biased exponent among the products of each output, laid out as in a panel. */
AVX2_INLINE void product_exponents(const struct work *work, bool sparse, unsigned vectors, __m256i *pairs)
{
    __m256i largest[PANEL_VECTORS / 2] = {_mm256_set1_epi16(INT16_MIN), _mm256_set1_epi16(INT16_MIN)};
    for (size_t block = 0; block < work->length; block += 8) {
        UNROLLED
        for (size_t i = 0; i < 8; i++) {
            __m256i a = splat((int32_t)work->a->exponents[block + i]);
            UNROLLED
            for (unsigned p = 0; p < (vectors + 1) / 2; p++)
                largest[p] = _mm256_max_epi16(
                    largest[p], _mm256_add_epi16(a, b_row(work, sparse, block + i)->exponents[p]));
        }
    }
    pairs[0] = largest[0];
    pairs[1] = largest[1];
}

/* The biased exponents of two vectors of floats, laid out as in a panel. */
AVX2_INLINE __m256i exponent_fields(__m256i even, __m256i odd)
{
    return _mm256_srli_epi16(_mm256_slli_epi16(_mm256_blend_epi16(_mm256_srli_epi32(even, 16), odd, 0xaa), 1),
                             8);
}

AVX2_INLINE __m256i beyond_narrow(const struct work *work, __m256i exponents)
{
    return _mm256_or_si256(_mm256_cmpgt_epi16(work->least_narrow, exponents),
                           _mm256_cmpgt_epi16(exponents, work->most_narrow));
}

/* Sets 2^(window - largest exponent) for two vectors of outputs. Returns nonzero lanes where that is in
 * doubt. */
AVX2_INLINE __m256i choose_units(const struct work *work, bool half, __m256i products, __m256 even_c,
                                 __m256 odd_c, __m256 per_unit[2])
{
    __m256i of_c = exponent_fields(bits_of(even_c), bits_of(odd_c));
    if (half)
        of_c = _mm256_sign_epi16(_mm256_max_epi16(of_c, work->least_of_c), of_c);
    __m256i largest = _mm256_max_epi16(products, of_c);
    __m256i fields =
        _mm256_slli_epi16(_mm256_sub_epi16(work->window, _mm256_max_epi16(largest, work->floor)), 7);
    per_unit[0] = _mm256_castsi256_ps(_mm256_slli_epi32(fields, 16));
    per_unit[1] = _mm256_castsi256_ps(_mm256_and_si256(fields, work->upper_halves));
    return beyond_narrow(work, largest);
}

/* Whether every product and c is either zero or in the narrow range. Then only outputs with no nonzero term
 * were in doubt, and they are right. Masks and padding make those common. */
AVX2_INLINE bool zero_or_narrow(const struct work *work, unsigned vectors, const __m256i *products,
                                const __m256 *c)
{
    __m256i outside = splat(0);
    UNROLLED
    for (unsigned v = 0; v < vectors; v += 2) {
        __m256i zero_products = _mm256_cmpgt_epi16(work->below_nonzero, products[v / 2]);
        outside = _mm256_or_si256(outside,
                                  _mm256_andnot_si256(zero_products, beyond_narrow(work, products[v / 2])));
        __m256i even = bits_of(c[v]), odd = bits_of(c[MIN(v + 1, vectors - 1)]);
        __m256i zero_c =
            _mm256_blend_epi16(_mm256_cmpeq_epi32(even, splat(0)), _mm256_cmpeq_epi32(odd, splat(0)), 0xaa);
        outside = _mm256_or_si256(
            outside, _mm256_andnot_si256(zero_c, beyond_narrow(work, exponent_fields(even, odd))));
    }
    return !any(outside);
}

AVX2_INLINE void add_products(const struct work *work, bool sparse, unsigned vectors, const __m256 *per_unit,
                              __m256i *sums)
{
    for (size_t block = 0; block < work->length; block += 2) {
        UNROLLED
        for (size_t i = 0; i < 2; i++) {
            __m256 a = _mm256_broadcast_ss(&work->a->values[block + i]);
            UNROLLED
            for (unsigned v = 0; v < vectors; v++) {
                __m256 product = _mm256_mul_ps(a, b_row(work, sparse, block + i)->values[v]);
                sums[v] = _mm256_add_epi32(sums[v], _mm256_cvttps_epi32(_mm256_mul_ps(product, per_unit[v])));
            }
        }
    }
}

AVX2_INLINE __m256i round_units(const struct work *work, bool half, __m256i sum, __m256 per_unit)
{
    __m256 units = _mm256_cvtepi32_ps(sum),
           unit = _mm256_castsi256_ps(_mm256_sub_epi32(work->reciprocal_sum, bits_of(per_unit)));
    __m256 value = _mm256_mul_ps(units, unit);
    if (half)
        return round_to_f16(value, _mm256_cmpeq_epi32(_mm256_cvttps_epi32(units), sum));
    return _mm256_and_si256(bits_of(value), work->result_bits);
}

AVX2_INLINE void float_outputs(const struct work *work, bool half, bool sparse, unsigned vectors, uint32_t *d)
{
    __m256i products[PANEL_VECTORS / 2], sums[PANEL_VECTORS], totals[PANEL_VECTORS], doubts = splat(0),
                                                                                     most = splat(0);
    __m256 c[PANEL_VECTORS], per_unit[PANEL_VECTORS];

    product_exponents(work, sparse, vectors, products);
    UNROLLED
    for (unsigned v = 0; v < vectors; v++)
        c[v] = c_value(half, work->accumulate ? load_vector(d + v * VECTOR_LANES) : splat(0));
    UNROLLED
    for (unsigned v = 0; v < vectors; v += 2)
        doubts = _mm256_or_si256(doubts, choose_units(work, half, products[v / 2], c[v],
                                                      c[MIN(v + 1, vectors - 1)], per_unit + v));
    UNROLLED
    for (unsigned v = 0; v < vectors; v++)
        sums[v] = _mm256_cvttps_epi32(_mm256_mul_ps(c[v], per_unit[v]));
    add_products(work, sparse, vectors, per_unit, sums);
    UNROLLED
    for (unsigned v = 0; v < vectors; v++) {
        totals[v] = sums[v]; /* a copy, so that `sums` can stay in registers */
        most = _mm256_max_epu32(most, _mm256_abs_epi32(sums[v]));
        _mm256_storeu_si256((void *)(d + v * VECTOR_LANES), round_units(work, half, sums[v], per_unit[v]));
    }
    if (any(exceeds_int32(work, most)) || (any(doubts) && !zero_or_narrow(work, vectors, products, c)))
        repair(work, vectors, products, c, totals, d);
}

/* The sum of 32 products of bytes is exact in f32. */
AVX2_INLINE void integer_outputs(const struct work *work, bool sparse, unsigned vectors, uint32_t *d)
{
    __m256 sums[PANEL_VECTORS] = {0};
    for (unsigned k = 0; k < MMA_K_BYTES; k++) {
        UNROLLED
        for (unsigned v = 0; v < vectors; v++)
            sums[v] = _mm256_fmadd_ps(_mm256_broadcast_ss(&work->a->values[k]),
                                      b_row(work, sparse, k)->values[v], sums[v]);
    }
    UNROLLED
    for (unsigned v = 0; v < vectors; v++) {
        __m256i sum = _mm256_cvttps_epi32(sums[v]);
        __m256i c = work->accumulate ? load_vector(d + v * VECTOR_LANES) : splat(0);
        if (work->saturate) {
            c = _mm256_min_epi32(c, _mm256_sub_epi32(splat(INT32_MAX), _mm256_max_epi32(sum, splat(0))));
            c = _mm256_max_epi32(c, _mm256_sub_epi32(splat(INT32_MIN), _mm256_min_epi32(sum, splat(0))));
        }
        _mm256_storeu_si256((void *)(d + v * VECTOR_LANES), _mm256_add_epi32(c, sum));
    }
}

/* Each call with constant arguments compiles to a loop of its own. */
AVX2_INLINE void outputs(const struct work *work, bool sparse, unsigned vectors, uint32_t *d)
{
    if (work->rule->accumulator == TYPE_F32)
        float_outputs(work, false, sparse, vectors, d);
    else if (work->rule->accumulator == TYPE_F16)
        float_outputs(work, true, sparse, vectors, d);
    else
        integer_outputs(work, sparse, vectors, d);
}

AVX2 __attribute__((noinline)) static void multiply_panel(struct work *work, const struct mma_tile *tile,
                                                          const struct decoded_row *a, unsigned vectors,
                                                          uint32_t *d)
{
    for (unsigned m = 0; m < tile->m; m++, d += tile->n) {
        work->a = &a[m];
        work->b_index = tile->b_index ? tile->b_index + m * work->length : NULL;
        if (vectors == 1)
            outputs(work, work->b_index, 1, d);
        else if (work->b_index)
            outputs(work, true, PANEL_VECTORS, d);
        else
            outputs(work, false, PANEL_VECTORS, d);
    }
}

AVX2_INLINE __m256i biased(int exponent)
{
    return _mm256_set1_epi16((int16_t)(exponent + F32_BIAS));
}

/* Not inlined, so that no arithmetic moves across the changes of MXCSR around it. */
AVX2 __attribute__((noinline)) static void multiply_tile(const struct mma_arithmetic *arithmetic,
                                                         const struct mma_tile *tile)
{
    const struct dot_rule *rule = dot_rule_for(arithmetic);
    struct decoded_row a[MMA_MAX_M];
    struct decoded_panel b;
    struct work work = {
        .below_nonzero = biased(EXPONENT_OF_ZERO / 2),
        .least_narrow = biased(LEAST_NARROW_EXPONENT),
        .most_narrow = biased(MOST_NARROW_EXPONENT),
        .floor = biased(MAX(rule->exponent_floor, LEAST_NARROW_EXPONENT)),
        .least_of_c = biased(1 - float_bias(TYPE_F16)),
        .window = biased(rule->window + F32_BIAS),
        .upper_halves = splat(-(1 << 16)),
        .reciprocal_sum = splat(2 * F32_BIAS << 23),
        .most_sum = splat(MOST_NARROW_SUM),
        .result_bits = splat(-(1 << rule->cleared_bits)),
        .rule = rule,
        .accumulate = tile->accumulate,
        .saturate = arithmetic->saturate,
        .length = dot_length(arithmetic),
        .b = &b,
    };
    decode_a(arithmetic, tile, a);
    for (unsigned column = 0, vectors; column < tile->n; column += vectors * VECTOR_LANES) {
        vectors = tile->n - column >= PANEL_COLUMNS ? PANEL_VECTORS : 1;
        decode_b(arithmetic->b, tile, column, vectors, &b);
        multiply_panel(&work, tile, a, vectors, tile->d + column);
    }
}

AVX2 static void count_common_bits(const struct mma_tile *tile)
{
    uint32_t *d = tile->d;
    for (const uint8_t *a = tile->a; a < tile->a + tile->m * MMA_K_BYTES; a += MMA_K_BYTES) {
        for (const uint8_t *b = tile->b; b < tile->b + tile->n * MMA_K_BYTES; b += MMA_K_BYTES) {
            uint32_t sum = tile->accumulate ? *d : 0;
            UNROLLED
            for (unsigned word = 0; word < MMA_K_BYTES / 8; word++)
                sum += count_bits(load_bytes(a + 8 * word, 8) & load_bytes(b + 8 * word, 8));
            *d++ = sum;
        }
    }
}

/* Each product is below 4 * 2^window units. */
static bool products_fit_int32(const struct mma_arithmetic *arithmetic)
{
    return (uint64_t)dot_length(arithmetic) << (dot_rule_for(arithmetic)->window + 2) <= UINT64_C(1) << 31;
}

bool mma_compute_avx2(const struct mma_arithmetic *arithmetic, const struct mma_tile *tile)
{
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !products_fit_int32(arithmetic))
        return false;
    if (arithmetic->d_shift)
        return false;
    if (arithmetic->a == TYPE_B1) {
        count_common_bits(tile);
        return true;
    }
    unsigned callers_mxcsr = _mm_getcsr();
    _mm_setcsr(MXCSR_TOWARD_ZERO);
    multiply_tile(arithmetic, tile);
    _mm_setcsr(callers_mxcsr);
    return true;
}
#else
bool mma_compute_avx2(const struct mma_arithmetic *arithmetic, const struct mma_tile *tile)
{
    (void)arithmetic;
    (void)tile;
    return false;
}
#endif
