/* The dot products of a tile with AVX2: a row of A against a panel of B, one output column in each lane.
 *
 * Products of the input types are exact in f32, and so is scaling them by a power of two. So a first pass
 * finds each output's largest exponent, and a second multiplies, scales to units, truncates and adds in
 * int32. The few vectors that f32 and int32 cannot hold (infinities, NaN, the ends of the range) are redone
 * in f64. */
#include "num/mma_paths.h"

#ifdef __x86_64__
#include "num/avx2_groups.h"
#include "num/avx2_wide.h"

enum {
    /* Exceptions are masked, and results that underflow are flushed: they are below every unit in use. */
    MXCSR_TOWARD_ZERO = _MM_MASK_MASK | _MM_ROUND_TOWARD_ZERO | _MM_FLUSH_ZERO_ON,
    /* Between these, a unit is a normal f32 and 2^31 units are finite. */
    LEAST_NARROW_EXPONENT = -100,
    MOST_NARROW_EXPONENT = 120,
};

struct work {
    /* In memory, because compilers would rather rebuild a vector constant in every iteration. The first six
     * hold biased exponents, in 16-bit lanes. */
    __m256i below_nonzero, least_narrow, most_narrow, floor, least_of_c, window;
    __m256i c_shift; /* scale-input-d, in 16-bit lanes */
    __m256i upper_halves, most_sum, result_bits;
    __m256i reciprocal_sum; /* of the bits of any power of two and of its reciprocal */

    const struct dot_rule *rule;
    bool accumulate, saturate, scaled;
    unsigned length, d_shift;
    double c_factor; /* 2^-d_shift */
    const struct decoded_row *a;
    const struct decoded_panel *b;
    const uint8_t *b_index; /* of this row of A; NULL if dense */
};

/* What a loop is compiled for. */
struct variant {
    unsigned vectors;
    bool sparse;
    bool half;   /* the accumulator is f16 */
    bool scaled; /* by block scales or scale-input-d */
};

AVX2_INLINE __m256i biased(int exponent)
{
    return _mm256_set1_epi16((int16_t)(exponent + F32_BIAS));
}

AVX2_INLINE const struct panel_row *b_row(const struct work *work, bool sparse, size_t k)
{
    return &work->b->rows[sparse ? work->b_index[k] : k];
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

AVX2_INLINE __m256d wide_sums(const struct work *work, unsigned column, __m128 c, __m128i largest)
{
    __m256d per_unit = wide_per_unit(work->rule, largest);
    __m256d sum = whole_units(_mm256_mul_pd(_mm256_cvtps_pd(c), _mm256_set1_pd(work->c_factor)), per_unit);
    __m256d scale =
        _mm256_mul_pd(_mm256_set1_pd(work->a->scale.value), _mm256_loadu_pd(work->b->scales + column));
    scale = _mm256_mul_pd(scale, per_unit);
    for (unsigned k = 0; k < work->length; k++) {
        __m128 b = _mm_load_ps((const float *)b_row(work, work->b_index, k)->values + column);
        __m256d product = _mm256_mul_pd(_mm256_set1_pd(work->a->values[k]), _mm256_cvtps_pd(b));
        sum = _mm256_add_pd(sum, whole_units(product, scale));
    }
    return from_units(sum, per_unit);
}

AVX2_INLINE __m256i wide_outputs(const struct work *work, unsigned vector, __m256 c, __m256i largest)
{
    unsigned column = vector * VECTOR_LANES;
    return round_wide(
        work->rule, wide_sums(work, column, _mm256_castps256_ps128(c), _mm256_castsi256_si128(largest)),
        wide_sums(work, column + 4, _mm256_extractf128_ps(c, 1), _mm256_extracti128_si256(largest, 1)));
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
        of_c = _mm256_sub_epi32(of_c, splat((int32_t)work->d_shift));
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

/* What each kind of term, and the sum, is multiplied by to be in units. */
struct per_unit {
    __m256 product[PANEL_VECTORS], c[PANEL_VECTORS], sum[PANEL_VECTORS];
};

/* Two vectors of powers of two, from biased exponents that are laid out as in a panel. */
AVX2_INLINE void powers_of_two(const struct work *work, __m256i exponents, __m256 powers[2])
{
    __m256i fields = _mm256_slli_epi16(exponents, 7);
    powers[0] = _mm256_castsi256_ps(_mm256_slli_epi32(fields, 16));
    powers[1] = _mm256_castsi256_ps(_mm256_and_si256(fields, work->upper_halves));
}

AVX2_INLINE __m256i scale_exponents(const struct work *work, unsigned pair)
{
    return _mm256_add_epi16(_mm256_set1_epi16((int16_t)work->a->scale.exponent),
                            work->b->scale_exponents[pair]);
}

/* Sets vectors `v` and `v + 1` of `per_unit`. Returns nonzero lanes where they are in doubt. */
AVX2_INLINE __m256i choose_units(const struct work *work, struct variant variant, unsigned v,
                                 __m256i products, const __m256 *c, struct per_unit *per_unit)
{
    __m256i of_c = exponent_fields(bits_of(c[v]), bits_of(c[MIN(v + 1, variant.vectors - 1)]));
    if (variant.half)
        of_c = _mm256_sign_epi16(_mm256_max_epi16(of_c, work->least_of_c), of_c);
    if (variant.scaled)
        of_c = _mm256_sub_epi16(of_c, work->c_shift);
    __m256i largest = _mm256_max_epi16(products, of_c);
    __m256i of_sum = _mm256_sub_epi16(work->window, _mm256_max_epi16(largest, work->floor)),
            of_product = of_sum;
    if (variant.scaled) {
        /* Beyond f32, the products are all zero or all below a unit. */
        of_product = _mm256_add_epi16(of_sum, scale_exponents(work, v / 2));
        of_product = _mm256_min_epi16(_mm256_max_epi16(of_product, splat(0)), biased(F32_BIAS));
    }
    powers_of_two(work, of_product, per_unit->product + v);
    powers_of_two(work, variant.scaled ? _mm256_sub_epi16(of_sum, work->c_shift) : of_sum, per_unit->c + v);
    powers_of_two(work, of_sum, per_unit->sum + v);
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

AVX2_INLINE void float_outputs(const struct work *work, struct variant variant, uint32_t *d)
{
    const unsigned vectors = variant.vectors;
    __m256i products[PANEL_VECTORS / 2], sums[PANEL_VECTORS], totals[PANEL_VECTORS];
    __m256i doubts = splat(0), most = splat(0);
    __m256 c[PANEL_VECTORS];
    struct per_unit per_unit;

    product_exponents(work, variant.sparse, vectors, products);
    UNROLLED
    for (unsigned v = 0; v < vectors; v++)
        c[v] = c_value(variant.half, work->accumulate ? load_vector(d + v * VECTOR_LANES) : splat(0));
    UNROLLED
    for (unsigned v = 0; v < vectors; v += 2) {
        if (variant.scaled)
            products[v / 2] = _mm256_add_epi16(products[v / 2], scale_exponents(work, v / 2));
        doubts = _mm256_or_si256(doubts, choose_units(work, variant, v, products[v / 2], c, &per_unit));
    }
    UNROLLED
    for (unsigned v = 0; v < vectors; v++)
        sums[v] = _mm256_cvttps_epi32(_mm256_mul_ps(c[v], per_unit.c[v]));
    add_products(work, variant.sparse, vectors, per_unit.product, sums);
    UNROLLED
    for (unsigned v = 0; v < vectors; v++) {
        totals[v] = sums[v]; /* a copy, so that `sums` can stay in registers */
        most = _mm256_max_epu32(most, _mm256_abs_epi32(sums[v]));
        _mm256_storeu_si256((void *)(d + v * VECTOR_LANES),
                            round_units(work, variant.half, sums[v], per_unit.sum[v]));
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
    enum type accumulator = work->rule->accumulator;
    if (accumulator == TYPE_S32)
        integer_outputs(work, sparse, vectors, d);
    else if (work->scaled)
        float_outputs(work, (struct variant){vectors, sparse, accumulator == TYPE_F16, true}, d);
    else if (accumulator == TYPE_F16)
        float_outputs(work, (struct variant){vectors, sparse, true, false}, d);
    else
        float_outputs(work, (struct variant){vectors, sparse, false, false}, d);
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

static double largest_significand(enum type type)
{
    return 2 - 1.0 / (1 << type_table[type].fraction_bits);
}

/* No sum reaches 2^32 units, so one that wrapped around int32 has at least this magnitude. */
static int32_t least_wrapped_sum(const struct mma_arithmetic *arithmetic, const struct dot_rule *rule)
{
    double products =
        dot_length(arithmetic) * largest_significand(arithmetic->a) * largest_significand(arithmetic->b);
    return (int32_t)MIN(0x1p32 - (products + 2) * (1 << rule->window), INT32_MAX);
}

/* Not inlined, so that no arithmetic moves across the changes of MXCSR around it. */
AVX2 __attribute__((noinline)) static void multiply_tile(const struct mma_arithmetic *arithmetic,
                                                         const struct mma_tile *tile)
{
    const struct dot_rule *rule = dot_rule_for(arithmetic);
    int shift = (int)arithmetic->d_shift;
    struct decoded_row a[MMA_MAX_M];
    struct decoded_panel b;
    struct work work = {
        .below_nonzero = biased(EXPONENT_OF_ZERO / 2),
        /* Drawn in, so that they serve for c both before and after its shift. */
        .least_narrow = biased(LEAST_NARROW_EXPONENT + shift),
        .most_narrow = biased(MOST_NARROW_EXPONENT - shift),
        .floor = biased(MAX(rule->exponent_floor, LEAST_NARROW_EXPONENT)),
        .least_of_c = biased(1 - float_bias(TYPE_F16)),
        .window = biased(rule->window + F32_BIAS),
        .c_shift = _mm256_set1_epi16((int16_t)shift),
        .upper_halves = splat(-(1 << 16)),
        .reciprocal_sum = splat(2 * F32_BIAS << 23),
        .most_sum = splat(least_wrapped_sum(arithmetic, rule)),
        .result_bits = splat(-(1 << rule->cleared_bits)),
        .rule = rule,
        .accumulate = tile->accumulate,
        .saturate = arithmetic->saturate,
        .scaled = arithmetic->scale_count || shift,
        .length = dot_length(arithmetic),
        .d_shift = arithmetic->d_shift,
        .c_factor = 1.0 / (1 << shift),
        .b = &b,
    };
    decode_a(arithmetic, tile, a);
    for (unsigned column = 0, vectors; column < tile->n; column += vectors * VECTOR_LANES) {
        vectors = tile->n - column >= PANEL_COLUMNS ? PANEL_VECTORS : 1;
        decode_b(arithmetic, tile, column, vectors, &b);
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

bool mma_compute_avx2(const struct mma_arithmetic *arithmetic, const struct mma_tile *tile)
{
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return false;
    if (arithmetic->a == TYPE_B1) {
        count_common_bits(tile);
        return true;
    }
    unsigned callers_mxcsr = _mm_getcsr();
    _mm_setcsr(MXCSR_TOWARD_ZERO);
    (dot_is_grouped(arithmetic) ? multiply_groups : multiply_tile)(arithmetic, tile);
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
