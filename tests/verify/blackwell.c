/* What only Blackwell's kernels offer, on cases worked by hand. */
#include "tests/verify/buffers.h"

static void multiply(const tck_gemm_problem *problem, void *d, size_t size)
{
    tck_error error = {""};
    ck_assert_msg(tck_gemm(problem, NULL, &error) == TCK_OK, "%s", error.message);
    download(d, problem->d.data, size);
    free_buffers();
}

/* cuBLAS's manual: within a tile, (row % 32) * 16 + (row / 32) * 4 + block; tiles go along K first. */
TEST(scales_lie_in_cublas_tiles)
{
    ck_assert_uint_eq(tck_scales_bytes(TCK_UE8M0, 129, 129), 2048);
    ck_assert_uint_eq(tck_scales_bytes(TCK_UE4M3, 128, 129), 1536);
    ck_assert_uint_eq(tck_scales_bytes(TCK_E4M3, 128, 128), 0);
    ck_assert_uint_eq(tck_scale_offset(TCK_UE4M3, 129, 97, 2), 16 + 12 + 2);
    ck_assert_uint_eq(tck_scale_offset(TCK_UE4M3, 129, 130, 9), (3 + 2) * 512 + 32 + 1);
}

/* (1 * 2 + 1.5 * 6) * 2 * 1 + (-3 * 4) * 0.5 * 3 */
TEST(nvfp4_scales_each_block_of_16)
{
    const uint8_t a[16] = {0x32, [8] = 0xd0}, b[16] = {0x74, [8] = 0x60};
    const uint8_t a_scales[512] = {0x40, 0x30}, b_scales[512] = {0x38, 0x44};
    tck_gemm_problem problem = dot_product(TCK_E2M1, TCK_F32, a, b, 32);
    problem.a_scales = (tck_scales){upload(a_scales, sizeof a_scales), TCK_UE4M3, 0};
    problem.b_scales = (tck_scales){upload(b_scales, sizeof b_scales), TCK_UE4M3, 0};
    problem.alpha = 0.25F;
    float d;
    multiply(&problem, &d, sizeof d);
    ck_assert_float_eq(d, 1);
}

/* 1 * 2 * 2^3 * 2^0 + 3 * 1 * 2^-1 * 2^-2, with D in each layout, one of which swaps the operands. */
TEST_ROWS(mxfp8_scales_each_block_of_32, 2)
{
    const uint8_t a[64] = {0x38, [63] = 0x44}, b[64] = {0x40, [63] = 0x38};
    const uint8_t a_scales[512] = {130, 126}, b_scales[512] = {127, 125};
    tck_gemm_problem problem = dot_product(TCK_E4M3, TCK_F32, a, b, 64);
    problem.a_scales = (tck_scales){upload(a_scales, sizeof a_scales), TCK_UE8M0, 0};
    problem.b_scales = (tck_scales){upload(b_scales, sizeof b_scales), TCK_UE8M0, 0};
    problem.d.layout = row ? TCK_COLUMN_MAJOR : TCK_ROW_MAJOR;
    float d;
    multiply(&problem, &d, sizeof d);
    ck_assert_float_eq(d, 16.375F);
}

static const struct {
    float alpha;
    int8_t d;
} roundings[] = {{0.125F, 12}, {0.375F, 38}, {2, 127}, {-2, -128}};

/* The sum is 100. */
TEST_ROWS(an_8_bit_output_rounds_to_even_and_saturates, ARRAY_SIZE(roundings))
{
    const int8_t a[16] = {10}, b[16] = {10};
    tck_gemm_problem problem = dot_product(TCK_S8, TCK_S8, a, b, 16);
    problem.alpha = roundings[row].alpha;
    int8_t d[2];
    multiply(&problem, d, sizeof d);
    ck_assert_mem_eq(d, ((int8_t[]){roundings[row].d, 0}), sizeof d);
}

/* 2048 + 1 - 2048, a step apart. An f16 has no room for the 1. */
TEST_ROWS(f16_sums_are_used_only_when_asked_for, 3)
{
    enum { ONE = 0x3c00, LARGE = 0x6800, MINUS = 0x8000 };
    const uint16_t a[48] = {LARGE, [16] = ONE, [32] = MINUS | LARGE}, b[48] = {ONE, [16] = ONE, [32] = ONE};
    tck_gemm_problem problem = dot_product(TCK_F16, TCK_F16, a, b, 48);
    problem.accumulation = (tck_accumulation)row;
    uint16_t d;
    multiply(&problem, &d, sizeof d);
    ck_assert_uint_eq(d, row == TCK_ACCUMULATE_F16 ? 0 : ONE);
}
