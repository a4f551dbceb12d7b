/* What only Hopper's kernels offer, on cases worked by hand. */
#include "tests/verify/buffers.h"

/* 2^16 + 1 - 2^16, a slice apart. Fourteen bits have no room for the 1. */
TEST_ROWS(only_promotion_keeps_a_small_fp8_product, 2)
{
    enum { ONE = 0x38, TWO_TO_THE_8 = 0x78, MINUS = 0x80, BF16_ONE = 0x3f80 };
    const uint8_t a[384] = {TWO_TO_THE_8, [128] = ONE, [256] = TWO_TO_THE_8};
    const uint8_t b[384] = {TWO_TO_THE_8, [128] = ONE, [256] = MINUS | TWO_TO_THE_8};
    tck_gemm_problem problem = dot_product(TCK_E4M3, TCK_BF16, a, b, sizeof a);
    problem.accumulation = row ? TCK_ACCUMULATE_FAST : TCK_ACCUMULATE_PRECISE;
    ck_assert_int_eq(tck_gemm(&problem, NULL, NULL), TCK_OK);
    uint16_t d;
    download(&d, problem.d.data, sizeof d);
    ck_assert_uint_eq(d, row ? 0 : BF16_ONE);
    free_buffers();
}

TEST(a_batch_in_one_launch_can_share_an_operand)
{
    const int8_t a[16] = {2, -128}, b[2][16] = {{3, 1}, {5, -128}};
    tck_gemm_problem problem = dot_product(TCK_S8, TCK_S32, a, b, 16);
    problem.b.data = upload(b, sizeof b);
    problem.batch = 2;
    problem.b_stride = 16;
    problem.d.leading = problem.d_stride = 4;
    ck_assert_int_eq(tck_gemm(&problem, NULL, NULL), TCK_OK);
    int32_t d[8];
    download(d, problem.d.data, sizeof d);
    ck_assert_mem_eq(d, ((int32_t[8]){-122, [4] = 16394}), sizeof d);
    free_buffers();
}
