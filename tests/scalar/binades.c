/* Whole binades of the approximate instructions, which between them read every coefficient of the tables. */
#include <inttypes.h>

#include "tests/scalar/bench.h"

/* An H100 summed mixed(argument << 32 | result) over the 2^23 arguments from `first` on. */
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

static uint64_t mixed(uint64_t x)
{
    const uint64_t odd = 0x9e3779b97f4a7c15;
    x *= odd;
    x = (x ^ x >> 32) * odd;
    return x ^ x >> 29;
}

TEST_ROWS(binades_have_the_gpus_checksums, ARRAY_SIZE(binades))
{
    const struct binade *binade = &binades[row];
    struct bench bench;
    bench_set_up(&bench, binade->spelling, 1);
    uint64_t *results = bench.registers[0].lane, *arguments = bench.registers[1].lane, sum = 0;
    for (uint32_t fraction = 0; fraction < 1 << 23; fraction += WARP_LANES) {
        for (unsigned lane = 0; lane < WARP_LANES; lane++)
            arguments[lane] = binade->first + fraction + lane;
        bench.insn.execute(&bench.exec, &bench.insn);
        for (unsigned lane = 0; lane < WARP_LANES; lane++)
            sum += mixed(arguments[lane] << 32 | (uint32_t)results[lane]);
    }
    ck_assert_msg(sum == binade->sum, "%s differs in the binade of 0x%08" PRIx32, binade->spelling,
                  binade->first);
}
