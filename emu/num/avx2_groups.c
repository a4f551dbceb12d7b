/* Twice an e2m1 is a small integer, so the sum of a group is exact in 16 bits: one multiply-add of bytes
 * takes a packed pair of A against 16 columns of B. The four groups and c are then aligned and added in f64.
 */
#include "num/dot.h"

#ifdef __x86_64__
#include "num/avx2_groups.h"
#include "num/avx2_wide.h"

enum {
    COLUMNS = 2 * VECTOR_LANES,
    GROUP_PAIRS = DOT_GROUP_PRODUCTS / 2,
    B_OFFSET = 12, /* makes B unsigned, as the multiply-add needs */
};

static const int8_t doubled[16] = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};

struct packed_row {
    uint32_t pairs[MMA_K_BYTES]; /* 16 bits, twice over, so that a plain load broadcasts them */
    struct {
        double scale;     /* a quarter of it, for the two doublings, and with the negations */
        int32_t exponent; /* of the scale */
        int32_t excess;   /* what B_OFFSET adds to the sum */
        uint32_t nonzero; /* a bit for each element of the group in B that meets a nonzero one here */
    } groups[DOT_GROUPS];
};

/* COLUMNS columns of B. */
struct packed_panel {
    _Alignas(32) uint16_t pairs[2 * MMA_K_BYTES][COLUMNS];
    struct {
        double scales[COLUMNS];
        int32_t exponents[COLUMNS];
        uint32_t nonzero[COLUMNS];
    } groups[DOT_GROUPS];
};

/* Both elements of a packed byte, doubled, each in a byte of its own. */
static uint32_t unpack_pair(uint8_t pair, int offset)
{
    return (uint8_t)(doubled[pair & 15] + offset) | (uint32_t)(uint8_t)(doubled[pair >> 4] + offset) << 8;
}

static uint32_t nonzero_bits(uint8_t pair)
{
    return (uint32_t)((pair & 0x07) != 0) | (uint32_t)((pair & 0x70) != 0) << 1;
}

static struct decoded_scale scale_of_group(const struct mma_arithmetic *arithmetic, const uint8_t *scales,
                                           size_t line, size_t group)
{
    return decode_scale(arithmetic->scale,
                        scales[line * MMA_MAX_SCALES + group * arithmetic->scale_count / DOT_GROUPS]);
}

static void decode_row(const struct mma_arithmetic *arithmetic, const struct mma_tile *tile, size_t m,
                       struct packed_row *row)
{
    for (size_t g = 0; g < DOT_GROUPS; g++) {
        int32_t sum = 0;
        uint32_t nonzero = 0;
        for (size_t i = 0; i < GROUP_PAIRS; i++) {
            size_t at = m * MMA_K_BYTES + g * GROUP_PAIRS + i;
            uint8_t pair = tile->a[at];
            row->pairs[g * GROUP_PAIRS + i] = unpack_pair(pair, 0) * 0x10001;
            sum += doubled[pair & 15] + doubled[pair >> 4];
            nonzero |= nonzero_bits(pair) << 2 * (tile->b_index ? tile->b_index[at] % (2 * GROUP_PAIRS) : i);
        }
        struct decoded_scale scale = scale_of_group(arithmetic, tile->a_scales, m, g);
        row->groups[g].scale = scale.value * (arithmetic->negate_a != arithmetic->negate_b ? -0.25 : 0.25);
        row->groups[g].exponent = scale.exponent;
        row->groups[g].excess = sum * B_OFFSET;
        row->groups[g].nonzero = nonzero;
    }
}

static void decode_column(const struct mma_arithmetic *arithmetic, const struct mma_tile *tile, size_t n,
                          struct packed_panel *panel)
{
    size_t pairs = tile->b_index ? 2 * GROUP_PAIRS : GROUP_PAIRS, lane = n % COLUMNS;
    for (size_t g = 0; g < DOT_GROUPS; g++) {
        uint32_t nonzero = 0;
        for (size_t i = 0; i < pairs; i++) {
            uint8_t pair = tile->b[(n * DOT_GROUPS + g) * pairs + i];
            panel->pairs[g * pairs + i][lane] = (uint16_t)unpack_pair(pair, B_OFFSET);
            nonzero |= nonzero_bits(pair) << 2 * i;
        }
        struct decoded_scale scale = scale_of_group(arithmetic, tile->b_scales, n, g);
        panel->groups[g].scales[lane] = scale.value;
        panel->groups[g].exponents[lane] = scale.exponent;
        panel->groups[g].nonzero[lane] = nonzero;
    }
}

/* `b_index` is NULL if the tile is dense. */
AVX2_INLINE void sum_groups(const struct packed_row *a, const struct packed_panel *b, const uint8_t *b_index,
                            int16_t sums[DOT_GROUPS][COLUMNS])
{
    for (size_t g = 0; g < DOT_GROUPS; g++) {
        __m256i sum = _mm256_set1_epi16((int16_t)-a->groups[g].excess);
        UNROLLED
        for (size_t i = 0; i < GROUP_PAIRS; i++) {
            size_t k = g * GROUP_PAIRS + i;
            __m256i pairs = load_vector(b->pairs[b_index ? b_index[k] : k]);
            sum = _mm256_add_epi16(sum, _mm256_maddubs_epi16(pairs, splat((int32_t)a->pairs[k])));
        }
        _mm256_storeu_si256((void *)sums[g], sum);
    }
}

AVX2_INLINE __m256i largest_exponents(const struct packed_row *a, const struct packed_panel *b, size_t lane,
                                      __m256i c)
{
    __m256i largest = exponents_of(TYPE_F32, c);
    UNROLLED
    for (size_t g = 0; g < DOT_GROUPS; g++) {
        __m256i meet =
            _mm256_and_si256(splat((int32_t)a->groups[g].nonzero), load_vector(b->groups[g].nonzero + lane));
        __m256i zero = _mm256_and_si256(_mm256_cmpeq_epi32(meet, splat(0)), splat(EXPONENT_OF_ZERO));
        __m256i scales =
            _mm256_add_epi32(splat(a->groups[g].exponent), load_vector(b->groups[g].exponents + lane));
        largest = _mm256_max_epi32(largest, _mm256_add_epi32(scales, zero));
    }
    return largest;
}

AVX2_INLINE __m256d add_terms(const struct packed_row *a, const struct packed_panel *b, size_t lane,
                              int16_t sums[DOT_GROUPS][COLUMNS], __m128i c, __m256d per_unit)
{
    __m256d total = whole_units(_mm256_cvtps_pd(_mm_castsi128_ps(c)), per_unit);
    UNROLLED
    for (size_t g = 0; g < DOT_GROUPS; g++) {
        __m256d sum = _mm256_cvtepi32_pd(_mm_cvtepi16_epi32(_mm_loadl_epi64((const void *)(sums[g] + lane))));
        __m256d scale =
            _mm256_mul_pd(_mm256_set1_pd(a->groups[g].scale), _mm256_load_pd(b->groups[g].scales + lane));
        total = _mm256_add_pd(total, whole_units(_mm256_mul_pd(sum, scale), per_unit));
    }
    return from_units(total, per_unit);
}

AVX2 static void multiply_panel(const struct dot_rule *shared_rule, const struct mma_tile *tile,
                                const struct packed_row *a, const struct packed_panel *b, size_t column)
{
    const struct dot_rule rule = *shared_rule; /* a copy, which no store to D can change */
    size_t columns = MIN(tile->n - column, COLUMNS);
    for (size_t m = 0; m < tile->m; m++, a++) {
        int16_t sums[DOT_GROUPS][COLUMNS];
        if (tile->b_index)
            sum_groups(a, b, tile->b_index + m * MMA_K_BYTES, sums);
        else
            sum_groups(a, b, NULL, sums);
        for (size_t lane = 0; lane < columns; lane += VECTOR_LANES) {
            uint32_t *d = tile->d + m * tile->n + column + lane;
            __m256i c = tile->accumulate ? load_vector(d) : splat(0),
                    largest = largest_exponents(a, b, lane, c);
            __m256d low = add_terms(a, b, lane, sums, _mm256_castsi256_si128(c),
                                    wide_per_unit(&rule, _mm256_castsi256_si128(largest)));
            __m256d high = add_terms(a, b, lane + 4, sums, _mm256_extracti128_si256(c, 1),
                                     wide_per_unit(&rule, _mm256_extracti128_si256(largest, 1)));
            _mm256_storeu_si256((void *)d, round_wide(&rule, low, high));
        }
    }
}

AVX2 __attribute__((noinline)) void multiply_groups(const struct mma_arithmetic *arithmetic,
                                                    const struct mma_tile *tile)
{
    const struct dot_rule *rule = dot_rule_for(arithmetic);
    struct packed_row a[MMA_MAX_M];
    struct packed_panel b = {0};
    for (size_t m = 0; m < tile->m; m++)
        decode_row(arithmetic, tile, m, &a[m]);
    for (size_t column = 0; column < tile->n; column += COLUMNS) {
        for (size_t n = column; n < MIN(column + COLUMNS, tile->n); n++)
            decode_column(arithmetic, tile, n, &b);
        multiply_panel(rule, tile, a, &b, column);
    }
}
#endif
