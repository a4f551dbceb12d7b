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

TEST(tf32_inputs_are_rounded_and_not_cut_short)
{
    const float a[4] = {0x1.003p0F}, b[4] = {1};
    tck_gemm_problem problem = dot_product(TCK_TF32, TCK_F32, a, b, 4);
    ck_assert_int_eq(tck_gemm(&problem, NULL, NULL), TCK_OK);
    float d;
    download(&d, problem.d.data, sizeof d);
    ck_assert_float_eq(d, 0x1.004p0F);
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

/* Inputs of 3, and gates of 1, 128 and -128. 3 / (1 + 1/e) = 2.193, whose nearest bf16 is 2.1875. The rows
 * are without AB12, with it, and with no K. */
TEST_ROWS(swiglu_gives_the_same_c_whether_or_not_ab12_is_stored, 3)
{
    enum { N = 64, K = 8, ONE = 0x3f80, THREE = 0x4040, LARGE = 0x4300, MINUS = 0x8000, BLANK = 0xffff };
    const uint16_t a[K] = {0x4000},
                   b[N][K] = {{THREE}, {THREE}, {THREE}, [32] = {ONE}, {LARGE}, {MINUS | LARGE}};
    const uint16_t expected_c[N / 2] = {0x400c, 0x43c0, MINUS}, zeros[N] = {0};
    uint16_t c[N / 2], ab12[N];
    memset(ab12, 0xff, sizeof ab12);
    void *device_ab12 = upload(ab12, sizeof ab12);
    tck_swiglu_problem problem = {.size = sizeof problem,
                                  .m = 1,
                                  .n = N,
                                  .k = row == 2 ? 0 : K,
                                  .alpha = 0.5F,
                                  .a = {upload(a, sizeof a), TCK_BF16, TCK_ROW_MAJOR, K},
                                  .b = {upload(b, sizeof b), TCK_BF16, TCK_COLUMN_MAJOR, K},
                                  .c = {upload(ab12, sizeof c), TCK_BF16, TCK_ROW_MAJOR, N / 2},
                                  .ab12 = {row ? device_ab12 : NULL, TCK_BF16, TCK_ROW_MAJOR, N}};
    ck_assert_int_eq(tck_swiglu(&problem, NULL, NULL), TCK_OK);
    download(c, problem.c.data, sizeof c);
    download(ab12, device_ab12, sizeof ab12);
    ck_assert_mem_eq(c, row == 2 ? zeros : expected_c, sizeof c);
    for (int i = 0; i < N; i++)
        ck_assert_uint_eq(ab12[i], ((const uint16_t[]){BLANK, b[i][0], 0})[row]);

    tck_error error;
    problem.n = 32;
    ck_assert_int_eq(tck_swiglu(&problem, NULL, &error), TCK_INVALID_ARGUMENT);
    assert_contains(error.message, "n is 32; it must be a multiple of 64");
    free_buffers();
}
