/* The approximate instructions against an H100. Every checksum is the sum of mixed(word << 32 | result) over
 * some words, with the GPU's results. */
#include <inttypes.h>

#include "num/f32.h"
#include "tests/scalar/bench.h"

static uint64_t mixed(uint64_t x)
{
    const uint64_t odd = 0x9e3779b97f4a7c15;
    x *= odd;
    x = (x ^ x >> 32) * odd;
    return x ^ x >> 29;
}

/* One time in eight the fraction becomes an edge value, and one time in four the exponent. */
static uint32_t near_an_edge(uint32_t value, uint32_t dice)
{
    static const uint32_t fractions[] = {0, 1, F32_FRACTION, 0x400000};
    static const uint32_t exponents[] = {0, 1, 2, 127, 252, 253, 254, 255};
    if ((dice & 7) == 0)
        value = (value & ~F32_FRACTION) | fractions[dice >> 3 & 3];
    if ((dice >> 5 & 3) == 0)
        value = (value & ~F32_INFINITY) | exponents[dice >> 7 & 7] << F32_FRACTION_BITS;
    return value;
}

/* A word is the argument, or the upper half of an f64, or the seed of a division's operands. */
static void load_word(struct bench *bench, unsigned bits, unsigned lane, uint32_t word)
{
    uint64_t *a = &bench->registers[1].lane[lane], *b = &bench->registers[2].lane[lane];
    if (bench->insn.operand_count == 3) {
        uint64_t values = mixed((uint64_t)word + 1), dice = mixed(values);
        *a = near_an_edge((uint32_t)values, (uint32_t)dice);
        *b = near_an_edge((uint32_t)(values >> 32), (uint32_t)(dice >> 32));
    } else {
        *a = bits < 64 ? word : (uint64_t)word << 32 | (word & 1 ? (uint32_t)mixed(word) : 0);
    }
}

/* Of an f64 result it takes the upper word. */
static uint64_t checksum(struct bench *bench, uint32_t first, uint32_t stride, uint32_t count)
{
    unsigned bits = type_bits(insn_type(&bench->insn, 0)), shift = bits == 64 ? 32 : 0;
    uint64_t sum = 0, mask = low_mask(bits - shift);
    for (uint32_t i = 0; i < count; i += WARP_LANES) {
        for (unsigned lane = 0; lane < WARP_LANES; lane++)
            load_word(bench, bits, lane, first + (i + lane) * stride);
        bench->insn.execute(&bench->exec, &bench->insn);
        for (unsigned lane = 0; lane < WARP_LANES; lane++) {
            uint64_t word = first + (i + lane) * stride;
            sum += mixed(word << 32 | (bench->registers[0].lane[lane] >> shift & mask));
        }
    }
    return sum;
}

static const struct {
    const char *spelling;
    uint64_t sum;
} samples[] = {
    {"ex2.approx.f32", 0x9206c6aac4847dcb},        {"ex2.approx.ftz.f32", 0xcebcce5407e264f0},
    {"lg2.approx.f32", 0x7f6cb297b8e843dd},        {"lg2.approx.ftz.f32", 0x2b7e098cfe78929c},
    {"rcp.approx.f32", 0x82f4ae19c13979f9},        {"rcp.approx.ftz.f32", 0xa0b7e75d436796f9},
    {"rsqrt.approx.f32", 0x403d9d32d3ce5d5f},      {"rsqrt.approx.ftz.f32", 0x58739bea7fe9a418},
    {"sqrt.approx.f32", 0x55d5f851803b06c8},       {"sqrt.approx.ftz.f32", 0x6981ef418d0c8c94},
    {"tanh.approx.f32", 0xaf322991e4771aa6},       {"sin.approx.f32", 0x3ff6d8ddf0806809},
    {"sin.approx.ftz.f32", 0x3ff6d8ddf0806809},    {"cos.approx.f32", 0x5fccc4a9057cefa0},
    {"cos.approx.ftz.f32", 0x5fccc4a9057cefa0},    {"ex2.approx.f16x2", 0x408c4464f0413031},
    {"ex2.approx.ftz.bf16x2", 0x5ffeda271932b4d3}, {"tanh.approx.f16x2", 0x9a0341ccf113e6cc},
    {"tanh.approx.bf16x2", 0x64599763cbc6f91e},    {"ex2.approx.f16", 0x316cf68814068e07},
    {"ex2.approx.ftz.bf16", 0x5e92e135a830687f},   {"tanh.approx.f16", 0xa226d3252ea0c0d0},
    {"tanh.approx.bf16", 0xf45c4ca0ac6f6ad1},      {"div.approx.f32", 0xf4879c7415824d43},
    {"div.approx.ftz.f32", 0xd914f306a78ec08c},    {"div.full.f32", 0xcb605ec6e12f5459},
    {"div.full.ftz.f32", 0x8a9d011302d16c7f},      {"rcp.approx.ftz.f64", 0x26ac4d9a434c34b4},
    {"rsqrt.approx.ftz.f64", 0x319a346d079836b4},  {"rsqrt.approx.f64", 0x6c22aed27a48c780},
};

/* The first 2^16 words for a division or a 16-bit argument. Otherwise as many from all over the range, and
 * the round ones, among which are the special values. */
TEST_ROWS(samples_have_the_gpus_checksums, ARRAY_SIZE(samples))
{
    struct bench bench;
    bench_set_up(&bench, samples[row].spelling, 0);
    bool takes_first_words = bench.insn.operand_count == 3 || type_bits(insn_type(&bench.insn, 0)) == 16;
    uint64_t sum = takes_first_words
                       ? checksum(&bench, 0, 1, 1 << 16)
                       : checksum(&bench, 0, 65524, 1 << 16) + checksum(&bench, 0, 1 << 21, 1 << 11);
    ck_assert_msg(sum == samples[row].sum, "%s differs", samples[row].spelling);
}

/* Between them they read every coefficient of the tables. */
static const struct binade {
    const char *spelling;
    uint32_t first;
    uint64_t sum;
} binades[] = {
    {"rcp.approx.f32", 0x3f800000, 0xd2404733f40e5aaa},
    {"rsqrt.approx.f32", 0x3f800000, 0xcbbabb724d7a0244},
    {"rsqrt.approx.f32", 0x40000000, 0x7f6254406182da20},
    {"sqrt.approx.f32", 0x3f800000, 0xb13b1fb391bf0c42},
    {"sqrt.approx.f32", 0x40000000, 0x48c5ecb44c6366c9},
    {"lg2.approx.f32", 0x3f000000, 0x8dc4d123dd7e8a49},
    {"lg2.approx.f32", 0x3f800000, 0x3db5d4f8f7d37684},
    {"ex2.approx.f32", 0x3f800000, 0x128fa9688c7a5d16},
    {"ex2.approx.f32", 0xbf000000, 0x5441f3d1f47698f7},
    {"sin.approx.f32", 0x40000000, 0x443842431a2ddc83},
    {"cos.approx.f32", 0x3f800000, 0xac50a70614a55cf3},
    {"tanh.approx.f32", 0x3b800000, 0xab5935e2dd94e48a},
    {"tanh.approx.f32", 0x3c000000, 0xbfbbe98b187e7d09},
    {"tanh.approx.f32", 0x3c800000, 0x8ae1ad16cb6cf8d6},
    {"tanh.approx.f32", 0x3d000000, 0xfa718c3456698b7d},
    {"tanh.approx.f32", 0x3d800000, 0xb8e48a230e9aa730},
    {"tanh.approx.f32", 0x3e000000, 0xee2c0adb1b8133ee},
    {"tanh.approx.f32", 0x3e800000, 0x65225f67651da8f2},
    {"tanh.approx.f32", 0x3f000000, 0x14266598750a437a},
    {"tanh.approx.f32", 0x3f800000, 0x0a3dc8527fb5b343},
    {"tanh.approx.f32", 0x40000000, 0xb5e06ca7f975db58},
    {"tanh.approx.f32", 0x40800000, 0x6729a70df17855d7},
};

TEST_ROWS(binades_have_the_gpus_checksums, ARRAY_SIZE(binades))
{
    const struct binade *binade = &binades[row];
    struct bench bench;
    bench_set_up(&bench, binade->spelling, 0);
    ck_assert_msg(checksum(&bench, binade->first, 1, 1 << F32_FRACTION_BITS) == binade->sum,
                  "%s differs in the binade of 0x%08" PRIx32, binade->spelling, binade->first);
}
