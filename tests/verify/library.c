#include "tests/verify/buffers.h"

enum { M = 3, N = 4, K = 8 };

/* Sound but for its addresses, which are never followed. */
static tck_gemm_problem unreachable_problem(void)
{
    static _Alignas(TCK_ALIGNMENT) char nowhere[2 * TCK_ALIGNMENT];
    return (tck_gemm_problem){.size = sizeof(tck_gemm_problem),
                              .m = M,
                              .n = N,
                              .k = K,
                              .a = {nowhere, TCK_BF16, TCK_ROW_MAJOR, K},
                              .b = {nowhere, TCK_BF16, TCK_COLUMN_MAJOR, K},
                              .d = {nowhere, TCK_F32, TCK_ROW_MAJOR, N}};
}

static void assert_refused(const tck_gemm_problem *problem, tck_status status, const char *message)
{
    tck_error error;
    ck_assert_int_eq(tck_gemm(problem, NULL, &error), status);
    assert_contains(error.message, message);
    ck_assert_int_eq(tck_gemm(problem, NULL, NULL), status);
}

#define MEMBER(name) MEMBER_OF(tck_gemm_problem, name)

static const struct mistake mistakes[] = {
    {MEMBER(size), 0, TCK_INVALID_ARGUMENT, "set it to sizeof(tck_gemm_problem)"},
    {MEMBER(n), -1, TCK_INVALID_ARGUMENT, "n is -1"},
    {MEMBER(m), (1 << 30) + 1, TCK_UNSUPPORTED, "m is 1073741825"},
    {MEMBER(a.data), 0, TCK_INVALID_ARGUMENT, "a.data is NULL"},
    {MEMBER(d.data), 0x1008, TCK_MISALIGNED, "d.data is 0x1008"},
    {MEMBER(b.leading), 0, TCK_INVALID_ARGUMENT, "b.leading is 0, but a column has 8 elements"},
    {MEMBER(a.leading), 12, TCK_MISALIGNED, "a.leading is 12; for bf16 it must be a multiple of 8"},
    {MEMBER(d.leading), 6, TCK_MISALIGNED, "d.leading is 6; for f32 it must be a multiple of 4"},
    {MEMBER(a.leading), INT64_C(1) << 39, TCK_UNSUPPORTED, "under 2^40 bytes"},
    {MEMBER(b.type), 0, TCK_INVALID_ARGUMENT, "b.type is 0"},
    {MEMBER(a.type), -1, TCK_INVALID_ARGUMENT, "a.type is -1"},
    {MEMBER(d.layout), 7, TCK_INVALID_ARGUMENT, "d.layout is 7"},
    {MEMBER(a.type), TCK_F32, TCK_UNSUPPORTED, "cannot multiply row-major f32 by column-major bf16"},
    {MEMBER(b.layout), TCK_ROW_MAJOR, TCK_UNSUPPORTED, "by row-major bf16 into row-major f32"},
    {MEMBER(batch), -1, TCK_INVALID_ARGUMENT, "batch is -1"},
    {MEMBER(batch), 2, TCK_INVALID_ARGUMENT, "d_stride is 0"},
    {MEMBER(batch), INT64_MAX, TCK_UNSUPPORTED, "more than 2^30 tiles"},
    {MEMBER(accumulation), 3, TCK_INVALID_ARGUMENT, "accumulation is 3"},
    {MEMBER(accumulation), TCK_ACCUMULATE_F16, TCK_UNSUPPORTED, "into row-major f32 with f16 accumulation"},
    {MEMBER(a_scales.type), TCK_E4M3, TCK_INVALID_ARGUMENT, "a_scales.type is 5"},
    {MEMBER(a_scales.data), 0x1000, TCK_INVALID_ARGUMENT, "a_scales.type is 0"},
    {MEMBER(b_scales.type), TCK_UE8M0, TCK_INVALID_ARGUMENT, "b_scales.data is NULL"},
};

TEST_ROWS(a_mistake_is_named, ARRAY_SIZE(mistakes))
{
    tck_gemm_problem problem = unreachable_problem();
    make_mistake(&problem, &mistakes[row]);
    assert_refused(&problem, mistakes[row].status, mistakes[row].message);
}

TEST(a_variant_must_exist_and_suit_the_problem)
{
    tck_gemm_problem problem = unreachable_problem();
    problem.variant = "fastest";
    assert_refused(&problem, TCK_UNSUPPORTED, "no variant `fastest`");
    problem.variant = "gemm_bf16_bf16_128x128";
    assert_refused(&problem, TCK_UNSUPPORTED, "gemm_bf16_bf16_128x128 cannot multiply");
}

TEST(a_problem_from_a_later_release_is_taken_unless_it_uses_new_members)
{
    struct {
        tck_gemm_problem known;
        int64_t added;
    } later = {unreachable_problem(), 0};
    later.known.size = sizeof later;
    later.known.m = 0;
    ck_assert_int_eq(tck_gemm(&later.known, NULL, NULL), TCK_OK);
    later.added = 2;
    assert_refused(&later.known, TCK_UNSUPPORTED, "later release");
}

TEST(a_problem_from_the_first_release_ends_at_its_variant)
{
    tck_gemm_problem problem = unreachable_problem();
    problem.size = offsetof(tck_gemm_problem, batch);
    problem.batch = -1;
    problem.m = 0;
    ck_assert_int_eq(tck_gemm(&problem, NULL, NULL), TCK_OK);
}

TEST(a_stride_must_be_aligned)
{
    tck_gemm_problem problem = unreachable_problem();
    problem.batch = 2;
    problem.d_stride = 12;
    problem.b_stride = 36;
    assert_refused(&problem, TCK_MISALIGNED, "b_stride is 36; for bf16 it must be a multiple of 8");
}

/* Rows are 8 long and 12 apart, so the three of one D span 32 elements. */
TEST(the_outputs_of_a_batch_must_not_overlap)
{
    tck_gemm_problem problem = unreachable_problem();
    problem.batch = 2;
    problem.n = 8;
    problem.d.leading = 12;
    for (problem.d_stride = 0; problem.d_stride < 32; problem.d_stride += 4)
        assert_refused(&problem, TCK_INVALID_ARGUMENT, "so the products would overwrite each other");
    problem.variant = "none";
    assert_refused(&problem, TCK_UNSUPPORTED, "no variant");
}

TEST(what_only_another_device_does_is_named)
{
    tck_gemm_problem problem = unreachable_problem();
    int major = 0;
    ck_assert_int_eq(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0), cudaSuccess);
    if (major == 9)
        problem.alpha = 2;
    else
        problem.variant = "gemm_bf16_f32_128x128";
    tck_error error;
    ck_assert_int_ne(tck_gemm(&problem, NULL, &error), TCK_OK);
    assert_contains(error.message, major == 9 ? "into row-major f32, with an alpha" : "into row-major f32");
}

static const struct {
    int64_t n, k;
    float d[M][N];
} products[] = {
    {N, K, {{1, 2, 0, -1}, {3, 2, 4, -3}, {0, 0, 0, 6}}},
    {3, 1, {{1, 2, 0, 9}, {1, 2, 0, 9}, {0, 0, 0, 9}}},
    {3, 0, {{0, 0, 0, 9}, {0, 0, 0, 9}, {0, 0, 0, 9}}},
    {0, K, {{9, 9, 9, 9}, {9, 9, 9, 9}, {9, 9, 9, 9}}},
};

/* Tightly packed matrices, a stream, and the library's own choice of variant. */
TEST_ROWS(only_the_product_is_written, ARRAY_SIZE(products))
{
    enum { ONE = 0x3f80, TWO = 0x4000, THREE = 0x4040, MINUS = 0x8000 };
    const uint16_t a[M][K] = {{ONE}, {ONE, TWO}, {[7] = THREE}};
    const uint16_t b[N][K] = {{ONE, ONE}, {TWO}, {0, TWO}, {MINUS | ONE, MINUS | ONE, [7] = TWO}};
    float d[M][N] = {{9, 9, 9, 9}, {9, 9, 9, 9}, {9, 9, 9, 9}};
    void *uploaded[] = {upload(a, sizeof a), upload(b, sizeof b), upload(d, sizeof d)};
    tck_gemm_problem problem = unreachable_problem();
    problem.n = products[row].n;
    problem.k = products[row].k;
    problem.a.data = uploaded[0];
    problem.b.data = uploaded[1];
    problem.d.data = uploaded[2];

    cudaStream_t stream;
    tck_error error = {""};
    ck_assert_int_eq(cudaStreamCreate(&stream), cudaSuccess);
    ck_assert_msg(tck_gemm(&problem, stream, &error) == TCK_OK, "%s", error.message);
    ck_assert_int_eq(cudaStreamSynchronize(stream), cudaSuccess);
    download(d, problem.d.data, sizeof d);
    for (int i = 0; i < M * N; i++)
        ck_assert_float_eq(d[i / N][i % N], products[row].d[i / N][i % N]);
    cudaStreamDestroy(stream);
    free_buffers();
}

/* Two products that share A, with a gap between their outputs, and D in each layout. The last row has no K.
 */
TEST_ROWS(a_batch_follows_its_strides, 3)
{
    enum { ONE = 0x3f80, TWO = 0x4000, THREE = 0x4040, BATCH = 2 };
    const uint16_t a[2][K] = {{ONE}, {0, TWO}},
                   b[BATCH][2][K] = {{{ONE, TWO}, {THREE}}, {{TWO}, {ONE, THREE}}};
    const float expected[][BATCH][3][N] = {
        {{{1, 3, 9, 9}, {4, 0, 9, 9}, {9, 9, 9, 9}}, {{2, 1, 9, 9}, {0, 6, 9, 9}, {9, 9, 9, 9}}},
        {{{1, 4, 9, 9}, {3, 0, 9, 9}, {9, 9, 9, 9}}, {{2, 0, 9, 9}, {1, 6, 9, 9}, {9, 9, 9, 9}}},
        {{{0, 0, 9, 9}, {0, 0, 9, 9}, {9, 9, 9, 9}}, {{0, 0, 9, 9}, {0, 0, 9, 9}, {9, 9, 9, 9}}},
    };
    float d[BATCH * 3 * N];
    for (size_t i = 0; i < ARRAY_SIZE(d); i++)
        d[i] = 9;
    void *uploaded[] = {upload(a, sizeof a), upload(b, sizeof b), upload(d, sizeof d)};
    const tck_gemm_problem problem = {
        .size = sizeof problem,
        .m = 2,
        .n = 2,
        .k = row == 2 ? 0 : K,
        .a = {uploaded[0], TCK_BF16, TCK_ROW_MAJOR, K},
        .b = {uploaded[1], TCK_BF16, TCK_COLUMN_MAJOR, K},
        .d = {uploaded[2], TCK_F32, row == 1 ? TCK_COLUMN_MAJOR : TCK_ROW_MAJOR, N},
        .batch = BATCH,
        .b_stride = (int64_t)2 * K,
        .d_stride = (int64_t)3 * N};
    ck_assert_int_eq(tck_gemm(&problem, NULL, NULL), TCK_OK);
    download(d, problem.d.data, sizeof d);
    ck_assert_mem_eq(d, expected[row], sizeof d);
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

TEST(e2m1_needs_scales)
{
    tck_gemm_problem problem = unreachable_problem();
    problem.a.type = problem.b.type = TCK_E2M1;
    problem.a.leading = problem.b.leading = 32;
    assert_refused(&problem, TCK_UNSUPPORTED, "e2m1 needs block scales");
}

/* Inputs of 3, and gates of 1, 128 and -128. 3 / (1 + 1/e) = 2.193, whose nearest bf16 is 2.1875. The rows
 * are without AB12, with it, and with no K. */
TEST_ROWS(swiglu_gives_the_same_c_whether_or_not_ab12_is_stored, 3)
{
    enum { WIDTH = 64, ONE = 0x3f80, THREE = 0x4040, LARGE = 0x4300, MINUS = 0x8000, BLANK = 0xffff };
    const uint16_t a[K] = {0x4000},
                   b[WIDTH][K] = {{THREE}, {THREE}, {THREE}, [32] = {ONE}, {LARGE}, {MINUS | LARGE}};
    const uint16_t expected_c[WIDTH / 2] = {0x400c, 0x43c0, MINUS}, zeros[WIDTH] = {0};
    uint16_t c[WIDTH / 2], ab12[WIDTH];
    memset(ab12, 0xff, sizeof ab12);
    void *device_ab12 = upload(ab12, sizeof ab12);
    tck_swiglu_problem problem = {.size = sizeof problem,
                                  .m = 1,
                                  .n = WIDTH,
                                  .k = row == 2 ? 0 : K,
                                  .alpha = 0.5F,
                                  .a = {upload(a, sizeof a), TCK_BF16, TCK_ROW_MAJOR, K},
                                  .b = {upload(b, sizeof b), TCK_BF16, TCK_COLUMN_MAJOR, K},
                                  .c = {upload(ab12, sizeof c), TCK_BF16, TCK_ROW_MAJOR, WIDTH / 2},
                                  .ab12 = {row ? device_ab12 : NULL, TCK_BF16, TCK_ROW_MAJOR, WIDTH}};
    ck_assert_int_eq(tck_swiglu(&problem, NULL, NULL), TCK_OK);
    download(c, problem.c.data, sizeof c);
    download(ab12, device_ab12, sizeof ab12);
    ck_assert_mem_eq(c, row == 2 ? zeros : expected_c, sizeof c);
    for (int i = 0; i < WIDTH; i++)
        ck_assert_uint_eq(ab12[i], ((const uint16_t[]){BLANK, b[i][0], 0})[row]);

    tck_error error;
    problem.n = 32;
    ck_assert_int_eq(tck_swiglu(&problem, NULL, &error), TCK_INVALID_ARGUMENT);
    assert_contains(error.message, "n is 32; it must be a multiple of 64");
    free_buffers();
}
