#include "num/warp_mma.h"

#include <math.h>

#include "num/f32.h"
#include "num/float.h"

enum { F16_PRODUCTS = MMA_K_BYTES / 2, FP8_ROWS = 16, FP8_COLUMNS = 8 };

static uint32_t convert(enum type to, enum type from, uint64_t bits)
{
    return (uint32_t)real_pack(to, ROUND_NEAREST_EVEN, real_unpack(from, bits));
}

static void convert_outputs(const struct warp_mma_arithmetic *arithmetic, uint32_t *d, enum type to,
                            enum type from)
{
    unsigned count = warp_mma_products(arithmetic) * arithmetic->m * arithmetic->n;
    for (unsigned i = 0; to != from && i < count; i++)
        d[i] = convert(to, from, d[i]);
}

static uint32_t canonical(float value)
{
    return isnan(value) ? F32_NAN : (union f32){.value = value}.bits;
}

/* The tensor core's own rule, once; a tf32 wmma is two instructions with half of K each. */
static void multiply_natively(enum arch arch, const struct warp_mma_arithmetic *arithmetic,
                              struct warp_mma_tile *tile)
{
    enum { HALF = MMA_K_BYTES / 2 };
    enum type sums = arithmetic->c == arithmetic->d ? arithmetic->d : TYPE_F32;
    struct mma_arithmetic rule = {arch, arithmetic->a, arithmetic->b, sums, .saturate = arithmetic->saturate};
    struct mma_tile whole = {.m = arithmetic->m,
                             .n = arithmetic->n,
                             .a = tile->a,
                             .b = tile->b,
                             .b_index = arithmetic->sparse ? tile->b_index : NULL,
                             .d = tile->d.words,
                             .accumulate = true};
    if (arithmetic->is_wmma && arithmetic->a == TYPE_TF32) {
        uint8_t a[WARP_MMA_MAX_LINES][MMA_K_BYTES] = {0}, b[WARP_MMA_MAX_LINES][MMA_K_BYTES] = {0};
        whole.a = (const uint8_t *)a;
        whole.b = (const uint8_t *)b;
        for (size_t start = 0; start < MMA_K_BYTES; start += HALF) {
            for (size_t line = 0; line < whole.m; line++) {
                memcpy(a[line], tile->a + line * MMA_K_BYTES + start, HALF);
                memcpy(b[line], tile->b + line * MMA_K_BYTES + start, HALF);
            }
            mma_compute(&rule, &whole);
        }
        return;
    }
    convert_outputs(arithmetic, tile->d.words, sums, arithmetic->c);
    mma_compute(&rule, &whole);
    convert_outputs(arithmetic, tile->d.words, arithmetic->d, sums);
}

/* Exact. A subnormal e4m3 becomes a normal f16, which has a say in the alignment as such. */
static uint16_t widen_fp8(enum type type, uint8_t bits)
{
    static const uint16_t subnormals[] = {0, 0x1800, 0x1c00, 0x1e00, 0x2000, 0x2100, 0x2200, 0x2300};
    unsigned magnitude = bits & 0x7f, sign = (bits & 0x80U) << 8;
    if (type == TYPE_E5M2 || magnitude == 0x7f)
        return (uint16_t)(bits << 8);
    return (uint16_t)(sign | (magnitude < 8 ? subnormals[magnitude] : 0x2000 + (magnitude << 7)));
}

/* Of each two runs of `run` elements, widens the first or the second. */
static void widen_half(uint16_t *to, size_t count, enum type type, const uint8_t *from, size_t run,
                       size_t half)
{
    for (size_t i = 0; i < count; i++)
        to[i] = widen_fp8(type, from[(i & -run) + half * run + i]);
}

/* Two f16 instructions, on the lower and the upper half of each register of A, from zero. C comes last. */
static void multiply_fp8(enum arch arch, const struct warp_mma_arithmetic *arithmetic,
                         struct warp_mma_tile *tile)
{
    uint16_t a[FP8_ROWS * F16_PRODUCTS], b[FP8_COLUMNS * 2 * F16_PRODUCTS];
    uint8_t b_index[FP8_ROWS * F16_PRODUCTS];
    uint32_t sums[FP8_ROWS * FP8_COLUMNS];
    bool sparse = arithmetic->sparse;
    for (size_t half = 0; half < 2; half++) {
        widen_half(a, ARRAY_SIZE(a), arithmetic->a, tile->a, 2, half);
        widen_half(b, ARRAY_SIZE(b) >> !sparse, arithmetic->b, tile->b, sparse ? 4 : 2, half);
        for (size_t i = 0; sparse && i < sizeof b_index; i++)
            b_index[i] = (uint8_t)(i % F16_PRODUCTS / 2 * 4 + tile->b_index[i / 2 * 2 + 2 * half + i] % 4);
        mma_compute(&(struct mma_arithmetic){arch, TYPE_F16, TYPE_F16, .d = arithmetic->d},
                    &(struct mma_tile){FP8_ROWS, FP8_COLUMNS, (const uint8_t *)a, (const uint8_t *)b,
                                       .b_index = sparse ? b_index : NULL, sums, .accumulate = half});
    }
    uint32_t *d = tile->d.words;
    for (size_t i = 0; i < ARRAY_SIZE(sums); i++)
        d[i] = arithmetic->d == TYPE_F32
                   ? canonical((union f32){d[i]}.value + (union f32){sums[i]}.value)
                   : (uint32_t)float_add((struct float_mode){.type = TYPE_F16}, d[i], sums[i]);
}

/* Volta's shape has no tensor-core instruction any more: it is f32 arithmetic, in which products are exact.
 */
static void multiply_in_f32(const struct warp_mma_arithmetic *arithmetic, struct warp_mma_tile *tile)
{
    float a[WARP_MMA_MAX_LINES][4], b[WARP_MMA_MAX_LINES][4];
    for (size_t line = 0; line < WARP_MMA_MAX_LINES; line++) {
        for (size_t k = 0, at = line * MMA_K_BYTES; k < 4; k++, at += 2) {
            a[line][k] = (union f32){convert(TYPE_F32, TYPE_F16, load_bytes(tile->a + at, 2))}.value;
            b[line][k] = (union f32){convert(TYPE_F32, TYPE_F16, load_bytes(tile->b + at, 2))}.value;
        }
    }
    convert_outputs(arithmetic, tile->d.words, TYPE_F32, arithmetic->c);
    for (size_t i = 0; i < WARP_MMA_MAX_OUTPUTS; i++) {
        const float *x = a[i / 8], *y = b[i / 64 * 8 + i % 8];
        float c = (union f32){tile->d.words[i]}.value;
        tile->d.words[i] = canonical(
            arithmetic->d == TYPE_F16 ? c + (x[0] * y[0] + x[1] * y[1]) + (x[2] * y[2] + x[3] * y[3])
                                      : c + (0.0F + x[0] * y[0] + x[1] * y[1] + x[2] * y[2] + x[3] * y[3]));
    }
    convert_outputs(arithmetic, tile->d.words, arithmetic->d, TYPE_F32);
}

static uint64_t fused_f64(enum rounding rounding, uint64_t a, uint64_t b, uint64_t c)
{
    double on_host = fma((union f64){a}.value, (union f64){b}.value, (union f64){c}.value);
    if (rounding == ROUND_NEAREST_EVEN && !isnan(on_host))
        return (union f64){.value = on_host}.bits;
    return float_fma((struct float_mode){TYPE_F64, rounding, false}, a, b, c);
}

static void multiply_f64(const struct warp_mma_arithmetic *arithmetic, struct warp_mma_tile *tile)
{
    size_t pitch = warp_mma_pitch(arithmetic, false);
    uint64_t *d = tile->d.doubles;
    for (const uint8_t *a = tile->a; a < tile->a + arithmetic->m * pitch; a += pitch)
        for (const uint8_t *b = tile->b; b < tile->b + arithmetic->n * pitch; b += pitch, d++)
            for (size_t at = 0; at < pitch; at += sizeof *d)
                *d = fused_f64(arithmetic->rounding, load_bytes(a + at, 8), load_bytes(b + at, 8), *d);
}

static int32_t nibble(enum type type, unsigned bits)
{
    return type_is_signed(type) ? (int32_t)sign_extend(bits, 4) : (int32_t)(bits & 15);
}

/* The products of one byte of 4-bit or 1-bit elements with another. */
static int32_t byte_products(const struct warp_mma_arithmetic *arithmetic, unsigned a, unsigned b)
{
    if (arithmetic->a == TYPE_B1)
        return (int32_t)count_bits(arithmetic->xor_bits ? a ^ b : a & b);
    return nibble(arithmetic->a, a) * nibble(arithmetic->b, b) +
           nibble(arithmetic->a, a >> 4) * nibble(arithmetic->b, b >> 4);
}

static void multiply_sub_byte(const struct warp_mma_arithmetic *arithmetic, struct warp_mma_tile *tile)
{
    size_t bytes = warp_mma_line_bytes(arithmetic, false), b_pitch = warp_mma_pitch(arithmetic, true);
    uint32_t *d = tile->d.words;
    for (size_t row = 0; row < arithmetic->m * MMA_K_BYTES; row += MMA_K_BYTES) {
        for (const uint8_t *b = tile->b; b < tile->b + arithmetic->n * b_pitch; b += b_pitch) {
            int64_t sum = sign_extend(*d, 32);
            for (size_t k = 0; k < bytes; k++)
                sum += byte_products(arithmetic, tile->a[row + k],
                                     b[arithmetic->sparse ? tile->b_index[row + k] : k]);
            *d++ = (uint32_t)(arithmetic->saturate ? MAX(MIN(sum, INT32_MAX), INT32_MIN) : sum);
        }
    }
}

void warp_mma_compute(enum arch arch, const struct warp_mma_arithmetic *arithmetic,
                      struct warp_mma_tile *tile)
{
    if (arithmetic->a == TYPE_F64)
        multiply_f64(arithmetic, tile);
    else if (type_bits(arithmetic->a) < 8)
        multiply_sub_byte(arithmetic, tile);
    else if (arithmetic->a == TYPE_E4M3 || arithmetic->a == TYPE_E5M2)
        multiply_fp8(arch, arithmetic, tile);
    else if (warp_mma_products(arithmetic) > 1)
        multiply_in_f32(arithmetic, tile);
    else
        multiply_natively(arch, arithmetic, tile);
}
