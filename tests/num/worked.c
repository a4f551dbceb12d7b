/* What tcemu dot cannot reach, worked by hand from docs/numerics.md: sparsity, negation and the library's
 * calls. */
#include <tcemu.h>

#include "tests/num/tiles.h"
#include "tests/support/suite.h"

static struct test_tile sample;

/* A sparse tile of zeros, which picks the first two of every four elements. */
static void clear_sample(void)
{
    memset(&sample, 0, sizeof sample);
    sample.tile = (struct mma_tile){.m = 16,
                                    .n = 8,
                                    .a = sample.a,
                                    .b = sample.b,
                                    .b_index = sample.b_index,
                                    .d = sample.d,
                                    .accumulate = true,
                                    .a_scales = sample.a_scales,
                                    .b_scales = sample.b_scales};
    for (size_t i = 0; i < sizeof sample.b_index; i++)
        sample.b_index[i] = (uint8_t)(i % MMA_K_BYTES / 2 * 4 + i % 2);
}

static void expect_first_output(const struct mma_arithmetic *arithmetic, uint32_t c, uint32_t d)
{
    sample.d[0] = c;
    mma_compute_plain(arithmetic, &sample.tile);
    ck_assert_uint_eq(sample.d[0], d);
    sample.d[0] = c;
    mma_compute(arithmetic, &sample.tile);
    ck_assert_uint_eq(sample.d[0], d);
}

TEST(a_sparse_product_ignores_a_nan_that_it_does_not_pick)
{
    struct mma_arithmetic arithmetic = {ARCH_SM100A, TYPE_E2M3,        TYPE_E4M3,
                                        TYPE_F32,    .scale_count = 1, .scale = TYPE_UE8M0};
    clear_sample();
    sample.a[31] = 0x0c; /* 1.5 */
    sample.b_index[31] = 63;
    sample.b[62] = 0x7f;
    sample.b[63] = 0x40; /* 2 */
    sample.a_scales[0] = 0x81;
    sample.b_scales[0] = 0x7e;
    expect_first_output(&arithmetic, 0x3f800000, 0x40e00000); /* 1 + 1.5 * 2 * 4 / 2 */
    arithmetic.negate_b = true;
    expect_first_output(&arithmetic, 0x3f800000, 0xc0a00000);
    arithmetic.negate_a = true;
    expect_first_output(&arithmetic, 0x3f800000, 0x40e00000);
    sample.b_index[31] = 62;
    expect_first_output(&arithmetic, 0x3f800000, 0x7fffffff);
}

TEST(a_sparse_block_counts_the_products_that_are_left)
{
    struct mma_arithmetic arithmetic = {ARCH_SM100A, TYPE_E2M1,        TYPE_E2M1,
                                        TYPE_F32,    .scale_count = 4, .scale = TYPE_UE4M3};
    clear_sample();
    /* Stored elements 14 and 15 meet elements 30 and 31 of B, which are still in the first block. */
    sample.a[7] = 0x52; /* 1, 3 */
    sample.b_index[7] = 15;
    sample.b[14] = 0x77;
    sample.b[15] = 0x14; /* 2, 0.5 */
    sample.a[8] = 0x02;
    sample.b[16] = 0x02;
    memcpy(sample.a_scales, (uint8_t[]){0x40, 0x50, 0x38, 0x38}, MMA_MAX_SCALES); /* 2, 8, 1, 1 */
    memset(sample.b_scales, 0x38, MMA_MAX_SCALES);
    expect_first_output(&arithmetic, 0x3f800000, 0x41800000); /* 1 + (1 * 2 + 3 * 0.5) * 2 + 1 * 8 */
    arithmetic.negate_a = true;
    expect_first_output(&arithmetic, 0x3f800000, 0xc1600000);
}

TEST(the_library_computes_with_and_without_scales)
{
    tcemu_context *context = tcemu_create();
    ck_assert_int_eq(tcemu_set_option(context, "arch", "sm_100a"), TCEMU_OK);
    const tcemu_dot_form form = {"e2m1", "e2m1", "f32", false};
    /* 1 * 2 + 1.5 * 6, with bits above the elements that are to be ignored. */
    const uint32_t a[] = {0xf2, 0xf3}, b[] = {0x14, 0x27}, two = 0x40, one = 0x38;
    tcemu_dot_scaling scaling = {.type = "ue4m3", .a = &two, .b = &one, .count = 1};
    uint32_t d;
    ck_assert_int_eq(tcemu_dot(context, &form, a, b, 2, 0, &d, NULL), TCEMU_OK);
    ck_assert_uint_eq(d, 0x41300000);
    ck_assert_int_eq(tcemu_dot_scaled(context, &form, &scaling, a, b, 2, 0, &d, NULL), TCEMU_OK);
    ck_assert_uint_eq(d, 0x41b00000);
    scaling.type = NULL;
    ck_assert_int_eq(tcemu_dot_scaled(context, &form, &scaling, a, b, 2, 0, &d, NULL), TCEMU_BAD_INPUT);
    tcemu_destroy(context);
}
